"""The formats that ship, registered like any plugin's."""

from staple_core.formats.base import Format
from staple_core.formats.blocks import Blocks
from staple_core.formats.delimited import Csv, Tsv
from staple_core.formats.jsonl import JsonLines
from staple_core.formats.xlsx import Xlsx
from staple_core.hookspecs import hookimpl


@hookimpl
def staple_formats() -> list[type[Format]]:
    return [Blocks, JsonLines, Csv, Tsv, Xlsx]
