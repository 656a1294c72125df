"""Korean numerals: native or Sino-Korean, as the counter after them demands."""

import functools
import re
from collections.abc import Iterator

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English
from staple_plugins.numerals.sinitic import Sinitic
from staple_plugins.numerals.system import NumberSystem, alternatives, whole_numbers, word_list

SINO = Sinitic("영일이삼사오육칠팔구", "십백천만억", bare_myriad=True)
_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_UNITS = ("", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉")
_ALONE = {"한": "하나", "두": "둘", "세": "셋", "네": "넷", "스무": "스물"}
_NATIVE_COUNTERS = word_list("ko", "native_counters")
_SINO_COUNTERS = word_list("ko", "sino_counters")
_ENDING = (
    "(?:간|째|동안|쯤|씩|짜리|정도|반|전|후)?"
    "(?:[은는이가을를의에도만과와로]|으로|에[는서게도]|부터|까지|마다|밖에|보다|이?[나랑]|하고"
    "|이?(?:다|야|고|며|지|네|죠|라고|에요|예요)|입니[다까]|(?:이었|였)[가-힣]+)?(?![가-힣])"
)
_COUNTER = re.compile(f" ?({alternatives(_NATIVE_COUNTERS | _SINO_COUNTERS)})(?={_ENDING})")
_PARTICLE = re.compile(_ENDING)
_SURE_AFTER = {"한": {"살", "시", "시간", "달"}, "네": {"살", "시", "시간", "달", "명", "마리"}}
"""한 is also "a", and 네 "your": only these counters make them numerals whatever the prompt."""
_MONTHS = {"유월": 6, "시월": 10}


def spell_native(number: int) -> str:
    """The form before a counter, from 1 to 99."""
    return "스무" if number == 20 else _TENS[number // 10] + _UNITS[number % 10]


_NATIVE = {spell_native(number): number for number in range(1, 100)}
_NATIVE_ALONE = {
    re.sub(f"{alternatives(_ALONE)}$", lambda end: _ALONE[end[0]], word): number
    for word, number in _NATIVE.items()
}
_INITIALS = {word[0] for word in (*_NATIVE, *_NATIVE_ALONE, *_MONTHS, *SINO.characters)}
_STARTS = re.compile(rf"[{''.join(_INITIALS)}](?<!\w\w)")
_NATIVE_WORD = re.compile(
    f"(?:{alternatives(_TENS[1:])} ?)?{alternatives(_UNITS[1:])}|스무|{alternatives(_TENS[1:])}"
)
_SINO_WORD = re.compile(f"[{SINO.characters}]+(?:(?<=[만억천백]) [{SINO.characters}]+)*")


def to_digits(text: str, english: English) -> Iterator[Edit]:
    done = 0
    for first in _STARTS.finditer(text):
        start = first.start()
        if start >= done and not text[:start].rstrip()[-1:].isdigit():
            for end, number, is_sure, gap in _readings(text[start : start + 32]):
                if is_sure or _is_meant(number, text[start : end + start], english):
                    done = start + end + gap
                    yield from (Edit(start, done, digits) for digits in SINO.in_digits(number))
                    break


@functools.lru_cache(maxsize=1 << 14)
def _readings(text: str) -> list[tuple[int, int, bool, int]]:
    """The numerals that a text may start with: end, value, certainty, and spaces to drop."""
    found = []
    if text[:2] in _MONTHS and _PARTICLE.match(text, 2):
        found.append((1, _MONTHS[text[:2]], True, 0))
    if (native := _NATIVE_WORD.match(text)) and (counter := _COUNTER.match(text, native.end())):
        number, gap = _NATIVE.get(native[0].replace(" ", "")), len(counter[0]) - len(counter[1])
        if number and counter[1] in _NATIVE_COUNTERS - {"사람"}:
            # Without a space, 세대 and 열대 are words of their own.
            is_clear = counter[1] in _SURE_AFTER.get(native[0], _NATIVE_COUNTERS)
            is_sure = len(native[0]) > 1 or (gap > 0 and is_clear)
            found.append((native.end(), number, is_sure, gap))
    sino = _SINO_WORD.match(text)
    for end in range(sino.end() if sino else 0, 0, -1):
        number = None if text[end - 1] == " " else SINO.parse(text[:end].replace(" ", ""))
        counter = _COUNTER.match(text, end)
        if number and counter and (counter[1] in _SINO_COUNTERS or number >= 20):
            gap = len(counter[0]) - len(counter[1])
            is_month = counter[1] == "월" and number != 2
            is_sure = (
                is_month
                or (end > 1 and text[:end] not in ("이만", "오만", "천만", "만일"))
                or (gap > 0 and text[0] not in "이일만")
            )
            found.append((end, number, is_sure, gap))
        elif number and _PARTICLE.match(text, end) and (end > 1 or text[0] in "삼육칠십백"):
            found.append((end, number, False, 0))
    word = re.match("[가-힣]*(?=[,.!?]|$)", text)
    if word and word[0] in _NATIVE_ALONE:
        found.append((word.end(), _NATIVE_ALONE[word[0]], False, 0))
    return found


def _is_meant(number: int, word: str, english: English) -> bool:
    """Whether the prompt bears out a numeral that is also another word."""
    if number == 1:
        return english.counts_one
    if word == "이" and english.has("this these"):
        return False
    if word == "네" and english.has("your"):
        return False
    return number in english.numbers


def to_words(text: str, english: English) -> Iterator[Edit]:
    for match, number in whole_numbers(text, ",", "A-Za-z"):
        start, end = match.span()
        counter = _COUNTER.match(text, end)
        if counter is None:
            if _PARTICLE.match(text, end) and not re.match(" [가-힣]|만", text[end:]):
                yield Edit(start, end, SINO.spell(number))
            continue
        name, after_gap = counter[1], counter.start(1)
        if name == "월":
            month = {6: "유", 10: "시"}.get(number) or SINO.spell(number)
            yield Edit(start, after_gap, month)
        elif name in _SINO_COUNTERS or number >= 100 or number == 0:
            yield Edit(start, after_gap, f"{SINO.spell(number)} ")
        # 3번 is "three times" or "number three", and 20대 is also "twenties".
        elif name not in ("번", "대") or (name == "번" and english.has("times once twice")):
            word = "첫" if (name, number) == ("번째", 1) else spell_native(number)
            yield Edit(start, after_gap, f"{word} ")


SYSTEM = NumberSystem(to_digits, to_words)
