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
    found = Candidates.of(prompt, texts, logprob=logprobs, length=lengths)
    if any(character.isalnum() for character in prompt.text):
        found = found.keep(np.array([bool(key.strip()) for key in found.keys], bool))
    rounded = found.logprob.round(DECIMALS)
    flags = [f"unknown to the model: {' '.join(unknown)}"] if unknown else []
    flags += [] if found else ["no candidate"]
    return attrs.evolve(
        found.with_columns({"logprob": rounded, "score": rounded}), flags=tuple(flags)
    )
