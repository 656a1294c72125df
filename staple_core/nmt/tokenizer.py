"""Text to token ids and back."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from staple_core.errors import StapleError, require
from staple_core.nmt.ragged import Ints

_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛ʼ´", "'") | dict.fromkeys("“”„‟«»", '"'))
_FANCY_QUOTE = re.compile(f"[{''.join(map(chr, _PLAIN_QUOTES))}]")
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_STOPS = ".!?。！？।"
_SPACES = re.compile("  +")

Splitter = Callable[[str], list[str]]


def plain_quotes(text: str) -> str:
    """The text with typographic quotes made plain, as most training text has them."""
    return text.translate(_PLAIN_QUOTES) if _FANCY_QUOTE.search(text) else text


def sentencepiece_splitter(file: Path) -> Splitter:
    try:
        model = require("sentencepiece", "nmt").SentencePieceProcessor(model_file=str(file))
    except (OSError, RuntimeError):
        raise StapleError(f"{file} is missing or is no SentencePiece model") from None
    split: Splitter = model.encode_as_pieces
    return split


@attrs.frozen(eq=False)
class Vocabulary:
    """One language's side of a model: how text is split into pieces, and each piece's id."""

    split: Splitter
    ids: Mapping[str, int]
    unknown: int
    end: int

    def encode(self, text: str) -> list[int]:
        """The ids of the text's pieces, and the end of the sentence."""
        lookup, unknown = self.ids.get, self.unknown
        return [*[lookup(piece, unknown) for piece in self.split(plain_quotes(text))], self.end]

    def unknown_pieces(self, text: str) -> list[str]:
        pieces = self.split(plain_quotes(text))
        return list(dict.fromkeys(piece for piece in pieces if piece not in self.ids))

    def decode(self, tokens: Ints) -> list[str]:
        """The sentences in a run of tokens, each of which closes with the end of sentence."""
        text = b"".join(self._spellings[tokens].tolist()).decode(errors="ignore")
        return [line.strip() for line in _SPACES.sub(" ", text).split("\n")[:-1]]

    @functools.cached_property
    def is_stop(self) -> NDArray[np.bool_]:
        """For each id, whether its piece is a mark that ends sentences."""
        table = np.zeros(len(self._spellings), bool)
        table[[self.ids[stop] for stop in _STOPS if stop in self.ids]] = True
        return table

    @functools.cached_property
    def _spellings(self) -> NDArray[Any]:
        spellings = np.full(max(self.ids.values()) + 1, b"", object)
        for piece, token in self.ids.items():
            byte = _BYTE_PIECE.fullmatch(piece)
            spelling = bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()
            spellings[token] = spelling.replace(b"\n", b" ").replace(b"\r", b" ")
        spellings[self.end] = b"\n"
        return spellings


@attrs.frozen(eq=False)
class Tokenizer:
    source: Vocabulary
    target: Vocabulary
    decoder_start: Sequence[int]
    """What the decoder reads before a translation's first token. These tokens are not scored."""
    banned: Sequence[int]
    """Target ids that no translation may hold: the unknown piece, padding, language tags."""
    source_start: Sequence[int] = ()
    """Ids put before each source, such as a language tag."""

    def encode_source(self, text: str) -> list[int]:
        return [*self.source_start, *self.source.encode(text)]
