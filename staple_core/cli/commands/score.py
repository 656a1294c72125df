from typing import Annotated

from typer import Argument

import staple_core as api
from staple_core.cli.display import print_figures, print_json
from staple_core.cli.options import (
    Encoding,
    Json,
    ListOptions,
    MetricName,
    Plugins,
    RequiredGold,
    reading,
)


def score(
    predictions: Annotated[str, Argument(metavar="PRED", help="Predictions or lists.")],
    gold: RequiredGold,
    reader: ListOptions,
    metric: MetricName = "weighted-f1",
    as_json: Json = False,
    plugins: Plugins = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score predictions against gold."""
    context = api.Context(encoding=encoding, registry=api.Registry(plugins or ()))
    references = api.read_gold(gold, reading(context))
    lists = reader.read([predictions], context)
    figures = api.evaluate(lists, references, context.registry.metric(metric))
    (print_json if as_json else print_figures)(figures)
