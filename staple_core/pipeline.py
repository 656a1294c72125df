"""Run a chain: check it, load its steps, pass lists through them, and trace what each did."""

import contextlib
import logging
import time
from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np

from staple_core.batching import batches, peek
from staple_core.candidates import Candidates, Column
from staple_core.chain import Chain, Link
from staple_core.column_cache import ColumnCache, identity_of
from staple_core.context import FLAGS, Context
from staple_core.errors import StapleError
from staple_core.formats.chain_file import load_chain
from staple_core.pooling import source_names
from staple_core.prompt import Prompt
from staple_core.step import Cut, Step
from staple_core.translator import DEFAULT_NBEST, MAX_NBEST, UNBOUNDED, Bound

log = logging.getLogger("staple")

GENERATED_COLUMNS = ("logprob", "length", "score")
GIVEN = "given"
"""The `origin` of an author's translation that a step brought into the list."""
BATCH_ROWS = 8192
"""About how many candidates a step gets at once. Each prompt counts as 32 more."""


@attrs.define
class StepTrace:
    """What one step did, summed over all prompts so far."""

    id: str
    received: int = 0
    dropped: int = 0
    added: int = 0
    seconds: float = 0.0

    @property
    def kept(self) -> int:
        return self.received - self.dropped + self.added


class Pipeline:
    """A chain that is ready to run on lists with the given columns. Without one, the default."""

    def __init__(
        self,
        chain: Chain | None = None,
        context: Context | None = None,
        columns: Iterable[str] = GENERATED_COLUMNS,
    ) -> None:
        columns = tuple(columns)
        if chain is None:
            chain = default_chain(columns, context or Context())
        self.context = chain.context if context is None else context.over(chain.context)
        self.chain = runnable(chain, self.context, columns)
        for link in self.chain.links:
            _check_is_tuned(link)
        self.links = [load(link, self.context) for link in self.chain.links]
        self.trace = [StepTrace(link.id) for link in self.links]

    @property
    def bound(self) -> Bound:
        """How much of a model's list can survive the cuts on `logprob` that open the chain."""
        total = UNBOUNDED
        for link in self.links:
            bound = link.step.bound() if isinstance(link.step, Cut) else None
            if bound is None:
                break
            total &= bound
        return total

    def select(self, lists: Iterable[Candidates]) -> Iterator[Candidates]:
        """Each list after the chain, in order."""
        for batch in in_batches(lists):
            for link, trace in zip(self.links, self.trace, strict=True):
                batch = apply_link(link, batch, trace)
            yield from (candidates.with_given() for candidates in batch)

    def run(
        self, prompts: Iterable[str | Prompt], nbest: int = DEFAULT_NBEST
    ) -> Iterator[Candidates]:
        """Generate no more than the chain can keep, and select from it."""
        return self.select(generate(prompts, self.context, nbest, self.bound))


def generate(
    prompts: Iterable[str | Prompt],
    context: Context,
    nbest: int = DEFAULT_NBEST,
    bound: Bound = UNBOUNDED,
) -> Iterator[Candidates]:
    """The `nbest` most probable hypotheses of the context's model for each prompt, merged."""
    if not 1 <= nbest <= MAX_NBEST:
        raise StapleError(f"--nbest must be from 1 to {MAX_NBEST:,}, not {nbest}")
    prompts = [prompts] if isinstance(prompts, str | Prompt) else prompts
    return context.forward().generate(map(Prompt.of, prompts), nbest, bound)


def select(
    lists: Iterable[Candidates], chain: Chain | None = None, context: Context | None = None
) -> Iterator[Candidates]:
    """Each list after `chain`, or after the default chain."""
    first, lists = peek(lists)
    return lists if first is None else Pipeline(chain, context, first.columns).select(lists)


def run(
    prompts: Iterable[str | Prompt],
    chain: Chain | None = None,
    context: Context | None = None,
    nbest: int = DEFAULT_NBEST,
) -> Iterator[Candidates]:
    """The accepted translations of each prompt: `generate` and then `select`, but faster."""
    return Pipeline(chain, context).run(prompts, nbest)


def in_batches(lists: Iterable[Candidates]) -> Iterator[list[Candidates]]:
    return batches(lists, BATCH_ROWS, lambda candidates: len(candidates) + 32)


def default_chain(columns: Sequence[str], context: Context) -> Chain:
    is_scored = "logprob" in columns and not source_names(columns)
    chain = load_chain("default" if is_scored else "default-ranked", context.registry)
    log.info("No chain was given; using the default: %s", chain)
    return chain


def runnable(chain: Chain, context: Context, columns: Iterable[str]) -> Chain:
    """The chain without the optional steps whose needs are not met. Other such steps are errors."""
    available = dict.fromkeys(columns)
    sources = source_names(available)
    if chain.sources is not None and sorted(sources) != sorted(chain.sources):
        fitted, given = (
            f"the pooled sources {', '.join(names)}" if names else "a single source"
            for names in (chain.sources, sources)
        )
        raise StapleError(f"the chain was fitted on {fitted}, but these lists are from {given}")
    links: list[Link] = []
    for link in chain.links:
        # An earlier step that declares no columns may still set any.
        is_known = link.optional or all(
            each.step.gives or isinstance(each.step, Cut) for each in links
        )
        lack = _lack(link.step, context, list(available if is_known else link.step.needs))
        if lack is None:
            links.append(link)
            available |= dict.fromkeys(link.step.gives)
        elif link.optional:
            log.info("Skipping %s: it needs %s", link.id, lack)
        else:
            raise StapleError(f"step {link.id} needs {lack}")
    return chain.with_links(links)


def load(link: Link, context: Context) -> Link:
    """The link with its step loaded, after learning from `--train` if it has yet to."""
    step = link.step
    with blame(link):
        if step.learns_from == "train" and not step.state and context.train:
            step = step.fit((), context.train_gold(), context)
        cache = ColumnCache(identity_of(step, context), on_disk=True) if step.cacheable else None
        return attrs.evolve(link, step=step.load(context), cache=cache)


def measure_link(link: Link, batch: Sequence[Candidates]) -> Sequence[Candidates]:
    """The lists with the columns that the step measures."""
    with blame(link, batch):
        measured = link.cache.measure(link.step, batch) if link.cache else link.step.measure(batch)
        if measured is None:
            return batch
        return [each.with_columns(new) for each, new in zip(batch, measured, strict=True)]


def apply_link(
    link: Link, batch: Sequence[Candidates], trace: StepTrace | None = None
) -> list[Candidates]:
    """Pass a batch through one loaded step. Rows that it adds get its id as their `origin`."""
    start = time.perf_counter()
    results = _apply(link, measure_link(link, batch))
    trace = trace or StepTrace(link.id)
    for index, (before, after) in enumerate(zip(batch, results, strict=True)):
        added = 0
        if type(link.step).apply is not Cut.apply:
            is_new = after.missing_from(before)
            if added := int(np.count_nonzero(is_new)):
                results[index] = _with_origin(after, is_new, link.id)
        trace.received += len(before)
        trace.added += added
        trace.dropped += len(before) + added - len(after)
    trace.seconds += time.perf_counter() - start
    return results


@contextlib.contextmanager
def blame(link: Link, batch: Sequence[Candidates] = ()) -> Iterator[None]:
    """Report what goes wrong in a step with its id, its package and the prompt."""
    try:
        yield
    except StapleError as error:
        raise StapleError(f"step {link.id}: {error}") from error
    except Exception as error:
        package = f" (from {link.package})" if link.package else ""
        others = f" or one of the {len(batch) - 1} after it" if len(batch) > 1 else ""
        place = f" on {batch[0].prompt}{others}" if batch else ""
        raise StapleError(
            f"step {link.id}{package} failed{place}: {type(error).__name__}: {error}"
        ) from error


def _with_origin(candidates: Candidates, is_new: Column, step_id: str) -> Candidates:
    origin = np.where(is_new, step_id, candidates.columns.get("origin", np.array(None)))
    if candidates.prompt.given:
        given = Candidates.of(candidates.prompt, candidates.prompt.given)
        origin[is_new & ~candidates.missing_from(given)] = GIVEN
    return candidates.with_column("origin", origin)


def _apply(link: Link, batch: Sequence[Candidates]) -> list[Candidates]:
    is_batched = type(link.step).apply_batch is not Step.apply_batch
    results: list[Candidates] = []
    for part in [batch] if is_batched else ([candidates] for candidates in batch):
        with blame(link, part):
            output = link.step.apply_batch(part)
            if len(output) != len(part) or not all(isinstance(c, Candidates) for c in output):
                raise TypeError("a step must return one Candidates for each that it is given")
        results += output
    return results


def _lack(step: Step, context: Context, columns: Sequence[str]) -> str | None:
    """The first thing that the step needs and would not get."""
    must_learn = step.learns_from == "train" and not step.state and not step.works_unfitted
    for field in [*step.needs_context, *(["train"] if must_learn else [])]:
        if not getattr(context, field):
            return FLAGS[field]
    for column in step.needs:
        if column not in columns:
            return f"the column '{column}', but the lists reach it with only {', '.join(columns)}"
    return None


def _check_is_tuned(link: Link) -> None:
    if link.auto:
        raise StapleError(
            f"step {link.id}: {min(link.auto)} is `auto`; give it a value, or let `staple tune` "
            "find one"
        )
    if link.step.learns_from == "gold" and not link.step.state and not link.step.works_unfitted:
        raise StapleError(
            f"step {link.id} has to learn first: run `staple tune` with gold, and use the chain "
            "file that it writes"
        )
