"""Our n-best lists: JSON Lines, a prompt per line, by column."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np

from staple_core.candidates import RESERVED_NAMES, Candidates, Column
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.source import Source
from staple_core.prompt import Prompt


class _Line(msgspec.Struct):
    """The keys of a line that are not columns."""

    id: str | int
    source: str
    text: list[str]
    flags: list[str] = []
    given: tuple[str, ...] = ()
    extra: tuple[tuple[str, str], ...] = ()


class JsonLines(Format):
    """N-best lists with all their columns, a prompt per line."""

    name = "jsonl"
    extensions = (".jsonl", ".ndjson", ".json")

    def recognises(self, source: Source) -> bool:
        first = next((line for line in source.head if line.strip()), "")
        return first.lstrip().startswith("{") and first.lstrip()[1:].lstrip()[:1] in ('"', "")

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        for number, line in source.raw_lines():
            if line and not line.isspace():
                try:
                    yield _parse(line)
                except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
                    is_nan = "NaN" in line and "malformed" in str(error)
                    raise source.error(
                        number, "NaN is no score" if is_nan else str(error)
                    ) from None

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


def _parse(text: str) -> Candidates:
    fields = msgspec.json.decode(text, type=dict)
    line = msgspec.convert(fields, _Line)
    columns: dict[str, Any] = {}
    for name, values in fields.items():
        if name in ("logprob", "length", "score"):
            if values is not None:
                columns[name] = _numbers(name, values)
        elif name not in RESERVED_NAMES and _is_column(values, len(line.text)):
            columns[name] = np.array(values, object)
    if "logprob" in columns:
        if (columns["logprob"] > 0).any():
            raise ValueError("a logprob is above 0; it must be the logarithm of a probability")
        if "score" not in columns and np.isnan(columns["logprob"]).any():
            raise ValueError("a logprob is null, and there is no score to rank its row by")
    if "length" in columns and (columns["length"] < 1).any():
        raise ValueError("a length is below 1; it counts the end of the sentence too")
    prompt = Prompt(str(line.id).strip(), _one_line(line.source), line.given, line.extra)
    texts = line.text
    joined = "".join(texts)
    if "\n" in joined or "\r" in joined or not unicodedata.is_normalized("NFC", joined):
        texts = [_one_line(each) for each in texts]
    return Candidates.of(prompt, texts, columns, flags=line.flags)


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r", " ").replace("\n", " ").strip())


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
