import re
from collections.abc import Callable

import attrs

from staple_core import Candidates, Prompt, Step, hookimpl, param

_WORD = re.compile(r"[^\W\d_]+")
_ENDING = ".!?…。！？"
_CLOSERS = "\"'”’»」』)"
_SENTENCE_START = re.compile(r"(?:^\W*|(?:(?<![.…])\.|[!?])[\"”»]?\s\W{0,8})([^\W\d_])")
_JAPANESE = re.compile(r"[぀-ヿ一-鿿]")
_FULL_WIDTH = {".": "。", "!": "！", "?": "？"}
# English gives these capitals that other languages do not.
_ENGLISH_CAPITALS = frozenset(
    "i april august september november december god internet tv ok".split()  # noqa: SIM905
)


@attrs.frozen
class RestoreCase(Step):
    """Give answers the capitals and final punctuation of the given translation, or the prompt.

    A word gets the capitals that it has inside that sentence, as names do. Nothing is ever
    lower-cased, and no answer changes its key, so scores stay as they are.
    """

    name = "restore-case"
    punctuation: bool = param(True, help="Whether to restore the final punctuation too.")

    def apply(self, candidates: Candidates) -> Candidates:
        prompt = candidates.prompt
        model = prompt.given[0] if prompt.given else prompt.text
        if not model or not candidates:
            return candidates
        capitalise = _capitaliser(prompt, model)
        texts = [capitalise(text.strip()) for text in candidates.texts]
        if self.punctuation:
            texts = [
                # A finished sentence knows its own language better than the English prompt does.
                text
                if not prompt.given and old[:1].isupper() and old.endswith(tuple(_ENDING))
                else _punctuated(text, model, bool(prompt.given))
                for text, old in zip(texts, candidates.texts, strict=True)
            ]
        return candidates.respelled(texts)


def _capitaliser(prompt: Prompt, model: str) -> Callable[[str], str]:
    names = _names(prompt)
    first = next(filter(str.isalpha, model), "")
    if first.upper() == first.lower():
        first = next(filter(str.isalpha, prompt.text), "")

    def capitalise(text: str) -> str:
        if names:
            text = _WORD.sub(lambda word: names.get(word[0], word[0]), text)
        if first.isupper():
            text = _SENTENCE_START.sub(lambda start: start[0][:-1] + start[1].title(), text)
        return text

    return capitalise


def _names(prompt: Prompt) -> dict[str, str]:
    """The words that have capitals of their own, by their lower-case spelling."""
    names: dict[str, str] = {}
    plain: set[str] = set() if prompt.given else set(_ENGLISH_CAPITALS)
    for sentence in prompt.given or [prompt.text]:
        if sentence.isupper():
            continue
        starts = {match.start(1) for match in _SENTENCE_START.finditer(sentence)}
        for match in _WORD.finditer(sentence):
            word = match[0]
            if word.islower():
                plain.add(word)
            elif match.start() not in starts or not word.istitle() or _is_name(word, prompt):
                names.setdefault(word.lower(), word)
    return {lower: word for lower, word in names.items() if lower not in plain}


def _is_name(first_word: str, prompt: Prompt) -> bool:
    """Whether a translation's first word is spelled the same in the prompt, as `Tom` is."""
    is_shared = bool(prompt.given) and first_word in _WORD.findall(prompt.text)
    return is_shared and len(first_word) > 2


def _punctuated(text: str, model: str, is_translation: bool) -> str:
    bare_model = model.rstrip(_CLOSERS)
    ending = bare_model[len(bare_model.rstrip(_ENDING)) :]
    bare = text.rstrip(_ENDING)
    if not bare or (bare[-1] in _CLOSERS and bare.rstrip(_CLOSERS).endswith(tuple(_ENDING))):
        return text
    if not is_translation and _JAPANESE.search(bare):
        ending = "".join(_FULL_WIDTH.get(mark, mark) for mark in ending.replace("...", "…"))
    opening = model[0] if model[0] in "¿¡" and model[0] not in bare else ""
    return opening + bare + ending


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [RestoreCase]
