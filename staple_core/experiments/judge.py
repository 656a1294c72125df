"""What is kept of a list once it is scored, and what tuning aims for."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from staple_core.candidates import Candidates, Column
from staple_core.errors import StapleError
from staple_core.evaluation import DEFAULT_METRIC, Metric
from staple_core.prompt import Prompt
from staple_core.references import Gold, References
from staple_core.registry import Registry

Outcomes: TypeAlias = NDArray[np.float64]
"""A row per prompt, with these columns: the chosen metric, the default one, and plain counts."""
VALUE, DEFAULT_VALUE, HITS, KEPT, WEIGHT, TOTAL = range(6)


@attrs.frozen(eq=False)
class Profile:
    """One prompt's outcome under every limit of a cut, without its texts."""

    limits: Column
    """The limit from which on each row is kept, rising."""
    always: int
    """How many rows come before these, and are kept under any limit."""
    values: Column
    """The metric when 0, 1, 2… of the rows in `limits` are kept."""
    default_values: Column
    hit_rows: NDArray[np.intp]
    hit_weights: Column
    total: float

    def at(self, limit: float = np.inf) -> list[float]:
        count = int(self.limits.searchsorted(limit, "right"))
        kept = self.always + count
        hits = int(self.hit_rows.searchsorted(kept))
        weight = self.hit_weights[:hits].sum()
        return [self.values[count], self.default_values[count], hits, kept, weight, self.total]

    def gains(self, column: int) -> Column:
        """What each row in `limits` adds to one column of the outcome."""
        if column == VALUE:
            return np.diff(self.values)
        if column == KEPT:
            return np.ones(len(self.limits))
        gains = np.zeros(self.always + len(self.limits))
        gains[self.hit_rows] = 1.0 if column == HITS else self.hit_weights
        return gains[self.always :]


class Judge:
    """Scores lists against the gold, and says which of two outcomes is the better."""

    def __init__(
        self,
        gold: Gold,
        metric: Metric | str,
        registry: Registry,
        precision_at_least: float | None = None,
    ) -> None:
        if precision_at_least is not None and not 0 < precision_at_least <= 1:
            raise StapleError(
                f"--precision-at-least is a share up to 1, such as 0.9, not {precision_at_least:g}"
            )
        self.gold = gold
        self.metric = registry.metric(metric) if isinstance(metric, str) else metric
        is_default = self.metric.name == DEFAULT_METRIC
        self._metrics = [self.metric, *([] if is_default else [registry.metric(DEFAULT_METRIC)])]
        self.precision_at_least = precision_at_least

    def references(self, prompt: Prompt) -> References:
        references = self.gold.get(prompt)
        if references is None:
            raise StapleError(f"{prompt} is not in {self.gold.name}")
        return references

    def profile(self, candidates: Candidates, limits: Column | None = None) -> Profile:
        """The outcomes of a list whose rows are each kept from a limit on, or else always."""
        references = self.references(candidates.prompt)
        weights = candidates.weights_in(references)
        if limits is None:
            always, limits = len(candidates), np.empty(0)
            curves = [np.array([each.value(candidates, references)]) for each in self._metrics]
        else:
            order = np.argsort(limits, kind="stable")[: np.count_nonzero(limits < np.inf)]
            always = int(np.count_nonzero(limits == -np.inf))
            weights, limits = weights[order], limits[order[always:]]
            curves = [each.curve(candidates, references, order)[always:] for each in self._metrics]
        hits = np.flatnonzero(weights >= 0)
        return Profile(limits, always, curves[0], curves[-1], hits, weights[hits], references.total)

    def outcomes(self, found: Iterable[tuple[Prompt, Sequence[float]]]) -> Outcomes:
        """A row for each gold prompt, in the gold's order. One not found has an empty list."""
        rows = {prompt.key: row for prompt, row in found}
        return np.array(
            [
                rows.get(prompt.key) or self.profile(Candidates.of(prompt, [])).at()
                for prompt in self.gold.prompts
            ]
        )

    @property
    def aims(self) -> tuple[int, ...]:
        """The columns that `merit` looks at."""
        return (VALUE,) if self.precision_at_least is None else (HITS, KEPT, WEIGHT)

    def merit(self, sums: Any) -> Any:
        """What tuning maximises, given the sums (or arrays of sums) of the outcomes' columns.

        Short of the wanted precision it is negative, and leads the search towards it.
        """
        if self.precision_at_least is None:
            return np.round(sums[VALUE], 9)
        precision = sums[HITS] / np.maximum(sums[KEPT], 1)
        is_precise = precision >= self.precision_at_least
        # Of two cuts that find the same references, the more precise is the better.
        return np.where(is_precise, np.round(sums[WEIGHT], 6) + 1e-7 * precision, precision - 1)

    def figures(self, outcomes: Outcomes) -> dict[str, float]:
        """Named figures: shares from 0 to 100, and the mean number of candidates."""
        means = outcomes.mean(axis=0).tolist()
        return {
            "precision": 100 * means[HITS] / (means[KEPT] or 1),
            "weighted_recall": 100 * means[WEIGHT] / (means[TOTAL] or 1),
            self._metrics[-1].headline: 100 * means[DEFAULT_VALUE],
            self.metric.headline: 100 * means[VALUE],
            "candidates_per_prompt": means[KEPT],
        }
