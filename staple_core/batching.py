"""Work through streams in batches, in order, with bounded memory."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")


def batches(
    items: Iterable[T], limit: float, size: Callable[[T], float] = lambda _: 1
) -> Iterator[list[T]]:
    """Consecutive batches, each closed once the sizes of its items reach `limit`."""
    batch: list[T] = []
    total = 0.0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch


def peek(items: Iterable[T]) -> tuple[T | None, Iterator[T]]:
    """The first item, and an iterator that still starts with it."""
    rest = iter(items)
    head = list(itertools.islice(rest, 1))
    return (head[0] if head else None), itertools.chain(head, rest)


def map_in_order(
    executor: "Executor", work: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """Like `executor.map`, but with only `ahead` items taken before their results are used."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
