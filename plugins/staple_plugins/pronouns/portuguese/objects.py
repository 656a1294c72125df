"""The edits for "you" as an object, which te puts before the verb and você after it."""

from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.words import (
    CLASSES,
    CLITICS,
    DATIVE,
    OBLIQUE,
    SUBJECT,
    VOCE,
    VOCES,
    WITH,
)

_REFLEXIVES = ("se", "si", "consigo", "te", "vos")


def read_oblique(sentence: Sentence, place: int, last: int) -> None:
    """For the você of "com você". `last` is the end of "você mesmo" or "vocês dois"."""
    head, preposition = sentence.words[place - 2], sentence.texts[place - 1]
    if preposition in ("entre", "até") or sentence.texts[last + 1] in ("que", "e", "ou"):
        raise Unsure
    # After a noun, "de vocês" is "your".
    is_verb = head.readings and not (head.is_noun or head.is_participle or head.is_of("linking"))
    takes_de = is_verb or head.text in CLASSES["before_de"] or head.is_of("verbs_with_de")
    if preposition == "de" and not takes_de:
        raise Unsure
    if preposition == "com":
        sentence.edits[place - 1], sentence.edits[place] = WITH, ("",) * 4
    else:
        sentence.edits[place] = OBLIQUE
    _finish(sentence, place - 1, last)


def read_object(sentence: Sentence, place: int) -> None:
    """For the você of "eu amo você"."""
    verb = sentence.words[place - 1]
    is_crowded = (
        verb.enclitic or sentence.texts[place - 2] in CLITICS or place - 1 in sentence.edits
    )
    if is_crowded or sentence.texts[place + 1] in ("e", "ou", "nem", "que"):
        raise Unsure
    # A clitic does not open a sentence, unless the tense takes none after it.
    is_first = sentence.words[place - 2].is_mark and not verb.has("future", "conditional")
    te, vos = (f"{verb.text}-{it}" if is_first else f"{it} {verb.text}" for it in ("te", "vos"))
    sentence.edits[place - 1] = (te, verb.text, vos, verb.text)
    sentence.edits[place] = ("", "você", "", "vocês")
    _finish(sentence, place - 1, place)


def read_clitic_object(sentence: Sentence, place: int) -> None:
    """For the te of "eu te amo" or "amo-te"."""
    is_enclitic = bool(sentence.words[place].enclitic)
    verb_place = place if is_enclitic else place + 1
    verb = sentence.words[verb_place]
    if not verb.readings or verb_place in sentence.edits:
        raise Unsure
    base = verb.text.partition("-")[0]
    is_auxiliary = sentence.words[verb_place + 1].is_dependent and not verb.is_of("causatives")
    forms: list[str | None] = [f"{base}-{each}" if is_enclitic else each for each in DATIVE]
    verb_forms = [verb.text] * 4
    for person in (VOCE, VOCES):
        if verb.is_of("direct") and not is_auxiliary:
            verb_forms[person] = f"{base} {SUBJECT[person]}"
            forms[person] = verb_forms[person] if is_enclitic else ""
        elif is_auxiliary or not verb.is_of("dative"):
            forms[person] = None
    sentence.edits[verb_place] = tuple(verb_forms)
    sentence.edits[place] = tuple(forms)
    _finish(sentence, verb_place, verb_place)


def _finish(sentence: Sentence, governor: int, last: int) -> None:
    """What follows the object may be about it: "vi você se levantar", "acho você bonita"."""
    sentence.missing_objects -= 1
    following = sentence.words[sentence.after(last)]
    is_judged = sentence.words[governor].is_of("judging") and not following.ends_phrase
    sentence.keeps_number |= is_judged or following.is_participle
    for place in range(last + 1, len(sentence.words)):
        word = sentence.words[place]
        if word.is_mark or place in sentence.verbs or sentence.after(place) in sentence.verbs:
            break
        if (word.enclitic or word.text) in _REFLEXIVES and sentence.opener[place] != place:
            raise Unsure
        if word.is_inflected_infinitive:
            raise Unsure
        sentence.keeps_number |= word.is_of("linking") or word.is_state
