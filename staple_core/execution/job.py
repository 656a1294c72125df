"""A job, and the work that any process can do on its chunks."""

import itertools
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from staple_core.candidates import Candidates
from staple_core.chain import Chain
from staple_core.context import Context
from staple_core.execution.outcome import Done
from staple_core.pipeline import GENERATED_COLUMNS, Pipeline, StepTrace, generate
from staple_core.prompt import Prompt
from staple_core.translator import DEFAULT_NBEST, UNBOUNDED

CHUNK_HYPOTHESES = 32_000
SMALLEST_CHUNK, LARGEST_CHUNK = 8, 128
GPU_CHUNK_FACTOR = 4


class Job(NamedTuple):
    """All that a worker must be told. Unpickling `context` imports the plugins of `chain`."""

    context: Context
    chain: Chain | None
    columns: Sequence[str] = GENERATED_COLUMNS
    nbest: int = DEFAULT_NBEST

    def on_threads(self, threads: int) -> "Job":
        return self._replace(context=attrs.evolve(self.context, threads=threads))


class Plan(NamedTuple):
    """What only a process with the model can tell about a job that generates."""

    chunk_size: int
    identity: str


class Runner:
    """A job with its steps loaded. Threads may share one."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._pipeline = Pipeline(job.chain, job.context, job.columns) if job.chain else None
        self._bound = self._pipeline.bound if self._pipeline else UNBOUNDED
        self._lock = threading.Lock()

    def plan(self, longest: Sequence[Prompt]) -> Plan:
        """Load the model, and try it on the prompts that may be too long for it."""
        from staple_core.execution.identity import identity_of_job
        from staple_core.nmt.devices import resolve_device

        for _ in self._generate(longest, nbest=1):
            pass
        depth = min(self._job.nbest, self._bound.top, math.exp(min(self._bound.delta + 1, 20)))
        size = min(max(int(CHUNK_HYPOTHESES / max(depth, 1)), SMALLEST_CHUNK), LARGEST_CHUNK)
        device = resolve_device(self._job.context.device)
        size *= 1 if device == "cpu" else GPU_CHUNK_FACTOR
        size = self._job.context.forward().chunk_size or size
        return Plan(size, identity_of_job(self._job, [size, device]))

    def select(self, chunk: Iterable[Candidates]) -> Done:
        if self._pipeline is None:
            return Done(list(chunk), ())
        lists = list(chunk)
        with self._lock:  # Steps need not be safe for threads.
            self._pipeline.trace = [StepTrace(link.id) for link in self._pipeline.links]
            return Done(list(self._pipeline.select(lists)), self._pipeline.trace)

    def translate(self, chunk: Sequence[Prompt]) -> Done:
        return self.select(self._generate(chunk, self._job.nbest))

    def translate_all(self, chunks: Iterable[Sequence[Prompt]]) -> Iterator[Done]:
        """`translate` for each chunk, without the model's threads falling idle between them."""
        if not self._job.context.forward().is_batch_invariant:
            return map(self.translate, chunks)
        ahead, behind = itertools.tee(chunks)
        lists = self._generate(itertools.chain.from_iterable(ahead), self._job.nbest)
        return (self.select(itertools.islice(lists, len(chunk))) for chunk in behind)

    def _generate(self, prompts: Iterable[Prompt], nbest: int) -> Iterator[Candidates]:
        with self._lock:
            self._job.context.forward()
        return generate(prompts, self._job.context, nbest, self._bound)
