"""Boosted trees and a logistic regression, whose log-odds are averaged.

The trees find interactions; the regression keeps them steady when there is little gold.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from staple_core import Column

Linear: TypeAlias = dict[str, list[float]]
"""By feature `low`, `high`, `fill`, `slope` and `gap`, and one `bias`."""

_TREES = {
    "objective": "cross_entropy",
    "extra_trees": True,
    "feature_fraction": 0.25,
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


class Size(NamedTuple):
    """How much freedom a model gets."""

    trees: int
    leaves: int
    rows_per_leaf: int
    tree_penalty: float
    linear_penalty: float


def sigmoid(odds: Column) -> Column:
    chance: Column = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return chance


def fit_trees(table: Column, labels: Column, weights: Column, size: Size) -> str:
    import lightgbm

    settings = _TREES | {"num_leaves": size.leaves, "lambda_l2": size.tree_penalty}
    settings |= {"min_data_in_leaf": size.rows_per_leaf, "learning_rate": min(15 / size.trees, 0.1)}
    settings |= {"feature_pre_filter": False}
    data = lightgbm.Dataset(table, labels, weight=weights)
    return str(lightgbm.train(settings, data, size.trees).model_to_string())


def fit_linear(table: Column, labels: Column, weights: Column, size: Size) -> Linear:
    """Newton's method, on clipped and standardised features and on whether each is missing."""
    gaps = np.isnan(table)
    sample = np.sort(table[:: 1 + len(table) // 10_000], axis=0)
    known = (~np.isnan(sample)).sum(axis=0)
    low, fill, high = (
        np.nan_to_num(sample[(share * known).astype(int), np.arange(len(known))])
        for share in (0.005, 0.5, 0.995)
    )
    values = np.where(gaps, 0, table.clip(low, high) - fill)
    spread = values.std(axis=0) + 1e-6
    has_gaps = gaps.any(axis=0)
    design = np.column_stack([values / spread, 2 * gaps[:, has_gaps], np.ones(len(table))])
    penalty = np.append(np.full(design.shape[1] - 1, size.linear_penalty), 1e-3)
    solution = np.zeros(design.shape[1])
    rate = (weights @ labels + 0.01) / (weights.sum() + 0.02)
    solution[-1] = np.log(rate / (1 - rate))
    single = design.astype(np.float32)
    for damping in (0.4, 0.6, 0.8, 1, 1, 1, 1):
        chance = sigmoid(design @ solution)
        scaled = single * np.sqrt(weights * chance * (1 - chance)).astype(np.float32)[:, None]
        slope = design.T @ (weights * (labels - chance)) - penalty * solution
        solution += damping * np.linalg.solve(scaled.T @ scaled + np.diag(penalty), slope)
    gap = np.zeros(len(fill))
    gap[has_gaps] = 2 * solution[len(fill) : -1]
    parts = {"low": low, "high": high, "fill": fill, "slope": solution[: len(fill)] / spread}
    parts |= {"gap": gap, "bias": solution[-1:]}
    return {name: part.tolist() for name, part in parts.items()}


class Model:
    def __init__(self, trees: str, linear: Linear) -> None:
        import lightgbm

        self._trees: Any = lightgbm.Booster(model_str=trees)
        self._linear = {name: np.array(values) for name, values in linear.items()}

    def odds(self, table: Column) -> Column:
        linear = self._linear
        terms = (table.clip(linear["low"], linear["high"]) - linear["fill"]) * linear["slope"]
        straight = np.where(np.isnan(table), linear["gap"], terms).sum(axis=1) + linear["bias"]
        odds: Column = (straight + self._trees.predict(table, raw_score=True, num_threads=1)) / 2
        return odds
