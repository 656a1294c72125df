"""Decide for each verb that has no pronoun whether its subject is "you"."""

from staple_plugins.pronouns.portuguese.agreement import agree, agreeing, name_subject
from staple_plugins.pronouns.portuguese.sentence import ASKS_WHICH, Sentence, Unsure
from staple_plugins.pronouns.portuguese.words import (
    ARTICLES,
    CLASSES,
    TU,
    VERB_PERSON,
    VOCE,
    VOCES,
    VOS,
)


def person_of_verbs(sentence: Sentence) -> int | None:
    """The form of "you" that a verb's ending shows."""
    for verb in sentence.verbs:
        for person in (TU, VOS):
            if agreeing(sentence, verb, person) and _is_free(sentence, verb):
                return person
        for person in (VOCE, VOCES):
            if _is_command(sentence, verb, person):
                return person
    return None


def read_verbs(sentence: Sentence) -> None:
    english = sentence.english
    others = english.they if sentence.person == VOCES else english.third
    open_verbs = []
    for verb in sentence.verbs:
        if verb in sentence.edits or _is_impersonal(sentence, verb):
            continue
        if _is_command(sentence, verb, sentence.person):
            agree(sentence, verb, is_command=True)
        elif not agreeing(sentence, verb):
            if not _has_subject(sentence, verb):
                _check_is_no_command(sentence, verb)
        elif sentence.person in (TU, VOS):
            _read_second_person(sentence, verb)
        elif _has_subject(sentence, verb):
            others -= sentence.texts[sentence.before(verb)] != "eu"
        else:
            open_verbs.append(verb)
    for verb in open_verbs:
        if _is_yours(sentence, verb, others):
            agree(sentence, verb)
        else:
            others -= 1


def _is_free(sentence: Sentence, verb: int) -> bool:
    """Whether a word is surely a verb: no noun, and the first of its clause."""
    return not sentence.words[verb].is_noun and sentence.verb_before(verb) <= sentence.opener[verb]


def _follows_verb(sentence: Sentence, verb: int) -> bool:
    """As in "você canta e dança"."""
    return 0 < sentence.verb_before(verb) == sentence.before(sentence.opener[verb])


def _read_second_person(sentence: Sentence, verb: int) -> None:
    """The endings of tu and vós are theirs alone, but many are also those of plural nouns."""
    is_joined = sentence.starts_clause(verb) and _follows_verb(sentence, verb)
    if not (_is_free(sentence, verb) or is_joined):
        if sentence.is_named or sentence.yours:
            raise Unsure
        return
    is_first = not sentence.is_named and not sentence.yours
    sentence.missing_subjects -= 1
    agree(sentence, verb)
    if is_first:
        name_subject(sentence, verb)


def _is_yours(sentence: Sentence, verb: int, others: int) -> bool:
    """For a third person with no subject, given how many clauses of the prompt may be others'."""
    word, opener = sentence.words[verb], sentence.texts[sentence.opener[verb]]
    is_missing = sentence.missing_subjects > 0
    if not sentence.yours and not is_missing:
        _check_is_no_command(sentence, verb)
        return False
    if opener in (",", "ou") and sentence.words[sentence.after(verb)].is_mark:
        # A tag question repeats the verb, or is "não é?" whatever the verb.
        if any(sentence.texts[each] == word.text for each in sentence.yours):
            return True
        if word.text == "é":
            return False
    if any(reading.person == 0 for reading in word.finite):
        mine = sentence.english.first - sentence.texts.count("eu")
        if mine > 0 and sentence.verb_before(verb) in sentence.yours and opener not in '.?!"':
            raise Unsure
        others += mine
    is_clear = sentence.starts_clause(verb) and not (
        sentence.texts[verb - 1] in ARTICLES and word.has("present")
    )
    if opener in CLASSES["coordinators"]:
        has_object = sentence.texts[verb + 1] in ("o", "a", "os", "as", "um", "uma")
        is_clear &= not word.is_noun or has_object or _follows_verb(sentence, verb)
        if not (is_clear and others <= 0 and sentence.verb_before(verb) in sentence.yours):
            raise Unsure
        sentence.missing_subjects -= is_missing
        return True
    if is_missing and others <= 0 and is_clear and sentence.is_named:
        sentence.missing_subjects -= 1
        return True
    if is_missing or others <= 0:
        raise Unsure
    _check_is_no_command(sentence, verb)
    return False


def _is_command(sentence: Sentence, verb: int, person: int) -> bool:
    word, english = sentence.words[verb], sentence.english
    tenses = {reading.tense for reading in word.finite if reading.person == VERB_PERSON[person]}
    if "subjunctive" not in tenses or not sentence.starts_clause(verb):
        return False
    opener = sentence.words[sentence.opener[verb]]
    if opener.text in CLASSES["coordinators"]:
        if last := sentence.verb_before(verb):
            return not word.is_noun and _is_command(sentence, last, person)
    elif not opener.is_mark:
        return False
    return len(tenses) == 1 or not (english.subjects or english.third or english.they)


def _check_is_no_command(sentence: Sentence, verb: int) -> None:
    """A command that is left as it is would clash with the rest."""
    word, opener = sentence.words[verb], sentence.words[sentence.opener[verb]]
    tenses = {reading.tense for reading in word.finite if reading.person in (2, 5)}
    if tenses == {"subjunctive"} and opener.text not in CLASSES["wishes"]:
        raise Unsure
    # The command for tu is the third person of the present.
    if (
        (opener.is_mark or opener.text in CLASSES["coordinators"])
        and any(reading.tense == "present" and reading.person == 2 for reading in word.finite)
        and sentence.starts_clause(verb)
        and word.text not in ("é", "está")
        and (sentence.english.may_command or not sentence.english.third)
    ):
        raise Unsure


def _is_impersonal(sentence: Sentence, verb: int) -> bool:
    word, texts = sentence.words[verb], sentence.texts
    if word.text in ("é", "será", "foi") and texts[verb + 1] == "que":
        return True
    if word.text in ("é", "era", "seria") and texts[sentence.after(verb)] in CLASSES["verdicts"]:
        return texts[sentence.after(verb) + 1] in ("que", "você", "vocês", "tu")
    is_asked = texts[sentence.before(verb)] == "quem" and sentence.missing_subjects <= 0
    return is_asked or word.is_of("impersonal")


def _has_subject(sentence: Sentence, verb: int) -> bool:
    """Whether something other than "you" is named as the verb's subject."""
    words, texts = sentence.words, sentence.texts
    before, opener = sentence.before(verb), sentence.opener[verb]
    if texts[before] in CLASSES["subjects"]:
        return not words[before - 1].is_preposition or texts[before] == "gente"
    if sentence.verb_before(verb) > opener:
        # The second verb of "o livro que você leu é bom" goes with the words before "que".
        head = sentence.before(opener)
        is_relative = texts[opener] in ("que", "onde", "qual", "quem")
        return is_relative and sentence.verb_before(head + 1) <= sentence.opener[head] < head
    first = sentence.after(opener)
    is_asked = texts[opener].startswith(ASKS_WHICH) or (
        texts[opener] == "que" and not sentence.verb_before(opener)
    )
    return (
        first < verb and not is_asked and (not words[first].is_preposition or texts[first] == "a")
    )
