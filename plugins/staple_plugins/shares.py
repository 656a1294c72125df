"""How much each candidate counts as a witness for the others."""

import numpy as np

from staple_core import Candidates, Column, keys_of

SHARPNESS = 0.8
"""Below 1, as accepted translations are more varied than a model's probabilities."""
REVERSE_WEIGHT = 0.5


def softmax(values: Column) -> Column:
    values = np.nan_to_num(values, nan=-1e9, posinf=1e9, neginf=-1e9)
    weights = np.exp(np.maximum(values - values.max(), -50))
    shares: Column = weights / weights.sum()
    return shares


def source_shares(candidates: Candidates) -> dict[str, Column]:
    """For each pooled source, shares that fall with its rank. All are 0 if it gave nothing."""
    shares = {}
    for column in candidates.columns:
        source = column.removesuffix(".rank")
        if source != column and f"{source}.score" in candidates:
            weights = np.nan_to_num(1 / candidates[column])
            shares[source] = weights / (weights.sum() or 1)
    return shares


def shares_of(candidates: Candidates) -> Column:
    """Positive shares that add up to 1, by `score`.

    Until a step has learned whom to trust, the reverse model has a say, and so has each pooled
    source. The author's own translations have at least half.
    """
    if "confidence" in candidates:
        shares = softmax(SHARPNESS * candidates.score)
    else:
        shares = softmax(SHARPNESS * (candidates.score + REVERSE_WEIGHT * _reverse(candidates)))
        if sources := source_shares(candidates):
            is_rescored = "logprob" in candidates and not np.isnan(candidates.logprob).any()
            shares = sum(sources.values(), shares * (1 if is_rescored else 0.1))
            shares = shares / shares.sum()
    if (given := is_given(candidates)).any():
        shares = (shares + given / given.sum()) / 2
    return shares


def is_given(candidates: Candidates) -> Column:
    given = set(keys_of(candidates.prompt.given))
    return np.array([key in given for key in candidates.keys], bool)


def best_rows(shares: Column, count: int) -> list[int]:
    rows: list[int] = np.argsort(-shares, kind="stable")[:count].tolist()
    return rows


def _reverse(candidates: Candidates) -> Column:
    """The reverse model's scores, with a middling one for the rows that it has not seen."""
    values = candidates.columns.get("reverse_logprob", np.full(len(candidates), np.nan))
    known = np.isfinite(values)
    return np.where(known, values, np.median(values[known]) if known.any() else 0)
