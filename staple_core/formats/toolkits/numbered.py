"""What the toolkits' files have in common: hypotheses under the number of their prompt."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.errors import excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.limits import MAX_CANDIDATES, MAX_FEATURES, TOO_MANY_CANDIDATES
from staple_core.formats.matching import check_echo, first_number
from staple_core.formats.source import Source
from staple_core.formats.spool import Spool
from staple_core.formats.toolkits.detokenize import detokenize, join_subwords, tokenisation_sign
from staple_core.prompt import Prompt

log = logging.getLogger("staple")

ROUNDING = 1e-3
"""How far above 0 a toolkit's arithmetic may put a log-probability."""


class Hypothesis(NamedTuple):
    number: int
    line: int
    text: str
    columns: dict[str, float]
    echo: str = ""
    """The prompt as the file repeats it, if it does."""


class _Part(NamedTuple):
    """Consecutive hypotheses of one prompt, by column."""

    line: int
    echo: str
    texts: list[str]
    columns: dict[str, list[float | None]]


class Numbered(Format):
    """A subclass parses hypotheses. They may come in any order, and leave sorted by number."""

    usual_first_id: ClassVar[int | None] = None
    missing_feature: ClassVar[float] = math.nan

    def hypotheses(self, source: Source, options: ReadOptions) -> Iterator[Hypothesis]:
        raise NotImplementedError

    def candidates(
        self,
        prompt: Prompt,
        texts: list[str],
        columns: dict[str, Column],
        source: Source,
        options: ReadOptions,
    ) -> Candidates:
        """One prompt's list, once the whole file has been seen."""
        return Candidates.of(prompt, texts, columns)

    def read_lists(self, source: Source, options: ReadOptions) -> Iterator[Candidates]:
        positions: dict[int, list[int]] = {}
        names: dict[str, None] = {}
        votes = 0
        with Spool(_Part) as spool:
            for number, run in itertools.groupby(self.hypotheses(source, options), lambda h: h[0]):
                part = _part(list(itertools.islice(run, MAX_CANDIDATES + 1)), names, source)
                positions.setdefault(number, []).append(spool.add(part))
                votes += sum(map(tokenisation_sign, part.texts[:1]))
            if not positions:
                return
            prompts = options.prompts
            first = first_number(positions, source, options, self.usual_first_id) if prompts else 0
            for number in sorted(positions):
                parts = [spool[position] for position in positions[number]]
                source.place = parts[0].line
                texts = [text for part in parts for text in part.texts]
                if len(texts) > MAX_CANDIDATES:
                    raise source.error(source.place, TOO_MANY_CANDIDATES)
                echo = detokenize([parts[0].echo])[0]
                prompt = prompts[number - first] if prompts else Prompt(str(number), echo)
                for part in parts:
                    if part.echo and part.echo != parts[0].echo:
                        raise source.error(part.line, f"the id {number} stands for two prompts")
                check_echo(echo, prompt, source)
                if options.detokenize:
                    texts = detokenize(texts, votes >= 0)
                columns = {name: self._column(name, parts) for name in names}
                try:
                    yield self.candidates(prompt, texts, columns, source, options)
                except ValueError:
                    raise source.error(source.place, "some hypotheses have no score") from None

    def read_prompts(self, source: Source, options: ReadOptions) -> Iterator[Prompt]:
        for candidates in self.read_lists(source, attrs.evolve(options, log_base="2")):
            if not candidates.prompt.text:
                raise source.error(source.place, "these lists do not hold their sentences")
            yield candidates.prompt

    def _column(self, name: str, parts: Sequence[_Part]) -> Column:
        pieces = [part.columns.get(name) or [None] * len(part.texts) for part in parts]
        column = np.array(list(itertools.chain.from_iterable(pieces)), np.float64)
        return np.where(np.isnan(column), self.missing_feature, column)


def _part(run: list[Hypothesis], names: dict[str, None], source: Source) -> _Part:
    """The hypotheses that are not empty. The names of their columns are added to `names`."""
    if len(run) > MAX_CANDIDATES:
        raise source.error(run[-1].line, TOO_MANY_CANDIDATES)
    pairs = [(text, each.columns) for each in run if (text := join_subwords(each.text))]
    own = dict.fromkeys(itertools.chain.from_iterable(columns for _, columns in pairs))
    names |= own
    if len(names) > MAX_FEATURES:
        raise source.error(run[0].line, f"a list may have at most {MAX_FEATURES:,} features")
    table = {name: [columns.get(name) for _, columns in pairs] for name in own}
    return _Part(run[0].line, join_subwords(run[0].echo), [text for text, _ in pairs], table)


def numbers_in(field: str, line: int, source: Source) -> list[float]:
    """The finite numbers that make up a field."""
    try:
        numbers = list(map(float, field.split()))
    except ValueError:
        numbers = []
    if not numbers or not math.isfinite(sum(numbers)):
        raise source.error(line, f"expected a score, not {excerpt(field.strip())}")
    return numbers


def log_probability(value: float, line: int, source: Source) -> float:
    if value > ROUNDING:
        raise source.error(line, f"the log-probability {value:g} is above 0")
    return min(value, 0.0)


def token_count(text: str) -> int:
    """The tokens that a hypothesis shows, and the end of the sentence."""
    return len(text.split()) + 1


def scored(value: float, text: str, options: ReadOptions) -> dict[str, float]:
    """The columns for a log-probability that may or may not be divided by the length."""
    length = token_count(text)
    if options.scores is None:
        return {"score": value, "length": length}
    return {"logprob": value * length if options.scores == "mean" else value, "length": length}


def cost_columns(
    cost: float, text: str, line: int, source: Source, options: ReadOptions
) -> dict[str, float]:
    if cost < -ROUNDING:
        raise source.error(line, f"the cost {cost:g} is below 0, which no probability gives")
    return {**scored(min(-cost, 0.0), text, options), "cost": cost}


def note_unknown_scores(source: Source, options: ReadOptions) -> None:
    if options.scores is None:
        log.info(
            "%s does not tell whether its scores are sums or means per token, so its lists have "
            "a `score` but no `logprob`; --scores sum or --scores mean gives them one",
            source.name,
        )
