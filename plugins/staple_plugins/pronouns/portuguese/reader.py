"""Find every word of a sentence that depends on its form of "you".

Each pronoun, and each verb that could be the listener's, must be accounted for, or `Unsure` is
raised.
"""

from staple_plugins.pronouns.portuguese.agreement import agree, agreeing
from staple_plugins.pronouns.portuguese.objects import read_clitic_object, read_object, read_oblique
from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.subjects import person_of_verbs, read_verbs
from staple_plugins.pronouns.portuguese.words import (
    ARTICLES,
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
    word_of,
)

_PERSON_OF = dict(zip(SUBJECT, range(4), strict=True))
_PERSON_OF |= {"te": TU, "ti": TU, "contigo": TU, "vos": VOS, "convosco": VOS}
_THIRD_OBJECTS = {"lo", "la", "los", "las", *ARTICLES}
_BEFORE_INFINITIVE = ("para", "pra", "de", "sem", "por", "até", "após", "em")
_STRESS = ("mesm", "própri")


def read(sentence: Sentence) -> None:
    """Fill the sentence's `edits`."""
    _find_person(sentence)
    for place in sentence.places:
        if sentence.texts[place] in SUBJECT:
            _read_pronoun(sentence, place)
    read_verbs(sentence)
    for place in sentence.places:
        if place not in sentence.edits:
            _read_word(sentence, place)
    if sentence.missing_subjects > 0 or _has_clitic_you(sentence):
        raise Unsure
    sentence.keeps_number = sentence.keeps_number or _has_vocative(sentence)


def _find_person(sentence: Sentence) -> None:
    texts = set(sentence.texts)
    marked = {_PERSON_OF.get(word.enclitic or word.text) for word in sentence.words}
    numbers = {person >= VOS for person in marked if person is not None}
    named = [person for person in range(4) if SUBJECT[person] in texts]
    if len(named) > 1 or len(numbers) > 1 or not texts.isdisjoint(CLASSES["unreadable"]):
        raise Unsure
    sentence.is_named = bool(named)
    person = named[0] if named else person_of_verbs(sentence)
    if person is None:
        is_vos = VOS in marked or any(text.startswith("voss") for text in texts)
        person = TU if TU in marked else VOS if is_vos else VOCE
    sentence.person = person
    # The command for vós is its present less the s, and is not read.
    if person == VOS and any(
        reading.tense == "present" and reading.person == VERB_PERSON[VOS]
        for text in texts
        for reading in word_of(text.partition("-")[0] + "s").readings
    ):
        raise Unsure


def _read_pronoun(sentence: Sentence, place: int) -> None:
    words, texts = sentence.words, sentence.texts
    last = place + (texts[place + 1] in CLASSES["counted"])
    if last > place:
        _read_stress(sentence, last)
    verb, previous = sentence.after(last), words[place - 1]
    readings = agreeing(sentence, verb)
    is_infinitive = any(reading.tense == "infinitive" for reading in readings)
    is_finite = bool(readings) and verb in sentence.verbs
    follows_verb = place - 1 in sentence.verbs or (previous.readings and not previous.is_noun)
    if previous.is_preposition and place - 1 not in sentence.verbs:
        if not (is_infinitive and previous.text in _BEFORE_INFINITIVE):
            return read_oblique(sentence, place, last)
    elif follows_verb and not (is_finite and not sentence.verb_before(place)):
        if is_finite:
            raise Unsure
        return _read_after_verb(sentence, place, last)
    sentence.edits[place] = SUBJECT
    sentence.missing_subjects -= 1
    if (is_finite or is_infinitive) and not _is_in_a_larger_subject(sentence, place):
        if texts[verb] == "é" and texts[verb + 1] in ("que", "quem"):
            raise Unsure
        if not is_finite:
            # English may have an object here: "para você ir" is "for you to go".
            sentence.verbs = sorted([*sentence.verbs, verb])
            sentence.missing_objects -= 1
        return agree(sentence, verb)
    if not (words[verb].is_mark and texts[verb] != "," and _stands_alone(sentence, place)):
        raise Unsure
    sentence.missing_objects -= 1


def _read_stress(sentence: Sentence, place: int) -> None:
    """For the second word of "você mesmo" or "vocês dois"."""
    if sentence.texts[place].startswith(_STRESS):
        sentence.edits[place] = by_number(sentence.texts[place], sentence.person >= VOS)
    else:
        sentence.keeps_number = True


def _is_in_a_larger_subject(sentence: Sentence, place: int) -> bool:
    """As in "Tom e vocês são" or "alguém como você é"."""
    opener = sentence.opener[place]
    if sentence.texts[opener] not in ("e", "ou", "nem", "como", "quanto"):
        return False
    previous = sentence.before(opener)
    if sentence.opener[previous] == previous or sentence.words[previous].is_dependent:
        return False
    return sentence.verb_before(opener) <= sentence.opener[previous]


def _stands_alone(sentence: Sentence, place: int) -> bool:
    """As in "e você?" or "tão alto quanto você"."""
    previous = sentence.before(place)
    if sentence.texts[previous] in CLASSES["coordinators"]:
        return sentence.words[previous - 1].is_mark
    return sentence.words[previous].is_mark or sentence.texts[previous] in ("como", "quanto", "que")


def _read_after_verb(sentence: Sentence, place: int, last: int) -> None:
    verb = place - 1
    if sentence.texts[last + 1] in ("que", "quem"):
        raise Unsure
    # "Como vai você?"
    is_inverted = (
        sentence.missing_objects <= 0 < sentence.missing_subjects and sentence.starts_clause(verb)
    )
    if not (is_inverted or sentence.words[verb].is_of("linking")):
        if sentence.missing_objects <= 0 or last > place or sentence.person in (TU, VOS):
            raise Unsure
        return read_object(sentence, place)
    sentence.edits[place] = SUBJECT
    is_if_i_were = sentence.texts[verb] == "fosse" and sentence.english.first
    if is_if_i_were or sentence.texts[sentence.before(verb)] == "eu":
        sentence.missing_objects -= 1
    elif verb in sentence.verbs and agreeing(sentence, verb):
        sentence.missing_subjects -= 1
        sentence.keeps_number |= not sentence.starts_clause(verb)
        agree(sentence, verb)
    else:
        raise Unsure


def _read_word(sentence: Sentence, place: int) -> None:
    word, texts = sentence.words[place], sentence.texts
    text, pronoun = word.text, word.enclitic or word.text
    if text in POSSESSIVE:
        if text[0] != "s" or _owns(sentence, place):
            sentence.edits[place] = POSSESSIVE[text]
        return
    if text in CLASSES["titles"] and texts[place - 1] in (*ARTICLES, "ao", "à", "do", "da"):
        if sentence.english.words.isdisjoint(("mr", "mrs", "ms", "lady", "gentleman")):
            raise Unsure
        return
    verb = sentence.after(place)
    if word.enclitic or verb not in sentence.verbs:
        verb = sentence.verb_before(place + 1)
    is_yours = verb in sentence.yours and place not in sentence.verbs
    if text in ("ti", "contigo", "convosco") or (is_yours and text in ("si", "consigo")):
        sentence.missing_objects -= 1
        forms = (REFLEXIVE_OBLIQUE, REFLEXIVE_WITH) if is_yours else (OBLIQUE, WITH)
        sentence.edits[place] = forms[text.startswith("con")]
        if texts[place + 1].startswith(_STRESS):
            _read_stress(sentence, place + 1)
    elif is_yours:
        # Nothing tells whose reflexive it is, away from the chain of verbs.
        if pronoun in ("te", "se", "vos") and sentence.opener[place] != place:
            raise Unsure
        if _is_second_condition(sentence, verb, place):
            agree(sentence, place)
        elif word.is_inflected_infinitive and not word.is_noun and agreeing(sentence, place):
            if sentence.person == VOCES:
                raise Unsure
            agree(sentence, place)
        is_all = text in ("todos", "todas", "ambos", "ambas") and texts[place + 1] not in ARTICLES
        sentence.keeps_number |= (
            is_all or word.is_state or (word.is_dependent and word.is_of("linking"))
        )
    elif pronoun in ("te", "vos"):
        read_clitic_object(sentence, place)


def _is_second_condition(sentence: Sentence, verb: int, place: int) -> bool:
    """As the beber of "se você comer pão e beber vinho", which looks like an infinitive."""
    return (
        sentence.texts[sentence.before(place)] in CLASSES["coordinators"]
        and sentence.words[verb].has("future subjunctive")
        and sentence.words[place].has("future subjunctive")
        and bool(agreeing(sentence, place))
        and not any(word.is_dependent for word in sentence.words[verb + 1 : place])
    )


def _owns(sentence: Sentence, place: int) -> bool:
    """Whether a seu is "your", and not "his", "her" or "their"."""
    english, texts = sentence.english, sentence.texts
    theirs = sum(text in ("dele", "dela", "deles", "delas") for text in texts)
    yours = sum(text in POSSESSIVE and text[0] != "s" for text in texts)
    if english.others_own > theirs:
        if english.owned > yours:
            raise Unsure
        return False
    is_in_your_clause = sentence.verb_before(place) in sentence.yours
    has_other_owner = english.third or english.others_own or "'s" in english.words
    if english.owned or (is_in_your_clause and not has_other_owner):
        return True
    raise Unsure


def _has_clitic_you(sentence: Sentence) -> bool:
    """Whether the sentence has an o, a or lhe that may be "you"."""
    is_missing = sentence.missing_objects > 0
    for place, word in enumerate(sentence.words):
        if (word.enclitic or word.text) in ("lhe", "lhes"):
            if is_missing or sentence.english.words.isdisjoint(("him", "her", "them", "it")):
                return True
        elif is_missing and (
            word.enclitic in _THIRD_OBJECTS
            or (word.text in ARTICLES and place + 1 in sentence.verbs)
        ):
            return True
    return False


def _has_vocative(sentence: Sentence) -> bool:
    """Whether words set off by a comma may name the listener, as in "Laura, você pode ler?"."""
    if "," not in sentence.texts:
        return False
    phrase: list[int] = []
    for place, word in enumerate(sentence.words):
        if word.is_mark:
            is_clause = any(each in sentence.verbs or each in sentence.edits for each in phrase)
            if (
                0 < len(phrase) <= 4
                and not is_clause
                and not sentence.words[phrase[0]].is_preposition
            ):
                return True
            phrase = []
        elif not (word.is_adverb or word.text in CLASSES["interjections"] | CLASSES["openers"]):
            phrase.append(place)
    return False
