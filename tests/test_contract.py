"""Every built-in step keeps the contract, and the check catches steps that do not."""

import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import attrs
import numpy as np
import pytest

from staple_core import Candidates, Chain, Context, Registry, Step, learned, param
from staple_core.testing import ContractError, check_step, sample_gold, sample_lists

REGISTRY = Registry()
BUILT_IN = [o.name for o in REGISTRY.everything() if (o.kind, o.package) == ("step", "staple")]
SETTINGS = {
    "hiragana": ["lang=ja"],
    "kanji-grade": ["lang=ja,limit=3"],
    "moore-lewis": ["general={text},min_words=0,threshold=0"],
    "rescore": ["rows=all", "direction=reverse"],
}
"""For the steps that need some. Others are checked as they are by default."""
JAPANESE = [
    Candidates.of(
        "The child is sleeping.", ["子供が寝ています。", "こどもがねている。", "幼児が睡眠中だ。"]
    ),
    Candidates.of("I like water.", ["私は水が好きです。", "水が好き。"]),
]


@pytest.fixture(scope="module")
def worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield executor


def test_every_built_in_plugin_loads():
    assert not [package for package in REGISTRY.failures if package.startswith("staple ")]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_steps_keep_the_contract(name, tmp_path, demo_model, worker):
    text, train = tmp_path / "general.txt", tmp_path / "train.txt"
    text.write_text("\n".join(text for each in sample_lists() for text in each.texts), "utf-8")
    blocks = ([f"{each.prompt.id}|{each.prompt.text}", *each.texts, "\n"] for each in sample_gold())
    train.write_text("".join(map("\n".join, blocks)), "utf-8")
    context = Context(demo_model, demo_model, "pt", train=train, precision="float32", threads=1)
    for settings in SETTINGS.get(name, [""]):
        step = Chain.of(f"{name}:{settings.format(text=text)}", registry=REGISTRY)[name].step
        lists = JAPANESE if "lang=ja" in settings else None
        check_step(step, lists, context=context, executor=worker)


class Probe(Step):
    name = "probe"


class Restless(Probe):
    calls = itertools.count()

    def apply(self, candidates):
        return candidates.with_column("call", np.full(len(candidates), next(self.calls)))


class Meddling(Probe):
    def apply(self, candidates):
        candidates.columns["mine"] = candidates.score
        return candidates


class NeedsOne(Probe):
    def apply(self, candidates):
        return candidates.keep(candidates.score >= candidates.score[0] - 1)


class NeedsTwo(Probe):
    def apply(self, candidates):
        return candidates.keep([1]) if candidates else candidates


class Boastful(Probe):
    gives = ("quality",)

    def apply(self, candidates):
        return candidates


class Relative(Probe):
    def measure(self, batch):
        return [{"rank": np.arange(len(candidates))} for candidates in batch]


class Sociable(Probe):
    def apply_batch(self, batch):
        return [candidates.keep(np.arange(len(candidates)) < len(batch)) for candidates in batch]


@attrs.frozen
class Unsendable(Probe):
    rule: object = learned()

    def fit(self, lists, gold, context):
        return attrs.evolve(self, rule=lambda text: True)

    def apply(self, candidates):
        return candidates.keep([self.rule(text) for text in candidates.texts])


@attrs.frozen
class Forgetful(Probe):
    sizes: dict = learned()

    def fit(self, lists, gold, context):
        # JSON turns the key into a string.
        return attrs.evolve(self, sizes={1: 2})

    def apply(self, candidates):
        return candidates.keep(np.arange(len(candidates)) < self.sizes.get(1, 1))


@attrs.frozen
class Overreaching(Probe):
    size: int = param(1, sweep=range(3), minimum=1)


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        (Restless, "be deterministic"),
        (Meddling, "leave its input alone"),
        (NeedsOne, "survive an empty list"),
        (NeedsTwo, "survive a list of one row"),
        (Boastful, "no column quality"),
        (Relative, "measure a row alike"),
        (Sociable, "whatever else is in the batch"),
        (Unsendable, "go to a worker"),
        (Forgetful, "read back from a chain file"),
        (Overreaching, "sweeps"),
        (Step, "have a name"),
    ],
)
def test_a_broken_rule_is_named(step, rule):
    with pytest.raises(ContractError, match=rule):
        check_step(step)
