from typing import Annotated

import staple_core as api
from staple_core.cli.declare import Argument, Option
from staple_core.cli.display import TableOptions
from staple_core.cli.experiment import Seed, titles
from staple_core.cli.options import (
    Encoding,
    ListOptions,
    MetricName,
    Plugins,
    RequiredGold,
    named,
    reading,
)
from staple_core.formats.output import refuse_to_overwrite


def score(
    predictions: Annotated[
        list[str],
        Argument(
            metavar="PRED...",
            help="Predictions or lists. Several are compared with the first; NAME=FILE names one.",
        ),
    ],
    gold: RequiredGold,
    reader: ListOptions,
    out: TableOptions,
    bleu: Annotated[
        bool,
        Option("--bleu", help="Add BLEU and chrF of the first candidates, as for several files."),
    ] = False,
    ceilings: Annotated[
        bool,
        Option(
            "--ceilings", help="Add the best cut per prompt and perfect selection, as for several."
        ),
    ] = False,
    per_prompt: Annotated[bool, Option("--per-prompt", help="Give each prompt a row.")] = False,
    metric: MetricName = "weighted-f1",
    seed: Seed = 0,
    plugins: Plugins = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score predictions against gold, and test whether systems differ."""
    from staple_core.experiments.scoring import prompt_table, summary_table

    context = api.Context(encoding=encoding, registry=api.Registry(plugins or ()))
    files = named(predictions)
    refuse_to_overwrite(out.output, [*files.values(), gold, reader.prompts, *(plugins or ())])
    references = api.read_gold(gold, reading(context))
    several = len(files) > 1
    cards = api.score(
        {
            title: reader.read([argument], context)
            for title, argument in zip(titles(predictions), predictions, strict=True)
        },
        references,
        metric=metric,
        bleu=bleu or several,
        ceilings=ceilings or several,
        per_prompt=per_prompt,
        seed=seed,
        registry=context.registry,
    )
    figures = cards[0].as_json()
    if several:
        figures["rows"] = [{"system": card.name, **card.as_json()} for card in cards]
    out.write((prompt_table if per_prompt else summary_table)(cards), figures)
