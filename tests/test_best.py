"""The chain `best` and its steps, on a toy language whose accepted sets are products of choices."""

import itertools

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staple_core as staple
from staple_core import Candidates, Chain, Context, Gold, Prompt, References, StapleError
from staple_plugins.consensus import Consensus
from staple_plugins.expected_f1 import ExpectedF1, best_set
from staple_plugins.learned import Learned
from staple_plugins.lexicon import Lexicon
from staple_plugins.recombine import Recombine
from staple_plugins.rewrites import Rewrites
from staple_plugins.wording import spelled_like, words_of

CONTEXT = Context(threads=1)


def references(number):
    """Each verb has a synonym. Of the pronouns, "eu" is optional and "ele" is not."""
    if number % 2:
        starts, english = ["eu vejo", "vejo", "eu olho", "olho"], "I see"
    else:
        starts, english = ["ele tem", "ele possui"], "He has"
    texts = [f"{start} coisa{number}." for start in starts]
    return References.of(f"{english} thing{number}.", texts, [4, 3, 2, 1][: len(texts)])


def noisy_list(each, random):
    """Some right and many wrong candidates, which the model's scores barely tell apart."""
    noun = each.texts[0].split()[-1]
    starts = itertools.product(["", "eu ", "ele ", "nós "], ["vejo", "olho", "tem", "possui"])
    texts = [f"{pronoun}{verb} {noun}" for pronoun, verb in starts]
    logprob = random.normal(-5, 1, len(texts)) + [text in each.texts for text in texts]
    return Candidates.of(each.prompt, texts, logprob=logprob, length=[5] * len(texts))


def toy(numbers):
    gold, random = Gold(map(references, numbers)), np.random.default_rng(0)
    return [noisy_list(each, random) for each in gold], gold


def f1(lists, gold):
    return staple.evaluate(lists, gold)["weighted_macro_f1"]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    path = tmp_path_factory.mktemp("best") / "train.txt"
    blocks = (
        [f"{each.prompt.id}|{each.prompt.text}", *each.texts, "\n"]
        for each in map(references, range(500, 560))
    )
    path.write_text("".join(map("\n".join, blocks)), "utf-8")
    return path


@pytest.fixture(scope="module")
def rewrites():
    return Rewrites().fit((), Gold(map(references, range(60))), CONTEXT).load(CONTEXT)


@pytest.mark.parametrize(
    ("parent", "words", "expected"),
    [
        ("Vejo a Maria.", "eu vejo a maria", "Eu vejo a Maria."),
        ("Ele diz: diga-me!", "diz diga-me", "Diz: diga-me!"),
        ("nem, nincs nálam.", "nem nálam nincs", "nem, nálam nincs."),
        ("¿Dónde está él?", "él dónde está", "¿Él dónde está?"),
        ("私は猫が好き。", "猫 が 好 き", "猫が好き。"),
    ],
)
def test_new_texts_are_spelled_like_their_parent(parent, words, expected):
    assert spelled_like(parent, tuple(words.split())) == expected


@given(st.text("aB ,.猫は-", min_size=1), st.randoms())
def test_spelling_keeps_the_words(text, random):
    words = list(words_of(text))
    random.shuffle(words)
    assert words_of(spelled_like(text, tuple(words))) == tuple(words)


def test_rewrites_apply_where_they_were_safe(rewrites):
    optional = rewrites.apply(Candidates.of("I see water.", ["Vejo água."]))
    assert set(optional.texts) == {"Vejo água.", "Eu vejo água.", "Olho água.", "Eu olho água."}
    assert set(optional["parent"][1:]) == {"Vejo água."}
    assert (optional["rewrites.precision"][1:] > 0.7).all()
    needed = rewrites.apply(Candidates.of("He has water.", ["Ele tem água."]))
    assert needed.texts == ("Ele tem água.", "Ele possui água.")


def test_rewrites_judge_the_rows_that_are_there(rewrites):
    texts = ["ele tem água", "água ele tem", "ele possui água"]
    judged = attrs.evolve(rewrites, cap=0).apply(Candidates.of("He has water.", texts))
    assert list(judged.texts) == texts
    assert judged["rewrites.support"][2] > 5 * judged["rewrites.support"][1]


def test_rewrites_change_the_endings_of_new_words():
    verbs = ["usz", "alsz", "lak", "dolgoz", "utaz", "jatsz", "masz", "maszkal"]
    gold = Gold(References.of(f"I {verb}", [f"{verb}tok", f"{verb}tom"]) for verb in verbs)
    step = Rewrites().fit((), gold, CONTEXT).load(CONTEXT)
    assert step.apply(Candidates.of("I run", ["futtok"])).texts == ("futtok", "futtom")


def test_rewrites_need_no_spaces():
    gold = Gold(
        References.of(f"I like {noun}", [f"私は{noun}が好き。", f"{noun}が好き。"])
        for noun in "犬魚肉花山海川空本車"
    )
    step = Rewrites().fit((), gold, CONTEXT).load(CONTEXT)
    assert "猫が好き。" in step.apply(Candidates.of("I like cats", ["私は猫が好き。"])).texts


def test_rewrites_can_learn_from_the_gold_out_of_fold():
    gold = Gold(map(references, range(30)))
    lists = [Candidates.of(each.prompt, each.texts[:1]) for each in gold]
    tuning = staple.tune(lists, Chain.of("rewrites:source=gold"), gold, CONTEXT)
    assert tuning.figures["weighted_macro_f1"] > f1(lists, gold) + 20


def test_the_authors_translations_seed_rewrites_and_consensus(rewrites):
    prompt = Prompt("p", "I see water.", given=("Vejo água.",))
    assert "Olho água." in rewrites.apply(Candidates.of(prompt, [])).texts
    texts = ["noto sumo", "eu vejo água"]
    for seeds, winner in (((), "noto sumo"), (prompt.given, "eu vejo água")):
        result = Consensus().apply(Candidates.of(attrs.evolve(prompt, given=seeds), texts))
        support = dict(zip(result.texts, result["consensus"], strict=True))
        assert max(texts, key=support.get) == winner


@pytest.mark.parametrize(
    ("texts", "missing"),
    [
        (["o cão come pão", "o cachorro come pão", "o cão devora pão"], "o cachorro devora pão"),
        (["私は猫が好き", "僕は猫が好き", "私は猫が大好き"], "僕は猫が大好き"),
    ],
)
def test_recombine_completes_the_product(texts, missing):
    result = Recombine().apply(Candidates.of("x", texts, logprob=[-1, -2, -2.5]))
    assert result.texts == (*texts, missing)


def test_consensus_can_rerank():
    texts = ["o cão come", "zzz qqq", "o cão devora", "come o cão"]
    candidates = Candidates.of("x", texts, logprob=[-1, -2, -2.1, -2.2])
    assert Consensus().apply(candidates).texts == tuple(texts)
    assert Consensus(weight=2).apply(candidates).texts[-1] == "zzz qqq"


def test_consensus_gives_each_pooled_sources_view():
    sources = {"a": [Candidates.of("x", ["um dois"])], "b": [Candidates.of("x", ["um três"])]}
    result = Consensus().apply(next(staple.pool(sources)))
    assert result["consensus.b.words.precision"].tolist() == [0.5, 1.0]


def test_lexicon_knows_what_the_prompt_licenses():
    step = Lexicon().fit([], Gold(map(references, range(40))), CONTEXT).load(CONTEXT)
    result = step.apply(Candidates.of("He has water.", ["ele tem", "eu vejo", "tem ele"]))
    assert result["lexicon.words.explained.least"][0] > 0.8
    assert result["lexicon.words.explained.least"][1] < 0.2
    assert result["lexicon.joins.words.sum"][0] > result["lexicon.joins.words.sum"][2]


def test_prior_is_the_score_under_a_blank_prompt(demo_model):
    context = Context(demo_model, threads=1)
    candidates = Candidates.of("I like cheese.", ["eu gosto de queijo.", "eu não sei."])
    (result,) = staple.select([candidates], Chain.of("rescore", "prior"), context)
    assert result["prior_gain"][0] > 5 > result["prior_gain"][1]


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0.001, 0.3)), min_size=1, max_size=7))
def test_the_chosen_set_is_about_the_best_of_all_sets(rows):
    chance, weight = np.array(rows).T

    def value(rows):
        precision, recall = chance[list(rows)].mean(), (chance * weight)[list(rows)].sum()
        return 2 * precision * recall / (precision + recall)

    sizes = range(1, len(rows) + 1)
    sets = (each for size in sizes for each in itertools.combinations(range(len(rows)), size))
    assert value(best_set(chance, chance * weight)) >= 0.97 * max(map(value, sets))


def test_expected_f1_keeps_more_when_more_weight_lies_outside_the_list():
    def kept(weight):
        columns = {"confidence": [0.9, 0.5, 0.3], "expected_weight": np.array([9, 1, 1]) * weight}
        return len(ExpectedF1().apply(Candidates.of("x", ["a", "b", "c"], columns)))

    assert (kept(0.09), kept(0.005)) == (1, 3)


def test_untrained_expected_f1_follows_the_models_certainty():
    sure, unsure = ([-0.1, -9, -9], [-2, -2.1, -2.2])
    lists = [Candidates.of("x", ["a", "b", "c"], logprob=each) for each in (sure, unsure)]
    assert [len(ExpectedF1().apply(each)) for each in lists] == [1, 3]


@pytest.fixture(scope="module")
def with_a_strangers_column():
    """Lists whose column `hint` is the true chance of acceptance, and a step fitted on half."""
    random, lists, gold = np.random.default_rng(0), [], []
    for number in range(200):
        texts, hint = np.array([f"t{row}" for row in range(40)]), random.random(40) ** 2
        lists.append(Candidates.of(f"p{number}", texts.tolist(), hint=hint))
        gold.append(References.of(f"p{number}", texts[random.random(40) < hint].tolist()))
    return lists[100:], Learned(trees=60).fit(lists[:100], Gold(gold), CONTEXT).load(CONTEXT)


def test_learned_is_calibrated_on_a_column_that_it_has_never_heard_of(with_a_strangers_column):
    lists, step = with_a_strangers_column
    results = step.apply_batch(lists)
    assert np.mean([abs(each["confidence"] - each["hint"]).mean() for each in results]) < 0.05
    # About a third of 40 are accepted, with equal weights.
    assert np.mean([each["expected_weight"] for each in results]) == pytest.approx(0.07, abs=0.015)


def test_learned_names_a_column_that_has_gone(with_a_strangers_column):
    with pytest.raises(StapleError, match="'hint'"):
        with_a_strangers_column[1].apply(Candidates.of("x", ["a"]))


def test_learned_survives_gold_that_matches_nothing():
    lists = [Candidates.of(f"p{number}", ["a", "b"]) for number in range(3)]
    gold = Gold(References.of(each.prompt, ["c"]) for each in lists)
    step = Learned(trees=2).fit(lists, gold, CONTEXT).load(CONTEXT)
    assert (step.apply(lists[0])["confidence"] < 0.1).all()


def ranked(lists):
    return [Candidates.of(each.prompt, each.texts) for each in lists]


def pooled(lists):
    return list(staple.pool({"a": [each.keep(range(9)) for each in lists], "b": ranked(lists)}))


@pytest.mark.parametrize(
    ("form", "given"),
    [(list, ""), (ranked, "train"), (pooled, "reverse_model"), (ranked, "models train")],
)
def test_best_beats_its_fallback_with_whatever_it_is_given(
    form, given, train, demo_model, tmp_path
):
    offers = {"train": train, "models": demo_model, "reverse_model": demo_model}
    context = Context(threads=1, **{name: offers[name] for name in given.split()})
    lists, gold = toy(range(30))
    tuning = staple.tune(form(lists), staple.load_chain("best"), gold, context, folds=3)
    assert tuning.fell_back is None
    staple.save_chain(tuning.chain, tmp_path / "chain.toml")
    new, new_gold = toy(range(100, 120))
    chosen = list(staple.select(form(new), staple.load_chain(tmp_path / "chain.toml"), CONTEXT))
    assert chosen == list(staple.select(form(new), tuning.chain, CONTEXT))
    assert f1(chosen, new_gold) > 90 > 60 > f1(staple.select(form(new)), new_gold)


@pytest.mark.parametrize(("form", "step"), [(list, "threshold"), (ranked, "top-k")])
def test_best_falls_back_with_too_little_gold(form, step):
    lists, gold = toy(range(6))
    tuning = staple.tune(form(lists), staple.load_chain("best"), gold, CONTEXT)
    assert [link.id for link in tuning.chain.links] == [step]
