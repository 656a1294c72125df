"""Score prediction files, and compare them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from staple_core.candidates import Candidates
from staple_core.evaluation import DEFAULT_METRIC, Evaluation, Metric
from staple_core.experiments.bleu import FirstCandidates
from staple_core.experiments.signature import signature
from staple_core.experiments.tables import Table, label, p_value
from staple_core.references import Gold, References
from staple_core.registry import Registry

if TYPE_CHECKING:
    from staple_core.experiments.significance import Difference

CEILINGS = ("best_cut_per_prompt", "perfect_selection")


@attrs.frozen
class Scorecard:
    """The figures of one system, each from 0 to 100."""

    name: str
    figures: Mapping[str, float]
    signatures: Mapping[str, str]
    """By metric. That of the ceilings is their metric's."""
    values: NDArray[np.float64] = attrs.field(eq=False, repr=False)
    """The metric on each gold prompt, in the gold's order."""
    per_prompt: Sequence[Mapping[str, Any]] = attrs.field(default=(), repr=False)
    change: "Difference | None" = None
    """In the metric, from the first of the systems that were compared."""

    def as_json(self) -> dict[str, Any]:
        return {
            **self.figures,
            **(attrs.asdict(self.change) if self.change else {}),
            "signature": next(iter(self.signatures.values())),
            "signatures": dict(self.signatures),
            **({"per_prompt": list(self.per_prompt)} if self.per_prompt else {}),
        }


def score(
    systems: Mapping[str, Iterable[Candidates]],
    gold: Gold,
    *,
    metric: Metric | str = DEFAULT_METRIC,
    bleu: bool = False,
    ceilings: bool = False,
    per_prompt: bool = False,
    seed: int = 0,
    registry: Registry | None = None,
) -> list[Scorecard]:
    """Score named systems, and compare each with the first by a paired bootstrap."""
    registry = registry or Registry()
    metrics = [registry.metric(metric) if isinstance(metric, str) else metric]
    metrics += [] if metrics[0].name == DEFAULT_METRIC else [registry.metric(DEFAULT_METRIC)]
    several = len(systems) > 1
    marks = {m.name: signature(gold, m, **({"seed": seed} if several else {})) for m in metrics}
    cards = []
    for name, lists in systems.items():
        tally = _Tally(lists, gold, metrics, ceilings)
        tally.evaluations[0].log_coverage(f"{name}: " if several else "")
        by_first = tally.firsts.scores() if bleu else {}
        card = Scorecard(
            name,
            tally.figures(slice(None)) | {key: each[0] for key, each in by_first.items()},
            marks | {key: each[1] for key, each in by_first.items()},
            100 * tally.counts[0][:, 0],
            [
                {"id": prompt.id, "prompt": prompt.text, **tally.figures(slice(at, at + 1))}
                for at, prompt in enumerate(gold.prompts if per_prompt else ())
            ],
        )
        cards.append(card)
    return [*cards[:1], *(_compared(card, cards[0], seed) for card in cards[1:])]


def ceilings_of(
    candidates: Candidates, references: References, metric: Metric
) -> tuple[float, float]:
    """The metric at the list's best cut, and of just its candidates that are in the gold."""
    best_cut = metric.curve(candidates, references, np.arange(len(candidates))).max()
    is_right = candidates.weights_in(references) >= 0
    return float(best_cut), metric.value(candidates.keep(is_right), references)


def summary_table(cards: Sequence[Scorecard]) -> Table:
    """A row per figure, and a column per system."""
    rows: list[list[object]] = [
        [label(name), *(card.figures[name] for card in cards)] for name in cards[0].figures
    ]
    if changes := [card.change for card in cards if card.change]:
        rows += [
            ["difference from the first", None, *(each.difference for each in changes)],
            ["95% low", None, *(each.low for each in changes)],
            ["95% high", None, *(each.high for each in changes)],
            ["p", None, *(p_value(each.p_value) for each in changes)],
        ]
    header = [card.name for card in cards] if changes else ["%"]
    return Table(["figure", *header], rows, _notes(cards[0]))


def prompt_table(cards: Sequence[Scorecard]) -> Table:
    """A row per prompt and system."""
    # On one prompt the micro figures are the macro ones.
    names = [name for name in cards[0].per_prompt[0] if name != "prompt" and "micro" not in name]
    names.append("prompt")
    several = len(cards) > 1
    rows = [
        [*([card.name] if several else []), *(card.per_prompt[at][name] for name in names)]
        for at in range(len(cards[0].per_prompt))
        for card in cards
    ]
    header = [label(name.replace("macro_", "")) for name in names]
    return Table([*(["system"] if several else []), *header], rows, _notes(cards[0])[:1])


class _Tally:
    """All that scoring keeps of one pass over a system's lists."""

    def __init__(
        self, lists: Iterable[Candidates], gold: Gold, metrics: Sequence[Metric], ceilings: bool
    ) -> None:
        self.evaluations = [Evaluation(gold, metric) for metric in metrics]
        self.firsts = FirstCandidates(gold)
        for evaluation in self.evaluations:
            lists = evaluation.watch(lists)
        tops = {}
        for candidates in self.firsts.watch(lists):
            if ceilings and (references := gold.get(candidates.prompt)) is not None:
                tops[candidates.prompt.key] = ceilings_of(candidates, references, metrics[0])
        self.counts = [evaluation.counts() for evaluation in self.evaluations]
        self._tops = np.array([tops.get(each.key, (0, 0)) for each in gold.prompts if ceilings])

    def figures(self, prompts: slice) -> dict[str, float]:
        figures: dict[str, float] = {}
        for evaluation, counts in zip(self.evaluations, self.counts, strict=True):
            figures = evaluation.metric.figures(counts[prompts]) | figures
        if len(self._tops):
            figures |= zip(CEILINGS, (100 * self._tops[prompts].mean(axis=0)).tolist(), strict=True)
        return figures


def _compared(card: Scorecard, first: Scorecard, seed: int) -> Scorecard:
    from staple_core.experiments.significance import paired_bootstrap

    return attrs.evolve(card, change=paired_bootstrap(card.values, first.values, seed))


def _notes(card: Scorecard) -> list[str]:
    return [
        f"{label(name)}|{mark}" if name in ("bleu", "chrf") else mark
        for name, mark in card.signatures.items()
    ]
