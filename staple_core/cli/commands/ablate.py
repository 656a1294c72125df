from typing import Annotated

import staple_core as api
from staple_core.cli.declare import Option
from staple_core.cli.display import TableOptions
from staple_core.cli.experiment import Experiment, Folds, NoRetune, Seed
from staple_core.cli.options import (
    ChainOptions,
    ListOptions,
    Lists,
    MetricName,
    ModelOptions,
    RequiredGold,
)


def ablate(
    lists: Lists,
    gold: RequiredGold,
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    out: TableOptions,
    add: Annotated[
        bool, Option("--add", help="Add the steps one at a time, instead of switching each off.")
    ] = False,
    only: Annotated[
        list[str] | None, Option("--only", metavar="ID", help="Give just these steps a row.")
    ] = None,
    no_retune: NoRetune = False,
    metric: MetricName = "weighted-f1",
    folds: Folds = 5,
    seed: Seed = 0,
) -> None:
    """Score a chain whole and without each step, with intervals for the differences."""
    experiment = Experiment(lists, gold, steps, reader, model)
    candidates, chain, context = experiment.open(out.output)
    ablation = api.ablate(
        candidates,
        chain,
        experiment.gold,
        context,
        add=add,
        retune=not no_retune,
        only=only or (),
        metric=metric,
        folds=folds,
        seed=seed,
    )
    out.write(ablation.table(), ablation.as_json())
