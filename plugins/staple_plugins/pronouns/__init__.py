from collections.abc import Iterator
from pathlib import Path
from typing import Self

import attrs

from staple_core import Context, Prompt, StapleError, Step, hookimpl, loaded, param
from staple_plugins.language import LanguageExpansion, Rewriter, choose_language, english_words
from staple_plugins.pronouns.table import Strategy, Swap, read_table

TABLES = Path(__file__).parent / "tables"


@attrs.frozen
class Pronouns(LanguageExpansion):
    """Add variants with other pronouns for the same person: Portuguese, Vietnamese, Japanese.

    In Portuguese the verbs, reflexives and possessives agree, and a doubtful sentence is left.
    """

    name = "pronouns"
    strategies: tuple[str, ...] = param(
        (),
        help="Which to use, if not the table's defaults. pt: tu, voce, voces, vos. vi: we, he, "
        "she, they, top-she, swap-he-1, swap-he-2, swap-he-3. ja: kimi, anata.",
    )
    without: tuple[str, ...] = param((), help="Strategies to switch off.")
    table: Path | None = param(None, help="A table of your own (TOML), for any language.")
    chosen: tuple[Strategy, ...] = loaded()

    @property
    def needs_context(self) -> tuple[str, ...]:
        return () if self.lang or self.table else ("lang",)

    def load(self, context: Context) -> Self:
        path = self.table
        if path is None:
            shipped = {each.stem: each for each in TABLES.glob("*.toml")}
            path = shipped[choose_language(self.lang or context.lang, shipped)]
        known = read_table(path)
        for name in (*self.strategies, *self.without):
            if name not in known:
                raise StapleError(f"{path.name} has no strategy '{name}', only {', '.join(known)}")
        wanted = self.strategies or [name for name in known if known[name].default]
        chosen = tuple(known[name] for name in wanted if name not in self.without)
        return attrs.evolve(self, chosen=chosen)

    def rewriter(self, prompt: Prompt) -> Rewriter | None:
        words = english_words(prompt)
        active = [strategy for strategy in self.chosen if not strategy.prompt.isdisjoint(words)]
        rewriters: list[Rewriter] = [each.apply for each in active if isinstance(each, Swap)]
        if persons := [each.person for each in active if not isinstance(each, Swap)]:
            # Importing it reads the lexicon.
            from staple_plugins.pronouns import portuguese

            rewriters.append(portuguese.rewriter(prompt, persons))

        def rewrite(text: str) -> Iterator[str]:
            for each in rewriters:
                yield from each(text)

        return rewrite if rewriters else None


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Pronouns]
