from typing import Annotated

from staple_core import training
from staple_core.cli.declare import Argument, Option
from staple_core.cli.training import NewModel, TrainingOptions


def train(
    bitext: Annotated[
        list[str],
        Argument(
            metavar="BITEXT...",
            help="Files of `source<TAB>target` lines, or a source file and then its target file.",
        ),
    ],
    output: NewModel,
    options: TrainingOptions,
    preset: Annotated[
        str, Option(metavar="NAME", help="small (25 minutes on a CPU), or paper (for GPUs).")
    ] = "small",
    reverse: Annotated[
        bool, Option("--reverse", help="Translate from the target to the source.")
    ] = False,
    batch_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="Source and target tokens per update.")
    ] = None,
) -> None:
    """Train a new model on bitext. Repeat the command to resume a killed run."""
    outcome = training.train(
        bitext,
        output,
        preset=preset,
        reverse=reverse,
        batch_tokens=batch_tokens,
        **options.keywords(),
    )
    options.show(outcome)
