"""Tune and fit a chain on gold."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from staple_core.candidates import Candidates
from staple_core.chain import Chain, spell
from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.evaluation import DEFAULT_METRIC, Metric
from staple_core.experiments.bench import FOLDS, Bench
from staple_core.experiments.guards import guarded
from staple_core.experiments.judge import VALUE, Judge
from staple_core.experiments.search import value_of
from staple_core.experiments.signature import signature
from staple_core.experiments.validation import (
    Validation,
    opened,
    set_up,
    tunable_parameters,
    unlearned,
)
from staple_core.formats.chain_file import load_chain
from staple_core.pipeline import runnable
from staple_core.pooling import source_names
from staple_core.references import Gold

log = logging.getLogger("staple")

PRECISE_ENDING = "precise"
_EDGES = {
    "loosest": "keeping every candidate is best, so longer lists or looser earlier cuts may gain",
    "tightest": "it keeps the fewest candidates that it can",
    "lowest": "a lower one may be better",
    "highest": "a higher one may be better",
}


@attrs.frozen
class Tuning:
    """What `tune` found."""

    chain: Chain
    """Tuned and fitted on all prompts: ready for `select`, `run` and `save_chain`."""
    figures: Mapping[str, float]
    """Cross-validated by prompt: what to expect on new prompts."""
    tuning_figures: Mapping[str, float]
    """Of `chain` on the prompts that it was tuned on."""
    values: Mapping[str, Any]
    """The value found for each parameter, by `ID.key`."""
    at_edge: tuple[str, ...]
    """The parameters whose best value is the first or the last that was tried."""
    per_prompt: Mapping[str, float] = attrs.field(repr=False)
    """The cross-validated metric from 0 to 100, by prompt id."""
    folds: int
    signature: str
    fell_back: str | None = None
    """Why `chain` is the fallback of the chain that was asked for, if it is."""

    def as_json(self) -> dict[str, Any]:
        return {
            **self.figures,
            "on_tuning_prompts": dict(self.tuning_figures),
            "chain": str(self.chain),
            "values": dict(self.values),
            "at_edge": list(self.at_edge),
            "fell_back": self.fell_back,
            "prompts": len(self.per_prompt),
            "folds": self.folds,
            "signature": self.signature,
        }


def tune(
    lists: Iterable[Candidates],
    chain: Chain | None,
    gold: Gold,
    context: Context | None = None,
    *,
    metric: Metric | str = DEFAULT_METRIC,
    precision_at_least: float | None = None,
    folds: int = FOLDS,
    seed: int = 0,
    force: bool = False,
) -> Tuning:
    """Find the chain's `auto` parameters, or all tunable ones of a loaded chain, and fit its steps.

    The aim is the metric, or else the most weighted recall at `precision_at_least` (0 to 1).
    """
    lists, columns, chain, context = set_up(lists, chain, gold, context)
    judge = Judge(gold, metric, context.registry, precision_at_least)
    bench = Bench(judge, context, folds, seed)
    chain, fallback = _prepare(chain, context, columns), _fallback(chain, context, columns)
    stricter = chain if precision_at_least is None else _with_precise_ending(chain, context)
    if precision_at_least is not None and chain.is_from_file:
        chain, fallback = stricter, fallback and _with_precise_ending(fallback, context)
    chains = [chain] if fallback is None else [chain, fallback]
    if len(gold) < chain.fallback_below:
        chains = chains[-1:]
    lists = guarded(lists, gold, context, log.warning if force else _refuse)
    bench.read(lists, [each.links for each in chains + [stricter] * (stricter != chain)])

    if fallback is None:
        validation, reason = Validation(bench, chain.links), None
    else:
        validation, reason = _contest(bench, chain, fallback)
        chain = fallback if reason else chain
    if stricter != chain and not reason and _shortfall(validation, judge) is not None:
        log.info(f"These steps alone fall short of that precision, so the chain is {stricter}")
        chain, validation = stricter, Validation(bench, stricter.links)
    if not validation.search.knobs and not any(link.step.learns_from for link in chain.links):
        log.warning("Nothing was tuned: mark a parameter `auto`, as in -s threshold:delta=auto")
    figures = judge.figures(validation.outcomes)
    tuning_figures = judge.figures(validation.in_sample())
    if precision_at_least is not None:
        _check_precision(100 * precision_at_least, _shortfall(validation, judge), figures)
    scores = 100 * validation.outcomes[:, VALUE]
    return Tuning(
        attrs.evolve(
            chain,
            links=validation.fitted(),
            context=attrs.evolve(context, held_out=()),
            sources=source_names(columns),
        ),
        figures,
        tuning_figures,
        validation.values(),
        _log_edges(validation),
        dict(zip((prompt.id for prompt in gold.prompts), scores.tolist(), strict=True)),
        len(bench.folds),
        signature(gold, judge.metric, folds=len(bench.folds), seed=seed),
        reason,
    )


def _prepare(chain: Chain, context: Context, columns: Sequence[str]) -> Chain:
    chain = runnable(unlearned(chain, context), context, columns)
    return (
        chain.with_links(opened(chain.links, tunable_parameters)) if chain.is_from_file else chain
    )


def _with_precise_ending(chain: Chain, context: Context) -> Chain:
    """The chain and then the steps that let it leave a prompt without an answer."""
    if not context.registry.offers("chain", PRECISE_ENDING):
        return chain
    present = {link.step.name for link in chain.links}
    ending = load_chain(PRECISE_ENDING, context.registry).links
    return chain.with_links([*chain.links, *(x for x in ending if x.step.name not in present)])


def _fallback(chain: Chain, context: Context, columns: Sequence[str]) -> Chain | None:
    """The first of the chain's fallbacks that can run on lists with these columns."""
    for name in chain.fallback:
        fallback = load_chain(name, context.registry)
        # A pool has the first source's `logprob`, but not for the other sources' rows.
        whole = [each for each in columns if each == "score" or not source_names(columns)]
        try:
            return _prepare(fallback, context, whole)
        except StapleError:
            continue
    return None


def _contest(bench: Bench, chain: Chain, fallback: Chain) -> tuple[Validation, str | None]:
    """The chain's validation, or else the fallback's and the reason for it."""
    judge, simple = bench.judge, Validation(bench, fallback.links)
    name = fallback.with_links(simple.best().settled)
    if len(bench.prompts) < chain.fallback_below:
        reason = (
            f"{len(bench.prompts)} prompts with gold are too few for this chain, "
            f"which needs {chain.fallback_below}"
        )
    else:
        full = Validation(bench, chain.links)
        headline = judge.metric.headline if judge.precision_at_least is None else "weighted_recall"
        ours, theirs = (judge.figures(each.outcomes)[headline] for each in (full, simple))
        is_better = ours > theirs
        if judge.precision_at_least is not None:
            # One that reaches the precision beats one that does not, whatever their recall.
            reach = [judge.merit(each.in_sample().sum(axis=0)) for each in (full, simple)]
            is_better = is_better if min(reach) >= 0 else reach[0] > reach[1]
        if is_better:
            log.info(f"The chain beats its fallback, {name}: {ours:.2f} against {theirs:.2f}")
            return full, None
        reason = f"the chain does not beat it in cross-validation: {ours:.2f} against {theirs:.2f}"
    log.warning(f"Using the fallback, {name}, as {reason}")
    return simple, reason


def _shortfall(validation: Validation, judge: Judge) -> float | None:
    """The highest precision that the chain reaches, in percent, if that is less than wanted."""
    # For steps that learn, the search's out-of-fold precision is the one to believe.
    merit = validation.best().peak.merit
    if not validation.search.knobs:
        merit = float(judge.merit(validation.in_sample().sum(axis=0)))
    return 100 * (merit + 1) if merit < 0 else None


def _check_precision(wanted: float, shortfall: float | None, new: Mapping[str, float]) -> None:
    if shortfall is not None:
        raise StapleError(
            f"no setting of this chain reaches a precision of {wanted:g}%: the most is "
            f"{shortfall:.1f}%; ask for less"
        )
    if new["precision"] < wanted:
        log.warning(
            f"On prompts that it was not tuned on, the precision is {new['precision']:.1f}%, "
            f"short of {wanted:g}%; ask for a little more to be safe"
        )


def _log_edges(validation: Validation) -> tuple[str, ...]:
    best, names = validation.best(), []
    for knob, edge in validation.search.edges(best).items():
        names.append(f"{best.links[knob.position].id}.{knob.name}")
        value = spell(value_of(best.settled, knob))
        log.warning(f"{names[-1]}={value} is at the edge of what was tried: {_EDGES[edge]}")
    return tuple(names)


def _refuse(reason: str) -> None:
    raise StapleError(f"{reason}, or give --force")
