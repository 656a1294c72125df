"""What a chunk gives, and what all chunks give together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from staple_core.candidates import Candidates
from staple_core.chain import Chain
from staple_core.pipeline import StepTrace


class Done(NamedTuple):
    """The lists of one chunk, and what each step did to them."""

    lists: Sequence[Candidates]
    trace: Sequence[StepTrace]


class Outcome:
    """The lists, in the order of the input. `trace` sums the chunks that have been reached."""

    def __init__(self, chunks: Iterable[Done], chain: Chain | None) -> None:
        self.trace = [StepTrace(link.id) for link in chain.links] if chain else []
        self.lists = self._unpack(chunks)

    def _unpack(self, chunks: Iterable[Done]) -> Iterator[Candidates]:
        for done in chunks:
            for total, part in zip(self.trace, done.trace, strict=True):
                total.received += part.received
                total.dropped += part.dropped
                total.added += part.added
                total.seconds += part.seconds
            yield from done.lists
