import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staple_core as api

METRIC = api.Registry().metric("weighted-f1")
texts = st.text("aB é.!Σ’。", max_size=3)
weighted = st.lists(st.tuples(texts, st.floats(0.01, 1)), min_size=1, max_size=8)


def plain_key(text):
    lowered = unicodedata.normalize("NFC", text).strip().lower()
    return "".join(each for each in lowered if not unicodedata.category(each).startswith("P"))


@given(st.lists(st.text(st.characters(exclude_characters="\n", codec="utf-8")) | texts))
def test_keys_follow_the_tasks_rule(lines):
    assert api.keys_of(lines) == [plain_key(line) for line in lines]


@given(st.lists(texts, max_size=8), weighted)
def test_value_and_curve_follow_the_definition(predicted, gold):
    weights = {plain_key(text): weight for text, weight in gold}
    keys = set(map(plain_key, predicted))
    hits = keys & weights.keys()
    recall = sum(weights[key] for key in hits) / sum(weights.values())
    expected = 2 / (len(keys) / len(hits) + 1 / recall) if hits else 0
    candidates = api.Candidates.of("p", predicted)
    references = api.References.of("p", *zip(*gold, strict=True))
    assert METRIC.value(candidates, references) == pytest.approx(expected)
    order = np.arange(len(candidates))[::-1]
    slow = api.Metric.curve(METRIC, candidates, references, order)
    assert METRIC.curve(candidates, references, order) == pytest.approx(slow)


def test_a_prompt_without_a_prediction_counts_as_zero():
    gold = api.Gold([api.References.of("one", ["um"]), api.References.of("two", ["dois"])])
    assert api.evaluate([api.Candidates.of("one", ["Um."])], gold)["weighted_macro_f1"] == 50


@pytest.mark.parametrize(
    ("language", "system", "expected"),
    [
        ("hu", "aws", [84.60, 1.53, 20.00, 3.01, 6.83, 32.36, 29.85]),
        ("hu", "nllb", [29.49, 8.25, 40.51, 12.89, 19.75, 34.13, 33.29]),
        ("pt", "aws", [86.00, 0.68, 13.57, 1.36, 3.78, 23.44, 20.20]),
        ("vi", "aws", [72.67, 1.42, 16.43, 2.79, 6.93, 26.80, 23.71]),
        ("ko", "aws", [68.33, 0.25, 2.81, 0.50, 1.73, 5.39, 5.09]),
    ],
)
def test_figures_equal_the_tasks_scorer(shared, language, system, expected):
    folder = shared / "staple" / f"en_{language}"
    lists = api.read_lists(folder / f"dev.{system}.pred.txt")
    figures = api.evaluate(lists, api.read_gold(folder / "dev.gold.txt.gz"))
    assert list(figures.values()) == pytest.approx(expected, abs=0.0051)
