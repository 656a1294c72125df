"""The contract between the core and a plugin's steps."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs
from numpy.typing import ArrayLike

from staple_core.candidates import Candidates, Column
from staple_core.context import Context
from staple_core.parameters import fields_with_role, parameters_of
from staple_core.references import Gold
from staple_core.translator import Bound


@attrs.frozen
class Step:
    """One stage of a chain. Subclass it as an attrs class, set `name`, and write `apply`.

    The core calls `fit` (if the step learns), then `load` once per process, and then for each
    batch of prompts `measure` and `apply_batch`.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when `measure` changes its results, so that cached ones are not used."""
    cacheable: ClassVar[bool] = False
    """Whether `measure` is costly enough for its columns to be kept on disk."""
    works_unfitted: ClassVar[bool] = False
    """Whether a step that learns can also run before it has."""

    if TYPE_CHECKING:
        # Read-only, so that a subclass may use either a plain attribute or a property.
        @property
        def needs(self) -> Sequence[str]: ...
        @property
        def gives(self) -> Sequence[str]: ...
        @property
        def needs_context(self) -> Sequence[str]: ...
    else:
        needs = ()
        """The columns that the step reads."""
        gives = ()
        """The columns that it sets."""
        needs_context = ()
        """The fields of `Context` that it cannot do without: models, reverse_model, lang, train."""

    def apply(self, candidates: Candidates) -> Candidates:
        """Keep rows, set columns or add rows of one prompt's list."""
        if type(self).measure is Step.measure:
            raise NotImplementedError(f"{type(self).__name__} has no apply method")
        return candidates

    def apply_batch(self, batch: Sequence[Candidates]) -> list[Candidates]:
        """`apply` for several prompts. Override it instead where a batch is faster."""
        return [self.apply(candidates) for candidates in batch]

    def measure(self, batch: Sequence[Candidates]) -> Sequence[Mapping[str, ArrayLike]] | None:
        """Columns for each list, set before `apply`, that depend on the prompt and text alone.

        As a row's values do not depend on the other rows, the core may compute them once and
        reuse them across tuning, folds and, if `cacheable`, commands.
        """
        return None

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        """The parameters that `measure` depends on. Naming fewer lets more results be reused."""
        return self.settings

    def load(self, context: Context) -> Self:
        """A copy with its `loaded()` fields filled from the run's context."""
        return self

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        """A copy with its `learned()` fields filled.

        A step that learns from "gold" is loaded first, and gets the lists as they reach it, with
        their references. One that learns from "train" gets no lists, and `--train` as `gold`.
        """
        return self

    @property
    def learns_from(self) -> Literal["gold", "train"] | None:
        """What `fit` is given: "gold" by default for a step that has a `fit` method."""
        return None if type(self).fit is Step.fit else "gold"

    @property
    def state(self) -> dict[str, Any]:
        """What `fit` has learned, by field; empty before."""
        values = {name: getattr(self, name) for name in fields_with_role(type(self), "learned")}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each parameter."""
        return {name: getattr(self, name) for name in parameters_of(type(self))}


@attrs.frozen
class Cut(Step):
    """A step that keeps the rows whose value is within one parameter, which is then swept exactly.

    Set `parameter` and write `values`.
    """

    parameter: ClassVar[str]
    """The name of the parameter that the values are held against."""
    keeps: ClassVar[Literal["at most", "at least"]] = "at most"
    """On which side of the parameter a kept row's value lies. The parameter itself is included."""

    def values(self, candidates: Candidates) -> Column:
        """A value per row, whatever the parameter is. An infinite one keeps a row at any cut."""
        raise NotImplementedError(f"{type(self).__name__} has no values method")

    def apply(self, candidates: Candidates) -> Candidates:
        if not candidates:
            return candidates
        values, limit = self.values(candidates), getattr(self, self.parameter)
        return candidates.keep(values <= limit if self.keeps == "at most" else values >= limit)

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        return {name: value for name, value in self.settings.items() if name != self.parameter}

    def bound(self) -> Bound | None:
        """What can survive this cut on lists fresh from a model, if `logprob` alone decides."""
        return None
