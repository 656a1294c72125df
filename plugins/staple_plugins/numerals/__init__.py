import importlib
from collections.abc import Iterator
from typing import Literal, Self

import attrs

from staple_core import Context, Prompt, Step, hookimpl, loaded, param
from staple_plugins.language import (
    Edit,
    LanguageExpansion,
    Rewriter,
    choose_language,
    combinations,
    edited,
)
from staple_plugins.numerals.english import English
from staple_plugins.numerals.system import NumberSystem

MODULES = {
    "hu": "hungarian",
    "ja": "japanese",
    "ko": "korean",
    "pt": "portuguese",
    "vi": "vietnamese",
}


@attrs.frozen
class Numerals(LanguageExpansion):
    """Add variants with number words as digits, and digits as words: hu, ja, ko, pt, vi."""

    name = "numerals"
    to: Literal["both", "digits", "words"] = param(
        "both", help="Which way to rewrite.", sweep=("both", "digits", "words")
    )
    system: NumberSystem = loaded()

    @property
    def needs_context(self) -> tuple[str, ...]:
        return () if self.lang else ("lang",)

    def load(self, context: Context) -> Self:
        module = MODULES[choose_language(self.lang or context.lang, MODULES)]
        return attrs.evolve(self, system=importlib.import_module(f"{__name__}.{module}").SYSTEM)

    def rewriter(self, prompt: Prompt) -> Rewriter:
        english = English.of(prompt)
        is_cased = prompt.text != prompt.text.lower()
        ways = {"digits": self.system.to_digits, "words": self.system.to_words}
        finders = [find for to, find in ways.items() if self.to in (to, "both")]

        def cased(text: str, edit: Edit) -> Edit:
            opens = not text[: edit.start].strip('"“( ')
            return edit._replace(new=edit.new.capitalize()) if opens and is_cased else edit

        def rewrite(text: str) -> Iterator[str]:
            for find in finders:
                if edits := [cased(text, edit) for edit in find(text, english)]:
                    # A sentence with all its numbers in one style is the likeliest.
                    firsts = {edit.start: edit for edit in reversed(edits)}
                    yield edited(text, sorted(firsts.values()))
                    if len(edits) > 1:
                        yield from combinations(text, edits, 1)

        return rewrite


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Numerals]
