"""A search's hypotheses as a prompt's list, whichever back end found them."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike

from staple_core.candidates import Candidates
from staple_core.prompt import Prompt

DECIMALS = 5
"""Further digits of a log-probability are rounding noise, and would only fill files."""


def to_candidates(
    prompt: Prompt,
    texts: Sequence[str],
    logprobs: ArrayLike,
    lengths: ArrayLike,
    unknown: Sequence[str] = (),
) -> Candidates:
    """Merge hypotheses, drop those without a word, and flag what the user should know.

    `unknown` are the pieces of the prompt that the model does not know.
    """
    flags = (f"unknown to the model: {' '.join(unknown)}",) if unknown else ()
    rounded = np.asarray(logprobs, np.float64).round(DECIMALS)
    found = Candidates.of(prompt, texts, logprob=rounded, length=lengths, flags=flags)
    if not all(map(str.strip, found.keys)) and prompt.letters:
        found = found.keep([bool(key.strip()) for key in found.keys])
    return found if found else attrs.evolve(found, flags=(*flags, "no candidate"))
