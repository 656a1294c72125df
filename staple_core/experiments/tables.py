"""A table of results, for the terminal, a spreadsheet, a README or a paper."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "→": r"$\to$",
}


class Spelled(float):
    """A number that a table shows with other than two decimals."""

    pattern: str

    def __new__(cls, value: float, pattern: str) -> Self:
        number = super().__new__(cls, value)
        number.pattern = pattern
        return number


class Table(NamedTuple):
    """Numbers go to the right, with two decimals where they are not whole.

    Importing rich would double the time of the short commands that end with a table.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()
    """Lines to go below, such as signatures."""

    def text(self) -> str:
        lines = ("  ".join(row).rstrip() for row in self._aligned(self._cells()))
        return "\n".join([*lines, *self.notes, ""])

    def markdown(self) -> str:
        cells = [[re.sub(r"([\\|*_`<&\[])", r"\\\1", x) for x in row] for row in self._cells()]
        header, *rows = self._aligned(cells)
        rule = [
            "-" * max(_width(title) - 1, 2) + (":" if is_numeric else "-")
            for title, is_numeric in zip(header, self._numeric(), strict=True)
        ]
        lines = (f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        return "\n".join([*lines, *(f"\n`{note}`" for note in self.notes), ""])

    def latex(self) -> str:
        """A `tabular` with the rules of the booktabs package."""
        escapes = str.maketrans(_LATEX)
        cells = [
            [
                f"${cell}$" if isinstance(value, float) and value < 0 else cell.translate(escapes)
                for value, cell in zip(values, row, strict=True)
            ]
            for values, row in zip([self.header, *self.rows], self._cells(), strict=True)
        ]
        header, *rows = (" & ".join(row) + r" \\" for row in self._aligned(cells))
        columns = "".join("r" if is_numeric else "l" for is_numeric in self._numeric())
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        notes = (f"% {note}" for note in self.notes)
        return "\n".join([*notes, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])

    def csv(self) -> str:
        """With all digits, and the notes in a last column."""

        def inert(value: object) -> object:
            is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
            return f"'{value}" if is_formula else value

        buffer, notes = io.StringIO(), [" ".join(self.notes)] if self.notes else []
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow([*map(inert, self.header), *(["signature"] if notes else [])])
        writer.writerows([*map(inert, row), *notes] for row in self.rows)
        return buffer.getvalue()

    def _cells(self) -> list[list[str]]:
        return [[cell_text(value) for value in row] for row in [self.header, *self.rows]]

    def _numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[at], int | float) for row in self.rows) for at in columns]

    def _aligned(self, cells: list[list[str]]) -> list[list[str]]:
        for column, is_numeric in enumerate(self._numeric()):
            widths = [_width(row[column]) for row in cells]
            widest = max(widths)
            for row, width in zip(cells, widths, strict=True):
                gap = " " * (widest - width)
                row[column] = gap + row[column] if is_numeric else row[column] + gap
        return cells


def label(figure: str) -> str:
    """A figure's name as a table shows it."""
    special = {"bleu": "BLEU", "chrf": "chrF"}
    return special.get(figure) or figure.replace("_", " ").replace("f1", "F1")


def p_value(value: float) -> float:
    return Spelled(value, ".4f")


def cell_text(value: object) -> str:
    """A value on one line, with nothing in it that a terminal would obey."""
    if isinstance(value, float):
        return format(value, value.pattern if isinstance(value, Spelled) else "z,.2f")
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else _CONTROLS.sub("\ufffd", str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
