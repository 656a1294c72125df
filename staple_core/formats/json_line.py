"""One line of our n-best lists, to and from JSON."""

import re
from array import array
from typing import Any

import msgspec
import numpy as np

from staple_core.candidates import RESERVED_NAMES, Candidates, Column
from staple_core.formats.limits import MAX_CANDIDATES, MAX_FEATURES, TOO_MANY_CANDIDATES
from staple_core.formats.source import one_line, tidy
from staple_core.prompt import Prompt

ROUNDING = 1e-6
"""How far above 0 the log-probability of a certain sentence may come out."""


class _Line(msgspec.Struct):
    """The keys of a line that are not columns."""

    id: str | int
    text: list[str]
    source: str = ""
    flags: list[str] = []
    given: tuple[str, ...] = ()
    extra: tuple[tuple[str, str], ...] = ()


def encode(candidates: Candidates) -> bytes:
    prompt = candidates.prompt
    line: dict[str, Any] = {"id": prompt.id, "source": prompt.text, "text": candidates.texts}
    line |= {name: _plain(name, values) for name, values in candidates.columns.items()}
    notes = {"flags": candidates.flags, "given": prompt.given, "extra": prompt.extra}
    line |= {name: value for name, value in notes.items() if value}
    return msgspec.json.encode(line)


def decode(data: bytes) -> Candidates:
    """A ValueError says what is wrong."""
    try:
        fields = msgspec.json.decode(data, type=dict)
        line = msgspec.convert(fields, _Line)
        if len(line.text) > MAX_CANDIDATES:
            raise ValueError(TOO_MANY_CANDIDATES)
        columns = _columns(fields, len(line.text))
    except (OverflowError, RecursionError, UnicodeError, msgspec.DecodeError) as error:
        raise ValueError(_explain(error, data)) from None
    given = tuple(filter(None, map(one_line, line.given)))
    prompt = Prompt(one_line(str(line.id)), one_line(line.source), given, line.extra)
    if not prompt.id:
        raise ValueError("the id is empty")
    return Candidates.of(prompt, _tidied(line.text, data), columns, flags=line.flags)


def _explain(error: Exception, data: bytes) -> str:
    if isinstance(error, UnicodeError):
        return "this is not utf-8 text; save it as UTF-8, or name its encoding with --encoding"
    if data.strip() == b"{" or data.lstrip().startswith(b"["):
        return "this is one JSON document; lists are JSON Lines, with a prompt's object per line"
    if "malformed" in str(error) and (word := re.search(rb"[,\[] ?-?(NaN|Infinity)", data)):
        return f"{word[1].decode()} is no score"
    return "the line is cut off" if "truncated" in str(error) else str(error)


def _tidied(texts: list[str], data: bytes) -> list[str]:
    # Below U+0300 (in UTF-8, 0xCC) all is in NFC, and only U+0085 can be an unescaped separator.
    if b"\\" not in data and b"\x85" not in data and np.frombuffer(data, np.uint8).max() < 0xCC:
        return texts
    joined = " ".join(texts)
    is_tidy = "\n" not in joined and "\r" not in joined and tidy(joined) == joined
    return texts if is_tidy else list(map(one_line, texts))


def _columns(fields: dict[str, Any], rows: int) -> dict[str, Column]:
    if len(fields) > MAX_FEATURES:
        raise ValueError(f"a list may have at most {MAX_FEATURES:,} columns")
    columns = {}
    for name, values in fields.items():
        if name in RESERVED_NAMES or values is None:
            continue
        is_own = name in ("logprob", "length", "score")
        numbers = _numbers(values) if isinstance(values, list) else None
        if is_own and numbers is None:
            raise ValueError(f"'{name}' must be a list of numbers")
        if numbers is not None and (is_own or len(numbers) == rows):
            columns[name] = numbers
        elif _is_text(values, rows):
            columns[name] = np.array(values, object)
    if "logprob" in columns:
        if (columns["logprob"] > ROUNDING).any():
            raise ValueError("a logprob is above 0; it must be the logarithm of a probability")
        if "score" not in columns and np.isnan(columns["logprob"]).any():
            raise ValueError("a logprob is null, and there is no score to rank its row by")
    if "length" in columns and (columns["length"] < 1).any():
        raise ValueError("a length is below 1; it counts the end of the sentence too")
    return columns


def _numbers(values: list[Any]) -> Column | None:
    try:
        return np.asarray(array("d", values))
    except TypeError:
        has_gaps_only = set(map(type, values)) <= {int, float, bool, type(None)}
        return np.array(values, np.float64) if has_gaps_only else None


def _is_text(values: object, rows: int) -> bool:
    if not isinstance(values, list) or len(values) != rows:
        return False
    return set(map(type, values)) <= {str, type(None)}


def _plain(name: str, column: Column) -> list[Any]:
    """A column as JSON can hold it. NaN becomes null when it is encoded."""
    if column.dtype == object:
        return list(column)
    if name == "length" or name.endswith(".rank"):
        return [int(value) if value.is_integer() else value for value in column.tolist()]
    limit = np.finfo(np.float64).max
    return list(np.clip(column, -limit, limit).tolist())
