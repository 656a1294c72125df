"""Tag sentences through Stanza."""

import functools
import gc
import operator
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from staple_core import Context, StapleError, keys_of, require

SENTENCES_AT_ONCE = 2000
WORDS_AT_ONCE = 2000
SENTENCES_REMEMBERED = 500_000

Word = tuple[str, str, str]
"""Its text, its part of speech and its features."""


@attrs.frozen
class Tagger:
    """A tagger file that Stanza trained, or a language's models in a folder that it downloaded.

    The models are opened when there is something to tag.
    """

    path: Path
    lang: str | None
    device: str
    files: tuple[tuple[str, int], ...]
    """The model files, and when they last changed."""

    @classmethod
    def find(cls, path: Path | None, lang: str | None, context: Context) -> "Tagger":
        if path and not path.exists():
            raise StapleError(f"{path}: no such tagger file or folder")
        if context.threads:
            os.environ.setdefault("OMP_NUM_THREADS", str(context.threads))
        path = path or Path(require("stanza.resources.common", "tagger").DEFAULT_MODEL_DIR)
        if not lang and not path.is_file():
            raise StapleError("tags need --lang, or tagger=FILE.pt")
        files = [path] if path.is_file() else sorted(path.glob(f"{lang}/*/*.pt"))
        if not files:
            raise StapleError(
                f"{path} has no Stanza models for the language '{lang}'; give tagger=FILE.pt, "
                f"or fetch them: python -c \"import stanza; stanza.download('{lang}')\""
            )
        stamps = tuple((str(file.resolve()), file.stat().st_mtime_ns) for file in files)
        return cls(path, lang, context.device, stamps)

    def tag(self, texts: Sequence[str]) -> Iterator[list[Word]]:
        """The words of each text, lower-cased and without punctuation, as the metric sees them."""
        known = _memory(self)
        for start in range(0, len(texts), SENTENCES_AT_ONCE):
            part = [text.replace("-", " ") for text in texts[start : start + SENTENCES_AT_ONCE]]
            lines = [" ".join(key.split()) for key in keys_of(part)]
            if len(known) > SENTENCES_REMEMBERED:
                known.clear()
            new = sorted({line for line in lines if line and line not in known})
            known.update(zip(new, self._tag(new) if new else (), strict=True))
            yield from [known.get(line, []) for line in lines]

    def _tag(self, lines: list[str]) -> list[list[Word]]:
        processors = _pipeline(self).processors
        # Stanza makes many objects per word, which the collector would search again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            if self.path.is_file():
                words = _Words([line.split() for line in lines])
            else:
                splitters = [name for name in ("tokenize", "mwt") if name in processors]
                document = _pipeline(self)("\n\n".join(lines), processors=splitters)
                words = _Words([[word.text for word in each.words] for each in document.sentences])
            processors["pos"].process(words)
            return words.tagged
        finally:
            if was_collecting:
                gc.enable()


@attrs.define
class _Words:
    """All that the tagger uses of Stanza's `Document`, which takes as long to build as to tag."""

    sentences: list[list[str]]
    tagged: list[list[Word]] = attrs.Factory(list)

    def get(self, fields: list[str], as_sentences: bool) -> list[list[list[str]]]:
        blanks = ["_"] * (len(fields) - 1)
        return [[[word, *blanks] for word in sentence] for sentence in self.sentences]

    def set(self, fields: list[str], contents: list[list[str]]) -> None:
        tags = map(operator.itemgetter(fields.index("upos"), fields.index("feats")), contents)
        self.tagged = [[_shared((word, *next(tags))) for word in each] for each in self.sentences]


@functools.lru_cache(maxsize=2)
def _memory(tagger: Tagger) -> dict[str, list[Word]]:
    """What is tagged already, for other steps and other values of their parameters."""
    return {}


@functools.lru_cache(maxsize=1 << 16)
def _shared(word: Word) -> Word:
    return word


@functools.lru_cache(maxsize=2)
def _pipeline(tagger: Tagger) -> Any:
    stanza = require("stanza", "tagger")
    build = functools.partial(
        stanza.Pipeline,
        tagger.lang or "en",
        processors="tokenize,pos",
        pos_batch_size=SENTENCES_AT_ONCE,
        pos_batch_maximum_tokens=WORDS_AT_ONCE,
        device=None if tagger.device == "auto" else tagger.device,
        allow_unknown_language=True,
        download_method=None,
        logging_level="CRITICAL",
    )
    try:
        if not tagger.path.is_file():
            return build(dir=str(tagger.path), tokenize_no_ssplit=True)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "resources.json").write_text("{}")
            return build(dir=folder, pos_model_path=str(tagger.path), tokenize_pretokenized=True)
    except Exception as error:
        # torch's own message would advise loading it in the way that runs its code.
        is_unsafe = type(error).__name__ == "UnpicklingError"
        reason = "it holds more than weights, or is damaged" if is_unsafe else repr(error)[:300]
        raise StapleError(f"{tagger.path}: Stanza cannot open this tagger: {reason}") from error
