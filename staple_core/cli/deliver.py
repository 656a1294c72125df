"""The end of `generate`, `select` and `run`: write the lists, score them, and sum up."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from staple_core.candidates import Candidates
from staple_core.cli.display import print_figures, print_json, print_table, progress
from staple_core.cli.options import OutputOptions
from staple_core.evaluation import DEFAULT_METRIC, Evaluation
from staple_core.formats.files import format_for_output, write_lists
from staple_core.pipeline import StepTrace
from staple_core.references import Gold
from staple_core.registry import Registry

log = logging.getLogger("staple")

FLAGS_SHOWN = 5


class _Tally:
    """Counts the lists that stream by, and remembers the first few that are flagged."""

    def __init__(self) -> None:
        self.counts = Counter(prompts=0, candidates=0, flagged=0, empty=0)
        self.examples: list[str] = []

    def watch(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        for candidates in lists:
            flags = candidates.flags or (() if candidates else ("no candidate",))
            self.counts.update(
                prompts=1, candidates=len(candidates), flagged=bool(flags), empty=not candidates
            )
            if flags and len(self.examples) < FLAGS_SHOWN:
                self.examples.append(f"{candidates.prompt}: {'; '.join(flags)}")
            yield candidates

    def log(self) -> None:
        prompts, candidates, flagged, empty = self.counts.values()
        log.info(f"{prompts:,} prompts, {candidates:,} candidates")
        if flagged:
            shown = ", the first of them" if flagged > FLAGS_SHOWN else ""
            log.warning(f"{flagged:,} flagged ({empty:,} with no candidate){shown}:")
            log.warning("\n".join(f"  {example}" for example in self.examples))


def deliver(
    lists: Iterable[Candidates],
    options: OutputOptions,
    registry: Registry,
    *,
    total: int | None = None,
    trace: list[StepTrace] | None = None,
    gold: Gold | None = None,
    metric: str = DEFAULT_METRIC,
    default_format: str | None = None,
) -> None:
    path = options.output or (None if options.as_json else "-")
    tally = _Tally()
    lists = tally.watch(lists)
    metrics = dict.fromkeys([DEFAULT_METRIC, metric])
    evaluations = [Evaluation(gold, registry.metric(name)) for name in metrics] if gold else []
    for evaluation in evaluations:
        lists = evaluation.watch(lists)
    if path != "-" or not sys.stdout.isatty():
        lists = progress(lists, "Prompts", total)
    if path is None:
        for _ in lists:
            pass
    else:
        name = options.output_format or format_for_output(path, registry) or default_format
        write_lists(lists, path, name, registry)

    steps = [attrs.asdict(step) | {"kept": step.kept} for step in trace or ()]
    if steps and not options.as_json:
        header = ["id", "received", "dropped", "added", "kept", "seconds"]
        rows = ([step[name] for name in header] for step in steps)
        print_table(["step", *header[1:]], rows, sys.stderr)
    tally.log()
    figures: dict[str, Any] = {}
    for evaluation in evaluations:
        figures |= evaluation.figures()
    if evaluations:
        evaluations[0].log_coverage()
    if options.as_json:
        print_json(figures | tally.counts | ({"steps": steps} if trace is not None else {}))
    elif figures:
        print_figures(figures, sys.stderr if path == "-" else sys.stdout)
