"""Training text for the filters that learn from it: reading it, and splitting it into words."""

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from staple_core import Context, Gold, Prompt, ReadOptions, Source, StapleError, read_gold

MAX_CHARACTERS = 100_000_000

_GOLD_HEADER = re.compile(r"\s*[^\s|]+\s*\|")
_UNSPACED_CHARACTER = re.compile("([\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff])")
_ODD_SPACES = "\0\xa0\u2009\u202f\u3000"


def read_corpus(path: Path, context: Context) -> list[str]:
    """The sentences of a text file, the last column of a bitext, or the translations in gold.

    Those of the prompts that the run is scored on are left out.
    """
    source = Source(path, context.encoding)
    if source.is_stdin or path.is_fifo():
        raise source.error(None, "training text is read more than once, so it cannot be a pipe")
    if _GOLD_HEADER.match(next(filter(str.strip, source.head), "")):
        gold = read_gold(path, ReadOptions(encoding=context.encoding, registry=context.registry))
        return gold_text(gold.without(context.held_out)).split("\n")
    held_out = {prompt.letters for prompt in context.held_out} - {""}
    sentences, characters = [], 0
    for number, line in source.lines():
        prompt, _, sentence = line.rpartition("\t")
        if sentence and not (held_out and Prompt("", prompt).letters in held_out):
            sentences.append(sentence)
        characters += len(line)
        if characters > MAX_CHARACTERS:
            raise source.error(number, f"training text is limited to {MAX_CHARACTERS:,} characters")
    if not sentences:
        raise source.error(None, "there is no sentence to learn from")
    return sentences


def gold_text(gold: Gold) -> str:
    """All translations, a line each."""
    if not gold:
        raise StapleError("the training gold has no prompts besides those that are scored")
    return "\n".join(text for references in gold for text in references.texts)


def spaced_words(keys: Iterable[str]) -> bytes:
    """A line for each key, with ASCII spaces between words. Each kana and kanji is a word."""
    text = "\n".join(keys)
    for space in _ODD_SPACES:
        text = text.replace(space, " ")
    data = text.encode()
    # Looking for these characters' first bytes is far quicker than the pattern.
    if any(first in data for first in b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xf0"):
        return " ".join(_UNSPACED_CHARACTER.split(text)).encode()
    return data


@contextlib.contextmanager
def made_once(
    context: Context,
    suffix: str,
    text: bytes,
    settings: object,
    make: Callable[[], Iterable[bytes]],
) -> Iterator[Path]:
    """A file with what `make` yields from `text`. It is kept in the cache if that is writable."""
    name = hashlib.sha256(repr(settings).encode() + text).hexdigest()[:32] + suffix
    kept = context.registry.cache_folder("corpora-1") / name
    if kept.is_file():
        yield kept
        return
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
    can_keep = os.access(kept.parent, os.W_OK)
    with tempfile.TemporaryDirectory(dir=kept.parent if can_keep else None) as folder:
        draft = Path(folder, name)
        with draft.open("wb") as file:
            file.writelines(make())
        yield draft.replace(kept) if can_keep else draft
