"""Gold that is too large to hold behaves like any other."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from staple_core import Candidates, Chain, Gold, References, tune


def references(number):
    texts = [f"Tradução {row} de {number}." for row in range(50)]
    return References.of(f"Sentence {number}.", texts, [1 / row for row in range(1, 51)])


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("staple_core.references.HELD_REFERENCES", 200)
    return lambda count: Gold(map(references, range(count)))


def test_it_gives_what_it_was_given(large):
    expected = list(map(references, range(100)))
    gold = large(100)
    assert list(gold) == expected == list(pickle.loads(pickle.dumps(gold)))
    assert list(gold.without(gold.prompts[:90])) == expected[90:]
    joined = Gold([*gold, References.of("Sentence 99.", ["Outra."])])
    assert joined.get(expected[99].prompt).texts == (*expected[99].texts, "Outra.")


def test_tuning_on_it_gives_the_same(large, monkeypatch):
    lists = [
        Candidates.of(each.prompt, [*each.texts[:3], "x", "y", each.texts[9]])
        for each in map(references, range(100))
    ]
    on_disk = tune(lists, Chain.of("top-k:k=auto"), large(100))
    monkeypatch.undo()
    assert on_disk.as_json() == tune(lists, Chain.of("top-k:k=auto"), large(100)).as_json()


def test_memory_grows_with_the_prompts_alone(large):
    tracemalloc.start()
    gold = large(2000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1500 * len(gold)


def test_threads_and_forked_processes_read_it_at_once(large):
    gold, expected = large(300), list(map(references, range(300)))

    def check(*_):
        assert all(list(gold) == expected for _ in range(3))

    children = [get_context("fork").Process(target=check) for _ in range(2)]
    for child in children:
        child.start()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(check, range(3)))
    for child in children:
        child.join()
        assert child.exitcode == 0
