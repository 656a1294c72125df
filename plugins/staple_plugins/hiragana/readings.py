"""The kanji words of a sentence and their readings: pykakasi's, corrected by a table."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Any

from staple_core import require
from staple_plugins.language import Edit

_KANJI = "一-鿿々㐀-䶿\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = "".join(map(chr, range(ord("ぁ"), ord("ん") + 1)))
_RUN = re.compile(f"[{_KANJI}]+(?=([ぁ-ん]{{0,5}}(?:[{_KANJI}][ぁ-ん]?)?))")
_CONTEXT = 3
"""How many characters before a word are looked at."""
_LONGEST = 16
"""How many of a word and what follows it."""

_SOUND_READING = re.compile("(?!.*っっ)[ぁ-ん]+")
_AFTER_NOUN = re.compile(
    "[はがをにのでともへやかよねだな]|じゃ|さ[れせんえま]|し|す[るぎべれ]|せ[ずよ]|っ[てぽ]|ら|たち|まで"
    "|みたい|[くぐ]らい|ごろ|ばかり|ほど|こそ|ずつ|ちゃん|[あい]る|ありま|いま|[^ぁ-ん]|$"
)
_AFTER_LONE_KANJI = re.compile(
    "[はをにでともへよねだ]|が(?!り)|や(?!か)|か(?![さしすせっいえけ])|な[のらんど]|じゃ|の(?!い)|ら[はがをにのとも]|たち|まで"
    "|みたい|[くぐ]らい|ばかり|こそ|[^ぁ-んァ-ヶー]|$"
)
_NUMERALS = "一二三四五六七八九十百千万何"
"""pykakasi often misreads these with a counter, so only the table's words start with them."""
_COUNT = re.compile(rf"[\d数幾{_NUMERALS}][ヶケヵカか箇]?$")
_VERB_STEM = re.compile(f"[{_KANJI}][ぁ-ん]?[きぎしちびみりえけげせべめれ]$")
_VOICEABLE = tuple("かきくけこさしすせそたちつてとはひふへほ")


def readable_words(text: str) -> list[Edit]:
    """An edit for each kanji word whose reading is sure."""
    edits: list[Edit] = []
    done = 0
    for match in _RUN.finditer(text):
        start, end = max(match.start(), done), match.end()
        if start < end:
            before = text[max(start - _CONTEXT, 0) : start]
            words, length = _read_run(before, text[start:end], match[1] or text[end : end + 1])
            edits += [Edit(start + first, start + last, new) for first, last, new in words]
            done = start + length
    return edits


@functools.cache
def dictionary() -> Any:
    return require("pykakasi.kanji", "ja").Kanwa()


@functools.lru_cache(maxsize=1 << 17)
def _read_run(before: str, run: str, after: str) -> tuple[list[Edit], int]:
    """The words that start in a run of kanji, and how far the last one reaches."""
    text, start = before + run + after, len(before)
    edits, place, is_split = [], start, False
    while place < start + len(run):
        near = max(place - _CONTEXT, 0)
        word, reading = _word_at(text[near : place + _LONGEST], place - near)
        # A kanji left over in a run is a prefix or suffix, or shows that the run was cut wrongly.
        is_split |= len(word) == 1 and len(run) > 1
        if reading and not _COUNT.search(text, near, place):
            edits.append(Edit(place - start, place - start + len(word), reading))
        place += len(word)
    return [] if is_split else edits, place - start


def _word_at(text: str, place: int) -> tuple[str, str]:
    """The word that starts at a place, and its reading or else nothing."""
    word, reading = first_word(text[place:])
    stem = word.rstrip(_HIRAGANA)
    for pattern, correction in _corrections().get(text[place], ()):
        if (match := pattern.match(text, place)) and len(match[0]) >= len(stem):
            word, reading = match[0], correction
            break
    else:
        # Its dictionary has verb forms that do not exist, and these swallow particles: 会を, 列の.
        if len(stem) == 1 and word[1:] in ("を", "は", "の"):
            word, reading = first_word(stem)
        if word[0] in _NUMERALS:
            return word, ""
        follower = _AFTER_LONE_KANJI if len(word) == 1 else _AFTER_NOUN
        if word == stem and not follower.match(text, place + len(word)):
            return word, ""
    is_suffix = len(word) == 1 and re.search("[ァ-ヶーA-Za-zＡ-Ｚ]$", text[:place])
    # The second half of a compound may be voiced: 叫び声, 立ち止まる.
    is_voiced = reading.startswith(_VOICEABLE) and _VERB_STEM.search(text, 0, place)
    return word, "" if is_suffix or is_voiced else reading


def first_word(text: str) -> tuple[str, str]:
    """The longest word of pykakasi's dictionary that a text starts with, and its reading.

    `convert` finds the same, but far more slowly, and garbles text around emoji and rare kanji.
    """
    entries = dictionary().load(text[0]) or {}
    for length in range(len(text), 0, -1):
        for reading, context in entries.get(text[:length], ()):
            if context is None:
                return text[:length], reading if _SOUND_READING.fullmatch(reading) else ""
    return text[0], ""


@functools.cache
def _corrections() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    """The table's patterns and readings, under the first kanji of their word."""
    table = tomllib.loads((Path(__file__).parent / "corrections.toml").read_text("utf-8"))
    by_kanji: dict[str, list[tuple[re.Pattern[str], str]]] = {}
    for rule, reading in [*table["readings"].items(), *((w, "") for w in table["unsure"].split())]:
        before, _, rest = rule.rpartition("<")
        word, _, after = rest.partition(">")
        behind = "|".join(f"(?<={each})" for each in before.split("|"))
        by_kanji.setdefault(word[0], []).append(
            (re.compile(f"(?:{behind}){word}(?={after})"), reading)
        )
    return by_kanji
