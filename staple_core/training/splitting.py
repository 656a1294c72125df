"""Cut gold into parts that share no sentence."""

import contextlib
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from staple_core.context import Context, Location
from staple_core.errors import StapleError
from staple_core.formats.output import open_output
from staple_core.prompt import Prompt
from staple_core.references import Gold
from staple_core.training.golds import Golds, one_line, read_golds, shuffled_sentences


def split(
    gold: Golds,
    output: Location | None = None,
    *,
    valid: int = 100,
    dev: int = 100,
    test: int = 300,
    seed: int = 0,
    context: Context | None = None,
) -> dict[str, Gold]:
    """The parts of so many prompts, and the rest as `train`. A part of 0 is left out.

    With `output`, each is written to that folder as `NAME.gold.txt` and `NAME.prompts.txt`.
    """
    sentences = shuffled_sentences(read_golds(gold, context or Context()), seed)
    sizes = {"test": test, "dev": dev, "valid": valid}
    if min(sizes.values()) < 0:
        raise StapleError("--valid, --dev and --test take numbers from 0 up")
    if sum(sizes.values()) >= len(sentences):
        raise StapleError(
            f"the gold has {len(sentences):,} prompts, so --valid {valid} --dev {dev} "
            f"--test {test} leave none for training; make them smaller"
        )
    sizes["train"] = len(sentences) - sum(sizes.values())
    rest = iter(sentences)
    parts = {
        name: Gold(itertools.chain.from_iterable(itertools.islice(rest, size)), name)
        for name, size in sizes.items()
        if size
    }
    if output is not None:
        _write(parts, Path(output))
    return dict(reversed(parts.items()))


def _write(parts: Mapping[str, Gold], folder: Path) -> None:
    if str(folder) == "-" or folder.is_file():
        raise StapleError(f"the parts need a folder, and {folder} is none")
    contents = {}
    for name, gold in parts.items():
        lines = []
        for references in gold:
            rows = zip(references.texts, references.weights.values(), strict=True)
            lines += [_header(references.prompt), *(f"{one_line(t)}|{w}\n" for t, w in rows), "\n"]
        contents[folder / f"{name}.gold.txt"] = "".join(lines).encode()
        contents[folder / f"{name}.prompts.txt"] = "".join(map(_header, gold.prompts)).encode()
    for file, content in contents.items():
        # Gold that came with a task has just these names.
        if file.exists() and file.read_bytes() != content:
            raise StapleError(f"{file} exists already; remove it, or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        for file, content in contents.items():
            stack.enter_context(open_output(file)).write(content)


def _header(prompt: Prompt) -> str:
    """A sheet's ids may hold what those of a gold file cannot."""
    is_plain = re.fullmatch(r"[^\s|]+", prompt.id)
    return f"{prompt.id if is_plain else Prompt.of(prompt.text).id}|{one_line(prompt.text)}\n"
