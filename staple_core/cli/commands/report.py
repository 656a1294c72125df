from typing import Annotated, Any

import staple_core as api
from staple_core.cli.declare import Option
from staple_core.cli.experiment import Experiment, Folds, NoRetune, Seed
from staple_core.cli.options import (
    ChainOptions,
    ListOptions,
    Lists,
    MetricName,
    ModelOptions,
    RequiredGold,
)
from staple_core.formats.output import open_output


def report(
    lists: Lists,
    gold: RequiredGold,
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    output: Annotated[
        str, Option("-o", "--output", metavar="REPORT.html", help="The page to write.")
    ] = "-",
    each: Annotated[
        bool,
        Option("--each", help="Do not pool: tune the chain on every file, and detail the first."),
    ] = False,
    no_retune: NoRetune = False,
    metric: MetricName = "weighted-f1",
    folds: Folds = 5,
    seed: Seed = 0,
) -> None:
    """Write one HTML page on a chain: funnel, curves, ablation, and the errors of each prompt."""
    experiment = Experiment(lists, gold, steps, reader, model)
    experiment.check_output(output)
    experiment.keep_lists()
    options: dict[str, Any] = {"metric": metric, "folds": folds, "seed": seed}
    names = list(experiment.files)
    candidates, chain, context = experiment.open(output, names[0] if each else None)
    systems = [
        api.tune_system(
            experiment.titles[name],
            *experiment.inputs(name, with_default_chain=not each),
            force=True,
            **options,
        )
        for name in (names if len(names) > 1 else ())
    ]
    title = " + ".join(experiment.titles[name] for name in (names[:1] if each else names))
    page = api.report(
        candidates,
        chain,
        experiment.gold,
        context,
        title=title,
        systems=systems,
        retune=not no_retune,
        **options,
    )
    with open_output(output) as file:
        file.write(page.encode())
