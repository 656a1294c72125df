"""What a language must provide, and the arithmetic that all of them share."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English

LIMIT = 10**12
"""Numbers from here on are left as they are."""
_WORD_LISTS = tomllib.loads((Path(__file__).parent / "words.toml").read_text("utf-8"))
_DIGIT = re.compile(r"\d")
_NEXT_WORD = re.compile(r" (\w+)")


class NumberSystem(NamedTuple):
    """Each function gives a sentence's edits in order; those of one number start at one place."""

    to_digits: Callable[[str, English], Iterable[Edit]]
    to_words: Callable[[str, English], Iterable[Edit]]


def word_list(language: str, name: str) -> frozenset[str]:
    return frozenset(_WORD_LISTS[language][name].split())


def numbered(words: str, start: int = 0, step: int = 1) -> dict[str, int]:
    """Values for words in order. Words joined by / share one."""
    return {
        word: start + place * step
        for place, spellings in enumerate(words.split())
        for word in spellings.split("/")
    }


def alternatives(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first."""
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


def evaluate(parts: Iterable[str], values: Mapping[str, int], scales: Mapping[str, int]) -> int:
    """Add up a numeral's parts, where a scale multiplies all the smaller terms before it.

    Any parts give some number, so spell it again to see whether they were a numeral.
    """
    terms: list[int] = []
    for part in parts:
        if part in scales:
            factor = 0
            while terms and terms[-1] < scales[part]:
                factor += terms.pop()
            terms.append((factor or 1) * scales[part])
        else:
            terms.append(values.get(part, 0))
    return sum(terms)


def groups(number: int, scales: Mapping[str, int]) -> Iterator[tuple[int, str]]:
    """How many of each scale a number has, the largest first, and then the rest with no name."""
    for name, size in sorted({**scales, "": 1}.items(), key=lambda scale: -scale[1]):
        count, number = divmod(number, size)
        if count:
            yield count, name


def whole_numbers(
    text: str, separator: str, edge: str = r"\w"
) -> Iterator[tuple[re.Match[str], int]]:
    """The numbers in digits that are no part of a decimal, time, price, code or range.

    `separator` is a pattern for what stands between thousands, `edge` for what may not touch them.
    """
    if _DIGIT.search(text):
        pattern = (
            rf"(?<![{edge}\d$€£¥₩#+/=-])(?<![$€£] )(?<!\d[.,:，．： ])"
            rf"(?:[1-9１-９]\d{{0,2}}(?:{separator}\d{{3}}){{1,3}}|[1-9１-９]\d{{0,11}}|[0０])"
            rf"(?![{edge}\d/°℃+=]|[.,:，．： -]\d| ?[%％$€£])"
        )
        for match in re.finditer(pattern, text):
            yield match, int(re.sub(r"\D", "", match[0]))


def word_before(text: str, place: int) -> str:
    """The word that ends a space before a place, in lower case."""
    return (
        text[: max(place - 1, 0)].rpartition(" ")[2].lower()
        if text[place - 1 : place] == " "
        else ""
    )


def word_after(text: str, place: int) -> str:
    match = _NEXT_WORD.match(text, place)
    return match[1].lower() if match else ""
