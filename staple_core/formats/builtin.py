"""The formats that ship, registered like any plugin's."""

from staple_core.formats.base import Format
from staple_core.formats.blocks import Blocks
from staple_core.formats.compact import Compact
from staple_core.formats.delimited import Csv, Tsv
from staple_core.formats.jsonl import JsonLines
from staple_core.formats.toolkits.fairseq import Fairseq
from staple_core.formats.toolkits.moses import Marian, Moses, Nematus
from staple_core.formats.toolkits.opennmt import OpenNmt
from staple_core.formats.toolkits.sockeye import Sockeye
from staple_core.formats.xlsx import Xlsx
from staple_core.hookspecs import hookimpl


@hookimpl
def staple_formats() -> list[type[Format]]:
    ours = [Blocks, JsonLines, Compact, Csv, Tsv, Xlsx]
    return [*ours, Fairseq, Marian, Moses, Nematus, Sockeye, OpenNmt]
