"""Japanese numerals in kanji, which are also the start of many words that count nothing."""

import re
from collections.abc import Iterator

from staple_plugins.language import Edit
from staple_plugins.numerals.english import English
from staple_plugins.numerals.sinitic import Sinitic
from staple_plugins.numerals.system import NumberSystem, alternatives, whole_numbers

KANJI = Sinitic("〇一二三四五六七八九", "十百千万億", bare_myriad=False)
_COUNTER = re.compile(
    "[つ人個本枚冊台匹頭羽杯回度階歳才円年月日時分秒週番号名軒件点着足泊曲通部倍割位桁章課問発票語歩粒]"
    "|[ヶケヵカか箇][月国所]|世紀|種類|時間|週間|キロ|メートル|センチ|ドル|ユーロ|マイル|ページ|グラム"
    "|リットル|パーセント|ポンド|フィート|インチ|セント|トン|カップ|ダース|か国|行目|丁目"
)
_NUMERAL = re.compile(f"(?<![何数幾唯同統均\\d{KANJI.characters}])[{KANJI.characters}]+")
_IDIOM = re.compile(
    alternatives(
        "一人[でにきぼっ暮娘息前旅一]  一人ひとり 一時[的停期] 一日中 一年中 一度[もに] 一つ[も一] 一人も 一番 一部 一杯[だでにの]?$ "
        "一通り 一足[先早] 一本気 一人称 二人称 三人称 二度と 三日月 三日坊主 五月雨 五月蝿 七五三 八百屋 万年筆 "
        "十分[なにだすあ]  十二分 二枚目 三枚目 五分五分 十人十色 四六時中 六本木 百日咳 二日酔 一段 一点張 百人一首 "
        "五十歩百歩 二束三文 一匹狼 千羽鶴 九分九厘 一分一秒 三つ子 四つ角 八つ当 七つ道具 四つん 二人三脚".split()
    )
)
_SURELY_COUNTS_ONE = re.compile(
    "つ|時間|週間|[ヶケヵカか箇]月|[年月日個冊枚匹台回歳才円階]|[ァ-ヶ]"
)
_VAGUE = re.compile(f"[、,]?[数何{KANJI.characters}]")


def to_digits(text: str, english: English) -> Iterator[Edit]:
    idiom_end = 0
    for match in _NUMERAL.finditer(text):
        word, (start, end) = match[0], match.span()
        if idiom := _IDIOM.match(text, start):
            idiom_end = idiom.end()
        is_counted = bool(_COUNTER.match(text, end))
        number = KANJI.parse(word)
        if (
            number is None
            and len(word) == 4
            and text[end : end + 1] == "年"
            and set(word) <= {*KANJI.digits}
        ):
            number = int("".join(str(KANJI.values[digit]) for digit in word))
        # 二、三日 is "a few days".
        if number is None or start < idiom_end or _is_in_range(text, start, end):
            continue
        if not is_counted:
            is_alone = not re.search(
                "[一-鿿々]", text[max(start - 1, 0) : start].strip("第約") + text[end : end + 1]
            )
            is_sure = is_alone and (len(word) > 1 or (number in english.numbers and number > 1))
        elif word == "一":
            is_sure = (
                english.counts_one
                or bool(_SURELY_COUNTS_ONE.match(text, end))
                or text[start - 1 : start] in ("前", "後", "第")
                and start > 0
            )
        elif text[start : end + 1] == "十分":
            # It is also "enough".
            is_sure = (
                english.has("ten 10 minutes")
                or text[end + 1 : end + 2] in ("間", "前", "後")
                or text[start - 1 : start] == "時"
            )
        else:
            is_sure = True
        if is_sure:
            yield from (Edit(start, end, digits) for digits in KANJI.in_digits(number))


def _is_in_range(text: str, start: int, end: int) -> bool:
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
