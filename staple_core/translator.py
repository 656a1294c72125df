"""What the core asks of a translation model, and of the back end that opens one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import attrs

from staple_core.candidates import Candidates, Column
from staple_core.prompt import Prompt

if TYPE_CHECKING:
    from staple_core.context import Context

DEFAULT_NBEST = 1000
MAX_NBEST = 10_000


@attrs.frozen
class Bound:
    """All that a chain can keep: the `top` best candidates, within `delta` nats of the best."""

    top: int = MAX_NBEST
    delta: float = math.inf

    def __and__(self, other: "Bound") -> "Bound":
        return Bound(min(self.top, other.top), min(self.delta, other.delta))


UNBOUNDED = Bound()


class Scores(NamedTuple):
    """The `logprob` and `length` of some translations of one sentence."""

    logprob: Column
    length: Column


class Translator:
    """A loaded model or ensemble."""

    is_batch_invariant = False
    """Whether no list depends on its neighbours, so that generation may run on across chunks."""
    chunk_size: int | None = None
    """How many prompts make a chunk of work, if not as many as suit our own search."""

    def generate(
        self, prompts: Iterable[Prompt], nbest: int = DEFAULT_NBEST, bound: Bound = UNBOUNDED
    ) -> Iterator[Candidates]:
        """A list for each prompt, in order. What lies outside `bound` may be left out."""
        raise NotImplementedError

    def score(self, sources: Sequence[str], targets: Sequence[Sequence[str]]) -> list[Scores]:
        """For each source sentence, the scores of its several translations."""
        raise NotImplementedError


class Backend:
    """A way to run models, chosen by `--backend` or else by which one accepts the model."""

    name: ClassVar[str]
    priority: ClassVar[int] = 0
    """Of the back ends that accept a model, the highest is used."""

    def accepts(self, model: str) -> bool:
        """Whether `open` would work on this path or hub name."""
        return False

    def open(self, models: Sequence[str], context: "Context") -> Translator:
        """Load a model, or several as an ensemble."""
        raise NotImplementedError
