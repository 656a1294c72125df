"""The back ends that ship, registered like any plugin's."""

from collections.abc import Sequence

from staple_core.context import Context
from staple_core.hookspecs import hookimpl
from staple_core.translator import Backend, Translator


class Native(Backend):
    """Our own search and rescoring on a prefix tree."""

    name = "native"
    priority = 10

    def accepts(self, model: str) -> bool:
        from staple_core.nmt.loaders import marian

        return marian.accepts(model)

    def open(self, models: Sequence[str], context: Context) -> Translator:
        from staple_core.nmt.devices import open_translator
        from staple_core.nmt.loaders import marian

        checkpoints = [marian.load(model, context.lang, context.target_tag) for model in models]
        return open_translator(checkpoints, context)


@hookimpl
def staple_backends() -> list[type[Backend]]:
    return [Native]
