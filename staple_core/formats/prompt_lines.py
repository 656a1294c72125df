"""Prompts in a text file: plain sentences, `id|sentence` lines, or the headers of blocks."""

import itertools
import re
from collections.abc import Iterator, Sequence

from staple_core.errors import excerpt
from staple_core.formats.block_structure import (
    first_header,
    has_weight,
    head_of,
    header,
    id_in,
    is_one_word,
    is_staple_id,
    read_blocks,
    shape_of,
    skip_title,
)
from staple_core.formats.source import HEAD_LINES, Source
from staple_core.prompt import Prompt


def read_prompt_lines(source: Source) -> Iterator[Prompt]:
    head = head_of(source)
    start = first_header(head)
    if start is None or not _has_ids(head[start:], is_titled=any(head[:start])):
        for number, line in source.lines():
            if is_staple_id(id_in(line)):
                raise source.error(number, "this line has an id, but those above have none")
            if re.match(r'(?i)"?prompt_[0-9a-f]{32}', line):
                raise source.error(number, f"expected `id|prompt`, not {excerpt(line)}")
            if line:
                yield Prompt.of(line.replace("\xa0", " "))
    elif _has_translations(head[start:], start, source):
        yield from (block.prompt for block in read_blocks(source))
    else:
        for number, line in enumerate(skip_title(source, start), start + 1):
            if line:
                prompt = header(source, number, line)
                if not prompt.text:
                    raise source.error(number, f"the id {prompt.id} has no sentence after it")
                yield prompt


def _has_ids(lines: Sequence[str], is_titled: bool) -> bool:
    """Whether the bar in the first line ends an id, rather than being part of a sentence."""
    filled = [line for line in lines if line]
    first = id_in(filled[0])
    if is_staple_id(first) or any(map(has_weight, filled[1:2])):
        return True
    ids = [id_in(line) for line in filled[1:] if "|" in line]
    shape = shape_of(first)
    if shape and any(other != first and shape_of(other) == shape for other in ids):
        return True
    if is_titled:
        return False
    if len(filled) == 1 or (shape and not ids):
        return is_one_word(first) and (bool(shape) or f"{first}|" in filled[0])
    starts = [line for above, line in itertools.pairwise(lines) if line and not above]
    is_in_blocks = bool(starts) and all(map(id_in, starts))
    is_one_block = not starts and not ids and not lines[-1]
    looks_like_id = is_one_word(first) and f"{first}|" in filled[0]
    if is_in_blocks or len(ids) == len(filled) - 1:
        return True
    return looks_like_id and (is_one_block or 2 * sum(map(is_one_word, ids)) >= len(filled) - 1)


def _has_translations(lines: Sequence[str], start: int, source: Source) -> bool:
    filled = [(at, line) for at, line in enumerate(lines, start + 1) if line]
    is_header = [bool(id_in(line)) for _, line in filled]
    if (
        len(filled) > 1
        and has_weight(filled[1][1])
        and not _in_one_series(filled[0][1], filled[1][1])
    ):
        return True
    if all(is_header):
        return False
    number, line = filled[is_header.index(False)]
    is_spaced = filled[-1][0] - filled[0][0] >= len(filled)
    if not is_spaced and 2 * sum(is_header) > len(filled) + (len(source.head) == HEAD_LINES):
        raise source.error(
            number,
            f"{excerpt(line)} has no id; write `id|prompt`, or if it is a translation, "
            "put empty lines between the prompts",
        )
    return True


def _in_one_series(line: str, other: str) -> bool:
    return "" != shape_of(id_in(line)) == shape_of(id_in(other))
