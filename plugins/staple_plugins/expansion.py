"""The base of every step that adds variants of the candidates that it is given."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import attrs

from staple_core import Candidates, Step, keys_of, param


class Variant(NamedTuple):
    text: str
    parent: int
    """The number of the row that it was made from."""
    cost: float = 0.0
    """How much it loses besides the step's `penalty`."""


@attrs.frozen
class Expansion(Step):
    """A step that adds variants, each at its parent's score less `penalty`. Write `variants`."""

    gives = ("parent",)
    penalty: float = param(
        1.0,
        help="How far below its parent's score a variant starts.",
        sweep=(0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0),
        minimum=0,
    )
    cap: int = param(
        100,
        help="Most variants to add to one prompt; those of the best candidates come first.",
        sweep=(1, 3, 10, 30, 100, 300),
        minimum=0,
    )

    def variants(self, candidates: Candidates) -> Iterable[Variant]:
        """The variants of one list, the most wanted first. No more are read than `cap` needs.

        Repeats, and texts that the list has already, are skipped.
        """
        raise NotImplementedError(f"{type(self).__name__} has no variants method")

    def apply(self, candidates: Candidates) -> Candidates:
        # An author's own translation is the best parent there is.
        seeded = candidates.with_given()
        new = self._first_new(seeded)
        if not new:
            return seeded
        texts, parents, costs = zip(*new, strict=True)
        return seeded.add(texts, parents, seeded.score[list(parents)] - self.penalty - costs)

    def _first_new(self, candidates: Candidates) -> list[Variant]:
        variants = iter(self.variants(candidates) if candidates else ())
        known: set[str] = set()
        new: list[Variant] = []
        # Keys are much cheaper by the batch.
        while batch := list(itertools.islice(variants, self.cap - len(new))):
            known = known or set(candidates.keys)
            for variant, key in zip(batch, keys_of([each.text for each in batch]), strict=True):
                if key not in known:
                    known.add(key)
                    new.append(variant)
        return new
