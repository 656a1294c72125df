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
from staple_core.formats.base import ReadOptions
from staple_core.formats.files import format_for_output, read_judged, write_lists
from staple_core.formats.known import Known
from staple_core.formats.output import refuse_to_overwrite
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
        self.given = 0

    def watch(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        for candidates in lists:
            flags = candidates.flags or (() if candidates else ("no candidate",))
            self.counts.update(
                prompts=1, candidates=len(candidates), flagged=bool(flags), empty=not candidates
            )
            self.given += len(candidates.prompt.given)
            if flags and len(self.examples) < FLAGS_SHOWN:
                self.examples.append(f"{candidates.prompt}: {'; '.join(flags)}")
            yield candidates

    def log(self) -> None:
        prompts, candidates, flagged, empty = self.counts.values()
        log.info(f"Prompts: {prompts:,}; candidates: {candidates:,}")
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
    encoding: str = "utf-8",
) -> None:
    path = options.output or (None if options.as_json else "-")
    name = options.output_format or format_for_output(path or "-", registry) or default_format
    refuse_to_overwrite(path, options.known or ())
    if default_format not in (None, name):
        # Raw lists keep given translations beside their rows, which other formats cannot.
        lists = map(Candidates.with_given, lists)
    tally = _Tally()
    lists = tally.watch(lists)
    metrics = dict.fromkeys([DEFAULT_METRIC, metric])
    evaluations = [Evaluation(gold, registry.metric(name)) for name in metrics] if gold else []
    for evaluation in evaluations:
        lists = evaluation.watch(lists)
    if path != "-" or not sys.stdout.isatty():
        lists = progress(lists, "Prompts", total)
    if options.known:
        reading = ReadOptions(encoding=encoding, registry=registry)
        known = Known(each for file in options.known for each in read_judged(file, reading))
        is_by_row = name is not None and registry.format(name).has_row_per_translation
        lists = known.remove_from(lists, keep_emptied=not is_by_row)
    if path is None:
        for _ in lists:
            pass
    else:
        write_lists(lists, path, name, registry)

    steps = [attrs.asdict(step) | {"kept": step.kept} for step in trace or ()]
    if steps and not options.as_json:
        header = ["id", "received", "dropped", "added", "kept", "seconds"]
        rows = ([step[name] for name in header] for step in steps)
        print_table(["step", *header[1:]], rows, sys.stderr)
    if options.known:
        log.info(f"{known.left_out:,} answers were judged before, and are left out")
        tally.counts["candidates"] -= known.left_out
    tally.log()
    if evaluations and tally.given:
        log.info(f"The figures include {tally.given:,} translations that came with the prompts")
    figures: dict[str, Any] = {}
    for evaluation in evaluations:
        figures |= evaluation.figures()
    if evaluations:
        evaluations[0].log_coverage()
    if options.as_json:
        print_json(figures | tally.counts | ({"steps": steps} if trace is not None else {}))
    elif figures:
        print_figures(figures, sys.stderr if path == "-" else sys.stdout)
