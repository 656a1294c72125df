"""Check a step against the contract that the core relies on. For the tests of any plugin."""

import copy
import functools
import pickle
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import attrs
import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.chain import Chain, Link
from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.formats.chain_file import load_chain, save_chain
from staple_core.parameters import fields_with_role, parameters_of
from staple_core.pipeline import apply_link, blame, runnable
from staple_core.references import Gold, References
from staple_core.registry import Kind, Offer, Registry
from staple_core.step import Step

TOLERANCE = 1e-3
"""How far a number may move with its neighbours in a batch, as a neural model's do."""

# Best first; + marks the accepted ones.
_SAMPLES = {
    "Do you have my book?": "+Você tem o meu livro?/+Você tem meu livro?/Você tem minha livro?/"
    "+Tu tens o meu livro?/Tem livro?",
    "We bought two apples at the market yesterday.": "+Compramos duas maçãs no mercado ontem./"
    "+Nós compramos duas maçãs no mercado ontem./Compramos dois maçãs no no mercado./"
    "+Ontem compramos duas maçãs na feira.",
    "The child is sleeping.": "+A criança está dormindo./O criança dorme./+A criança dorme./"
    "A criança é dormindo, dormindo e dormindo.",
    "Thanks!": "+Obrigado!/+Obrigada!/Graças!/+Valeu!",
}


class ContractError(AssertionError):
    """A step breaks the contract."""


def sample_lists() -> list[Candidates]:
    """A few short Portuguese lists with made-up log-probabilities."""
    lists = []
    for prompt, marked in _SAMPLES.items():
        texts = marked.replace("+", "").split("/")
        logprob = [-0.7 - 0.9 * row for row in range(len(texts))]
        length = [len(text.split()) + 2 for text in texts]
        lists.append(Candidates.of(prompt, texts, logprob=logprob, length=length))
    return lists


def sample_gold() -> Gold:
    """References for the prompts of `sample_lists`."""
    return Gold(
        References.of(prompt, [text[1:] for text in marked.split("/") if text[0] == "+"])
        for prompt, marked in _SAMPLES.items()
    )


def check_step(
    step: Step | type[Step],
    lists: Sequence[Candidates] | None = None,
    *,
    gold: Gold | None = None,
    context: Context | None = None,
    executor: Executor | None = None,
) -> None:
    """Raise `ContractError` for the first rule that the step breaks on `lists`, or on samples.

    A step that learns is fitted on `gold` first. The step is sent to a worker by pickling it, and
    to a real one if a process pool is given as `executor`.
    """
    step = step() if isinstance(step, type) else step
    lists = sample_lists() if lists is None else list(lists)
    gold = sample_gold() if gold is None else gold
    checker = _Checker(step, lists, gold, context or Context())
    try:
        checker.check(executor)
    except StapleError as error:
        raise ContractError(f"{type(step).__name__} must {checker.rule}: {error}") from error


@attrs.define
class _Checker:
    step: Step
    lists: list[Candidates]
    gold: Gold
    context: Context
    rule: str = "have a name"

    def check(self, executor: Executor | None) -> None:
        self._expect(isinstance(getattr(self.step, "name", None), str), "it has none")
        self.rule = "accept each value of its parameters' sweeps"
        for parameter in parameters_of(type(self.step)).values():
            for value in parameter.sweep:
                Link(self.step, self.step.name).set(**{parameter.name: value})

        self.rule = "be given what it needs, through `lists` and `context`"
        untouched = copy.deepcopy(self.lists)
        step = self._fitted()
        runnable(Chain.of(step), self.context, self.lists[0].columns)
        self.rule = "run on ordinary lists"
        link = _loaded(step, self.context)
        results = apply_link(link, self.lists)
        self.rule = "leave its input alone"
        self._expect(self.lists == untouched, "a list that it was given has changed")
        self._check_results(link, self.lists, results)

        self.rule = "be deterministic"
        self._expect(apply_link(link, self.lists) == results, "a second call gave other results")
        self._expect_same(_run(self._fitted(), self.context, self.lists), results)

        self.rule = "treat each list alike whatever else is in the batch"
        alone = [apply_link(link, [candidates])[0] for candidates in reversed(self.lists)]
        self._expect_same(alone[::-1], results)
        self._check_measure(link)

        for rule, rows in (("survive an empty list", 0), ("survive a list of one row", 1)):
            short = self.lists[0].keep(np.arange(rows))
            for batch in ([short], [short, *self.lists[1:]]):
                self.rule = rule
                self._check_results(link, batch, apply_link(link, batch))

        self.rule = "be able to go to a worker"
        with blame(link):
            context, sent = pickle.loads(pickle.dumps((self.context, step)))
            job = functools.partial(_run, sent, context, self.lists)
            remote = executor.submit(job).result() if executor else job()
        self._expect_same(remote, results)

        self.rule = "be the same when read back from a chain file"
        with tempfile.TemporaryDirectory() as folder:
            with blame(link):
                step = _through_file(step, Path(folder, "chain.toml"))
            self._expect_same(_run(step, self.context, self.lists), results)

    def _fitted(self) -> Step:
        """The step as a chain file holds it: fitted, but not loaded."""
        step, context = self.step, self.context
        if step.learns_from is None or step.state:
            return step
        with blame(Link(step, step.name)):
            if step.learns_from == "train":
                step = step.fit((), context.train_gold() if context.train else self.gold, context)
            else:
                step = step.load(context).fit(self.lists, self.gold, context)
            return attrs.evolve(step, **dict.fromkeys(fields_with_role(type(step), "loaded")))

    def _check_results(
        self, link: Link, batch: Sequence[Candidates], results: Sequence[Candidates]
    ) -> None:
        self.rule = "return each prompt's list, sorted, with the columns that it `gives`"
        for before, after in zip(batch, results, strict=True):
            self._expect(after.prompt == before.prompt, f"{before.prompt} became {after.prompt}")
            self._expect(len(set(after.keys)) == len(after), "two rows have one key")
            self._expect(bool(np.all(after.score[:-1] >= after.score[1:])), "scores rise")
            # Which rows were added from which is known only where some were.
            missing = {name for name in link.step.gives if name not in after} - {"parent"}
            self._expect(not (before and missing), f"there is no column {', '.join(missing)}")

    def _check_measure(self, link: Link) -> None:
        self.rule = "measure a row alike whatever the other rows are"
        halves = [each.keep(np.arange(1, len(each), 2)) for each in self.lists]
        with blame(link):
            measured = [link.step.measure(batch) or () for batch in (self.lists, halves)]
        for whole, half in zip(*measured, strict=True):
            for name, values in whole.items():
                is_same = _is_close(np.asarray(values)[1::2], np.asarray(half[name]))
                self._expect(is_same, f"'{name}' differs; compute it in `apply` instead")

    def _expect_same(self, found: Sequence[Candidates], expected: Sequence[Candidates]) -> None:
        for one, other in zip(found, expected, strict=True):
            is_alike = one.texts == other.texts and one.columns.keys() == other.columns.keys()
            self._expect(is_alike, f"it gave {other}, and then {one}")
            for name, values in one.columns.items():
                self._expect(_is_close(values, other[name]), f"'{name}' of {one.prompt} differs")

    @staticmethod
    def _expect(holds: bool, otherwise: str) -> None:
        if not holds:
            raise StapleError(otherwise)


def _is_close(one: Column, other: Column) -> bool:
    if one.dtype.kind != "f" or other.dtype.kind != "f" or one.shape != other.shape:
        return np.array_equal(one, other)
    return np.allclose(one, other, TOLERANCE, TOLERANCE, equal_nan=True)


def _loaded(step: Step, context: Context) -> Link:
    # Not `pipeline.load`, whose cache would hide a measure that changes.
    with blame(Link(step, step.name)):
        return Link(step.load(context), step.name)


def _run(step: Step, context: Context, lists: Sequence[Candidates]) -> list[Candidates]:
    return apply_link(_loaded(step, context), lists)


def _through_file(step: Step, file: Path) -> Step:
    class OneStep(Registry):
        def find(self, kind: Kind, name: str) -> Offer:
            return Offer(kind, name, type(step), "")

    save_chain(Chain.of(step), file)
    return load_chain(file, OneStep()).links[0].step
