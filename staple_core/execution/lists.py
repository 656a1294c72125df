"""`select` in chunks of lists. Parsing is most of its time, so workers do that too."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator

import attrs

from staple_core.batching import batches
from staple_core.candidates import Candidates
from staple_core.chain import Chain
from staple_core.context import Context
from staple_core.execution.job import Job, Runner
from staple_core.execution.outcome import Outcome
from staple_core.execution.workers import Workers, can_fork
from staple_core.formats.base import ReadOptions
from staple_core.formats.files import check_ids, lists_in, open_source
from staple_core.formats.jsonl import JsonLines
from staple_core.formats.source import Source
from staple_core.pipeline import in_batches, runnable
from staple_core.step import Cut, Step

CHUNK_BYTES = 1_000_000
LINE_BYTES = 1_000
"""What a line costs beside its length, so that chunks of short lists take no longer."""
WORTH_FORKING = 4
"""Fewer chunks than this take less time than starting processes saves."""
MOST_PROCESSES, MOST_THAT_LOAD = 8, 4
"""By default. More would wait for the one that reads, or fill the memory with copies."""


@attrs.frozen
class _Lines:
    """A part of a JSON Lines file, which is parsed by whoever iterates over it."""

    path: str
    lines: list[tuple[int, bytes]]

    def __iter__(self) -> Iterator[Candidates]:
        source = Source(self.path)
        source.utf8_lines = self.lines.__iter__  # type: ignore[method-assign]
        return JsonLines().read_lists(source, ReadOptions())


class ListChunks:
    """Lists to select from. `columns` are those of the first."""

    def __init__(self, chunks: Iterable[Iterable[Candidates]], source: Source | None) -> None:
        rest = iter(chunks)
        self._head = deque(itertools.islice(rest, WORTH_FORKING))
        first = next(iter(self._head[0])) if self._head else None
        self.columns = tuple(first.columns if first is not None else ())
        self.is_long = len(self._head) == WORTH_FORKING
        self.is_parsed = source is None
        self.default_chain: str | None = None
        self._rest, self._source = rest, source
        self._line_numbers: deque[int] = deque()

    @classmethod
    def of(cls, lists: Iterable[Candidates]) -> "ListChunks":
        return cls(in_batches(lists), None)

    @classmethod
    def read(cls, path: str | os.PathLike[str], options: ReadOptions | None = None) -> "ListChunks":
        source, file_format, options = open_source(path, options)
        if type(file_format) is not JsonLines or options.prompts:
            chunks = cls.of(lists_in(source, file_format, options))
            chunks.default_chain = file_format.default_chain
            return chunks
        lines = (line for line in source.utf8_lines() if line[1] and not line[1].isspace())
        parts = batches(lines, CHUNK_BYTES, lambda line: len(line[1]) + LINE_BYTES)
        chunks = cls((_Lines(os.fspath(path), part) for part in parts), source)
        if not chunks._head:
            raise source.error(None, "the file has no prompts")
        return chunks

    def __iter__(self) -> Iterator[Iterable[Candidates]]:
        head = (self._head.popleft() for _ in range(len(self._head)))
        for chunk in itertools.chain(head, self._rest):
            if isinstance(chunk, _Lines):
                self._line_numbers.extend(number for number, _ in chunk.lines)
            yield chunk

    def check(self, results: Iterator[Candidates]) -> Iterator[Candidates]:
        """The results, after the checks that need the whole file and no worker could make."""
        source = self._source
        if source is None:
            return results

        def placed() -> Iterator[Candidates]:
            for candidates in results:
                source.place = self._line_numbers.popleft()
                yield candidates

        return check_ids(placed(), source)


@contextlib.contextmanager
def selecting(
    lists: ListChunks, chain: Chain, context: Context | None = None, workers: Workers | None = None
) -> Iterator[Outcome]:
    """Each list after `chain`."""
    context = chain.context if context is None else context.over(chain.context)
    chain = runnable(chain, context, lists.columns)
    job, workers = Job(context, chain, lists.columns), workers or Workers()
    if workers == Workers() and (count := _useful_processes(lists, chain, context)) > 1:
        job, workers = job.on_threads(context.cores // count), Workers(count)
    with workers.start(job) as crew:
        outcome = Outcome(crew.map(Runner.select, lists), chain)
        outcome.lists = lists.check(outcome.lists)
        yield outcome


def _useful_processes(lists: ListChunks, chain: Chain, context: Context) -> int:
    steps = [link.step for link in chain.links]
    # A model has threads of its own, and sending a parsed list takes longer than cutting it.
    has_model = any({"models", "reverse_model"} & set(step.needs_context) for step in steps)
    is_light = lists.is_parsed and all(isinstance(step, Cut) for step in steps)
    if has_model or is_light or not lists.is_long or not can_fork():
        return 1
    loads = any(type(step).load is not Step.load for step in steps)
    return min(context.cores, MOST_THAT_LOAD if loads else MOST_PROCESSES)
