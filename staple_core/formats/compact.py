"""Blocks whose rows are patterns."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from staple_core.candidates import Candidates
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.block_structure import Block, read_blocks
from staple_core.formats.blocks import lines_of, write_block
from staple_core.formats.patterns import expand, fold
from staple_core.formats.source import Source
from staple_core.references import References


class Compact(Format):
    name = "compact"

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        for block in read_blocks(source, has_patterns=True):
            yield Candidates.of(block.prompt, _expanded(block, source))

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        for candidates in self.read_lists(source, options):
            if not candidates:
                raise source.error(source.place, f"{candidates.prompt} has no translations")
            yield References.of(candidates.prompt, candidates.texts)

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        for candidates in lists:
            texts = [text.strip() for text in lines_of(candidates)]
            write_block(candidates.prompt, fold(texts), file)


def _expanded(block: Block, source: Source) -> list[str]:
    line = block.line

    def rows() -> Iterator[str]:
        nonlocal line
        for line, row in zip(block.lines, block.rows, strict=True):  # noqa: B007
            yield row

    try:
        return expand(rows())
    except ValueError as error:
        raise source.error(line, str(error)) from None
