"""The numbers that the English prompt names, which tell a numeral from its homonyms."""

import itertools
import re
from typing import NamedTuple

from staple_core import Prompt
from staple_plugins.language import english_words

_NAMES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty",
    "- first second third fourth fifth sixth seventh eighth ninth tenth",
    "- january february march april may june july august september october november december",
)
_VALUES = {name: value for names in _NAMES for value, name in enumerate(names.split())}
_VALUES |= {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80}
_VALUES |= {"ninety": 90, "hundred": 100, "thousand": 1000, "twice": 2, "both": 2}
_PRONOUN_ONE = re.compile(
    r"\b(?:this|that|the|which|no|any|every|each|another|other|last|next|\w+ty|the \w+) one\b"
    r"|\bone(?:$| (?:of|another|day|'s|must|should|can|never|who|that|for|to|in|is|has|does)\b)"
)


class English(NamedTuple):
    words: frozenset[str]
    numbers: frozenset[int]
    counts_one: bool
    """Whether the prompt has the numeral "one" and no article that could be taken for it."""

    @classmethod
    def of(cls, prompt: Prompt) -> "English":
        words = english_words(prompt)
        numbers = {_VALUES[word] for word in words if word in _VALUES}
        for first, second in itertools.pairwise(_VALUES.get(word, 0) for word in words):
            if first >= 20 and 0 < second < 10:
                numbers.add(first + second)
            elif first and second >= 100:
                numbers.add(first * second)
        numbers |= {int(digits) for digits in re.findall(r"(?<!\d)\d{1,12}(?!\d)", prompt.text)}
        counts_one = (
            not {"one", "1"}.isdisjoint(words)
            and {"a", "an"}.isdisjoint(words)
            and not _PRONOUN_ONE.search(" ".join(words))
        )
        return cls(frozenset(words), frozenset(numbers), counts_one)

    def has(self, words: str) -> bool:
        """Whether any of some words is in the prompt."""
        return not self.words.isdisjoint(words.split())
