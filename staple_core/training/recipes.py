"""Ways to make training data of weighted gold: the paper's three, and ours."""

import math

import attrs
import numpy as np

from staple_core.errors import StapleError, unknown
from staple_core.references import References
from staple_core.training.settings import Optimisation

DEFAULT_RECIPE = "weighted"
DEFAULT_COPIES, MOST_COPIES = 9, 10_000

_PAPER = Optimisation(learning_rate=1e-4, schedule="constant", batch_tokens=1500)


@attrs.frozen(kw_only=True)
class Recipe:
    name: str
    only_best: bool = False
    copies: int = 0
    """How many more times the most used translation counts."""
    power: float = 0.0
    """A translation counts by its weight to this power; 0 makes all equal."""
    draws: int | None = None
    """If given, a pass takes this many of a prompt's translations, drawn by what they count."""
    replay: float = 0.5
    """Pairs of general text for each prompt, if there is any."""
    passes: int = 8
    """Over the prompts, if no budget is given."""
    optimisation: Optimisation = _PAPER
    temperatures: tuple[float, ...] = ()
    """Tried in turn on the best checkpoint, for as long as they make it better."""
    rate_width: float = math.inf
    """The model width that the learning rate suits. It falls in proportion for wider models."""

    def settings_for(self, width: int) -> Optimisation:
        rate = self.optimisation.learning_rate * min(self.rate_width / width, 1)
        return attrs.evolve(self.optimisation, learning_rate=rate)

    def counts(self, references: References) -> dict[str, float]:
        """Each translation's weight in the loss of one pass. Those with none are left out."""
        if self.only_best:
            return {references.best: 1.0}
        weights = references.weights.values() if references.total else [1.0] * len(references)
        counts = {text: w**self.power for text, w in zip(references.texts, weights, strict=True)}
        counts[references.best] += self.copies
        counts = {text: count for text, count in counts.items() if count}
        if self.draws is None:
            return counts
        # Several translations tell more than one, but not as much as that many prompts would.
        scale = math.sqrt(min(len(counts), self.draws)) / sum(counts.values())
        return {text: scale * count for text, count in counts.items()}

    def draw(self, references: References, random: np.random.Generator) -> dict[str, float]:
        """What one pass learns from a prompt. On average it is `counts`."""
        counts = self.counts(references)
        if self.draws is None:
            return counts
        texts = sorted(counts)
        bounds = np.cumsum([counts[text] for text in texts])
        unit = float(bounds[-1]) / self.draws
        # Evenly spaced draws from the sorted texts cover the branches of their tree.
        points = (random.random() + np.arange(self.draws)) * unit
        drawn, times = np.unique(np.searchsorted(bounds[:-1], points, "right"), return_counts=True)
        return {texts[at]: unit * n for at, n in zip(drawn.tolist(), times.tolist(), strict=True)}


RECIPES = {
    recipe.name: recipe
    for recipe in [
        Recipe(
            name="weighted",
            power=0.5,
            draws=8,
            temperatures=(1.15, 1.3, 1.5),
            rate_width=256,
            optimisation=Optimisation(
                optimizer="muon",
                learning_rate=2e-3,
                batch_tokens=2500,
                dropout=0.2,
                label_smoothing=0.1,
            ),
        ),
        Recipe(name="1-best", only_best=True),
        Recipe(name="all"),
        Recipe(name="upweighted", copies=DEFAULT_COPIES),
    ]
}


def recipe_of(recipe: str | Recipe, copies: int | None = None) -> Recipe:
    if isinstance(recipe, str):
        if recipe not in RECIPES:
            raise unknown("recipe", recipe, RECIPES)
        recipe = RECIPES[recipe]
    if copies is None:
        return recipe
    if recipe.name != "upweighted" or not 0 <= copies <= MOST_COPIES:
        raise StapleError(
            f"--copies takes a number from 0 to {MOST_COPIES:,}, and goes with --recipe upweighted"
        )
    return attrs.evolve(recipe, copies=copies)
