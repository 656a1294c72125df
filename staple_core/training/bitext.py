"""Read sentence pairs as a stream, from tab-separated or parallel files."""

import itertools
import logging
import os
from collections.abc import Iterator, Sequence

from staple_core.context import Location
from staple_core.errors import StapleError, excerpt
from staple_core.formats.headings import known_names
from staple_core.formats.source import Source, tidy

log = logging.getLogger("staple")

Pair = tuple[str, str]
Bitexts = Location | Sequence[Location]

TABLE_EXTENSIONS = (".tsv", ".tab")


def paths_of(bitexts: Bitexts) -> list[str]:
    paths = [bitexts] if isinstance(bitexts, str | os.PathLike) else bitexts
    return [os.fspath(path) for path in paths]


def read_pairs(bitexts: Bitexts, encoding: str = "utf-8") -> Iterator[Pair]:
    """The pairs of all files. A file without tabs is the source side of the file after it."""
    sources = (Source(path, encoding) for path in paths_of(bitexts))
    for source in sources:
        if _is_table(source):
            pairs, name = _rows(source), source.name
        elif (target := next(sources, None)) is not None and not _is_table(target):
            pairs, name = _side_by_side(source, target), f"{source.name} and {target.name}"
        else:
            raise source.error(
                None,
                "expected lines of `source<TAB>target`, or a second file with a translation "
                "of each line; `staple prepare` makes bitext of gold",
            )
        whole = halves = 0
        for pair in pairs:
            if all(pair):
                whole += 1
                yield pair
            else:
                halves += any(pair)
        if not whole:
            raise StapleError(f"{name}: there is no sentence pair")
        if halves:
            log.warning(f"{name}: left out {halves:,} pairs with an empty side")


def _is_table(source: Source) -> bool:
    lines = [line for line in source.head if line.strip()]
    tabbed = sum("\t" in line.strip() for line in lines)
    return 2 * tabbed > len(lines) or (tabbed > 0 and source.extension in TABLE_EXTENSIONS)


def _rows(source: Source) -> Iterator[Pair]:
    for number, line in source.raw_lines():
        cells = [tidy(cell).strip() for cell in line.split("\t")]
        if not any(cells) or (number == 1 and known_names(cells)):
            continue
        if len(cells) < 2 or any(cells[2:]):
            raise source.error(
                number,
                f"expected `source<TAB>target` in two columns, not {len(cells)}: {excerpt(line)}",
            )
        yield cells[0], cells[1]


def _side_by_side(source: Source, target: Source) -> Iterator[Pair]:
    for number, pair in enumerate(itertools.zip_longest(source.texts(), target.texts()), 1):
        if None not in pair:
            yield pair
        elif any(pair):
            longer, shorter = (source, target) if pair[0] else (target, source)
            raise longer.error(
                number, f"{shorter.name} has no such line; parallel files must be equally long"
            )
