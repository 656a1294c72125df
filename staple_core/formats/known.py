"""Answers that need no second review."""

from collections.abc import Iterable, Iterator

from staple_core.candidates import Candidates
from staple_core.references import References


class Known:
    """The answers that were accepted or rejected before, found by their sentence."""

    def __init__(self, judged: Iterable[References]) -> None:
        self.left_out = 0
        self._keys: dict[str, dict[str, set[str]]] = {}
        for references in judged:
            by_id = self._keys.setdefault(references.prompt.text.lower(), {})
            by_id.setdefault(references.prompt.key, set()).update(references.weights)

    def remove_from(self, lists: Iterable[Candidates], keep_emptied: bool) -> Iterator[Candidates]:
        for candidates in lists:
            prompt = candidates.prompt
            by_id = self._keys.get(prompt.text.lower(), {})
            # A sentence that comes in two lessons is judged in each. New ids match by the text.
            keys = by_id[prompt.key] if prompt.key in by_id else set().union(*by_id.values())
            new = candidates.keep([key not in keys for key in candidates.keys])
            self.left_out += len(candidates) - len(new)
            if new or keep_emptied or not candidates:
                yield new
