import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import staple_core as api
from staple_core.cli.declare import Option
from staple_core.cli.display import print_json, print_table
from staple_core.cli.experiment import Experiment, Folds, Seed
from staple_core.cli.options import (
    ChainOptions,
    Json,
    ListOptions,
    Lists,
    MetricName,
    ModelOptions,
    RequiredGold,
)
from staple_core.experiments.tables import label

log = logging.getLogger("staple")


def tune(
    lists: Lists,
    gold: RequiredGold,
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="CHAIN.toml", help="The tuned chain.")
    ] = None,
    each: Annotated[
        bool, Option("--each", help="Tune every LISTS file by itself, and compare them.")
    ] = False,
    precision_at_least: Annotated[
        float | None,
        Option(metavar="SHARE", help="Aim for the most recall at this precision, such as 0.9."),
    ] = None,
    metric: MetricName = "weighted-f1",
    folds: Folds = 5,
    seed: Seed = 0,
    force: Annotated[
        bool, Option("--force", help="Tune on single references, or on prompts the model has seen.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Find a chain's best parameters, fit the steps that learn, and write the chain."""
    experiment = Experiment(lists, gold, steps, reader, model)
    options: dict[str, Any] = {"metric": metric, "folds": folds, "seed": seed, "force": force}
    options["precision_at_least"] = precision_at_least
    if each:
        _tune_each(experiment, output, as_json, options)
        return
    candidates, chain, context = experiment.open(output)
    learns = any(link.step.learns_from for link in chain.links)
    if learns and output == "-":
        raise api.StapleError("a chain that learns needs a file: give -o CHAIN.toml")
    tuning = api.tune(candidates, chain, experiment.gold, context, **options)
    output = output or (None if as_json or learns else "-")
    if output is None:
        log.info("The chain is not saved without -o CHAIN.toml")
    elif output != "-" or not as_json:
        api.save_chain(tuning.chain, output)
    if as_json:
        print_json(tuning.as_json())
        return
    file = sys.stderr if output == "-" else sys.stdout
    print(tuning.chain, end="\n\n", file=file)
    rows = [
        ["on the tuning prompts", *tuning.tuning_figures.values()],
        [f"cross-validated ({tuning.folds} folds)", *tuning.figures.values()],
    ]
    print_table(["", *map(label, tuning.figures)], rows, file)
    print(tuning.signature, file=file)


def _tune_each(
    experiment: Experiment, output: str | None, as_json: bool, options: dict[str, Any]
) -> None:
    if output == "-":
        raise api.StapleError("--each writes a chain per system: give -o a file name")
    paths = {}
    for name in experiment.files:
        paths[name] = output and str(Path(output).with_suffix(f".{name}.toml"))
        experiment.check_output(paths[name])
    systems = [
        api.tune_system(experiment.titles[name], *experiment.inputs(name), **options)
        for name in experiment.files
    ]
    for system, path in zip(systems, paths.values(), strict=True):
        if path:
            api.save_chain(system.tuning.chain, path)
            log.info(f"Wrote the chain for {system.name} to {path}")
    if as_json:
        print_json({"rows": [system.as_json() for system in systems]})
        return
    first = systems[0].tuning
    headline = experiment.context.registry.metric(options["metric"]).headline
    rows = [
        [
            system.name,
            system.bleu,
            *system.tuning.figures.values(),
            system.tuning.tuning_figures[headline],
            str(system.tuning.chain),
        ]
        for system in systems
    ]
    print_table(["system", "BLEU", *map(label, first.figures), "on tuning prompts", "chain"], rows)
    print(f"cross-validated: {first.signature}\nBLEU: {systems[0].bleu_signature}")
