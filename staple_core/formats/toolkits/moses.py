"""Moses' `id ||| text ||| features ||| total`, and the dialects of Marian and Nematus."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from staple_core.candidates import RESERVED_NAMES
from staple_core.errors import StapleError, excerpt
from staple_core.formats.base import ReadOptions
from staple_core.formats.source import Source
from staple_core.formats.toolkits.numbered import (
    RUN_LINES,
    Numbered,
    Part,
    cost_columns,
    log_probability,
    note_unknown_scores,
    numbers_in,
    token_count,
)

_SPAN_MARK = r"(?<!\S)\|\d+-\d+[^|]{0,500}\|(?!\S)"
_TAKEN = RESERVED_NAMES | {"score", "logprob", "length", "total", "confidence", "origin", "parent"}

Field = Sequence[str]
"""One field of each line in a run."""
Columns = dict[str, Sequence[float]]


class _TripleBars(Numbered):
    """Parses a prompt's lines by column, which is several times faster than line by line."""

    def columns(
        self, texts: Field, fields: Sequence[Field], line: int, source: Source, options: ReadOptions
    ) -> Columns:
        raise NotImplementedError

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        start = next((at for at, text in enumerate(source.head) if "|||" in text), 0)
        rows = (text.split("|||") for text in itertools.islice(source.texts(), start, None))
        line = start + 1
        for _, group in itertools.groupby(rows, lambda row: (row[0], len(row))):
            while run := list(itertools.islice(group, RUN_LINES)):
                if run[0] != [""]:
                    try:
                        yield self._part(run, line, source, options)
                    except StapleError:
                        # Either the lines differ in their features, or one of them is to be named.
                        for at, row in enumerate(run, line):
                            yield self._part([row], at, source, options)
                line += len(run)

    def _part(self, run: list[list[str]], line: int, source: Source, options: ReadOptions) -> Part:
        number = run[0][0].strip()
        if len(run[0]) < 3 or not number.isdecimal() or len(number) > 15:
            shown = excerpt("|||".join(run[0]))
            raise source.error(line, f"expected `id ||| text ||| scores`, not {shown}")
        _, padded, *fields = zip(*run, strict=True)
        texts = [self.words(text) if "|" in text else text.strip() for text in padded]
        return Part(
            int(number), line, "", texts, self.columns(texts, fields, line, source, options)
        )

    def words(self, text: str) -> str:
        """A hypothesis that has bars in it."""
        return text.strip()


class Moses(_TripleBars):
    name = "moses"
    missing_feature = 0.0  # sparse features are written only where they fire

    def recognises(self, source: Source) -> bool:
        return bool(_first_fields(source))

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        self._has_features = len(_first_fields(source)) > 1
        return super().parts(source, options)

    def words(self, text: str) -> str:
        return " ".join(re.sub(_SPAN_MARK, "", text).split())

    def columns(
        self, texts: Field, fields: Sequence[Field], line: int, source: Source, options: ReadOptions
    ) -> Columns:
        if self._has_features and len(fields) < 2:
            raise source.error(line, "the line has no total; is the file cut off?")
        return {
            **(_features(fields[0], line, source) if len(fields) > 1 else {}),
            "score": _numbers(fields[:2][-1], line, source),
            "length": list(map(token_count, texts)),
        }


class Marian(_TripleBars):
    name = "marian"

    def recognises(self, source: Source) -> bool:
        return any(field.startswith("F0=") for field in _first_fields(source))

    def columns(
        self, texts: Field, fields: Sequence[Field], line: int, source: Source, options: ReadOptions
    ) -> Columns:
        is_whole = len(fields) > 1 and "F0=" in fields[-2][0]
        columns = _features(fields[-2], line, source) if is_whole else {}
        names = itertools.takewhile(columns.__contains__, map("F{}".format, itertools.count()))
        models = [columns[name] for name in names]
        if not models:
            raise source.error(line, "expected `F0= score ||| total` at the end of the line")
        log_probability(max(map(max, models)), line, source)
        sums = list(map(sum, zip(*models, strict=True)))
        totals = _numbers(fields[-1], line, source)
        # The text may be decoded, so the model's own count of tokens is taken where it shows.
        word_scores = next((each for each in fields[:-2] if "WordScores=" in each[0]), None)
        if word_scores:
            lengths = [max(1, len(scores.split()) - 1) for scores in word_scores]
        else:
            lengths = list(map(max, map(token_count, texts), map(_divisor, sums, totals)))
        logprobs = [min(each / len(models), 0.0) for each in sums]
        return {**columns, "total": totals, "logprob": logprobs, "length": lengths}


class Nematus(_TripleBars):
    name = "nematus"

    def recognises(self, source: Source) -> bool:
        fields = _first_fields(source)
        is_cost = bool(fields) and re.fullmatch(r"\d[\d.eE+ -]*|-0\.0|nan|inf", fields[0])
        # With alignments, the source sentence follows; Moses would have its total there.
        return bool(is_cost) and (len(fields) == 1 or not re.fullmatch(r"[\d.e+-]+", fields[1]))

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        note_unknown_scores(source, options)
        return super().parts(source, options)

    def columns(
        self, texts: Field, fields: Sequence[Field], line: int, source: Source, options: ReadOptions
    ) -> Columns:
        models = _features(fields[0], line, source, unnamed="cost")
        if not models:
            raise source.error(line, "expected a cost at the end of the line")
        costs = [sum(each) / len(each) for each in zip(*models.values(), strict=True)]
        return {**models, **cost_columns(costs, texts, line, source, options)}


def _first_fields(source: Source) -> list[str]:
    """The fields after the text, in the first line that has any."""
    barred = (line for line in source.head if "|||" in line)
    line = next((line for line in barred if line.partition("|||")[0].strip().isdecimal()), "")
    return [field.strip() for field in line.split("|||")[2:]]


def _numbers(field: Field, line: int, source: Source) -> list[float]:
    numbers = numbers_in(" ".join(field), line, source)
    if len(numbers) != len(field):
        raise source.error(line, f"expected one score, not {excerpt(field[0].strip())}")
    return numbers


def _features(field: Field, line: int, source: Source, unnamed: str = "feature") -> Columns:
    """`lm: -3 -4 w= 2` as the columns `lm.1`, `lm.2` and `w`. The lines must be laid out alike."""
    rows = list(map(str.split, field))
    if len(set(map(len, rows))) > 1:
        raise source.error(line, "the lines differ in their features")
    groups: dict[str, list[list[float]]] = {}
    name = unnamed
    for tokens in zip(*rows, strict=True):
        if tokens[0][-1] in "=:" and len(set(tokens)) == 1:
            name = f"feature.{tokens[0][:-1]}" if tokens[0][:-1] in _TAKEN else tokens[0][:-1]
        else:
            groups.setdefault(name, []).append(_numbers(tokens, line, source))
    return {
        f"{name}.{at}" if len(group) > 1 else name: values
        for name, group in groups.items()
        for at, values in enumerate(group, 1)
    }


def _divisor(logprob: float, total: float) -> int:
    """The length that a total was divided by, if it was divided by a whole number; else 0."""
    ratio = logprob / total if total else math.inf
    return round(ratio) if 1 < ratio < 1e4 and abs(ratio - round(ratio)) < 5e-5 * ratio else 0
