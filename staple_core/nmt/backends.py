"""The back ends that ship, registered like any plugin's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from staple_core.context import Context
from staple_core.errors import StapleError, require
from staple_core.hookspecs import hookimpl
from staple_core.translator import Backend, Translator

if TYPE_CHECKING:
    from staple_core.nmt.checkpoint import Checkpoint


class Native(Backend):
    """Our own search and rescoring on a prefix tree: Marian, M2M-100, NLLB, fairseq."""

    name = "native"
    priority = 10

    def accepts(self, model: str) -> bool:
        from staple_core.nmt.loaders import marian

        if marian.accepts(model):
            return True
        from staple_core.nmt.loaders import fairseq, m2m100

        return m2m100.accepts(model) or fairseq.accepts(model)

    def open(self, models: Sequence[str], context: Context) -> Translator:
        from staple_core.nmt.devices import open_translator
        from staple_core.nmt.ensemble import check_ensemble

        checkpoints = [_load(model, context) for model in models]
        check_ensemble(models, [checkpoint.tokenizer for checkpoint in checkpoints])
        return open_translator(checkpoints, context)


class Transformers(Backend):
    """Any sequence-to-sequence model of transformers, through its own beam search."""

    name = "transformers"
    priority = 1

    def accepts(self, model: str) -> bool:
        from staple_core.nmt.loaders.folder import read_config

        config = read_config(model)
        classes = config.get("architectures") or ()
        return bool(config.get("is_encoder_decoder")) or any(
            name.endswith(("ForConditionalGeneration", "MTModel")) for name in classes
        )

    def open(self, models: Sequence[str], context: Context) -> Translator:
        from staple_core.nmt.ensemble import POOL_INSTEAD

        if len(models) > 1:
            raise StapleError(f"the transformers back end makes no ensembles; {POOL_INSTEAD}")
        require("torch", "nmt")
        from staple_core.nmt.transformers_translator import TransformersTranslator

        return TransformersTranslator(models[0], context)


class Fairseq(Backend):
    """Any translation model of fairseq, through fairseq itself (`make fairseq` installs it)."""

    name = "fairseq"
    priority = 1

    def accepts(self, model: str) -> bool:
        from staple_core.nmt.loaders.fairseq_file import find_checkpoint

        return find_checkpoint(model) is not None

    def open(self, models: Sequence[str], context: Context) -> Translator:
        require("torch", "nmt")
        from staple_core.nmt.fairseq_translator import FairseqTranslator

        return FairseqTranslator(models, context)


def _load(model: str, context: Context) -> "Checkpoint":
    from staple_core.nmt.loaders import marian

    if marian.accepts(model):
        return marian.load(model, context.lang, context.target_tag)
    from staple_core.nmt.loaders import fairseq, m2m100

    for loader in (m2m100, fairseq):
        if loader.accepts(model):
            checkpoint: Checkpoint = loader.load(model, context)
            return checkpoint
    other = context.registry.backend_for(model).name
    raise StapleError(f"the native back end cannot run {model}; give --backend {other}")


@hookimpl
def staple_backends() -> list[type[Backend]]:
    return [Native, Transformers, Fairseq]
