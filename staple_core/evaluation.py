"""Score predictions against gold through a metric plugin."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from staple_core.candidates import Candidates, Column
from staple_core.errors import StapleError
from staple_core.prompt import Prompt
from staple_core.references import Gold, References
from staple_core.registry import Registry

log = logging.getLogger("staple")

DEFAULT_METRIC = "weighted-f1"


class Metric:
    """A value from 0 to 1 for each prompt, higher being better. Set `name` and write `value`."""

    name: ClassVar[str]

    def value(self, candidates: Candidates, references: References) -> float:
        raise NotImplementedError

    @property
    def headline(self) -> str:
        """The name of the figure that is the mean of `value`."""
        return self.name.replace("-", "_")

    def counts(self, candidates: Candidates, references: References) -> Sequence[float]:
        """All that `figures` needs to know of one prompt, starting with its `value`."""
        return (self.value(candidates, references),)

    def figures(self, counts: NDArray[np.float64]) -> dict[str, float]:
        """Named figures from 0 to 100, given a row of `counts` for each gold prompt."""
        return {self.headline: 100 * float(counts[:, 0].mean())}

    def curve(
        self, candidates: Candidates, references: References, order: NDArray[np.intp]
    ) -> Column:
        """The values of keeping the first 0, 1, 2… rows of `order`. Override it for speed."""
        kept = (candidates.keep(order[:count]) for count in range(len(order) + 1))
        return np.array([self.value(part, references) for part in kept])


class Matcher:
    """Pairs lists with their references, and keeps count of what finds no partner."""

    def __init__(self, gold: Gold) -> None:
        self.gold = gold
        self._fingerprints: dict[str, int] = {}
        self._strangers = 0
        self._first: Prompt | None = None

    def match(self, candidates: Candidates) -> References | None:
        """The list's references; None if it has none, or if it has come before."""
        self._first = self._first or candidates.prompt
        references = self.gold.get(candidates.prompt)
        if references is None:
            self._strangers += 1
            return None
        key, fingerprint = candidates.prompt.key, sum(map(hash, candidates.keys))
        is_new = key not in self._fingerprints
        if self._fingerprints.setdefault(key, fingerprint) != fingerprint:
            raise StapleError(
                f"{candidates.prompt} comes twice, with different translations; "
                "join them into one list"
            )
        return references if is_new else None

    def matched(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        """The lists that have references, each once. It is an error if there is none."""
        yield from (candidates for candidates in lists if self.match(candidates) is not None)
        self.check_overlap()

    def check_overlap(self) -> None:
        if not self._fingerprints:
            raise no_common_id(self.gold, self._first)

    def log_coverage(self, prefix: str = "") -> None:
        """Say how far the predictions and the gold fail to cover each other."""
        if missing := len(self.gold) - len(self._fingerprints):
            total = len(self.gold)
            log.warning(
                f"{prefix}{missing} of {total} gold prompts have no prediction and count as 0"
            )
        if self._strangers:
            log.warning(
                f"{prefix}{self._strangers} prompts are not in the gold and were not scored"
            )


class Evaluation(Matcher):
    """Scores lists as they stream by. A gold prompt that never comes counts as an empty list."""

    def __init__(self, gold: Gold, metric: Metric | str = DEFAULT_METRIC) -> None:
        super().__init__(gold)
        self.metric = Registry().metric(metric) if isinstance(metric, str) else metric
        self._counts: dict[str, Sequence[float]] = {}

    def add(self, candidates: Candidates) -> None:
        references = self.match(candidates)
        if references is not None:
            self._counts[candidates.prompt.key] = self.metric.counts(candidates, references)

    def watch(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        """Pass the lists on, scoring each. It is an error if none of them is in the gold."""
        for candidates in lists:
            self.add(candidates)
            yield candidates
        self.check_overlap()

    def counts(self) -> NDArray[np.float64]:
        """The metric's counts for each gold prompt, in the gold's order. Column 0 is its value."""
        return np.array(
            [
                self._counts.get(references.prompt.key)
                or self.metric.counts(Candidates.of(references.prompt, []), references)
                for references in self.gold
            ],
            np.float64,
        )

    def figures(self) -> dict[str, float]:
        return self.metric.figures(self.counts())


def evaluate(
    lists: Iterable[Candidates], gold: Gold, metric: Metric | str = DEFAULT_METRIC
) -> dict[str, float]:
    """The metric's figures, from 0 to 100, over all prompts of the gold."""
    evaluation = Evaluation(gold, metric)
    for _ in evaluation.watch(lists):
        pass
    evaluation.log_coverage()
    return evaluation.figures()


def no_common_id(gold: Gold, example: Prompt | None) -> StapleError:
    ours = f"the input has {example.id}" if example else "the input is empty"
    theirs = f", the gold {gold.prompts[0].id}" if gold else ""
    hint = "; give --prompts to name numbered lists" if example and example.id.isdigit() else ""
    return StapleError(f"no prompt id in common with {gold.name}: {ours}{theirs}{hint}")
