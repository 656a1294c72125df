from collections.abc import Iterator

import attrs
import numpy as np

from staple_core import Candidates, Step, hookimpl, param
from staple_plugins.expansion import Expansion, Variant
from staple_plugins.shares import best_rows, shares_of
from staple_plugins.wording import (
    MAX_WORDS,
    Words,
    differences,
    longest_span,
    spelled_like,
    words_of,
)

_Choices = dict[Words, dict[Words, float]]
"""What a span may become, and at what loss of log-share."""


@attrs.frozen
class Recombine(Expansion):
    """Add new combinations of the choices that the best candidates make. It needs no training.

    Where two good candidates differ in a span, the others that have one side get the other too.
    A variant loses as much as that choice lost in the pair; `rescore` gives it a real score.
    """

    name = "recombine"
    top: int = param(30, help="How many of the best candidates to combine.", minimum=2, maximum=300)

    def variants(self, candidates: Candidates) -> Iterator[Variant]:
        shares = shares_of(candidates)
        rows = best_rows(shares, self.top)
        sentences = [words_of(candidates.texts[row]) for row in rows]
        losses = np.log(shares.max() / shares[rows]).tolist()
        choices = _choices(sentences, losses)
        made: dict[Words, tuple[float, int, float]] = {}
        for row, words, own_loss in zip(rows, sentences, losses, strict=True):
            for result, loss in _applied(words, choices):
                if result not in made or own_loss + loss < made[result][0]:
                    made[result] = own_loss + loss, row, loss
        known = set(map(words_of, candidates.texts))
        for result, (_, row, loss) in sorted(made.items(), key=lambda item: item[1]):
            if result not in known:
                yield Variant(spelled_like(candidates.texts[row], result), row, loss)


def _choices(sentences: list[Words], losses: list[float]) -> _Choices:
    choices: _Choices = {}
    for old, new, a, b in differences(sentences):
        if old:
            # A choice that only poor candidates make is poor, even if it costs them nothing.
            loss = 0.7 * max(losses[b] - losses[a], 0) + 0.3 * losses[b]
            known = choices.setdefault(old, {})
            known[new] = min(loss, known.get(new, loss))
    return choices


def _applied(words: Words, choices: _Choices) -> Iterator[tuple[Words, float]]:
    repeats, span = len(words) - len(set(words)), longest_span(words)
    for start in range(len(words) if len(words) <= MAX_WORDS else 0):
        for end in range(start + 1, min(start + span, len(words)) + 1):
            for new, loss in choices.get(words[start:end], {}).items():
                result = words[:start] + new + words[end:]
                if result and len(result) - len(set(result)) <= repeats:
                    yield result, loss


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Recombine]
