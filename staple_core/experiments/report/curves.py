"""The metric as one parameter changes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from staple_core.errors import StapleError
from staple_core.experiments.bench import Bench
from staple_core.experiments.runner import Links, gate_of, must_fit, swept_cut
from staple_core.experiments.search import Knob, Search, value_of
from staple_core.experiments.sweep import Scale, Sweep
from staple_core.experiments.validation import limit_parameter, opened, tunable_parameters

POINTS = 200


class Curve(NamedTuple):
    name: str
    points: list[tuple[Any, float]]
    """Values of the parameter, each with the metric from 0 to 100."""
    own: Any
    """The chain's value."""
    retuned: str | None
    """The last cut, if it is tuned anew for each point."""


def curves(bench: Bench, declared: Links, settled: Links) -> Iterator[Curve]:
    """A curve for each `auto` parameter, and each other tunable one that needs no refitting."""
    for position, link in enumerate(declared):
        is_cheap = not any(map(must_fit, declared[position + 1 :])) and link.id != gate_of(declared)
        names = limit_parameter(link) if must_fit(link) else tunable_parameters(link)
        names = [name for name in names if is_cheap and name not in link.fixed]
        for name in dict.fromkeys([*names, *sorted(link.auto)]):
            try:
                curve = _curve(bench, settled, Knob(position, name))
            except StapleError:
                continue  # Some value does not suit these lists; the chain's own does.
            if len(curve.points) > 1:
                yield curve


def _curve(bench: Bench, settled: Links, knob: Knob) -> Curve:
    links = [*settled[:-1], *opened(settled[-1:], limit_parameter)]
    link = links[knob.position]
    links[knob.position] = attrs.evolve(link, auto=link.auto | {knob.name})
    search, scale = Search(bench, tuple(links)), 100 / len(bench.judge.gold)
    name, own, cut = f"{link.id}.{knob.name}", value_of(settled, knob), swept_cut(search.start)
    if knob != search.swept or cut is None:
        trials = search.line(search.trial(search.start, None), knob, None)
        points = {value_of(each.links, knob): scale * each.peak.merit for each in trials}
        points[own] = scale * search.trial(search.start, None).peak.merit
        return Curve(name, list(points.items()), own, links[-1].id if search.swept else None)
    profiles = [each for fold in bench.folds for each in bench.profiles(search.start, None, fold)]
    sweep, values = Sweep(profiles, bench.judge), Scale(cut)
    if not len(sweep.limits):
        return Curve(name, [], own, None)
    merits = scale * sweep.merits()
    # The far tail, where nearly all is kept, would squeeze the peak into a corner.
    at_own = max(0, int(sweep.limits.searchsorted(values.limit(own), "right")) - 1)
    end = max(at_own, *np.flatnonzero(merits >= 0.5 * merits.max())[-1:])
    even = np.linspace(sweep.limits[0], sweep.limits[end], POINTS)
    rows = {*(sweep.limits.searchsorted(even, "right") - 1), int(merits.argmax())}
    shown = {values.value(sweep.limits[row]): float(merits[row]) for row in rows}
    return Curve(name, list((shown | {own: float(merits[at_own])}).items()), own, None)
