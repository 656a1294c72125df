import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import attrs
import pytest
from toy_lists import CALLS, corpus

from staple_core import Chain, Context, Step, learned, param, select

LISTS, _ = corpus(prompts=4, rows=10)


@attrs.frozen
class Costly(Step):
    name = "costly"
    cacheable = True
    factor: float = param(1.0)
    table: Path | None = None
    offset: float = learned()

    def measure(self, batch):
        CALLS["costly"] += sum(map(len, batch))
        return [
            {
                "score": [self.factor * len(text) + (self.offset or 0) for text in each.texts],
                "last": [None if "bad" in text else text.split()[-1] for text in each.texts],
            }
            for each in batch
        ]


class Uncached(Costly):
    cacheable = False


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STAPLE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def measured(step, lists=LISTS, context=None):
    """How many candidates the step had to measure. Its results must be those without a cache."""
    expected = list(select(lists, Chain.of(Uncached(**step.settings, **step.state))))
    CALLS.clear()
    assert list(select(lists, Chain.of(step), context)) == expected
    return CALLS["costly"]


def test_only_new_texts_are_measured():
    assert measured(Costly(), [each.keep([1, 4, 7, 8, 9]) for each in LISTS]) == 20
    assert measured(Costly()) == 20
    assert measured(Costly()) == 0
    assert measured(Costly(), [LISTS[0].keep([])]) == 0


def test_whatever_the_result_depends_on_is_in_the_key(tmp_path, monkeypatch):
    assert measured(Costly()) == 40
    assert measured(Costly(factor=2)) == 40
    assert measured(Costly(offset=1.0)) == 40
    assert measured(Costly(), context=Context(precision="float32")) == 40
    other = attrs.evolve(LISTS[0], prompt=attrs.evolve(LISTS[0].prompt, text="Another."))
    assert measured(Costly(), [other]) == 10
    monkeypatch.setattr(Costly, "version", 2)
    assert measured(Costly()) == 40


def test_a_changed_model_or_file_is_measured_anew(tmp_path):
    weights = tmp_path / "model" / "weights"
    weights.parent.mkdir()
    uses = [(Costly(), Context(models=weights.parent)), (Costly(table=weights), None)]
    for date in (1, 2):
        weights.write_text(str(date))
        os.utime(weights, (date, date))
        for step, context in uses:
            assert [measured(step, context=context) for _ in range(2)] == [40, 0]


def test_a_damaged_or_unwritable_cache_is_no_error(cache, monkeypatch):
    measured(Costly())
    file = next(path for path in cache.rglob("*") if path.is_file())
    file.write_bytes(file.read_bytes()[:-5])
    assert [measured(Costly()) for _ in range(2)] == [10, 0]
    monkeypatch.setenv("STAPLE_CACHE", str(file / "below a file"))
    assert [measured(Costly()) for _ in range(2)] == [40, 40]


def _measure_a_part(row):
    return measured(Costly(), [each.keep([row % 10, row // 10]) for each in LISTS])


def test_processes_share_the_cache():
    with ProcessPoolExecutor(2, get_context("fork")) as processes:
        assert sum(processes.map(_measure_a_part, range(100))) >= 40
    assert measured(Costly()) < 40


def test_columns_that_no_command_has_used_for_a_month_are_deleted(cache):
    measured(Costly())
    measured(Costly(factor=2))
    for folder in cache.glob("columns-*/*"):
        os.utime(folder, (0, 0))
    assert measured(Costly()) == 0
    assert measured(Costly(factor=2)) == 40
