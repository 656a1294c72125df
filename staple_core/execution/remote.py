"""What happens in a worker's process, and how its messages reach the user."""

import functools
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from staple_core.execution.job import Job, Runner

T = TypeVar("T")
R = TypeVar("R")
Message: TypeAlias = tuple[int, str]

log = logging.getLogger("staple")


class Worker:
    """Loads a job for its first chunk, so that a failure is that chunk's error."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._runner: Runner | None = None
        self._lock = threading.Lock()

    def do(self, work: Callable[[Runner, T], R], item: T) -> tuple[R, list[Message]]:
        outbox = _outbox()
        with self._lock:
            self._runner = self._runner or Runner(self._job)
        result = work(self._runner, item)
        with self._lock:
            return result, [outbox.popleft() for _ in range(len(outbox))]


def relay(
    replies: Iterable[tuple[R, list[Message]]], say: Callable[[int, str], None]
) -> Iterator[R]:
    for result, messages in replies:
        for message in messages:
            say(*message)
        yield result


def say_once() -> Callable[[int, str], None]:
    """Logs a message, but not again when each worker has the same to say."""
    return functools.lru_cache(1024)(lambda level, text: log.log(level, "%s", text))


@functools.cache
def _outbox() -> deque[Message]:
    messages: deque[Message] = deque()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append((record.levelno, record.getMessage()))

    log.handlers, log.propagate = [Collector()], False
    log.setLevel(logging.INFO)
    return messages
