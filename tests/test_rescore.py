"""`rescore` and `dual-conditional`, against transformers' own scores."""

import attrs
import numpy as np
import pytest

from staple_core import Candidates, Chain, Context, Prompt, StapleError, pool, select

PROMPT = "I have two children."
TEXTS = ["Eu tenho dois filhos.", "Tenho duas crianças.", "Dois eu filhos tenho de."]


@pytest.fixture(scope="module")
def oracle(demo_model):
    """The log-probability and length of a target, by transformers."""
    import transformers

    tokenizer = transformers.MarianTokenizer.from_pretrained(demo_model)
    model = transformers.MarianMTModel.from_pretrained(demo_model).float().eval()

    def score(source, target):
        inputs = tokenizer(source, text_target=target, return_tensors="pt")
        length = inputs["labels"].shape[1]
        return -model(**inputs).loss.item() * length, length

    return score


@pytest.fixture(scope="module")
def context(demo_model):
    # Any model can be asked for the prompt's probability, though this one finds it low.
    return Context(demo_model, demo_model, precision="float32", threads=1)


def after(candidates, context, *steps):
    (result,) = select([candidates], Chain.of(*steps), context)
    return result


def by_text(candidates, *columns):
    return np.array([[candidates[c][candidates.texts.index(t)] for c in columns] for t in TEXTS])


def scored():
    return Candidates.of(PROMPT, TEXTS, logprob=[-1, -2, -3], length=[4, 5, 6])


def test_a_ranked_list_is_ranked_anew_by_the_model(context, oracle):
    result = after(Candidates.of(PROMPT, TEXTS[::-1]), context, "rescore")
    expected = [oracle(PROMPT, text) for text in TEXTS]
    assert by_text(result, "logprob", "length") == pytest.approx(np.array(expected), abs=0.01)
    assert result.texts[0] == TEXTS[0]
    assert list(result.score) == list(result.logprob)
    assert set(result.columns) == {"score", "logprob", "length"}


def test_only_the_gaps_are_filled_unless_all_rows_are_asked_for(context, oracle):
    candidates = scored().keep([0, 1]).add([TEXTS[2]], [0], [0.0])
    own = [oracle(PROMPT, text)[0] for text in TEXTS]
    for step, expected in [("rescore", [-1, -2, own[2]]), ("rescore:rows=all", own)]:
        result = after(candidates, context, step)
        assert by_text(result, "score")[:, 0] == pytest.approx(expected, abs=0.01)


def test_a_cached_gap_is_no_gap_in_another_list(context):
    prompt = Prompt.of("I have two kids.")
    after(attrs.evolve(scored(), prompt=prompt), context, "rescore")
    assert np.isfinite(after(Candidates.of(prompt, TEXTS), context, "rescore").logprob).all()


def test_no_model_is_opened_when_nothing_is_missing(tmp_path):
    assert after(scored(), Context(tmp_path), "rescore") == scored()


def test_a_pool_may_keep_its_fused_score(context):
    (pooled,) = pool({"a": [scored().keep([0])], "b": [Candidates.of(PROMPT, TEXTS[::-1])]})
    result = after(pooled, context, "rescore:set_score=false")
    assert (result.texts, list(result.score)) == (pooled.texts, list(pooled.score))
    assert np.isfinite(result.logprob).all()


def test_reverse_scores_get_columns_of_their_own(context, oracle):
    result = after(scored(), context, "rescore:direction=reverse")
    expected = np.array([oracle(text, PROMPT) for text in TEXTS])
    assert by_text(result, "reverse_logprob", "reverse_length") == pytest.approx(expected, abs=0.01)
    assert list(result.score) == list(result.logprob) == [-1, -2, -3]


def test_the_forms_of_dual_conditional(context, oracle):
    reverse, length = np.array([oracle(text, PROMPT) for text in TEXTS]).T
    one, other = np.array([-1 / 4, -2 / 5, -3 / 6]), reverse / length
    forms = {
        "": (one + other) / 2,
        "form=sum,weight=0.3": [-1, -2, -3] + 0.3 * reverse,
        "form=disagreement": (one + other) / 2 - abs(one - other),
    }
    for settings, expected in forms.items():
        result = after(scored(), context, f"dual-conditional:{settings}")
        assert by_text(result, "score")[:, 0] == pytest.approx(expected, abs=0.01)


def test_what_is_lacking_is_named(context):
    with pytest.raises(StapleError, match="needs --reverse-model"):
        after(scored(), Context(), "dual-conditional")
    with pytest.raises(StapleError, match="needs -m"):
        after(scored(), Context(), "rescore")
    with pytest.raises(StapleError, match="give --prompts"):
        after(Candidates.of(Prompt("0", ""), TEXTS), context, "rescore")
    with pytest.raises(StapleError, match="`rescore`"):
        after(scored().add(["Outra."], [0], [-9]), context, "dual-conditional")
