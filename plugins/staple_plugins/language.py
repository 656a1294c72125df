"""What the language-specific steps share: the choice of a language, and rewriting in place."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import attrs

from staple_core import Candidates, Prompt, StapleError, param
from staple_plugins.expansion import Expansion, Variant

Rewriter: TypeAlias = Callable[[str], Iterable[str]]

_SHORT_CODES = {"hun": "hu", "jpn": "ja", "kor": "ko", "por": "pt", "pob": "pt", "vie": "vi"}


def choose_language(code: str | None, known: Collection[str]) -> str:
    """The one of `known` that a code such as `pt`, `pt-BR` or `por_Latn` stands for."""
    choices = ", ".join(sorted(known))
    if not code:
        if len(known) > 1:
            raise StapleError(f"it needs --lang or its `lang` parameter, one of {choices}")
        return choices
    language = re.split("[-_]", code.strip().lower())[0]
    language = _SHORT_CODES.get(language, language)
    if language not in known:
        raise StapleError(f"it does not know the language '{code}', only {choices}")
    return language


@attrs.frozen
class LanguageExpansion(Expansion):
    """An expansion that rewrites each of the best candidates by itself. Write `rewriter`."""

    lang: str | None = param(None, help="The language's ISO code, if not that of --lang.")
    top: int = param(
        50, help="How many of the best candidates to rewrite.", sweep=(1, 3, 10, 50), minimum=1
    )

    def rewriter(self, prompt: Prompt) -> Rewriter | None:
        """What gives the variants of one of the prompt's translations; None if none has any."""
        raise NotImplementedError(f"{type(self).__name__} has no rewriter method")

    def variants(self, candidates: Candidates) -> Iterator[Variant]:
        if rewrite := self.rewriter(candidates.prompt):
            for row, text in enumerate(candidates.texts[: self.top]):
                for variant in rewrite(text):
                    yield Variant(variant, row)


class Edit(NamedTuple):
    """Other letters for `text[start:end]`."""

    start: int
    end: int
    new: str


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The text with edits that are in order and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        pieces += text[done:start], new
        done = end
    return "".join(pieces) + text[done:]


def combinations(text: str, edits: Sequence[Edit], most: int) -> Iterator[str]:
    """The text with each edit alone, then with each two, and so on up to `most` at once."""
    for size in range(1, min(most, len(edits)) + 1):
        for chosen in itertools.combinations(edits, size):
            if size == 1 or all(a.end <= b.start for a, b in itertools.pairwise(chosen)):
                yield edited(text, chosen)


def cased_like(old: str, new: str) -> str:
    """`new` with the capitals of the word that it replaces."""
    if not old[:1].isupper():
        return new
    return new.upper() if len(old) > 1 and old.isupper() else new[:1].upper() + new[1:]


def english_words(prompt: Prompt) -> list[str]:
    """The prompt's words in lower case, with "you're" as "you" and "'re"."""
    return re.findall(r"'?[^\W_]+", re.sub(r"(?<!\w)'", "", prompt.text.lower().replace("’", "'")))
