"""The edits that rules and moves allow in a sentence, each with hashed features of its context."""

import functools
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from staple_plugins.wording import MAX_WORDS, Words, ending, longest_span, prompt_words

Integers: TypeAlias = NDArray[np.int64]

FEATURES = 1 << 20
"""Fitted chains depend on this size and on every hash below. Feature 0 stands for none."""
ENDING, LONGEST_ENDING = "…", 5
"""The mark of a rule that changes the end of any word, as "…ok" → "…om". No word has it."""
_PROMPT_WORDS = 8
_START, _END = "<", ">"


class Rule(NamedTuple):
    new: Words
    prompts: int
    """In how many prompts' gold it was found."""
    code: int


Rules: TypeAlias = Mapping[Words, Sequence[Rule]]


def code_of(text: str) -> int:
    return zlib.crc32(text.encode())


class Edits:
    """All that one rule or one move makes of some sentences: `results`, from `parents`.

    A rule in `own` was found in this very prompt, so that find does not count.
    """

    def __init__(
        self, sentences: Sequence[Words], rules: Rules, own: Container[tuple[Words, Words]] = ()
    ) -> None:
        self._numbers = _Numbers({_START: 0, _END: 1})
        self.results: list[Words] = []
        rows: list[tuple[int, ...]] = []
        for parent, words in enumerate(sentences):
            if 0 < len(words) <= MAX_WORDS:
                rows += self._substitutions(parent, words, rules, own)
                rows += self._inflections(parent, words, rules)
                rows += self._moves(parent, words)
        self._table = np.array(rows, np.int64).reshape(-1, 12)
        self.parents = self._table[:, 0]

    def _substitutions(
        self, parent: int, words: Words, rules: Rules, own: Container[tuple[Words, Words]]
    ) -> Iterator[tuple[int, ...]]:
        number, size, span = self._numbers, len(words), longest_span(words)
        at = [0, *map(number.__getitem__, words), 1]
        for start in range(size + 1):
            for end in range(start, min(start + span, size) + 1):
                before, old, after = words[:start], words[start:end], words[end:]
                left, right, others = at[start], at[end + 1], {*before, *after}
                place = (left, right, at[start + 1], at[end])
                for new, prompts, code in rules.get(old, ()):
                    if own and (old, new) in own:
                        prompts -= 1
                    if prompts and (new or others):
                        self.results.append(before + new + after)
                        ends = (number[new[0]], number[new[-1]]) if new else (right, left)
                        kind = 1 + 5 * len(old) + len(new)
                        repeats = not others.isdisjoint(new)
                        yield parent, kind, code, prompts, repeats, size, *place, *ends

    def _inflections(self, parent: int, words: Words, rules: Rules) -> Iterator[tuple[int, ...]]:
        at = [0, *map(self._numbers.__getitem__, words), 1]
        for place, word in enumerate(words):
            for cut in range(max(2, len(word) - LONGEST_ENDING), len(word)):
                for (new,), prompts, code in rules.get((ENDING + word[cut:],), ()):
                    changed = word[:cut] + new[1:]
                    self.results.append((*words[:place], changed, *words[place + 1 :]))
                    left, old, right = at[place : place + 3]
                    ends = (old, old, self._numbers[changed], self._numbers[changed])
                    yield parent, -1, code, prompts, 0, len(words), left, right, *ends

    def _moves(self, parent: int, words: Words) -> Iterator[tuple[int, ...]]:
        """Two neighbouring stretches change places."""
        size, at = len(words), [0, *map(self._numbers.__getitem__, words), 1]
        for start, middle, end, code in _swaps(size, longest_span(words)):
            result = words[:start] + words[middle:end] + words[start:middle] + words[end:]
            self.results.append(result)
            place = (at[start], at[end + 1], at[start + 1], at[end])
            yield parent, 0, code, 0, 0, size, *place, at[middle + 1], at[middle]

    def features(self, prompt: str, rows: Any = slice(None)) -> NDArray[np.int32]:
        """A row of feature numbers for each edit."""
        _, kind, rule, prompts, repeats, size, *places = self._table[rows].T
        left, right, old_first, old_last, new_first, new_last = places
        moves = (kind == 0).astype(np.int64)
        # Each word as itself, as its last two letters and as its last one.
        forms = np.array([_forms(word) for word in self._numbers], np.int64).T
        first, last = left == 0, right == 1
        found = np.log2(prompts + 1).astype(np.int64).clip(max=5)
        features = [
            _hash(1, kind, found),
            _hash(2, rule),
            _hash(3, kind, repeats),
            _hash(4, kind, first, last, moves * rule),
            _hash(5, moves, size.clip(max=9)),
            _hash(6, rule, first, last),
        ]
        for level in (0, 1):
            features.append(_hash(10 + level, rule, forms[level, left]))
            features.append(_hash(12 + level, rule, forms[level, right]))
        # The joins between words that the edit makes and breaks. Only a move has a third.
        made = ((left, new_first, 1), (new_last, right, 1), (old_last, old_first, moves))
        broken = ((left, old_first, 1), (old_last, right, 1), (new_last, new_first, moves))
        for base, joins in ((20, made), (30, broken)):
            for one, other, exists in joins:
                a, b = forms[:, one], forms[:, other]
                sides = [(a[0], b[0]), (a[0], b[1]), (a[1], b[0]), (a[1], b[1]), (a[2], b[2])]
                sides += [(a[0], 0), (a[1], 0), (0, b[0]), (0, b[1])]
                features += [
                    exists * _hash(base + at, moves, *pair) for at, pair in enumerate(sides)
                ]
        for word in prompt_words(prompt)[:_PROMPT_WORDS]:
            features.append((1 - moves) * _hash(50, rule, code_of(word)))
        return np.array(features, np.int32).T


class _Numbers(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]


@functools.cache
def _swaps(size: int, span: int) -> list[tuple[int, int, int, int]]:
    return [
        (start, middle, end, 4 * min(middle - start, 3) + min(end - middle, 3))
        for start in range(size)
        for end in range(start + 2, min(start + 3 * span + 1, size) + 1)
        for middle in range(start + 1, end)
        if min(middle - start, end - middle) <= span + 1
    ]


@functools.lru_cache(maxsize=1 << 15)
def _forms(word: str) -> tuple[int, ...]:
    return code_of(word), code_of(ending(word)), code_of(ending(word, 1))


def _hash(template: int, first: Integers, *parts: Any) -> Integers:
    value = first + (template << 40)
    for part in (0, *parts):
        value = (value ^ part) * 0x2545F4914F6CDD1D
    return (value >> 40) & (FEATURES - 1)
