"""Weighted references, and the key under which two translations are the same."""

import functools
import string
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from staple_core.errors import StapleError, excerpt
from staple_core.prompt import Prompt

if TYPE_CHECKING:
    from staple_core.spool import Span

HELD_REFERENCES = 150_000
"""How many references of one gold stay in memory, at 300 bytes each. The others wait on disk."""


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"


_ASCII = bytes(range(128))
_ASCII_LOWER = bytes(range(256)).lower()
_ASCII_PUNCTUATION = "".join(filter(_is_punctuation, string.punctuation)).encode()


def keys_of(texts: Sequence[str]) -> list[str]:
    """Each text stripped, lower-cased and without punctuation, as the STAPLE scorer compares them.

    The texts are worked on as one string, which is many times faster than one by one.
    """
    if not texts:
        return []
    joined = unicodedata.normalize("NFC", "\n".join(map(str.strip, texts)))
    encoded = joined.encode()
    beyond_ascii = set(encoded.translate(None, _ASCII).decode())
    if any(character != character.lower() for character in beyond_ascii):
        encoded = joined.lower().encode()
    joined = encoded.translate(_ASCII_LOWER, _ASCII_PUNCTUATION).decode()
    for character in filter(_is_punctuation, beyond_ascii):
        joined = joined.replace(character, "")
    keys = joined.split("\n")
    return keys if len(keys) == len(texts) else keys_of([text.replace("\n", " ") for text in texts])


def key_of(text: str) -> str:
    """The key of one text. For many, `keys_of` is much faster."""
    return keys_of([text])[0]


@attrs.frozen(eq=False)
class References:
    """The accepted translations of one prompt, in the order of their file."""

    prompt: Prompt
    texts: tuple[str, ...]
    weights: Mapping[str, float]
    """Each reference's weight by its key, in the order of `texts`."""

    @classmethod
    def of(
        cls, prompt: str | Prompt, texts: Sequence[str], weights: Sequence[float] | None = None
    ) -> "References":
        """References with equal weights unless given. Of texts with one key the last counts."""
        keys = keys_of(texts)
        by_key = dict(zip(keys, [1.0] * len(keys) if weights is None else weights, strict=True))
        return cls(Prompt.of(prompt), tuple(dict(zip(keys, texts, strict=True)).values()), by_key)

    @property
    def total(self) -> float:
        return sum(self.weights.values())

    @property
    def best(self) -> str:
        """The most used translation."""
        weights = list(self.weights.values())
        return self.texts[weights.index(max(weights))]

    def __len__(self) -> int:
        return len(self.texts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, References) and self.__reduce__() == other.__reduce__()

    def __reduce__(self) -> tuple[Any, ...]:
        return References, (self.prompt, self.texts, self.weights)


class _Shelved(References):
    """References whose texts and weights are fetched from a temporary file when they are used."""

    __slots__ = ("_shelf", "_size", "_spans")
    _shelf: "_Shelf"
    _size: int
    _spans: tuple["Span", "Span"]

    def __init__(self, references: References, shelf: "_Shelf") -> None:
        own = {"prompt": references.prompt, "_shelf": shelf, "_size": len(references)}
        for name, value in (own | {"_spans": shelf.add(references)}).items():
            object.__setattr__(self, name, value)

    @property
    def texts(self) -> tuple[str, ...]:
        return self._shelf.texts(self._spans[0])

    @property
    def weights(self) -> Mapping[str, float]:
        return self._shelf.weights(self._spans[1])

    def __len__(self) -> int:
        return self._size


class _Shelf:
    """Texts lie apart from keys and weights, as scoring needs only those."""

    def __init__(self) -> None:
        from staple_core.spool import Spool

        self._texts, self._weights = (
            Spool(tuple[str, ...]),
            Spool[Mapping[str, float]](dict[str, float]),
        )
        self.texts = functools.lru_cache(64)(self._texts.__getitem__)
        self.weights = functools.lru_cache(64)(self._weights.__getitem__)

    def add(self, references: References) -> tuple["Span", "Span"]:
        return self._texts.add(references.texts), self._weights.add(references.weights)

    def share(self) -> None:
        self._texts.share()
        self._weights.share()


class Gold:
    """The references of many prompts. Iterating gives `References`; `get` finds a prompt's."""

    def __init__(self, references: Iterable[References] = (), name: str = "the gold") -> None:
        self.name = name
        self._by_id: dict[str, References] = {}
        shelf, held = None, 0
        for new in references:
            old = self.get(new.prompt)
            if old is not None:
                weights = [*old.weights.values(), *new.weights.values()]
                new = References.of(old.prompt, old.texts + new.texts, weights)
            if not isinstance(new, _Shelved) and (held := held + len(new)) > HELD_REFERENCES:
                shelf = shelf or _Shelf()
                new = _Shelved(new, shelf)
            self._by_id[new.prompt.key] = new
        if shelf:
            shelf.share()

    def get(self, prompt: Prompt) -> References | None:
        """The references under the prompt's id, which must stand for the same sentence here."""
        found = self._by_id.get(prompt.key)
        if found is not None and found.prompt.conflicts_with(prompt):
            raise StapleError(
                f"the id {prompt.id} stands for two prompts: {excerpt(prompt.text)} and, "
                f"in {self.name}, {excerpt(found.prompt.text)}"
            )
        return found

    def without(self, prompts: Iterable[Prompt]) -> "Gold":
        """This gold less the given sentences, under whatever id it has them."""
        unwanted = {prompt.letters for prompt in prompts}
        return Gold((refs for refs in self if refs.prompt.letters not in unwanted), self.name)

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        return tuple(references.prompt for references in self)

    def __iter__(self) -> Iterator[References]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)
