from collections.abc import Iterator
from typing import Self

import attrs

from staple_core import Context, Prompt, Step, hookimpl, param
from staple_plugins.hiragana.readings import dictionary, readable_words
from staple_plugins.language import LanguageExpansion, Rewriter, choose_language, combinations


@attrs.frozen
class Hiragana(LanguageExpansion):
    """Add Japanese variants with kanji words in hiragana (子供 → こども), read by pykakasi.

    Its known misreadings are corrected, and a word whose reading is in doubt is left.
    """

    name = "hiragana"
    words: int = param(
        2, help="Most words to rewrite in one variant.", sweep=(1, 2, 3), minimum=1, maximum=8
    )

    def load(self, context: Context) -> Self:
        choose_language(self.lang or context.lang, ["ja"])
        dictionary()
        return self

    def rewriter(self, prompt: Prompt) -> Rewriter:
        def rewrite(text: str) -> Iterator[str]:
            return combinations(text, readable_words(text), self.words)

        return rewrite


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Hiragana]
