"""The texts and keys of a list. Sorting it anew touches no string until one is asked for."""

import itertools
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from staple_core.references import References

Numbers = NDArray[np.intp]


class _Table:
    """What all orders of one list share."""

    __slots__ = ("keys", "texts", "weighed")

    def __init__(self, texts: tuple[str, ...], keys: tuple[str, ...]) -> None:
        self.texts, self.keys = texts, keys
        self.weighed: tuple[References, NDArray[np.float64]] | None = None


class Rows:
    __slots__ = ("_keys", "_order", "_table", "_texts")

    def __init__(self, table: _Table, order: Numbers | None = None) -> None:
        self._table, self._order = table, order
        self._texts = table.texts if order is None else None
        self._keys = table.keys if order is None else None

    @classmethod
    def of(cls, texts: tuple[str, ...], keys: tuple[str, ...]) -> "Rows":
        return cls(_Table(texts, keys))

    def __len__(self) -> int:
        return len(self._table.texts)

    @property
    def texts(self) -> tuple[str, ...]:
        if self._texts is None:
            self._texts = _picked(self._table.texts, self._order)
        return self._texts

    @property
    def keys(self) -> tuple[str, ...]:
        if self._keys is None:
            self._keys = _picked(self._table.keys, self._order)
        return self._keys

    def take(self, rows: Numbers) -> "Rows":
        """Different rows, in the given order. Fewer than all let go of the others' strings."""
        table, order = self._table, rows if self._order is None else self._order[rows]
        if len(order) == len(self):
            return Rows(table, order)
        taken = _Table(_picked(table.texts, order), _picked(table.keys, order))
        taken.weighed = table.weighed and (table.weighed[0], table.weighed[1][order])
        return Rows(taken)

    def missing_from(self, other: "Rows") -> NDArray[np.bool_]:
        """Which rows have a key that `other` lacks."""
        if self._table is other._table:
            return np.zeros(len(self), bool)
        return ~np.fromiter(map(set(other._table.keys).__contains__, self.keys), bool, len(self))

    def weights_in(self, references: References) -> NDArray[np.float64]:
        table = self._table
        weighed = table.weighed
        if weighed is None or weighed[0] is not references:
            found = map(references.weights.get, table.keys, itertools.repeat(-1.0))
            weighed = table.weighed = references, np.fromiter(found, np.float64, len(self))
        return weighed[1].copy() if self._order is None else weighed[1][self._order]

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows.of, (self.texts, self.keys)


def _picked(strings: tuple[str, ...], rows: Any) -> tuple[str, ...]:
    numbers = rows.tolist()
    return itemgetter(*numbers)(strings) if len(rows) > 1 else tuple(strings[n] for n in numbers)
