"""Run the steps of many similar chains, loading and measuring nothing twice."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import attrs

from staple_core.candidates import Candidates, Column
from staple_core.chain import Link
from staple_core.column_cache import ColumnCache, identity_of
from staple_core.context import Context
from staple_core.experiments.sweep import Scale
from staple_core.parameters import fields_with_role
from staple_core.pipeline import apply_link, blame, in_batches, load, measure_link
from staple_core.references import Gold
from staple_core.step import Cut, Step

Links: TypeAlias = tuple[Link, ...]
Key: TypeAlias = tuple[Any, ...]


class Runner:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._loaded: dict[Key, Link] = {}
        self._caches: dict[str, ColumnCache] = {}

    def loaded(self, link: Link) -> Link:
        """The link ready to run, unless it has yet to learn from the gold."""
        key = key_of_link(link, without_limit=True)
        if key not in self._loaded:
            self._loaded[key] = self._load(link)
        return with_limit_of(link, self._loaded[key])

    def fit(self, link: Link, lists: Sequence[Candidates], gold: Gold) -> Link:
        """The link ready to run, having learned from these lists and no other references."""
        link = self.loaded(link)
        found = (gold.get(candidates.prompt) for candidates in lists)
        part = Gold((references for references in found if references is not None), gold.name)
        with blame(link):
            step = link.step.fit(lists, part, self.context)
            if not isinstance(step, type(link.step)):
                raise TypeError("fit must return a fitted copy of the step")
        return self._load(attrs.evolve(link, step=step))

    def apply(self, link: Link, lists: Sequence[Candidates]) -> list[Candidates]:
        return [each for batch in in_batches(lists) for each in apply_link(link, batch)]

    def limits(self, link: Link, lists: Sequence[Candidates]) -> list[tuple[Candidates, Column]]:
        """Each list as a cut sees it, with the limit from which on the cut keeps each row."""
        assert isinstance(link.step, Cut)
        scale, pairs = Scale(link.step), []
        for batch in in_batches(lists):
            for candidates in measure_link(link, batch):
                with blame(link, [candidates]):
                    pairs.append((candidates, scale.limits(link.step, candidates)))
        return pairs

    def forget(self) -> None:
        for cache in self._caches.values():
            cache.forget()

    def _load(self, link: Link) -> Link:
        link = load(link, self.context)
        if not measures(link):
            return link
        identity = identity_of(link.step, self.context)
        if identity not in self._caches:
            on_disk = link.step.cacheable
            self._caches[identity] = ColumnCache(identity, on_disk=on_disk, in_memory=True)
        return attrs.evolve(link, cache=self._caches[identity])


class Stopwatch:
    """Times a step as if it ran alone: what it measured earlier costs what it cost then."""

    def __init__(self, link: Link, lists: Sequence[Candidates]) -> None:
        self._cache, self._rows = link.cache, sum(map(len, lists))
        self._start = self._now()

    def _now(self) -> float:
        return time.perf_counter() - (self._cache.seconds if self._cache else 0.0)

    @property
    def seconds(self) -> float:
        rate = self._cache.seconds / (self._cache.rows or 1) if self._cache else 0.0
        return self._now() - self._start + rate * self._rows


def must_fit(link: Link) -> bool:
    return link.step.learns_from == "gold" and not link.step.state


def measures(link: Link) -> bool:
    return type(link.step).measure is not Step.measure


def gate_of(links: Links) -> str | None:
    """The id of a cut that opens the chain, if steps after it pay dearly for each row."""
    is_costly = any(link.step.cacheable or must_fit(link) for link in links[1:])
    return links[0].id if is_costly and isinstance(links[0].step, Cut) else None


def swept_cut(links: Links) -> Cut | None:
    """The last step, if it is a plain cut with its value left open."""
    step = links[-1].step if links else None
    if not isinstance(step, Cut) or step.parameter not in links[-1].auto:
        return None
    is_plain = type(step).apply is Cut.apply and type(step).apply_batch is Step.apply_batch
    return step if is_plain else None


def key_of_link(link: Link, without_limit: bool = False) -> Key:
    settings = link.step.settings
    if without_limit and isinstance(link.step, Cut):
        del settings[link.step.parameter]
    return link.id, type(link.step), repr(settings), bool(link.step.state)


def key_of_links(links: Iterable[Link]) -> Key:
    return tuple(map(key_of_link, links))


def with_values(link: Link, **values: Any) -> Link:
    """The link with values for some parameters, which are then no longer open."""
    step = attrs.evolve(link.step, **values)
    return attrs.evolve(link, step=step, auto=link.auto - values.keys())


def with_limit_of(link: Link, ready: Link) -> Link:
    """`ready`, which was loaded or fitted under another value of a cut, with that of `link`."""
    if not isinstance(link.step, Cut):
        return ready
    return with_values(ready, **{link.step.parameter: getattr(link.step, link.step.parameter)})


def emptied(link: Link, role: Any) -> Link:
    """The link without what its step has "learned", or has "loaded"."""
    blanks = dict.fromkeys(fields_with_role(type(link.step), role))
    return attrs.evolve(link, step=attrs.evolve(link.step, **blanks), cache=None)
