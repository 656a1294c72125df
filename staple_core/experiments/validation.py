"""Prepare a chain for an experiment, and cross-validate it with all tuning inside the folds."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from staple_core.batching import peek
from staple_core.candidates import Candidates
from staple_core.chain import Chain, Link
from staple_core.context import Context
from staple_core.evaluation import no_common_id
from staple_core.experiments.bench import IN_SAMPLE, Bench, View
from staple_core.experiments.judge import Outcomes
from staple_core.experiments.runner import Links, emptied, swept_cut
from staple_core.experiments.search import Search, Trial, value_of
from staple_core.experiments.sweep import Scale
from staple_core.parameters import parameters_of
from staple_core.pipeline import default_chain
from staple_core.prompt import Prompt
from staple_core.references import Gold
from staple_core.step import Cut


class Validation:
    """A chain's outcome on each prompt, when tuned and fitted on the other folds alone."""

    def __init__(self, bench: Bench, links: Links) -> None:
        self._bench = bench
        self._best: Trial | None = None
        self.search = Search(bench, links)
        self.by_fold = [self.search.best(fold) for fold in bench.folds]
        self.outcomes = bench.judge.outcomes(
            row for fold, trial in enumerate(self.by_fold) for row in self._rows(trial, fold, fold)
        )
        self.seconds = sum(bench.seconds(self.by_fold[fold].links, fold) for fold in bench.folds)

    def best(self) -> Trial:
        """The setting that all prompts together choose."""
        self._best = self._best or self.search.best(None)
        return self._best

    def values(self) -> dict[str, object]:
        """The value that all prompts choose for each open parameter, by `ID.key`."""
        links = self.best().settled
        return {
            f"{links[knob.position].id}.{knob.name}": value_of(links, knob)
            for knob in self.search.knobs
        }

    def fitted(self) -> Links:
        """The final links: tuned and fitted on all prompts."""
        links = self.best().settled
        steps = (self._bench.ready(links[: at + 1], None, None).step for at in range(len(links)))
        return tuple(
            emptied(attrs.evolve(link, step=step, optional=False), "loaded")
            for link, step in zip(links, steps, strict=True)
        )

    def in_sample(self) -> Outcomes:
        """The final links' outcomes on the prompts that they were tuned and fitted on."""
        best = self.best()
        rows = (row for fold in self._bench.folds for row in self._rows(best, IN_SAMPLE, fold))
        return self._bench.judge.outcomes(rows)

    def _rows(self, trial: Trial, view: View, fold: int) -> Iterator[tuple[Prompt, list[float]]]:
        cut, limit = swept_cut(trial.links), float("inf")
        if cut is not None:
            limit = Scale(cut).limit(getattr(trial.settled[-1].step, cut.parameter))
        rows = [profile.at(limit) for profile in self._bench.profiles(trial.links, view, fold)]
        return zip(self._bench.prompts_of(fold), rows, strict=True)


def set_up(
    lists: Iterable[Candidates], chain: Chain | None, gold: Gold, context: Context | None
) -> tuple[Iterator[Candidates], Sequence[str], Chain, Context]:
    """The lists with their columns, the chain or the default one, and its whole context."""
    first, lists = peek(lists)
    if first is None:
        raise no_common_id(gold, None)
    columns = tuple(first.columns)
    chain = default_chain(columns, context or Context()) if chain is None else chain
    context = chain.context if context is None else context.over(chain.context)
    held_out = tuple(dict.fromkeys([*context.held_out, *gold.prompts]))
    return lists, columns, chain, attrs.evolve(context, held_out=held_out)


def unlearned(chain: Chain, context: Context) -> Chain:
    """The chain without what it can learn again here, as that may have come from these prompts."""
    again = ("gold", "train") if context.train else ("gold",)
    links = (emptied(x, "learned") if x.step.learns_from in again else x for x in chain.links)
    return attrs.evolve(chain.with_links(links), sources=None)


def opened(links: Iterable[Link], names: Callable[[Link], Iterable[str]]) -> Links:
    """The links with some more parameters left open, but none that is fixed."""
    return tuple(
        attrs.evolve(link, auto=link.auto | frozenset(names(link)) - link.fixed) for link in links
    )


def limit_parameter(link: Link) -> list[str]:
    return [link.step.parameter] if isinstance(link.step, Cut) else []


def tunable_parameters(link: Link) -> list[str]:
    swept = [name for name, each in parameters_of(type(link.step)).items() if each.sweep]
    return list(dict.fromkeys([*limit_parameter(link), *swept]))
