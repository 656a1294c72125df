"""The course of a training run, as plain data."""

from typing import Any, Literal

import attrs


@attrs.frozen
class Check:
    step: int
    value: float
    """The judge's figure on held-out data. Higher is better."""
    loss: float | None
    """The mean training loss per token since the check before."""
    temperature: float = 1.0


@attrs.define
class Progress:
    step: int = 0
    examples: int = 0
    seconds: float = 0.0
    spent: float = 0.0
    """The share of the budget that is used."""
    rates: list[float] = attrs.Factory(list)
    """The learning rate of every update."""
    losses: list[float] = attrs.Factory(list)
    """Of the updates since the last check."""
    checks: list[Check] = attrs.Factory(list)
    stopped_by: Literal["budget", "patience"] | None = None

    @property
    def best(self) -> Check:
        """The earliest of the best, so the starting model wins a tie."""
        return max(self.checks, key=lambda check: check.value)

    @property
    def checks_since_best(self) -> int:
        return sum(check.step > self.best.step for check in self.checks)


@attrs.frozen
class Outcome:
    """What `train` or `finetune` did."""

    model: str
    measure: str
    """What the checks' values are."""
    trained_on: int
    held_out: int
    """Both count prompts for `finetune`, and pairs for `train`."""
    progress: Progress
    retrained: bool = False

    def as_json(self) -> dict[str, Any]:
        progress = self.progress
        return attrs.asdict(self, filter=lambda field, _: field.name != "progress") | {
            "before": progress.checks[0].value,
            "after": progress.best.value,
            "best_step": progress.best.step,
            "temperature": progress.best.temperature,
            "steps": progress.step,
            "stopped_by": progress.stopped_by,
            "checks": [attrs.asdict(check) for check in progress.checks],
        }

    def __str__(self) -> str:
        first, best = self.progress.checks[0], self.progress.best
        retrained = ", then trained anew with the held-out prompts" if self.retrained else ""
        return (
            f"{self.model}: held-out {self.measure} {first.value:.2f} → {best.value:.2f} "
            f"at step {best.step} of {self.progress.step}{retrained}"
        )
