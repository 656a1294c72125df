"""Estimate an interpolated modified Kneser-Ney model, as KenLM's `lmplz` does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SPECIAL_WORDS = (b"<unk>", b"<s>", b"</s>")
_START, _END = 1, 2
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
"""For text too small or too regular for its own, as with `lmplz --discount_fallback`."""

Ids = NDArray[np.int64]
Numbers = NDArray[np.float64]


class _Ngrams(NamedTuple):
    """The distinct n-grams of one order. `context` and `suffix` number rows of the order below."""

    context: Ids
    word: Ids
    suffix: Ids
    occurrences: Ids


def estimate(text: bytes, order: int) -> Iterator[bytes]:
    """The pieces of an ARPA file, for text with a sentence per line and spaces between words."""
    vocabulary, words = _number_words(text)
    tables = _count(words, len(vocabulary), order)
    yield b"\\data\\\n"
    yield from (b"ngram %d=%d\n" % (n, len(table.word)) for n, table in enumerate(tables, 1))
    names: list[bytes] = []
    for n, (table, (probability, backoff)) in enumerate(
        zip(tables, _interpolate(tables), strict=True), 1
    ):
        pairs = zip(table.context.tolist(), table.word.tolist(), strict=True)
        names = [names[c] + b" " + vocabulary[w] for c, w in pairs] if names else vocabulary
        columns = [_logarithms(probability), names]
        columns += [] if backoff is None else [_logarithms(backoff)]
        yield b"\n\\%d-grams:\n" % n
        yield b"\n".join(map(b"\t".join, zip(*columns, strict=True))) + b"\n"
    yield b"\n\\end\\\n"


def _number_words(text: bytes) -> tuple[list[bytes], Ids]:
    for special in SPECIAL_WORDS:
        text = text.replace(special, b" ")
    words = (b"<s> " + text.replace(b"\n", b" </s> <s> ") + b" </s>").split()
    vocabulary = list(dict.fromkeys([*SPECIAL_WORDS, *words]))
    number = {word: index for index, word in enumerate(vocabulary)}
    return vocabulary, np.fromiter(map(number.__getitem__, words), np.int64, len(words))


def _count(words: Ids, size: int, order: int) -> list[_Ngrams]:
    nothing = np.zeros(size, np.int64)
    tables = [_Ngrams(nothing, np.arange(size), nothing, np.bincount(words, minlength=size))]
    # At each place in the text, the row of the n-gram that ends there, or -1 if none does.
    ending = words
    for _ in range(order - 1):
        places = np.flatnonzero((ending[:-1] >= 0) & (words[:-1] != _END)) + 1
        if not places.size:
            break
        codes, rows, occurrences = np.unique(
            ending[places - 1] * size + words[places], return_inverse=True, return_counts=True
        )
        suffix = np.empty_like(codes)
        suffix[rows] = ending[places]
        tables.append(_Ngrams(codes // size, codes % size, suffix, occurrences))
        ending = np.full(len(words), -1)
        ending[places] = rows
    return tables


def _interpolate(tables: list[_Ngrams]) -> list[tuple[Numbers, Numbers | None]]:
    """Each order's probabilities and back-off weights."""
    # Below the unigrams, every word but <s> is equally likely.
    lower = np.array([1 / (len(tables[0].word) - 1)])
    probabilities: list[Numbers] = []
    backoffs: list[Numbers | None] = []
    for table, higher in zip(tables, [*tables[1:], None], strict=True):
        counts = table.occurrences
        if higher is not None:
            # Lower orders count the distinct words before them. Nothing comes before <s>.
            preceding = np.bincount(higher.suffix, minlength=len(counts))
            counts = np.where(preceding > 0, preceding, counts)
        if table is tables[0]:
            counts[_START] = 0
        discounts = _discounts(counts)[counts.clip(max=3)]
        total = np.bincount(table.context, counts, len(lower))
        freed = np.bincount(table.context, discounts, len(lower))
        backoff = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
        lower = (counts - discounts) / total[table.context] + (
            backoff[table.context] * lower[table.suffix]
        )
        probabilities.append(lower)
        backoffs.append(backoff)
    return list(zip(probabilities, [*backoffs[1:], None], strict=True))


def _discounts(counts: Ids) -> Numbers:
    """What is taken from counts of 0, 1, 2 and more (Chen and Goodman 1998, equation 26)."""
    having = np.bincount(counts.clip(max=5), minlength=5)
    if having[1:4].all():
        count = np.arange(1, 4)
        y = having[1] / (having[1] + 2 * having[2])
        discounts = count - (count + 1) * y * having[2:5] / having[1:4]
        if (discounts >= 0).all():
            return np.array([0, *discounts])
    return np.array([0, *FALLBACK_DISCOUNTS])


def _logarithms(values: Numbers) -> list[bytes]:
    # Most values repeat, and formatting is the slow part.
    distinct, rows = np.unique(np.log10(values.clip(1e-99)).round(6), return_inverse=True)
    spelled = np.array([b"%.7g" % value for value in distinct.tolist()], object)
    return list(spelled[rows].tolist())
