"""Sheets saved as text: CSV with commas or semicolons, and TSV."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, ClassVar

from staple_core.formats.block_structure import is_staple_id
from staple_core.formats.headings import (
    NO_HEADING,
    ROWS_SEARCHED,
    Layout,
    known_names,
    layout_of,
)
from staple_core.formats.limits import MAX_FEATURES
from staple_core.formats.sheet import Cell, Cells, Sheet, Table, clean
from staple_core.formats.source import Source
from staple_core.formats.weights import number_in

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = r"'*\s*(?:[=@]|[+-](?![\d.,]+$))"


class _Delimited(Sheet):
    separator: ClassVar[str]

    def recognises(self, source: Source) -> bool:
        names, _, separator = _find_headings(source)
        return names > 1 and (separator == "\t") == (self.separator == "\t")

    def tables(self, source: Source) -> Iterator[Table]:
        names, line, separator = _find_headings(source)
        if not source.first_line:
            return
        if names:
            lines = itertools.islice(source.raw_lines(), line, None)
            rows = _rows(lines, separator, source, may_wrap=True)
            place, cells = next(rows)
            headings = [clean(cell) for cell in cells]
            while not headings[-1]:
                headings.pop()
            if len(headings) > MAX_FEATURES:
                raise source.error(place, f"a sheet may have at most {MAX_FEATURES:,} columns")
            yield layout_of(headings, place, source), rows
        else:
            layout = _layout_without_headings(source)
            if layout is None:
                raise source.error(None, NO_HEADING)
            yield layout, _rows(source.raw_lines(), "\t", source, may_wrap=False)

    def write_rows(self, headings: list[str], rows: Iterable[list[Cell]], file: BinaryIO) -> None:
        # Without the byte-order mark, Excel reads UTF-8 as the local 8-bit encoding.
        file.write("\ufeff".encode())
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self.separator)
        for row in itertools.chain([list[Cell](headings)], rows):
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell
                for cell in row
            )
            file.write(line.getvalue().encode())
            line.seek(0)
            line.truncate()


class Csv(_Delimited):
    name = "csv"
    separator = ","


class Tsv(_Delimited):
    name = "tsv"
    separator = "\t"

    def recognises(self, source: Source) -> bool:
        lines = [line.strip() for line in source.head if line.strip()]
        is_table = all("\t" in line and "|" not in line.partition("\t")[0] for line in lines)
        return (bool(lines) and is_table) or super().recognises(source)


def _find_headings(source: Source) -> tuple[int, int, str]:
    """The line that has most known headings: how many, its index, and what separates them."""
    best = (0, 0, "\t")
    lines = [(at, line) for at, line in enumerate(source.head) if line.strip(" \t,;")]
    for at, line in lines[:ROWS_SEARCHED]:
        # A line with no separator is read with tabs, so that its sentences may hold commas.
        for separator in [each for each in "\t;,|" if each in line] or ["\t"]:
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                names = known_names(cells)
                # In a bare list of pairs, a lone `sentence` further down is a word to translate.
                is_word = names == 1 and at > lines[0][0] and "\t" in lines[0][1].strip()
                if names > best[0] and not is_word:
                    best = (names, at, separator)
    return best


def _layout_without_headings(source: Source) -> Layout | None:
    rows = [line.rstrip().split("\t") for line in source.head if line.strip()]
    width = max(map(len, rows))
    if width == 1 and source.extension != ".tsv":
        return None
    has_ids = width > 1 and all(re.fullmatch(r"\d+|prompt_\S+", row[0], re.I) for row in rows)
    if is_staple_id(rows[0][0]) and not has_ids:
        return None
    roles = ["id"] * has_ids + ["english", "translation"]
    if width == len(roles) + 1 and number_in(max(rows, key=len)[-1]) is not None:
        roles.append("weight")
    return layout_of(roles, None, source) if width <= len(roles) else None


def _rows(
    lines: Iterator[tuple[int, str]], separator: str, source: Source, may_wrap: bool
) -> Iterator[Cells]:
    for number, line in lines:
        cells = line.split(separator)
        if '"' in line:
            following = (text + "\n" for _, text in (lines if may_wrap else ()))
            reader = csv.reader(
                itertools.chain([line + "\n"], following),
                delimiter=separator,
                strict=True,
                skipinitialspace=True,
            )
            try:
                cells = next(reader)
            except csv.Error:
                # Programs write TSV with no quoting at all, so there a quote may be just a quote.
                if separator != "\t" or reader.line_num > 1:
                    raise source.error(
                        number,
                        'a cell that opens with " does not close with one; '
                        'quote the whole cell, and write "" for a quote inside it',
                    ) from None
        if "'" in line or '"' in line:
            cells = [
                cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell) else cell for cell in cells
            ]
        yield number, cells
