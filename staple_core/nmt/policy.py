"""How deep and how carefully to search. The figures were chosen on `en_vi/dev`'s prompts."""

import math
from typing import NamedTuple

from staple_core.nmt.compiled import LOWEST
from staple_core.translator import UNBOUNDED, Bound

MERGE_MARGIN = 1.0
"""How far past a chain's threshold to search, in nats, for spellings that merge with kept ones."""


class Policy(NamedTuple):
    nbest: int
    window: float
    """No hypothesis further than this below the best is wanted."""
    foresight: float
    """The share of what the best hypothesis loses after a depth that others must expect to lose."""
    toll: float
    """What any unfinished prefix must expect to lose on top of that, in nats."""
    width: int
    """The most prefixes of one depth, as in a beam."""
    waiting: int
    """The most continuations that wait for each prompt."""
    smallest_round: int
    growth: float
    """Between the two sizes, a round extends this share of a prompt's prefixes so far."""
    largest_round: int

    def expected_prefixes(self, source_length: int) -> int:
        """A rough size of a prompt's tree, to fill batches by."""
        wanted = min(self.nbest, math.exp(min(self.window, 20) * 0.9))
        return int((wanted + 2) * (source_length + 2) * 0.5)


def policy_for(nbest: int, bound: Bound = UNBOUNDED) -> Policy:
    """The policy for an n-best list, of which only what is within `bound` will be used."""
    # Equal keys merge, so the top candidates take more hypotheses than their number.
    wanted = min(nbest, 3 * bound.top + 16)
    window = bound.delta + MERGE_MARGIN
    # What a bound keeps must be the top of the full list, which that list's pruning hardly reaches.
    is_head = wanted < nbest or window < math.log(nbest)
    return Policy(
        wanted,
        min(window, -LOWEST),
        foresight=0.5 if is_head else 0.9,
        toll=0.0 if is_head else 1.2,
        width=min(nbest, 3 * wanted) + 4,
        waiting=2 * wanted + 16 if is_head else wanted * 9 // 8 + 4,
        smallest_round=2 if is_head else max(wanted // 40, 1),
        growth=0.2 if is_head else 0.08,
        largest_round=max(wanted // 8, 6),
    )
