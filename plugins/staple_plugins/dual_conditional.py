from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import attrs

from staple_core import Candidates, Column, Context, Step, hookimpl, loaded, param
from staple_plugins.rescore import COLUMNS, model_scores


@attrs.frozen
class DualConditional(Step):
    """Set `score` from the forward and the reverse model together, for a threshold to follow.

    `mean` averages the two log-probabilities per token, as the paper does. `sum` is `logprob` plus
    `weight` times the reverse one, both of whole sentences. `disagreement` is `mean` less the
    distance between the two (Junczys-Dowmunt 2018).
    """

    name = "dual-conditional"
    cacheable = True
    needs = COLUMNS["forward"]
    gives = ("score", *COLUMNS["reverse"])
    needs_context = ("reverse_model",)
    form: Literal["mean", "sum", "disagreement"] = param(
        "mean", help="How the two directions are joined.", sweep=["mean", "sum", "disagreement"]
    )
    weight: float = param(
        0.4,
        help="The reverse model's weight in `sum`.",
        sweep=[tenths / 10 for tenths in range(11)],
        minimum=0,
    )
    context: Context = loaded()

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        return {}

    def load(self, context: Context) -> Self:
        return attrs.evolve(self, context=context)

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        scores = model_scores(self.context, "reverse", batch)
        return [dict(zip(COLUMNS["reverse"], table, strict=True)) for table in scores]

    def apply(self, candidates: Candidates) -> Candidates:
        forward, reverse = candidates.complete("logprob"), candidates["reverse_logprob"]
        if self.form == "sum":
            return candidates.with_column("score", forward + self.weight * reverse)
        forward = forward / candidates.complete("length")
        reverse = reverse / candidates["reverse_length"]
        distance = abs(forward - reverse) if self.form == "disagreement" else 0
        return candidates.with_column("score", (forward + reverse) / 2 - distance)


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [DualConditional]
