import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import staple_core as api
from staple_core.formats.patterns import expand, fold

words = st.sampled_from(["a ", "b ", "c", "eu ", "私", "は", ".", "  ", "(", ")", "|", "\\"])
texts = st.lists(words, max_size=6).map("".join) | st.text(max_size=8)


@given(st.lists(texts.map(str.strip).filter(bool), min_size=1, max_size=30, unique=True))
def test_patterns_expand_to_exactly_the_set(texts):
    expanded = expand(fold(texts))
    assert (set(expanded), expanded[0]) == (set(texts), texts[0])


@given(st.sets(st.tuples(*[st.sampled_from(["", "a ", "b c "])] * 4), min_size=1))
def test_parts_of_a_product_expand_to_exactly_the_set(choices):
    texts = sorted({"".join(each) + "." for each in choices})
    assert set(expand(fold(texts))) == set(texts)


def test_a_whole_product_is_one_pattern():
    parts = itertools.product(["eu ", ""], ["tenho "], ["dois filhos", "duas crianças"])
    assert fold(list(map("".join, parts))) == ["(eu |)tenho (dois filhos|duas crianças)"]


def test_literal_brackets_are_escaped():
    assert fold(["sim (a|b)"]) == [r"sim \(a\|b\)"]


def test_typed_patterns_may_nest(tmp_path):
    (path := tmp_path / "a.txt").write_text("p1|x\n(a(b|c)|d)e\n(1|2)\np2|y\nf\n", "utf-8")
    gold = api.read_gold(path, api.ReadOptions("compact"))
    assert [each.texts for each in gold] == [("abe", "ace", "de", "1", "2"), ("f",)]


@pytest.mark.parametrize("pattern", ["(a|b", "a b)", "a b|c d"])
def test_a_bad_pattern_names_its_line(tmp_path, pattern):
    (path := tmp_path / "a.compact").write_text(f"p1|x\nfine\n{pattern}\n", "utf-8")
    with pytest.raises(api.StapleError, match=r":3: .*if it is text"):
        list(api.read_lists(path))


def test_real_gold_folds_to_a_tenth_of_its_lines(shared):
    gold = list(api.read_gold(shared / "staple/en_hu/dev.gold.txt.gz"))[:100]
    folded = [fold(each.texts) for each in gold]
    assert [sorted(expand(each)) for each in folded] == [sorted(each.texts) for each in gold]
    assert 10 * sum(map(len, folded)) < sum(map(len, gold))
