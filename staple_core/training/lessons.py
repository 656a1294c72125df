"""The stream of examples that fine-tuning learns from: gold by a recipe, and general text."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np

from staple_core.errors import StapleError
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.references import References
from staple_core.training.bitext import Pair
from staple_core.training.examples import Example, examples_of
from staple_core.training.recipes import Recipe

MOST_REPLAYED = 500_000


def sample_of(pairs: Iterable[Pair], seed: int, size: int = MOST_REPLAYED) -> list[Pair]:
    """An even sample of a stream of any length, shuffled."""
    chance, sample = random.Random(seed), list[Pair]()
    for seen, pair in enumerate(pairs):
        if seen < size:
            sample.append(pair)
        elif (at := chance.randrange(seen + 1)) < size:
            sample[at] = pair
    chance.shuffle(sample)
    return sample


@attrs.frozen
class Lessons:
    model: Checkpoint
    gold: Sequence[References]
    replay: Sequence[Pair]
    recipe: Recipe
    reverse: bool = False
    seed: int = 0

    def stream(self, rank: int = 0, processes: int = 1) -> Iterator[Example]:
        """One process's share of pass after pass."""
        passes = itertools.chain.from_iterable(self.passes())
        return itertools.islice(passes, rank, None, processes)

    def passes(self) -> Iterator[list[Example]]:
        """The examples of each pass over the gold, shuffled. Replay goes on where it stopped."""
        chance, replay = np.random.default_rng(self.seed), itertools.cycle(self.replay)
        while True:
            lessons = [(each.prompt.text, self.recipe.draw(each, chance)) for each in self.gold]
            general = itertools.islice(replay, round(self.recipe.replay * len(lessons)))
            lessons += [(source, {target: 1.0}) for source, target in general]
            examples = [example for lesson in lessons for example in self._examples(*lesson)]
            if not examples:
                raise StapleError("every sentence of the gold is longer than the model takes")
            yield [examples[at] for at in chance.permutation(len(examples))]

    def _examples(self, source: str, targets: dict[str, float]) -> Iterator[Example]:
        if self.reverse:
            for target, weight in targets.items():
                yield from examples_of(self.model, target, [source], [weight])
        else:
            yield from examples_of(self.model, source, list(targets), list(targets.values()))
