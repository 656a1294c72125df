"""Which words of the language each English word gets accepted."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from staple_core import Column
from staple_plugins.units import Sentences, Units

Entry: TypeAlias = tuple[list[str], list[str]]
"""The words of a prompt, and those of all its references."""

_OF_WORDS = ("explained", "telling", "dice", "seen")
MEASURES = (
    *(f"{name}.{summary}" for name in _OF_WORDS for summary in ("least", "mean")),
    *("product", "foreign", "coverage", "least_covered", "log_coverage"),
)


class Licences:
    """How often each English word and each word of the language came in one prompt's gold.

    `licence` is a noisy-or model: the chance that the one by itself gets the other accepted.
    """

    def __init__(
        self, entries: Sequence[Entry], source: Callable[[str], str], target: Callable[[str], str]
    ) -> None:
        from scipy import sparse

        self._source, self._target = source, target
        # The empty word is in every prompt, and licenses what needs no reason.
        english = Sentences(["", *words] for words, _ in entries).words(source)
        foreign = Sentences(words for _, words in entries).words(target)
        self._rows = dict(zip(english.names, itertools.count()))
        self._columns = dict(zip(foreign.names, itertools.count()))
        # The last row and column are for unknown words.
        shape = (len(self._rows) + 1, len(self._columns) + 1)
        self._prompts_with = np.bincount(english.unit, minlength=shape[0])
        self._seen = np.bincount(foreign.unit, minlength=shape[1])

        causes = english.sizes[foreign.row]
        event = np.repeat(np.arange(len(causes)), causes)
        offsets = np.cumsum(english.sizes)[foreign.row] - np.cumsum(causes)
        codes = (
            english.unit[np.arange(len(event)) + offsets[event]] * shape[1] + foreign.unit[event]
        )
        pairs, pair, together = np.unique(codes, return_inverse=True, return_counts=True)
        places = np.divmod(pairs, shape[1])
        licence = np.full(len(pairs), 0.1)
        for _ in range(10):
            explained = -np.expm1(np.bincount(event, np.log1p(-licence)[pair]))
            licence *= np.bincount(pair, (1 / explained)[event])
            licence /= self._prompts_with[places[0]] + 1
        self._together = sparse.csr_matrix((together, places), shape)
        self._licence = sparse.csr_matrix((licence, places), shape)
        self._best_licence = self._licence.max(axis=0).toarray()[0]

    def measure(self, prompt: Sequence[str], units: Units) -> list[Column]:
        """The values of `MEASURES`."""
        rows = [self._rows.get(self._source(word), len(self._rows)) for word in prompt or [""]]
        columns = [self._columns.get(self._target(w), len(self._columns)) for w in units.names]
        together = _block(self._together, rows, columns)
        licence = _block(self._licence, [*rows, 0], columns)
        seen, prompts = self._seen[columns], self._prompts_with[rows, None]
        explained = 1 - (1 - licence).prod(axis=0)
        telling = (together / (seen + 1)).max(axis=0)
        dice = (2 * together / (prompts + seen + 1)).max(axis=0)
        values = []
        for by_word in (explained, telling, dice, np.log1p(seen)):
            values += [units.min(by_word), units.sum(by_word) / units.sizes]
        covered = np.array([units.max(each) for each in licence[:-1]])
        coverable = licence[:-1].max(axis=1, keepdims=True)
        return [
            *values,
            units.sum(np.log(explained + 0.01)),
            units.max(self._best_licence[columns] - licence.max(axis=0)),
            (covered - coverable).sum(axis=0),
            (covered - coverable).min(axis=0),
            np.log((covered + 0.05) / (coverable + 0.05)).sum(axis=0),
        ]


def _block(matrix: Any, rows: list[int], columns: list[int]) -> Column:
    block: Column = matrix[rows].toarray()[:, columns]
    return block
