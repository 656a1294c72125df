from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Self

import attrs
import numpy as np

from staple_core import (
    Candidates,
    Column,
    Context,
    Gold,
    StapleError,
    Step,
    hookimpl,
    learned,
    loaded,
    param,
)
from staple_plugins.expansion import Expansion, Variant
from staple_plugins.rewrites.edits import Edits, Rules
from staple_plugins.rewrites.mining import RuleTable, indexed, mine
from staple_plugins.shares import best_rows, shares_of, source_shares
from staple_plugins.units import Sentences
from staple_plugins.wording import Words, spelled_like, words_of

_EVIDENCE = ("support", "wide", "precision", "mean", "reach", "order", "wording", "bag", "in_bag")
_COLUMNS = tuple(f"rewrites.{name}" for name in _EVIDENCE)


class _Reached(NamedTuple):
    """What the best candidates become by one edit."""

    parents: list[int]
    shares: Column
    results: list[Words]
    precision: Column
    """By result and parent; 0 where no edit leads from one to the other."""


@attrs.frozen
class _Ready(Expansion):
    """Adds variants that are at hand, so that the edits behind them can serve as evidence too."""

    ready: Iterable[Variant] = ()

    def variants(self, candidates: Candidates) -> Iterable[Variant]:
        return self.ready


@attrs.frozen
class Rewrites(Expansion):
    """Add what substitutions, optional words and changes of order make of the best candidates.

    Rules are mined from accepted translations that differ in one span. An edit's precision, the
    chance that it turns an accepted translation into another, is learned from its neighbouring
    words and the prompt's. Every row, old or new, gets columns `rewrites.*` that say how safely
    the best candidates lead to it.
    """

    name = "rewrites"
    gives = ("parent", *_COLUMNS)  # type: ignore[assignment]
    top: int = param(25, help="How many of the best candidates to rewrite.", minimum=1, maximum=300)
    min_precision: float = param(
        0.3,
        help="The lowest precision at which an edit adds a candidate.",
        sweep=(0.1, 0.3, 0.5, 0.7),
        minimum=0,
        maximum=1,
    )
    source: Literal["train", "gold"] = param(
        "train", help="Mine --train, or `tune`'s --gold together with any --train."
    )
    rules: RuleTable = learned()
    weights: Column = learned()
    index: Rules = loaded()

    @property
    def learns_from(self) -> Literal["train", "gold"]:
        return self.source

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        if self.source == "gold" and context.train:
            gold = Gold([*context.train_gold(), *gold])
        if not gold:
            raise StapleError("the training gold has no prompts besides those that are scored")
        rules, weights = mine(gold)
        return attrs.evolve(self, rules=rules, weights=weights)

    def load(self, context: Context) -> Self:
        return attrs.evolve(self, index=indexed(self.rules or []))

    def apply(self, candidates: Candidates) -> Candidates:
        seeded = candidates.with_given()
        if not seeded:
            return seeded.with_columns({name: [] for name in _COLUMNS})
        reached = self._reach(seeded)
        grown = _Ready(self.penalty, self.cap, self._variants(seeded, reached)).apply(seeded)
        return grown.with_columns(_evidence(grown, seeded, reached))

    def _reach(self, candidates: Candidates) -> _Reached:
        shares = shares_of(candidates)
        parents = best_rows(shares, self.top)
        edits = Edits([words_of(candidates.texts[row]) for row in parents], self.index)
        odds = self.weights[edits.features(candidates.prompt.text)].sum(axis=1, dtype=np.float64)
        numbers: dict[Words, int] = {}
        results = np.array([numbers.setdefault(each, len(numbers)) for each in edits.results], int)
        precision = np.zeros((len(numbers), len(parents)))
        np.maximum.at(precision, (results, edits.parents), 1 / (1 + np.exp(-odds)))
        return _Reached(parents, shares[parents], list(numbers), precision)

    def _variants(self, candidates: Candidates, reached: _Reached) -> Iterator[Variant]:
        known = set(map(words_of, candidates.texts))
        worth = np.where(reached.precision >= self.min_precision, reached.precision, 0)
        worth = worth * reached.shares
        total = worth.sum(axis=1)
        for result in best_rows(total, int(np.count_nonzero(total))):
            if (words := reached.results[result]) not in known:
                at = worth[result].argmax()
                row, cost = reached.parents[at], -np.log(reached.precision[result, at])
                yield Variant(spelled_like(candidates.texts[row], words), row, cost)


def _evidence(grown: Candidates, seeded: Candidates, reached: _Reached) -> dict[str, Column]:
    sentences = [words_of(text) for text in grown.texts]
    numbers = {words: number for number, words in enumerate(reached.results)}
    padded = np.vstack([reached.precision, np.zeros(len(reached.parents))])
    precision = padded[[numbers.get(words, -1) for words in sentences]]  # rows × parents
    row_of = {key: row for row, key in enumerate(grown.keys)}
    parents = [row_of[seeded.keys[row]] for row in reached.parents]
    shares, bags = reached.shares, Sentences(sentences).bags()
    is_move = bags.unit[:, None] == bags.unit[parents]

    def mean(values: Column) -> Column:
        """Over the parents that lead to a row; -1 if none does."""
        total = (values > 0) @ shares
        mean: Column = np.divide(values @ shares, total, np.full(len(total), -1.0), where=total > 0)
        return mean

    def spread(trust: Column) -> Column:
        """The best product of a parent's trust and the precisions of up to three edits."""
        reach = np.zeros(len(grown))
        reach[parents] = trust / (trust.max() or 1)
        for _ in range(3):
            reach = np.maximum(reach, (precision * reach[parents]).max(axis=1))
        return reach

    wide = precision @ np.sqrt(shares)
    bag = bags.best(wide)[bags.unit]
    values = [precision @ shares, wide, precision.max(axis=1), mean(precision), spread(shares)]
    values += [mean(precision * is_move), mean(precision * ~is_move), bag, wide - bag]
    columns = dict(zip(_EVIDENCE, values, strict=True))
    for source, view in source_shares(seeded).items():
        view = view[reached.parents]
        columns[f"{source}.support"] = precision @ view
        columns[f"{source}.reach"] = spread(view)
    return {f"rewrites.{name}": each for name, each in columns.items()}


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Rewrites]
