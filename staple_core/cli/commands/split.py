from typing import Annotated

import staple_core as api
from staple_core import training
from staple_core.cli.declare import Option
from staple_core.cli.display import print_json, print_table
from staple_core.cli.options import Encoding, Json
from staple_core.cli.training import Golds, Seed


def split(
    gold: Golds,
    output: Annotated[
        str, Option("-o", "--output", metavar="FOLDER", help="For each part's gold and prompts.")
    ],
    valid: Annotated[int, Option(min=0, metavar="N", help="Prompts to pick checkpoints on.")] = 100,
    dev: Annotated[int, Option(min=0, metavar="N", help="Prompts to tune chains on.")] = 100,
    test: Annotated[int, Option(min=0, metavar="N", help="Prompts to report on.")] = 300,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Cut gold by prompt into train, valid, dev and test."""
    context = api.Context(encoding=encoding)
    parts = training.split(
        gold, output, valid=valid, dev=dev, test=test, seed=seed, context=context
    )
    sizes = {
        name: {"prompts": len(part), "translations": sum(map(len, part))}
        for name, part in parts.items()
    }
    if as_json:
        print_json(sizes)
    else:
        rows = [[name, *counts.values()] for name, counts in sizes.items()]
        print_table(["part", "prompts", "translations"], rows)
