from collections.abc import Callable

import attrs
import numpy as np

from staple_core import Candidates, Column, Step, hookimpl, param
from staple_plugins.shares import shares_of, source_shares
from staple_plugins.units import Sentences, Units
from staple_plugins.wording import stem, words_of

_KINDS: dict[str, Callable[[Sentences], Units]] = {
    "words": Sentences.words,
    "bigrams": Sentences.bigrams,
    "stems": lambda sentences: sentences.words(stem),
}
_MEASURES = ("weakest", "product", "precision", "recall", "missing", "worst_debut", "debuts")
_MODEL_COLUMNS = ("logprob", "reverse_logprob")


@attrs.frozen
class Consensus(Step):
    """Measure how well the list supports each candidate's words, bigrams and bag of words.

    A word's support is the share of the list that has it, where better candidates count more, and
    the author's own translations most. `consensus` is the harmonic mean of the support for what a
    candidate has and the share of all support that it collects, from 0 to 1. The details, and each
    pooled source's own view, are left in `consensus.*` for `learned`.
    """

    name = "consensus"
    weight: float = param(
        0.0,
        help="Add this many times the log of `consensus` to `score`.",
        sweep=(0.0, 1.0, 2.0, 4.0, 8.0),
        minimum=0,
    )

    @property
    def gives(self) -> tuple[str, ...]:
        details = [f"{kind}.{measure}" for kind in _KINDS for measure in _MEASURES]
        details += ["share", "bag", "in_bag", "orders"]
        return "consensus", "score", *(f"consensus.{name}" for name in details)

    def apply(self, candidates: Candidates) -> Candidates:
        candidates = candidates.with_given()
        if not candidates:
            return candidates.with_columns({name: [] for name in self.gives})
        shares, sources = shares_of(candidates), source_shares(candidates)
        sentences = Sentences(map(words_of, candidates.texts))
        bags = sentences.bags()
        details = _of_bags(bags, shares, candidates)
        for source, view in sources.items():
            details[f"{source}.bag"] = bags.total(view)[bags.unit]
        for kind, split in _KINDS.items():
            units = split(sentences)
            details |= {f"{kind}.{name}": each for name, each in _support(units, shares).items()}
            for source, view in sources.items():
                support = units.total(view)
                details[f"{source}.{kind}.weakest"] = units.min(support)
                details[f"{source}.{kind}.precision"] = units.sum(support) / units.sizes
                details[f"{source}.{kind}.recall"] = units.sum(support) / (support.sum() or 1)
        parts = [
            1 / details[f"{kind}.{side}"] for kind in _KINDS for side in ("precision", "recall")
        ]
        overall = 1 / np.mean(parts, axis=0)
        columns = {f"consensus.{name}": values for name, values in details.items()}
        score = candidates.score + self.weight * np.log(overall)
        return candidates.with_columns({"consensus": overall, **columns, "score": score})


def _support(units: Units, shares: Column) -> dict[str, Column]:
    support = units.total(shares)
    # How far down the list each unit first comes: a chain of small choices beats one big one.
    debut = np.log(units.best(shares) / shares.max())
    logs, collected = np.log(support), units.sum(support)
    values = (
        units.min(logs),
        units.sum(logs),
        collected / units.sizes,
        collected / support.sum(),
        (support**3).sum() - units.sum(support**3),
        units.min(debut),
        units.sum(debut),
    )
    return dict(zip(_MEASURES, values, strict=True))


def _of_bags(bags: Units, shares: Column, candidates: Candidates) -> dict[str, Column]:
    """Accepted words are mostly accepted in several orders, so those vouch for each other."""
    bag = np.log(bags.total(shares))[bags.unit]
    details = {"share": np.log(shares), "bag": bag, "in_bag": np.log(shares) - bag}
    details["orders"] = np.bincount(bags.unit)[bags.unit]
    for name in filter(candidates.__contains__, _MODEL_COLUMNS):
        best = bags.best(candidates[name])
        details[f"bag.{name}"] = best[bags.unit] - np.fmax.reduce(best)
        details[f"in_bag.{name}"] = candidates[name] - best[bags.unit]
    return details


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Consensus]
