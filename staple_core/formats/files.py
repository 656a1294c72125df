"""Read and write prompts, gold and lists in whichever format a file has."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from staple_core.candidates import Candidates
from staple_core.errors import StapleError, excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.output import open_output
from staple_core.formats.source import Source, extension_of
from staple_core.prompt import Prompt
from staple_core.references import Gold, References
from staple_core.registry import Registry

FALLBACK_FORMAT = "staple"
NEUTRAL_EXTENSIONS = ("", ".out", ".pred", ".hyp", ".nbest", ".tmp")
"""They promise no format, so such a file gets the one that standard output would."""

T = TypeVar("T", Prompt, Candidates, References)


def read_prompts(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Iterator[Prompt]:
    """The prompts of a file of prompts, gold, predictions or lists, in order."""
    source, file_format, options = open_source(path, options)
    yield from check_ids(file_format.read_prompts(source, options), source)


def read_lists(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Iterator[Candidates]:
    """The lists of an n-best or prediction file, one prompt at a time."""
    yield from lists_in(*open_source(path, options))


def lists_in(source: Source, file_format: Format, options: ReadOptions) -> Iterator[Candidates]:
    lists = check_ids(file_format.read_lists(source, options), source)
    if options.prompts:
        from staple_core.formats.matching import match_prompts

        lists = match_prompts(lists, source, options)
    return lists


def read_gold(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Gold:
    """The weighted references of a gold file."""
    source, file_format, options = open_source(path, options)
    return Gold(check_ids(file_format.read_gold(source, options), source), source.name)


def read_judged(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Iterator[References]:
    """The translations that gold accepts, or that a reviewed sheet accepts or rejects."""
    source, file_format, options = open_source(path, options)
    yield from check_ids(file_format.read_judged(source, options), source)


def write_lists(
    lists: Iterable[Candidates],
    path: str | os.PathLike[str] = "-",
    format: str | None = None,
    registry: Registry | None = None,
) -> None:
    """Write lists in the named format, or else in the one that the extension stands for."""
    registry = registry or Registry()
    writer = registry.format(format or format_for_output(path, registry) or FALLBACK_FORMAT)
    with open_output(path) as file:
        writer.write_lists(lists, file)


def format_by_extension(path: str | os.PathLike[str], registry: Registry) -> str | None:
    extension = extension_of(Path(path))
    return next((each.name for each in registry.formats() if extension in each.extensions), None)


def format_for_output(path: str | os.PathLike[str], registry: Registry) -> str | None:
    """The format that a file's name asks for, if any. It is an error to ask for an unknown one."""
    name, extension = format_by_extension(path, registry), extension_of(Path(path))
    if name is None and extension not in NEUTRAL_EXTENSIONS and not extension[1:].isdigit():
        known = sorted(each.extensions[0] for each in registry.formats() if each.extensions)
        raise StapleError(
            f"{path}: no format has the extension {extension}; "
            f"use one of {', '.join(known)}, or name the format with --to"
        )
    return name


def open_source(
    path: str | os.PathLike[str], options: ReadOptions | None
) -> tuple[Source, Format, ReadOptions]:
    options = options or ReadOptions()
    source = Source(path, options.encoding)
    recognised = (each.name for each in options.registry.formats() if each.recognises(source))
    name = options.format or next(recognised, FALLBACK_FORMAT)
    return source, options.registry.format(name), options


def check_ids(items: Iterable[T], source: Source) -> Iterator[T]:
    """The items of a file, which must have some, and in which an id stands for one sentence."""
    texts: dict[str, str] = {}
    for item in items:
        prompt = item if isinstance(item, Prompt) else item.prompt
        earlier = texts.setdefault(prompt.key, prompt.text)
        if earlier is not prompt.text and prompt.conflicts_with(Prompt(prompt.id, earlier)):
            raise source.error(
                source.place,
                f"the id {prompt.id} stands for two prompts: "
                f"{excerpt(earlier)} and {excerpt(prompt.text)}",
            )
        yield item
    if not texts:
        raise source.error(None, "the file has no prompts")
