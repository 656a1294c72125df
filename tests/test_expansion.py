import itertools

import attrs
import pytest

from staple_core import Candidates, Chain, Context, Pipeline, Prompt, StapleError
from staple_plugins.expansion import Expansion, Variant


@attrs.frozen
class Numbered(Expansion):
    name = "numbered"

    def variants(self, candidates):
        yield Variant(candidates.texts[-1].upper(), 0)
        for number in itertools.count():
            yield Variant(f"{candidates.texts[0]} {number // 2}", 0, cost=number // 2)


def test_the_cap_counts_only_new_variants_and_ends_an_endless_supply():
    given = Candidates.of("x", ["a", "b"], score=[-1, -2])
    result = Numbered(penalty=0.5, cap=3).apply(given)
    assert dict(zip(result.texts, result.score, strict=True)) == {
        "a": -1,
        "a 0": -1.5,
        "b": -2,
        "a 1": -2.5,
        "a 2": -3.5,
    }
    assert list(result["parent"]) == [None, "a", None, "a", "a"]
    assert Numbered(cap=0).apply(given) == given


def test_the_authors_translation_is_the_first_parent():
    prompt = Prompt("1", "x", given=("Mine",))
    assert Numbered(cap=1).apply(Candidates.of(prompt, ["a"])).texts == ("Mine", "a", "Mine 0")
    assert Numbered(cap=1).apply(Candidates.of(prompt, [])).texts == ("Mine", "Mine 0")


def test_only_the_top_candidates_are_rewritten():
    lists = [Candidates.of("Two cats.", ["dois gatos", "dois bichanos"])]
    (result,) = Pipeline(Chain.of("numerals:lang=pt,top=1")).select(lists)
    assert set(result.texts) == {"dois gatos", "dois bichanos", "2 gatos"}


@pytest.mark.parametrize("lang", ["pt", "PT", "pt-BR", "pt_PT", "por_Latn"])
def test_a_language_may_be_named_in_several_ways(lang):
    pipeline = Pipeline(Chain.of("numerals"), Context(lang=lang))
    (result,) = pipeline.select([Candidates.of("Two cats.", ["dois gatos"])])
    assert "2 gatos" in result.texts


@pytest.mark.parametrize("step", ["pronouns", "numerals", "hiragana", "kanji-grade"])
def test_an_unknown_language_is_refused(step):
    with pytest.raises(StapleError, match=f"step {step}: .* language 'de', only .*ja"):
        Pipeline(Chain.of(step), Context(lang="de"))


@pytest.mark.parametrize("step", ["pronouns", "numerals"])
def test_a_step_for_several_languages_asks_for_one(step):
    with pytest.raises(StapleError, match="--lang"):
        Pipeline(Chain.of(step))


def test_the_authors_translation_is_not_put_down_to_the_step():
    lists = [Candidates.of(Prompt("1", "x", given=("Mine",)), ["a"])]
    (result,) = Pipeline(Chain.of(Numbered(cap=1))).select(lists)
    assert list(result["origin"]) == ["given", None, "numbered"]
