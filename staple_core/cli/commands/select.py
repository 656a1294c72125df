import logging

import staple_core as api
from staple_core.cli.options import (
    ChainOptions,
    ListOptions,
    Lists,
    MetricName,
    ModelOptions,
    OptionalGold,
    OutputOptions,
    files_of,
    named,
    reading,
)
from staple_core.cli.workers import WorkerOptions
from staple_core.formats.output import refuse_to_overwrite


def select(
    lists: Lists,
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    out: OutputOptions,
    spread: WorkerOptions,
    gold: OptionalGold = None,
    metric: MetricName = "weighted-f1",
) -> None:
    """Pass n-best lists through a chain of steps."""
    from staple_core import execution
    from staple_core.cli.deliver import deliver

    context, workers = model.context(), spread.workers()
    references = api.read_gold(gold, reading(context)) if gold else None
    files = list(named(lists).values())
    if len(files) == 1:
        chunks = execution.ListChunks.read(files[0], reader.read_options(context))
    else:
        chunks = execution.ListChunks.of(reader.read(lists, context))
    inputs = [*files, reader.prompts]
    finish = out.finishing_chains(context.registry, inputs, reader.input_format)
    if chunks.default_chain and not (steps.steps or steps.chain):
        logging.getLogger("staple").info(f"No chain was given; using {chunks.default_chain}")
        steps.chain = chunks.default_chain
    chain, context = steps.build(context, chunks.columns, references, finish)
    refuse_to_overwrite(out.output, [*inputs, gold, steps.chain, *files_of(context)])
    with execution.selecting(chunks, chain, context, workers) as outcome:
        deliver(
            outcome.lists,
            out,
            context.registry,
            trace=outcome.trace,
            gold=references,
            metric=metric,
            encoding=context.encoding,
        )
