"""Portuguese sentences rewritten for tu, você, vós or vocês."""

from collections.abc import Iterator, Sequence

from staple_core import Prompt
from staple_plugins.language import Rewriter
from staple_plugins.pronouns.portuguese.english import English
from staple_plugins.pronouns.portuguese.reader import read
from staple_plugins.pronouns.portuguese.sentence import Sentence, Unsure
from staple_plugins.pronouns.portuguese.words import SUBJECT


def rewriter(prompt: Prompt, persons: Sequence[str]) -> Rewriter:
    english = English.of(prompt)
    targets = [SUBJECT.index(person) for person in persons]

    def rewrite(text: str) -> Iterator[str]:
        sentence = Sentence(text, english)
        try:
            read(sentence)
        except Unsure:
            return
        for target in targets:
            variant = sentence.rewritten(target)
            if variant and variant != text:
                yield variant

    return rewrite
