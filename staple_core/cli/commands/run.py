import staple_core as api
from staple_core.cli.options import (
    ChainOptions,
    InputFormat,
    MetricName,
    ModelOptions,
    Nbest,
    OptionalGold,
    OutputOptions,
    Prompts,
    files_of,
    reading,
)
from staple_core.cli.workers import WorkerOptions
from staple_core.formats.output import refuse_to_overwrite


def run(
    prompts: Prompts,
    steps: ChainOptions,
    model: ModelOptions,
    out: OutputOptions,
    spread: WorkerOptions,
    gold: OptionalGold = None,
    metric: MetricName = "weighted-f1",
    nbest: Nbest = 1000,
    input_format: InputFormat = None,
) -> None:
    """Translate prompts into sets of accepted translations."""
    from staple_core import execution
    from staple_core.cli.deliver import deliver
    from staple_core.evaluation import no_common_id
    from staple_core.pipeline import GENERATED_COLUMNS

    context, workers = model.context(), spread.workers()
    with execution.Prompts(api.read_prompts(prompts, reading(context, input_format))) as sentences:
        references = api.read_gold(gold, reading(context)) if gold else None
        if references and not sum(references.get(prompt) is not None for prompt in sentences):
            raise no_common_id(references, next(iter(sentences)))
        finish = out.finishing_chains(context.registry, [prompts], input_format)
        chain, context = steps.build(context, GENERATED_COLUMNS, references, finish)
        refuse_to_overwrite(out.output, [prompts, gold, steps.chain, *files_of(context)])
        with execution.translating(sentences, context, chain, nbest, workers, out.output) as done:
            deliver(
                done.lists,
                out,
                context.registry,
                total=len(sentences),
                trace=done.trace,
                gold=references,
                metric=metric,
                encoding=context.encoding,
            )
