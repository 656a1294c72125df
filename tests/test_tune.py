import itertools

import attrs
import numpy as np
import pytest
import toy_lists
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_lists import CALLS, AtLeast, Badness, MaxWords, Parrot, WordFilter, corpus, write_corpus

from staple_core import (
    Candidates,
    Chain,
    Context,
    Gold,
    Link,
    Metric,
    References,
    Registry,
    StapleError,
    Step,
    evaluate,
    learned,
    load_chain,
    pool,
    save_chain,
    select,
    tune,
)
from staple_core.formats import finetuned_on

F1 = "weighted_macro_f1"
LISTS, GOLD = corpus()


@pytest.fixture(autouse=True)
def _fresh_counts():
    CALLS.clear()


def auto(step, *names):
    return Link(step, auto=frozenset(names))


def f1(chain, lists=LISTS, gold=GOLD):
    return evaluate(select(lists, chain), gold)[F1]


def deltas(lists):
    return sorted({round(each.score[0] - value, 10) for each in lists for value in each.score})


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_a_cut_is_swept_over_all_values(seed):
    lists, gold = corpus(prompts=4, rows=6, seed=seed)
    scores = {value for each in lists for value in each.score}
    for link, name, values in [
        (Chain.of("threshold:delta=auto").links[0], "delta", deltas(lists)),
        (Chain.of("top-k:k=auto").links[0], "k", range(1, 7)),
        (Chain.of(auto(AtLeast(), "floor")).links[0], "floor", scores),
    ]:
        chain = Chain((link,))
        tuning = tune(lists, chain, gold)
        best = max(f1(chain.set(link.id, **{name: value}), lists, gold) for value in values)
        assert tuning.tuning_figures[F1] == pytest.approx(best)
        assert f1(tuning.chain, lists, gold) == pytest.approx(best)


def test_the_cross_validated_figure_is_that_of_tuning_without_each_prompt():
    lists, gold = corpus(prompts=6)
    chain = Chain.of("length-norm:alpha=auto", "threshold:delta=auto")
    tuning = tune(lists, chain, gold, folds=6)
    for held_out in lists:
        rest = [each for each in lists if each is not held_out]
        tuned = tune(rest, chain, gold.without([held_out.prompt])).chain
        alone = f1(tuned, [held_out], Gold([gold.get(held_out.prompt)]))
        assert tuning.per_prompt[held_out.prompt.id] == pytest.approx(alone)
    assert tuning.figures[F1] < tuning.tuning_figures[F1]


def test_the_result_does_not_depend_on_the_order_of_the_lists():
    chain = Chain.of("threshold:delta=auto")
    assert tune(LISTS[::-1], chain, GOLD).per_prompt == tune(LISTS, chain, GOLD).per_prompt


def test_parameters_are_searched_jointly():
    tuning = tune(LISTS, Chain.of(auto(MaxWords(), "limit"), "top-k:k=auto"), GOLD)
    base = Chain.of(MaxWords(), "top-k")
    grid = itertools.product(range(2, 11), range(1, 16))
    best = max(f1(base.set("max-words", limit=n).set("top-k", k=k)) for n, k in grid)
    assert f1(tuning.chain) == pytest.approx(best)
    assert set(tuning.values) == {"max-words.limit", "top-k.k"}


def test_a_cut_before_other_steps_is_swept_exactly_too():
    lists, gold = corpus(prompts=8, rows=12)
    chain = Chain.of("threshold:delta=auto", MaxWords(7), "top-k:k=5")
    best = max(f1(chain.set("threshold", delta=delta), lists, gold) for delta in deltas(lists))
    assert f1(tune(lists, chain, gold).chain, lists, gold) == pytest.approx(best)


def test_earlier_steps_run_once_and_candidates_are_measured_once():
    chain = Chain.of(MaxWords(), auto(Badness(), "weight"), "threshold:delta=auto")
    tuning = tune(LISTS, chain, GOLD)
    assert CALLS["max-words"] == len(LISTS)
    assert CALLS["badness"] == sum(map(len, LISTS))
    assert tuning.values["badness.weight"] > 1


def test_steps_that_learn_are_only_seen_out_of_fold():
    plain = tune(LISTS, Chain.of(WordFilter(), "threshold:delta=auto"), GOLD)
    tuning = tune(LISTS, Chain.of(Parrot(), WordFilter(), "threshold:delta=auto"), GOLD)
    assert CALLS["parrot"] == 16
    assert CALLS["leaked"] == 0
    assert (tuning.figures, tuning.values) == (plain.figures, plain.values)
    assert tuning.tuning_figures[F1] == pytest.approx(f1(tuning.chain))
    assert tuning.tuning_figures[F1] > plain.tuning_figures[F1]


def test_a_last_step_that_learns_is_fitted_once_per_fold_and_once_on_all():
    tune(LISTS, Chain.of("top-k", Parrot()), GOLD)
    assert CALLS["parrot"] == 6


def test_a_fitted_chain_forgets_before_it_is_tuned_again():
    first = tune(LISTS, Chain.of(Parrot(), "top-k:k=5"), GOLD)
    assert tune(LISTS, first.chain, GOLD).figures == first.figures


def test_gold_prompts_are_removed_from_train(tmp_path):
    @attrs.frozen
    class Reader(Step):
        name = "reader"
        learns_from = "train"
        ids: tuple[str, ...] = learned()

        def fit(self, lists, gold, context):
            return attrs.evolve(self, ids=[prompt.id for prompt in gold.prompts])

        def apply(self, candidates):
            return candidates

    write_corpus(tmp_path, *corpus(prompts=32))
    tuning = tune(LISTS, Chain.of(Reader()), GOLD, Context(train=tmp_path / "gold.txt"))
    assert tuning.chain["reader"].step.ids == ["p30", "p31"]


def test_given_translations_count_as_they_do_in_select():
    lists = [
        attrs.evolve(
            each, prompt=attrs.evolve(each.prompt, given=(each.texts[-1], "Unreachable 3"))
        )
        for each in LISTS
    ]
    tuning = tune(lists, Chain.of("threshold:delta=auto"), GOLD)
    assert tuning.tuning_figures[F1] == pytest.approx(f1(tuning.chain, lists))


def test_empty_and_missing_lists_count_as_zero(caplog):
    lists = [Candidates.of(LISTS[0].prompt, [], logprob=[]), *LISTS[1:20]]
    tuning = tune(lists, Chain.of("threshold:delta=auto"), GOLD)
    assert tuning.tuning_figures[F1] == pytest.approx(f1(tuning.chain, lists))
    assert tuning.per_prompt["p0"] == tuning.per_prompt["p29"] == 0
    assert "10 of 30 gold prompts" in caplog.text


def test_another_metric_is_aimed_for():
    class Found(Metric):
        name = "found"

        def value(self, candidates, references):
            return len(references.weights.keys() & candidates.keys) / len(references)

    chain = Chain.of("top-k:k=auto")
    tuning = tune(LISTS, chain, GOLD, metric=Found())
    assert tuning.values["top-k.k"] > tune(LISTS, chain, GOLD).values["top-k.k"]
    assert tuning.tuning_figures[F1] == pytest.approx(f1(tuning.chain))


def test_the_most_recall_at_a_precision():
    chain = Chain.of(Badness(9), "threshold:delta=auto")
    tuning = tune(LISTS, chain, GOLD, precision_at_least=0.9)
    scored = list(select(LISTS, Chain.of(Badness(9))))
    cut = Chain.of("threshold")
    tried = [
        evaluate(select(scored, cut.set("threshold", delta=x)), GOLD) for x in deltas(scored)[:400]
    ]
    figures = evaluate(select(LISTS, tuning.chain), GOLD)
    assert figures["precision"] >= 90 > tried[-1]["precision"]
    best = max(each["weighted_recall"] for each in tried if each["precision"] >= 90)
    assert figures["weighted_recall"] == pytest.approx(best)
    assert [link.id for link in tuning.chain.links] == ["badness", "threshold"]
    alike = [each.with_column("score", np.zeros(len(each))) for each in LISTS]
    with pytest.raises(StapleError, match=r"no setting .* the most is \d\d\.\d%"):
        tune(alike, Chain.of("top-k:k=auto"), GOLD, precision_at_least=0.99)
    with pytest.raises(StapleError, match="share"):
        tune(LISTS, chain, GOLD, precision_at_least=90)


@pytest.mark.parametrize("chain", [load_chain("default"), Chain.of("threshold:delta=auto")])
def test_prompts_may_be_left_unanswered_to_reach_a_precision(chain):
    tuning = tune(LISTS, chain, GOLD, precision_at_least=0.75)
    selected = list(select(LISTS, tuning.chain))
    assert evaluate(selected, GOLD)["precision"] >= 75
    assert not all(selected)


def test_a_best_value_at_the_edge_is_named(caplog):
    chain = Chain.of("top-k:k=auto")
    assert tune(LISTS, chain, GOLD).at_edge == ()
    assert tune([each.keep([0, 1, 2]) for each in LISTS], chain, GOLD).at_edge == ("top-k.k",)
    assert "top-k.k=3 is at the edge" in caplog.text


def test_single_references_stop_tuning_unless_forced():
    gold = Gold(References.of(each.prompt, each.texts[:1]) for each in LISTS)
    with pytest.raises(StapleError, match=r"one reference per prompt.*--force"):
        tune(LISTS, None, gold)
    assert tune(LISTS, None, gold, force=True).figures["candidates_per_prompt"] < 1.5


def test_prompts_that_the_model_was_fine_tuned_on_stop_tuning_unless_forced(tmp_path):
    finetuned_on.write(tmp_path, [finetuned_on.hash_of("SENTENCE 7"), finetuned_on.hash_of("x")])
    context = Context(models=tmp_path)
    with pytest.raises(StapleError, match=r"fine-tuned on 1 of the 30 prompts.*p7.*--force"):
        tune(LISTS, None, GOLD, context)
    assert tune(LISTS, None, GOLD, context, force=True).values
    assert tune(LISTS[8:], None, GOLD, context).values


def test_one_prompt_cannot_be_cross_validated():
    with pytest.raises(StapleError, match="at least 2 prompts"):
        tune(LISTS[:1], None, GOLD)


def test_a_tuned_chain_remembers_its_sources(tmp_path):
    pooled = list(pool({"a": LISTS, "b": [each.keep([3]) for each in LISTS]}))
    save_chain(tune(pooled, None, GOLD).chain, tmp_path / "chain.toml")
    with pytest.raises(StapleError, match="pooled sources a, b"):
        select(LISTS, load_chain(tmp_path / "chain.toml"))


CHAIN_FILE = """
fallback = ["default", "default-ranked"]
[[step]]
name = "threshold"
delta = 6.5
fixed = ["delta"]
[[step]]
name = "at-least"
by = "absent"
optional = true
[[step]]
name = "word-filter"
[[step]]
name = "max-words"
[[step]]
name = "threshold"
"""


@pytest.fixture
def arguments(tmp_path):
    write_corpus(tmp_path, LISTS, GOLD)
    (tmp_path / "own.toml").write_text(CHAIN_FILE)
    return ["lists.jsonl", "--gold", "gold.txt", "--plugin", toy_lists.__file__]


def test_the_command_writes_a_chain_that_select_takes(staple, arguments):
    options = ["-c", "own.toml", "--set", "max-words.limit=8", "--lang", "hu", "-o", "tuned.toml"]
    result = staple.json("tune", *arguments, *options)
    assert list(result["values"]) == ["threshold.2.delta"]
    assert result["chain"].startswith("threshold:delta=6.5 → word-filter → max-words:limit=8 →")
    assert result["fell_back"] is None
    assert 'lang = "hu"' in (staple.folder / "tuned.toml").read_text()
    selected = staple.json("select", *arguments, "-c", "tuned.toml")
    assert selected[F1] == pytest.approx(result["on_tuning_prompts"][F1])


def test_the_fallback_is_given_with_too_little_gold_or_no_gain(tmp_path, arguments):
    chain = load_chain(tmp_path / "own.toml", Registry([toy_lists.__file__]))
    few = tune(LISTS[:10], chain, GOLD)
    assert "too few" in few.fell_back
    assert list(few.values) == ["threshold.delta"]
    worse = tune(LISTS, chain.set("max-words", limit=2), GOLD)
    assert "does not beat" in worse.fell_back
    assert worse.figures == tune(LISTS, None, GOLD).figures
    ranked = [Candidates.of(each.prompt, each.texts) for each in LISTS[:10]]
    assert list(tune(ranked, chain, GOLD).values) == ["top-k.k"]


def test_each_system_gets_a_row_and_a_chain(staple, arguments):
    staple("select", "lists.jsonl", "-s", "top-k:k=2", "-o", "short.txt")
    options = ["--each", "-s", "top-k:k=auto", "-o", "chain.toml"]
    rows = staple.json("tune", "short=short.txt", *arguments, *options)["rows"]
    assert [row["system"] for row in rows] == ["short", "lists.jsonl"]
    assert rows[0]["bleu"] == rows[1]["bleu"] > 0
    assert rows[0][F1] < rows[1][F1]
    assert load_chain(staple.folder / "chain.short.toml")["top-k"].step.k == 2


def test_a_bad_output_is_refused_before_the_work(staple, arguments):
    assert "is an input" in staple.error("tune", *arguments, "-o", "gold.txt")
    assert "does not exist" in staple.error("tune", *arguments, "-o", "nowhere/chain.toml")


def test_values_are_plain_numbers():
    values = tune(LISTS, Chain.of("top-k:k=auto", "threshold:delta=auto"), GOLD).values
    assert not any(isinstance(value, np.generic) for value in values.values())
