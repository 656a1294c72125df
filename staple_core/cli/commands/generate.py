import staple_core as api
from staple_core.cli.options import (
    InputFormat,
    ModelOptions,
    Nbest,
    OutputOptions,
    Prompts,
    files_of,
    reading,
)
from staple_core.cli.workers import WorkerOptions
from staple_core.formats.output import refuse_to_overwrite


def generate(
    prompts: Prompts,
    model: ModelOptions,
    out: OutputOptions,
    spread: WorkerOptions,
    nbest: Nbest = 1000,
    input_format: InputFormat = None,
) -> None:
    """Write a model's n-best list for each prompt."""
    from staple_core import execution
    from staple_core.cli.deliver import deliver

    context, workers = model.context(), spread.workers()
    refuse_to_overwrite(out.output, [prompts, *files_of(context)])
    with (
        execution.Prompts(api.read_prompts(prompts, reading(context, input_format))) as sentences,
        execution.translating(sentences, context, None, nbest, workers, out.output) as outcome,
    ):
        deliver(
            outcome.lists,
            out,
            context.registry,
            total=len(sentences),
            default_format="jsonl",
            encoding=context.encoding,
        )
