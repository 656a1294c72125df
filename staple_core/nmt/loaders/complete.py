"""Check that a checkpoint has every weight that its architecture calls for."""

from staple_core.nmt.checkpoint import Checkpoint

_ENCODER = "self_attn.qkv_proj self_attn.out_proj self_attn_layer_norm fc1 fc2 final_layer_norm"
_DECODER = "encoder_attn.q_proj encoder_attn.kv_proj encoder_attn.out_proj encoder_attn_layer_norm"


def complete(checkpoint: Checkpoint) -> Checkpoint:
    """The checkpoint, or a `KeyError` with the name of the first weight that it lacks."""
    architecture = checkpoint.architecture
    for stack, layers, parts in (
        ("encoder", architecture.encoder_layers, _ENCODER),
        ("decoder", architecture.decoder_layers, f"{_ENCODER} {_DECODER}"),
    ):
        modules = [f"layers.{number}.{part}" for number in range(layers) for part in parts.split()]
        for module in modules + ["layer_norm"] * architecture.norm_first:
            for name in (f"{stack}.{module}.weight", f"{stack}.{module}.bias"):
                if name not in checkpoint.weights:
                    raise KeyError(name)
    return checkpoint
