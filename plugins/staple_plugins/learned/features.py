"""A list's numeric columns as a table for the models."""

from collections.abc import Sequence

import numpy as np

from staple_core import Candidates, Column
from staple_plugins.shares import shares_of
from staple_plugins.wording import words_of

_LIMIT = 1e9


def numeric_columns(candidates: Candidates) -> list[str]:
    return [name for name, values in candidates.columns.items() if values.dtype != object]


def table_of(candidates: Candidates, columns: Sequence[str]) -> Column:
    """A row per candidate. Fitted chains depend on the order of these features.

    A column without a dot in its name is a score of its own, and is also given relative to its
    list. Names such as `consensus.bag` are details, and are taken as they are.
    """
    shares, gaps = shares_of(candidates), np.full(len(candidates), np.nan)
    values = {name: candidates.columns.get(name, gaps).clip(-_LIMIT, _LIMIT) for name in columns}
    sentences = [words_of(text) for text in candidates.texts]
    words = np.array([len(each) for each in sentences], float)
    letters = np.array([len(key) + 1 for key in candidates.keys], float)
    tokens = values.get("length", gaps)
    parents = candidates.columns.get("parent", [None] * len(candidates))
    features: list[Column | float] = [
        np.log1p(np.argsort(np.argsort(-shares, kind="stable"))),
        np.log(shares / shares.max()),
        -(shares @ np.log(shares)),
        len(candidates.prompt.text.split()),
        np.array([text is not None for text in parents]),
        words - shares @ words,
        letters / (shares @ letters),
        words - [len(set(each)) for each in sentences],
        values.get("logprob", gaps) / tokens.clip(min=1),
        tokens - words,
        tokens - words - _mean(tokens - words, shares),
    ]
    for name, column in values.items():
        features.append(column)
        if "." not in name:
            mean = _mean(column, shares)
            features += [column - np.fmax.reduce(column), column - mean, mean]
    table = np.empty((len(candidates), len(features)), np.float32)
    for at, feature in enumerate(features):
        table[:, at] = feature
    return table


def _mean(values: Column, shares: Column) -> float:
    known = ~np.isnan(values)
    return float(shares[known] @ values[known] / shares[known].sum()) if known.any() else np.nan
