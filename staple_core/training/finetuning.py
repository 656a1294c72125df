"""Fine-tune a model on weighted gold, and keep the checkpoint that does best on other prompts."""

import logging
import os
from collections.abc import Sequence

import attrs

from staple_core.context import Context, Location
from staple_core.errors import StapleError, require
from staple_core.formats import finetuned_on
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.loaders import marian
from staple_core.nmt.loaders.folder import locate
from staple_core.prompt import Prompt
from staple_core.references import References
from staple_core.training.bitext import Bitexts, read_pairs
from staple_core.training.examples import fits
from staple_core.training.golds import Golds, read_golds, shuffled_sentences
from staple_core.training.judges import Judge, Likelihood, ThresholdF1
from staple_core.training.lessons import Lessons, sample_of
from staple_core.training.outcome import Outcome
from staple_core.training.recipes import DEFAULT_RECIPE, Recipe, recipe_of
from staple_core.training.saving import check_is_free, save_model
from staple_core.training.settings import Budget
from staple_core.training.temperature import with_temperature

log = logging.getLogger("staple")

HELD_OUT_SHARE = 0.1
FEWEST_HELD_OUT, MOST_HELD_OUT = 10, 100
CHECK_EVERY = 200
FEWEST_EXAMPLES = 3000
"""A few passes over a little gold would end before the learning rate has warmed up."""


def finetune(
    gold: Golds,
    model: Location,
    output: Location,
    *,
    dev: Golds = (),
    replay: Bitexts = (),
    recipe: str | Recipe = DEFAULT_RECIPE,
    copies: int | None = None,
    learning_rate: float | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    retrain: bool = False,
    reverse: bool = False,
    seed: int = 0,
    context: Context | None = None,
) -> Outcome:
    """Fine-tune a Marian model, and write the checkpoint that does best on held-out prompts.

    Those are `dev`, or else a part of `gold`. The model as it came is one of the checkpoints.
    """
    # Retraining takes at most as long again.
    budget = Budget(minutes / 2 if minutes and retrain else minutes, steps)
    context, recipe = context or Context(), recipe_of(recipe, copies)
    check_is_free(output)
    start, folder = _load(os.fspath(model), context), locate(os.fspath(model))
    seen = finetuned_on.read(folder)
    settings = recipe.settings_for(start.architecture.width).with_given(learning_rate=learning_rate)
    everything = read_golds(gold, context)
    held_out = read_golds(dev, context) if dev else _hold_out(everything, seen, seed)
    unseen = {references.prompt.letters for references in held_out}
    train = [each for each in everything if each.prompt.letters not in unseen]
    if not train:
        raise StapleError("no prompt is left to train on: give more gold than what is held out")
    general = sample_of(read_pairs(replay, context.encoding), seed)
    general = [pair for pair in general if Prompt("", pair[0]).letters not in unseen]
    lessons = Lessons(start, train, general, recipe, reverse, seed)
    if not (minutes or steps):
        examples = recipe.passes * len(next(lessons.passes()))
        budget = attrs.evolve(budget, examples=max(examples, FEWEST_EXAMPLES))

    require("torch", "nmt")
    from staple_core.training.learner import Learner
    from staple_core.training.loop import Loop, repeat
    from staple_core.training.team import Team

    team = Team(context)
    judge = _judge(start, held_out, reverse, context)
    if team.leads:
        log.info(f"Training on {len(train):,} prompts, and judging on {len(held_out):,} others")
    learner = Learner(start, settings, team, seed)
    loop = Loop(learner, judge, budget, CHECK_EVERY, recipe.temperatures)
    tuned = loop.run(lessons.stream(team.rank, team.size))
    progress, rates = loop.progress, loop.progress.rates[: loop.progress.best.step]
    if not rates:
        train = []
        log.warning(f"No checkpoint beat {model} on the held-out prompts, so {output} is a copy")
    elif retrain:
        train = [*train, *held_out]
        log.info(f"Training anew on all {len(train):,} prompts, for {len(rates):,} steps")
        stream = attrs.evolve(lessons, gold=train).stream(team.rank, team.size)
        tuned = repeat(Learner(start, settings, team, seed), stream, rates)
        tuned = with_temperature(tuned, progress.best.temperature)
    if team.leads:
        hashes = seen | {finetuned_on.hash_of(each.prompt) for each in train}
        save_model(tuned, folder, output, hashes)
    retrained = retrain and bool(rates)
    return Outcome(os.fspath(output), judge.name, len(train), len(held_out), progress, retrained)


def _load(model: str, context: Context) -> Checkpoint:
    if not marian.accepts(model):
        raise StapleError(
            f"{model} is no Marian model in Hugging Face's layout, the only kind that can be "
            "fine-tuned; `staple prepare` makes data for other toolkits"
        )
    return marian.load(model, context.lang, context.target_tag)


def _hold_out(gold: Sequence[References], seen: set[str], seed: int) -> list[References]:
    """Some prompts that can judge a model: new to it, and with several translations if possible."""
    sentences = [max(group, key=len) for group in shuffled_sentences(gold, seed)]
    # A model that has learnt a prompt by heart could not be beaten on it.
    new = [each for each in sentences if finetuned_on.hash_of(each.prompt) not in seen] or sentences
    several = [each for each in new if len(each) > 1]
    choice = several if len(several) >= FEWEST_HELD_OUT else new
    count = min(max(round(HELD_OUT_SHARE * len(choice)), FEWEST_HELD_OUT), MOST_HELD_OUT)
    return choice[: min(count, -(-len(choice) // 3))]


def _judge(model: Checkpoint, gold: Sequence[References], reverse: bool, context: Context) -> Judge:
    pairs = [(each.prompt.text, each.best) for each in gold]
    pairs = [(target, source) for source, target in pairs] if reverse else pairs
    for references, (source, target) in zip(gold, pairs, strict=True):
        if not fits(model, source, target):
            raise StapleError(f"{references.prompt} is longer than the model takes; remove it")
    return Likelihood(pairs, context) if reverse else ThresholdF1(gold, context)
