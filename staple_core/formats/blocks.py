"""STAPLE's text files: prompts, and blocks of a prompt with its translations."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import attrs

from staple_core.candidates import Candidates
from staple_core.errors import excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.source import Source
from staple_core.prompt import Prompt
from staple_core.references import References

_HEADER = re.compile(r"([^\s|]+)\s*\|\s*(.*)", re.DOTALL)
_STAPLE_HEADER = re.compile(r"prompt_[0-9a-f]{32}\s*\|", re.IGNORECASE)


@attrs.define
class _Block:
    line: int
    prompt: Prompt
    rows: list[tuple[int, str]] = attrs.Factory(list)


class Blocks(Format):
    """STAPLE's blocks: `id|prompt`, then a translation per line (`text|weight` in gold)."""

    name = "staple"
    extensions = (".txt",)
    priority = -100

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        head = [line.strip() for line in source.head if line.strip()]
        if head and _HEADER.match(head[0]):
            has_translations = any(
                not _HEADER.match(line) or _weight(line) is not None for line in head[1:2]
            )
            if has_translations:
                yield from (block.prompt for block in _blocks(source))
            else:
                yield from (_header(source, *line) for line in source.lines() if line[1])
        else:
            yield from (Prompt.of(line) for _, line in source.lines() if line)

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        for block in _blocks(source):
            if block.rows and all(_weight(row) is not None for _, row in block.rows):
                raise source.error(
                    block.rows[0][0],
                    "the translations have weights, so this is gold, not predictions; "
                    "gold goes after --gold",
                )
            yield Candidates.of(block.prompt, [row for _, row in block.rows])

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        for block in _blocks(source):
            if not block.rows:
                raise source.error(block.line, f"{block.prompt} has no translations")
            weights = [_weight(row) for _, row in block.rows]
            if all(weight is None for weight in weights):
                yield References.of(block.prompt, [row for _, row in block.rows])
                continue
            for (number, row), weight in zip(block.rows, weights, strict=True):
                if weight is None or not 0 <= weight < math.inf:
                    raise source.error(
                        number, f"expected `text|weight` with a weight from 0 up: {excerpt(row)}"
                    )
            texts = [row.rpartition("|")[0].strip() for _, row in block.rows]
            yield References.of(block.prompt, texts, [weight or 0.0 for weight in weights])

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        for candidates in lists:
            header = f"{candidates.prompt.id}|{candidates.prompt.text}"
            lines = [header, *filter(str.strip, candidates.texts), "\n"]
            file.write("\n".join(lines).encode())


def _blocks(source: Source) -> Iterator[_Block]:
    block, after_gap = None, True
    for number, line in source.lines():
        if not line:
            after_gap = True
        elif block is None or after_gap or _STAPLE_HEADER.match(line):
            if block is not None:
                yield block
            block, after_gap = _Block(number, _header(source, number, line)), False
        else:
            block.rows.append((number, line))
    if block is not None:
        yield block


def _header(source: Source, number: int, line: str) -> Prompt:
    match = _HEADER.match(line)
    if match is None:
        raise source.error(number, f"expected `id|prompt`, not {excerpt(line)}")
    return Prompt(match[1], match[2])


def _weight(row: str) -> float | None:
    _, bar, tail = row.rpartition("|")
    try:
        return float(tail) if bar else None
    except ValueError:
        return None
