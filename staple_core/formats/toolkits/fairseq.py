"""The output of fairseq-generate and fairseq-interactive."""

import itertools
import logging
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.errors import excerpt
from staple_core.formats.base import UNKNOWN_BASE, UNKNOWN_BASE_COLUMN, ReadOptions
from staple_core.formats.source import Source
from staple_core.formats.toolkits.numbered import (
    RUN_LINES,
    Numbered,
    Part,
    log_probability,
    numbers_in,
)
from staple_core.prompt import Prompt

log = logging.getLogger("staple")

_LINE = r"([SHDP])-(\d{1,15})(?:\t(.*)|$)"
_NATS = {"e": 1.0, "2": math.log(2)}
_P_ROUNDING = 5.1e-5


class Hypothesis(NamedTuple):
    number: int
    line: int
    text: str
    columns: dict[str, float]
    echo: str


class Fairseq(Numbered):
    name = "fairseq"
    usual_first_id = 0

    def __init__(self) -> None:
        self._has_d_lines = False

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        hypotheses = self._hypotheses(source, options)
        for number, group in itertools.groupby(hypotheses, lambda each: each.number):
            while run := list(itertools.islice(group, RUN_LINES)):
                names = ("H", "P", "length") if any("P" in each.columns for each in run) else ("H",)
                table = {name: [each.columns.get(name) for each in run] for name in names}
                yield Part(number, run[0].line, run[0].echo, [each.text for each in run], table)

    def _hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        echoes: dict[int, str] = {}
        last: Hypothesis | None = None
        last_kind, match_line = "", re.compile(_LINE).match
        for line, text in source.lines():
            if (match := match_line(text)) is None:
                if re.match(r"[HDP]-\d+ ", text):
                    raise source.error(line, f"expected tabs between the fields of {excerpt(text)}")
                continue
            kind, number, rest = match[1], int(match[2]), match[3] or ""
            if kind == "S":
                echoes[number] = rest
            elif kind == "P":
                if last is None or last.number != number or last_kind == "P":
                    raise source.error(line, "this P- line does not follow its H- line")
                _add_tokens(last.columns, numbers_in(rest, line, source), line, source)
            else:
                score, _, words = rest.partition("\t")
                self._has_d_lines |= kind == "D"
                if kind == "D" and last_kind == "H" and last and last.number == number:
                    last = Hypothesis(number, last.line, words.strip(), last.columns, last.echo)
                else:
                    if last:
                        yield last
                    mean = log_probability(numbers_in(score, line, source)[0], line, source)
                    echo = echoes.pop(number, "")
                    last = Hypothesis(number, line, words.strip(), {"H": mean}, echo)
            last_kind = kind
        if last:
            yield last
        if self._has_d_lines and options.log_base == "e":
            log.info(
                "%s has D- lines, so it is read in base 2 whatever --log-base says", source.name
            )

    def candidates(
        self,
        prompt: Prompt,
        texts: list[str],
        columns: dict[str, Column],
        source: Source,
        options: ReadOptions,
    ) -> Candidates:
        # Without P- lines there is no length, and so no sum.
        name, values = (
            ("logprob", columns.pop("P"))
            if "P" in columns
            else ("score", columns.get("H", np.empty(0)))
        )
        if np.isnan(values).any():
            raise source.error(source.place, "a hypothesis has no P- line; is the file cut off?")

        def in_base(base: str) -> Candidates:
            return Candidates.of(prompt, texts, {**columns, name: np.multiply(values, _NATS[base])})

        if base := "2" if self._has_d_lines else options.log_base:
            return in_base(base)
        natural = in_base("e")
        # Even the order can depend on the base, where probabilities of equal keys add.
        if not options.only_order or natural.keys != in_base("2").keys:
            raise source.error(None, UNKNOWN_BASE)
        others = {column: natural[column] for column in columns}
        return Candidates.of(prompt, natural.texts, {**others, UNKNOWN_BASE_COLUMN: natural.score})


def _add_tokens(columns: dict[str, float], tokens: list[float], line: int, source: Source) -> None:
    log_probability(max(tokens), line, source)
    # H- has more digits than P-, but is their mean only with the default length penalty.
    total, exact = min(sum(tokens), 0.0), columns["H"] * len(tokens)
    columns["P"] = exact if abs(exact - total) <= _P_ROUNDING * len(tokens) else total
    columns["length"] = len(tokens)
