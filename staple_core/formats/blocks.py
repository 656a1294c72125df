"""STAPLE's text files: prompts, and blocks of a prompt with its translations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import contains
from typing import BinaryIO

from staple_core.candidates import Candidates
from staple_core.errors import StapleError, excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.block_structure import (
    Block,
    first_header,
    has_weight,
    head_of,
    id_in,
    is_staple_id,
    read_blocks,
    shape_of,
)
from staple_core.formats.source import Source, one_line
from staple_core.formats.weights import read_weights
from staple_core.prompt import Prompt
from staple_core.references import References

_ALTERNATIVES = r"\([^()|]*(?<!\\)\|[^()]*\)"
_ANY_BAR = r"\|(?<!\\\|)"
_INNER_NUMBER = r"\|(?<!\\\|)\d+[.,]\d+\|"


class Blocks(Format):
    """STAPLE's blocks: `id|prompt`, then a translation per line (`text|weight` in gold)."""

    name = "staple"
    extensions = (".txt",)
    priority = -100

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        from staple_core.formats.prompt_lines import read_prompt_lines

        return read_prompt_lines(source)

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        head = head_of(source)
        start = first_header(head)
        has_staple_ids = start is not None and is_staple_id(id_in(head[start]))
        if options.lines_per_prompt and not has_staple_ids:
            start = None
        if start is None and any(head):
            yield from options.registry.format("opennmt").read_lists(source, options)
            return
        if start is not None and _has_only_prompts(head[start:]):
            raise source.error(
                start + 1, "this file has prompts but no translations; `staple run` makes some"
            )
        for block in read_blocks(source):
            if block.rows and all(map(has_weight, block.rows)):
                raise source.error(
                    block.lines[0],
                    "the translations have weights, so this is gold, not predictions; "
                    "gold goes after --gold",
                )
            yield Candidates.of(block.prompt, _unescaped(block.rows, block, source))

    def read_gold(self, source: Source, options: ReadOptions) -> Iterator[References]:
        is_weighted = False
        for block in read_blocks(source):
            if not block.rows:
                raise source.error(block.line, f"{block.prompt} has no translations")
            # A lone row with a bad weight must not pass for a sentence with a bar in it.
            should_have_weights = re.search(
                _ANY_BAR if is_weighted else _INNER_NUMBER, block.rows[0]
            )
            if should_have_weights or any(map(has_weight, block.rows)):
                is_weighted = True
                yield _weighted(block, source)
            else:
                yield References.of(block.prompt, _unescaped(block.rows, block, source))

    def write_lists(self, lists: Iterable[Candidates], file: BinaryIO) -> None:
        is_staple = True
        for candidates in lists:
            texts = lines_of(candidates)
            is_staple &= is_staple_id(candidates.prompt.id)
            if "|" in "".join(texts):
                texts = [_escaped(text, is_staple) for text in texts]
            write_block(candidates.prompt, texts, file)


def _has_only_prompts(lines: Sequence[str]) -> bool:
    """Predictions that are all empty differ from prompts by the empty line after each."""
    shapes = {shape_of(id_in(line)) if id_in(line) else None for line in lines if line}
    is_weighted = any(map(has_weight, lines[1:2]))
    return len(shapes) == 1 and None not in shapes and lines[1:2] != [""] and not is_weighted


def lines_of(candidates: Candidates) -> Sequence[str]:
    """The texts that are not empty, each fit to stand on a line."""
    texts = candidates.texts
    joined = "".join(texts)
    has_breaks = "\n" in joined or "\r" in joined
    return list(filter(str.strip, map(one_line, texts) if has_breaks else texts))


def write_block(prompt: Prompt, rows: Sequence[str], file: BinaryIO) -> None:
    header = one_line(f"{prompt.id}|{prompt.text}")
    if not id_in(header) or id_in(header) != one_line(prompt.id):
        raise StapleError(f"the id {excerpt(prompt.id)} cannot stand before a |; write .jsonl")
    file.write("\n".join([header, *rows, "\n"]).encode())


def _escaped(text: str, is_staple: bool) -> str:
    """With its bars escaped if they could be misread. The metric ignores a backslash."""
    is_clear = is_staple and not is_staple_id(id_in(text)) and not has_weight(text)
    if is_clear and "\\|" not in text and not re.search(_ALTERNATIVES, text):
        return text
    return text.replace("|", "\\|")


def _unescaped(texts: Sequence[str], block: Block, source: Source) -> Sequence[str]:
    if "|" not in "".join(texts):
        return texts
    for number, text in zip(block.lines, texts, strict=True):
        if re.search(_ALTERNATIVES, text[:10_000]):
            raise source.error(
                number,
                f"{excerpt(text)} looks like a pattern; give --from compact or name the file "
                ".compact, or write \\| for a bar that is text",
            )
    return [text.replace("\\|", "|") for text in texts]


def _weighted(block: Block, source: Source) -> References:
    # One split for the whole block is fastest, and right unless some text has a bar of its own.
    parts = "|".join(block.rows).split("|")
    texts, cells = parts[::2], parts[1::2]
    if len(parts) != 2 * len(block.rows) or not all(map(contains, block.rows, repeat("|"))):
        texts, _, cells = map(list, zip(*[row.rpartition("|") for row in block.rows], strict=True))
    texts = list(map(str.rstrip, texts))
    if not all(texts):
        row = texts.index("")
        raise source.error(
            block.lines[row], f"expected `text|weight`, not {excerpt(block.rows[row])}"
        )
    weights = read_weights(cells, block.lines, source)
    return References.of(block.prompt, _unescaped(texts, block, source), weights)
