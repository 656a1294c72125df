"""The base of the built-in filters."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from staple_core import Candidates, Column, Cut, param


@attrs.frozen(kw_only=True)
class Filter(Cut):
    """A cut on a column that the step measures, and leaves behind for later steps to weigh.

    Set `parameter` and `keeps`, and write a `measure` that gives `column`. A row whose measure is
    NaN cannot be judged, and passes.
    """

    at_least: int = param(
        1, help="Keep this many even if too few pass: those nearest to passing.", minimum=0
    )

    @property
    def column(self) -> str:
        return self.name.replace("-", "_")

    @property
    def gives(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        return {key: value for key, value in super().measure_settings.items() if key != "at_least"}

    def judges(self, candidates: Candidates) -> bool:
        """Whether the filter applies to this prompt at all."""
        return True

    def values(self, candidates: Candidates) -> Column:
        sign = 1 if self.keeps == "at most" else -1
        fault: Column = sign * candidates[self.column]
        fault[np.isnan(fault) | (not self.judges(candidates))] = -np.inf
        # These rows are the last to fail, so sparing them changes nothing while enough others pass.
        fault[np.argsort(fault, kind="stable")[: self.at_least]] = -np.inf
        return sign * fault
