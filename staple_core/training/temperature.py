"""A model that has seen its gold many times is too sure of itself on new prompts."""

import attrs

from staple_core.nmt.checkpoint import Checkpoint


def with_temperature(model: Checkpoint, temperature: float) -> Checkpoint:
    """The Marian model with its logits divided by `temperature`.

    The output matrix may also be the embeddings, so the last norm before it is scaled instead.
    """
    norm = f"decoder.layers.{model.architecture.decoder_layers - 1}.final_layer_norm"
    names = (f"{norm}.weight", f"{norm}.bias", "output.bias")
    scaled = {name: model.weights[name] / temperature for name in names}
    return attrs.evolve(model, weights={**model.weights, **scaled})
