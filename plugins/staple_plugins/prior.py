from collections.abc import Sequence
from typing import Self

import attrs

from staple_core import Candidates, Column, Context, Step, hookimpl, loaded

_NO_PROMPT = "."


@attrs.frozen
class Prior(Step):
    """Measure how much of a candidate's probability it owes to the prompt.

    `prior_logprob` is the model's log-probability of the candidate when the prompt is blank, and
    `prior_gain` is `logprob` less that. A stock phrase gains little; a rare, right word much.
    """

    name = "prior"
    cacheable = True
    needs = ("logprob",)
    gives = ("prior_logprob", "prior_gain")
    needs_context = ("models",)
    context: Context = loaded()

    def load(self, context: Context) -> Self:
        return attrs.evolve(self, context=context)

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        texts = [candidates.texts for candidates in batch]
        scores = self.context.forward().score([_NO_PROMPT] * len(batch), texts)
        return [{"prior_logprob": each.logprob} for each in scores]

    def apply(self, candidates: Candidates) -> Candidates:
        gain = candidates.logprob - candidates["prior_logprob"]
        return candidates.with_column("prior_gain", gain)


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Prior]
