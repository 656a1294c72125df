import gzip
import itertools
import json
import pickle
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staple_core import Candidates, Chain, Context, Gold, References, StapleError, select
from staple_core.testing import check_step
from staple_plugins.unseen_ngrams import UnseenNgrams
from staple_plugins.unseen_ngrams.ngram_set import NgramSet
from staple_plugins.unseen_ngrams.tagger import Tagger

TRAINING = "O gato come o peixe.\nA menina bebe a água.\n"
SMALL = "--hidden_dim 32 --char_hidden_dim 32 --char_emb_dim 16 --word_emb_dim 24 --num_layers 1 "
SMALL += "--transformed_dim 24 --deep_biaff_hidden_dim 24 --composite_deep_biaff_hidden_dim 12 "
SMALL += "--tag_emb_dim 8 --dropout 0 --word_dropout 0 --lr 0.02 --batch_size 32 --no_pretrain"

lines = st.lists(st.lists(st.sampled_from("abé"), max_size=5), min_size=1, max_size=5)


@given(lines, lines, st.integers(1, 4), st.booleans())
def test_counts_are_those_of_a_plain_set(known, new, n, edges):
    def ngrams(words):
        words = ["|", *words, "|"] if edges and n > 1 else words
        return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]

    def text(sentences):
        return "\n".join(map(" ".join, sentences)).encode()

    seen = {ngram for words in known for ngram in ngrams(words)}
    expected = [sum(ngram not in seen for ngram in ngrams(words)) for words in new]
    assert list(NgramSet(text(known), n, edges).unseen(text(new))) == expected


@pytest.fixture
def kept(tmp_path):
    def kept(settings, texts, training=TRAINING, **context):
        (tmp_path / "text.txt").write_text(training, "utf-8")
        chain = Chain.of(f"unseen-ngrams:text={tmp_path / 'text.txt'},at_least=0,{settings}")
        (result,) = select([Candidates.of("Hi.", texts)], chain, Context(threads=1, **context))
        return list(result.texts)

    return kept


def test_words(kept):
    texts = ["o GATO, come!", "O gato bebe.", "Gato come o peixe.", "A água come a menina."]
    assert kept("n=1", texts) == texts
    assert kept("n=2", texts) == [texts[0], texts[2]]
    assert kept("allow=1", texts) == texts[:3]
    assert kept("edges=true", [*texts, "O gato come o gato come o peixe"]) == [
        "O gato come o gato come o peixe"
    ]


def test_japanese_goes_by_character(kept):
    assert kept("n=2", ["猫が好き。", "猫を好き。"], "私は猫が好きです。") == ["猫が好き。"]


def test_learns_from_training_gold_and_leaves_its_column():
    gold = Gold([References.of("The cat eats.", ["O gato come.", "A gata come."])])
    step = UnseenNgrams(allow=9).fit((), gold, Context())
    lists = [Candidates.of("Hi.", ["A gata come.", "A gato come.", "Come gato o."])]
    assert list(next(select(lists, Chain.of(step)))["unseen_words_2"]) == [0, 1, 2]
    with pytest.raises(StapleError, match="needs --train"):
        select(lists, Chain.of("unseen-ngrams"))


def train_tagger(treebank, folder, steps):
    import torch
    from stanza.models import tagger

    torch.set_num_threads(1)
    (folder / "train.conllu").write_text("\n\n".join(treebank) + "\n\n", "utf-8")
    (folder / "dev.conllu").write_text("\n\n".join(treebank[:8]) + "\n\n", "utf-8")
    files = ["--train_file", folder / "train.conllu", "--eval_file", folder / "dev.conllu"]
    settings = f"{SMALL} --max_steps {steps} --eval_interval {steps} --cpu --save_name pos.pt"
    names = ["--lang", "pt", "--shorthand", "pt_test", "--save_dir", folder]
    tagger.main([*map(str, files + names), *settings.split()])
    return folder / "pos.pt"


def toy_treebank():
    """Every sentence of the form `o gato come a carne`, with and without agreement."""
    articles = [("o", "DET", "Gender=Masc"), ("a", "DET", "Gender=Fem")]
    nouns = [(word, "NOUN", "Gender=Masc") for word in ("gato", "peixe", "menino")]
    nouns += [(word, "NOUN", "Gender=Fem") for word in ("menina", "água", "carne")]
    verbs = [(word, "VERB", "Person=3") for word in ("come", "bebe")]
    for words in itertools.product(articles, nouns, verbs, articles, nouns):
        yield "\n".join(
            f"{n}\t{word}\t{word}\t{pos}\t_\t{features}\t{n - 1}\tdep\t_\t_"
            for n, (word, pos, features) in enumerate(words, 1)
        )


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    return train_tagger(list(toy_treebank()), tmp_path_factory.mktemp("tagger"), 50)


TAGGED = [
    "O menino bebe o peixe.",  # new words alone
    "A gato come a carne.",  # an article of the wrong gender
    "A carne come a carne.",
    "O menino menino come o peixe.",
]


def test_tags_features_and_closed_classes(kept, tagger):
    masculine = "O gato come o peixe."
    assert kept(f"over=pos,tagger={tagger}", TAGGED, masculine) == TAGGED[:3]
    assert kept(f"over=mixed,tagger={tagger}", TAGGED, masculine) == TAGGED[:1]
    assert kept(f"over=morph,tagger={tagger}", TAGGED) == [TAGGED[0], TAGGED[2]]


@pytest.mark.parametrize("over", ["pos", "morph", "mixed"])
def test_tagging_keeps_the_contract(tagger, over):
    check_step(UnseenNgrams(over=over, tagger=tagger))


def test_a_folder_of_stanzas_models_brings_its_tokenizer(kept, tagger, tmp_path):
    from stanza.models import tokenizer

    folder = tmp_path / "stanza"
    (folder / "pt/pos").mkdir(parents=True)
    shutil.copy(tagger, folder / "pt/pos/toy.pt")
    sentences = [[row.split("\t")[1] for row in each.split("\n")] for each in toy_treebank()]
    ends = ("0".join("0" * (len(word) - 1) + "1" for word in words) for words in sentences)
    (tmp_path / "tok.txt").write_text("\n\n".join(map(" ".join, sentences)), "utf-8")
    (tmp_path / "tok.labels").write_text("\n\n".join(labels[:-1] + "2" for labels in ends))
    (tmp_path / "mwt.json").write_text("[]")
    (tmp_path / "gold.conllu").write_text("\n\n".join(toy_treebank()) + "\n\n", "utf-8")
    files = {"txt_file": "tok.txt", "label_file": "tok.labels", "mwt_json_file": "mwt.json"}
    files |= {"dev_txt_file": "tok.txt", "dev_label_file": "tok.labels"}
    files |= {"dev_conll_gold": "gold.conllu", "save_dir": "stanza/pt/tokenize"}
    settings = "--steps 40 --eval_steps 40 --lr0 0.02 --max_seqlen 50 --hidden_dim 16 --cpu "
    settings += "--dropout 0 --lang pt --shorthand pt_test --save_name toy.pt"
    tokenizer.main([f"--{key}={tmp_path / name}" for key, name in files.items()] + settings.split())
    models = {"tokenize": "toy", "pos": "toy"}
    language = {name: {"toy": {}} for name in models} | {"packages": {"default": models}}
    (folder / "resources.json").write_text(json.dumps({"pt": language}))

    assert kept(f"over=pos,tagger={folder}", TAGGED, lang="pt") == TAGGED[:3]
    with pytest.raises(StapleError, match="no Stanza models for the language 'xx'"):
        kept(f"over=pos,tagger={folder},lang=xx", TAGGED, lang="pt")
    with pytest.raises(StapleError, match="need --lang"):
        kept(f"over=pos,tagger={folder}", TAGGED)


def test_real_sentences_get_their_treebanks_tags(shared, tmp_path):
    with gzip.open(shared / "ud/pt_porttinari-ud-test.conllu.gz", "rt", encoding="utf-8") as file:
        treebank = [each for each in file.read().split("\n\n") if 4 < each.count("\n") < 18]
    tagger = Tagger.find(train_tagger(treebank[60:], tmp_path, 40), None, Context())
    rows = [[row.split("\t") for row in each.split("\n")] for each in treebank[:60]]
    sentences = [[row for row in each if row[0].isdigit() and row[1].isalpha()] for each in rows]
    tagged = tagger.tag([" ".join(row[1] for row in each) for each in sentences])
    pairs = [
        pair for both in zip(sentences, tagged, strict=True) for pair in zip(*both, strict=True)
    ]
    assert all(row[1].lower() == word for row, (word, _, _) in pairs)
    # Always answering NOUN would get a fifth.
    assert sum(row[3] == pos for row, (_, pos, _) in pairs) > 0.6 * len(pairs)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


def test_opening_a_tagger_runs_no_code_from_it(kept, tmp_path):
    (tmp_path / "trap.pt").write_bytes(pickle.dumps(Trap(tmp_path / "ran"), protocol=2))
    with pytest.raises(StapleError, match=r"trap\.pt: .* more than weights"):
        kept(f"over=pos,tagger={tmp_path / 'trap.pt'}", TAGGED)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(StapleError, match=r"absent\.pt: no such tagger"):
        kept(f"over=pos,tagger={tmp_path / 'absent.pt'}", TAGGED)
