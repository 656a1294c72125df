"""A Portuguese sentence as words in clauses, and the edits that change its "you"."""

import re

from staple_plugins.language import cased_like
from staple_plugins.pronouns.portuguese.english import English
from staple_plugins.pronouns.portuguese.words import (
    ARTICLES,
    CLASSES,
    CLITICS,
    SUBJECT,
    VOCE,
    VOS,
    Forms,
    word_of,
)

_TOKEN = re.compile(r"(\w+(?:-\w+)*|[^\w\s])")
_EDGE = word_of("")
_DEMONSTRATIVES = {"este", "esse", "esta", "essa"}
_BEFORE_NOUNS = CLASSES["determiners"] - ARTICLES - CLASSES["counted"] - _DEMONSTRATIVES
_FUNCTION_WORDS = CLASSES["prepositions"] | CLASSES["openers"] | CLASSES["adverbs"] | {"nada"}
_BEFORE_REFLEXIVE = {*SUBJECT, *CLASSES["subjects"], *CLASSES["prepositions"]}
_PERSONS = {*SUBJECT, "eu", "ele", "ela", "eles", "elas"}
_ADVERB_PAIRS = {("por", "favor"), ("por", "acaso"), ("às", "vezes"), ("de", "fato")}
ASKS_WHICH = ("quant", "qual", "quai")


class Unsure(Exception):
    """The sentence cannot be read with enough certainty to be changed."""


class Sentence:
    """Places are numbers of words. Empty words stand at the ends, so that all have neighbours."""

    def __init__(self, text: str, english: English) -> None:
        self.english = english
        self._pieces = _TOKEN.split(text)
        self.words = [_EDGE, *map(word_of, self._pieces[1::2]), _EDGE, _EDGE]
        for place, word in enumerate(self.words):
            if word.text == "viram":
                # It is "saw", or "turn".
                verb = "ver" if english.words.isdisjoint(("turn", "become")) else "virar"
                readings = tuple(each for each in word.readings if each.verb == verb)
                self.words[place] = word._replace(readings=readings, finite=readings)
        self.texts = [word.text for word in self.words]
        self.places = range(1, len(self.words) - 2)
        self.opener = [0] * len(self.words)
        """For each word, the place of the conjunction or mark that opens its clause."""
        self.verbs: list[int] = []
        """The places of the finite verbs."""
        self.person = VOCE
        """The form of "you" that the sentence has."""
        self.is_named = False
        """Whether that form stands in it as a pronoun."""
        self.yours: list[int] = []
        """The verbs whose subject is "you"."""
        self.missing_subjects, self.missing_objects = english.subjects, english.objects
        """How many of the prompt's "you" have not been found yet."""
        self.keeps_number = english.tells_number
        self.edits: dict[int, Forms] = {}
        self._find_clauses()

    def after(self, place: int) -> int:
        """The next word that is no adverb or unstressed pronoun."""
        place += 1
        while self._is_minor(place):
            place += 1
        return place

    def before(self, place: int) -> int:
        place -= 1
        while self._is_minor(place) and self.opener[place] != place:
            place -= 1
        return place

    def starts_clause(self, place: int) -> bool:
        return self.before(place) <= self.opener[place]

    def verb_before(self, place: int) -> int:
        """The last finite verb before a place, or 0."""
        return max((verb for verb in self.verbs if verb < place), default=0)

    def rewritten(self, target: int) -> str | None:
        """The sentence for another form of "you", unless that is in doubt."""
        if self.keeps_number and (self.person >= VOS) != (target >= VOS):
            return None
        pieces = self._pieces.copy()
        for place, forms in self.edits.items():
            new = forms[target]
            if new is None:
                return None
            pieces[2 * place - 1] = cased_like(pieces[2 * place - 1], new)
            if not new:
                # A word that is gone leaves its capital, but not its space, to the next one.
                pieces[2 * place - 2 if place > 1 else 2] = ""
        for place, forms in self.edits.items():
            if not forms[target] and place + 1 in self.edits:
                old = self._pieces[2 * place - 1]
                pieces[2 * place + 1] = cased_like(old, pieces[2 * place + 1])
        return "".join(pieces)

    def _find_clauses(self) -> None:
        opener, conditions = 0, self.english.conditions
        for place in self.places:
            word = self.words[place]
            if word.finite and self._is_verb(place, opener):
                self.verbs.append(place)
            elif word.text == "se":
                if self._means_if(place, conditions):
                    opener, conditions = place, conditions - 1
            elif word.is_mark or word.text in CLASSES["openers"]:
                # In "ir embora" it is an adverb.
                if word.text != "embora" or not self.words[place - 1].is_of("going"):
                    opener = place
            elif word.readings and self._is_future_subjunctive(place, opener):
                self.verbs.append(place)
            self.opener[place] = opener

    def _is_minor(self, place: int) -> bool:
        word = self.words[place]
        if word.is_mark:
            return False
        if word.text in ARTICLES:
            following = self.words[place + 1]
            return bool(following.finite) and not following.is_noun
        return (
            word.is_adverb
            or word.text in CLITICS
            or (word.text, self.texts[place + 1]) in _ADVERB_PAIRS
            or (self.texts[place - 1], word.text) in _ADVERB_PAIRS
        )

    def _is_verb(self, place: int, opener: int) -> bool:
        word, previous = self.words[place], self.texts[place - 1]
        if not word.is_noun:
            if word.text.endswith("o") and all(each.person == 0 for each in word.finite):
                # Livro, trabalho and jogo are also "I free", "I work" and "I play".
                is_governed = (
                    previous in CLASSES["determiners"] or self.words[place - 1].is_preposition
                )
                return not is_governed or self.texts[self.before(place)] == "eu"
            is_surely_verb = word.has("preterite", "imperfect") or word.is_of("linking")
            return is_surely_verb or previous not in _BEFORE_NOUNS
        before, following = self.before(place), self.words[place + 1]
        if word.text.endswith("áveis"):
            return self.texts[before] == "vós" or before == 0
        if word.text == "entre" and before <= opener:
            return following.is_mark or following.text in ("e", "em", "no", "na")
        if word.text in _FUNCTION_WORDS:
            return (
                word.text in ("para", "nada")
                and self.texts[before] in SUBJECT
                and self.before(before) <= opener
                and not (following.finite and not following.is_noun)
            )
        if (previous in CLITICS and previous != "nos") or previous in CLASSES["negations"]:
            return True
        if self.texts[before] in _PERSONS:
            return not self.words[before - 1].is_preposition and before - 1 not in self.verbs
        is_asked = following.text in SUBJECT or self.texts[opener].startswith(ASKS_WHICH)
        return before <= opener and not is_asked

    def _is_future_subjunctive(self, place: int, opener: int) -> bool:
        is_condition = self.texts[opener] in CLASSES["conditions"] or (
            self.texts[opener] == "que" and self.texts[opener - 1] in ("assim", "logo", "sempre")
        )
        return (
            is_condition
            and self.words[place].has("future subjunctive")
            and self.before(place) <= opener
        )

    def _means_if(self, place: int, conditions: int) -> bool:
        """Whether a se is the conjunction, given how many of the prompt's are still to come."""
        if not self.words[place + 1].readings:
            return True
        return (
            conditions > 0
            and self.texts[self.before(place)] not in _BEFORE_REFLEXIVE
            and self.texts[place - 1] not in ("não", "se")
        )
