import gzip
import math
import random
import shutil
import subprocess
import sys
from pathlib import Path

import kenlm
import pytest

from staple_core import (
    Candidates,
    Chain,
    Context,
    Prompt,
    StapleError,
    key_of,
    load_chain,
    save_chain,
    select,
)
from staple_core.pipeline import Pipeline
from staple_plugins.moore_lewis.kneser_ney import estimate

COURSE = ["Eu tenho um gato.", "Eu tenho um cachorro.", "Ela tem um gato.", "O gato bebe leite."]
NEWS = ["O governo possui um plano.", "A empresa possui um felino.", "O ministro tem um plano."]
LONG_PROMPT = "I have a cat at my house."
CANDIDATES = ["A empresa possui um felino.", "Eu tenho um gato!", "Ela tem um plano."]


def zipf_text(sentences, seed):
    """Text whose counts of counts give discounts of their own at every order."""
    generator = random.Random(seed)
    words = [f"w{rank}" for rank in range(1, 2000)]
    weights = [rank**-1.4 for rank in range(1, 2000)]
    return [
        " ".join(generator.choices(words, weights, k=generator.randint(1, 9)))
        for _ in range(sentences)
    ]


def our_arpa(sentences, order, file):
    file.write_bytes(b"".join(estimate("\n".join(sentences).encode(), order)))
    return file


def assert_matches_lmplz(train, test, order, folder):
    lmplz = shutil.which("lmplz", path=Path(sys.executable).parent) or shutil.which("lmplz")
    if lmplz is None:
        pytest.skip("needs lmplz: run tests/build_lmplz.sh")
    command = [lmplz, "-o", str(order), "-S", "50M", "-T", folder, "--discount_fallback"]
    text = "".join(f"{sentence}\n" for sentence in train).encode()
    theirs = folder / "lmplz.arpa"
    theirs.write_bytes(subprocess.run(command, input=text, capture_output=True, check=True).stdout)
    ours = our_arpa(train, order, folder / "ours.arpa")
    found, expected = ([*map(kenlm.Model(str(file)).score, test)] for file in (ours, theirs))
    assert found == pytest.approx(expected, rel=1e-3)
    tokens = sum(len(sentence.split()) + 1 for sentence in test)
    assert 10 ** (-sum(found) / tokens) == pytest.approx(10 ** (-sum(expected) / tokens), rel=1e-3)


@pytest.mark.parametrize(("sentences", "order"), [(3000, 2), (3000, 3), (3000, 5), (4, 3)])
def test_the_estimate_is_lmplzs(sentences, order, tmp_path):
    assert_matches_lmplz(zipf_text(sentences, 1), zipf_text(200, 2), order, tmp_path)


@pytest.mark.parametrize("order", [3, 5])
def test_the_estimate_is_lmplzs_on_real_text(order, shared, tmp_path):
    with gzip.open(shared / "tatoeba/en_hu.tsv.gz", "rt", encoding="utf-8") as file:
        lines = [key_of(line.split("\t")[1]) for line in list(file)[::20]]
    assert_matches_lmplz(lines[::2], lines[1::2], order, tmp_path)


@pytest.mark.parametrize("history", ["", "w1", "w2 w1", "w1 w1 w1 w3", "never seen"])
def test_probabilities_sum_to_one(history, tmp_path):
    train = zipf_text(300, 1)
    model = kenlm.Model(str(our_arpa(train, 4, tmp_path / "lm.arpa")))
    words = {*" ".join(train).split(), "</s>", "unknown"}
    following = [[*model.full_scores(f"{history} {word}", eos=False)][-1][0] for word in words]
    assert sum(10**logprob for logprob in following) == pytest.approx(1, abs=1e-4)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("course.txt").write_text("\n".join(COURSE), "utf-8")
    Path("news.txt").write_text("\n".join(NEWS), "utf-8")
    Path("gold.txt").write_text("\n\n".join(f"p{n}|S{n}\n{t}|1" for n, t in enumerate(COURSE)))


def after(settings, texts=CANDIDATES, prompt=LONG_PROMPT, **context):
    chain = Chain.of(f"moore-lewis:{settings}")
    (result,) = select([Candidates.of(prompt, texts)], chain, Context(**context))
    return result


def measures(settings, texts=CANDIDATES, **context):
    return list(after(f"{settings},threshold=-inf", texts, **context)["moore_lewis"])


def test_the_measure_is_the_difference_in_cross_entropy(files):
    inside = our_arpa(map(key_of, COURSE), 3, Path("in.arpa"))
    outside = our_arpa(map(key_of, NEWS), 5, Path("out.arpa"))
    perplexity = [kenlm.Model(str(file)).perplexity for file in (inside, outside)]
    expected = [math.log(perplexity[1](k) / perplexity[0](k)) for k in map(key_of, CANDIDATES)]
    Path("news.tsv.gz").write_bytes(gzip.compress("".join(f"En\t{t}\r\n" for t in NEWS).encode()))
    for settings in [
        "in_domain=in.arpa,general=out.arpa",
        "in_domain=course.txt,general=news.txt",
        "in_domain=gold.txt,general=news.tsv.gz",
    ]:
        assert measures(settings) == pytest.approx(expected, abs=1e-5)
    assert measures("general=news.txt", train="gold.txt") == pytest.approx(expected, abs=1e-5)


def test_drops_general_text_on_long_prompts_only(files):
    settings = "in_domain=course.txt,general=news.txt"
    assert after(settings).texts == tuple(CANDIDATES[1:])
    assert after(settings, prompt="I have a cat at home.").texts == tuple(CANDIDATES)
    assert after(f"{settings},threshold=99").texts == (CANDIDATES[1],)
    assert not after(f"{settings},threshold=99,at_least=0")


def test_scored_prompts_are_not_learned_from(files):
    Path("rest.txt").write_text("\n".join(COURSE[1:]), "utf-8")
    expected = measures("in_domain=rest.txt,general=news.txt")
    held_out = (Prompt("other-id", "S0"),)
    assert measures("in_domain=gold.txt,general=news.txt", held_out=held_out) == expected
    Path("pairs.tsv").write_text("".join(f"S{n}\t{t}\n" for n, t in enumerate(COURSE)), "utf-8")
    assert measures("in_domain=pairs.tsv,general=news.txt", held_out=held_out) == expected
    assert measures("general=news.txt", train="gold.txt", held_out=held_out) == expected


def test_a_saved_chain_needs_no_training_gold_and_no_cache(files, monkeypatch):
    chain = Chain.of("moore-lewis:general=news.txt")
    save_chain(chain.with_links(Pipeline(chain, Context(train="gold.txt")).links), "chain.toml")
    Path("gold.txt").unlink()
    monkeypatch.setenv("STAPLE_CACHE", "news.txt")
    (result,) = select([Candidates.of(LONG_PROMPT, CANDIDATES)], load_chain("chain.toml"))
    assert result.texts == tuple(CANDIDATES[1:])


@pytest.mark.parametrize("units", ["words", "characters"])
def test_japanese_is_judged_by_character(files, units):
    Path("course.txt").write_text("私は猫が好きです。\n私は犬が好きです。\n猫がいます。", "utf-8")
    Path("news.txt").write_text("政府は計画を発表した。\n会社は計画を中止した。", "utf-8")
    texts = ["会社は計画を発表した。", "私は犬がいます。"]
    settings = f"in_domain=course.txt,general=news.txt,units={units},threshold=0,at_least=0"
    assert after(settings, texts).texts == ("私は犬がいます。",)


def test_pieces_see_inside_unknown_words(files, demo_model):
    Path("course.txt").write_text("zkzkzk\nkzkz", "utf-8")
    Path("news.txt").write_text("xwxwxw\nwxwx", "utf-8")
    settings = "in_domain=course.txt,general=news.txt"
    assert len(set(measures(settings, ["zkzk", "xwxw"]))) == 1
    inside, outside = measures(f"{settings},pieces={demo_model}/target.spm", ["zkzk", "xwxw"])
    assert inside > 0 > outside


def test_raw_text_suits_a_cased_model(files):
    model = kenlm.Model(str(our_arpa(COURSE, 3, Path("cased.arpa"))))
    other = kenlm.Model(str(our_arpa(NEWS, 3, Path("news.arpa"))))
    expected = math.log(other.perplexity(COURSE[0]) / model.perplexity(COURSE[0]))
    found = measures("in_domain=cased.arpa,general=news.arpa,units=raw", COURSE[:1])
    assert found == pytest.approx([expected], abs=1e-5)


def test_odd_candidates_get_a_number(files):
    odd = ["", "?!", "<s> </s>", "a\0b\u00a0c\td", "😀"]
    assert all(map(math.isfinite, measures("in_domain=course.txt,general=news.txt", odd)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("general=news.txt", "needs --train"),
        ("in_domain=course.txt,general=-", "cannot be a pipe"),
        ("in_domain=course.txt", "give general=FILE"),
        ("in_domain=course.txt,general=absent.txt", "absent.txt: no such file"),
        ("in_domain=course.txt,general=empty.txt", "empty.txt: there is no sentence"),
        ("in_domain=course.txt,general=cut.arpa", "cut.arpa: KenLM cannot read"),
        ("in_domain=course.txt,general=news.txt,pieces=news.txt", "no SentencePiece model"),
    ],
)
def test_bad_input_is_named(files, settings, message):
    Path("empty.txt").write_text("\n")
    Path("cut.arpa").write_bytes(our_arpa(NEWS, 3, Path("whole.arpa")).read_bytes()[:200])
    with pytest.raises(StapleError, match=message):
        after(settings)


def test_a_kenlm_binary_gives_what_its_text_does(files):
    # KenLM's build_binary made it from the 3-gram model of NEWS.
    binary = Path(__file__).parent / "data/news.klm"
    expected = measures("in_domain=course.txt,general=news.txt,general_order=3")
    assert measures(f"in_domain=course.txt,general={binary}") == pytest.approx(expected)
