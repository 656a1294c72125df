import functools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

import attrs
import numpy as np

from staple_core import (
    Candidates,
    Column,
    Context,
    Gold,
    Step,
    hookimpl,
    keys_of,
    learned,
    loaded,
    param,
)
from staple_plugins.corpus import gold_text, made_once, read_corpus, spaced_words
from staple_plugins.filtering import Filter
from staple_plugins.unseen_ngrams.ngram_set import NgramSet
from staple_plugins.unseen_ngrams.tagger import Tagger, Word

CLOSED_CLASSES = frozenset({"ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ"})
"""As Universal Dependencies has them."""


@attrs.frozen
class UnseenNgrams(Filter):
    """Drop candidates with an n-gram of words or tags that the training text never has.

    Their number is the column `unseen_OVER_N`, such as `unseen_words_2`. Case and punctuation are
    ignored, and each kana and kanji is a word. Tags come from Stanza.
    """

    name = "unseen-ngrams"
    parameter = "allow"
    allow: float = param(0.0, help="How many unseen n-grams a candidate may have.", minimum=0)
    n: int = param(2, help="The n-grams' length.", sweep=range(1, 6), minimum=1, maximum=10)
    over: Literal["words", "pos", "morph", "mixed"] = param(
        "words",
        help="pos is parts of speech, morph those with their features, and mixed the words of "
        "closed classes among the parts of speech of the others.",
    )
    edges: bool = param(
        False, help="Count a sentence's start and end as units.", sweep=(False, True)
    )
    text: tuple[Path, ...] = param((), help="Text, bitext or gold files, instead of --train.")
    tagger: Path | None = param(
        None, help="A Stanza tagger's .pt file, or a folder of Stanza's models; its own by default."
    )
    lang: str | None = param(None, help="Whose models to take from that folder; --lang by default.")
    train_text: str = learned()
    opened_tagger: Tagger = loaded()
    seen: NgramSet = loaded()

    @property
    def column(self) -> str:
        return f"unseen_{self.over}_{self.n}"

    @property
    def cacheable(self) -> bool:  # type: ignore[override]
        return self.over != "words"

    @property
    def learns_from(self) -> Literal["train"] | None:
        return None if self.text else "train"

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        return attrs.evolve(self, train_text=gold_text(gold))

    def load(self, context: Context) -> Self:
        sentences = [line for path in self.text for line in read_corpus(path, context)]
        sentences = sentences or self.train_text.split("\n")
        if self.over == "words":
            seen = spaced_words(keys_of(sentences))
            return attrs.evolve(self, seen=NgramSet(seen, self.n, self.edges))
        tagger = Tagger.find(self.tagger, self.lang or context.lang, context)
        seen = self._units(_tagged_once(tagger, sentences, context))
        return attrs.evolve(self, opened_tagger=tagger, seen=NgramSet(seen, self.n, self.edges))

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        if self.over == "words":
            counts = [self.seen.unseen(spaced_words(each.keys))[: len(each)] for each in batch]
        else:
            tagged = self.opened_tagger.tag([text for each in batch for text in each.texts])
            ends = np.cumsum([len(each) for each in batch], dtype=np.intp)
            counts = np.split(self.seen.unseen(self._units(tagged)), ends)[:-1]
        return [{self.column: values} for values in counts]

    def _units(self, sentences: Iterable[Iterable[Word]]) -> bytes:
        unit = functools.cache(self._unit)
        return "\n".join(" ".join(map(unit, words)) for words in sentences).encode()

    def _unit(self, word: Word) -> str:
        text, pos, features = word
        if self.over == "morph":
            return f"{pos}|{features}"
        return text.replace(" ", "_") if self.over == "mixed" and pos in CLOSED_CLASSES else pos


def _tagged_once(tagger: Tagger, sentences: list[str], context: Context) -> Iterator[list[Word]]:
    """The training text's tags, which take long enough to be worth keeping on disk."""

    def lines() -> Iterator[bytes]:
        for words in tagger.tag(sentences):
            yield "\t".join(part for word in words for part in word).encode() + b"\n"

    with made_once(context, ".tags", "\n".join(sentences).encode(), tagger.files, lines) as file:
        for line in file.read_bytes().splitlines():
            parts = line.decode().split("\t")
            yield list(zip(parts[::3], parts[1::3], parts[2::3], strict=False))


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [UnseenNgrams]
