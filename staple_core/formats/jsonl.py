"""Our n-best lists: JSON Lines, a prompt per line, by column."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from staple_core.candidates import Candidates
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.source import Source


class JsonLines(Format):
    """N-best lists with all their columns, a prompt per line."""

    name = "jsonl"
    extensions = (".jsonl", ".ndjson", ".json")
    priority = 30

    def recognises(self, source: Source) -> bool:
        first = source.first_line
        return first[:1] in ("{", "[") and re.match(r'(\[\s*)?\{\s*("|$)|\[$', first) is not None

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        from staple_core.formats.json_line import decode

        for number, line in source.utf8_lines():
            source.place = number
            if line and not line.isspace():
                try:
                    candidates = decode(line.removeprefix("\ufeff".encode()))
                except ValueError as error:
                    raise source.error(number, str(error)) from None
                yield candidates

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        from staple_core.formats.json_line import encode

        for candidates in lists:
            file.write(encode(candidates) + b"\n")
