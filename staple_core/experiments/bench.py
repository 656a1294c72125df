"""Lists split into folds, and what any chain makes of them when it never sees their references.

A *view* is the fold that is held out of one round of cross-validation, or None for the round that
gives the final chain. Within a view, a step that learns reaches each fold through a fit on all
folds but that one and the held-out one. The fit without folds f and g thus serves both of their
views: five folds cost 16 fits rather than 31, and 6 if nothing is tuned or fitted after the step.
"""

import contextlib
import hashlib
import itertools
import logging
import math
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from staple_core.candidates import Candidates
from staple_core.chain import Link
from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.evaluation import Matcher
from staple_core.experiments.judge import Judge, Profile
from staple_core.experiments.runner import (
    Key,
    Links,
    Runner,
    Stopwatch,
    key_of_link,
    key_of_links,
    measures,
    must_fit,
    swept_cut,
    with_limit_of,
)
from staple_core.experiments.sweep import follow
from staple_core.pipeline import in_batches
from staple_core.prompt import Prompt

log = logging.getLogger("staple")

View: TypeAlias = int | None
IN_SAMPLE = -1
"""The view in which every list meets the final steps, which have learned from it."""
FOLDS = 5
MEMORY_CELLS = 30_000_000
"""How many values of intermediate lists are kept for reuse, at eight bytes each."""


class Bench:
    def __init__(self, judge: Judge, context: Context, folds: int = FOLDS, seed: int = 0) -> None:
        if folds < 2:
            raise StapleError(f"--folds must be at least 2, not {folds}")
        self.judge, self.runner = judge, Runner(context)
        self.prompts: list[Prompt] = []
        self.rows = 0
        self._wanted_folds, self._seed = folds, seed
        self._members: list[list[int]] = []
        self._heads: dict[Key, list[Candidates]] = {}
        self._profiles: dict[Key, list[Profile]] = {}
        self._failures: dict[Key, StapleError] = {}
        self._recent: OrderedDict[Key, tuple[list[Candidates], int]] = OrderedDict()
        self._cells = 0
        self._fits: dict[Key, Link] = {}
        self._seconds: defaultdict[Key, float] = defaultdict(float)

    def read(self, lists: Iterable[Candidates], chains: Sequence[Links] | None = None) -> None:
        """Stream the lists through the steps that open each chain and depend on no gold.

        What comes out is kept, or just its profile if only a cut is left. The first chain must
        work; the others' errors wait until they are used. Without chains the lists stay whole.
        """
        matcher = Matcher(self.judge.gold)
        plans = [(links, _head(links)) for links in chains or ()]
        measures_later = any(
            any(map(measures, links[len(head) :])) and not _is_settled(links, head)
            for links, head in plans
        )
        for batch in in_batches(matcher.matched(lists)):
            outputs: dict[Key, Any] = {(): batch}
            if chains is None:
                self._heads.setdefault((), []).extend(batch)
            for links, head in plans:
                with self._failing_later(links) if links is not plans[0][0] else _AT_ONCE:
                    self._feed(links, head, outputs)
            self.prompts += [candidates.prompt for candidates in batch]
            self.rows += sum(map(len, batch))
            if not measures_later:
                self.runner.forget()
        matcher.log_coverage()
        self._deal()

    @property
    def folds(self) -> range:
        return range(len(self._members))

    def training(self, *held_out: View) -> list[int]:
        """The folds that are left to learn from."""
        folds = [fold for fold in self.folds if fold not in held_out]
        if not folds:
            raise StapleError(
                f"cross-validating this chain needs at least {len(self.folds) + 1} "
                f"{'folds' if len(self.folds) == self._wanted_folds else 'prompts with gold'}"
            )
        return folds

    def prompts_of(self, fold: int) -> list[Prompt]:
        return [self.prompts[index] for index in self._members[fold]]

    def lists(self, links: Links, view: View, fold: int) -> list[Candidates]:
        """One fold's lists after `links`."""
        if (failure := self._failures.get(key_of_links(links))) is not None:
            raise failure
        if (head := self._heads.get(key_of_links(links))) is not None:
            return [head[index] for index in self._members[fold]]
        place = _place(links, view, fold)
        if place not in self._recent:
            lists, link = self.lists(links[:-1], view, fold), self.ready(links, view, fold)
            watch = Stopwatch(link, lists)
            lists = self.runner.apply(link, lists)
            self._seconds[place] = watch.seconds
            self._remember(place, lists)
        self._recent.move_to_end(place)
        return self._recent[place][0]

    def profiles(self, links: Links, view: View, fold: int) -> list[Profile]:
        """One fold's outcomes after `links`, under every limit of a last cut that is left open."""
        key = _profile_key(links)
        if key in self._failures:
            raise self._failures[key]
        if key in self._profiles:
            return [self._profiles[key][index] for index in self._members[fold]]
        if swept_cut(links) is None:
            return self._profile(None, self.lists(links, view, fold))[0]
        lists = self.lists(links[:-1], view, fold)
        profiles, seconds = self._profile(self.ready(links, view, fold), lists)
        self._seconds[_place(links, view, fold)] = seconds
        return profiles

    def ready(self, links: Links, view: View, fold: View) -> Link:
        """The last link, loaded, and fitted without the references of `view` and `fold`."""
        link, earlier = links[-1], links[:-1]
        if not must_fit(link):
            return self.runner.loaded(link)
        view, fold = (None, None) if view == IN_SAMPLE else (view, fold)
        folds = self.training(view, fold)
        source = view if any(map(must_fit, earlier)) else None
        key = (key_of_links(earlier), key_of_link(link, without_limit=True), source, *folds)
        if key not in self._fits:
            lists = [each for part in folds for each in self.lists(earlier, view, part)]
            if not any(known[:2] == key[:2] for known in self._fits):
                log.info(f"Fitting {link.id}, fold by fold")
            self._fits[key] = self.runner.fit(link, lists, self.judge.gold)
        return with_limit_of(link, self._fits[key])

    def seconds(self, links: Links, fold: int) -> float:
        """What the steps took on a held-out fold, shared work included, without fitting."""
        share = len(self._members[fold]) / len(self.prompts)
        return math.fsum(
            self._seconds.get(_place(links[:end], fold, fold))
            or share * self._seconds.get(key_of_links(links[:end]), 0.0)
            for end in range(1, len(links) + 1)
        )

    def _feed(self, links: Links, head: Links, outputs: dict[Key, Any]) -> None:
        """Pass one batch through a chain's head. `outputs` has what other chains made of it."""
        if _profile_key(links) in self._failures:
            return
        lists = outputs[()]
        for end, link in enumerate(head, 1):
            key = key_of_links(head[:end])
            if key not in outputs:
                ready = self.runner.loaded(link)
                watch = Stopwatch(ready, lists)
                outputs[key] = self.runner.apply(ready, lists)
                self._seconds[key] += watch.seconds
            lists = outputs[key]
        if not _is_settled(links, head):
            if ("kept", key := key_of_links(head)) not in outputs:
                outputs["kept", key] = True
                self._heads.setdefault(key, []).extend(lists)
        elif (key := _profile_key(links)) not in outputs:
            cut = self.runner.loaded(links[-1]) if swept_cut(links) else None
            outputs[key], seconds = self._profile(cut, lists)
            self._profiles.setdefault(key, []).extend(outputs[key])
            self._seconds[key_of_links(links)] += seconds

    @contextlib.contextmanager
    def _failing_later(self, links: Links) -> Iterator[None]:
        try:
            yield
        except StapleError as error:
            self._failures[_profile_key(links)] = error
            if not _is_settled(links, _head(links)):
                self._failures[key_of_links(_head(links))] = error

    def _profile(self, cut: Link | None, lists: list[Candidates]) -> tuple[list[Profile], float]:
        if cut is None:
            return [self.judge.profile(candidates.with_given()) for candidates in lists], 0.0
        watch = Stopwatch(cut, lists)
        pairs = self.runner.limits(cut, lists)
        seconds, profiles = watch.seconds, []
        for candidates, limits in pairs:
            final = candidates.with_given()
            profiles.append(self.judge.profile(final, follow(limits, candidates, final)))
        return profiles, seconds

    def _remember(self, place: Key, lists: list[Candidates]) -> None:
        cells = sum((len(each) + 16) * (len(each.columns) + 2) for each in lists)
        self._recent[place] = lists, cells
        self._cells += cells
        while self._cells > MEMORY_CELLS and len(self._recent) > 2 * len(self.folds):
            self._cells -= self._recent.popitem(last=False)[1][1]

    def _deal(self) -> None:
        """Deal sentences into folds, whatever their order. One under two ids stays together."""

        def lot(prompt: Prompt) -> bytes:
            sentence = self.judge.references(prompt).prompt.letters or prompt.key
            return hashlib.sha256(f"{self._seed} {sentence}".encode()).digest()

        lots = [lot(prompt) for prompt in self.prompts]
        place = {each: number for number, each in enumerate(sorted(set(lots)))}
        self._members = [[] for _ in range(min(self._wanted_folds, len(place)))]
        for index, each in enumerate(lots):
            self._members[place[each] % len(self._members)].append(index)


_AT_ONCE = contextlib.nullcontext()


def _head(links: Links) -> Links:
    return tuple(itertools.takewhile(lambda link: not link.auto and not must_fit(link), links))


def _is_settled(links: Links, head: Links) -> bool:
    """Whether nothing depends on the gold but, at most, the value of a last cut."""
    rest = links[len(head) :]
    return not rest or (
        len(rest) == len(rest[0].auto) == 1 and bool(swept_cut(rest)) and not must_fit(rest[0])
    )


def _profile_key(links: Links) -> Key:
    return "swept" if swept_cut(links) else "whole", key_of_links(links)


def _place(links: Links, view: View, fold: int) -> Key:
    """A key that is equal wherever the lists are."""
    learners = sum(map(must_fit, links))
    is_shared = learners == 0 or (learners == 1 and view == fold)
    return key_of_links(links), None if is_shared else view, fold
