"""The training loop: update, judge from time to time, keep the best, stop early."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence

import attrs
from torch import Tensor

from staple_core.batching import batches
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.training.examples import Example
from staple_core.training.judges import Judge
from staple_core.training.learner import Learner
from staple_core.training.outcome import Check, Progress
from staple_core.training.settings import Budget
from staple_core.training.temperature import with_temperature

log = logging.getLogger("staple")

CHECKS = 8
"""How often a run that uses up its budget is judged, at least."""
CLOSING_SECONDS = 3.0
"""Kept back from a budget of minutes, for starting Python and for saving."""


@attrs.define(eq=False)
class Loop:
    learner: Learner
    judge: Judge
    budget: Budget
    check_every: int
    """The most updates between two checks."""
    temperatures: Sequence[float] = ()
    progress: Progress = attrs.Factory(Progress)
    best: dict[str, Tensor] = attrs.Factory(dict)
    """The weights of `progress.best`."""
    _judging_seconds: float = 0.0

    def run(
        self, examples: Iterator[Example], after_update: Callable[["Loop"], None] = lambda _: None
    ) -> Checkpoint:
        """Train on an endless stream, and return the model that was judged best."""
        progress, settings = self.progress, self.learner.settings
        if not progress.checks:
            self._check()
        origin = self.budget.seconds, progress.spent
        stream = batches_for(self.learner, examples)
        while not progress.stopped_by:
            began, batch = self.budget.seconds, next(stream)
            progress.step += 1
            progress.examples += len(batch) * self.learner.team.size
            progress.rates.append(settings.rate(progress.step, progress.spent))
            progress.losses.append(self.learner.update(batch, progress.step, progress.rates[-1]))
            spent = self._spent(self.budget.seconds - began, *origin)
            before, progress.spent = progress.spent, self.learner.team.leaders(spent)
            is_due = progress.step - progress.checks[-1].step >= self.check_every
            if is_due or int(progress.spent * CHECKS) > int(before * CHECKS):
                self._check()
            if progress.spent >= 1:
                progress.stopped_by = "budget"
            elif progress.checks_since_best >= settings.patience:
                progress.stopped_by = "patience"
            progress.seconds = self.budget.seconds
            after_update(self)
        model = self.learner.checkpoint(self.best)
        for temperature in self.temperatures if progress.best.step else ():
            warmer = with_temperature(model, temperature)
            if not self._is_new_best(warmer, progress.best.step, temperature=temperature):
                break
        return with_temperature(model, progress.best.temperature)

    def _spent(self, update_seconds: float, seconds_before: float, spent_before: float) -> float:
        """The share of the budget that is used, by whichever limit is nearest."""
        budget, progress = self.budget, self.progress
        shares = [
            progress.step / (budget.steps or math.inf),
            progress.examples / (budget.examples or math.inf),
        ]
        if budget.minutes:
            # The next update and the last checks must still fit.
            checks = 1 + len(self.temperatures)
            closing = CLOSING_SECONDS + update_seconds + 1.5 * checks * self._judging_seconds
            left = 60 * budget.minutes - seconds_before
            if len(progress.checks) == 1:  # whose time may have gone into compiling the search
                closing = min(closing, left / 2)
            available = max(left - closing, 1e-3)
            used = (budget.seconds - seconds_before) / available
            shares.append(spent_before + (1 - spent_before) * used)
        return min(max(progress.spent, *shares), 1.0)

    def _check(self) -> None:
        progress, weights = self.progress, self.learner.averaged()
        loss = sum(progress.losses) / len(progress.losses) if progress.losses else None
        progress.losses.clear()
        if self._is_new_best(self.learner.checkpoint(weights), progress.step, loss):
            self.best = weights

    def _is_new_best(
        self, model: Checkpoint, step: int, loss: float | None = None, temperature: float = 1.0
    ) -> bool:
        """Judge a model, and record and report the check."""
        team, began = self.learner.team, self.budget.seconds
        value = team.leaders(self.judge(model) if team.leads else 0.0)
        self._judging_seconds = self.budget.seconds - began
        self.progress.checks.append(Check(step, value, loss, temperature))
        is_best = self.progress.best is self.progress.checks[-1]
        if team.leads:
            minutes, seconds = divmod(round(self.budget.seconds), 60)
            parts = [f"{minutes}:{seconds:02}", f"step {step}"]
            parts += [] if loss is None else [f"training loss {loss:.3f}"]
            parts += [] if temperature == 1 else [f"temperature {temperature}"]
            parts += [f"held-out {self.judge.name} {value:.2f}"]
            log.info("  ".join(parts + ["(best)"] * is_best))
        return is_best


def batches_for(learner: Learner, examples: Iterator[Example]) -> Iterator[list[Example]]:
    """This process's shares of the batches."""
    share = learner.settings.batch_tokens / learner.team.size
    return batches(examples, share, lambda example: example.rows)


def repeat(learner: Learner, examples: Iterator[Example], rates: Sequence[float]) -> Checkpoint:
    """Train without judging, for one update at each of the learning rates."""
    stream = batches_for(learner, examples)
    for step, rate in enumerate(rates, 1):
        learner.update(next(stream), step, rate)
    return learner.checkpoint(learner.averaged())
