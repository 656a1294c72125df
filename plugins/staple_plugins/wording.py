"""A list seen as words: splitting texts, finding where they differ, and spelling new ones."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from staple_core import References

Words: TypeAlias = tuple[str, ...]

MAX_WORDS = 60
"""Longer sentences are neither mined nor edited."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_BREAKS = r"\s.,!?;:\"()\[\]¿¡«»“”„…–—、。，！？：；「」『』（）・"
_WORD = re.compile(f"[{_UNSPACED}]|[^{_BREAKS}{_UNSPACED}]+")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")


@functools.lru_cache(maxsize=1 << 17)
def words_of(text: str) -> Words:
    """The words in lower case. In scripts without spaces, each character is one."""
    return tuple(_WORD.findall(text.lower()))


def prompt_words(text: str) -> list[str]:
    """The distinct words of a prompt."""
    return list(dict.fromkeys(re.findall(r"\w+", text.lower())))


def most_used(references: References, count: int = 150) -> list[Words]:
    """The words of a prompt's most used references. Thousands of others would add little."""
    order = np.argsort(-np.array(list(references.weights.values())), kind="stable")
    return list(dict.fromkeys(words_of(references.texts[row]) for row in order[:count].tolist()))


def ending(word: str, letters: int = 2) -> str:
    """What stands for the word's class: a short word itself, or else its last letters."""
    return word[-letters:] if len(word) > 3 else word


def stem(word: str) -> str:
    return word[:4]


def bigrams(words: Words) -> Iterator[tuple[str, str]]:
    """Neighbouring words, with an empty one for each end of the sentence."""
    return itertools.pairwise(("", *words, ""))


def longest_span(words: Words) -> int:
    """How many of a sentence's words one substitution may take."""
    return 4 if words and _UNSPACED_CHARACTER.match(words[-1]) else 2


def differences(sentences: Sequence[Words]) -> Iterator[tuple[Words, Words, int, int]]:
    """(old, new, a, b) wherever sentence a becomes sentence b by replacing one short span.

    An inserted word comes both alone and with each of its neighbours.
    """
    fillers = defaultdict(list)
    for row, words in enumerate(sentences):
        span = longest_span(words)
        for start in range(len(words) + 1 if len(words) <= MAX_WORDS else 0):
            before = words[:start]
            for end in range(start, min(start + span, len(words)) + 1):
                fillers[before, words[end:]].append((words[start:end], row))
    for choices in fillers.values():
        if len(choices) > 1:
            for (old, a), (new, b) in itertools.permutations(choices, 2):
                is_least = not old or not new or (old[0] != new[0] and old[-1] != new[-1])
                if old != new and (is_least or len(old) == 1 < len(new)):
                    yield old, new, a, b


def spelled_like(parent: str, words: Words) -> str:
    """`words` as a text, with the capitals and punctuation of the text that they were made from."""
    old, between, spelling, start, end = _parts_of(parent)
    if not old:
        return " ".join(words)
    pieces = [spelling.get(word, word) for word in words]
    if parent[start].isupper():
        pieces[0] = pieces[0][0].upper() + pieces[0][1:]
    text = parent[:start] + pieces[0]
    for at, (left, right) in enumerate(itertools.pairwise(words), 1):
        gap = between.get((left, right))
        if gap is None:
            gap = "" if _UNSPACED_CHARACTER.search(left[-1] + right[0]) else " "
            if words[:at] == old[:at] and at < len(old):
                gap = _opening_comma(between[left, old[at]]) or gap
        text += gap + pieces[at]
    return text + parent[end:]


@functools.lru_cache(maxsize=512)
def _parts_of(text: str) -> tuple[Words, dict[tuple[str, str], str], dict[str, str], int, int]:
    """The words, what stands between them, their spellings, and where they start and end."""
    found = list(_WORD.finditer(text))
    if not found:
        return (), {}, {}, 0, 0
    between = {
        (left[0].lower(), right[0].lower()): text[left.end() : right.start()]
        for left, right in itertools.pairwise(found)
    }
    # The first word's capital belongs to the sentence, not to the word.
    spelling = {match[0].lower(): match[0] for match in found[1:]}
    words = tuple(match[0].lower() for match in found)
    return words, between, spelling, found[0].start(), found[-1].end()


def _opening_comma(gap: str) -> str:
    return gap if gap.strip() in (",", "、", "，") else ""
