"""The edits for a verb whose subject is "you", with its reflexives and its complement."""

from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.verbs import Reading, conjugate
from staple_plugins.pronouns.portuguese.words import (
    CLASSES,
    CLITICS,
    REFLEXIVE,
    SUBJECT,
    TU,
    VERB_PERSON,
    VOS,
    Forms,
    Word,
    by_number,
)


def agreeing(sentence: Sentence, place: int, person: int | None = None) -> list[Reading]:
    """The ways to read a word as a verb of the sentence's form of "you", or of another."""
    wanted = VERB_PERSON[sentence.person if person is None else person]
    readings = [each for each in sentence.words[place].readings if each.person == wanted]
    if sentence.texts[sentence.opener[place]] in CLASSES["wishes"]:
        return readings
    return [each for each in readings if each.tense != "subjunctive"] or readings


def agree(sentence: Sentence, place: int, is_command: bool = False) -> None:
    """Make a verb, and all that hangs on it, follow the form of "you"."""
    word = sentence.words[place]
    # Before o and a, the verb's own ending changes too.
    if word.enclitic and word.enclitic not in CLITICS:
        raise Unsure
    readings = agreeing(sentence, place)
    if is_command:
        readings = [each for each in word.readings if each.tense == "subjunctive"]
    choices = [{reading.form(person) for reading in readings} for person in VERB_PERSON]
    if is_command and CLASSES["negations"].isdisjoint(
        sentence.texts[sentence.opener[place] : place]
    ):
        imperatives = [conjugate(reading.verb)["imperative"] for reading in readings]
        choices[TU], choices[VOS] = map(set, zip(*imperatives, strict=True))
    forms = tuple(each.pop() if len(each) == 1 else None for each in choices)
    sentence.edits[place] = _with_enclitic(word, forms, sentence.person)
    sentence.yours.append(place)
    _follow_chain(sentence, place)


def name_subject(sentence: Sentence, verb: int) -> None:
    """Say você or vocês before a verb, since their endings are also those of "he" and "they"."""
    place = verb
    while (
        sentence.texts[place - 1] in CLASSES["before_verbs"] and sentence.opener[place] < place - 1
    ):
        place -= 1
    tu, voce, vos, voces = sentence.edits.get(place, (sentence.texts[place],) * 4)
    sentence.edits[place] = (tu, voce and f"você {voce}", vos, voces and f"vocês {voces}")


def _with_enclitic(word: Word, forms: Forms, person: int) -> Forms:
    if not word.enclitic:
        return forms
    enclitics = REFLEXIVE if word.enclitic == REFLEXIVE[person] else (word.enclitic,) * 4
    return tuple(form and f"{form}-{new}" for form, new in zip(forms, enclitics, strict=True))


def _follow_chain(sentence: Sentence, place: int) -> None:
    """Walk from a finite verb along the infinitives, gerunds and participles that it governs."""
    words, texts, reflexive = sentence.words, sentence.texts, REFLEXIVE[sentence.person]
    is_reflexive = False
    while True:
        is_reflexive |= words[place].enclitic == reflexive
        for near in range(sentence.before(place) + 1, place):
            if texts[near] == reflexive:
                sentence.edits[near], is_reflexive = REFLEXIVE, True
        following = sentence.after(place)
        if texts[following] in CLASSES["coordinators"] and place in sentence.yours:
            break
        while texts[following] in CLASSES["links"]:
            following = sentence.after(following)
        word = words[following]
        is_perfect = word.has("participle") and words[place].is_of("perfect")
        if following in sentence.verbs or not (word.is_dependent or is_perfect):
            break
        if words[place].is_of("causatives") and not is_reflexive:
            return
        place = following
        if word.is_inflected_infinitive:
            if agreeing(sentence, place):
                agree(sentence, place)
            return
        base = word.text.partition("-")[0]
        sentence.edits[place] = _with_enclitic(word, (base,) * 4, sentence.person)
    _find_complement(sentence, place, is_reflexive)


def _find_complement(sentence: Sentence, verb: int, is_reflexive: bool) -> None:
    """Give a number to what is said of "you", or else keep the sentence to the one it has."""
    words, texts = sentence.words, sentence.texts
    place = sentence.after(verb)
    if texts[place] in SUBJECT:
        place = sentence.after(place)
    word = words[place]
    if words[verb].is_of("linking") or (is_reflexive and words[verb].is_of("linking_if_reflexive")):
        if word.is_mark and texts[place - 1] == "só":
            sentence.edits[place - 1] = by_number("só", is_plural=False)
        elif word.text == "como" or (word.text == "a" and words[verb].is_of("being")):
            sentence.keeps_number = True
        elif not word.ends_phrase:
            _agree_complement(sentence, place)
        elif word.is_mark or word.text in CLASSES["openers"]:
            # The complement may stand first, as in "por mais rico que você seja".
            sentence.keeps_number |= texts[sentence.opener[verb]] in (
                "quão",
                "quanto",
                "que",
                "qual",
            )
    elif (word.is_state or word.is_participle) and words[verb].is_of("linking_to_participles"):
        _agree_complement(sentence, place)
    elif word.text == "como":
        # "Você trabalha como professor".
        sentence.keeps_number |= not _has_verb(sentence, place)


def _agree_complement(sentence: Sentence, place: int) -> None:
    """For one adjective or noun, or several joined by e. A longer phrase keeps its number."""
    words, texts = sentence.words, sentence.texts
    while True:
        text = texts[place]
        is_name = text in sentence.english.words and not text.endswith(("al", "r"))
        if text in CLASSES["determiners"] or text in CLASSES["subjects"] or is_name:
            break
        sentence.edits[place] = by_number(text, sentence.person >= VOS)
        place = sentence.after(place)
        joint = texts[place]
        if joint != "," and joint not in CLASSES["coordinators"]:
            if words[place].ends_phrase or place in sentence.verbs:
                return
            break
        place = sentence.after(place)
        is_adjective = words[place].is_noun and not agreeing(sentence, place)
        if words[place].ends_phrase or _has_verb(sentence, place, besides=place * is_adjective):
            return
        if joint == ",":
            sentence.keeps_number |= texts[place] not in CLASSES["interjections"]
            return
    sentence.keeps_number = True


def _has_verb(sentence: Sentence, place: int, besides: int = 0) -> bool:
    """Whether a word's clause has a finite verb."""
    return any(
        sentence.opener[verb] == sentence.opener[place]
        for verb in sentence.verbs
        if verb != besides
    )
