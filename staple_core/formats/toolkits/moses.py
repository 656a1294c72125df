"""Moses' `id ||| text ||| features ||| total`, and the dialects of Marian and Nematus."""

import math
import re
from collections.abc import Iterator

from staple_core.candidates import RESERVED_NAMES
from staple_core.errors import excerpt
from staple_core.formats.base import ReadOptions
from staple_core.formats.source import Source
from staple_core.formats.toolkits.numbered import (
    Hypothesis,
    Numbered,
    cost_columns,
    log_probability,
    note_unknown_scores,
    numbers_in,
    token_count,
)

_TAKEN = RESERVED_NAMES | {"score", "logprob", "length", "total", "confidence", "origin", "parent"}


def _first_fields(source: Source) -> list[str]:
    """The fields after the text, in the first line that has any."""
    barred = (line for line in source.head if "|||" in line)
    line = next((line for line in barred if line.partition("|||")[0].strip().isdecimal()), "")
    return [field.strip() for field in line.split("|||")[2:]]


def _lines(source: Source) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each hypothesis' number, line and text, and its other fields."""
    start = next((at for at, text in enumerate(source.head, 1) if "|||" in text), 0)
    for line, text in source.lines():
        if text and line >= start:
            fields = text.split("|||")
            number = fields[0].strip()
            if len(fields) < 3 or not number.isdecimal() or len(number) > 15:
                raise source.error(line, f"expected `id ||| text ||| scores`, not {excerpt(text)}")
            yield int(number), line, fields[1].strip(), fields[2:]


def _features(field: str, line: int, source: Source) -> dict[str, float]:
    """`lm: -3 -4 w= 2` as the columns `lm.1`, `lm.2` and `w`."""
    groups: dict[str, list[float]] = {}
    values = None
    try:
        for token in field.split():
            if token[-1] in "=:":
                name = token[:-1]
                values = groups.setdefault(f"feature.{name}" if name in _TAKEN else name, [])
            else:
                values = groups.setdefault("feature", []) if values is None else values
                values.append(float(token))
    except ValueError:
        raise source.error(
            line, f"expected a feature's name or value, not {excerpt(token)}"
        ) from None
    features = {}
    for name, values in groups.items():
        if len(values) == 1:
            features[name] = values[0]
        else:
            features.update({f"{name}.{at}": value for at, value in enumerate(values, 1)})
    if not math.isfinite(sum(features.values())):
        raise source.error(line, f"a feature is NaN or infinite: {excerpt(field.strip())}")
    return features


class Moses(Numbered):
    name = "moses"
    missing_feature = 0.0  # sparse features are written only where they fire

    def recognises(self, source: Source) -> bool:
        return bool(_first_fields(source))

    def hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        width = min(2, len(_first_fields(source)))
        for number, line, text, fields in _lines(source):
            if len(fields) < width:
                raise source.error(line, "the line has no total; is the file cut off?")
            if "|" in text:
                text = " ".join(re.sub(r"(?<!\S)\|\d+-\d+[^|\n]{0,500}\|(?!\S)", "", text).split())
            columns = _features(fields[0], line, source) if len(fields) > 1 else {}
            columns["score"] = numbers_in(fields[:2][-1], line, source)[0]
            columns["length"] = token_count(text)
            yield Hypothesis(number, line, text, columns)


class Marian(Numbered):
    name = "marian"

    def recognises(self, source: Source) -> bool:
        return any(field.startswith("F0=") for field in _first_fields(source))

    def hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        for number, line, text, fields in _lines(source):
            if len(fields) < 2 or "F0=" not in fields[-2]:
                raise source.error(line, "expected `F0= score ||| total` at the end of the line")
            columns = _features(fields[-2], line, source)
            models = []
            while (name := f"F{len(models)}") in columns:
                models.append(log_probability(columns[name], line, source))
            if not models:
                raise source.error(line, "expected one number after `F0=`")
            total = columns["total"] = numbers_in(fields[-1], line, source)[0]
            columns["logprob"] = sum(models) / len(models)
            columns["length"] = _length(text, fields, sum(models) / total if total else 0)
            yield Hypothesis(number, line, text, columns)


def _length(text: str, fields: list[str], divisor: float) -> int:
    """The model's own count of tokens where the line shows it, as the text may be decoded."""
    for field in fields[:-2]:
        if "WordScores=" in field:
            return max(1, len(field.split()) - 1)
    is_length = 0 < divisor < 1e4 and abs(divisor - round(divisor)) < 5e-5 * divisor
    return max(token_count(text), round(divisor) if is_length else 0)


class Nematus(Numbered):
    name = "nematus"

    def recognises(self, source: Source) -> bool:
        fields = _first_fields(source)
        is_cost = bool(fields) and re.fullmatch(r"\d[\d.eE+ -]*|-0\.0|nan|inf", fields[0])
        # With alignments, the source sentence follows; Moses would have its total there.
        return bool(is_cost) and (len(fields) == 1 or not re.fullmatch(r"[\d.e+-]+", fields[1]))

    def hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        note_unknown_scores(source, options)
        for number, line, text, fields in _lines(source):
            costs = numbers_in(fields[0], line, source)
            columns = cost_columns(sum(costs) / len(costs), text, line, source, options)
            if len(costs) > 1:
                columns |= {f"cost.{at}": cost for at, cost in enumerate(costs, 1)}
            yield Hypothesis(number, line, text, columns)
