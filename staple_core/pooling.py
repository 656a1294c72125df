"""Pool the lists that several systems gave for the same prompts."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from staple_core.candidates import Candidates, Column, gaps_like
from staple_core.errors import StapleError, excerpt
from staple_core.prompt import Prompt

FUSION_OFFSET = 60
"""The constant of reciprocal-rank fusion (Cormack, Clarke and Büttcher 2009)."""


def pool(sources: Mapping[str, Iterable[Candidates]]) -> Iterator[Candidates]:
    """One list per prompt from named sources, in the order in which prompts first come.

    Sources that share their order are streamed; others are read ahead as far as needed.
    """
    readers = {name: _Lookahead(lists) for name, lists in sources.items()}
    scored = next((name for name, reader in readers.items() if reader.is_scored), None)
    done: set[str] = set()
    for position, (name, reader) in enumerate(readers.items()):
        for leading in reader.rest():
            if leading.prompt.key in done:
                continue
            done.add(leading.prompt.key)
            found = {
                other: leading if other == name else readers[other].take(leading.prompt)
                for other in readers
            }
            yield _fuse(found, scored)
        if position == 0 and done:
            for other in list(readers)[1:]:
                if not readers[other].was_matched:
                    raise StapleError(
                        f"the sources {name} and {other} have no prompt id in common; "
                        "if one has line numbers for ids, give --prompts"
                    )


def source_names(columns: Iterable[str]) -> tuple[str, ...]:
    """The sources that lists with these columns were pooled from; none for a single source."""
    names = list(columns)
    stems = (name.removesuffix(".rank") for name in names if name.endswith(".rank"))
    return tuple(stem for stem in stems if f"{stem}.score" in names)


class _Lookahead:
    """A stream of lists that can also be asked for a prompt out of turn."""

    def __init__(self, lists: Iterable[Candidates]) -> None:
        self._lists = iter(lists)
        first = next(self._lists, None)
        self._waiting = {} if first is None else {first.prompt.key: first}
        self.is_scored = first is not None and "logprob" in first
        self.was_matched = False

    def take(self, prompt: Prompt) -> Candidates | None:
        while prompt.key not in self._waiting:
            ahead = next(self._lists, None)
            if ahead is None:
                return None
            self._waiting.setdefault(ahead.prompt.key, ahead)
        self.was_matched = True
        return self._waiting.pop(prompt.key)

    def rest(self) -> Iterator[Candidates]:
        waiting, self._waiting = self._waiting, {}
        yield from waiting.values()
        yield from self._lists


def _fuse(found: Mapping[str, Candidates | None], scored: str | None) -> Candidates:
    present = {name: part for name, part in found.items() if part is not None}
    prompt = max((part.prompt for part in present.values()), key=lambda each: bool(each.text))
    spelling: dict[str, str] = {}
    for name, part in present.items():
        if part.prompt.conflicts_with(prompt):
            raise StapleError(
                f"the id {prompt.id} stands for two prompts: {excerpt(prompt.text)} and, "
                f"in source {name}, {excerpt(part.prompt.text)}"
            )
        for key, text in zip(part.keys, part.texts, strict=True):
            spelling.setdefault(key, text)
    row_of = {key: row for row, key in enumerate(spelling)}
    fused = np.zeros(len(spelling))
    always = [f"{name}.{column}" for name in found for column in ("rank", "score")]
    always += ["logprob", "length"] if scored is not None else []
    columns: dict[str, Column] = {name: np.full(len(spelling), np.nan) for name in always}
    for name, part in present.items():
        rows = np.array([row_of[key] for key in part.keys], np.intp)
        ranks = np.arange(1.0, len(part) + 1)
        fused[rows] += 1 / (FUSION_OFFSET + ranks)
        for column, values in {"rank": ranks, **part.columns}.items():
            is_shared = name == scored and column in ("logprob", "length")
            target = column if is_shared else f"{name}.{column}"
            columns.setdefault(target, gaps_like(values, len(spelling)))[rows] = values
    flags = dict.fromkeys(flag for part in present.values() for flag in part.flags)
    texts = list(spelling.values())
    return Candidates.of(prompt, texts, columns, flags=list(flags), score=np.log(fused))
