"""Weights as people write them: shares, counts or percentages, with a point or a comma."""

import math
import re
from collections.abc import Sequence

import msgspec

from staple_core.errors import excerpt
from staple_core.formats.source import Place, Source

_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
_decode_numbers = msgspec.json.Decoder(list[float]).decode


def number_in(text: str) -> float | None:
    """The number that a cell holds, if it holds one. A single comma is a decimal mark."""
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    digits = text.strip().removesuffix("%").strip().replace("−", "-")
    if re.fullmatch(_GROUPED % r"[\s'’]" + r"(?:[.,]\d+)?", digits):
        digits = re.sub(r"[\s'’]", "", digits)
    elif digits.count(",") + digits.count(".") > 1:
        if re.fullmatch(_GROUPED % "," + r"(?:\.\d+)?", digits):
            digits = digits.replace(",", "")
        elif re.fullmatch(_GROUPED % r"\." + r"(?:,\d+)?", digits):
            digits = digits.replace(".", "")
    try:
        return float(digits.replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        return None


def read_weights(cells: Sequence[str], places: Sequence[Place], source: Source) -> list[float]:
    """The weights of one prompt's translations."""
    try:
        # The usual spelling is JSON's, whose parser is several times faster than `float`.
        weights = _decode_numbers(f"[{', '.join(cells)}]")
    except msgspec.DecodeError:
        weights = []
    if len(weights) != len(cells):
        weights = [-1.0 if (number := number_in(cell)) is None else number for cell in cells]
        _refuse_two_readings([cell.strip() for cell in cells], places, source)
    if min(weights) >= 0 and 0 < sum(weights) < math.inf:
        return weights
    for cell, place, weight in zip(cells, places, weights, strict=True):
        if not 0 <= weight < math.inf:
            raise source.error(place, f"a weight is a number from 0 up, not {excerpt(cell)}")
    fault = "too large to add up" if any(weights) else "all 0; at least one must be above 0"
    raise source.error(places[0], f"this prompt's weights are {fault}")


def _refuse_two_readings(cells: Sequence[str], places: Sequence[Place], source: Source) -> None:
    grouped = [cell for cell in cells if re.fullmatch(_GROUPED % ",", cell)]
    others = set(cells).difference(grouped)
    is_among_counts = bool(others) and not any("," in cell for cell in others)
    has_percentages = any("%" in cell for cell in cells)
    for cell, place in zip(cells, places, strict=True):
        if is_among_counts and cell.count(",") == 1 and cell not in others:
            raise source.error(
                place,
                f"the comma in the weight {cell} may mark thousands or decimals; "
                f"write {cell.replace(',', '')} or {cell.replace(',', '.')}",
            )
        if has_percentages and "%" not in cell and (number_in(cell) or 0) > 1:
            raise source.error(
                place, f"the weight {excerpt(cell)} stands among percentages; write it as one too"
            )
