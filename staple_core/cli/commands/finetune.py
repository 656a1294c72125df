from typing import Annotated

from staple_core import training
from staple_core.cli.declare import Option
from staple_core.cli.training import Copies, Golds, NewModel, TrainingOptions


def finetune(
    gold: Golds,
    model: Annotated[
        str, Option("-m", "--model", metavar="MODEL", help="A Marian folder or hub name.")
    ],
    output: NewModel,
    options: TrainingOptions,
    dev: Annotated[
        list[str] | None,
        Option(metavar="GOLD", help="Prompts to judge checkpoints on; else a tenth of GOLD."),
    ] = None,
    replay: Annotated[
        list[str] | None,
        Option(metavar="BITEXT", help="General text to mix in; give parallel files one by one."),
    ] = None,
    recipe: Annotated[
        str, Option(metavar="NAME", help="weighted, or the paper's 1-best, all or upweighted.")
    ] = "weighted",
    copies: Copies = None,
    retrain: Annotated[
        bool, Option("--retrain", help="Then repeat the best run, with the held-out prompts too.")
    ] = False,
    reverse: Annotated[
        bool, Option("--reverse", help="MODEL translates back, into the prompts' language.")
    ] = False,
    lang: Annotated[
        str | None, Option(metavar="CODE", help="The target language of a multilingual model.")
    ] = None,
    target_tag: Annotated[
        str | None, Option(metavar="TAG", help="A multilingual model's tag, such as >>pob<<.")
    ] = None,
) -> None:
    """Fine-tune a model on weighted gold, and keep its best checkpoint."""
    outcome = training.finetune(
        gold,
        model,
        output,
        dev=dev or (),
        replay=replay or (),
        recipe=recipe,
        copies=copies,
        retrain=retrain,
        reverse=reverse,
        **options.keywords(lang=lang and lang.lower(), target_tag=target_tag),
    )
    options.show(outcome)
