"""A Portuguese sentence as words in clauses, and the edits that change its "you"."""

import re

from staple_plugins.language import cased_like
from staple_plugins.pronouns.portuguese.english import English
from staple_plugins.pronouns.portuguese.words import (
    ARTICLES,
    CLASSES,
    CLITICS,
    SUBJECT,
    VOS,
    Forms,
    Word,
    word_of,
)

_TOKEN = re.compile(r"(\w+(?:-\w+)*|[^\w\s])")
_EDGE = word_of("")
_BEFORE_NOUNS = (
    CLASSES["determiners"] - ARTICLES - CLASSES["counted"] - {"este", "esse", "esta", "essa"}
)
_FUNCTION_WORDS = CLASSES["prepositions"] | CLASSES["openers"] | CLASSES["adverbs"] | {"nada"}
_BEFORE_REFLEXIVE = {*SUBJECT, *CLASSES["subjects"], *CLASSES["prepositions"]}


class Unsure(Exception):
    """The sentence cannot be read with enough certainty to be changed."""


class Sentence:
    """Places are numbers of words. An empty word stands at each end, so all have neighbours."""

    def __init__(self, text: str, english: English) -> None:
        self.english = english
        self._pieces = _TOKEN.split(text)
        self.words = [_EDGE, *map(word_of, self._pieces[1::2]), _EDGE, _EDGE]
        self.texts = [word.text for word in self.words]
        self.places = range(1, len(self.words) - 2)
        self.edits: dict[int, Forms] = {}
        self.keeps_number = english.tells_number
        self.opener = [0] * len(self.words)
        """For each word, the place of the conjunction or mark that opens its clause."""
        self.verbs: list[int] = []
        """The places of the finite verbs."""

    def find_clauses(self) -> None:
        opener, conditions = 0, self.english.conditions
        for place in self.places:
            word = self.words[place]
            if word.finite and self._is_verb(place, opener):
                self.verbs.append(place)
            elif word.is_mark or word.text in CLASSES["openers"]:
                if word.text == "se":
                    if self._means_if(place, conditions):
                        opener, conditions = place, conditions - 1
                elif word.text != "embora" or self.words[place - 1].is_mark:
                    opener = place
            elif word.readings and self._is_future_subjunctive(place, opener):
                self.verbs.append(place)
            self.opener[place] = opener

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

    def rewritten(self, source: int, target: int) -> str | None:
        """The sentence for another form of "you", unless that is in doubt."""
        if self.keeps_number and (source >= VOS) != (target >= VOS):
            return None
        pieces = self._pieces.copy()
        for place, forms in self.edits.items():
            new = forms[target]
            if new is None:
                return None
            pieces[2 * place - 1] = cased_like(pieces[2 * place - 1], new)
            if not new:
                pieces[2 * place - 2] = ""
        text = "".join(pieces)
        return cased_like(self._pieces[1], text.lstrip()) if not pieces[1] else text

    def _is_minor(self, place: int) -> bool:
        word = self.words[place]
        return (
            word.is_adverb
            or word.text in CLITICS
            or (word.text in ARTICLES and self._is_surely_verb(place + 1))
            or (word.text == "por" and self.texts[place + 1] == "favor")
            or (word.text == "favor" and self.texts[place - 1] == "por")
        )

    def _is_surely_verb(self, place: int) -> bool:
        return bool(self.words[place].finite) and not self.words[place].is_noun

    def _is_verb(self, place: int, opener: int) -> bool:
        word, previous = self.words[place], self.words[place - 1]
        if not word.is_noun:
            return (
                previous.text not in _BEFORE_NOUNS
                or word.has("preterite", "imperfect")
                or word.is_of("linking")
            )
        before, following = self.before(place), self.words[place + 1]
        if word.text in _FUNCTION_WORDS:
            if word.text == "entre" and before <= opener:
                return following.is_mark or following.text in ("e", "em", "no", "na")
            return (
                word.text in ("para", "nada")
                and self.texts[before] in SUBJECT
                and before - 1 == opener
                and not self.verb_before(place)
                and not any(each.finite and not each.is_noun for each in self.words[place + 1 :])
            )
        if previous.text in CLITICS - {"nos"} or previous.text in CLASSES["negations"]:
            return True
        if self.texts[before] in (*SUBJECT, "eu", "ele", "ela", "eles", "elas"):
            return not self.words[before - 1].is_preposition and before - 1 not in self.verbs
        return (
            before <= opener
            and following.text not in SUBJECT
            and self.texts[opener][:4] not in ("quan", "qual", "quai")
        )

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
        if not self.words[place + 1].readings and self.texts[place + 1] not in ("lhe", "me"):
            return True
        return (
            conditions > 0
            and self.texts[self.before(place)] not in _BEFORE_REFLEXIVE
            and self.texts[place - 1] not in ("não", "se")
        )
