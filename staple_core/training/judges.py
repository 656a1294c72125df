"""Figures on held-out data, by which checkpoints are chosen. Higher is better."""

from collections.abc import Sequence
from typing import Protocol

import attrs
import numpy as np

from staple_core.context import Context
from staple_core.evaluation import DEFAULT_METRIC
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.devices import open_translator
from staple_core.references import References
from staple_core.translator import Bound

DELTAS = np.arange(0, 4.6, 0.25)
NBEST = 200


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    def __call__(self, model: Checkpoint) -> float: ...


@attrs.frozen
class ThresholdF1:
    """Weighted macro F1 of the model's lists, cut on `logprob` at the best of `DELTAS`."""

    name = "weighted F1"
    gold: Sequence[References]
    context: Context

    def __call__(self, model: Checkpoint) -> float:
        metric = self.context.registry.metric(DEFAULT_METRIC)
        prompts = [references.prompt for references in self.gold]
        translator = open_translator([model], self.context)
        lists = translator.generate(prompts, NBEST, Bound(delta=float(DELTAS[-1])))
        values = []
        for found, references in zip(lists, self.gold, strict=True):
            behind = found.logprob[:1] - found.logprob
            curve = metric.curve(found, references, np.arange(len(found)))
            values.append(curve[np.searchsorted(behind, DELTAS, "right")])
        return 100 * float(np.mean(values, axis=0).max())


@attrs.frozen
class Likelihood:
    """The mean log-probability of the pairs' target tokens, in nats."""

    name = "log-probability per token"
    pairs: Sequence[tuple[str, str]]
    context: Context

    def __call__(self, model: Checkpoint) -> float:
        sources, targets = [pair[0] for pair in self.pairs], [pair[1:] for pair in self.pairs]
        logprob, length = np.sum(open_translator([model], self.context).score(sources, targets), 0)
        return float(logprob[0] / length[0])
