"""Portuguese verbs: every form of a verb, and every reading of a word."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
_RULES = tomllib.loads((FOLDER / "conjugation.toml").read_text("utf-8"))
_INFINITIVES = (FOLDER / "verbs.txt").read_text("utf-8").split()
_COMPOUNDS = {verb: base for base, verbs in _RULES["compounds"].items() for verb in verbs.split()}
_STRESSED = {"a": "á", "e": "ê", "i": "í", "í": "í"}


class Reading(NamedTuple):
    verb: str
    tense: str
    person: int
    """From 0 for eu to 5 for vocês."""

    def form(self, person: int) -> str:
        return conjugate(self.verb)[self.tense][person]


@functools.cache
def conjugate(verb: str) -> dict[str, list[str]]:
    """The forms of each tense by person. The imperative has two: for tu and vós."""
    stem, model = _model_of(verb)
    endings = _RULES["endings"].get(verb[-2:], _RULES["endings"]["er"])
    tenses = {
        tense: _join(stem, model[tense]) if tense in model else _join(verb[:-2], regular)
        for tense, regular in endings.items()
    }
    present = tenses["present"]
    if "first" in model:
        present[0] = stem + model["first"]
    if "subjunctive" not in model:
        tenses["subjunctive"] = _join(present[0][:-1], endings["subjunctive"])
    if verb in _COMPOUNDS:
        present[1:3] = present[1][:-3] + "éns", present[2][:-2] + "ém"
    plain = verb.replace("ô", "o")
    future = stem + model["future"] if "future" in model else plain
    tenses["future"] = _join(future, "ei ás á emos eis ão")
    tenses["conditional"] = _join(future, "ia ias ia íamos íeis iam")
    tenses["infinitive"] = [verb, plain + "es", verb, *_join(plain, "mos des em")]
    tenses["imperative"] = [present[2], present[4][:-1]]
    tenses |= {key: _join(stem, model[key]) for key in ("infinitive", "imperative") if key in model}
    past = tenses["preterite"][1].removesuffix("ste")
    stressed = stem + model["past"] if "past" in model else past[:-1] + _STRESSED[past[-1]]
    tenses["past subjunctive"] = [
        *_join(past, "sse sses sse"),
        *_join(stressed, "ssemos sseis"),
        past + "ssem",
    ]
    tenses["future subjunctive"] = (
        _join(past, "r res r rmos rdes rem") if "past" in model else tenses["infinitive"]
    )
    return tenses


def readings_of(word: str) -> list[Reading]:
    """What a word in lower case may be, if a form of a known verb other than its imperative."""
    return [
        reading
        for length in range(len(word) + 1)
        for reading in _readings_under(word[:length]).get(word, ())
    ]


@functools.lru_cache(maxsize=1 << 14)
def _readings_under(stem: str) -> dict[str, list[Reading]]:
    readings: dict[str, list[Reading]] = {}
    for verb in _verbs_by_stem().get(stem, ()):
        for tense, forms in conjugate(verb).items():
            for person, form in enumerate(forms if tense != "imperative" else ()):
                readings.setdefault(form, []).append(Reading(verb, tense, person))
    return readings


@functools.cache
def _verbs_by_stem() -> dict[str, list[str]]:
    """The verbs under the letters that all their forms start with, so that few are conjugated."""
    index: dict[str, list[str]] = {}
    for verb in _INFINITIVES:
        index.setdefault(_model_of(verb)[0], []).append(verb)
    return index


def _model_of(verb: str) -> tuple[str, dict[str, str]]:
    plain = verb.replace("ô", "o")
    for start in range(len(plain) - 1):
        model = _RULES["models"].get(plain[start:])
        if model and (
            verb in model.get("only", verb).split() or _COMPOUNDS.get(verb) == verb[start:]
        ):
            return plain[:start], model
    return plain[:-2], {}


def _join(stem: str, endings: str) -> list[str]:
    return [stem + ending for ending in endings.split()]
