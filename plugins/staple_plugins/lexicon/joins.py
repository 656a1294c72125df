"""Which words follow each other, and which letters, in accepted translations."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from staple_core import Column
from staple_plugins.units import Units
from staple_plugins.wording import ending


def _last_letter(word: str) -> str:
    return ending(word, 1)


_Cut = Callable[[str], str]
_LEVELS: dict[str, tuple[_Cut, _Cut]] = {
    "words": (str, str),
    "endings": (ending, ending),
    "letters": (_last_letter, _last_letter),
    "word_ending": (str, ending),
    "ending_word": (ending, str),
}
MEASURES = (
    *(f"{level}.{name}" for level in _LEVELS for name in ("least", "sum", "unseen")),
    "unknown_words",
    "odd_letters",
)


class Joins:
    """Holds each bigram against how often chance would have it, which shows broken agreement."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        """`counts` has the number of prompts for each "left right"."""
        lefts, _, rights = zip(*(pair.partition(" ") for pair in counts), strict=True)
        self._words = set(lefts)
        self._quadgrams = {each for word in self._words for each in _quadgrams(word)}
        self._total = sum(counts.values())
        self._tables = []
        for cuts in _LEVELS.values():
            left, right = ({word: cut(word) for word in self._words} for cut in cuts)
            pairs, firsts, seconds = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
            for a, b, count in zip(lefts, rights, counts.values(), strict=True):
                a, b = left[a], right[b]
                pairs[a, b] = pairs.get((a, b), 0) + count
            for (a, b), count in pairs.items():
                firsts[a] += count
                seconds[b] += count
            self._tables.append((pairs, firsts, seconds))

    def measure(self, words: Units, bigrams: Units) -> list[Column]:
        """The values of `MEASURES`."""
        values = []
        for (left, right), (pairs, firsts, seconds) in zip(
            _LEVELS.values(), self._tables, strict=True
        ):
            cut = [(left(a), right(b)) for a, b in bigrams.names]
            seen = np.array([pairs.get(each, 0) for each in cut])
            expected = np.array([firsts.get(a, 0) * seconds.get(b, 0) for a, b in cut])
            lift = np.log((seen + 0.3) / (expected / self._total + 0.3))
            values += [bigrams.min(lift), bigrams.sum(lift), bigrams.sum(1.0 * (seen == 0))]
        unknown = [float(word not in self._words) for word in words.names]
        odd = [float(len(_quadgrams(word) - self._quadgrams)) for word in words.names]
        return [*values, words.sum(np.array(unknown)), words.sum(np.array(odd))]


def _quadgrams(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[at : at + 4] for at in range(len(padded) - 3)}
