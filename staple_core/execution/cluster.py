"""Workers of a Dask cluster. They need staple, and the job's files under the same paths."""

import functools
import logging
import os
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, Self, TypeVar

import attrs

from staple_core.chain import Link
from staple_core.errors import StapleError, require
from staple_core.execution.job import Job, Runner
from staple_core.execution.remote import Message, Worker, relay, say_once

T = TypeVar("T")
R = TypeVar("R")

log = logging.getLogger("staple")

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 5
"""How often to see whether the cluster has grown."""

_opening = threading.Lock()


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        self._dask, self._address, self._say = require("distributed", "dask"), address, say_once()
        # With a name of its own, so that a later run reads the model's files anew.
        self._parcel = require("cloudpickle", "dask").dumps((_absolute(job), uuid.uuid4()))

    def __enter__(self) -> Self:
        # It would log tracebacks for what is reported below as one error.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = self._dask.Client(
                self._address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise StapleError(f"no Dask scheduler answers at {self._address}: {error}") from error
        if not self._client.nthreads():
            log.info("Waiting for the cluster's first worker")
        # As a task's result, it goes to each worker once, and is made again if they die.
        self._job = self._client.submit(bytes, self._parcel)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[R]:
        try:
            yield from relay(self._replies(work, items), self._say)
        except self._dask.KilledWorker as error:
            raise StapleError("one chunk killed several workers; give them more memory") from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise StapleError(f"the Dask scheduler at {self._address} was lost") from error

    def _replies(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[Any]:
        pending: deque[Any] = deque()
        ahead, recount = 0, 0.0
        for item in items:
            if time.monotonic() >= recount:
                ahead = 3 * sum(self._client.nthreads().values()) + 8
                recount = time.monotonic() + RECOUNT_SECONDS
            # Pickled, as Dask would search lists and tuples for tasks.
            task = pickle.dumps((work, item))
            pending.append(self._client.submit(_do, self._job, task, pure=False))
            while len(pending) > ahead:
                yield pickle.loads(pending.popleft().result())
        while pending:
            yield pickle.loads(pending.popleft().result())


def _do(parcel: bytes, task: bytes) -> bytes:
    with _opening:
        worker = _worker_for(parcel)
    reply: tuple[Any, list[Message]] = worker.do(*pickle.loads(task))
    return pickle.dumps(reply)


@functools.lru_cache(maxsize=2)
def _worker_for(parcel: bytes) -> Worker:
    try:
        return Worker(pickle.loads(parcel)[0])
    except (ImportError, OSError) as error:
        raise StapleError(f"a worker of the cluster lacks a plugin of this run: {error}") from error


def _absolute(job: Job) -> Job:
    """The job for a process that was started in another folder."""

    def model(name: str | None) -> Any:
        return os.path.abspath(name) if name and os.path.exists(name) else name

    def path(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(path, value))
        return value.absolute() if isinstance(value, Path) else value

    def link(old: Link) -> Link:
        settings = {name: path(value) for name, value in old.step.settings.items()}
        return attrs.evolve(old, step=attrs.evolve(old.step, **settings))

    context = attrs.evolve(
        job.context,
        models=map(model, job.context.models),
        reverse_model=model(job.context.reverse_model),
        train=path(job.context.train),
    )
    chain = job.chain and job.chain.with_links(map(link, job.chain.links))
    return job._replace(context=context, chain=chain)
