import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staple_core import Candidates, Prompt, References, StapleError, keys_of, pool


def scored(prompt="hello", **probabilities):
    logprob = np.log(list(probabilities.values()))
    return Candidates.of(prompt, list(probabilities), logprob=logprob, length=[2] * len(logprob))


def test_rows_fall_by_score_and_ties_keep_their_order():
    assert scored(a=0.1, b=0.3, c=0.1).texts == ("b", "a", "c")
    assert scored(a=0.3, b=0.2, c=0.1).with_column("score", [0, 1, 1]).texts == ("b", "c", "a")


def test_probabilities_of_one_key_add_under_the_best_spelling():
    merged = Candidates.of(
        "hello", ["oi", "olá", "Olá!"], logprob=np.log([0.4, 0.2, 0.3]), length=[2, 3, 4]
    )
    assert merged.texts == ("Olá!", "oi") and merged.length.tolist() == [4, 2]
    assert np.exp(merged.logprob) == pytest.approx([0.5, 0.4])
    assert merged.score.tolist() == merged.logprob.tolist()


def test_other_scores_keep_their_best():
    assert Candidates.of("hello", ["a", "A", "b"], score=[1, 3, 2]).score.tolist() == [3, 2]


def test_a_ranked_list_has_no_logprob():
    ranked = Candidates.of("hello", ["b", "a", "B."])
    assert ranked.texts == ("b", "a") and "logprob" not in ranked


def test_columns_cannot_be_changed_in_place():
    with pytest.raises(ValueError, match="read-only"):
        scored(a=0.5).score[0] = 0


def test_keep_takes_truth_values_or_row_numbers():
    rows = scored(a=0.3, b=0.2, c=0.1)
    assert rows.keep([True, False, True]) == rows.keep([2, 0])
    assert rows.keep([2, 0]).texts == ("a", "c") and not rows.keep([])


def test_added_rows_have_a_parent_and_gaps():
    rows = scored(a=0.5, b=0.1).add(["x", "B", "x!"], [0, 0, 1], [-1.0, 0.0, -5.0])
    assert rows.texts == ("a", "x", "b") and rows["parent"].tolist() == [None, "a", None]
    assert rows.score[2] == pytest.approx(math.log(0.1))
    with pytest.raises(StapleError, match="rescore"):
        rows.complete("logprob")


def test_given_translations_come_first_as_spelled():
    rows = scored(Prompt("1", "hello", given=("B!", "z")), a=0.5, b=0.1).with_given()
    assert rows.texts == ("B!", "z", "a") and rows.with_given() == rows


def test_pools_fuse_ranks_and_never_add_scores():
    ranked = [Candidates.of("other", ["z"]), Candidates.of("hello", ["b", "c"])]
    model, second = [scored(a=0.5, b=0.2)], [scored(b=0.9)]
    other, hello = pool({"list": ranked, "model": model, "second": second})
    assert hello.texts == ("b", "a", "c") and other.texts == ("z",)
    assert hello.score[0] == pytest.approx(math.log(1 / 61 + 1 / 62 + 1 / 61))
    assert np.exp(hello.logprob) == pytest.approx([0.2, 0.5, np.nan], nan_ok=True)
    assert hello["model.rank"] == pytest.approx([2, 1, np.nan], nan_ok=True)


def test_pools_refuse_sources_that_do_not_belong_together():
    one = [Candidates.of(Prompt("1", "hello"), ["a"])]
    with pytest.raises(StapleError, match="two prompts"):
        list(pool({"a": one, "b": [Candidates.of(Prompt("1", "goodbye"), ["a"])]}))
    with pytest.raises(StapleError, match="no prompt id in common"):
        list(pool({"a": one, "b": [scored(a=0.5)]}))


@given(st.lists(st.text("ab\n", max_size=3), max_size=8), st.data())
def test_rows_stay_together_however_they_are_sorted_cut_and_sent(texts, data):
    references = References.of("p", ["a", "ab", "bb"], [1, 2, 0])
    start = Candidates.of("p", texts)
    rows = start.with_column("first", range(len(start)))
    for verb in data.draw(st.lists(st.sampled_from(["sort", "keep", "send", "weigh"]))):
        values = np.array(data.draw(st.permutations(range(len(rows)))))
        if verb == "sort":
            rows = rows.with_column("score", values)
        elif verb == "keep":
            rows = rows.keep(values != 1)
        elif verb == "send":
            rows = pickle.loads(pickle.dumps(rows))
        else:
            rows.weights_in(references)[:] = 9
    assert list(rows.texts) == [start.texts[int(row)] for row in rows["first"]]
    assert list(rows.keys) == keys_of(rows.texts)
    assert list(rows.weights_in(references)) == [references.weights.get(k, -1) for k in rows.keys]
    assert list(start.missing_from(rows)) == [key not in rows.keys for key in start.keys]
