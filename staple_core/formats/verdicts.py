"""What a round of review leaves behind: files to protect, and answers not to ask about again."""

import os
from collections.abc import Iterable, Iterator

from staple_core.candidates import Candidates
from staple_core.errors import StapleError
from staple_core.formats.delimited import Csv, Tsv
from staple_core.formats.sheet import Sheet
from staple_core.formats.source import Source
from staple_core.formats.xlsx import Xlsx
from staple_core.references import References

# Headings are ASCII, so any encoding that has a letter for every byte finds them.
_ANY_BYTES = "koi8-r"


def protect_verdicts(path: str | os.PathLike[str]) -> None:
    """Stop if the file holds verdicts, or is a sheet that might and cannot be read."""
    source = Source(path, _ANY_BYTES)
    sheet = _sheet_to_check(source)
    if sheet is None:
        return
    try:
        fault = "holds verdicts" if sheet.has_verdicts(source) else None
    except StapleError:
        fault = "may hold verdicts"
    if fault:
        raise StapleError(f"{path} {fault}, so it is not overwritten; choose another output")


def _sheet_to_check(source: Source) -> Sheet | None:
    try:
        if Xlsx().recognises(source):
            return Xlsx() if source.extension == ".xlsx" or b"xl/" in source.first_bytes else None
        if any("verdict" in line.lower() for line in source.head):
            return next((each for each in (Csv(), Tsv()) if each.recognises(source)), None)
    except StapleError:
        pass  # no text, and so no sheet
    return None


class Known:
    """The answers that were accepted or rejected before, found by their sentence."""

    def __init__(self, judged: Iterable[References]) -> None:
        self.left_out = 0
        self._keys: dict[str, dict[str, set[str]]] = {}
        for references in judged:
            by_id = self._keys.setdefault(references.prompt.text.lower(), {})
            by_id.setdefault(references.prompt.key, set()).update(references.weights)

    def remove_from(self, lists: Iterable[Candidates], keep_emptied: bool) -> Iterator[Candidates]:
        for candidates in lists:
            prompt = candidates.prompt
            by_id = self._keys.get(prompt.text.lower(), {})
            # A sentence that comes in two lessons is judged in each. New ids match by the text.
            keys = by_id[prompt.key] if prompt.key in by_id else set().union(*by_id.values())
            new = candidates.keep([key not in keys for key in candidates.keys])
            self.left_out += len(candidates) - len(new)
            if new or keep_emptied or not candidates:
                yield new
