"""Japanese numerals in kanji, which are also the start of many words that count nothing."""

import re
from collections.abc import Iterator

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English
from staple_plugins.numerals.sinitic import Sinitic
from staple_plugins.numerals.system import NumberSystem, alternatives, whole_numbers, word_list

KANJI = Sinitic("〇一二三四五六七八九", "十百千万億", bare_myriad=False)
_COUNTER = re.compile(
    "[つ人個本枚冊台匹頭羽杯回度階歳才円年月日時分秒週番号名軒件点着足泊曲通部倍割位桁章課問発票語歩粒]"
    "|[ヶケヵカか箇][月国所]|世紀|種類|時間|週間|キロ|メートル|センチ|ドル|ユーロ|マイル|ページ|グラム"
    "|リットル|パーセント|ポンド|フィート|インチ|セント|トン|カップ|ダース|か国|行目|丁目"
)
_DIGITS = KANJI.characters
_NUMERAL = re.compile(rf"[{_DIGITS}](?<![何数幾唯同統均\d{_DIGITS}].)[{_DIGITS}]*")
_IDIOM = re.compile(alternatives(word_list("ja", "idioms")))
_SURELY_COUNTS_ONE = re.compile(
    "つ|時間|週間|[ヶケヵカか箇]月|[年月日個冊枚匹台回歳才円階]|[ァ-ヶ]"
)
_YEAR = re.compile(f"[{KANJI.digits}]{{4}}年")
_VAGUE = re.compile(f"[、,]?[数何{KANJI.characters}]")


def to_digits(text: str, english: English) -> Iterator[Edit]:
    idiom_end = 0
    for match in _NUMERAL.finditer(text):
        start, end = match.span()
        if idiom := _IDIOM.match(text, start):
            idiom_end = idiom.end()
        number = KANJI.parse(match[0])
        if _YEAR.match(text, start):
            number = int("".join(str(KANJI.values[digit]) for digit in match[0]))
        is_open = start >= idiom_end and not _is_in_range(text, start, end)
        if is_open and number is not None and _counts(text, start, end, number, english):
            yield from (Edit(start, end, digits) for digits in KANJI.in_digits(number))


def _counts(text: str, start: int, end: int, number: int, english: English) -> bool:
    before = text[max(start - 1, 0) : start]
    if not _COUNTER.match(text, end):
        is_in_word = re.search("[一-鿿々]", before.strip("第約") + text[end : end + 1])
        return not is_in_word and (end - start > 1 or (number > 1 and number in english.numbers))
    if number == 1:
        is_sure = bool(_SURELY_COUNTS_ONE.match(text, end)) or before in ("前", "後", "第")
        return is_sure or english.counts_one
    if text[start : end + 1] == "十分":
        # It is also "enough".
        is_time = before == "時" or text[end + 1 : end + 2] in ("間", "前", "後")
        return is_time or english.has("ten 10 minutes")
    return True


def _is_in_range(text: str, start: int, end: int) -> bool:
    """As in 二、三日, "a few days"."""
    is_second = start > 1 and text[start - 1] in "、," and text[start - 2] in KANJI.digits
    return is_second or bool(_VAGUE.match(text, end))


def to_words(text: str, english: English) -> Iterator[Edit]:
    for match, number in whole_numbers(text, "[,，]", "A-Za-zＡ-Ｚａ-ｚ"):
        start, end = match.span()
        # Of 1万5000, neither part is spelled alone.
        is_part = re.match(r"[万億千]\d", text[end:]) or re.search(r"\d[万億千]$", text[:start])
        if not is_part and number:
            yield Edit(start, end, KANJI.spell(number))


SYSTEM = NumberSystem(to_digits, to_words)
