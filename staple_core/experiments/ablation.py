"""What each step of a chain is worth."""

import contextlib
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
from staple_core.experiments.runner import Links, gate_of, measures
from staple_core.experiments.signature import signature
from staple_core.experiments.significance import Difference, paired_bootstrap
from staple_core.experiments.tables import Table, label, p_value
from staple_core.experiments.validation import (
    Validation,
    limit_parameter,
    opened,
    set_up,
    unlearned,
)
from staple_core.pipeline import runnable
from staple_core.references import Gold
from staple_core.step import Cut

log = logging.getLogger("staple")


@attrs.frozen
class AblationRow:
    """One variant of the chain. If it cannot run it has an `error` and no figures."""

    title: str
    links: Links = attrs.field(repr=False)
    without: str | None = None
    added: str | None = None
    skipped: tuple[str, ...] = ()
    """Other steps that are off, for want of a column that a missing step gives."""
    figures: Mapping[str, float] = attrs.Factory(dict)
    change: Difference | None = None
    """In the metric: from the whole chain, or from the row above when steps are added."""
    seconds: float | None = None
    """What the row's steps take on the lists, as if no work were shared, and without fitting."""
    values: Mapping[str, Any] = attrs.Factory(dict)
    """What all prompts together choose for the parameters that were tuned."""
    error: str | None = None

    @property
    def note(self) -> str:
        notes = [f"{name}={spell(value)}" for name, value in self.values.items()]
        notes += [f"also off: {', '.join(self.skipped)}"] if self.skipped else []
        return f"cannot run: {self.error}" if self.error else "; ".join(notes)


@attrs.frozen
class Ablation:
    rows: tuple[AblationRow, ...]
    headline: str
    """The name of the figure that is compared."""
    signature: str

    def as_json(self) -> dict[str, Any]:
        whole = self.rows[-1 if self.rows[-1].added else 0]
        names = [*whole.figures, *attrs.fields_dict(Difference)]
        rows = [
            {
                "without": row.without,
                "added": row.added,
                **dict.fromkeys(names),
                **row.figures,
                **(attrs.asdict(row.change) if row.change else {}),
                "seconds": row.seconds,
                "values": dict(row.values),
                "skipped": list(row.skipped),
                "error": row.error,
            }
            for row in self.rows
        ]
        return {**whole.figures, "rows": rows, "signature": self.signature}

    def table(self) -> Table:
        shares = ["precision", "weighted_recall", self.headline]
        header = ["chain", *map(label, shares), "difference", "95% low", "95% high", "p"]
        rows = [
            [
                row.title,
                *map(row.figures.get, shares),
                *(attrs.astuple(row.change)[:3] if row.change else [None] * 3),
                row.change and p_value(row.change.p_value),
                row.figures.get("candidates_per_prompt"),
                row.seconds,
                row.note,
            ]
            for row in self.rows
        ]
        return Table([*header, "candidates", "seconds", "tuned to"], rows, [self.signature])


def ablate(
    lists: Iterable[Candidates],
    chain: Chain | None,
    gold: Gold,
    context: Context | None = None,
    *,
    add: bool = False,
    retune: bool = True,
    only: Sequence[str] = (),
    metric: Metric | str = DEFAULT_METRIC,
    folds: int = FOLDS,
    seed: int = 0,
) -> Ablation:
    """The chain whole and without each step (or `only` some), or with steps added one by one.

    With `retune`, every row's later cuts are tuned, and its steps fitted, inside the folds of a
    cross-validation. The whole chain's too, so that the rows differ in one step alone.
    """
    lists, columns, chain, context = set_up(lists, chain, gold, context)
    bench = Bench(Judge(gold, metric, context.registry), context, folds, seed)
    only = [chain[step_id].id for step_id in only]
    chain = prepared(chain, context, columns, retune)
    lists = guarded(lists, gold, context, log.warning)
    if not retune and any(link.auto for link in chain.links):
        bench.read(lists)
        chain = chain.with_links(Validation(bench, chain.links).best().settled)
        log.info(f"Tuned once, on all prompts: {chain}")
    rows = plan_rows(chain, context, columns, add=add, retune=retune, only=only)
    if not add and (gate := gate_of(chain.links)) and any(row.without == gate for row in rows):
        log.info(f"Without {gate}, costly steps meet the whole lists; --only picks other rows")
    if not bench.prompts:
        whole_first = rows[::-1] if add else rows
        bench.read(lists, [row.links for row in whole_first])
    return run_rows(bench, rows, seed)


def prepared(chain: Chain, context: Context, columns: Sequence[str], refit: bool) -> Chain:
    if refit:
        chain = unlearned(chain, context)
    elif fitted := [x.id for x in chain.links if x.step.state and x.step.learns_from == "gold"]:
        log.warning(
            f"Keeping what {', '.join(fitted)} learned: if that was from these prompts, "
            "the figures are too high"
        )
    return runnable(chain, context, columns)


def plan_rows(
    chain: Chain,
    context: Context,
    columns: Sequence[str],
    *,
    add: bool = False,
    retune: bool = True,
    only: Sequence[str] = (),
) -> list[AblationRow]:
    """The rows, each with its links and as yet no figures."""
    links = chain.links
    if retune:
        # A filter's limit is on its own measure, whose meaning no other step changes.
        links = links[:1] + opened(links[1:], lambda x: [] if measures(x) else limit_parameter(x))
    ids = [link.id for link in links]

    def row(title: str, off: Sequence[str], **kind: str) -> AblationRow:
        kept: Links = ()
        skipped = []
        for link in (link for link in links if link.id not in off):
            with contextlib.suppress(StapleError):
                kept = runnable(chain.with_links([*kept, link]), context, columns).links
            if not kept or kept[-1] is not link:
                skipped.append(link.id)
        return AblationRow(title, kept, kind.get("without"), kind.get("added"), tuple(skipped))

    if not add:
        removed = [each for each in ids if each in only or not only]
        return [row("whole chain", []), *(row(f"without {x}", [x], without=x) for x in removed)]
    # Without the step that selects, every row but the last would keep everything.
    selectors = [x.id for x in links if isinstance(x.step, Cut) or x.step.learns_from == "gold"]
    added = [each for each in ids if each not in selectors[-1:] and (each in only or not only)]
    first = " → ".join(each for each in ids if each not in added) or "no steps"
    later = (row(f"with {each}", added[at:], added=each) for at, each in enumerate(added, 1))
    return [row(first, added), *later]


def run_rows(bench: Bench, rows: Sequence[AblationRow], seed: int) -> Ablation:
    is_adding = rows[-1].added is not None
    whole = rows[-1 if is_adding else 0]
    done, baseline = [], None
    for row in rows:
        try:
            validation = Validation(bench, row.links)
        except StapleError as error:
            if row is whole:
                raise
            done.append(attrs.evolve(row, error=str(error)))
            continue
        scores = 100 * validation.outcomes[:, VALUE]
        done.append(
            attrs.evolve(
                row,
                figures=bench.judge.figures(validation.outcomes),
                change=None if baseline is None else paired_bootstrap(scores, baseline, seed),
                seconds=validation.seconds,
                values=validation.values(),
            )
        )
        baseline = scores if is_adding or baseline is None else baseline
    judge = bench.judge
    mark = signature(judge.gold, judge.metric, folds=len(bench.folds), seed=seed)
    return Ablation(tuple(done), judge.metric.headline, mark)
