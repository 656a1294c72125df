"""Tables, progress bars and JSON for the terminal."""

import dataclasses
import enum
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, TextIO, TypeVar

from staple_core.cli.declare import Option
from staple_core.cli.options import Json
from staple_core.experiments.tables import Table, label
from staple_core.formats.output import open_output

T = TypeVar("T")


class TableFormat(enum.StrEnum):
    text = "text"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


_EXTENSIONS = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}


@dataclasses.dataclass
class TableOptions:
    """Where a table of results goes."""

    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="As .txt, .json, .csv, .md or .tex."),
    ] = None
    output_format: Annotated[
        TableFormat | None, Option("--to", help="The table's format, whatever the extension.")
    ] = None
    as_json: Json = False

    def write(self, table: Table, figures: Mapping[str, Any]) -> None:
        """The table to `-o` or else standard output, where `--json` puts the figures instead."""
        if self.as_json:
            print_json(figures)
            if self.output in (None, "-"):
                return
        extension = os.path.splitext((self.output or "").lower().removesuffix(".gz"))[1]
        name = self.output_format or _EXTENSIONS.get(extension, "text")
        text = _json(figures) + "\n" if name == "json" else getattr(table, name)()
        with open_output(self.output or "-") as file:
            file.write(text.encode())


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None
) -> None:
    print(Table(header, list(rows)).text(), end="", file=file)


def print_figures(figures: Mapping[str, float], file: TextIO | None = None) -> None:
    print_table(["figure", "%"], [(label(name), value) for name, value in figures.items()], file)


def print_json(figures: Mapping[str, Any]) -> None:
    print(_json(figures))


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


def _json(figures: Mapping[str, Any]) -> str:
    return json.dumps(figures, ensure_ascii=False, default=str)
