from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import attrs
import numpy as np

from staple_core import Candidates, Column, Context, StapleError, Step, hookimpl, loaded, param

Direction = Literal["forward", "reverse"]

COLUMNS = {"forward": ("logprob", "length"), "reverse": ("reverse_logprob", "reverse_length")}
_MEASURED = ("rescore.logprob", "rescore.length")


def model_scores(
    context: Context, direction: Direction, batch: Sequence[Candidates]
) -> list[Column]:
    """For each list, an array of its log-probabilities and, as a second row, their lengths.

    In reverse these are the prompt's, given each candidate. No model is opened for no rows.
    """
    sizes = [len(candidates) for candidates in batch]
    filled = [candidates for candidates in batch if candidates]
    if not filled:
        return [np.empty((2, 0)) for _ in batch]
    for candidates in filled:
        if not candidates.prompt.text:
            raise StapleError(f"the lists have no text for {candidates.prompt}; give --prompts")
    if direction == "forward":
        scores = context.forward().score(
            [each.prompt.text for each in filled], [each.texts for each in filled]
        )
    else:
        scores = context.reverse().score(
            [text for each in filled for text in each.texts],
            [(each.prompt.text,) for each in filled for _ in each.texts],
        )
    joined = np.array([np.concatenate(parts) for parts in zip(*scores, strict=True)], np.float64)
    return np.split(joined, np.cumsum(sizes)[:-1], axis=1)


@attrs.frozen
class Rescore(Step):
    """Give candidates their log-probability under the model, or under the reverse model.

    Forward, it fills `logprob` and `length` for the rows that have none (added, pooled or only
    ranked) and sets every row's `score` to its `logprob`, so that all are on one scale. Put other
    scorers after it. In reverse it sets `reverse_logprob` and `reverse_length`, which are the
    prompt's given the candidate, and leaves `score` alone.
    """

    name = "rescore"
    cacheable = True
    direction: Direction = param("forward", help="forward uses -m, reverse --reverse-model.")
    rows: Literal["missing", "all"] = param(
        "missing", help="all also replaces the values that are there, as for another model's lists."
    )
    set_score: bool = param(True, help="Forward only: false keeps `score`, such as a pool's.")
    context: Context = loaded()

    @property
    def needs_context(self) -> tuple[str, ...]:
        return ("models" if self.direction == "forward" else "reverse_model",)

    @property
    def gives(self) -> tuple[str, ...]:
        sets_score = self.set_score and self.direction == "forward"
        return COLUMNS[self.direction] + (("score",) if sets_score else ())

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        return {"direction": self.direction, "rows": self.rows}

    def load(self, context: Context) -> Self:
        return attrs.evolve(self, context=context)

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        tables = [np.full((2, len(candidates)), np.nan) for candidates in batch]
        self._fill(tables, [_gaps(self._kept(each)) for each in batch], batch)
        return [dict(zip(_MEASURED, table, strict=True)) for table in tables]

    def apply_batch(self, batch: Sequence[Candidates]) -> list[Candidates]:
        tables = [
            np.where(np.isnan(kept := self._kept(each)), _table(each, _MEASURED), kept)
            for each in batch
        ]
        # A reused measure has gaps where the list that it was taken on needed nothing.
        self._fill(tables, [_gaps(table) for table in tables], batch)
        results = []
        for candidates, (logprob, length) in zip(batch, tables, strict=True):
            others = {k: v for k, v in candidates.columns.items() if k not in _MEASURED}
            new = dict(zip(self.gives, (logprob, length, logprob), strict=False))
            results.append(attrs.evolve(candidates, columns=others).with_columns(new))
        return results

    def apply(self, candidates: Candidates) -> Candidates:
        return self.apply_batch([candidates])[0]

    def _kept(self, candidates: Candidates) -> Column:
        """The values that stay as they are, with gaps for the model to fill."""
        if self.rows == "all":
            return np.full((2, len(candidates)), np.nan)
        return _table(candidates, COLUMNS[self.direction])

    def _fill(
        self, tables: Sequence[Column], wanted: Sequence[Column], batch: Sequence[Candidates]
    ) -> None:
        parts = [candidates.keep(rows) for candidates, rows in zip(batch, wanted, strict=True)]
        scores = model_scores(self.context, self.direction, parts)
        for table, rows, values in zip(tables, wanted, scores, strict=True):
            table[:, rows] = values


def _table(candidates: Candidates, names: Sequence[str]) -> Column:
    gaps = np.full(len(candidates), np.nan)
    return np.array([candidates.columns.get(name, gaps) for name in names])


def _gaps(table: Column) -> Column:
    return np.asarray(np.isnan(table).any(axis=0))


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Rescore]
