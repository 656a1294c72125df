"""A language's pronoun strategies, read from a TOML table."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import msgspec

from staple_core import StapleError
from staple_plugins.language import Edit, cased_like, edited

PortuguesePerson = Literal["tu", "você", "vós", "vocês"]


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    prompt: list[str]
    default: bool = True
    words: list[str] = []
    to: list[str] = []
    not_after: list[str] = []
    not_before: list[str] = []
    portuguese_person: PortuguesePerson | None = None


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    strategy: list[_Entry]
    spaces: bool = True


@attrs.frozen
class Agreement:
    """Address the listener as `person`, with all that has to agree."""

    prompt: frozenset[str]
    default: bool
    person: PortuguesePerson


@attrs.frozen
class Swap:
    """Put each of `to` for a pronoun, wherever the sentence has it."""

    prompt: frozenset[str]
    default: bool
    pronoun: re.Pattern[str]
    to: tuple[str, ...]
    not_after: re.Pattern[str] | None

    def apply(self, text: str) -> Iterator[str]:
        # Two different pronouns may be two people, so each is swapped by itself.
        places: dict[str, list[re.Match[str]]] = {}
        for match in self.pronoun.finditer(text):
            if not (self.not_after and self.not_after.search(text, 0, match.start())):
                places.setdefault(match[0].lower(), []).append(match)
        for matches in places.values():
            for new in self.to:
                if new.lower() not in places:
                    yield edited(text, [Edit(*m.span(), cased_like(m[0], new)) for m in matches])


Strategy: TypeAlias = Swap | Agreement


def read_table(path: Path) -> dict[str, Strategy]:
    try:
        text = unicodedata.normalize("NFC", path.read_text("utf-8-sig"))
        table = msgspec.convert(tomllib.loads(text), _Table)
        strategies = {entry.name: _strategy(entry, table.spaces) for entry in table.strategy}
    except OSError as error:
        raise StapleError(f"{path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError, re.error) as error:
        raise StapleError(f"{path}: {error}") from error
    if len(strategies) < len(table.strategy):
        raise StapleError(f"{path}: two strategies have the same name")
    return strategies


def _strategy(entry: _Entry, spaces: bool) -> Strategy:
    prompt = frozenset(word.lower() for word in entry.prompt)
    if entry.portuguese_person:
        return Agreement(prompt, entry.default, entry.portuguese_person)
    if not entry.words or not all(entry.words):
        raise ValueError(f"the strategy '{entry.name}' needs `words`, none of them empty")
    start, gap, end = (r"(?<![\w-])", r"\s+", r"(?![\w-])") if spaces else ("", "", "")
    words = "|".join(map(re.escape, sorted(entry.words, key=len, reverse=True)))
    pattern = f"{start}(?>{words}){end}"
    if entry.not_before:
        pattern += f"(?!{gap}(?:{'|'.join(entry.not_before)}){end})"
    not_after = f"{start}(?:{'|'.join(entry.not_after)}){gap}$"
    return Swap(
        prompt,
        entry.default,
        re.compile(pattern, re.IGNORECASE),
        tuple(entry.to or entry.words),
        re.compile(not_after, re.IGNORECASE) if entry.not_after else None,
    )
