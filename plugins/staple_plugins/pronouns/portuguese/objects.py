"""The edits for "you" as a verb's object, which te puts before the verb and você after it."""

from staple_plugins.pronouns.portuguese.agreement import is_dependent
from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.words import CLITICS, DATIVE


def read_object(sentence: Sentence, place: int) -> None:
    """For the você of "eu amo você"."""
    verb = sentence.words[place - 1]
    is_crowded = verb.enclitic or sentence.texts[place - 2] in CLITICS
    if is_crowded or sentence.texts[place + 1] in ("e", "ou", "nem", "que"):
        raise Unsure
    # A clitic does not open a sentence, unless the tense takes none after it.
    is_first = sentence.words[place - 2].is_mark and not verb.has("future", "conditional")
    te, vos = (
        f"{verb.text}-{each}" if is_first else f"{each} {verb.text}" for each in ("te", "vos")
    )
    if place - 1 in sentence.edits:
        raise Unsure
    sentence.edits[place - 1] = (te, verb.text, vos, verb.text)
    sentence.edits[place] = ("", "você", "", "vocês")


def read_clitic_object(sentence: Sentence, place: int) -> int:
    """For the te of "eu te amo" or "amo-te". Returns the place of its verb."""
    word = sentence.words[place]
    verb_place = place if word.enclitic else place + 1
    verb = sentence.words[verb_place]
    if not verb.readings:
        raise Unsure
    base = verb.text.partition("-")[0]
    is_auxiliary = is_dependent(sentence.words[verb_place + 1]) and not verb.is_of("causatives")
    forms: list[str | None] = [f"{base}-{each}" if word.enclitic else each for each in DATIVE]
    verb_forms = [verb.text] * 4
    for person, pronoun in ((1, "você"), (3, "vocês")):
        if verb.is_of("direct") and not is_auxiliary:
            verb_forms[person] = f"{base} {pronoun}"
            forms[person] = verb_forms[person] if word.enclitic else ""
        elif is_auxiliary or not verb.is_of("dative"):
            forms[person] = None
    if not word.enclitic:
        sentence.edits[verb_place] = tuple(verb_forms)
    sentence.edits[place] = tuple(forms)
    return verb_place
