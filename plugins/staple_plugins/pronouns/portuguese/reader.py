"""Find every word of a sentence that depends on its form of "you".

Each pronoun and each verb that could be the listener's must be accounted for, or `Unsure` is
raised.
"""

from staple_plugins.pronouns.portuguese.agreement import agree, agreeing, is_dependent, is_state
from staple_plugins.pronouns.portuguese.objects import read_clitic_object, read_object
from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.words import (
    CLASSES,
    OBLIQUE,
    POSSESSIVE,
    REFLEXIVE_OBLIQUE,
    REFLEXIVE_WITH,
    SUBJECT,
    TU,
    VERB_PERSON,
    VOCE,
    VOCES,
    VOS,
    WITH,
    by_number,
)

_PERSON_OF = dict(zip(SUBJECT, range(4), strict=True))
_PERSON_OF |= {"te": TU, "ti": TU, "contigo": TU, "vos": VOS, "convosco": VOS}
_THIRD_OBJECTS = {"lhe", "lhes", "o", "a", "os", "as", "lo", "la", "los", "las"}
_BEFORE_INFINITIVE = ("para", "pra", "de", "sem", "por", "até", "após", "em")


class Reader:
    """Fills a sentence's `edits`. `person` is the form of "you" that the sentence has."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.words, self.texts, self.english = sentence.words, sentence.texts, sentence.english
        self.yours: list[int] = []
        """The verbs whose subject is "you"."""
        self.subjects = self.objects = 0
        """How many of the prompt's have been found."""
        texts = set(self.texts)
        if not texts.isdisjoint(CLASSES["unreadable"]):
            raise Unsure
        marks = {_PERSON_OF.get(word.enclitic or word.text) for word in self.words} - {None}
        named = [person for person in range(4) if SUBJECT[person] in texts]
        if len(named) > 1 or len({person in (TU, VOCE) for person in marks}) > 1:
            raise Unsure
        sentence.find_clauses()
        self.is_named = bool(named)
        self.person = named[0] if named else self._person_of_verbs(marks.pop() if marks else None)

    def read(self) -> None:
        sentence = self.sentence
        for place in sentence.places:
            if self.texts[place] in SUBJECT:
                self._read_pronoun(place)
        self._read_other_verbs()
        for place in sentence.places:
            if place not in sentence.edits:
                self._read_word(place)
        if self.subjects < self.english.subjects:
            raise Unsure
        if self.objects < self.english.objects and any(map(self._is_third_object, sentence.places)):
            raise Unsure
        sentence.keeps_number = sentence.keeps_number or self._has_vocative()

    def _person_of_verbs(self, marked: int | None) -> int:
        """Where no subject pronoun tells the form of "you", a verb's ending or an object may."""
        for verb in self.sentence.verbs:
            if self.sentence.starts_clause(verb):
                for person in (TU, VOS):
                    if agreeing(self.sentence, verb, person) and not self.words[verb].is_noun:
                        return person
                for person in (VOCE, VOCES):
                    if self._is_command(verb, person):
                        return person
        if marked is None:
            return VOS if any(text.startswith("voss") for text in self.texts) else VOCE
        return marked

    def _claim(self, verb: int, is_command: bool = False) -> None:
        agree(self.sentence, verb, self.person, is_command)
        self.yours.append(verb)

    def _read_pronoun(self, place: int) -> None:
        sentence, texts = self.sentence, self.texts
        previous, last = self.words[place - 1], place
        if texts[place + 1] in CLASSES["counted"]:
            last += 1
            if texts[last].startswith(("mesm", "própri")):
                sentence.edits[last] = by_number(texts[last], self.person >= VOS)
            else:
                sentence.keeps_number = True
        verb = sentence.after(last)
        readings = agreeing(sentence, verb, self.person)
        is_infinitive = any(reading.tense == "infinitive" for reading in readings)
        is_finite = bool(readings) and verb in sentence.verbs
        is_governed = previous.is_preposition and place - 1 not in sentence.verbs
        follows_verb = (
            bool(previous.readings)
            and not is_governed
            and sentence.opener[place] != place - 1
            and (place - 1 in sentence.verbs or not previous.is_noun)
        )
        if is_governed and not (is_infinitive and previous.text in _BEFORE_INFINITIVE):
            self.objects += 1
            self._read_oblique(place, last)
        elif follows_verb and not (
            is_finite
            and previous.has("participle", "infinitive")
            and not sentence.verb_before(place)
        ):
            self._read_after_verb(place, last, is_finite)
        elif (is_finite or is_infinitive) and not self._is_in_a_larger_subject(place):
            if texts[verb : verb + 2] in (["é", "que"], ["é", "quem"]):
                raise Unsure
            if verb not in sentence.verbs:
                sentence.verbs = sorted([*sentence.verbs, verb])
                self.objects += 1
            sentence.edits[place] = SUBJECT
            self.subjects += 1
            self._claim(verb)
        elif self.words[verb].is_mark and texts[verb] != "," and self._stands_alone(place):
            sentence.edits[place] = SUBJECT
            self.subjects += 1
            self.objects += 1
        else:
            raise Unsure

    def _is_in_a_larger_subject(self, place: int) -> bool:
        """As in "Tom e vocês são" or "alguém como você é"."""
        sentence = self.sentence
        opener = sentence.opener[place]
        if self.texts[opener] not in ("e", "ou", "nem", "como", "quanto"):
            return False
        previous = sentence.before(opener)
        if self.words[previous].is_mark or sentence.opener[previous] == previous:
            return False
        return sentence.verb_before(opener) <= sentence.opener[previous] and not is_dependent(
            self.words[previous]
        )

    def _stands_alone(self, place: int) -> bool:
        """As in "e você?" or "tão alto quanto você"."""
        previous = self.sentence.before(place)
        if self.texts[previous] in CLASSES["coordinators"]:
            previous -= 1
        return self.words[previous].is_mark or self.texts[previous] in ("como", "quanto", "que")

    def _read_oblique(self, place: int, last: int) -> None:
        sentence, preposition = self.sentence, self.texts[place - 1]
        following = self.words[last + 1]
        if preposition in ("entre", "até") or following.text in ("que", "e", "ou"):
            raise Unsure
        head = self.words[place - 2]
        if preposition == "de" and not (
            (
                head.readings
                and not head.is_noun
                and not head.is_of("linking")
                and not head.is_participle
            )
            or head.text in CLASSES["before_de"]
            or head.is_of("verbs_with_de")
        ):
            raise Unsure
        if preposition == "com":
            sentence.edits[place - 1], sentence.edits[place] = WITH, ("",) * 4
        else:
            sentence.edits[place] = OBLIQUE
        self._check_rest_of_clause(last)

    def _read_after_verb(self, place: int, last: int, is_before_verb: bool) -> None:
        sentence, verb = self.sentence, place - 1
        if is_before_verb and not self.words[verb].is_of("linking"):
            raise Unsure
        if self.words[verb].is_of("linking"):
            sentence.edits[place] = SUBJECT
            subject = self.texts[sentence.before(verb)]
            if subject == "eu":
                self.objects += 1
                return
            if (
                verb not in sentence.verbs
                or not agreeing(sentence, verb, self.person)
                or is_before_verb
            ):
                raise Unsure
            self.subjects += 1
            sentence.keeps_number |= not sentence.starts_clause(verb)
            self._claim(verb)
        elif self.objects < self.english.objects and last == place and self.person in (VOCE, VOCES):
            self.objects += 1
            read_object(sentence, place)
            self._check_rest_of_clause(place)
        else:
            raise Unsure

    def _check_rest_of_clause(self, place: int) -> None:
        """After "you" as an object, what follows may be about it: "vi você se levantar"."""
        sentence = self.sentence
        following = self.words[sentence.after(place)]
        sentence.keeps_number |= following.is_participle
        for later in range(place + 1, len(self.words)):
            word = self.words[later]
            if word.is_mark or later in sentence.verbs or sentence.after(later) in sentence.verbs:
                break
            if (word.enclitic or word.text) in (
                "se",
                "si",
                "consigo",
                "te",
                "vos",
            ) and sentence.opener[later] != later:
                raise Unsure
            sentence.keeps_number |= word.is_of("linking") or is_state(word)
        # "Acho você bonita", "considero você um amigo".
        if self.words[place - 1].is_of("judging") or self.words[place].is_of("judging"):
            sentence.keeps_number |= not (
                following.is_mark or following.is_preposition or is_dependent(following)
            )

    def _read_other_verbs(self) -> None:
        """Decide for each verb without a pronoun whether it is the listener's."""
        sentence = self.sentence
        others = self.english.they if self.person == VOCES else self.english.third
        open_verbs = []
        for verb in sentence.verbs:
            if verb in sentence.edits or self._is_impersonal(verb):
                continue
            if self._is_command(verb, self.person):
                self._claim(verb, is_command=True)
            elif self._has_subject(verb):
                others -= self.texts[sentence.before(verb)] != "eu" and bool(
                    agreeing(sentence, verb, self.person)
                )
            elif agreeing(sentence, verb, self.person):
                open_verbs.append(verb)
            else:
                self._check_is_no_command(verb)
        for verb in open_verbs:
            if self._is_yours(verb, others):
                self._claim(verb)
            else:
                others -= 1

    def _is_yours(self, verb: int, others: int) -> bool:
        """For a verb with no subject, given how many clauses of the prompt may yet be others'."""
        sentence, word = self.sentence, self.words[verb]
        previous, opener = sentence.verb_before(verb), self.texts[sentence.opener[verb]]
        missing = self.english.subjects - self.subjects
        is_first = sentence.starts_clause(verb)
        if self.person in (TU, VOS):
            if not is_first and not self.is_named:
                return False
            if not is_first or (
                word.is_noun and sentence.before(sentence.opener[verb]) != previous
            ):
                raise Unsure
            self.subjects += 1
            return True
        if not self.yours and missing <= 0:
            self._check_is_no_command(verb)
            return False
        if self.words[sentence.after(verb)].is_mark and opener in (",", "ou"):
            if any(self.texts[each] == word.text for each in self.yours):
                return True
            if word.text == "é":
                return False
        if any(reading.person == 0 for reading in word.finite):
            others += self.english.first - self.texts.count("eu")
        is_doubtful = (
            not is_first or self.texts[verb - 1] in ("o", "a", "os", "as") and word.has("present")
        )
        if opener in CLASSES["coordinators"] and is_first:
            is_doubtful = word.is_noun and sentence.before(sentence.opener[verb]) != previous
            if previous in self.yours and others <= 0 and not is_doubtful:
                self.subjects += missing > 0 and verb > max(self.yours)
                return True
            raise Unsure
        if missing > 0 and others <= 0 and self.is_named and not is_doubtful:
            self.subjects += 1
            return True
        if missing <= 0 and others > 0:
            self._check_is_no_command(verb)
            return False
        raise Unsure

    def _is_command(self, verb: int, person: int) -> bool:
        sentence, readings = self.sentence, self.words[verb].finite
        tenses = {reading.tense for reading in readings if reading.person == VERB_PERSON[person]}
        if "subjunctive" not in tenses or not sentence.starts_clause(verb):
            return False
        opener = sentence.opener[verb]
        if self.texts[opener] in CLASSES["coordinators"] and (last := sentence.verb_before(verb)):
            return not self.words[verb].is_noun and self._is_command(last, person)
        is_plain = len(tenses) == 1 or not (
            self.english.subjects or self.english.third or self.english.they
        )
        return is_plain and (
            self.words[opener].is_mark or self.texts[opener] in CLASSES["coordinators"]
        )

    def _check_is_no_command(self, verb: int) -> None:
        """A command that is left as it is would clash with the rest."""
        sentence = self.sentence
        opener = self.words[sentence.opener[verb]]
        tenses = {reading.tense for reading in self.words[verb].finite if reading.person in (2, 5)}
        if tenses == {"subjunctive"} and opener.text not in CLASSES["wishes"]:
            raise Unsure
        # The command for tu is the third person of the present.
        is_main = opener.is_mark or opener.text in CLASSES["coordinators"]
        is_present = any(r.tense == "present" and r.person == 2 for r in self.words[verb].finite)
        if (
            is_main
            and is_present
            and sentence.starts_clause(verb)
            and not self.english.third
            and self.texts[verb] not in ("é", "está")
        ):
            raise Unsure

    def _is_impersonal(self, verb: int) -> bool:
        word = self.words[verb]
        if word.text in ("é", "será", "foi") and self.texts[verb + 1] == "que":
            return True
        return word.is_of("impersonal") or (
            self.texts[self.sentence.before(verb)] == "quem"
            and not self.english.subjects > self.subjects
        )

    def _has_subject(self, verb: int) -> bool:
        """Whether something other than "you" is named as the verb's subject."""
        sentence = self.sentence
        if self.texts[sentence.before(verb)] in CLASSES["subjects"]:
            return (
                not self.words[sentence.before(verb) - 1].is_preposition
                or self.texts[sentence.before(verb)] == "gente"
            )
        opener = sentence.opener[verb]
        if sentence.verb_before(verb) > opener:
            # The second verb of "o livro que você leu é bom" goes with the words before "que".
            head = sentence.before(opener)
            if (
                self.texts[opener] not in ("que", "onde", "qual", "quem")
                or self.words[head].is_mark
            ):
                return False
            return sentence.verb_before(head + 1) <= sentence.opener[head] < head
        first = sentence.after(opener)
        is_asked = self.texts[opener].startswith(("quant", "qual", "quai")) or (
            self.texts[opener] == "que" and not sentence.verb_before(opener)
        )
        return (
            first < verb
            and not is_asked
            and (not self.words[first].is_preposition or self.texts[first] == "a")
        )

    def _read_word(self, place: int) -> None:
        sentence, word = self.sentence, self.words[place]
        text = word.text
        if text in POSSESSIVE:
            if text[0] != "s" or self._owns(place):
                sentence.edits[place] = POSSESSIVE[text]
            return
        if (
            text in CLASSES["titles"]
            and self.texts[place - 1] in ("o", "a", "os", "as", "ao", "do", "da", "à")
            and self.english.words.isdisjoint(("mr", "mrs", "ms", "lady", "gentleman"))
        ):
            raise Unsure
        verb = sentence.after(place)
        if word.enclitic or verb not in sentence.verbs:
            verb = sentence.verb_before(place + 1)
        is_yours = verb in self.yours
        pronoun = word.enclitic or text
        if pronoun in ("te", "vos"):
            if is_yours:
                raise Unsure
            self.objects += 1
            self._check_rest_of_clause(read_clitic_object(sentence, place))
        elif text in ("ti", "contigo", "convosco") or (
            is_yours and text in ("si", "consigo") and place not in sentence.verbs
        ):
            self.objects += 1
            forms = (REFLEXIVE_OBLIQUE, REFLEXIVE_WITH) if is_yours else (OBLIQUE, WITH)
            sentence.edits[place] = forms[text.startswith("con")]
            if self.texts[place + 1].startswith(("mesm", "própri")):
                sentence.edits[place + 1] = by_number(self.texts[place + 1], self.person >= VOS)
        elif is_yours and place not in sentence.verbs:
            if pronoun == "se" and sentence.opener[place] != place:
                raise Unsure
            if (
                word.has("infinitive")
                and self.person != VOCE
                and not word.is_noun
                and agreeing(sentence, place, self.person)
            ):
                if self.person == VOCES:
                    raise Unsure
                self._claim(place)
            sentence.keeps_number |= (
                is_state(word)
                or (word.is_of("linking") and is_dependent(word))
                or (
                    text in ("todos", "todas", "ambos", "ambas")
                    and self.texts[place + 1] not in ("os", "as")
                )
            )

    def _owns(self, place: int) -> bool:
        """Whether a seu is "your", and not "his", "her" or "their"."""
        english = self.english
        theirs = sum(text in ("dele", "dela", "deles", "delas") for text in self.texts)
        if english.others_own <= theirs:
            if english.owned:
                return True
            if self.sentence.verb_before(place) in self.yours and not (
                english.third or english.others_own
            ):
                return True
            raise Unsure
        if english.owned and self.person != TU:
            raise Unsure
        if english.owned and not any(text in POSSESSIVE and text[0] == "t" for text in self.texts):
            raise Unsure
        return False

    def _is_third_object(self, place: int) -> bool:
        """Whether a word may be "you" as an o, a or lhe."""
        word = self.words[place]
        if word.enclitic:
            return word.enclitic in _THIRD_OBJECTS
        return word.text in _THIRD_OBJECTS and (
            word.text[0] == "l" or place + 1 in self.sentence.verbs
        )

    def _has_vocative(self) -> bool:
        """Whether words set off by a comma may name the listener, as in "Laura, você pode ler?"."""
        if "," not in self.texts:
            return False
        named: list[bool] = []
        for word in self.words:
            if word.is_mark:
                if named and len(named) <= 4 and all(named):
                    return True
                named = []
            elif not (
                word.is_adverb
                or word.text in CLASSES["interjections"]
                or word.text in CLASSES["coordinators"]
            ):
                named.append(
                    not (word.finite and not word.is_noun)
                    and word.text not in SUBJECT
                    and not (word.is_preposition and not named)
                )
        return False
