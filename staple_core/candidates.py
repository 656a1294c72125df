"""One prompt's candidate translations, stored by column."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from staple_core.errors import StapleError
from staple_core.prompt import Prompt
from staple_core.references import References, keys_of
from staple_core.rows import Rows

Column: TypeAlias = NDArray[Any]
"""A read-only array with a value per row: float64 with NaN for gaps, or strings with None."""

RESERVED_NAMES = frozenset({"id", "source", "text", "flags", "given", "extra"})


@attrs.frozen(eq=False, repr=False)
class Candidates:
    """A prompt's candidates, best `score` first, one per key. Every method returns a new value.

    Build one with `Candidates.of`; change it with `keep`, `with_column` and `add`.
    """

    prompt: Prompt
    _rows: Rows
    columns: Mapping[str, Column]
    flags: tuple[str, ...] = ()
    """Warnings about the whole list, such as characters that the model does not know."""

    @classmethod
    def of(
        cls,
        prompt: str | Prompt,
        texts: Sequence[str],
        columns: Mapping[str, ArrayLike] | None = None,
        /,
        *,
        flags: Sequence[str] = (),
        **named: ArrayLike,
    ) -> "Candidates":
        """Sort and merge one system's hypotheses. Without `score` or `logprob` they are a ranking.

        Texts with one key become one row: their probabilities add, and all else is the best one's.
        """
        given = {**(columns or {}), **named}
        table = {name: _column(name, values, len(texts)) for name, values in given.items()}
        if "score" not in table:
            ranks = np.arange(1.0, len(texts) + 1)
            table["score"] = table["logprob"] if "logprob" in table else _frozen(np.log(1 / ranks))
        _check_scores(table["score"])
        keys = keys_of(texts)
        rows = Rows.of(tuple(texts), tuple(keys))
        made = cls(Prompt.of(prompt), rows, table, tuple(flags))._sorted()
        return made if len(set(keys)) == len(keys) else made._merged()

    @property
    def texts(self) -> tuple[str, ...]:
        return self._rows.texts

    @property
    def keys(self) -> tuple[str, ...]:
        """The texts as the metric compares them."""
        return self._rows.keys

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> Column:
        if column not in self.columns:
            raise StapleError(
                f"the list of {self.prompt} has no column '{column}', "
                f"only {', '.join(self.columns)}"
            )
        return self.columns[column]

    @property
    def score(self) -> Column:
        return self.columns["score"]

    @property
    def logprob(self) -> Column:
        return self["logprob"]

    @property
    def length(self) -> Column:
        return self["length"]

    def complete(self, column: str) -> Column:
        """A column of numbers that must have no gaps, as for a cut."""
        values = self[column]
        if values.dtype == object:
            raise StapleError(f"the column '{column}' holds text, not numbers")
        if gaps := int(np.isnan(values).sum()):
            raise StapleError(
                f"{gaps} added or pooled candidates of {self.prompt} have no '{column}'; "
                "fill it with an earlier step such as `rescore`, or use the column `score`"
            )
        return values

    def weights_in(self, references: References) -> Column:
        """Each row's weight among the references, and -1 for a row that is none of them."""
        return self._rows.weights_in(references)

    def missing_from(self, other: "Candidates") -> Column:
        """A truth value per row: whether the other list lacks its key."""
        return self._rows.missing_from(other._rows)

    def keep(self, rows: ArrayLike) -> "Candidates":
        """Only some rows, given as a truth value per row or as row numbers. The order stays."""
        chosen = np.asarray(rows)
        if chosen.dtype == bool:
            if chosen.shape != (len(self),):
                raise ValueError(f"{chosen.size} truth values for {len(self)} candidates")
            return self if chosen.all() else self._take(np.flatnonzero(chosen))
        mask = np.zeros(len(self), bool)
        if chosen.size:
            mask[chosen] = True
        return self.keep(mask)

    def with_column(self, name: str, values: ArrayLike) -> "Candidates":
        """Set a column. Setting `score` sorts the rows anew."""
        return self.with_columns({name: values})

    def with_columns(self, columns: Mapping[str, ArrayLike]) -> "Candidates":
        """Set several columns, all in the present order of the rows."""
        new = {name: _column(name, values, len(self)) for name, values in columns.items()}
        changed = Candidates(self.prompt, self._rows, {**self.columns, **new}, self.flags)
        if "score" not in new:
            return changed
        _check_scores(new["score"])
        return changed._sorted()

    def add(
        self,
        texts: Sequence[str],
        parents: ArrayLike | None,
        scores: ArrayLike,
        columns: Mapping[str, ArrayLike] | None = None,
    ) -> "Candidates":
        """Add rows made from the rows numbered `parents` (None if from no row).

        Columns that `columns` does not give have gaps there. A key that is present stays as it is,
        and of new texts with one key the best scored is added.
        """
        new = {"score": scores, **(columns or {})}
        if parents is not None:
            new["parent"] = np.array(self.texts, object)[np.asarray(parents, np.intp)]
        added = Candidates.of(self.prompt, texts, new)
        added = added.keep(added.missing_from(self))
        if not added:
            return self
        joined = {}
        for name, like in {**self.columns, **added.columns}.items():
            parts = [
                side[name] if name in side else gaps_like(like, len(side)) for side in (self, added)
            ]
            joined[name] = _frozen(np.concatenate(parts))
        rows = Rows.of(self.texts + added.texts, self.keys + added.keys)
        return attrs.evolve(self, rows=rows, columns=joined)._sorted()

    def respelled(self, texts: Sequence[str]) -> "Candidates":
        """With a new spelling for each row. A row whose key that would change stays as it is."""
        rows = zip(texts, keys_of(texts), self.texts, self.keys, strict=True)
        same = tuple(new if key == old_key else old for new, key, old, old_key in rows)
        return attrs.evolve(self, rows=Rows.of(same, self.keys))

    def with_given(self) -> "Candidates":
        """With the translations that came with the prompt as the first rows, spelled as given.

        They share the best score, and have a `confidence` of 1 if there is such a column.
        """
        if not self.prompt.given:
            return self
        spelling = dict(zip(keys_of(self.prompt.given), self.prompt.given, strict=True))
        best = self.score[0] if self else 0.0
        rows = self.add(self.prompt.given, None, [best] * len(self.prompt.given))
        first = [rows.keys.index(key) for key in spelling]
        rows = rows._take(np.array([*first, *np.delete(np.arange(len(rows)), first)], np.intp))
        is_given = np.arange(len(rows)) < len(first)
        tops = {"score": best} | ({"confidence": 1.0} if "confidence" in rows else {})
        spelled = Rows.of((*spelling.values(), *rows.texts[len(first) :]), rows.keys)
        return attrs.evolve(rows, rows=spelled).with_columns(
            {name: np.where(is_given, top, rows[name]) for name, top in tops.items()}
        )

    def _take(self, rows: NDArray[np.intp]) -> "Candidates":
        columns = {name: _frozen(values[rows]) for name, values in self.columns.items()}
        return Candidates(self.prompt, self._rows.take(rows), columns, self.flags)

    def _sorted(self) -> "Candidates":
        score = self.score
        if (score[:-1] >= score[1:]).all():
            return self
        return self._take(np.argsort(-score, kind="stable"))

    def _merged(self) -> "Candidates":
        first: dict[str, int] = {}
        best_row = np.fromiter(map(first.setdefault, self.keys, range(len(self))), np.intp)
        best = np.fromiter(first.values(), np.intp)
        merged = self._take(best)
        if "logprob" not in self:
            return merged
        total = np.full(len(self), -np.inf)
        known = ~np.isnan(self.logprob)
        np.logaddexp.at(total, best_row[known], self.logprob[known])
        # Rounding, or a file that repeats a line, must not make a probability above one.
        logprob = np.where(total[best] > -np.inf, np.minimum(total[best], 0.0), np.nan)
        names = ("logprob", "score") if np.array_equal(self.score, self.logprob) else ("logprob",)
        return merged.with_columns(dict.fromkeys(names, logprob))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Candidates)
            and (self.prompt, self.texts, self.flags) == (other.prompt, other.texts, other.flags)
            and self.columns.keys() == other.columns.keys()
            and all(
                np.array_equal(values, other[name], equal_nan=values.dtype != object)
                for name, values in self.columns.items()
            )
        )

    def __repr__(self) -> str:
        shown = [*map(repr, self.texts[:3]), *(["…"] if len(self) > 3 else [])]
        return f"<{len(self)} candidates for {self.prompt.text!r}: {', '.join(shown)}>"


def gaps_like(column: Column, rows: int) -> Column:
    """A column of the same kind with no value in any row."""
    return np.full(rows, None if column.dtype == object else np.nan)


def _frozen(values: Column) -> Column:
    values.flags.writeable = False
    return values


def _column(name: str, values: ArrayLike, rows: int) -> Column:
    if name in RESERVED_NAMES:
        raise ValueError(f"'{name}' cannot be the name of a column")
    column = np.asarray(values)
    is_text = column.dtype.kind == "U" or (
        column.dtype == object and any(isinstance(value, str) for value in column.flat)
    )
    column = column.astype(object if is_text else np.float64)
    if column.shape != (rows,):
        raise ValueError(f"the column '{name}' has {column.size} values for {rows} candidates")
    return _frozen(column)


def _check_scores(score: Column) -> None:
    if score.dtype == object or np.isnan(score).any():
        raise ValueError("every candidate needs a number as its score")
