"""Fold a set of sentences into patterns such as `(eu |)tenho (dois|2) filhos`, and back."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from staple_core.formats.limits import MAX_CANDIDATES, MAX_EXPANDED_CHARACTERS, TOO_MANY_CANDIDATES

WIDEST_SPAN = 5
"""The most words that are folded at once."""
LONGEST_FOLDED = 80
"""A sentence with more words stays a pattern of its own, which keeps folding linear."""
MOST_MULTIPLIED = 6
"""Brackets do not nest, so a span that holds some is written out, in up to this many ways."""

# A word with its space, or a mark. Japanese has no spaces, and is cut where the script changes.
_WORD = r"(?:[一-鿿々]+|[ァ-ー]+|[ぁ-ゟ]|[^\s.,!?。、！？ぁ-ー一-鿿々]+|\S)\s*|\s+"
_SYNTAX = r"\\([\\()|])|([()|])|([^\\()|]+|\\)"

Slots = tuple[str | frozenset[str], ...]


class _Best(NamedTuple):
    """A pattern's best sentence: its rank, and its choice in each slot."""

    rank: int
    choices: tuple[str, ...]


def fold(texts: Sequence[str]) -> list[str]:
    """Patterns that expand to exactly these texts. The first text is the first expansion."""
    patterns: dict[Slots, _Best] = {}
    for rank, text in enumerate(texts):
        words = tuple(re.findall(_WORD, text))
        patterns.setdefault(words, _Best(rank, words))
    # Narrow differences first, as they are the ones that multiply.
    for width in range(1, WIDEST_SPAN + 1):
        while _merge(patterns, width):
            pass
    ranked = sorted(patterns.items(), key=lambda item: item[1].rank)
    return ["".join(map(_spell, slots, best.choices)) for slots, best in ranked]


def _merge(patterns: dict[Slots, _Best], width: int) -> bool:
    """Join patterns that differ only within one span. Whether there were any."""
    by_context: dict[tuple[Slots, Slots], list[Slots]] = {}
    for slots in patterns:
        for start in range(len(slots) + 1 if len(slots) <= LONGEST_FOLDED else 0):
            before = slots[:start]
            for end in range(start, min(start + width, len(slots)) + 1):
                by_context.setdefault((before, slots[end:]), []).append(slots)
    groups = [group for group in by_context.items() if len(group[1]) > 1]
    # The same order in every context, so that like patterns fold alike and can fold again.
    groups.sort(key=lambda group: (-len(group[1]), -len(group[0][1]), -len(group[0][0])))
    count = len(patterns)
    for (before, after), members in groups:
        if len(before) + len(after) < (width + 1) // 2:
            continue
        spans = {
            slots: span
            for slots in members
            if slots in patterns and _is_small(span := slots[len(before) : len(slots) - len(after)])
        }
        if len(spans) > 1:
            choices = frozenset(itertools.chain.from_iterable(map(_choices, spans.values())))
            rank, best = min(patterns.pop(slots) for slots in spans)
            start, end = len(before), len(best) - len(after)
            best = (*best[:start], "".join(best[start:end]), *best[end:])
            merged = (*before, choices, *after)
            patterns[merged] = min(_Best(rank, best), patterns.get(merged, _Best(rank, best)))
    return len(patterns) < count


def _is_small(span: Slots) -> bool:
    ways = math.prod(len(slot) for slot in span if not isinstance(slot, str))
    return len(span) == 1 or ways <= MOST_MULTIPLIED


def _choices(span: Slots) -> Iterable[str]:
    ways = ([slot] if isinstance(slot, str) else slot for slot in span)
    return map("".join, itertools.product(*ways))


def _spell(slot: str | frozenset[str], best: str) -> str:
    if isinstance(slot, str):
        return _escaped(slot)
    choices = [best, *sorted(slot - {best}, key=lambda choice: (not choice, choice))]
    space = " " if all(choice.endswith(" ") for choice in choices) else ""
    return f"({'|'.join(_escaped(choice.removesuffix(space)) for choice in choices)}){space}"


def _escaped(text: str) -> str:
    return re.sub(r"[\\()|]", r"\\\g<0>", text)


def expand(patterns: Iterable[str]) -> list[str]:
    """All that the patterns stand for. Brackets may nest. A ValueError says what is wrong."""
    texts: list[str] = []
    budget = MAX_EXPANDED_CHARACTERS
    for pattern in patterns:
        # For each open bracket: what stands before it, and its finished alternatives.
        outer: list[tuple[list[str], list[str]]] = []
        current = [""]
        for escaped, mark, plain in re.findall(_SYNTAX, pattern):
            endings = [escaped or plain]
            if mark == "(":
                outer.append((current, []))
                current = [""]
                continue
            if mark and not outer:
                raise ValueError(f"this {mark} is outside brackets; write \\{mark} if it is text")
            if mark:
                outer[-1][1].extend(current)
                current, endings = outer.pop() if mark == ")" else ([""], [""])
            budget -= len(endings) * _size(current) + len(current) * _size(endings)
            if len(texts) + len(current) * len(endings) > MAX_CANDIDATES:
                raise ValueError(TOO_MANY_CANDIDATES)
            if budget < 0:
                raise ValueError(f"the patterns expand to over {MAX_EXPANDED_CHARACTERS:,} letters")
            current = [start + ending for start in current for ending in endings]
        if outer:
            raise ValueError("a ( is never closed; write \\( if it is text")
        texts += current
    return list(filter(None, map(str.strip, texts)))


def _size(texts: Sequence[str]) -> int:
    return sum(map(len, texts)) + len(texts)
