"""Choose who does a job's chunks."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

import attrs

from staple_core.errors import StapleError
from staple_core.execution.job import Job, Runner

T = TypeVar("T")
R = TypeVar("R")


class Crew(Protocol):
    """Processes that each have a `Runner` for one job."""

    def map(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order. Only a few items are taken before their results are used."""


class ThisProcess:
    def __init__(self, job: Job) -> None:
        self.runner = Runner(job)

    def map(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[R]:
        return map(functools.partial(work, self.runner), items)


@attrs.frozen
class Workers:
    """Where to work. Each process gets one thread, unless the context says otherwise.

    With neither field set, the cores are used in whatever way suits the job.
    """

    jobs: int | None = None
    """How many processes on this machine."""
    scheduler: str | None = None
    """The address of a running Dask scheduler."""

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise StapleError("give either --jobs or --scheduler; a cluster has its own size")

    def start(self, job: Job) -> contextlib.AbstractContextManager[Crew]:
        if self != Workers():
            job = job.on_threads(job.context.threads or 1)
        if self.scheduler is not None:
            from staple_core.execution.cluster import Cluster

            return Cluster(job, self.scheduler)
        if self.jobs is not None and self.jobs > 1:
            from staple_core.execution.processes import Processes

            return Processes(job, self.jobs, "fork" if can_fork() else "spawn")
        return contextlib.nullcontext(ThisProcess(job))


def can_fork() -> bool:
    """A fork is much quicker than a new Python, but can hang on a lock that a thread held."""
    threads = "/proc/self/task"
    return sys.platform == "linux" and os.path.isdir(threads) and len(os.listdir(threads)) == 1
