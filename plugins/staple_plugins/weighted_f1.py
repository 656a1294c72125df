from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from staple_core import Candidates, Column, Metric, References, hookimpl


class WeightedF1(Metric):
    """STAPLE's metric: the harmonic mean of plain precision and recall by weight, per prompt."""

    name = "weighted-f1"
    headline = "weighted_macro_f1"

    def value(self, candidates: Candidates, references: References) -> float:
        return self.counts(candidates, references)[0]

    def counts(self, candidates: Candidates, references: References) -> Sequence[float]:
        weights = candidates.weights_in(references)
        found = weights[weights >= 0].tolist()
        precision = _share(len(found), len(candidates))
        weight, total = sum(found), references.total
        return (
            _f1(precision, _share(weight, total)),
            _f1(precision, _share(len(found), len(references))),
            *(len(found), len(candidates), len(references), weight, total),
        )

    def figures(self, counts: NDArray[np.float64]) -> dict[str, float]:
        weighted_f1, f1, hits, predicted, references, weight, total = counts.mean(axis=0)
        precision, recall = _share(hits, predicted), _share(hits, references)
        weighted_recall = _share(weight, total)
        shares = {
            "precision": precision,
            "recall": recall,
            "weighted_recall": weighted_recall,
            "micro_f1": _f1(precision, recall),
            "macro_f1": f1,
            "weighted_micro_f1": _f1(precision, weighted_recall),
            "weighted_macro_f1": weighted_f1,
        }
        return {name: 100 * float(share) for name, share in shares.items()}

    def curve(
        self, candidates: Candidates, references: References, order: NDArray[np.intp]
    ) -> Column:
        weights = candidates.weights_in(references)[order]
        precision = np.cumsum(weights >= 0) / np.arange(1, len(order) + 1)
        recall = _share(np.cumsum(weights.clip(min=0)), references.total)
        return np.concatenate([[0.0], _f1(precision, recall)])


def _share(part: Any, whole: Any) -> Any:
    """`part / whole` for numbers or arrays, and 0 where both are 0."""
    return part / (whole + (whole == 0))


def _f1(precision: Any, recall: Any) -> Any:
    return _share(2 * precision * recall, precision + recall)


@hookimpl
def staple_metrics() -> list[type[Metric]]:
    return [WeightedF1]
