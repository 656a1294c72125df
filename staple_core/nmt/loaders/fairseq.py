"""Transformer checkpoints of fairseq 0.9 to 0.12."""

import math
import re
from typing import Any

import numpy as np

from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.nmt.checkpoint import Architecture, Checkpoint, fuse, sinusoids
from staple_core.nmt.loaders.complete import complete
from staple_core.nmt.loaders.fairseq_file import FairseqFile, find_checkpoint, read_checkpoint
from staple_core.nmt.loaders.fairseq_vocabulary import PAD, load_tokenizer
from staple_core.nmt.loaders.marian import ACTIVATIONS
from staple_core.nmt.ragged import Floats

_STACKS = ("encoder", "decoder")
_DEFAULT_POSITIONS = 1024
_ARCHITECTURE = re.compile(r"transformer(_(tiny|iwslt_de_en|(vaswani_)?wmt_\w+))?")
_OTHER_ARITHMETIC = ("cross_self_attention", "no_token_positional_embeddings")
"""Settings that change a model without a trace in the names of its weights."""
_USED = re.compile(
    r"(en|de)coder\.(embed_tokens|embed_positions|output_projection|layer_norm|layers\.\d+\."
    r"(fc[12]|(self_attn|encoder_attn|final)_layer_norm|(self|encoder)_attn\.([qkv]|out)_proj))"
    r"\.(weight|bias)|decoder\.embed_out"
)
_UNUSED = re.compile(
    r".*\.(version|_float_tensor)|encoder\.layers\.\d+\.(in_proj|out_proj|fc[12])_(weight|bias)"
)


def accepts(model: str) -> bool:
    return find_checkpoint(model) is not None and _is_plain(read_checkpoint(model))


def load(model: str, context: Context) -> Checkpoint:
    file = read_checkpoint(model)
    try:
        tokenizer = load_tokenizer(file, context)
        return complete(Checkpoint(_architecture(file), _weights(file), tokenizer))
    except KeyError as error:
        raise StapleError(f"{file.path} is not a whole Transformer: it lacks {error}") from None


def position_table(positions: int, width: int) -> Floats:
    """fairseq counts positions from one past its padding id."""
    return sinusoids(range(PAD + 1, PAD + 1 + positions), width, width // 2 - 1)


def _is_plain(file: FairseqFile) -> bool:
    """Whether our Transformer computes what this one does."""
    settings, tensors = file.settings, file.tensors
    norms_first = {bool(settings.get(f"{stack}_normalize_before")) for stack in _STACKS}
    last_norms = {f"{stack}.layer_norm.weight" in tensors for stack in _STACKS}
    return (
        _ARCHITECTURE.fullmatch(str(settings.get("arch"))) is not None
        and all(_USED.fullmatch(name) or _UNUSED.fullmatch(name) for name in tensors)
        and "decoder.layers.0.encoder_attn.q_proj.weight" in tensors
        and not any(map(settings.get, _OTHER_ARITHMETIC))
        and settings.get("activation_fn", "relu") in ACTIVATIONS
        and settings.get("encoder_embed_dim") == settings.get("decoder_embed_dim")
        and len(norms_first | last_norms) == 1
    )


def _architecture(file: FairseqFile) -> Architecture:
    settings = file.settings
    width = settings["decoder_embed_dim"]
    return Architecture(
        width,
        settings["encoder_layers"],
        settings["decoder_layers"],
        settings["encoder_attention_heads"],
        settings["decoder_attention_heads"],
        ACTIVATIONS[settings.get("activation_fn", "relu")],
        norm_first=bool(settings.get("decoder_normalize_before")),
        embedding_scale=1.0 if settings.get("no_scale_embedding") else math.sqrt(width),
    )


def _weights(file: FairseqFile) -> dict[str, Any]:
    used = {name: tensor for name, tensor in file.tensors.items() if _USED.fullmatch(name)}
    # Copies, as a training that goes on may overwrite the mapped file. Tied weights stay one.
    copies = {tensor.data_ptr(): np.array(tensor.float().numpy()) for tensor in used.values()}
    weights = fuse({name: copies[tensor.data_ptr()] for name, tensor in used.items()})
    output = weights.pop("decoder.embed_out", weights["decoder.embed_tokens.weight"])
    weights["output.weight"] = weights.pop("decoder.output_projection.weight", output)
    weights["output.bias"] = np.zeros(len(output), np.float32)
    for stack, side in zip(_STACKS, ("source", "target"), strict=True):
        name = f"{stack}.embed_positions.weight"
        positions = file.settings.get(f"max_{side}_positions") or _DEFAULT_POSITIONS
        learned = weights.get(name)
        weights[name] = (
            position_table(positions, output.shape[1]) if learned is None else learned[PAD + 1 :]
        )
    return weights
