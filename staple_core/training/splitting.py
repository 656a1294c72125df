"""Cut gold into parts that share no sentence."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from staple_core.context import Context, Location
from staple_core.errors import StapleError
from staple_core.formats.output import open_output
from staple_core.prompt import Prompt
from staple_core.references import Gold, References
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
    contents: dict[Path, tuple[Callable[[References], bytes], Gold]] = {}
    for name, gold in parts.items():
        contents[folder / f"{name}.gold.txt"] = _block, gold
        contents[folder / f"{name}.prompts.txt"] = _header, gold
    for file, (spell, gold) in contents.items():
        # Gold that came with a task has just these names.
        if file.exists() and not _holds(file, map(spell, gold)):
            raise StapleError(f"{file} exists already; remove it, or choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        for file, (spell, gold) in contents.items():
            stack.enter_context(open_output(file)).writelines(map(spell, gold))


def _holds(file: Path, pieces: Iterable[bytes]) -> bool:
    with file.open("rb") as old:
        return all(old.read(len(piece)) == piece for piece in pieces) and not old.read(1)


def _block(references: References) -> bytes:
    rows = zip(references.texts, references.weights.values(), strict=True)
    lines = [f"{one_line(text)}|{weight}\n" for text, weight in rows]
    return _header(references) + "".join([*lines, "\n"]).encode()


def _header(references: References) -> bytes:
    """A sheet's ids may hold what those of a gold file cannot."""
    prompt = references.prompt
    prompt_id = prompt.id if re.fullmatch(r"[^\s|]+", prompt.id) else Prompt.of(prompt.text).id
    return f"{prompt_id}|{one_line(prompt.text)}\n".encode()
