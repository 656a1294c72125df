"""Our n-best lists: JSON Lines, a prompt per line, by column."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np

from staple_core.candidates import RESERVED_NAMES, Candidates, Column
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.limits import MAX_CANDIDATES, MAX_FEATURES, TOO_MANY_CANDIDATES
from staple_core.formats.source import Source, one_line, tidy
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


class JsonLines(Format):
    """N-best lists with all their columns, a prompt per line."""

    name = "jsonl"
    extensions = (".jsonl", ".ndjson", ".json")

    def recognises(self, source: Source) -> bool:
        first = next((line for line in source.head if line.strip()), "")
        return re.match(r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$', first) is not None

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        for source.place, line in source.raw_lines():
            if line and not line.isspace():
                try:
                    candidates = _parse(line.removeprefix("\ufeff"))
                except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
                    raise source.error(source.place, _explain(error, line)) from None
                yield candidates

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        for candidates in lists:
            prompt = candidates.prompt
            line: dict[str, Any] = {
                "id": prompt.id,
                "source": prompt.text,
                "text": candidates.texts,
            }
            line |= {name: _plain(name, values) for name, values in candidates.columns.items()}
            notes = {"flags": candidates.flags, "given": prompt.given, "extra": prompt.extra}
            line |= {name: value for name, value in notes.items() if value}
            file.write(msgspec.json.encode(line) + b"\n")


def _explain(error: Exception, line: str) -> str:
    if line.strip() in ("{", "[") or line.lstrip().startswith("["):
        return "this is one JSON document; lists are JSON Lines, with a prompt's object per line"
    if "malformed" in str(error) and (word := re.search(r"[,\[]\s*-?(NaN|Infinity)", line)):
        return f"{word[1]} is no score"
    return "the line is cut off" if "truncated" in str(error) else str(error)


def _parse(text: str) -> Candidates:
    fields = msgspec.json.decode(text, type=dict)
    line = msgspec.convert(fields, _Line)
    if len(line.text) > MAX_CANDIDATES:
        raise ValueError(TOO_MANY_CANDIDATES)
    if len(fields) > MAX_FEATURES:
        raise ValueError(f"a list may have at most {MAX_FEATURES:,} columns")
    columns: dict[str, Any] = {}
    for name, values in fields.items():
        if name in ("logprob", "length", "score"):
            if values is not None:
                columns[name] = _numbers(name, values)
        elif name not in RESERVED_NAMES and _is_column(values, len(line.text)):
            columns[name] = np.array(values, object)
    if "logprob" in columns:
        if (columns["logprob"] > ROUNDING).any():
            raise ValueError("a logprob is above 0; it must be the logarithm of a probability")
        if "score" not in columns and np.isnan(columns["logprob"]).any():
            raise ValueError("a logprob is null, and there is no score to rank its row by")
    if "length" in columns and (columns["length"] < 1).any():
        raise ValueError("a length is below 1; it counts the end of the sentence too")
    given = tuple(filter(None, map(one_line, line.given)))
    prompt = Prompt(one_line(str(line.id)), one_line(line.source), given, line.extra)
    if not prompt.id:
        raise ValueError("the id is empty")
    texts = line.text
    joined = " ".join(texts)
    if "\n" in joined or "\r" in joined or tidy(joined) != joined:
        texts = list(map(one_line, texts))
    return Candidates.of(prompt, texts, columns, flags=line.flags)


def _numbers(name: str, values: object) -> Column:
    try:
        return np.array(msgspec.convert(values, list[float | None]), np.float64)
    except msgspec.ValidationError:
        raise ValueError(f"'{name}' must be a list of numbers") from None


def _is_column(values: object, rows: int) -> bool:
    if not isinstance(values, list) or len(values) != rows:
        return False
    kinds = set(map(type, values)) - {type(None)}
    return kinds <= {int, float, bool} or kinds == {str}


def _plain(name: str, column: Column) -> list[Any]:
    """A column as JSON can hold it. NaN becomes null when it is encoded."""
    if column.dtype == object:
        return list(column)
    if name == "length" or name.endswith(".rank"):
        return [int(value) if value.is_integer() else value for value in column.tolist()]
    limit = np.finfo(np.float64).max
    return list(np.clip(column, -limit, limit).tolist())
