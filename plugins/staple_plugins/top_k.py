import attrs
import numpy as np

from staple_core import Bound, Candidates, Column, Cut, Step, hookimpl, param


@attrs.frozen
class TopK(Cut):
    """Keep the `k` best candidates."""

    name = "top-k"
    parameter = "k"
    k: int = param(6, help="How many to keep.", minimum=1)
    by: str = param("score", help="The column to rank by; higher is better.")

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.by,)

    def values(self, candidates: Candidates) -> Column:
        ranks = np.empty(len(candidates))
        ranks[np.argsort(-candidates.complete(self.by), kind="stable")] = np.arange(len(ranks)) + 1
        return ranks

    def bound(self) -> Bound | None:
        return Bound(top=self.k) if self.by in ("score", "logprob") else None


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [TopK]
