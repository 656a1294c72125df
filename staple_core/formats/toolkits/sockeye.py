"""Sockeye's JSON output."""

import json
import math
from collections.abc import Iterator

from staple_core.formats.base import ReadOptions
from staple_core.formats.source import Source, one_line
from staple_core.formats.toolkits.numbered import (
    Numbered,
    Part,
    cost_columns,
    note_unknown_scores,
)

_FAULTS = (ValueError, TypeError, LookupError, OverflowError, RecursionError)


class Sockeye(Numbered):
    name = "sockeye"
    usual_first_id = 1

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        note_unknown_scores(source, options)
        lines = ((line, text) for line, text in source.lines() if text)
        for position, (line, text) in enumerate(lines, 1):
            try:
                number, echo, pairs = _parse(text, position)
            except _FAULTS as error:
                raise source.error(
                    line, f"expected JSON with `translations` and as many `scores` ({error})"
                ) from None
            texts, costs = [text for text, _ in pairs], [cost for _, cost in pairs]
            if not math.isfinite(sum(costs)):
                raise source.error(line, f"{sum(costs)} is no score")
            columns = cost_columns(costs, texts, line, source, options) if pairs else {}
            yield Part(number, line, echo, texts, columns)


def _parse(text: str, position: int) -> tuple[int, str, list[tuple[str, float]]]:
    # Unlike msgspec, json reads the Infinity that an empty input line gets.
    record = dict(json.loads(text))
    texts = record["translations"] if "translations" in record else [record["translation"]]
    texts = list(map(_text, texts if isinstance(texts, list) else [texts]))
    pairs = []
    if any(texts):
        scores = record["scores"] if "scores" in record else [record["score"]]
        if len(scores) == 1 < len(texts):
            scores = scores[0]
        # With target factors, a hypothesis has several scores, and the first is its own.
        costs = [float(score[0] if isinstance(score, list) else score) for score in scores]
        pairs = [pair for pair in zip(texts, costs, strict=True) if pair[0]]
    number = int(record.get("sentence_id", position))
    return number, _text(record.get("text", "")), pairs


def _text(string: str) -> str:
    # Encoding refuses half of a surrogate pair, which JSON can spell.
    return one_line(str.encode(string).decode())
