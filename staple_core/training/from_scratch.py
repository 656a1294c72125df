"""Train a new model on bitext."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs

from staple_core.context import Context, Location
from staple_core.errors import StapleError, require
from staple_core.nmt.loaders import marian
from staple_core.training.bitext import Bitexts, paths_of, read_pairs
from staple_core.training.corpus import Corpus, build_corpus
from staple_core.training.examples import Example, examples_of, fits
from staple_core.training.judges import Likelihood
from staple_core.training.new_model import write_new_model
from staple_core.training.outcome import Outcome
from staple_core.training.presets import DEFAULT_PRESET, Preset, preset_of
from staple_core.training.saving import check_is_free, save_model
from staple_core.training.settings import Budget
from staple_core.training.subwords import POSITIONS, SAMPLED_PAIRS, with_sampling, write_tokenizer

if TYPE_CHECKING:
    from staple_core.training.team import Team
    from staple_core.training.workshop import Workshop

log = logging.getLogger("staple")


def train(
    bitext: Bitexts,
    output: Location,
    *,
    preset: str | Preset = DEFAULT_PRESET,
    reverse: bool = False,
    learning_rate: float | None = None,
    batch_tokens: int | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    context: Context | None = None,
) -> Outcome:
    """Train a tokenizer and a Transformer, and write the checkpoint best on held-out pairs.

    A run that was killed resumes when it is called again.
    """
    context, preset = context or Context(), preset_of(preset)
    budget = Budget(preset.minutes if minutes is None and steps is None else minutes, steps)
    settings = preset.optimisation.with_given(
        learning_rate=learning_rate, batch_tokens=batch_tokens
    )
    preset = attrs.evolve(preset, optimisation=settings)
    check_is_free(output)
    files = [_identity(path) for path in paths_of(bitext)]
    job = {"bitext": files, "direction": reverse, "settings": attrs.asdict(preset), "seed": seed}

    require("torch", "nmt")
    from staple_core.training.team import Team
    from staple_core.training.workshop import Workshop

    team, workshop = Team(context), Workshop(output)
    with workshop.taken_for(job) if team.leads else contextlib.nullcontext():
        if team.leads and not workshop.can_resume:
            build_corpus(read_pairs(bitext, context.encoding), workshop.corpus, seed)
            workshop.model.mkdir(exist_ok=True)
            with contextlib.closing(Corpus(workshop.corpus, reverse)) as corpus:
                sample = corpus.sample(SAMPLED_PAIRS)
            ids = write_tokenizer(sample, preset, workshop.model, context.cores)
            write_new_model(preset, ids, workshop.model, seed)
        team.wait()
        with contextlib.closing(Corpus(workshop.corpus, reverse)) as corpus:
            return _train(workshop, corpus, output, preset, budget, team, seed, context)


def _train(
    workshop: "Workshop",
    corpus: Corpus,
    output: Location,
    preset: Preset,
    budget: Budget,
    team: "Team",
    seed: int,
    context: Context,
) -> Outcome:
    from staple_core.training.learner import Learner
    from staple_core.training.loop import Loop

    start = marian.load(str(workshop.model))
    held_out = [pair for pair in corpus.held_out() if fits(start, *pair)]
    if not held_out or not any(fits(start, *pair) for pair in corpus.sample(1000)):
        raise StapleError(f"the lines have over {POSITIONS} tokens; split them into sentences")
    judge = Likelihood(held_out, context)
    loop = Loop(Learner(start, preset.optimisation, team, seed), judge, budget, preset.check_every)
    if workshop.can_resume:
        workshop.resume(loop)
        loop.budget = attrs.evolve(budget, started=budget.started - loop.progress.seconds)
    if team.leads:
        resuming = f", from step {loop.progress.step:,} on" if loop.progress.step else ""
        log.info(f"Training on {corpus.size:,} pairs{resuming}; {len(held_out):,} are held out")

    def examples(position: int) -> Iterator[Example]:
        sampling = with_sampling(start, workshop.model, preset.sampling)
        for source, target in corpus.stream(position + team.rank, team.size):
            yield from examples_of(sampling, source, [target], [1.0])

    trained = loop.run(examples(loop.progress.examples), workshop.save_if_due)
    if team.leads:
        save_model(trained, workshop.model, output)
    return Outcome(os.fspath(output), judge.name, corpus.size, len(held_out), loop.progress)


def _identity(path: str) -> list[Any]:
    """What shows that a file is the one that an earlier run read. A pipe shows nothing."""
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        return []
    if not os.path.exists(path):
        raise StapleError(f"{path}: no such file or directory")
    return [os.path.realpath(path), os.path.getsize(path)]
