"""Workers on this machine.

Each has a pipe of its own. In `ProcessPoolExecutor` they share one, and a worker that is killed
while it sends a long list leaves the others and the parent waiting for ever.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, Self, TypeVar

from staple_core.errors import StapleError
from staple_core.execution.job import Job, Runner
from staple_core.execution.remote import Worker, relay, say_once

T = TypeVar("T")
R = TypeVar("R")

AHEAD_PER_PROCESS = 4
"""Bounds the results that wait for a slow one before them."""


class Processes:
    def __init__(self, job: Job, count: int, start_method: str) -> None:
        self._say = say_once()
        self._processes: dict[Any, Any] = {}
        self._busy: dict[Any, int] = {}
        starter: Any = multiprocessing.get_context(start_method)
        for _ in range(count):
            ours, theirs = starter.Pipe()
            self._processes[ours] = starter.Process(target=_serve, args=(job, theirs))
            self._processes[ours].start()
            theirs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe, process in self._processes.items():
            if pipe in self._busy:
                process.kill()
            else:
                with contextlib.suppress(OSError):
                    pipe.send(None)
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def map(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[R]:
        return relay(self._replies(work, items), self._say)

    def _replies(self, work: Callable[[Runner, T], R], items: Iterable[T]) -> Iterator[Any]:
        tasks = enumerate(items)
        task, turn = next(tasks, None), 0
        idle, busy = list(self._processes), self._busy
        finished: dict[int, Any] = {}
        most_ahead = AHEAD_PER_PROCESS * len(idle)
        while task or busy or finished:
            while task and idle and task[0] < turn + most_ahead:
                pipe = idle.pop()
                busy[pipe] = task[0]
                _talk(pipe.send, (work, task[1]))
                task = next(tasks, None)
            ready: list[Any] = wait(list(busy), timeout=0 if turn in finished else None)
            if ready:
                for pipe in ready:
                    finished[busy[pipe]] = _talk(pipe.recv)
                    del busy[pipe]
                idle += ready
            else:
                reply = finished.pop(turn)
                if isinstance(reply, Exception):
                    raise reply
                yield reply
                turn += 1


def _talk(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except (EOFError, OSError):
        raise StapleError("a worker died; if memory ran out, give fewer --jobs") from None


def _serve(job: Job, pipe: Connection) -> None:
    gc.freeze()  # Collecting what a fork inherited would copy its pages.
    os.environ["OMP_NUM_THREADS"] = str(job.context.cores)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    worker = Worker(job)
    try:
        while task := pipe.recv():
            try:
                reply: object = worker.do(*task)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = error
            pipe.send(reply)
    except (EOFError, ConnectionError):
        return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
