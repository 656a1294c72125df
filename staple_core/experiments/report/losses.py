"""Where the references are lost: never offered, or dropped by which step."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from staple_core.candidates import Candidates
from staple_core.evaluation import Metric
from staple_core.experiments.bench import Bench
from staple_core.experiments.explanation import shares_of
from staple_core.experiments.judge import HITS, KEPT, TOTAL, VALUE, WEIGHT
from staple_core.experiments.scoring import ceilings_of
from staple_core.experiments.validation import Validation
from staple_core.references import References

SHOWN = 30
"""How many hits, false alarms and missed references of each kind the page has for a prompt."""
BROWSED = 10_000
"""The most prompts on the page, at 2 KB each: those with the lowest recall."""


@attrs.frozen
class Losses:
    funnel: list[Mapping[str, float]]
    """The figures of the lists as they come, and after each step."""
    never_offered: float
    """A share of the references' weight, from 0 to 100."""
    dropped: Mapping[str, float]
    """The shares that the steps threw away, by their ids."""
    best_cut: float
    perfect: float
    prompts: list[dict[str, Any]]
    """What the page's browser shows."""


def analyse(bench: Bench, validation: Validation) -> Losses:
    """Follow each prompt through the chain that was tuned and fitted without it."""
    judge, ids = bench.judge, [link.id for link in validation.search.start]
    outcomes: list[list[Any]] = [[] for _ in range(len(ids) + 1)]
    traces: dict[str, _Trace] = {}
    for fold, trial in enumerate(validation.by_fold):
        links = trial.settled
        for end, stage in enumerate(outcomes):
            for candidates in bench.lists(links[:end], fold, fold):
                prompt = candidates.prompt
                if end == 0:
                    traces[prompt.key] = _Trace(judge.references(prompt), candidates, judge.metric)
                final = candidates.with_given() if end == len(ids) else candidates
                traces[prompt.key].see(final, ids[end - 1] if end else "")
                stage.append((prompt, judge.profile(final).at()))
    in_order = [
        traces.get(each.prompt.key) or _Trace(each, Candidates.of(each.prompt, []), judge.metric)
        for each in judge.gold
    ]
    lost: defaultdict[str | None, float] = defaultdict(float)
    for trace in in_order:
        for key, weight in trace.references.weights.items():
            if key not in trace.hits:
                lost[trace.dropped_by.get(key)] += weight
    total = validation.outcomes[:, TOTAL].sum() or 1.0
    best_cut, perfect = 100 * np.mean([trace.ceilings for trace in in_order], axis=0)
    recall = validation.outcomes[:, WEIGHT] / np.maximum(validation.outcomes[:, TOTAL], 1e-300)
    browsed = np.sort(np.argsort(recall, kind="stable")[:BROWSED]).tolist()
    return Losses(
        [judge.figures(judge.outcomes(stage)) for stage in outcomes],
        100 * lost[None] / total,
        {step_id: 100 * lost[step_id] / total for step_id in ids},
        best_cut,
        perfect,
        [in_order[at].entry(validation.outcomes[at].tolist()) for at in browsed],
    )


class _Trace:
    """What has become of one prompt's references so far."""

    def __init__(self, references: References, candidates: Candidates, metric: Metric) -> None:
        self.references, self.latest = references, candidates
        self.ceilings = ceilings_of(candidates, references, metric)
        self.hits: set[str] = set()
        self.dropped_by: dict[str, str] = {}

    def see(self, candidates: Candidates, step_id: str) -> None:
        hits = self.references.weights.keys() & candidates.keys
        self.dropped_by |= dict.fromkeys(self.hits - hits, step_id)
        self.latest, self.hits = candidates, hits

    def entry(self, outcome: Sequence[float]) -> dict[str, Any]:
        references, latest = self.references, self.latest
        text_of = dict(zip(references.weights, references.texts, strict=True))
        groups: dict[str, list[Any]] = {"hits": [], "dropped": [], "unoffered": []}
        shares = dict.fromkeys(groups, 0.0)
        for key, share in shares_of(references).items():
            group = (
                "hits" if key in self.hits else "dropped" if key in self.dropped_by else "unoffered"
            )
            step = [self.dropped_by[key]] if group == "dropped" else []
            groups[group].append([text_of[key], round(100 * share, 2), *step])
            shares[group] += share
        alarms = latest.keep(latest.weights_in(references) < 0)
        groups["alarms"] = [[text] for text in alarms.texts]
        return {
            "id": references.prompt.id,
            "text": references.prompt.text or latest.prompt.text,
            "flags": latest.flags,
            "kept": int(outcome[KEPT]),
            "precision": round(100 * outcome[HITS] / (outcome[KEPT] or 1), 2),
            "recall": round(100 * outcome[WEIGHT] / (outcome[TOTAL] or 1), 2),
            "value": round(100 * outcome[VALUE], 2),
            "dropped": round(100 * shares["dropped"], 2),
            "unoffered": round(100 * shares["unoffered"], 2),
            "groups": {name: [len(rows), rows[:SHOWN]] for name, rows in groups.items()},
        }
