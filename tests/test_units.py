from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from staple_plugins.units import Sentences
from staple_plugins.wording import bigrams


@given(st.lists(st.lists(st.sampled_from(["a", "ab", "b"]), max_size=4).map(tuple), min_size=1))
def test_units_are_the_sets_that_each_row_has(rows):
    def sets(units):
        return [{units.names[at] for at in units.unit[units.row == n]} for n in range(len(rows))]

    sentences = Sentences(rows)
    assert sets(sentences.words()) == [set(words) or {""} for words in rows]
    assert sets(sentences.words(lambda word: word[:1])) == [
        {word[0] for word in words} or {""} for words in rows
    ]
    assert sets(sentences.bigrams()) == [set(bigrams(words)) for words in rows]
    bags = sentences.bags().unit
    assert list(bags == bags[0]) == [Counter(words) == Counter(rows[0]) for words in rows]
