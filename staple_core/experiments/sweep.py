"""Find a cut's best value exactly, among all values, from cumulative sums."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from staple_core.candidates import Candidates, Column
from staple_core.experiments.judge import Judge, Profile
from staple_core.parameters import parameters_of
from staple_core.references import key_of
from staple_core.step import Cut

Edge = Literal["tightest", "loosest"]


class Scale:
    """Maps a cut's parameter to limits: numbers that keep more rows the higher they are."""

    def __init__(self, cut: Cut) -> None:
        parameter = parameters_of(type(cut))[cut.parameter]
        self.is_whole = parameter.is_whole
        self._sign = 1 if cut.keeps == "at most" else -1
        low = -np.inf if parameter.minimum is None else parameter.minimum
        high = np.inf if parameter.maximum is None else parameter.maximum
        self._lowest, self.highest = sorted([self._sign * low, self._sign * high])

    def limits(self, cut: Cut, candidates: Candidates) -> Column:
        """The limit from which on each row is kept: -inf for always, inf for never."""
        if not candidates:
            return np.empty(0)
        limits = self._sign * np.asarray(cut.values(candidates), np.float64)
        limits = np.ceil(limits) if self.is_whole else limits
        limits = np.where(limits > -np.inf, np.maximum(limits, self._lowest), limits)
        return np.where(limits <= self.highest, limits, np.inf)

    def limit(self, value: float) -> float:
        return self._sign * value

    def value(self, limit: float) -> float:
        return int(self._sign * limit) if self.is_whole else float(self._sign * limit) + 0.0

    def between(self, low: float, high: float) -> float:
        """A value with few digits that keeps rows up to the limit `low`, and none from `high`."""
        if high == np.inf:
            high = min(low + (abs(low) or 1) / 10, self.highest)
        if not self.is_whole:
            middle, slack = low / 2 + high / 2, (high - low) / 4
            for digits in range(15):
                if abs(round(middle, digits) - middle) < slack:
                    return self.value(round(middle, digits))
        return self.value(low)


class Peak(NamedTuple):
    merit: float
    value: float | None
    """None if the parameter makes no difference."""
    edge: Edge | None = None


class Sweep:
    """The merit of every limit, on any part of some prompts."""

    def __init__(self, profiles: Sequence[Profile], judge: Judge) -> None:
        self._judge = judge
        self._sizes = [len(profile.limits) for profile in profiles]
        limits = np.concatenate([profile.limits for profile in profiles])
        self.limits, self._places = np.unique(limits, return_inverse=True)
        self._start = np.array([profile.at(-np.inf) for profile in profiles])
        self._gains = {
            column: np.concatenate([profile.gains(column) for profile in profiles])
            for column in judge.aims
        }

    def merits(self, prompts: ArrayLike = True) -> Column:
        """The merit at each of `limits`, on the prompts that are marked true."""
        chosen = np.broadcast_to(prompts, len(self._sizes))
        rows, start = np.repeat(chosen, self._sizes), self._start[chosen].sum(axis=0)
        sums = {
            column: start[column] + np.bincount(self._places, gains * rows).cumsum()
            for column, gains in self._gains.items()
        }
        return np.asarray(self._judge.merit(sums))

    def peak(self, scale: Scale | None, prompts: ArrayLike = True) -> Peak:
        """The tightest of the best stretches of limits, and a value from its middle."""
        if scale is None or not len(self.limits):
            chosen = np.broadcast_to(prompts, len(self._sizes))
            return Peak(float(self._judge.merit(self._start[chosen].sum(axis=0))), None)
        merits = self.merits(prompts)
        first = int(merits.argmax())
        is_worse = merits[first:] < merits[first]
        high = self.limits[first + is_worse.argmax()] if is_worse.any() else np.inf
        edge: Edge | None = "loosest" if high == np.inf else "tightest" if first == 0 else None
        value = scale.between(float(self.limits[first]), float(high))
        return Peak(float(merits[first]), value, edge)


def follow(limits: Column, before: Candidates, after: Candidates) -> Column:
    """The limits of the rows of `before`, for the rows that later steps made of them.

    An added row comes and goes with its parent, and a given translation always stays.
    """
    if after is before:
        return limits
    by_key = dict(zip(before.keys, limits.tolist(), strict=True))
    by_key |= dict.fromkeys(map(key_of, after.prompt.given), -np.inf)
    parents = after["parent"] if "parent" in after else [None] * len(after)
    return np.array(
        [
            by_key[key] if key in by_key else by_key.get(key_of(parent or ""), -np.inf)
            for key, parent in zip(after.keys, parents, strict=True)
        ]
    )
