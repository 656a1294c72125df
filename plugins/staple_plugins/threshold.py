import attrs
import numpy as np

from staple_core import Bound, Candidates, Column, Cut, Step, hookimpl, param


@attrs.frozen
class Threshold(Cut):
    """Keep the candidates within `delta` of the best one, the bound included."""

    name = "threshold"
    parameter = "delta"
    delta: float = param(2.5, help="How far below the best a candidate may be.", minimum=0)
    by: str = param("score", help="The column to compare; higher is better.")

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.by,)

    def values(self, candidates: Candidates) -> Column:
        column = candidates.complete(self.by)
        best = column.max(initial=-np.inf)
        behind: Column = np.subtract(best, column, np.zeros(len(column)), where=column < best)
        # In binary, -1.0 - -1.3 is a hair above 0.3; rounding keeps the bound included.
        return behind.round(10)

    def bound(self) -> Bound | None:
        return Bound(delta=self.delta) if self.by in ("score", "logprob") else None


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Threshold]
