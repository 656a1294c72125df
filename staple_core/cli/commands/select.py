import staple_core as api
from staple_core.batching import peek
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
from staple_core.formats.output import refuse_to_overwrite


def select(
    lists: Lists,
    steps: ChainOptions,
    reader: ListOptions,
    model: ModelOptions,
    out: OutputOptions,
    gold: OptionalGold = None,
    metric: MetricName = "weighted-f1",
) -> None:
    """Pass n-best lists through a chain of steps."""
    from staple_core.cli.deliver import deliver

    context = model.context()
    references = api.read_gold(gold, reading(context)) if gold else None
    first, candidates = peek(reader.read(lists, context))
    columns = list(first.columns if first is not None else ())
    inputs = [*named(lists).values(), reader.prompts]
    finish = out.finishing_chains(context.registry, inputs, reader.input_format)
    chain, context = steps.build(context, columns, references, finish)
    refuse_to_overwrite(out.output, [*inputs, gold, steps.chain, *files_of(context)])
    pipeline = api.Pipeline(chain, context, columns)
    deliver(
        pipeline.select(candidates),
        out,
        context.registry,
        trace=pipeline.trace,
        gold=references,
        metric=metric,
        encoding=context.encoding,
    )
