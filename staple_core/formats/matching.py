"""Give lists the ids and sentences of `--prompts`, and check that the two belong together."""

import itertools
import logging
from collections.abc import Collection, Iterator

import attrs

from staple_core.candidates import Candidates
from staple_core.errors import excerpt
from staple_core.formats.base import ReadOptions
from staple_core.formats.source import Source
from staple_core.prompt import Prompt

log = logging.getLogger("staple")

LEAST_LIKENESS = 0.75
"""A toolkit echoes a sentence as its model saw it, which is not quite as it was typed."""


def first_number(
    numbers: Collection[int], source: Source, options: ReadOptions, usual: int | None = None
) -> int:
    """The number that stands for the first prompt. `usual` is where a toolkit always starts."""
    count, low, high = len(options.prompts or ()), min(numbers), max(numbers)
    span = f"the ids run from {low} to {high}, and --prompts has {count:,} sentences"
    starts = (0, 1) if options.first_id is None else (options.first_id,)
    if options.first_id is None and usual is not None and low >= usual:
        starts = (usual,)
    fitting = [first for first in starts if first <= low and high < first + count]
    if not fitting:
        raise source.error(
            None, f"{span}; give the prompts that the lists were made from, or set --first-id"
        )
    if len(fitting) > 1:
        raise source.error(
            None, f"{span}, so they may count from 0 or from 1; give --first-id 0 or --first-id 1"
        )
    return fitting[0]


def check_echo(echo: str, prompt: Prompt, source: Source) -> None:
    """Stop unless the sentence that a numbered list names is recognisably its prompt."""
    parts = [Prompt("", part).letters for part in echo.split("<unk>")]
    seen, letters = "".join(parts)[:1000], prompt.letters[:1000]
    if seen and letters and seen != letters:
        import difflib

        blocks = difflib.SequenceMatcher(None, seen, letters, False).get_matching_blocks()
        whole = len(seen) if len(parts) > 1 else max(len(seen), len(letters))
        if sum(block.size for block in blocks) < LEAST_LIKENESS * whole:
            raise source.error(
                source.place,
                f"this list is for {excerpt(echo)}, but in --prompts its number stands for "
                f"{excerpt(prompt.text)}",
            )


def match_prompts(
    lists: Iterator[Candidates], source: Source, options: ReadOptions
) -> Iterator[Candidates]:
    """Each list under its prompt, which is found by its id, its sentence or its number."""
    prompts = options.prompts or ()
    by_id = {prompt.key: prompt for prompt in prompts}
    by_text = {prompt.text.lower(): prompt for prompt in reversed(prompts)}
    first = next(lists)
    lists = itertools.chain([first], lists)
    if _is_number(first.prompt.id) and first.prompt.key not in by_id:
        lists = _renumbered(lists, first, source, options)
    unused = set(by_id)
    for candidates in lists:
        own = candidates.prompt
        prompt = by_id.get(own.key) or by_text.get(own.text.lower())
        if prompt is None:
            raise source.error(source.place, f"{own} is not among the sentences of --prompts")
        if prompt.conflicts_with(own):
            raise source.error(
                source.place,
                f"the id {own.id} stands for two prompts: {excerpt(own.text)} and, "
                f"in --prompts, {excerpt(prompt.text)}",
            )
        unused.discard(prompt.key)
        prompt = Prompt(
            prompt.id, prompt.text or own.text, prompt.given or own.given, prompt.extra or own.extra
        )
        yield attrs.evolve(candidates, prompt=prompt)
    if unused:
        log.warning("%s has no list for %d of %d prompts", source.name, len(unused), len(by_id))


def _is_number(prompt_id: str) -> bool:
    return prompt_id.isdecimal() and len(prompt_id) < 16


def _renumbered(
    lists: Iterator[Candidates], first: Candidates, source: Source, options: ReadOptions
) -> Iterator[Candidates]:
    """Lists that kept line numbers for ids, under the prompts on those lines."""
    prompts, start = options.prompts or (), options.first_id
    placed = ((source.place, candidates) for candidates in lists)
    if start is None and int(first.prompt.id) > 0:
        # Only the highest number can tell where they start.
        held = list(placed)
        numbers = [int(each.prompt.id) for _, each in held if _is_number(each.prompt.id)]
        start, placed = first_number(numbers, source, options), (pair for pair in held)
    for source.place, candidates in placed:
        own = candidates.prompt
        line = int(own.id) - (start or 0) if _is_number(own.id) else -1
        if 0 <= line < len(prompts):
            check_echo(own.text, prompts[line], source)
            candidates = attrs.evolve(candidates, prompt=prompts[line])
        yield candidates
