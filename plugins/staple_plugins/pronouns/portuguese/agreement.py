"""The edits for a verb whose subject is "you", with its reflexives and its complement."""

from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.verbs import Reading, conjugate
from staple_plugins.pronouns.portuguese.words import (
    CLASSES,
    REFLEXIVE,
    SUBJECT,
    VERB_PERSON,
    VOS,
    Forms,
    Word,
    by_number,
)


def agreeing(sentence: Sentence, place: int, person: int) -> list[Reading]:
    """The ways to read a word as a verb of one form of "you"."""
    readings = [r for r in sentence.words[place].readings if r.person == VERB_PERSON[person]]
    if sentence.texts[sentence.opener[place]] not in CLASSES["wishes"]:
        return [r for r in readings if r.tense != "subjunctive"] or readings
    return readings


def agree(sentence: Sentence, place: int, person: int, is_command: bool = False) -> None:
    """Make a verb, and all that hangs on it, follow the form of "you"."""
    word = sentence.words[place]
    readings = agreeing(sentence, place, person)
    if is_command:
        readings = [r for r in word.readings if r.tense == "subjunctive"]
    choices = [{reading.form(each) for reading in readings} for each in VERB_PERSON]
    opener = sentence.opener[place]
    if is_command and CLASSES["negations"].isdisjoint(sentence.texts[opener:place]):
        imperatives = [conjugate(reading.verb)["imperative"] for reading in readings]
        choices[0], choices[VOS] = map(set, zip(*imperatives, strict=True))
    forms = [each.pop() if len(each) == 1 else None for each in choices]
    # Before o and a the verb's own ending changes too.
    if word.enclitic[-2:].rstrip("s")[-1:] in ("o", "a") and word.enclitic not in ("nos", "vos"):
        raise Unsure
    sentence.edits[place] = _with_enclitic(word, tuple(forms), person)
    _follow_chain(sentence, place, person)


def is_dependent(word: Word) -> bool:
    """Whether a word is an infinitive or a gerund."""
    return word.has("infinitive", "gerund")


def _with_enclitic(word: Word, forms: Forms, person: int) -> Forms:
    if not word.enclitic:
        return forms
    enclitics = REFLEXIVE if word.enclitic == REFLEXIVE[person] else (word.enclitic,) * 4
    return tuple(form and f"{form}-{new}" for form, new in zip(forms, enclitics, strict=True))


def _follow_chain(sentence: Sentence, place: int, person: int) -> None:
    """Walk from a finite verb along the infinitives, gerunds and participles that it governs."""
    words, texts = sentence.words, sentence.texts
    is_reflexive = False
    while True:
        is_reflexive |= words[place].enclitic == REFLEXIVE[person]
        for near in range(sentence.before(place) + 1, place):
            if texts[near] == REFLEXIVE[person]:
                sentence.edits[near], is_reflexive = REFLEXIVE, True
        following = sentence.after(place)
        while (
            texts[following] in CLASSES["links"] and sentence.after(following) not in sentence.verbs
        ):
            following = sentence.after(following)
        word = words[following]
        is_perfect = word.has("participle") and any(
            reading.verb in ("ter", "haver") for reading in words[place].readings
        )
        if following in sentence.verbs or not (is_dependent(word) or is_perfect):
            break
        if words[place].is_of("causatives") and not is_reflexive:
            return
        place = following
        if word.has("infinitive") and not any(r.person == 0 for r in word.readings):
            if agreeing(sentence, place, person):
                agree(sentence, place, person)
            return
        base = word.text.partition("-")[0]
        sentence.edits[place] = _with_enclitic(word, (base,) * 4, person)
    _agree_complement(sentence, place, person, is_reflexive)


def _agree_complement(sentence: Sentence, verb: int, person: int, is_reflexive: bool) -> None:
    """Give a number to what is said of "you", or else keep the sentence to the one it has."""
    words, texts = sentence.words, sentence.texts
    place = sentence.after(verb)
    if texts[place] in SUBJECT:
        place = sentence.after(place)
    word = words[place]
    if words[verb].is_of("linking") or (is_reflexive and words[verb].is_of("linking_if_reflexive")):
        if _ends_phrase(word):
            # The complement may stand first, as in "quão alto você é".
            opener = sentence.opener[verb]
            stands_first = texts[opener] in ("quão", "que", "qual") and words[place].is_mark
            sentence.keeps_number |= stands_first or texts[place] == "como"
            return
    elif not (word.is_participle and words[verb].is_of("linking_to_participles")):
        sentence.keeps_number |= (
            word.text == "como"
            and place + 1 not in sentence.verbs
            and texts[place + 1] not in CLASSES["subjects"]
        )
        if not is_state(word):
            return
    while True:
        word = words[place]
        is_name = word.text in sentence.english.words and not word.text.endswith(("al", "r"))
        if word.text in CLASSES["determiners"] or word.text in CLASSES["subjects"] or is_name:
            break
        sentence.edits[place] = by_number(word.text, person >= VOS)
        place = sentence.after(place)
        if texts[place] not in ("e", "ou", "mas", "nem", ","):
            if _ends_phrase(words[place]) or place in sentence.verbs:
                return
            break
        place = sentence.after(place)
        if (
            place in sentence.verbs
            or _ends_phrase(words[place])
            or any(sentence.opener[other] == sentence.opener[place] for other in sentence.verbs)
        ):
            return
        if texts[sentence.before(place)] == ",":
            sentence.keeps_number |= texts[place] not in CLASSES["interjections"]
            return
    sentence.keeps_number = True


def is_state(word: Word) -> bool:
    """Whether a word is an adjective that may describe the listener, in any gender and number."""
    stem = word.text.removesuffix("s")
    return not CLASSES["states"].isdisjoint((stem, stem[:-1] + "o", stem[:-1]))


def _ends_phrase(word: Word) -> bool:
    return (
        word.is_mark or word.is_preposition or word.text in CLASSES["openers"] or is_dependent(word)
    )
