from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import attrs

from staple_core import Candidates, Context, Gold, References, Step, hookimpl, learned, loaded
from staple_plugins.lexicon import joins, licences
from staple_plugins.lexicon.licences import Entry
from staple_plugins.shares import shares_of
from staple_plugins.units import Sentences
from staple_plugins.wording import bigrams, ending, most_used, prompt_words, stem, words_of

_LEVELS: dict[str, tuple[Callable[[str], str], Callable[[str], str]]] = {
    "words": (str, str),
    "stems": (stem, stem),
    "endings": (str, ending),
}
"""How the prompt's and the translation's words are cut down."""


@attrs.frozen
class Lexicon(Step):
    """Measure whether a candidate's words, and the joins between them, were accepted before.

    It learns from --gold and any --train. The columns `lexicon.*`, for `learned`, say how well
    the prompt explains a candidate's words, stems and endings, how well those cover the prompt,
    and how usual its bigrams and spellings are.
    """

    name = "lexicon"
    gives = (
        *(f"lexicon.{level}.{measure}" for level in _LEVELS for measure in licences.MEASURES),
        *(f"lexicon.joins.{measure}" for measure in joins.MEASURES),
    )
    entries: list[Entry] = learned()
    bigram_counts: dict[str, int] = learned()
    from_train: tuple[list[Entry], Counter[str]] = loaded()
    tables: tuple[list[licences.Licences], joins.Joins] = loaded()

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        entries, counts = _read(gold)
        old_entries, old_counts = self.from_train or _read(_train(context))
        counts.update(old_counts)
        return attrs.evolve(self, entries=old_entries + entries, bigram_counts=dict(counts))

    def load(self, context: Context) -> Self:
        if self.entries is None:
            # Read once, rather than in each fold.
            return attrs.evolve(self, from_train=_read(_train(context)))
        by_level = [licences.Licences(self.entries, *cuts) for cuts in _LEVELS.values()]
        return attrs.evolve(self, tables=(by_level, joins.Joins(self.bigram_counts)))

    def apply(self, candidates: Candidates) -> Candidates:
        if not candidates:
            return candidates.with_columns({name: [] for name in self.gives})
        sentences = Sentences(map(words_of, candidates.texts))
        words, prompt = sentences.words(), prompt_words(candidates.prompt.text)
        values = [each for table in self.tables[0] for each in table.measure(prompt, words)]
        shares = shares_of(candidates)
        # Rare words make all of a prompt's joins look unusual, so only differences count.
        for each in self.tables[1].measure(words, sentences.bigrams()):
            values.append(each - shares @ each)
        return candidates.with_columns(dict(zip(self.gives, values, strict=True)))


def _train(context: Context) -> Iterable[References]:
    return context.train_gold() if context.train else ()


def _read(gold: Iterable[References]) -> tuple[list[Entry], Counter[str]]:
    entries, counts = [], Counter({" ": 1})
    for references in gold:
        pairs = dict.fromkeys(pair for words in most_used(references) for pair in bigrams(words))
        counts.update(map(" ".join, pairs))
        words = dict.fromkeys(word for word, _ in pairs if word)
        entries.append((prompt_words(references.prompt.text), list(words)))
    return entries, counts


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Lexicon]
