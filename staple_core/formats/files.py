"""Read and write prompts, gold and lists in whichever format a file has."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from staple_core.candidates import Candidates
from staple_core.errors import excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.output import open_output
from staple_core.formats.source import Source, extension_of
from staple_core.prompt import Prompt
from staple_core.references import Gold
from staple_core.registry import Registry

FALLBACK_FORMAT = "staple"


def read_prompts(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Iterator[Prompt]:
    """The prompts of a file of prompts, gold, predictions or lists, in order."""
    source, file_format, options = _open(path, options)
    ids = _Ids(source)
    for prompt in file_format.read_prompts(source, options):
        ids.check(prompt)
        yield prompt
    ids.check_not_empty()


def read_lists(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Iterator[Candidates]:
    """The lists of an n-best or prediction file, one prompt at a time."""
    source, file_format, options = _open(path, options)
    ids = _Ids(source)
    for candidates in file_format.read_lists(source, options):
        ids.check(candidates.prompt)
        yield candidates
    ids.check_not_empty()


def read_gold(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Gold:
    """The weighted references of a gold file."""
    source, file_format, options = _open(path, options)
    gold = Gold(file_format.read_gold(source, options), source.name)
    if not gold:
        raise source.error(None, "the file has no prompts")
    return gold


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


def format_for_output(path: str | os.PathLike[str], registry: Registry) -> str | None:
    extension = extension_of(Path(path))
    return next((each.name for each in registry.formats() if extension in each.extensions), None)


def _open(
    path: str | os.PathLike[str], options: ReadOptions | None
) -> tuple[Source, Format, ReadOptions]:
    options = options or ReadOptions()
    source = Source(path, options.encoding)
    recognised = (each.name for each in options.registry.formats() if each.recognises(source))
    name = options.format or next(recognised, FALLBACK_FORMAT)
    return source, options.registry.format(name), options


class _Ids:
    """Checks that each id of a file stands for one sentence."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._texts: dict[str, str] = {}

    def check(self, prompt: Prompt) -> None:
        earlier = self._texts.setdefault(prompt.key, prompt.text)
        if prompt.conflicts_with(Prompt(prompt.id, earlier)):
            raise self._source.error(
                None,
                f"the id {prompt.id} stands for two prompts: "
                f"{excerpt(earlier)} and {excerpt(prompt.text)}",
            )

    def check_not_empty(self) -> None:
        if not self._texts:
            raise self._source.error(None, "the file has no prompts")
