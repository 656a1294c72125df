"""Hungarian cardinals, each written as one word."""

import functools
import re
from collections.abc import Iterator

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English
from staple_plugins.numerals.system import (
    LIMIT,
    NumberSystem,
    alternatives,
    evaluate,
    groups,
    numbered,
    whole_numbers,
    word_after,
    word_before,
    word_list,
)

VALUES = numbered("nulla egy kettő/két három négy öt hat hét nyolc kilenc") | numbered(
    "tíz/tizen húsz/huszon harminc negyven ötven hatvan hetven nyolcvan kilencven", 10, 10
)
_THOUSANDS = {"ezer": 10**3, "millió": 10**6, "milliárd": 10**9}
SCALES = {"száz": 100, **_THOUSANDS}
_NAMES = {value: word for word, value in reversed(VALUES.items())}
_PART = alternatives([*VALUES, *SCALES])
# The suffixes that leave a numeral's stem as it is.
_SUFFIX = "kor|ig|r[ae]|[tbr][óő]l|b[ae]n|h[oeö]z|n[áé]l|sz[oeö]r"
_NUMERAL = re.compile(rf"(?<![\w-])({_PART}(?:-?{_PART})*)({_SUFFIX})?(?![\w-])", re.IGNORECASE)
_MONTHS = word_list("hu", "months")
_VAGUE = {"több", "néhány", "pár", "sok", "hány", "fél", "másfél"}
_BEFORE_WEEK = word_list("hu", "before_week")
_NOT_COUNTED = word_list("hu", "not_counted") | {""}


def spell(number: int, is_attributive: bool = False) -> str:
    """Kettő stands alone, and két before what it counts."""
    parts: list[str] = []
    for count, scale in groups(number, _THOUSANDS):
        hundreds, rest = divmod(count, 100)
        word = (_NAMES[hundreds] if hundreds > 1 else "") + "száz" * bool(hundreds)
        if rest >= 10:
            teens = {1: "tizen", 2: "huszon"} if rest % 10 else {}
            word += teens.get(rest // 10, _NAMES[rest - rest % 10])
        if rest % 10 and not (count == 1 and scale == "ezer" and not parts):
            word += _NAMES[rest % 10]
        parts.append(word + scale)
    text = ("-" if number > 2000 else "").join(parts) or "nulla"
    return re.sub("kettő" if is_attributive else "kettő(?!$)", "két", text)


@functools.lru_cache(maxsize=4096)
def parse(word: str) -> int | None:
    number = evaluate(re.findall(_PART, word), VALUES, SCALES)
    plain = re.sub("^egy(?=száz|ezer)|-", "", word).replace("kettő", "két")
    return number if number < LIMIT and spell(number, True).replace("-", "") == plain else None


def to_digits(text: str, english: English) -> Iterator[Edit]:
    if not any(map(_has_numeral, text.split())):
        return
    for match in _NUMERAL.finditer(text):
        word, suffix = match[1].lower(), match[2]
        number = parse(word)
        before = word_before(text, match.start())
        if number is None or (word in SCALES and (_is_number(before) or before in _VAGUE)):
            continue
        after = word_after(text, match.end())
        if word == "egy" and not _is_one(text, suffix, after, english):
            continue
        if word == "hét" and suffix not in ("kor", "szer") and _is_week(before, after, english):
            continue
        if word == "hét" and suffix not in (None, "kor", "szer") and 7 not in english.numbers:
            continue
        if word == "hat" and 6 not in english.numbers and english.has("affects effect works acts"):
            continue
        if number % 10**6 == 0 and 0 < number < 10**9 and not suffix:
            yield Edit(*match.span(), f"{number // 10**6} millió")
        yield Edit(*match.span(), f"{number}-{suffix}" if suffix else str(number))


@functools.lru_cache(maxsize=1 << 16)
def _has_numeral(word: str) -> bool:
    return bool(_NUMERAL.search(word))


def _is_number(word: str) -> bool:
    return word.isdigit() or bool(_NUMERAL.fullmatch(word))


def _is_one(text: str, suffix: str | None, after: str, english: English) -> bool:
    """Egy is mostly the article, and with a suffix an adverb: egyre, egyszer, egykor."""
    if suffix:
        return suffix == "kor" and english.has("one 1") and not english.has("once day")
    is_only = len(re.findall(r"(?i)\begy\b", text)) == 1
    return english.counts_one and is_only and not after.startswith(("kicsi", "kis", "kevés", "pár"))


def _is_week(before: str, after: str, english: English) -> bool:
    """Hét is both "seven" and "week"."""
    if _is_number(before) or before in _BEFORE_WEEK:
        return True
    if 7 in english.numbers:
        return english.has("week") and before in ("a", "az")
    return (
        english.has("week weeks weekend weekly") or before in ("a", "az") or after in _NOT_COUNTED
    )


def to_words(text: str, english: English) -> Iterator[Edit]:
    for match, number in whole_numbers(text, "[ .]"):
        rest, after = text[match.end() :], word_after(text, match.end())
        if suffix := re.match(rf"-({_SUFFIX})\b", rest):
            edit = Edit(*match.span(), spell(number, suffix[1].startswith("sz")))
            yield edit._replace(end=edit.end + 1)
        # A full stop makes an ordinal, and other suffixes change the numeral's stem.
        elif (
            not re.match(r"-|\.\s*\S", rest)
            and word_before(text, match.start()) not in _MONTHS
            and after not in (*SCALES, *_MONTHS)
        ):
            yield Edit(*match.span(), spell(number, after not in _NOT_COUNTED))


SYSTEM = NumberSystem(to_digits, to_words)
