import attrs
import numpy as np

from staple_core import Candidates, Column, Step, hookimpl, param
from staple_plugins.shares import is_given, softmax

_TRADES = (0, 2, 5, 15, 50)
"""Rates at which recall is traded for precision. The best set leads the order under some rate."""


@attrs.frozen
class ExpectedF1(Step):
    """Keep the set with the highest expected weighted F1, which is never empty.

    After `learned` it uses `confidence` and `expected_weight`. The latter is a share of all the
    prompt's references, so those that no candidate covers are allowed for. Without these columns
    both are guessed from `score`, taken as a log-probability.
    """

    name = "expected-f1"
    caution: float = param(
        1.25,
        help="Scales the expected recall; higher gives fewer candidates.",
        sweep=(0.5, 0.7, 1.0, 1.25, 1.6, 2.0, 3.0),
        minimum=0,
    )
    sharpness: float = param(
        0.6,
        help="Untrained: the chance of acceptance falls as the probability to this power.",
        sweep=(0.3, 0.45, 0.6, 0.8, 1.0),
        minimum=0,
    )

    def apply(self, candidates: Candidates) -> Candidates:
        if not candidates:
            return candidates
        given = is_given(candidates)
        chance, recall = self._expectations(candidates)
        chosen = best_set(np.where(given, 1, chance), self.caution * recall)
        return candidates.keep([*chosen, *np.flatnonzero(given)])

    def _expectations(self, candidates: Candidates) -> tuple[Column, Column]:
        """Each row's chance of being accepted, and the recall that it is expected to bring."""
        # A bare `confidence`, as a spreadsheet has, is a chance without a weight.
        if "confidence" in candidates:
            chance = candidates.complete("confidence").clip(0, 1)
            if "expected_weight" in candidates:
                return chance, chance * np.nan_to_num(candidates["expected_weight"])
            return chance, chance / max(chance.sum(), 1)
        shares = softmax(self.sharpness * candidates.score)
        return shares / shares[0], shares


def best_set(chance: Column, recall: Column) -> Column:
    """The rows for which the F1 of the expected precision and the expected recall is highest."""
    orders = np.argsort(-(chance + np.outer(_TRADES, recall)), axis=1, kind="stable")
    precisions = chance[orders].cumsum(axis=1) / np.arange(1, len(chance) + 1)
    recalls = recall[orders].cumsum(axis=1)
    f1 = precisions * recalls / (precisions + recalls + 1e-12)
    order, last = np.unravel_index(f1.argmax(), f1.shape)
    return orders[order, : last + 1]


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [ExpectedF1]
