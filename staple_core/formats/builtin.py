"""The formats that ship, and how their files are recognised.

Every command that reads a file imports this module, so the rarer formats load on first use.
"""

import importlib
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, ClassVar

from staple_core.candidates import Candidates
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.blocks import Blocks
from staple_core.formats.jsonl import JsonLines
from staple_core.formats.source import Source
from staple_core.hookspecs import hookimpl
from staple_core.prompt import Prompt
from staple_core.references import References

ZIP, OLD_OR_LOCKED_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class _Deferred(Format):
    """Stands for the class of the same name in `module`."""

    module: ClassVar[str]

    def recognises(self, source: Source) -> bool:
        return source.extension in self.extensions

    def load(self) -> Format:
        module = importlib.import_module(f"{__package__}.{self.module}")
        loaded: Format = getattr(module, type(self).__name__)()
        return loaded

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        return self.load().read_lists(source, options)

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        return self.load().read_prompts(source, options)

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        return self.load().read_gold(source, options)

    def read_judged(self, source: Source, options: ReadOptions) -> Iterator[References]:
        return self.load().read_judged(source, options)

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        self.load().write_lists(lists, file)


class Compact(_Deferred):
    """Each set of answers folded into patterns: `(eu |)tenho (dois filhos|duas crianças)`."""

    name, extensions, module = "compact", (".compact",), "compact"
    default_chain = "keep-all"


class _Sheet(_Deferred):
    default_chain = "keep-all"
    finishing_chain = "spreadsheet"
    has_row_per_translation = True
    priority = -50


class Xlsx(_Sheet):
    """An Excel workbook. Every visible worksheet that has known headings is read."""

    name, extensions, module, priority = "xlsx", (".xlsx",), "xlsx", 100

    def recognises(self, source: Source) -> bool:
        return source.first_bytes.startswith((ZIP, OLD_OR_LOCKED_WORKBOOK))


class Csv(_Sheet):
    """A spreadsheet with commas or semicolons between its cells, and a row of headings."""

    name, extensions, module = "csv", (".csv",), "delimited"

    def recognises(self, source: Source) -> bool:
        is_staple = source.first_line.startswith("prompt_") and "|" in source.first_line
        return not is_staple and (super().recognises(source) or self.load().recognises(source))


class Tsv(Csv):
    """A spreadsheet with tabs between its cells. Without headings: sentence, translation."""

    name, extensions = "tsv", (".tsv",)


class Fairseq(_Deferred):
    """fairseq's `S-`, `H-`, `D-` and `P-` lines, among any others."""

    name, module = "fairseq", "toolkits.fairseq"

    def recognises(self, source: Source) -> bool:
        # Its log may run on for pages before the first hypothesis.
        mark = (
            r"[HD]-\d+\t\S+\t|Namespace\(|\| \[\w+\] dict|\[?[\d :,-]+(\| [A-Z]+ \| |\]\[)fairseq"
        )
        starts = ("H-", "D-", "Namespace(", "| [")
        likely = (line for line in source.head if line.startswith(starts) or "fairseq" in line)
        return any(re.match(mark, line) for line in likely)


class Moses(_Deferred):
    """Moses' n-best lists. The total is no probability, so it is the `score`."""

    name, module, priority = "moses", "toolkits.moses", 10

    def recognises(self, source: Source) -> bool:
        return any("|||" in line for line in source.head) and self.load().recognises(source)


class Marian(Moses):
    """Marian's n-best lists. `F0` is the log-probability; an ensemble's is its models' mean."""

    name, priority = "marian", 20


class Nematus(Moses):
    """Nematus' n-best lists, whose scores are costs: lower is better."""

    name, priority = "nematus", 20


class Sockeye(_Deferred):
    """Sockeye's JSON Lines, with `translations` and their `scores`, which are costs."""

    name, module, priority = "sockeye", "toolkits.sockeye", 40

    def recognises(self, source: Source) -> bool:
        first = source.first_line
        has_keys = first[:1] == "{" and ('"translations":' in first or '"translation":' in first)
        return has_keys and '"logprob":' not in first and '"source":' not in first


class OpenNmt(_Deferred):
    """OpenNMT's lists: n lines per prompt, best first, with or without a tab and a score."""

    name, module = "opennmt", "toolkits.opennmt"

    def recognises(self, source: Source) -> bool:
        # Lines without scores have no mark of their own; the format `staple` hands them over.
        return "\t" in source.first_line and self.load().recognises(source)


@hookimpl
def staple_formats() -> list[type[Format]]:
    ours = [Blocks, JsonLines, Compact, Csv, Tsv, Xlsx]
    return [*ours, Fairseq, Marian, Moses, Nematus, Sockeye, OpenNmt]
