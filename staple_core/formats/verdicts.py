"""Keep a reviewer's work from being overwritten."""

import hashlib
import os
from typing import TYPE_CHECKING, cast

from staple_core.errors import StapleError
from staple_core.formats.builtin import Csv, Tsv, Xlsx
from staple_core.formats.source import Source

if TYPE_CHECKING:
    from staple_core.formats.sheet import Sheet

# Headings are ASCII, so any encoding that has a letter for every byte finds them.
_ANY_BYTES = "koi8-r"
_cleared: set[bytes] = set()
"""The hashes of sheets without verdicts. A command asks about its output before and after."""


def protect_verdicts(path: str | os.PathLike[str]) -> None:
    """Stop if the file holds verdicts, or is a sheet that might and cannot be read."""
    source = Source(path, _ANY_BYTES)
    sheet = _sheet_to_check(source)
    if sheet is None:
        return
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    if digest in _cleared:
        return
    try:
        fault = "holds verdicts" if cast("Sheet", sheet.load()).has_verdicts(source) else None
    except StapleError:
        fault = "may hold verdicts"
    if fault:
        raise StapleError(f"{path} {fault}, so it is not overwritten; choose another output")
    _cleared.add(digest)


def _sheet_to_check(source: Source) -> Csv | Xlsx | None:
    try:
        if Xlsx().recognises(source):
            return Xlsx() if source.extension == ".xlsx" or b"xl/" in source.first_bytes else None
        if any("verdict" in line.lower() for line in source.head):
            return next((each for each in (Csv(), Tsv()) if each.recognises(source)), None)
    except StapleError:
        pass  # no text, and so no sheet
    return None
