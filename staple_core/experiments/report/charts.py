"""Where a chart's points and ticks go. The template draws them as SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from staple_core.chain import spell
from staple_core.experiments.report.curves import Curve
from staple_core.experiments.systems import System

LEFT, RIGHT, TOP, BOTTOM = 44, 350, 16, 176


class Axis:
    """Maps values onto the stretch from `start` to `end`, with round ticks around them."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        low, high = (low, high) if high - low > 1e-9 else (low - 1, high + 1)
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 6)
        if all(isinstance(value, int) for value in values):
            step = max(step, 1)
        marks = [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self._low, self._start = marks[0], start
        self._factor = (end - start) / (marks[-1] - marks[0])
        self.ticks = [(self(mark), f"{mark:z.6g}") for mark in marks]

    def __call__(self, value: float) -> float:
        return round(self._start + (value - self._low) * self._factor, 1)


class Chart(NamedTuple):
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    line: str
    marks: Sequence[tuple[float, float, str]]
    """Points that get a dot, each with its label."""


def curve_chart(curve: Curve) -> Chart:
    heights = dict(curve.points)
    y = Axis(list(heights.values()), BOTTOM, TOP)
    if all(type(value) is int and value > 0 for value in heights) and max(heights) > 100:
        # Counts matter by their ratios.
        x = Axis([0, math.ceil(math.log10(max(heights)))], LEFT, RIGHT)
        places = {value: x(math.log10(value)) for value in sorted(heights)}
        ticks = [(place, f"{10 ** int(power):,}") for place, power in x.ticks]
    elif all(type(value) in (int, float) and math.isfinite(value) for value in heights):
        x = Axis(list(heights), LEFT, RIGHT)
        places, ticks = {value: x(value) for value in sorted(heights)}, x.ticks
    else:
        width = (RIGHT - LEFT) / len(heights)
        places = {value: round(LEFT + (at + 0.5) * width, 1) for at, value in enumerate(heights)}
        ticks = [(place, spell(value)) for value, place in places.items()]
    line = " ".join(f"{place},{y(heights[value])}" for value, place in places.items())
    own = heights[curve.own]
    mark = (places[curve.own], y(own), f"{spell(curve.own)}: {own:.2f}")
    return Chart(ticks, y.ticks, line, [mark])


def systems_chart(systems: Sequence[System], headline: str) -> Chart:
    points = [(each.bleu, each.tuning.figures[headline], each.name) for each in systems]
    x = Axis([point[0] for point in points], LEFT, RIGHT)
    y = Axis([point[1] for point in points], BOTTOM, TOP)
    return Chart(x.ticks, y.ticks, "", [(x(bleu), y(value), name) for bleu, value, name in points])
