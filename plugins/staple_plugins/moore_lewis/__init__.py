import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import attrs
import numpy as np

from staple_core import (
    Candidates,
    Column,
    Context,
    Gold,
    StapleError,
    Step,
    hookimpl,
    keys_of,
    learned,
    loaded,
    param,
    require,
)
from staple_plugins.corpus import gold_text, read_corpus, spaced_words
from staple_plugins.filtering import Filter
from staple_plugins.moore_lewis import language_model

_SPACES = re.compile(r"[^\S\n]+|\0")


@attrs.frozen
class MooreLewis(Filter):
    """Drop candidates that read less like the course than like general text (Moore and Lewis 2010).

    The column `moore_lewis` is the general language model's cross-entropy less the in-domain
    one's, in nats per word, so higher is more like the course. A model is an ARPA or KenLM binary
    file, or is estimated from text: a sentence per line, a bitext's last column, or gold.
    """

    name = "moore-lewis"
    parameter = "threshold"
    keeps = "at least"
    threshold: float = param(-1.5, help="The lowest difference to keep.")
    min_words: int = param(
        7, help="Leave prompts with fewer words alone.", sweep=(0, 4, 7, 10), minimum=0
    )
    general: Path | None = param(None, help="The general model or text. Required.")
    in_domain: Path | None = param(None, help="The in-domain model or text, instead of --train.")
    general_order: int = param(5, help="Of a model estimated from text.", minimum=2, maximum=6)
    in_domain_order: int = param(3, help="Of a model estimated from text.", minimum=2, maximum=6)
    units: Literal["words", "characters", "raw"] = param(
        "words",
        help="What the models count, lower-cased and without punctuation; each kana and kanji is "
        "a word. raw leaves the text as it is, for a model that was made so.",
    )
    pieces: Path | None = param(None, help="A SentencePiece model that splits the text instead.")
    train_text: str = learned()
    models: tuple[Any, Any] = loaded()
    splitter: Any = loaded()

    @property
    def learns_from(self) -> Literal["train"] | None:
        return None if self.in_domain else "train"

    @property
    def measure_settings(self) -> Mapping[str, Any]:
        return {key: value for key, value in super().measure_settings.items() if key != "min_words"}

    def fit(self, lists: Sequence[Candidates], gold: Gold, context: Context) -> Self:
        return attrs.evolve(self, train_text=gold_text(gold))

    def load(self, context: Context) -> Self:
        if self.general is None:
            raise StapleError("give general=FILE: general text in the target language, or a model")
        step = attrs.evolve(self, splitter=self.pieces and _open_pieces(self.pieces))
        models = (
            step._model(self.in_domain, self.in_domain_order, context),
            step._model(self.general, self.general_order, context),
        )
        return attrs.evolve(step, models=models)

    def judges(self, candidates: Candidates) -> bool:
        if self.min_words and not candidates.prompt.text:
            raise StapleError(f"the lists have no text for {candidates.prompt}; give --prompts")
        return len(candidates.prompt.text.split()) >= self.min_words

    def measure(self, batch: Sequence[Candidates]) -> list[dict[str, Column]]:
        return [{self.column: self._difference(candidates)} for candidates in batch]

    def _difference(self, candidates: Candidates) -> Column:
        if not candidates:
            return np.empty(0)
        text = self._split(candidates.texts, candidates.keys)
        lines = text.split(b"\n")
        in_domain, general = (language_model.log_probabilities(m, lines) for m in self.models)
        difference: Column = (in_domain - general) / (_word_counts(text) + 1)
        return difference

    def _model(self, path: Path | None, order: int, context: Context) -> Any:
        if path and language_model.is_model_file(path):
            return language_model.open_model(path)
        texts = read_corpus(path, context) if path else self.train_text.split("\n")
        return language_model.estimated_model(self._split(texts, keys_of(texts)), order, context)

    def _split(self, texts: Sequence[str], keys: Sequence[str]) -> bytes:
        """A line for each sentence, with spaces between its units."""
        if self.units == "raw":
            keys = [text.replace("\n", " ").replace("\0", " ") for text in texts]
        if self.splitter:
            pieces = self.splitter.encode(list(keys), out_type=str, num_threads=1)
            return "\n".join(map(" ".join, pieces)).encode()
        if self.units == "characters":
            return " ".join(_SPACES.sub("▁", "\n".join(keys))).encode()
        return spaced_words(keys) if self.units == "words" else "\n".join(keys).encode()


def _word_counts(text: bytes) -> Column:
    """How many words KenLM finds in each line."""
    data = np.frombuffer(b"\n" + text, np.uint8)
    is_space = (data == ord(" ")) | ((data >= ord("\t")) & (data <= ord("\r")))
    starts = np.flatnonzero(is_space[:-1] > is_space[1:])
    return np.diff(starts.searchsorted(np.flatnonzero(data == ord("\n"))), append=len(starts))


def _open_pieces(path: Path) -> Any:
    sentencepiece = require("sentencepiece", "lm")
    try:
        return sentencepiece.SentencePieceProcessor(model_file=str(path))
    except (OSError, RuntimeError):
        raise StapleError(f"{path} is missing, or is no SentencePiece model") from None


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [MooreLewis]
