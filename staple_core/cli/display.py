"""Tables, progress bars and JSON for the terminal."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO, TypeVar

T = TypeVar("T")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None
) -> None:
    """Aligned columns: numbers to the right, with two decimals where they are not whole.

    Importing rich would double the time of the short commands that end with a table.
    """
    rows = list(rows)
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    for column in range(len(header)):
        width = max(len(row[column]) for row in cells)
        is_numeric = any(isinstance(row[column], int | float) for row in rows)
        for row in cells:
            row[column] = row[column].rjust(width) if is_numeric else row[column].ljust(width)
    print("\n".join("  ".join(row).rstrip() for row in cells), file=file)


def print_figures(figures: Mapping[str, float], file: TextIO | None = None) -> None:
    print_table(["figure", "%"], [(label(name), value) for name, value in figures.items()], file)


def label(figure: str) -> str:
    """A figure's name as a table shows it."""
    special = {"bleu": "BLEU", "chrf": "chrF"}
    return special.get(figure) or figure.replace("_", " ").replace("f1", "F1")


def print_json(figures: Mapping[str, Any]) -> None:
    print(json.dumps(figures, ensure_ascii=False, default=str))


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The items, counted on a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=description)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
