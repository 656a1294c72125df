"""A sentence to translate."""

import hashlib
import unicodedata

import attrs

from staple_core.errors import excerpt


@attrs.frozen
class Prompt:
    """A sentence and its id. `text` is empty where a file gives ids alone."""

    id: str
    text: str
    given: tuple[str, ...] = ()
    """Translations that came with the prompt, and are right by definition."""
    extra: tuple[tuple[str, str], ...] = ()
    """Other cells of the prompt's row, as (heading, value), carried through to the output."""

    @classmethod
    def of(cls, prompt: "str | Prompt") -> "Prompt":
        """A prompt under STAPLE's id: the MD5 of its lower-cased text."""
        if isinstance(prompt, Prompt):
            return prompt
        text = unicodedata.normalize("NFC", prompt.strip())
        digest = hashlib.md5(text.lower().encode(), usedforsecurity=False).hexdigest()
        return cls(f"prompt_{digest}", text)

    @property
    def key(self) -> str:
        """What files are matched by: the id, whatever its case."""
        return self.id.lower()

    @property
    def letters(self) -> str:
        """The text without case, spaces and punctuation: equal for two spellings of a sentence."""
        return "".join(filter(str.isalnum, self.text.lower()))

    def conflicts_with(self, other: "Prompt") -> bool:
        """Whether the two are known to be different sentences."""
        if self.text == other.text or not self.text or not other.text:
            return False
        return self.letters != other.letters

    def __str__(self) -> str:
        return f"{self.id} ({excerpt(self.text)})" if self.text else self.id
