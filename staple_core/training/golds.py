"""Several gold files as one set of prompts, and seeded choices among those prompts."""

import hashlib
from collections.abc import Iterable, Sequence

from staple_core.context import Context, Location
from staple_core.errors import StapleError
from staple_core.formats.base import ReadOptions
from staple_core.formats.files import read_gold
from staple_core.references import Gold, References

Golds = Gold | Location | Sequence[Gold | Location]


def each_of(golds: Golds) -> list[Gold | Location]:
    return list(golds) if isinstance(golds, Sequence) and not isinstance(golds, str) else [golds]


def files_in(golds: Golds) -> list[Location]:
    return [gold for gold in each_of(golds) if not isinstance(gold, Gold)]


def read_golds(golds: Golds, context: Context) -> list[References]:
    """Each sentence once, with all its translations."""
    options = ReadOptions(encoding=context.encoding, registry=context.registry)
    by_text: dict[str, References] = {}
    for each in each_of(golds):
        gold = each if isinstance(each, Gold) else read_gold(each, options)
        for references in filter(len, gold):
            if not references.prompt.text:
                raise StapleError(f"{gold.name}: {references.prompt.id} has no sentence")
            text = references.prompt.text.lower()
            by_text[text] = _joined(by_text[text], references) if text in by_text else references
    if not by_text:
        raise StapleError("the gold has no translations")
    return list(by_text.values())


def shuffled_sentences(gold: Iterable[References], seed: int) -> list[list[References]]:
    """The prompts in an order that depends on the seed alone, spellings of a sentence together."""
    groups: dict[bytes, list[References]] = {}
    for references in gold:
        digest = hashlib.sha256(f"{seed} {references.prompt.letters}".encode()).digest()
        groups.setdefault(digest, []).append(references)
    return [groups[digest] for digest in sorted(groups)]


def one_line(text: str) -> str:
    """A sheet's cell may hold tabs and line breaks, which would shift the lines of a text file."""
    return " ".join(text.replace("\t", " ").splitlines())


def _joined(one: References, other: References) -> References:
    """Two files' weights cannot be compared, so the longer list's stand, and its least is lent."""
    longer, shorter = sorted([one, other], key=len, reverse=True)
    keyed = zip(shorter.weights, shorter.texts, strict=True)
    new = [text for key, text in keyed if key not in longer.weights]
    weights = list(longer.weights.values())
    return References.of(longer.prompt, [*longer.texts, *new], weights + [min(weights)] * len(new))
