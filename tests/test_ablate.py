import csv
import io

import numpy as np
import pytest
import toy_lists
from toy_lists import CALLS, AtLeast, Badness, MaxWords, Parrot, WordFilter, corpus, write_corpus

from staple_core import Chain, StapleError, ablate, evaluate, paired_bootstrap, select, tune
from staple_core.experiments.tables import Table

F1 = "weighted_macro_f1"
LISTS, GOLD = corpus()


@pytest.fixture(autouse=True)
def _fresh_counts():
    CALLS.clear()


def test_without_retuning_each_row_is_what_select_gives():
    chain = Chain.of(MaxWords(7), Badness(5), "threshold:delta=3", "top-k:k=8")
    rows = ablate(LISTS, chain, GOLD, retune=False).rows
    assert [row.without for row in rows] == [None, "max-words", "badness", "threshold", "top-k"]
    for row in rows:
        variant = chain.without(row.without) if row.without else chain
        figures = evaluate(select(LISTS, variant), GOLD)
        for name in (F1, "precision", "weighted_recall"):
            assert row.figures[name] == pytest.approx(figures[name])
        assert row.seconds > 0
    assert rows[2].change.difference == pytest.approx(rows[2].figures[F1] - rows[0].figures[F1])
    assert rows[2].change.low < rows[2].change.high < 0
    assert rows[2].change.p_value < 0.01


def test_later_cuts_are_tuned_again_by_cross_validation():
    rows = ablate(LISTS, Chain.of("length-norm", "threshold:delta=0.3"), GOLD).rows
    for row, steps in zip(rows, [["length-norm"], []], strict=False):
        tuning = tune(LISTS, Chain.of(*steps, "threshold:delta=auto"), GOLD)
        assert (row.figures, row.values) == (tuning.figures, tuning.values)


def test_opening_and_fixed_cuts_keep_their_values():
    chain = Chain.of("threshold:delta=6", "top-k", "threshold").set("top-k", k=20)
    assert list(ablate(LISTS, chain, GOLD).rows[0].values) == ["threshold.2.delta"]


def test_a_filter_on_its_own_measure_keeps_its_value():
    class Filter(AtLeast):
        def measure(self, batch):
            return [{"words": [len(text.split()) for text in each.texts]} for each in batch]

        needs = ()

    rows = ablate(LISTS, Chain.of("length-norm", Filter(8, "words"), "top-k"), GOLD).rows
    assert list(rows[0].values) == ["top-k.k"]
    assert rows[2].change.difference > 0


def test_without_retuning_auto_is_tuned_on_the_whole_chain_alone():
    chain = Chain.of("length-norm", "threshold:delta=auto")
    tuned = tune(LISTS, chain, GOLD).chain.without("length-norm")
    row = ablate(LISTS, chain, GOLD, retune=False).rows[1]
    assert row.figures[F1] == pytest.approx(evaluate(select(LISTS, tuned), GOLD)[F1])


@pytest.mark.parametrize("last", [MaxWords(), WordFilter()])
def test_rows_share_their_work_on_one_pass_over_the_lists(last):
    chain = Chain.of("threshold:delta=5", "length-norm", Badness(), last, "top-k")
    ablate(iter(LISTS), chain, GOLD)
    assert CALLS["badness"] == sum(map(len, LISTS))
    CALLS.clear()
    ablate(iter(LISTS), Chain.of(MaxWords(), "length-norm", Badness(), "top-k"), GOLD)
    assert CALLS["max-words"] == len(LISTS)


@pytest.mark.parametrize("retune", [True, False])
def test_steps_that_learn_are_fitted_out_of_fold(retune):
    chain = Chain.of(Parrot(), WordFilter(), "top-k")
    _, without_parrot, without_filter, _ = ablate(LISTS, chain, GOLD, retune=retune).rows
    assert (without_parrot.change.difference, without_parrot.change.p_value) == (0, 1)
    assert without_filter.change.difference < 0


def test_a_fitted_chain_is_refitted_unless_told_otherwise(caplog):
    chain = tune(LISTS, Chain.of(Parrot(), "top-k"), GOLD).chain
    assert ablate(LISTS, chain, GOLD).rows[1].change.difference == 0
    assert ablate(LISTS, chain, GOLD, retune=False).rows[1].change.difference < 0
    assert "too high" in caplog.text


def test_adding_steps_keeps_the_selector_and_compares_with_the_row_above():
    rows = ablate(LISTS, Chain.of(Badness(9), MaxWords(7), "top-k"), GOLD, add=True).rows
    assert [row.title for row in rows] == ["top-k", "with badness", "with max-words"]
    assert rows[2].change.difference == pytest.approx(rows[2].figures[F1] - rows[1].figures[F1])


def test_steps_that_need_a_missing_one_go_off_with_it():
    rows = ablate(LISTS, Chain.of(Badness(), AtLeast(0, "bad"), "top-k"), GOLD).rows
    assert rows[1].skipped == ("at-least",)
    assert "also off: at-least" in rows[1].note


def test_a_row_that_cannot_run_does_not_stop_the_others():
    gappy = [each.add(["a b c d e f g h i j k l m n"], [0], [-20.0]) for each in LISTS]
    chain = Chain.of(MaxWords(), "length-norm", "threshold")
    result = ablate(gappy, chain, GOLD).as_json()["rows"]
    assert [row[F1] is None for row in result] == [False, True, False, False]
    assert "have no 'logprob'" in result[1]["error"]
    with pytest.raises(StapleError, match="have no 'logprob'"):
        ablate(gappy, chain.without("max-words"), GOLD)


def test_the_bootstrap_agrees_with_normal_theory_and_is_seeded():
    values = np.random.default_rng(1).normal(size=400)
    values = (values - values.mean()) / values.std() + 1.96 / 20
    change = paired_bootstrap(values + 5, np.full(400, 5))
    assert change.p_value == pytest.approx(0.05, abs=0.01)
    assert (change.low, change.high) == pytest.approx((0, 0.196), abs=0.005)
    assert change == paired_bootstrap(values + 5, np.full(400, 5))
    assert change != paired_bootstrap(values + 5, np.full(400, 5), seed=1)


def test_two_prompts_prove_nothing():
    assert paired_bootstrap([3, 4], [1, 2]).p_value == 0.5


def test_text_stays_text_in_every_table_format():
    table = Table(["name", "x"], [["=1+1 a|b_c 5% \x1b[0m", -1.5], ["猫", 2.0]])
    assert list(csv.reader(io.StringIO(table.csv())))[1] == ["'=1+1 a|b_c 5% \x1b[0m", "-1.5"]
    assert r"a\|b\_c" in table.markdown()
    assert r"a\textbar{}b\_c 5\%" in table.latex()
    assert "\x1b" not in table.text()
    _, narrow, wide = table.text().splitlines()
    assert len(wide) == len(narrow) - 1


def test_the_command_writes_a_table_and_json(staple, tmp_path):
    write_corpus(tmp_path, LISTS, GOLD)
    arguments = ["ablate", "lists.jsonl", "--gold", "gold.txt", "--plugin", toy_lists.__file__]
    arguments += ["-s", "word-filter", "-s", "max-words", "-s", "top-k"]
    rows = staple.json(*arguments, "--only", "word-filter", "-o", "table.csv")["rows"]
    assert [row["without"] for row in rows] == [None, "word-filter"]
    written = list(csv.DictReader(io.StringIO((tmp_path / "table.csv").read_text())))
    assert [float(row["weighted macro F1"]) for row in written] == [row[F1] for row in rows]
    assert "did you mean 'top-k'" in staple.error(*arguments, "--only", "topk")
