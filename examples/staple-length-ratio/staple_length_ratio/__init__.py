"""A staple plugin: the step `length-ratio` and the chain `balanced`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np

from staple_core import Candidates, Column, Context, Cut, Gold, Step, hookimpl, learned, param


@attrs.frozen
class LengthRatio(Cut):
    """Drop candidates that are too long or too short for their prompt.

    The usual ratio of their lengths in characters is learned from the gold, and is 1 until then.
    """

    name = "length-ratio"
    parameter = "factor"
    works_unfitted = True
    factor: float = param(2.0, help="How many times off the usual ratio one may be.", minimum=1)
    usual: float | None = learned()

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        typical = [np.median(_ratios(each.prompt.text, each.texts)) for each in gold]
        return attrs.evolve(self, usual=float(np.median(typical)))

    def values(self, candidates: Candidates) -> Column:
        ratios = _ratios(candidates.prompt.text, candidates.texts) / (self.usual or 1.0)
        return np.where(ratios > 1, ratios, 1 / ratios)


def _ratios(prompt: str, texts: Sequence[str]) -> Column:
    return np.array([(len(text) + 1) / (len(prompt) + 1) for text in texts])


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [LengthRatio]


@hookimpl
def staple_chains() -> dict[str, Path]:
    return {"balanced": Path(__file__).with_name("balanced.toml")}
