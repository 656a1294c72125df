"""Turn gold into bitext for any toolkit."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from staple_core.context import Context, Location
from staple_core.errors import StapleError, unknown
from staple_core.formats.output import open_output, refuse_to_overwrite
from staple_core.formats.source import extension_of
from staple_core.training.bitext import TABLE_EXTENSIONS
from staple_core.training.golds import Golds, files_in, one_line, read_golds
from staple_core.training.recipes import Recipe, recipe_of

LAYOUTS = ("tsv", "fairseq", "marian")


class Prepared(NamedTuple):
    files: list[str]
    prompts: int
    pairs: int
    """The lines of each file."""


def prepare(
    gold: Golds,
    output: Location = "-",
    *,
    recipe: str | Recipe = "all",
    copies: int | None = None,
    to: str | None = None,
    source_lang: str = "en",
    lang: str = "tgt",
    context: Context | None = None,
) -> Prepared:
    """Write the pairs of a recipe: in one `tsv` file, or a file per language, named `output.LANG`.

    `fairseq` and `tsv` repeat a pair that counts several times; `marian` adds `output.weights`.
    """
    recipe, name = recipe_of(recipe, copies), os.fspath(output)
    to = to or ("tsv" if name == "-" or extension_of(Path(name)) in TABLE_EXTENSIONS else "fairseq")
    if to not in LAYOUTS:
        raise unknown("layout", to, LAYOUTS)
    if (recipe.power or recipe.draws) and to != "marian":
        raise StapleError(f"the recipe {recipe.name} needs a file of weights: give --to marian")
    endings = [source_lang, lang, "weights"][: 3 if to == "marian" else 2]
    paths = [name] if to == "tsv" else _parallel_files(name, endings)
    for path in paths:
        refuse_to_overwrite(path, files_in(gold))
    prompts, pairs = read_golds(gold, context or Context()), 0
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(open_output(path)) for path in paths]
        for references in prompts:
            source = one_line(references.prompt.text)
            for text, count in recipe.counts(references).items():
                row = [source, one_line(text), f"{count:.6g}"][: len(endings)]
                times = 1 if to == "marian" else round(count)
                for file, line in zip(files, ["\t".join(row)] if to == "tsv" else row, strict=True):
                    file.write(f"{line}\n".encode() * times)
                pairs += times
    return Prepared(paths, len(prompts), pairs)


def _parallel_files(name: str, endings: list[str]) -> list[str]:
    if name == "-" or name.endswith(os.sep):
        raise StapleError("parallel files need the start of their names, as in -o data/train")
    are_codes = all(re.fullmatch(r"[\w-]+", ending) for ending in endings)
    if not are_codes or len({ending.lower() for ending in endings}) < len(endings):
        raise StapleError("--source-lang and --lang take two different codes, such as en and pt")
    stem = name.removesuffix(".gz")
    return [f"{stem}.{ending}{name[len(stem) :]}" for ending in endings]
