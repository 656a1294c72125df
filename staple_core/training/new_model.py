"""An untrained Marian model of a preset's shape."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from staple_core.training.presets import Preset
from staple_core.training.saving import write_json, write_tensors
from staple_core.training.subwords import POSITIONS

NEVER = -10_000.0
"""The bias of padding. CTranslate2 drops that id, so it must take no probability here either."""
_SPREAD = 0.6
"""Weights start with this deviation, over the root of the number of their inputs."""


def write_new_model(preset: Preset, ids: int, folder: Path, seed: int) -> None:
    """Write the settings and random weights. The last of the `ids` is padding."""
    pad = ids - 1
    special = {"eos_token_id": 0, "pad_token_id": pad, "decoder_start_token_id": pad}
    config: dict[str, Any] = {
        "model_type": "marian",
        "architectures": ["MarianMTModel"],
        "d_model": preset.width,
        "activation_function": "relu",
        "dropout": preset.optimisation.dropout,
        "max_position_embeddings": POSITIONS,
        "scale_embedding": True,
        "share_encoder_decoder_embeddings": True,
        "tie_word_embeddings": True,
        "vocab_size": ids,
        "decoder_vocab_size": ids,
        "forced_eos_token_id": None,
        "dtype": "float32",  # to compute in; the weights are stored in half the size
    }
    for stack in ("encoder", "decoder"):
        config[f"{stack}_layers"] = preset.layers
        config[f"{stack}_attention_heads"] = preset.heads
        config[f"{stack}_ffn_dim"] = preset.feed_forward
    write_json(folder / "config.json", config | special)
    generation = {"bad_words_ids": [[pad]], "max_length": POSITIONS, "num_beams": 4}
    write_json(folder / "generation_config.json", generation | special)
    weights = _random_weights(preset, ids, np.random.default_rng(seed))
    write_tensors({name: each.astype(np.float16) for name, each in weights.items()}, folder)


def _random_weights(
    preset: Preset, ids: int, chance: np.random.Generator
) -> dict[str, NDArray[Any]]:
    width, weights = preset.width, {}

    def matrix(outputs: int, inputs: int) -> NDArray[Any]:
        return chance.normal(0, _SPREAD / inputs**0.5, (outputs, inputs)).astype(np.float32)

    def add(name: str, weight: NDArray[Any]) -> None:
        weights[f"{name}.weight"], weights[f"{name}.bias"] = weight, np.zeros(len(weight))

    for stack, blocks in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        for layer in (f"model.{stack}.layers.{number}" for number in range(preset.layers)):
            for block in blocks:
                for projection in ("q", "k", "v", "out"):
                    add(f"{layer}.{block}.{projection}_proj", matrix(width, width))
            add(f"{layer}.fc1", matrix(preset.feed_forward, width))
            add(f"{layer}.fc2", matrix(width, preset.feed_forward))
            for block in [*blocks, "final"]:
                add(f"{layer}.{block}_layer_norm", np.ones(width))
    weights["model.shared.weight"] = np.vstack([matrix(ids - 1, width), np.zeros(width)])
    weights["final_logits_bias"] = np.append(np.zeros(ids - 1), NEVER)[None]
    return weights
