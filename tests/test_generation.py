"""Generation with the demo's model, against transformers and CTranslate2."""

import json

import numpy as np
import pytest
import torch
import transformers

import staple_core as api

PROMPTS = [
    "I have two children.",
    "Where is the train station?",
    "I came home. She was not there.",
    "good morning",
]


@pytest.fixture(scope="module")
def fast(demo_model):
    return api.Context(models=demo_model, threads=1)


@pytest.fixture(scope="module")
def exact(demo_model):
    return api.Context(models=demo_model, threads=1, precision="float32")


@pytest.fixture(scope="module")
def oracle(demo_model):
    """The log-probability and length of each text by transformers' forward pass."""
    tokenizer = transformers.MarianTokenizer.from_pretrained(demo_model)
    model = transformers.MarianMTModel.from_pretrained(demo_model).float().eval()

    def score(source, texts):
        texts = list(texts)
        batch = tokenizer(
            [source] * len(texts), text_target=texts, padding=True, return_tensors="pt"
        )
        with torch.no_grad():
            tokens = model(**batch).logits.log_softmax(2).gather(2, batch["labels"][..., None])
        mask = batch["labels"] != tokenizer.pad_token_id
        return (tokens[..., 0] * mask).sum(1).numpy(), mask.sum(1).numpy()

    return score


@pytest.mark.parametrize("prompt", PROMPTS)
def test_scores_are_transformers(prompt, fast, exact, oracle):
    [found] = api.generate([prompt], exact, 40)
    logprob, length = oracle(prompt, found.texts)
    [rescored], [roughly] = (c.forward().score([prompt], [found.texts]) for c in (exact, fast))
    assert rescored.logprob == pytest.approx(logprob, abs=1e-3)
    assert rescored.length.tolist() == length.tolist()
    assert np.abs(roughly.logprob - logprob).mean() < 0.1
    # The others are merged, or were found in another segmentation.
    assert (np.abs(found.logprob - logprob) < 1e-3).mean() > 0.5


@pytest.mark.parametrize("nbest", [1, 2, 3, 5])
def test_short_lists_start_as_deep_ones_do(fast, nbest):
    short, deep = (api.generate(PROMPTS, fast, count) for count in (nbest, 200))
    for one, other in zip(short, deep, strict=True):
        assert one.logprob[0] > other.logprob[0] - 0.5


def test_reused_endings_leave_deep_lists_right(fast):
    for found in api.generate(PROMPTS, fast, 300):
        [scores] = fast.forward().score([found.prompt.text], [found.texts])
        assert (np.abs(found.logprob - scores.logprob) < 0.01).mean() > 0.7
        assert len(found) > 200
        assert all(key.strip() and "<unk>" not in key and "▁" not in key for key in found.keys)


def test_lists_hold_as_much_probability_as_ctranslate2s(demo_model, exact, tmp_path):
    import ctranslate2

    ctranslate2.converters.TransformersConverter(str(demo_model)).convert(str(tmp_path / "model"))
    tokenizer = transformers.MarianTokenizer.from_pretrained(demo_model)
    theirs = ctranslate2.Translator(str(tmp_path / "model"), intra_threads=1).translate_batch(
        [[*tokenizer.tokenize(prompt), "</s>"] for prompt in PROMPTS],
        beam_size=100,
        num_hypotheses=100,
        length_penalty=0,
        return_scores=True,
    )
    ours = sum(np.exp(found.logprob).sum() for found in api.generate(PROMPTS, exact, 100))
    assert ours >= sum(np.exp(result.scores).sum() for result in theirs)


def test_a_list_does_not_depend_on_neighbours_or_threads(demo_model, fast):
    alone = [found for prompt in PROMPTS for found in api.generate([prompt], fast, 50)]
    threaded = api.Context(models=demo_model, threads=3)
    assert list(api.generate(PROMPTS * 30, threaded, 50)) == alone * 30


@pytest.mark.parametrize("steps", [["threshold:delta=2"], ["top-k:k=5"], ["length-norm", "top-k"]])
def test_run_gives_what_generate_and_select_give(steps, fast):
    chain = api.Chain.of(*steps)
    selected = api.select(api.generate(PROMPTS, fast, 300), chain)
    ran = api.run(PROMPTS, chain, fast, 300)
    assert [set(found.keys) for found in ran] == [set(found.keys) for found in selected]


def test_only_leading_cuts_on_logprob_bound_the_search():
    def bound(*steps):
        return api.Pipeline(api.Chain.of(*steps)).bound

    assert bound("threshold:delta=3", "top-k:k=9", "length-norm", "top-k:k=2") == api.Bound(9, 3)
    assert bound("length-norm", "threshold") == bound("top-k:by=length") == api.Bound()


def test_typographic_quotes_work_like_plain_ones(fast):
    plain, fancy = api.generate(['He said "I don\'t know".', "He said “I don’t know”."], fast, 5)
    assert plain.texts == fancy.texts and not fancy.flags


def test_unknown_characters_and_empty_lists_are_flagged(staple, demo_model, tmp_path):
    (tmp_path / "prompts.txt").write_text("a|It costs ₿9.\nb|\u200b\nc|Thank you.\n", "utf-8")
    result = staple("generate", "prompts.txt", "-m", demo_model, "--nbest", 3)
    flags = [json.loads(line).get("flags") for line in result.stdout.splitlines()]
    assert flags == [["unknown to the model: ₿"], ["no candidate"], None]
    assert "2 flagged" in result.stderr and "₿" in result.stderr


def test_an_overlong_prompt_is_an_error_that_names_it(fast):
    with pytest.raises(api.StapleError, match=r"long-one .* tokens"):
        list(api.generate([api.Prompt("long-one", "very " * 300)], fast, 1))


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(api.StapleError, match=tmp_path.name):
        api.Context(models=tmp_path).forward()


def test_the_threshold_scores_as_published(staple, shared):
    data = shared / "staple" / "en_hu"
    figures = staple.json(
        *("run", data / "dev.prompts.txt", "-m", shared / "models" / "en-hu-tuned"),
        *("-s", "threshold:delta=2.65", "--gold", data / "dev.gold.txt.gz"),
    )
    assert figures["weighted_macro_f1"] == pytest.approx(35.4, abs=0.3)
