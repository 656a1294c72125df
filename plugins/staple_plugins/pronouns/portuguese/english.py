"""What the English prompt tells of the subjects and owners that Portuguese leaves open."""

import re
from typing import NamedTuple

from staple_core import Prompt
from staple_plugins.language import english_words

_AUXILIARY = "(?:do|did|are|were|have|had|will|would|can|could|shall|should|may|might|must)"
_NEGATED = rf"(?:{_AUXILIARY}n?|won) 't"
_TAG_OR_THANKS = re.compile(rf"\b(?:{_AUXILIARY}|{_NEGATED}) you$|\bthank you\b")
_BEFORE_SUBJECT = (
    f"{_NEGATED}|{_AUXILIARY}|if|when|whenever|while|because|unless|once|whether|where|wherever|why"
    "|how|what|whatever|who|which|that|think|thought|say|says|said|hope|hoped|wish|sure|glad"
    "|guess|suppose|bet|maybe|so|but|and|or|then|now"
)
_SUBJECT = re.compile(
    rf"(?:^|\b(?:{_BEFORE_SUBJECT}) )you\b(?!$)|\byou (?:'\w+|{_NEGATED}|{_AUXILIARY})\b"
    r"|(?<!\bi )\b(?:are|were) you$"
    r"|\byou (?:want|need|like|know|knew|think|say|said|see|saw|get|got|gave|made|bought|wrote)\b"
)
_THIRD = re.compile(
    r"\b(?:(?:is|was|has|does)(?:n 't)? )?(?:he|she|who|there(?= (?:'s|is|was|are|were|will)\b)"
    rf"|it(?= (?:'\w+|is|was|{_AUXILIARY}|won|\w\w+s|\w+ed)\b))\b(?: (?:'s|is|was|has|does)\b)?"
    rf"|\b(?:is|was|has|does)(?:n 't)?\b|\b(?:did|will|would|can|could|should) it\b"
    r"|\b(?:that|what|where|how|this) 's"
)
_NO_COMMAND = re.compile(
    r"(?:i|it|he|she|we|they|you|your|there|this|that|the|a|an|is|was|has|does|wh\w+|how|if)\b"
)
_NUMBER = re.compile(
    r"\byou (?:all|both|guys|two|three|girls|boys|people|kids)\b|\b(?:each other|one another"
    r"|together|yourself|yourselves)\b|\b(?:all|both|each|one|none|any|which|two) of you\b"
)


class English(NamedTuple):
    words: frozenset[str]
    subjects: int
    """How often "you" is the subject of a clause, tag questions aside."""
    objects: int
    third: int
    """How many clauses are known to have a third person singular for their subject."""
    they: int
    first: int
    conditions: int
    owned: int
    """How many things are yours."""
    others_own: int
    tells_number: bool
    may_command: bool
    """Whether the first word may be a verb in the imperative."""

    @classmethod
    def of(cls, prompt: Prompt) -> "English":
        words = english_words(prompt)
        text = " ".join(words)
        if re.search(r"(?i),[^,]*\byou\W*$|\bthank you\b", prompt.text):
            text = _TAG_OR_THANKS.sub("", text).strip()
        subjects = len(_SUBJECT.findall(text))

        def count(some: str) -> int:
            return sum(map(words.count, some.split()))

        return cls(
            frozenset(words),
            subjects,
            objects=text.split().count("you") - subjects,
            third=len(_THIRD.findall(text)),
            they=count("they"),
            first=count("i"),
            conditions=count("if whether unless"),
            owned=count("your yours"),
            others_own=count("his her hers its their theirs"),
            may_command=not _NO_COMMAND.match(text),
            tells_number=bool(_NUMBER.search(text)),
        )
