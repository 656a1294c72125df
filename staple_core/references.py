"""Weighted references, and the key under which two translations are the same."""

import string
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from staple_core.errors import StapleError, excerpt
from staple_core.prompt import Prompt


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


@attrs.frozen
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


class Gold:
    """The references of many prompts. Iterating gives `References`; `get` finds a prompt's."""

    def __init__(self, references: Iterable[References] = (), name: str = "the gold") -> None:
        self.name = name
        self._by_id: dict[str, References] = {}
        for new in references:
            old = self.get(new.prompt)
            if old is not None:
                weights = [*old.weights.values(), *new.weights.values()]
                new = References.of(old.prompt, old.texts + new.texts, weights)
            self._by_id[new.prompt.key] = new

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
