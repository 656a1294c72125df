"""What `tune`, `ablate` and `report` all start from."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import staple_core as api
from staple_core.batching import peek
from staple_core.cli.declare import Option
from staple_core.cli.display import progress
from staple_core.cli.options import (
    ChainOptions,
    ListOptions,
    ModelOptions,
    files_of,
    named,
    reading,
)
from staple_core.errors import StapleError
from staple_core.formats.output import refuse_to_overwrite

Folds = Annotated[int, Option("--folds", min=2, metavar="N", help="Folds of cross-validation.")]
NoRetune = Annotated[
    bool, Option("--no-retune", help="Keep the cuts' values, and what steps have learned.")
]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="Of the folds and the bootstrap.")]


class Experiment:
    """The lists, gold and chain that a command line names."""

    def __init__(
        self,
        lists: Sequence[str],
        gold: str,
        steps: ChainOptions,
        reader: ListOptions,
        model: ModelOptions,
    ) -> None:
        self.context = model.context()
        self.gold = api.read_gold(gold, reading(self.context))
        self.files = named(lists)
        self.titles = dict(zip(self.files, titles(lists), strict=True))
        self._arguments = dict(zip(self.files, lists, strict=True))
        self._steps, self._reader = steps, reader
        self._kept: dict[str, list[api.Candidates]] = {}
        self._inputs = [*self.files.values(), gold, reader.prompts, *(steps.train or ())]

    def keep_lists(self) -> None:
        """Read all lists now, for a command that goes through them more than once."""
        for source in self.files:
            self._kept[source] = list(self._read(source))

    def open(
        self, output: str | None = None, source: str | None = None
    ) -> "tuple[Iterator[api.Candidates], api.Chain, api.Context]":
        """The pooled lists or those of one source, the chain for them, and its context."""
        first, lists = peek(self._read(source))
        columns = list(first.columns if first is not None else ())
        chain, context = self._steps.build(self.context, columns, self.gold)
        self.check_output(output, context)
        return progress(lists, "Prompts", len(self.gold)), chain, context

    def inputs(
        self, source: str, with_default_chain: bool = False
    ) -> "tuple[Iterator[api.Candidates], api.Chain | None, api.Gold, api.Context]":
        """What `tune_system` takes for one source."""
        if with_default_chain:
            return self._read(source), None, self.gold, self.context
        lists, chain, context = self.open(source=source)
        return lists, chain, self.gold, context

    def _read(self, source: str | None) -> "Iterator[api.Candidates]":
        names = [source] if source else list(self.files)
        if names[0] not in self._kept:
            return self._reader.read([self._arguments[name] for name in names], self.context)
        return api.pool(self._kept) if len(names) > 1 else iter(self._kept[names[0]])

    def check_output(self, output: str | None, context: "api.Context | None" = None) -> None:
        """Fail before the work, not after it."""
        inputs = [*self._inputs, self._steps.chain, *files_of(context or self.context)]
        refuse_to_overwrite(output, inputs)
        if output and output != "-":
            if os.path.isdir(output):
                raise StapleError(f"cannot write {output}: it is a folder")
            if not Path(output).parent.is_dir():
                raise StapleError(f"cannot write {output}: its folder does not exist")


def titles(arguments: Sequence[str]) -> list[str]:
    """What tables call each system: the name that it was given, or its file's, or its path."""
    sources = list(zip(arguments, named(arguments).items(), strict=True))
    for short in (os.path.basename, str):
        found = [short(file) if argument == file else name for argument, (name, file) in sources]
        if len(set(found)) == len(found):
            return found
    return [f"{number}: {title}" for number, title in enumerate(found, 1)]
