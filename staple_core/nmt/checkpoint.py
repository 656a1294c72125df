"""A trained model in the one form that every loader produces."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from staple_core.nmt.tokenizer import Tokenizer

T = TypeVar("T")
Weights: TypeAlias = Mapping[str, NDArray[Any]]
Activation: TypeAlias = Literal["relu", "swish", "gelu"]

FUSED = {
    "self_attn.qkv_proj": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "encoder_attn.kv_proj": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
}
"""Projections of one input, which are stacked so that one matrix product gives them all."""


@attrs.frozen
class Architecture:
    """What the shapes of the weights do not tell."""

    width: int
    encoder_layers: int
    decoder_layers: int
    encoder_heads: int
    decoder_heads: int
    activation: Activation = "relu"
    norm_first: bool = False
    """Whether layers normalise their input, and each stack its output, rather than each sum."""
    embedding_scale: float = 1.0


@attrs.frozen(eq=False)
class Checkpoint:
    """An architecture with its tokenizer and weights.

    Weights have the names that transformers gives Marian's, less `model.`, with `FUSED` applied.
    Beside the layers there are `encoder.` and `decoder.embed_tokens.weight` [vocabulary, width],
    `encoder.` and `decoder.embed_positions.weight` [positions, width] with the first token's in
    row 0, `output.weight` and `output.bias`, and with `norm_first` each stack's `layer_norm`.
    Tied weights are one array under several names.
    """

    architecture: Architecture
    weights: Weights
    tokenizer: Tokenizer

    def positions(self, stack: Literal["encoder", "decoder"]) -> int:
        """The most tokens that a source or a translation may have."""
        return len(self.weights[f"{stack}.embed_positions.weight"])


def fuse(weights: Weights) -> dict[str, NDArray[Any]]:
    """The weights with separate query, key and value projections stacked as `FUSED` says."""
    result = dict(weights)
    for fused, parts in FUSED.items():
        for name in [name for name in weights if f".{parts[0]}." in name]:
            stacked = [result.pop(name.replace(parts[0], part)) for part in parts]
            result[name.replace(parts[0], fused)] = np.concatenate(stacked)
    return result


def convert_once(weights: Weights, convert: Callable[[NDArray[Any]], T]) -> dict[str, T]:
    """Each weight converted, with tied ones still one object."""
    distinct = {id(array): array for array in weights.values()}
    converted = {key: convert(array) for key, array in distinct.items()}
    return {name: converted[id(array)] for name, array in weights.items()}


def sinusoids(positions: range, width: int, steps: int) -> NDArray[np.float32]:
    """A row per position: sines, then cosines, of the frequencies 10000^(-i / steps)."""
    angles = np.outer(positions, 10000.0 ** (-np.arange(width // 2) / steps))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
