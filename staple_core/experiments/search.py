"""Search a chain's open parameters jointly.

Every setting that is tried gets the best value of the last cut, exactly. Small grids are tried
whole; otherwise each parameter is searched in turn until none gains.
"""

import itertools
import math
import typing
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.chain import Link
from staple_core.errors import StapleError
from staple_core.experiments.bench import Bench, View
from staple_core.experiments.runner import (
    Key,
    Links,
    key_of_links,
    measures,
    must_fit,
    swept_cut,
    with_values,
)
from staple_core.experiments.sweep import Peak, Scale, Sweep, follow
from staple_core.parameters import parameters_of
from staple_core.step import Cut

WHOLE_GRID_ROWS = 60_000_000
"""A grid is tried whole if that passes no more rows than this. Each prompt counts as 200 more."""
MAX_ROUNDS = 4
PATIENCE = 3
"""How many looser values of a cut may fail to gain, where later steps pay dearly for each row."""
_FACTORS = (0, 0.1, 0.25, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5, 10)
_SHARES = (0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 1.0)


class Knob(NamedTuple):
    """An open parameter of the link at `position`."""

    position: int
    name: str


class Trial(NamedTuple):
    """A chain with values for all but a last cut, and that cut's best."""

    links: Links
    peak: Peak

    @property
    def settled(self) -> Links:
        """The links with every value set."""
        cut = swept_cut(self.links)
        if cut is None:
            return self.links
        value = getattr(cut, cut.parameter) if self.peak.value is None else self.peak.value
        return turned(self.links, Knob(len(self.links) - 1, cut.parameter), value)


class Search:
    def __init__(self, bench: Bench, links: Links) -> None:
        self._bench = bench
        self.knobs = [Knob(at, name) for at, link in enumerate(links) for name in sorted(link.auto)]
        cut = swept_cut(links)
        self.swept = None if cut is None else Knob(len(links) - 1, cut.parameter)
        self._scale = None if cut is None else Scale(cut)
        self._stepped = [knob for knob in self.knobs if knob != self.swept]
        self._grids = {
            knob: grid_of(links[knob.position], knob.name)
            for knob in self._stepped
            if not _is_limit(links, knob)
        }
        self.start = links
        for knob in self._stepped:
            self.start = turned(self.start, knob, value_of(links, knob))
        self._learns = any(map(must_fit, links))
        self._peaks: dict[tuple[Key, View], Peak] = {}

    def best(self, view: View) -> Trial:
        """The best setting on all folds but `view`. Of equally good ones, the first."""
        if not self.knobs:
            return Trial(self.start, Peak(math.nan, None))
        self._bench.training(view)
        best = self.trial(self.start, view)
        rows = self._bench.rows + 200 * len(self._bench.prompts)
        size = math.prod(map(len, self._grids.values()))
        if len(self._grids) > 1 and not self._learns and size * rows <= WHOLE_GRID_ROWS:
            best = _best_of([best, *(self.trial(links, view) for links in self._whole_grid())])
        unchanged = 0
        for knob in self._stepped * MAX_ROUNDS:
            new = _best_of([best, *self.line(best, knob, view)])
            best, unchanged = new, unchanged + 1 if new is best else 1
            if unchanged == len(self._stepped):
                break
        return best

    def line(self, around: Trial, knob: Knob, view: View) -> list[Trial]:
        """Trials of other values of one parameter."""
        if knob not in self._grids:
            return self._line_of_cut(around, knob, view)
        return [self.trial(turned(around.links, knob, each), view) for each in self._grids[knob]]

    def trial(self, links: Links, view: View) -> Trial:
        key = key_of_links(links)
        if (key, view) not in self._peaks:
            # Unless a step learns, the outcomes are the same in all views.
            views = [view] if self._learns else [None, *self._bench.folds]
            folds = self._bench.training(view) if self._learns else self._bench.folds
            parts = [self._bench.profiles(links, view, fold) for fold in folds]
            sweep = Sweep(list(itertools.chain(*parts)), self._bench.judge)
            fold_of = np.repeat(folds, [len(part) for part in parts])
            for each in views:
                self._peaks[key, each] = sweep.peak(self._scale, fold_of != each)
        return Trial(links, self._peaks[key, view])

    def edges(self, best: Trial) -> dict[Knob, str]:
        """The parameters whose best value is the first or last that was tried, and which."""
        edges: dict[Knob, str] = {}
        if self.swept and best.peak.edge:
            edges[self.swept] = best.peak.edge
        for knob in self._stepped:
            value, step = value_of(best.links, knob), best.links[knob.position].step
            if isinstance(step, Cut) and knob not in self._grids:
                ladder, limit = self._ladder(best.links, knob, None), Scale(step).limit(value)
                if ladder and not ladder[0] < limit < ladder[-1]:
                    edges[knob] = "loosest" if limit >= ladder[-1] else "tightest"
            elif len(grid := self._grids[knob]) > 2 and all(map(_is_number, grid)):
                ends = {min(grid): "lowest", max(grid): "highest"}
                edges |= {knob: ends[value]} if value in ends else {}
        return edges

    def _whole_grid(self) -> Iterable[Links]:
        for values in itertools.product(*self._grids.values()):
            links = self.start
            for knob, value in zip(self._grids, values, strict=True):
                links = turned(links, knob, value)
            yield links

    def _line_of_cut(self, around: Trial, knob: Knob, view: View) -> list[Trial]:
        """A cut that other steps follow: a ladder of values, then an exact sweep, checked."""
        cut, later = around.links[knob.position].step, around.links[knob.position + 1 :]
        assert isinstance(cut, Cut)
        scale, trials = Scale(cut), list[Trial]()
        is_costly = any(measures(link) or must_fit(link) for link in later)
        for limit in self._ladder(around.links, knob, view):
            trials.append(self.trial(turned(around.links, knob, scale.value(limit)), view))
            if is_costly and all(_best_of(trials) is not each for each in trials[-PATIENCE:]):
                break
        if not trials or any(map(must_fit, later)):
            return trials
        # The sweep is right if the later steps treat a row the same whichever others are cut.
        loose = turned(_best_of([around, *trials]).settled, knob, value_of(trials[-1].links, knob))
        profiles = []
        for fold in self._bench.training(view):
            outputs = self._bench.lists(loose, view, fold)
            pairs = self._limits(loose, knob, view, fold)
            for (before, limits), after in zip(pairs, outputs, strict=True):
                final = after.with_given()
                profiles.append(self._bench.judge.profile(final, follow(limits, before, final)))
        value = Sweep(profiles, self._bench.judge).peak(scale).value
        if value is not None:
            trials.append(self.trial(turned(around.links, knob, value), view))
        return trials

    def _limits(
        self, links: Links, knob: Knob, view: View, fold: int
    ) -> list[tuple[Candidates, Column]]:
        cut = self._bench.ready(links[: knob.position + 1], view, fold)
        return self._bench.runner.limits(cut, self._bench.lists(links[: knob.position], view, fold))

    def _ladder(self, links: Links, knob: Knob, view: View) -> list[float]:
        """Rising limits that keep 1, 2, 4… rows a prompt, and then ever more of all rows."""
        cut = links[knob.position].step
        assert isinstance(cut, Cut)
        learns = any(map(must_fit, links[: knob.position + 1]))
        folds = self._bench.training(view) if learns else self._bench.folds
        parts = [part for fold in folds for _, part in self._limits(links, knob, view, fold)]
        limits = np.concatenate(parts)
        limits = np.sort(limits[np.isfinite(limits)])
        if not len(limits):
            return []
        counts = [1, *(len(parts) << power for power in range(20))]
        counts += [math.ceil(share * len(limits)) for share in _SHARES]
        scale, rungs = Scale(cut), set()
        for low in {float(limits[count - 1]) for count in counts if count <= len(limits)}:
            above = limits[limits.searchsorted(low, "right") :]
            rungs.add(scale.limit(scale.between(low, float(above[0]) if len(above) else np.inf)))
        return sorted(rungs)


def grid_of(link: Link, name: str) -> list[Any]:
    """The values to try: the parameter's `sweep`, all of few choices, or some around its own."""
    parameter, own = parameters_of(type(link.step))[name], getattr(link.step, name)
    values: Sequence[Any]
    if parameter.sweep:
        values = [
            own,
            *(each.item() if isinstance(each, np.generic) else each for each in parameter.sweep),
        ]
    elif parameter.type is bool:
        values = [False, True]
    elif typing.get_origin(parameter.type) is Literal:
        values = typing.get_args(parameter.type)
    elif _is_number(own) and math.isfinite(own):
        values = [float(f"{factor * (own or 1):.3g}") for factor in _FACTORS]
        values = [own, *(values if own else [*values, *(-value for value in values)])]
        values = [round(value) for value in values] if parameter.is_whole else values
    else:
        raise StapleError(
            f"step {link.id}: {name} cannot be `auto`, as its `param` has no `sweep` of values"
        )
    return [
        value
        for number, value in enumerate(values)
        if value not in values[:number] and _is_allowed(link, name, value)
    ]


def value_of(links: Links, knob: Knob) -> Any:
    return getattr(links[knob.position].step, knob.name)


def turned(links: Links, knob: Knob, value: Any) -> Links:
    link = with_values(links[knob.position], **{knob.name: value})
    return (*links[: knob.position], link, *links[knob.position + 1 :])


def _best_of(trials: Iterable[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.peak.merit)


def _is_limit(links: Links, knob: Knob) -> bool:
    step = links[knob.position].step
    return isinstance(step, Cut) and step.parameter == knob.name


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_allowed(link: Link, name: str, value: Any) -> bool:
    try:
        with_values(link, **{name: value})
    except (ValueError, TypeError, StapleError):
        return False
    return True
