"""Vietnamese cardinals, several of which are also common nouns."""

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

VALUES = numbered("không một/mốt hai ba bốn/tư năm/lăm/nhăm sáu bảy/bẩy tám chín mười")
_THOUSANDS = {"nghìn": 10**3, "triệu": 10**6, "tỷ": 10**9}
SCALES = {"mươi": 10, "trăm": 100, "ngàn": 10**3, "tỉ": 10**9, **_THOUSANDS}
_NAMES = {value: word for word, value in reversed(VALUES.items())}
_SAME = {
    "ngàn": "nghìn",
    "tỉ": "tỷ",
    "lẻ": "linh",
    "bẩy": "bảy",
    "nhăm": "lăm",
    "tư": "bốn",
    "mốt": "một",
}
_WORDS = frozenset([*VALUES, *SCALES, "linh", "lẻ"])
_RUN = re.compile(rf"\b{alternatives(_WORDS)}(?: {alternatives(_WORDS)})*\b", re.IGNORECASE)
_COUNTED = word_list("vi", "counted")
_BEFORE_YEAR = word_list("vi", "before_year")
_HOMONYMS = {3: "father dad daddy papa parents", 5: "year years", 9: "ripe cooked mature done"}
_COMPOUNDS = re.compile("ba (?:lan|lô|lê|mẹ|má)|chín (?:chắn|muồi)|năm (?:nay|ngoái|mới|học)")


def spell(number: int) -> str:
    words: list[str] = []
    for count, scale in groups(number, _THOUSANDS):
        hundreds, tens, units = count // 100, count // 10 % 10, count % 10
        if hundreds or words:
            words += _NAMES[hundreds], "trăm"
        if tens:
            words += ["mười"] if tens == 1 else [_NAMES[tens], "mươi"]
        elif units and words:
            words.append("linh")
        if units:
            after_tens = {5: "lăm"} | ({1: "mốt"} if tens > 1 else {}) if tens else {}
            words.append(after_tens.get(units, _NAMES[units]))
        words += [scale] if scale else []
    return " ".join(words) or "không"


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> int | None:
    def plain(numeral: str) -> str:
        return " ".join(_SAME.get(word, word) for word in numeral.split()).replace(
            " không trăm", ""
        )

    number = evaluate(plain(text).split(), VALUES, SCALES)
    is_numeral = 0 < number < LIMIT and not text.startswith(("mốt", "tư"))
    return number if is_numeral and plain(spell(number)) == plain(text) else None


def to_digits(text: str, english: English) -> Iterator[Edit]:
    for run in _RUN.finditer(text):
        words, start = run[0].lower().split(), run.start()
        before = word_before(text, start)
        if words == ["tư"] and before in ("thứ", "tháng"):
            yield Edit(*run.span(), "4")
        after = word_after(text, run.end())
        if after == "chục" and (tens := parse(" ".join(words))) and tens < 10:
            yield Edit(start, run.end() + len(" chục"), f"{tens}0")
        # "Một trăm rưỡi" is 150.
        if after == "chục" or (after == "rưỡi" and words[-1] in SCALES):
            continue
        # Around a numeral, năm is "year" and không is "not".
        for skip, cut in ((0, 0), (0, 1), (1, 0), (0, 2), (1, 1)):
            numeral, around = (
                words[skip : len(words) - cut],
                words[:skip] + words[len(words) - cut :],
            )
            number = parse(" ".join(numeral)) if {*around} <= {"năm", "không"} else None
            if number is not None:
                start += sum(len(word) + 1 for word in words[:skip])
                end = start + len(" ".join(numeral))
                if len(numeral) > 1 or _is_numeral(text, start, end, number, english):
                    if (
                        SCALES.get(numeral[-1], 0) >= 1000
                        and (count := parse(" ".join(numeral[:-1])))
                        and count < 1000
                    ):
                        yield Edit(start, end - len(numeral[-1]), f"{count} ")
                    if SCALES.get(numeral[-1], 0) < 10**6:
                        yield Edit(start, end, str(number))
                break


def _is_numeral(text: str, start: int, end: int, number: int, english: English) -> bool:
    """Whether a word that stands alone counts something."""
    before, after = word_before(text, start), word_after(text, end)
    if before.isdigit() or _COMPOUNDS.match(text[start:].lower()):
        return False
    if number == 1:
        return (before == "tháng" and "january" in english.words) or (
            english.counts_one and len(re.findall(r"(?i)\bmột\b", text)) == 1
        )
    if number not in _HOMONYMS:
        return True
    if number == 5 and (before in _BEFORE_YEAR or after.isdigit()):
        return False
    is_named = number in english.numbers
    if before == "thứ" or (before == "tháng" and is_named):
        return True
    if english.has(_HOMONYMS[number]):
        return is_named and after in _COUNTED
    return is_named or after in _COUNTED


def to_words(text: str, english: English) -> Iterator[Edit]:
    for match, number in whole_numbers(text, "[.,]"):
        before = word_before(text, match.start())
        special = {("thứ", 1): "nhất", ("thứ", 4): "tư", ("tháng", 4): "tư"}
        yield Edit(*match.span(), special.get((before, number)) or spell(number))


SYSTEM = NumberSystem(to_digits, to_words)
