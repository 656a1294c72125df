"""Portuguese words: their classes, their readings as verbs, and the forms of "you"."""

import functools
import re
import tomllib
from typing import NamedTuple, TypeAlias

from staple_plugins.pronouns.portuguese.verbs import FOLDER, Reading, readings_of

CLASSES = {
    name: frozenset(words.split())
    for name, words in tomllib.loads((FOLDER / "words.toml").read_text("utf-8")).items()
}

Forms: TypeAlias = tuple[str | None, ...]
"""A word for each of tu, você, vós and vocês; None where that is in doubt."""

TU, VOCE, VOS, VOCES = range(4)
SUBJECT = ("tu", "você", "vós", "vocês")
OBLIQUE = ("ti", "você", "vós", "vocês")
WITH = ("contigo", "com você", "convosco", "com vocês")
REFLEXIVE = ("te", "se", "vos", "se")
REFLEXIVE_OBLIQUE = ("ti", "si", "vós", "si")
REFLEXIVE_WITH = ("contigo", "consigo", "convosco", "consigo")
DATIVE = ("te", "lhe", "vos", "lhes")
VERB_PERSON = (1, 2, 4, 5)
POSSESSIVE = {
    form: forms
    for row in ("teu seu vosso", "tua sua vossa")
    for plural in ("", "s")
    for forms in [tuple(word + plural for word in [*row.split(), row.split()[1]])]
    for form in forms
}
CLITICS = frozenset({"me", "te", "se", "nos", "vos", "lhe", "lhes"})
ARTICLES = frozenset({"o", "a", "os", "as"})

_NOT_FINITE = ("infinitive", "future subjunctive", "gerund", "participle")
_ENCLITIC = re.compile(r"(\w+)-(me|te|se|[nv]os|lhes?|[ln]?[oa]s?)")
_PARTICIPLE = re.compile(r"(\w+[aií]d)[oa]s?")
_INFINITIVE_BEFORE_LO = {"á": "ar", "ê": "er", "i": "ir", "í": "ir", "ô": "or"}
# The first ending that fits decides; None marks those that have several plurals or singulars.
_PLURALS = {"vel": "veis", "al": "ais", "ão": None, "m": "ns", "or": "ores", "z": "zes"}
_PLURALS |= {"ês": "eses", "lar": "lares", "o": "os", "a": "as", "e": "es", "u": "us", "ã": "ãs"}
_PLURALS |= {"só": "sós"}
_SINGULARS = {"ães": None, "ões": "ão", "ples": None, "pais": "pai", "bons": "bom", "ens": "em"}
_SINGULARS |= {plural: singular for singular, plural in _PLURALS.items() if plural}


class Word(NamedTuple):
    text: str
    """In lower case."""
    enclitic: str
    readings: tuple[Reading, ...]
    finite: tuple[Reading, ...]
    is_adverb: bool
    is_noun: bool
    """Whether a verb's form is also some other word."""
    is_mark: bool

    def has(self, *tenses: str) -> bool:
        return any(reading.tense in tenses for reading in self.readings)

    def is_of(self, word_class: str) -> bool:
        """Whether this is a form of one of a class of verbs."""
        return any(reading.verb in CLASSES[word_class] for reading in self.readings)

    @property
    def is_participle(self) -> bool:
        match = _PARTICIPLE.fullmatch(self.text)
        return (word_of(match[1] + "o") if match else self).has("participle")

    @property
    def is_dependent(self) -> bool:
        return bool(self.readings) and self.has("infinitive", "gerund")

    @property
    def is_inflected_infinitive(self) -> bool:
        persons = [each.person for each in self.readings if each.tense == "infinitive"]
        return bool(persons) and 0 not in persons

    @property
    def is_state(self) -> bool:
        """Whether it is an adjective that may describe the listener, in any gender and number."""
        stem = self.text.removesuffix("s")
        return not CLASSES["states"].isdisjoint((stem, stem[:-1] + "o", stem.removesuffix("e")))

    @property
    def ends_phrase(self) -> bool:
        is_opener = self.is_mark or self.text in CLASSES["openers"]
        return is_opener or self.is_preposition or self.is_dependent

    @property
    def is_preposition(self) -> bool:
        return self.text in CLASSES["prepositions"] or self.text in CLASSES["contractions"]


@functools.lru_cache(maxsize=1 << 16)
def word_of(spelling: str) -> Word:
    text = spelling.lower()
    match = _ENCLITIC.fullmatch(text)
    base, enclitic = match.groups() if match else (text, "")
    readings = readings_of(base)
    if enclitic.startswith("l") and "h" not in enclitic and base[-1] in _INFINITIVE_BEFORE_LO:
        readings = readings_of(
            "pôr" if base == "pô" else base[:-1] + _INFINITIVE_BEFORE_LO[base[-1]]
        )
    if any(text in CLASSES[name] for name in ("determiners", "contractions")) and text != "deste":
        readings = []
    infinitives = {reading.verb for reading in readings if reading.tense == "infinitive"}
    finite = [
        reading
        for reading in readings
        if reading.tense not in _NOT_FINITE
        or (reading.tense == "future subjunctive" and not infinitives)
    ]
    others = ("nouns", "prepositions", "openers", "subjects", "adverbs")
    return Word(
        text,
        enclitic,
        tuple(readings),
        tuple(finite),
        is_adverb=text in CLASSES["adverbs"]
        or (text.endswith("mente") and not readings and len(text) > 7),
        is_noun=any(text in CLASSES[name] for name in others)
        or text.removesuffix("s") in CLASSES["nouns"]
        or (text.endswith("áveis") and bool(readings)),
        is_mark=not text[:1].isalnum(),
    )


def by_number(text: str, is_plural: bool) -> Forms:
    """An adjective or noun, given in one number, for each form of "you"."""
    endings = _SINGULARS if is_plural else _PLURALS
    ending = next(filter(text.endswith, endings), "")
    new = endings.get(ending)
    other = None if new is None or "-" in text else text.removesuffix(ending) + new
    return (other, other, text, text) if is_plural else (text, text, other, other)
