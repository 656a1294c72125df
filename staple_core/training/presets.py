"""The shapes and settings of models that are trained from nothing."""

import attrs

from staple_core.errors import unknown
from staple_core.training.settings import Optimisation

DEFAULT_PRESET = "small"


@attrs.frozen(kw_only=True)
class Preset:
    layers: int
    """Of the encoder, and of the decoder."""
    width: int
    feed_forward: int
    heads: int
    pieces: int
    """Of each SentencePiece model, if the text has that many."""
    joint: bool
    """Whether one SentencePiece model serves both languages."""
    coverage: float
    sampling: float | None = None
    """SentencePiece's alpha, if training draws a sentence's segmentation anew each time."""
    check_every: int
    minutes: float | None = None
    """The budget if none is given."""
    optimisation: Optimisation


PRESETS = {
    "small": Preset(
        layers=3,
        width=192,
        feed_forward=512,
        heads=4,
        pieces=4000,
        joint=True,
        coverage=0.99999,
        check_every=250,
        minutes=25,
        optimisation=Optimisation(
            optimizer="muon",
            learning_rate=4e-3,
            warmup=50,
            batch_tokens=3000,
            label_smoothing=0.1,
            weight_decay=0.05,
            patience=5,
        ),
    ),
    "paper": Preset(
        layers=6,
        width=512,
        feed_forward=2048,
        heads=8,
        pieces=5000,
        joint=False,
        coverage=0.995,
        sampling=0.5,
        check_every=100,
        optimisation=Optimisation(
            learning_rate=5e-4,
            schedule="inverse-sqrt",
            warmup=4000,
            batch_tokens=2 * 200_000,  # The paper's toolkit counts one side of a pair.
            label_smoothing=0.1,
            patience=10,
        ),
    ),
}


def preset_of(preset: str | Preset) -> Preset:
    if isinstance(preset, str) and preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    return PRESETS[preset] if isinstance(preset, str) else preset
