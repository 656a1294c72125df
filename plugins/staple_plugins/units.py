"""Which words, stems, bigrams and bags of words the rows of a list have, as arrays of numbers."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from staple_core import Column


class Units:
    """The different units of each row, for sums in both directions."""

    def __init__(self, row: Column, unit: Column, names: Sequence[Any]) -> None:
        """A row's number and a unit's for each use, in any order. Every row has some unit."""
        codes = np.sort(row * len(names) + unit)
        self.row, self.unit = np.divmod(codes[np.diff(codes, prepend=-1) > 0], len(names) or 1)
        self.names = names
        self.sizes = np.bincount(self.row)
        self._starts = np.cumsum(self.sizes) - self.sizes

    def total(self, by_row: Column) -> Column:
        """For each unit, the sum over the rows that have it."""
        return np.bincount(self.unit, by_row[self.row])

    def best(self, by_row: Column) -> Column:
        """For each unit, the highest value of the rows that have it, leaving out gaps."""
        best = np.full(len(self.names), np.nan)
        np.fmax.at(best, self.unit, by_row[self.row])
        return best

    def sum(self, by_unit: Column) -> Column:
        """For each row, the sum over its units."""
        return np.add.reduceat(by_unit[self.unit], self._starts)

    def min(self, by_unit: Column) -> Column:
        return np.minimum.reduceat(by_unit[self.unit], self._starts)

    def max(self, by_unit: Column) -> Column:
        return np.maximum.reduceat(by_unit[self.unit], self._starts)


class Sentences:
    """Rows of words. One without any has the empty word."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        filled = [words or ("",) for words in rows]
        self._word, self._names = _numbered(itertools.chain.from_iterable(filled))
        sizes = np.fromiter(map(len, filled), np.intp, len(filled))
        self._row = np.repeat(np.arange(len(filled)), sizes)
        self._starts = np.cumsum(sizes) - sizes

    def words(self, cut: Callable[[str], str] = str) -> Units:
        """The words, or what `cut` leaves of them."""
        numbers, names = _numbered(map(cut, self._names))
        return Units(self._row, numbers[self._word], names)

    def bigrams(self) -> Units:
        """Neighbouring words, with an empty one for each end of the sentence."""
        names, rows = [*self._names, ""], np.arange(len(self._starts))
        edge, before, last = names.index(""), np.roll(self._word, 1), np.roll(self._starts, -1) - 1
        before[self._starts] = edge
        codes = [before * len(names) + self._word, self._word[last] * len(names) + edge]
        found, unit = np.unique(np.concatenate(codes), return_inverse=True)
        pairs = [(names[code // len(names)], names[code % len(names)]) for code in found.tolist()]
        return Units(np.concatenate([self._row, rows]), unit, pairs)

    def bags(self) -> Units:
        """One unit a row, which rows with the same words in any order share."""
        # Sums of random 64-bit numbers are as good as never equal by chance.
        lots = np.random.default_rng(0).integers(1 << 64, size=len(self._names), dtype=np.uint64)
        sums = np.add.reduceat(lots[self._word], self._starts)
        found, unit = np.unique(sums, return_inverse=True)
        return Units(np.arange(len(unit)), unit, range(len(found)))


def _numbered(items: Iterable[Hashable]) -> tuple[Column, list[Any]]:
    """A number for each item, and the different items in the order of their numbers."""
    flat = list(items)
    number = dict(zip(dict.fromkeys(flat), itertools.count()))
    return np.fromiter(map(number.__getitem__, flat), np.intp, len(flat)), list(number)
