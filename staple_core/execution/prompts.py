"""`generate` and `run` in chunks of prompts, which a later run can go on from."""

import contextlib
import hashlib
import heapq
import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Self

from staple_core.batching import batches
from staple_core.chain import Chain
from staple_core.context import Context
from staple_core.execution.job import SMALLEST_CHUNK, Job, Runner
from staple_core.execution.outcome import Outcome
from staple_core.execution.workers import ThisProcess, Workers
from staple_core.pipeline import GENERATED_COLUMNS, runnable
from staple_core.prompt import Prompt
from staple_core.translator import DEFAULT_NBEST

log = logging.getLogger("staple")

LONG_BYTES = 200
TRIED_FIRST = 16
"""So many of the long prompts are shown to the model first, in case it refuses one."""


class Prompts:
    """All prompts of a run, read once to find any fault, and kept in a temporary file."""

    def __init__(self, prompts: Iterable[str | Prompt]) -> None:
        from staple_core.spool import Spool

        self._spool = Spool(list[Prompt])
        self._count = 0
        self.longest: list[Prompt] = []
        digest = hashlib.sha256()
        for batch in batches(map(Prompt.of, prompts), 1024):
            self._spool.add(batch)
            self._count += len(batch)
            digest.update(repr([(p.id, p.text, p.given, p.extra) for p in batch]).encode())
            long = [prompt for prompt in batch if _size(prompt) > LONG_BYTES]
            self.longest = heapq.nlargest(TRIED_FIRST, self.longest + long, _size)
        self.digest = digest.hexdigest()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.__exit__()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Prompt]:
        return itertools.chain.from_iterable(self._spool)


@contextlib.contextmanager
def translating(
    prompts: Prompts,
    context: Context,
    chain: Chain | None = None,
    nbest: int = DEFAULT_NBEST,
    workers: Workers | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Iterator[Outcome]:
    """Each prompt's list, after `chain` if there is one.

    Write them to `output` inside the `with` block: until it ends without an error, finished chunks
    are kept beside that file, and the same job goes on from them.
    """
    workers = workers or Workers()
    if workers.jobs:
        workers = Workers(min(workers.jobs, len(prompts) // SMALLEST_CHUNK + 1))
    if chain is not None:
        context = context.over(chain.context)
        chain = runnable(chain, context, GENERATED_COLUMNS)
    with contextlib.ExitStack() as stack:
        crew = stack.enter_context(workers.start(Job(context, chain, nbest=nbest)))
        longest = prompts.longest if len(prompts) > SMALLEST_CHUNK else []
        # Every process is asked, so that they load the model at the same time.
        plan, *_ = crew.map(Runner.plan, [longest] * (workers.jobs or 1))
        journal = None
        if output is not None and _is_a_file(output):
            from staple_core.execution.journal import open_journal

            identity = hashlib.sha256((plan.identity + prompts.digest).encode()).hexdigest()
            journal = stack.enter_context(open_journal(output, identity))
        finished = min(journal.chunks * plan.chunk_size, len(prompts)) if journal else 0
        if finished:
            log.info(f"Resuming after {finished:,} of {len(prompts):,} prompts")
        chunks = batches(itertools.islice(prompts, finished, None), plan.chunk_size)
        if isinstance(crew, ThisProcess):
            done = crew.runner.translate_all(chunks)
        else:
            done = crew.map(Runner.translate, chunks)
        yield Outcome(journal.continued_by(done) if journal else done, chain)


def _size(prompt: Prompt) -> int:
    return len(prompt.text.encode())


def _is_a_file(output: str | os.PathLike[str]) -> bool:
    name = os.fspath(output)
    is_stream = name == "-" or name.startswith(("/dev/std", "/dev/fd/"))
    return not is_stream and (os.path.isfile(name) or not os.path.exists(name))
