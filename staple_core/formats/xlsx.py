"""Excel workbooks."""

import contextlib
import datetime
import io
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from staple_core.errors import StapleError, excerpt
from staple_core.formats.builtin import OLD_OR_LOCKED_WORKBOOK
from staple_core.formats.headings import NO_HEADING, ROWS_SEARCHED, find_headings, layout_of
from staple_core.formats.limits import (
    MAX_CELL_CHARACTERS,
    MAX_FEATURES,
    MAX_PACKING_RATIO,
    MAX_SHEET_ROWS,
    MAX_WORKBOOK_BYTES,
    is_overpacked,
)
from staple_core.formats.sheet import Cell, Cells, Sheet, Table, clean
from staple_core.formats.source import Source

log = logging.getLogger("staple")

_WIDTHS = {"id": 10, "english": 45, "answer": 55}


class Xlsx(Sheet):
    name = "xlsx"

    def tables(self, source: Source) -> Iterator[Table]:
        book = _Workbook(source)
        skipped, is_found = [], False
        for title in book.titles:
            rows = book.rows(title)
            first = list(itertools.islice(rows, ROWS_SEARCHED))
            at = find_headings([cells for _, cells in first])
            if at is None:
                skipped += [title] if first else []
                continue
            place, headings = first[at]
            # A column of notes may have no heading.
            headings += [""] * (max(len(cells) for _, cells in first[at:]) - len(headings))
            layout = layout_of([clean(cell) for cell in headings], place, source)
            yield layout, itertools.chain(first[at + 1 :], rows)
            is_found = True
        if not is_found:
            raise source.error(None, NO_HEADING)
        for title in skipped:
            log.warning("%s: skipped the worksheet '%s': no known headings", source.name, title)

    def write_rows(self, headings: list[str], rows: Iterable[list[Cell]], file: BinaryIO) -> None:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("answers")
        sheet.freeze_panes = "A2"
        for column, heading in enumerate(headings, 1):
            sheet.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(heading, 14)
        letter = get_column_letter(headings.index("verdict") + 1)
        cells = f"{letter}2:{letter}{MAX_SHEET_ROWS}"
        sheet.data_validations.append(DataValidation("list", '"yes,no"', sqref=cells))
        with contextlib.closing(sheet):
            for number, row in enumerate(itertools.chain([list[Cell](headings)], rows), 1):
                if number > MAX_SHEET_ROWS:
                    raise StapleError(f"a worksheet holds {MAX_SHEET_ROWS:,} rows; write a .csv")
                sheet.append([_written(cell, sheet) for cell in row])
        # Writing a zip file seeks back, which gzip cannot.
        book.save(packed := io.BytesIO())
        file.write(packed.getvalue())


class _Workbook:
    """The visible worksheets of a file, as rows of text."""

    def __init__(self, source: Source) -> None:
        self._source, self._data = source, _checked_bytes(source)
        self._books: dict[bool, Any] = {}
        with _opening(source):
            sheets = self._book(results=False).worksheets
        self.titles = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]

    def rows(self, title: str) -> Iterator[Cells]:
        """The rows that are not empty. They are parsed on demand, so any may prove damaged."""
        rows = self._parse(title)
        while True:
            with _opening(self._source):
                row = next(rows, None)
            if row is None:
                return
            yield row

    def _parse(self, title: str) -> Iterator[Cells]:
        results = self._cells(title, results=True)
        for number, cells in self._cells(title, results=False):
            place = number if len(self.titles) == 1 else f"{title}:{number}"
            if number > MAX_SHEET_ROWS:
                raise self._source.error(place, f"a worksheet holds {MAX_SHEET_ROWS:,} rows")
            if any(cell.data_type == "f" for cell in cells):
                # What has no result was meant as text, as in `= means equals`.
                computed = next(row for at, row in results if at == number)
                cells = [
                    typed if _is_missing(result) else result
                    for typed, result in zip(cells, computed, strict=True)
                ]
            texts = list(map(_text, cells))
            while texts and not texts[-1].strip():
                texts.pop()
            if len(texts) > MAX_FEATURES:
                raise self._source.error(
                    place, f"a sheet may have at most {MAX_FEATURES:,} columns"
                )
            if texts:
                yield place, texts

    def _cells(self, title: str, results: bool) -> Iterator[tuple[int, Any]]:
        sheet = self._book(results)[title]
        sheet.reset_dimensions()  # some programs state them wrongly
        yield from enumerate(sheet.iter_rows(), 1)

    def _book(self, results: bool) -> Any:
        if results not in self._books:
            file = io.BytesIO(self._data)
            self._books[results] = openpyxl.load_workbook(file, read_only=True, data_only=results)
        return self._books[results]


def _written(value: Cell, sheet: Any) -> Any:
    if not isinstance(value, str):
        return value
    if len(value) > MAX_CELL_CHARACTERS:
        raise StapleError(f"{excerpt(value)} is too long for a cell of a workbook; write a .csv")
    text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", value)
    if not text.startswith(("=", "#", "+", "-", "@")):
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def _checked_bytes(source: Source) -> bytes:
    if source.first_bytes.startswith(OLD_OR_LOCKED_WORKBOOK):
        raise source.error(None, "this workbook is an .xls or has a password; save it as .xlsx")
    if b"vnd.oasis.opendocument" in source.first_bytes[:100]:
        raise source.error(None, "this is an OpenDocument file; save it as .xlsx or .csv")
    too_large = source.error(
        None,
        f"a workbook may unpack to {MAX_WORKBOOK_BYTES:,} bytes, "
        f"and to {MAX_PACKING_RATIO} times its size",
    )
    data = io.BytesIO()
    for block in source.blocks():
        if data.write(block) and data.tell() > MAX_WORKBOOK_BYTES:
            raise too_large
    packed = data.tell()
    with _opening(source):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
    if unpacked > MAX_WORKBOOK_BYTES or is_overpacked(packed, unpacked):
        raise too_large
    return data.getvalue()


@contextlib.contextmanager
def _opening(source: Source) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that we do not read
            yield
    except StapleError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise source.error(
            None, f"this is no .xlsx workbook, or a damaged one ({excerpt(str(error))})"
        ) from None


def _is_missing(result: Any) -> bool:
    return result.value == "#NAME?" or (result.value is None and result.data_type != "str")


def _text(cell: Any) -> str:
    """A cell as its author sees it."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        style = cell.number_format
        if style.endswith("%"):
            return f"{100 * value:.15g}%"
        return f"{value:0{len(style) if set(style) == {'0'} else 1}.15g}"
    return "" if value is None else str(getattr(value, "text", value))
