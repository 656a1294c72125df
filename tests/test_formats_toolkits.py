"""The n-best files of other toolkits."""

import json
import math

import numpy as np
import pytest

import staple_core as api
from staple_core import Prompt, ReadOptions, StapleError, keys_of
from staple_core.formats.toolkits.detokenize import detokenize

PROMPTS = [Prompt("a", "I am here."), Prompt("b", "Why not?"), Prompt("c", "Good night.")]
FAIRSEQ = (
    "a log line\n"
    "S-1\twhy not ?\nT-1\tpor que não ?\nH-1\t-1.0\t▁por ▁quê ?\nP-1\t-1.0 -1.5 -1.0 -0.5\n"
    "S-0\ti am <unk> .\nH-0\t-0.5\test@@ ou aqui\nP-0\t-0.5 -0.5 -0.5 -0.5\n"
    "H-0\t-0.75\tcá\nP-0\t-1.0 -0.5\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "lists").write_text(text, "utf-8")
        return list(api.read_lists(tmp_path / "lists", ReadOptions(**options)))

    return read


def marian(*numbers):
    return "".join(f"{number} ||| sim ||| F0= -1 ||| -1\n" for number in numbers)


def test_fairseq_gives_summed_nats_in_the_order_of_the_prompts(read):
    first, second = read(FAIRSEQ, log_base="e", prompts=PROMPTS)
    assert (first.prompt, first.texts) == (PROMPTS[0], ("cá", "estou aqui"))
    assert (first.logprob.tolist(), first.length.tolist()) == ([-1.5, -2], [2, 4])
    assert (second.prompt, second.texts) == (PROMPTS[1], ("por quê?",))
    assert read(FAIRSEQ, log_base="2")[1].logprob == pytest.approx([-4 * math.log(2)])


def test_a_d_line_proves_base_two_and_gives_the_text(read):
    [only] = read("H-0\t-1.0\t▁x\nD-0\t-1.0\tSim.\nP-0\t-1.0 -1.0\n")
    assert (only.texts, only.logprob) == (("Sim.",), pytest.approx([-2 * math.log(2)]))


def test_fairseq_s_log_base_is_asked_for_only_where_it_matters(read, staple):
    with pytest.raises(StapleError, match="--log-base"):
        read(FAIRSEQ)
    assert staple("select", "lists", "-s", "top-k:k=1").stdout.splitlines()[1] == "cá"
    assert "--log-base" in staple.error("select", "lists", "-s", "threshold")
    assert "--log-base" in staple.error("select", "lists")
    kept = [
        staple.json("select", "lists", "-s", "threshold:delta=0.4", "--log-base", base)
        for base in "e2"
    ]
    assert [each["candidates"] for each in kept] == [2, 3]


def test_fairseq_s_sources_are_checked_against_the_prompts(read):
    with pytest.raises(StapleError, match=r":7: this list is for 'i am <unk>\.'"):
        read(FAIRSEQ, log_base="e", prompts=PROMPTS[::-1])


def test_marian_s_logprob_is_the_sum_whatever_the_total(read):
    [only] = read("0 ||| Não sei. ||| 0-0 ||| F0= -3 F1= -5 Score= -7 ||| -1.6\n")
    assert {name: column[0] for name, column in only.columns.items()} == {
        "F0": -3,
        "F1": -5,
        "Score": -7,
        "total": -1.6,
        "logprob": -4,
        "score": -4,
        "length": 5,
    }


def test_moses_keeps_its_features_and_the_best_of_equal_texts(read):
    [only] = read(
        "0||| não |0-1| sei |2-2| ||| lm: -1 -2 w: -2 ||| -5 ||| 0-0\n"
        "0||| não sei ||| lm: -1 -2 w: -2 ||| -6\n"
        "0||| sei lá ||| lm: -3 -4 w: -2 rare= 1 ||| 2\n"
    )
    assert (only.texts, only.score.tolist()) == (("sei lá", "não sei"), [2, -5])
    assert (only["lm.2"].tolist(), only["rare"].tolist()) == ([-4, -2], [1, 0])
    assert "logprob" not in only


@pytest.mark.parametrize(
    "text",
    [
        "1 ||| não sei ||| 0.5\n1 ||| sim ||| 0.25\n",
        json.dumps({"translations": ["não sei", "sim"], "scores": [0.5, 0.25]}),
        json.dumps({"translations": ["não sei", "sim"], "scores": [[0.5, 9], [0.25, 9]]}),
        json.dumps({"translations": ["não sei", "sim"], "scores": [[0.5, 0.25]]}),
        "não sei\t-0.5\nsim\t-0.25\n",
    ],
)
def test_costs_are_negated_and_become_a_logprob_only_on_request(read, text):
    [plain], [summed], [mean] = (
        read(text, prompts=PROMPTS[:1], scores=kind) for kind in (None, "sum", "mean")
    )
    assert (plain.texts, plain.score.tolist()) == (("sim", "não sei"), [-0.25, -0.5])
    assert "logprob" not in plain
    assert (summed.logprob.tolist(), mean.logprob.tolist()) == ([-0.25, -0.5], [-0.5, -1.5])


def test_plain_lines_are_shared_out_among_the_prompts(read):
    text = "a\nb\nc\n\ne\nf\n\n"
    expected = [("a", "b"), ("c",), ("e", "f")]
    assert [each.texts for each in read(text, prompts=PROMPTS)] == expected
    assert [each.texts for each in read(text, lines_per_prompt=2)] == expected
    with pytest.raises(StapleError, match="4 lines do not give each of 3 prompts the same number"):
        read("a\nb\nc\nd\n", prompts=PROMPTS)
    with pytest.raises(StapleError, match="the prompts themselves"):
        read("\n".join(each.text for each in PROMPTS), prompts=PROMPTS)


@pytest.mark.parametrize(
    ("numbers", "first_id", "ids"),
    [((0, 1, 2), None, "abc"), ((1, 2, 3), None, "abc"), ((2, 0), None, "ac"), ((1, 2), 0, "bc")],
)
def test_numbers_find_their_prompts(read, numbers, first_id, ids):
    lists = read(marian(*numbers), prompts=PROMPTS, first_id=first_id)
    assert "".join(each.prompt.id for each in lists) == ids


def test_without_prompts_the_numbers_stay(read):
    assert [each.prompt for each in read(marian(1, 2))] == [Prompt("1", ""), Prompt("2", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (marian(1, 2), "give --first-id 0 or --first-id 1"),
        (marian(0, 3), "the ids run from 0 to 3, and --prompts has 3"),
        (marian(0) + "0 ||| a ||| F0= 2 ||| 2\n", ":2: the log-probability 2 is above 0"),
        (marian(0) + "0 ||| a ||| F0= nan ||| nan\n", ":2: expected a score, not 'nan'"),
        (marian(0) + "0 ||| a ||| F0= -1", ":2: expected `F0= score"),
        ("0 ||| a ||| 1.0\n0 ||| b ||| -1.0\n", ":2: the cost -1 is below 0"),
        ("0 ||| a ||| w: 1 ||| -1\n0 ||| b ||| w: 1", ":2: the line has no total"),
        ('{"translations": ["a"], "scores": [NaN]}', ":1: nan is no score"),
        ('{"translations": ["a", "b"], "scores": [1, 2, 3]}', ":1: expected JSON with"),
        ("H-0\t-1\ta\nD-0\t-1\ta\nP-0\t-1\nH-0\t-1\tb\n", "no P- line"),
    ],
)
def test_what_is_wrong_or_cannot_be_told_is_named(read, text, message):
    with pytest.raises(StapleError, match=message):
        read(text, prompts=PROMPTS)


@pytest.mark.parametrize(
    ("tokens", "sentence"),
    [
        ("Nein , da@@ nke .", "Nein, danke."),
        ("éjjel @-@ nappal ( 5 % ) !", "éjjel-nappal (5%)!"),
        ("I &apos;m &quot; fine &quot; &amp;amp; well .", 'I\'m "fine" &amp; well.'),
        ("¿ qu&apos; il „ ja “ ?", "¿qu'il „ja“?"),
        ("彼女 は 子供 です 。", "彼女は子供です。"),
        ("우리 팀이 이겼다 .", "우리 팀이 이겼다."),
        ("C'est 50 % , non ? Oui.", "C'est 50 % , non ? Oui."),
    ],
)
def test_tokens_become_a_typed_sentence(read, tokens, sentence):
    text = f"0 ||| {tokens} ||| F0= -1 ||| -1\n"
    assert read(text)[0].texts == (sentence,)
    assert read(text, detokenize=False)[0].texts == (tokens.replace("@@ ", ""),)


@pytest.mark.parametrize("lang", ["hu", "pt"])
def test_moses_own_tokenisation_of_real_gold_is_undone(shared, lang):
    tokenizer = pytest.importorskip("sacremoses").MosesTokenizer(lang)
    texts = [each.best for each in api.read_gold(shared / f"staple/en_{lang}/train.gold.txt.gz")]
    tokens = [tokenizer.tokenize(text, True, return_str=True) for text in texts]
    assert np.mean(np.equal(keys_of(tokens), keys_of(texts))) < 0.1
    assert np.mean(np.equal(keys_of(detokenize(tokens)), keys_of(texts))) > 0.995


@pytest.mark.parametrize(
    ("name", "prompts", "has_logprob"),
    [
        ("fairseq.new.out", 150, True),
        ("fairseq.old.out", 500, True),
        ("marian.alignment.nbest", 30, True),
        ("marian.plain.nbest", 99, True),
        ("marian.rescored.nbest", 20, True),
        ("marian.transformer.nbest", 50, True),
        ("marian.wordscores.nbest", 30, True),
        ("moses.mert-example.nbest", 3, False),
        ("moses.plain.nbest", 1, False),
        ("nematus.plain.nbest", 100, False),
    ],
)
def test_real_files_are_recognised(shared, name, prompts, has_logprob):
    lists = list(api.read_lists(shared / "nbest" / name, ReadOptions(log_base="e")))
    assert [("logprob" in each, bool(each)) for each in lists] == [(has_logprob, True)] * prompts
    everything = "\n".join(text for each in lists for text in each.texts) + "\n"
    assert not any(mark in everything for mark in ("@@", "@-@", "&apos;", "&quot;", " .\n", " , "))


def test_nematus_mean_costs_give_marian_s_sums_for_the_same_model(shared):
    folder = shared / "nbest"
    nematus = list(api.read_lists(folder / "nematus.plain.nbest", ReadOptions(scores="mean")))
    ours = list(api.read_lists(folder / "marian.plain.nbest"))
    gaps = [a.logprob[0] - b.logprob[0] for a, b in zip(nematus[1:], ours, strict=True)]
    assert np.median(np.abs(gaps)) < 0.01
