"""What the toolkits' files have in common: hypotheses under the number of their prompt."""

import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import mul
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.errors import excerpt
from staple_core.formats.base import Format, ReadOptions
from staple_core.formats.limits import MAX_CANDIDATES, MAX_FEATURES, TOO_MANY_CANDIDATES
from staple_core.formats.matching import check_echo, first_number
from staple_core.formats.source import Source
from staple_core.formats.toolkits.detokenize import detokenize, join_subwords, tokenisation_sign
from staple_core.prompt import Prompt
from staple_core.spool import Span, Spool

log = logging.getLogger("staple")

RUN_LINES = 2000
ROUNDING = 1e-3
"""How far above 0 a toolkit's arithmetic may put a log-probability."""


class Part(NamedTuple):
    """Consecutive hypotheses of one prompt, by column."""

    number: int
    line: int
    echo: str
    """The prompt as the file repeats it, if it does."""
    texts: list[str]
    columns: Mapping[str, Sequence[float | None]]


class Numbered(Format):
    """A subclass parses hypotheses. They may come in any order, and leave sorted by number."""

    usual_first_id: ClassVar[int | None] = None
    missing_feature: ClassVar[float] = math.nan

    def parts(self, source: Source, options: ReadOptions) -> Iterator[Part]:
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
        positions: dict[int, list[Span]] = {}
        names: dict[str, None] = {}
        counts: Counter[int] = Counter()
        votes = 0
        with Spool(Part) as spool:
            for part in map(_with_words, self.parts(source, options)):
                positions.setdefault(part.number, []).append(spool.add(part))
                votes += sum(map(tokenisation_sign, part.texts[:1]))
                names |= dict.fromkeys(part.columns)
                counts[part.number] += len(part.texts)
                if counts[part.number] > MAX_CANDIDATES:
                    raise source.error(part.line, TOO_MANY_CANDIDATES)
                if len(names) > MAX_FEATURES:
                    raise source.error(part.line, f"lists may have {MAX_FEATURES:,} features")
            if not positions:
                return
            prompts = options.prompts
            first = first_number(positions, source, options, self.usual_first_id) if prompts else 0
            for number in sorted(positions):
                parts = [spool[position] for position in positions[number]]
                source.place = parts[0].line
                texts = [text for part in parts for text in part.texts]
                echo = parts[0].echo and detokenize([parts[0].echo])[0]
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

    def _column(self, name: str, parts: Sequence[Part]) -> Column:
        pieces = [part.columns.get(name) or [None] * len(part.texts) for part in parts]
        column = np.array(list(itertools.chain.from_iterable(pieces)), np.float64)
        return np.where(np.isnan(column), self.missing_feature, column)


def _with_words(part: Part) -> Part:
    """With its subwords joined, and without the hypotheses that are empty."""
    texts, columns = list(map(join_subwords, part.texts)), part.columns
    if not all(texts):
        columns = {name: list(itertools.compress(each, texts)) for name, each in columns.items()}
        columns = columns if any(texts) else {}
    echo = join_subwords(part.echo)
    return Part(part.number, part.line, echo, list(filter(None, texts)), columns)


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


def scored(
    values: Sequence[float], texts: Sequence[str], options: ReadOptions
) -> dict[str, Sequence[float]]:
    """The columns for log-probabilities that may or may not be divided by the length."""
    lengths = list(map(token_count, texts))
    if options.scores == "mean":
        values = list(map(mul, values, lengths))
    return {"logprob" if options.scores else "score": values, "length": lengths}


def cost_columns(
    costs: Sequence[float], texts: Sequence[str], line: int, source: Source, options: ReadOptions
) -> dict[str, Sequence[float]]:
    if min(costs) < -ROUNDING:
        raise source.error(line, f"the cost {min(costs):g} is below 0, which no probability gives")
    return {**scored([min(-cost, 0.0) for cost in costs], texts, options), "cost": costs}


def note_unknown_scores(source: Source, options: ReadOptions) -> None:
    if options.scores is None:
        log.info(
            "%s does not tell whether its scores are sums or means per token, so its lists have "
            "a `score` but no `logprob`; --scores sum or --scores mean gives them one",
            source.name,
        )
