from typing import Annotated

import staple_core as api
from staple_core.batching import peek
from staple_core.cli.declare import Option
from staple_core.cli.display import print_json, print_table
from staple_core.cli.options import (
    ChainOptions,
    Json,
    ListOptions,
    Lists,
    ModelOptions,
    OptionalGold,
    reading,
)
from staple_core.experiments.tables import cell_text, label


def explain(
    lists: Lists,
    prompt: Annotated[str, Option("--prompt", metavar="TEXT_OR_ID", help="The prompt to look at.")],
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    gold: OptionalGold = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="NAME", help="Show just these columns.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what a chain does to each candidate of one prompt, and why."""
    context = model.context()
    references = api.read_gold(gold, reading(context)) if gold else None
    first, candidates = peek(reader.read(lists, context))
    names = list(first.columns if first is not None else ())
    chain, context = steps.build(context, names, references)
    found = api.explain(candidates, chain, prompt, references, context)
    if as_json:
        print_json(found.as_json())
        return
    table = found.table(columns or ())
    for line in (f"{found.prompt.id}|{found.prompt.text}", found.chain, *found.flags, ""):
        print(cell_text(line))
    print(table.text())
    if found.never_generated:
        rows = [(text, 100 * share) for text, share in found.never_generated.items()]
        print_table(["never generated", "gold %"], rows)
        print()
    kept = sum(fate.dropped_by is None for fate in found.candidates)
    shown = [n for n in ("precision", "weighted_recall", "weighted_macro_f1") if n in found.figures]
    figures = (f"{label(name.replace('macro_', ''))} {found.figures[name]:.2f}" for name in shown)
    print(f"{kept:,} of {len(found.candidates):,} candidates kept", *figures, sep="; ")
