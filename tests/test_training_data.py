"""split, prepare, and reading bitext."""

import collections
import gzip
import itertools
import subprocess
import sys

import numpy as np
import pytest

from staple_core import Context, Gold, References, StapleError, read_gold, read_prompts
from staple_core.training import RECIPES, prepare, split
from staple_core.training.bitext import read_pairs
from staple_core.training.corpus import Corpus, build_corpus
from staple_core.training.golds import read_golds
from staple_core.training.lessons import sample_of

GOLD = "a|good day\nboa tarde|0.25\nbom dia|0.75\n\nb|yes\nsim|1\n"


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.txt").write_text(GOLD)
    return tmp_path / "gold.txt"


def numbered(count):
    return [References.of(f"sentence {n}", [f"a|{n}", f"b {n}"], [1 / 3, n]) for n in range(count)]


def texts(part):
    return {prompt.text for prompt in part.prompts}


def test_split_has_the_papers_sizes_and_writes_what_it_returns(tmp_path):
    parts = split(Gold(numbered(520)), tmp_path / "parts")
    sizes = {name: len(part) for name, part in parts.items()}
    assert sizes == {"train": 20, "valid": 100, "dev": 100, "test": 300}
    assert len(set().union(*map(texts, parts.values()))) == 520
    for name, part in parts.items():
        assert list(read_gold(tmp_path / f"parts/{name}.gold.txt")) == list(part)
        assert tuple(read_prompts(tmp_path / f"parts/{name}.prompts.txt")) == part.prompts


def test_split_depends_on_the_seed_and_not_on_the_order():
    def test_part(prompts, seed):
        return texts(split(Gold(prompts), valid=0, dev=0, test=10, seed=seed)["test"])

    assert test_part(numbered(40), 1) == test_part(numbered(40)[::-1], 1)
    assert test_part(numbered(40), 1) != test_part(numbered(40), 2)


def test_split_keeps_spellings_of_a_sentence_together():
    twins = [References.of(f"Sentence {n}!", ["c"]) for n in range(30)]
    parts = split(Gold(numbered(30) + twins), valid=0, dev=0, test=15)
    train, test = ({prompt.letters for prompt in part.prompts} for part in parts.values())
    assert not train & test


def test_split_overwrites_no_other_gold(tmp_path):
    (tmp_path / "dev.gold.txt").write_text(GOLD)
    with pytest.raises(StapleError, match=r"dev\.gold\.txt exists"):
        split(Gold(numbered(9)), tmp_path, valid=1, dev=1, test=1)
    assert [file.read_text() for file in tmp_path.iterdir()] == [GOLD]


def test_split_command(staple, gold):
    assert "leave none for training" in staple.error("split", gold, "-o", "parts")
    sizes = staple.json("split", gold, "-o", "parts", "--valid", 0, "--dev", 1, "--test", 0)
    assert {name: size["prompts"] for name, size in sizes.items()} == {"train": 1, "dev": 1}


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"recipe": "1-best"}, {"bom dia": 1, "sim": 1}),
        ({}, {"boa tarde": 1, "bom dia": 1, "sim": 1}),
        ({"recipe": "upweighted"}, {"boa tarde": 1, "bom dia": 10, "sim": 10}),
        ({"recipe": "upweighted", "copies": 99}, {"boa tarde": 1, "bom dia": 100, "sim": 100}),
    ],
)
def test_every_layout_holds_the_recipes_pairs(gold, tmp_path, options, counts):
    expected = {("yes" if text == "sim" else "good day", text): n for text, n in counts.items()}
    for name in ("pairs.tsv", "pairs", "pairs.gz"):
        prepared = prepare(gold, tmp_path / name, lang="pt", **options)
        assert collections.Counter(read_pairs(prepared.files)) == expected
    assert prepared.files == [str(tmp_path / "pairs.en.gz"), str(tmp_path / "pairs.pt.gz")]
    *sides, _ = prepare(gold, tmp_path / "m", to="marian", **options).files
    weights = map(float, (tmp_path / "m.weights").read_text().split())
    assert dict(zip(read_pairs(sides), weights, strict=True)) == expected


def test_the_learners_weights_reach_marian(gold, tmp_path):
    prepare(gold, tmp_path / "m", to="marian", recipe="weighted")
    rare, common, _ = map(float, (tmp_path / "m.weights").read_text().split())
    assert common / rare == pytest.approx(3 ** RECIPES["weighted"].power, rel=1e-4)


def test_line_breaks_in_a_cell_shift_no_line(tmp_path):
    files = prepare(Gold([References.of("a\nb", ["c\td\r\ne"])]), tmp_path / "p").files
    assert list(read_pairs(files)) == [("a b", "c d e")]


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("p", {"recipe": "weighted"}, "--to marian"),
        ("p", {"recipe": "upweigted"}, "did you mean 'upweighted'"),
        ("p", {"copies": 3}, "--recipe upweighted"),
        ("p", {"lang": "en"}, "two different codes"),
        ("gold", {"lang": "txt"}, "is an input"),
    ],
)
def test_prepare_refuses(gold, tmp_path, output, options, message):
    with pytest.raises(StapleError, match=message):
        prepare(gold, tmp_path / output, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == [GOLD]


def test_prepare_command_prints_pairs(staple, gold):
    assert staple("prepare", gold, "--recipe", "1-best").stdout == "good day\tbom dia\nyes\tsim\n"


def test_split_and_prepare_need_no_model_library():
    code = (
        "import sys; from staple_core.training import split, prepare;"
        "sys.exit(bool({'torch', 'numba', 'sentencepiece'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_of_single_references_leaves_the_learners_weights(gold, tmp_path, order):
    (tmp_path / "best.tsv").write_text("Good day\tboa tarde\nno\tnão\n", "utf-8")
    joined = read_golds([gold, tmp_path / "best.tsv"][::order], Context())
    weights = {each.prompt.text: each.weights for each in joined}
    assert len(weights) == 3
    assert weights["good day"] == {"boa tarde": 0.25, "bom dia": 0.75}


def test_draws_average_to_the_weights():
    references = References.of("p", [f"t{n}" for n in range(30)], [n * n for n in range(30)])
    recipe, chance, total = RECIPES["weighted"], np.random.default_rng(0), collections.Counter()
    for _ in range(2000):
        drawn = recipe.draw(references, chance)
        assert len(drawn) <= recipe.draws
        total.update({text: weight / 2000 for text, weight in drawn.items()})
    assert total == pytest.approx(recipe.counts(references), abs=0.015)


def test_bitext_as_people_save_it(tmp_path):
    text = "English\tPortuguese\r\nno\tna\u0303o\t\r\n\r\nlost\t\r\n yes \tsim"
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    (tmp_path / "b.en").write_text("one\n\ntwo\n\n\n")
    (tmp_path / "b.pt").write_text("um\nperdido\ndois")
    pairs = read_pairs([tmp_path / name for name in ("a.tsv.gz", "b.en", "b.pt")])
    assert list(pairs) == [("no", "não"), ("yes", "sim"), ("one", "um"), ("two", "dois")]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["a\tb\nc\td\ne\n"], "0:3: expected"),
        (["1\ta\tb\n"], "0:1: .* not 3"),
        (["a\nb\nc\n", "x\ny\n"], "0:3: .*equally long"),
        ([GOLD], "staple prepare"),
        (["", ""], "no sentence pair"),
    ],
)
def test_bad_bitext(tmp_path, contents, message):
    for number, content in enumerate(contents):
        (tmp_path / str(number)).write_text(content)
    with pytest.raises(StapleError, match=message):
        list(read_pairs(sorted(tmp_path.iterdir())))


def test_a_corpus_has_each_pair_once_a_pass_and_no_held_out_sentence(tmp_path):
    pairs = [(f"s{n}", f"t{n} {way}") for n in range(100) for way in "ab"]
    build_corpus([*pairs, *((s.upper(), t) for s, t in pairs)], tmp_path / "c", seed=0)
    corpus, backwards = Corpus(tmp_path / "c"), Corpus(tmp_path / "c", reverse=True)
    held_out = {source.lower() for source, _ in corpus.held_out()}
    assert (len(held_out), corpus.size) == (5, 190)
    stream = [(s.lower(), t) for s, t in itertools.islice(corpus.stream(), 380)]
    assert set(stream[:190]) == set(stream[190:]) == {p for p in pairs if p[0] not in held_out}
    assert stream[:190] != stream[190:]
    assert next(backwards.stream(200))[0] == stream[200][1]


def test_replay_is_sampled_from_the_whole_stream():
    sample = sample_of(iter(range(10_000)), seed=0, size=200)
    assert len(set(sample)) == 200
    assert 4000 < np.mean(sample) < 6000
