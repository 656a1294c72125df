"""Split a file into blocks: an `id|prompt` line and the rows under it.

A bar is also a character of sentences, and empty lines get lost or doubled. So a line starts a
block if it follows an empty line, or if its id is built like the file's first one.
"""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from staple_core.errors import excerpt
from staple_core.formats.limits import MAX_CANDIDATES, TOO_MANY_CANDIDATES
from staple_core.formats.source import Source
from staple_core.formats.weights import number_in
from staple_core.prompt import Prompt

log = logging.getLogger("staple")

MAX_TITLE_LINES = 10
_RUN_LINES = 4096
_BAR_BEFORE_NO_WEIGHT = r"(?m)\|(?![\d.e-]+$)"


class Block(NamedTuple):
    line: int
    prompt: Prompt
    rows: list[str]
    lines: list[int]
    """The number of each row's line."""


def id_in(line: str) -> str:
    """What stands before a line's first bar, if that can be an id."""
    before, bar, _ = line.partition("|")
    return before.strip() if bar and not before.endswith("\\") and len(before) < 200 else ""


def is_staple_id(prompt_id: str) -> bool:
    return prompt_id[:7].lower() == "prompt_" and " " not in prompt_id


def is_one_word(prompt_id: str) -> bool:
    return re.fullmatch(r"[\w.#:/-]+", prompt_id) is not None


def shape_of(prompt_id: str) -> str:
    """What the ids of one series share, such as `unit 0-0`. Nothing, if an id has no number."""
    if is_staple_id(prompt_id):
        return "prompt_"
    shape, numbers = re.subn(r"\d+", "0", prompt_id.lower())
    return shape.removesuffix("#0") if numbers else ""


def has_weight(line: str) -> bool:
    text, _, tail = line.rpartition("|")
    return bool(text) and not text.endswith("\\") and number_in(tail) is not None


def header(source: Source, number: int, line: str) -> Prompt:
    source.place = number
    if not (prompt_id := id_in(line)):
        raise source.error(number, f"expected `id|prompt`, not {excerpt(line)}")
    if prompt_id[0] == prompt_id[-1] == '"':
        raise source.error(number, "the fields are in quotes; save the file without quoting them")
    return Prompt(prompt_id, line.partition("|")[2].strip())


def head_of(source: Source) -> list[str]:
    return [line.strip() for line in source.head]


def first_header(head: Sequence[str]) -> int | None:
    """The index of the first `id|prompt` line, if there is at most a title above it."""
    filled = [at for at, line in enumerate(head) if line][: MAX_TITLE_LINES + 1]
    barred = [at for at in filled if id_in(head[at])]
    # A title may hold a bar too, but it does not start like a STAPLE id.
    staple = [at for at in barred[:2] if is_staple_id(id_in(head[at]))]
    if staple and not is_one_word(id_in(head[barred[0]])):
        return staple[0]
    return next(iter(barred), None)


def skip_title(source: Source, start: int) -> Iterator[str]:
    """The file's lines from index `start` on."""
    title = [(at, line) for at, line in enumerate(head_of(source)[:start], 1) if line]
    for number, line in title:
        if is_staple_id(line.split()[0]):
            header(source, number, line)
    if title:
        log.warning("%s: skipped the title %s", source.name, excerpt(title[0][1]))
    return itertools.islice(source.texts(), start, None)


def read_blocks(source: Source, has_patterns: bool = False) -> Iterator[Block]:
    start = first_header(head_of(source)) or 0
    splitter, number, after_gap = _Splitter(source, has_patterns), start + 1, True
    for is_filled, lines in itertools.groupby(skip_title(source, start), bool):
        while run := list(itertools.islice(lines, _RUN_LINES)):
            if is_filled:
                for block in splitter.take(run, number, after_gap):
                    source.place = block.line
                    yield block
            number, after_gap = number + len(run), not is_filled
    if splitter.block is not None:
        source.place = splitter.block.line
        yield splitter.block


class _Splitter:
    def __init__(self, source: Source, has_patterns: bool) -> None:
        self._has_patterns = has_patterns
        self.block: Block | None = None
        self._source = source
        self._shape = ""
        self._is_double_spaced = False

    def take(self, run: list[str], number: int, after_gap: bool) -> Iterator[Block]:
        """Add consecutive lines that are not empty. Yields the blocks that they close."""
        yield from self._take_line(run[0], number, after_gap)
        rest = "\n".join(run[1:])
        may_hold_header = "_" in rest or (
            self._shape != "prompt_" and re.search(_BAR_BEFORE_NO_WEIGHT, rest)
        )
        if may_hold_header:
            for offset, line in enumerate(run[1:], 1):
                yield from self._take_line(line, number + offset, after_gap=False)
        else:
            self._add(run[1:], number + 1)

    def _take_line(self, line: str, number: int, after_gap: bool) -> Iterator[Block]:
        block = self.block
        if block is not None and not self._is_header(block, line, number, after_gap):
            self._add([line], number)
            return
        if block is not None:
            yield block
        prompt = header(self._source, number, line)
        if block is None:
            self._shape = shape_of(prompt.id)
            if not self._shape and has_weight(line) and not is_one_word(prompt.id):
                raise self._source.error(number, f"expected `id|prompt`, not {excerpt(line)}")
        self.block = Block(number, prompt, [], [])

    def _is_header(self, block: Block, line: str, number: int, after_gap: bool) -> bool:
        prompt_id = id_in(line)
        if self._has_patterns and prompt_id.count("(") > prompt_id.count(")") * after_gap:
            return False
        if is_staple_id(prompt_id or line.split()[0] * after_gap):
            return True
        is_in_series = bool(self._shape) and shape_of(prompt_id) == self._shape
        if has_weight(line):
            # A prompt may be a number too.
            ends_unweighted = bool(block.rows) and not has_weight(block.rows[-1])
            return after_gap and (is_in_series or (not self._shape and ends_unweighted))
        if after_gap and not prompt_id:
            # Anywhere else, this may be a prompt that has lost its id.
            self._is_double_spaced |= not block.rows
            return not self._is_double_spaced
        if after_gap or is_in_series:
            return True
        may_be_id = not self._shape or (self._shape != "prompt_" and bool(shape_of(prompt_id)))
        if may_be_id and is_one_word(prompt_id) and line.count("|") == 1:
            raise self._source.error(
                number,
                f"{excerpt(line)} may be a prompt or a translation; put an empty line above a "
                "prompt, and write \\| for a bar in a translation",
            )
        return False

    def _add(self, rows: list[str], number: int) -> None:
        assert self.block is not None
        self.block.rows.extend(rows)
        self.block.lines.extend(range(number, number + len(rows)))
        if len(self.block.rows) > MAX_CANDIDATES:
            raise self._source.error(self.block.lines[MAX_CANDIDATES], TOO_MANY_CANDIDATES)
