from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from staple_core import (
    Candidates,
    Column,
    Context,
    Gold,
    References,
    StapleError,
    Step,
    hookimpl,
    learned,
    loaded,
    param,
)
from staple_plugins.learned.features import numeric_columns, table_of
from staple_plugins.learned.models import Model, Size, fit_linear, fit_trees, sigmoid
from staple_plugins.shares import is_given, shares_of

_ALWAYS_SAMPLED = 25
"""Wrong candidates below this rank are sampled ever more thinly, and count for more."""
_WEIGHT_SIZE = Size(trees=100, leaves=8, rows_per_leaf=30, tree_penalty=1, linear_penalty=10)


@attrs.frozen
class Learned(Step):
    """Learn from gold how likely each candidate is to be accepted, and how much it would weigh.

    It reads every numeric column that earlier steps left. It sets `confidence`, the probability
    of acceptance; `expected_weight`, the share of the prompt's weight if accepted; and `score`,
    the log of their product.
    """

    name = "learned"
    gives = ("confidence", "expected_weight", "score")
    trees: int = param(200, help="How many trees predict acceptance.", minimum=1)
    leaves: int = param(16, help="Leaves in each tree.", minimum=2, maximum=1024)
    summary: dict[str, Any] = learned()
    """The `columns` read, those `required`, both regressions, and the calibrating `shift`."""
    acceptance_trees: str = learned()
    weight_trees: str = learned()
    models: tuple[Model, Model] = loaded()

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        pairs = [(each, found) for each in lists if each and (found := gold.get(each.prompt))]
        if not pairs:
            raise StapleError("no list with gold has a candidate to learn from")
        columns = list(dict.fromkeys(name for each, _ in pairs for name in numeric_columns(each)))
        random = np.random.default_rng(0)
        examples = [_examples(each, references, columns, random) for each, references in pairs]
        table, shares, counts, emphasis = map(np.concatenate, zip(*examples, strict=True))
        accepted = ~np.isnan(shares)
        size = Size(self.trees, self.leaves, 100, tree_penalty=30, linear_penalty=200)
        acceptance = (table, accepted.astype(float), counts * emphasis, size)
        # With nothing accepted there is no weight to learn, and any will do.
        rows = accepted if accepted.any() else ~accepted
        weight = (table[rows], np.nan_to_num(shares[rows], nan=0.5), counts[rows], _WEIGHT_SIZE)
        trees, linear = fit_trees(*acceptance), fit_linear(*acceptance)
        summary = {
            "columns": columns,
            "required": [name for name in columns if all(name in each for each, _ in pairs)],
            "acceptance": linear,
            "weight": fit_linear(*weight),
            "shift": _calibration(Model(trees, linear).odds(table), accepted, counts),
        }
        return attrs.evolve(
            self, summary=summary, acceptance_trees=trees, weight_trees=fit_trees(*weight)
        )

    def load(self, context: Context) -> Self:
        if not self.state:
            return self
        acceptance = Model(self.acceptance_trees, self.summary["acceptance"])
        weight = Model(self.weight_trees, self.summary["weight"])
        return attrs.evolve(self, models=(acceptance, weight))

    def apply(self, candidates: Candidates) -> Candidates:
        if not candidates:
            return candidates.with_columns({name: [] for name in self.gives})
        if lacking := [name for name in self.summary["required"] if name not in candidates]:
            raise StapleError(
                f"it was fitted with the column '{lacking[0]}', which these lists lack; "
                "give lists and steps like those that it was tuned on, or tune the chain again"
            )
        table = table_of(candidates, self.summary["columns"])
        confidence = sigmoid(self.models[0].odds(table) + self.summary["shift"])
        confidence[is_given(candidates)] = 1
        weight = sigmoid(self.models[1].odds(table))
        values = (confidence, weight, np.log(confidence * weight))
        return candidates.with_columns(dict(zip(self.gives, values, strict=True)))


def _examples(
    candidates: Candidates, references: References, columns: list[str], random: np.random.Generator
) -> tuple[Column, Column, Column, Column]:
    """For sampled rows: features, share of the weight (NaN if wrong), rows stood for, emphasis."""
    weights = candidates.weights_in(references)
    accepted = weights >= 0
    weights[~accepted] = np.nan
    ranks = np.argsort(np.argsort(-shares_of(candidates), kind="stable")) + 1
    rates = np.where(accepted, 1, (_ALWAYS_SAMPLED / ranks).clip(max=1))
    kept = random.random(len(rates)) < rates
    # The metric counts prompts alike, so a row matters less where many are accepted.
    emphasis = np.full(kept.sum(), np.sqrt(20 / (10 + accepted.sum())))
    shares = weights[kept] / (references.total or 1)
    return table_of(candidates, columns)[kept], shares, 1 / rates[kept], emphasis


def _calibration(odds: Column, accepted: Column, counts: Column) -> float:
    """The shift of the log-odds at which as many rows are expected to be accepted as were."""
    shifts = np.linspace(-1, 1, 21)
    expected = [counts @ sigmoid(odds + shift) for shift in shifts]
    return float(np.interp(counts @ accepted, expected, shifts))


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Learned]
