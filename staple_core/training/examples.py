"""What a model learns from: a source with some weighted translations, as token ids."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from staple_core.nmt.checkpoint import Checkpoint

TRANSLATIONS_PER_TREE = 64
"""More would share few further prefixes, and leave too few prompts in a batch."""


class Example(NamedTuple):
    source: list[int]
    targets: list[list[int]]
    weights: list[float]
    """How many times each target counts in the loss."""

    @property
    def rows(self) -> int:
        """The work that it makes: its source's tokens, and its targets' distinct prefixes."""
        shared = sum(itertools.starmap(_shared, itertools.pairwise(sorted(self.targets))))
        return len(self.source) + sum(map(len, self.targets)) - shared

    @property
    def tokens(self) -> float:
        """The weighted number of tokens that it predicts."""
        return sum(len(t) * weight for t, weight in zip(self.targets, self.weights, strict=True))


def examples_of(
    model: Checkpoint, source: str, targets: Sequence[str], weights: Sequence[float]
) -> Iterator[Example]:
    """The translations that the model has room for, in trees of neighbours."""
    tokens = model.tokenizer.encode_source(source)
    if len(tokens) > model.positions("encoder"):
        return
    encoded = zip(map(model.tokenizer.target.encode, targets), weights, strict=True)
    fitting = sorted(pair for pair in encoded if len(pair[0]) <= model.positions("decoder"))
    trees = -(-len(fitting) // TRANSLATIONS_PER_TREE)
    for tree in range(trees):
        part = fitting[len(fitting) * tree // trees : len(fitting) * (tree + 1) // trees]
        yield Example(tokens, [target for target, _ in part], [weight for _, weight in part])


def fits(model: Checkpoint, source: str, target: str) -> bool:
    return any(examples_of(model, source, [target], [1.0]))


def _shared(one: list[int], other: list[int]) -> int:
    """Both start from the root, which predicts even the first token in which they differ."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, len(one) - 1) + 1
