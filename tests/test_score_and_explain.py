import subprocess
import sys

import pytest
import sacrebleu
from toy_lists import MaxWords, corpus, write_corpus

from staple_core import (
    Candidates,
    Chain,
    Gold,
    Prompt,
    References,
    StapleError,
    Step,
    evaluate,
    explain,
    pool,
    score,
    select,
)

F1 = "weighted_macro_f1"
LISTS, GOLD = corpus()
PROMPT = Prompt("p1", "I have a cat.")
CAT = Candidates.of(PROMPT, ["a", "x", "b", "y y y", "c"], logprob=[-1, -2, -3, -4, -5.5])
CAT_GOLD = Gold([References.of(PROMPT, ["A.", "b", "c", "d", "e"], [4, 3, 1, 0.5, 1.5])])


def test_the_ceilings_of_a_list():
    [card] = score({"cat": [CAT]}, CAT_GOLD, ceilings=True)
    assert card.figures["best_cut_per_prompt"] == pytest.approx(200 * 0.6 * 0.8 / 1.4)
    assert card.figures["perfect_selection"] == pytest.approx(200 * 0.8 / 1.8)


def test_bleu_and_chrf_are_of_the_first_candidate_and_the_most_used_reference():
    [card] = score({"toy": LISTS[1:]}, GOLD, bleu=True)
    firsts = ["", *(each.texts[0] for each in LISTS[1:])]
    best = [[each.best for each in GOLD]]
    assert card.figures["bleu"] == pytest.approx(sacrebleu.corpus_bleu(firsts, best).score)
    assert card.figures["chrf"] == pytest.approx(sacrebleu.corpus_chrf(firsts, best).score)


def test_bleu_splits_japanese_into_characters():
    gold = Gold([References.of(PROMPT, ["私は猫を飼っています。"])])
    [card] = score({"ja": [Candidates.of(PROMPT, ["私は犬を飼っています。"])]}, gold, bleu=True)
    assert 50 < card.figures["bleu"] < 100
    assert "tok:char" in card.signatures["bleu"]


def test_the_signature_changes_with_the_gold_but_not_with_its_order():
    def signature(gold):
        return score({"toy": LISTS}, Gold(gold))[0].signatures["weighted-f1"]

    first, *rest = GOLD
    assert signature([*rest, first]) == signature(GOLD)
    assert signature([References.of(first.prompt, first.texts), *rest]) != signature(GOLD)


def test_the_command_compares_files_prompt_by_prompt(staple, tmp_path):
    write_corpus(tmp_path, LISTS, GOLD)
    staple("select", "lists.jsonl", "-s", "top-k:k=1", "-o", "one.txt")
    result = staple.json("score", "lists.jsonl", "one.txt", "--gold", "gold.txt", "--per-prompt")
    whole, one = result["rows"]
    assert evaluate(LISTS, GOLD).items() <= result.items()
    assert one["system"] == "one.txt"
    assert one["low"] < one["difference"] == pytest.approx(one[F1] - whole[F1])
    assert sum(row[F1] for row in one["per_prompt"]) / 30 == pytest.approx(one[F1])
    assert whole["bleu"] == one["bleu"]


def test_scoring_one_file_imports_nothing_slow(tmp_path):
    write_corpus(tmp_path, LISTS, GOLD)
    command = [sys.executable, "-X", "importtime", "-m", "staple_core", "score", "lists.jsonl"]
    run = subprocess.run([*command, "--gold", "gold.txt"], cwd=tmp_path, capture_output=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.decode().splitlines()}
    assert "numpy" in imported and run.returncode == 0
    assert not imported & {"sacrebleu", "jinja2", "rich", "torch", "scipy", "lightgbm"}


class Exclaim(Step):
    name = "more"

    def apply(self, candidates):
        return candidates.add(["d", "z"], [0, 1], [-1.5, -9])


def test_explain_tells_each_candidates_origin_and_fate():
    chain = Chain.of(MaxWords(2), Exclaim(), "threshold:delta=2")
    found = explain([*LISTS[2:], CAT], chain, "i have a CAT", CAT_GOLD)
    fates = {fate.text: fate for fate in found.candidates}
    kept = [text for text, fate in fates.items() if fate.dropped_by is None]
    assert kept == list(next(select([CAT], chain)).texts)
    assert (fates["y y y"].dropped_by, fates["y y y"].reason) == (
        "max-words",
        "Drop long candidates. (limit=2)",
    )
    assert (fates["c"].dropped_by, fates["c"].reason) == ("threshold", "4.5 is above delta=2")
    assert (fates["z"].origin, fates["z"].columns["logprob"]) == ("more on 'x'", None)
    assert (fates["b"].origin, fates["b"].weight, fates["x"].weight) == ("list #3", 0.3, None)
    assert found.never_generated == {"e": 0.15}


def test_explain_names_the_sources_of_a_pool():
    pooled = pool({"ours": [CAT], "theirs": [Candidates.of(PROMPT, ["b"])]})
    found = explain(pooled, Chain.of("top-k"), "P1")
    assert found.candidates[0].origin == "source ours #3, source theirs #1"


def test_explain_suggests_a_prompt():
    with pytest.raises(StapleError, match="did you mean 'I have a cat"):
        explain([*LISTS, CAT], None, "I have a rat.")


def test_the_explain_command(staple, tmp_path):
    write_corpus(tmp_path, [CAT], CAT_GOLD)
    arguments = ["explain", "lists.jsonl", "-s", "top-k:k=2", "--prompt", "p1"]
    text = staple(*arguments, "--gold", "gold.txt").stdout
    assert "dropped by top-k: 3 is above k=2" in text
    assert text.split("never generated")[1].split()[2:6] == ["e", "15.00", "d", "5.00"]
    assert staple.json(*arguments)["candidates"][0]["in_gold"] is None
