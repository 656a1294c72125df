"""The source of a whole plugin, for tests to install or load."""

MAX_WORDS = '''
import attrs
from staple_core import Candidates, Step, hookimpl, param


@attrs.frozen
class MaxWords(Step):
    """Drop candidates that are longer than `limit` words."""

    name = "max-words"
    limit: int = param(12, help="Most words to allow.", sweep=range(3, 31))

    def apply(self, candidates: Candidates) -> Candidates:
        return candidates.keep([len(text.split()) <= self.limit for text in candidates.texts])


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [MaxWords]
'''
