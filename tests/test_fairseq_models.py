"""Checkpoints that fairseq wrote, in our search and in the fairseq back end."""

import contextlib
import importlib.util
import io
import json
import logging
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import sentencepiece
import torch

import staple_core as api
from staple_core.nmt.fairseq_compat import import_fairseq
from staple_core.nmt.loaders.fairseq_file import read_checkpoint

pytestmark = pytest.mark.filterwarnings("ignore")
needs_fairseq = pytest.mark.skipif(
    importlib.util.find_spec("fairseq") is None, reason="needs `make fairseq`"
)
RELEASES = Path(__file__).parent / "fairseq_releases"
ANIMALS = {"cat": ["o gato", "a gata"], "dog": ["o cão"], "horse": ["o cavalo", "a égua"]}
VERBS = {"eats": ["come", "está comendo"], "sleeps": ["dorme"], "runs": ["corre"]}
PAIRS = [
    (f"the {animal} {verb}", f"{subject} {predicate}")
    for animal, subjects in ANIMALS.items()
    for verb, predicates in VERBS.items()
    for subject in subjects
    for predicate in predicates
]
SOURCE = "the cat eats"
TARGETS = ["o gato come", "a gata está comendo", "o cão dorme", "gato x"]
SIZES = {"layers": 2, "embed-dim": 16, "ffn-embed-dim": 24, "attention-heads": 2}
TRANSFORMER = "--arch transformer " + " ".join(
    f"--{stack}-{name} {size}" for stack in ("encoder", "decoder") for name, size in SIZES.items()
)
NATIVE = {
    "plain": f"{TRANSFORMER} --max-update 60",
    "norm-first": f"{TRANSFORMER} --encoder-normalize-before --decoder-normalize-before "
    "--activation-fn gelu --share-decoder-input-output-embed --seed 2 --max-update 60",
    "learned": f"{TRANSFORMER} --encoder-learned-pos --decoder-learned-pos --no-scale-embedding "
    "--max-source-positions 40 --max-target-positions 30",
}
OTHERS = {
    "lstm": "--arch lstm --encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16",
    "embedding-norm": f"{TRANSFORMER} --layernorm-embedding",
    "half-norm-first": f"{TRANSFORMER} --decoder-normalize-before",
}


def fairseq_command(name, arguments):
    import_fairseq()
    with mock.patch("logging.basicConfig"):
        module = importlib.import_module(f"fairseq_cli.{name}")
    with mock.patch.object(sys, "argv", [name, *arguments.split()]):
        logging.disable(logging.INFO)
        try:
            module.cli_main()
        finally:
            logging.disable(logging.NOTSET)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Gives the checkpoint that `fairseq-train` writes for one of the settings above."""
    folder = tmp_path_factory.mktemp("fairseq")
    data = folder / "data"
    data.mkdir()
    for lang, texts in zip(("en", "pt"), zip(*PAIRS, strict=True), strict=True):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=24,
            hard_vocab_limit=False,
            minloglevel=2,
        )
        (data / f"spm.{lang}.model").write_bytes(model.getvalue())
        split = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode_as_pieces
        lines = "".join(" ".join(split(text)) + "\n" for text in texts)
        (folder / f"text.{lang}").write_text(lines, "utf-8")
    text = folder / "text"
    fairseq_command(
        "preprocess", f"-s en -t pt --trainpref {text} --validpref {text} --destdir {data}"
    )

    def train(name):
        checkpoint = folder / name / "checkpoint_last.pt"
        if not checkpoint.exists():
            fairseq_command(
                "train",
                f"{data} --save-dir {checkpoint.parent} --optimizer adam --lr 0.01 --dropout 0 "
                "--max-tokens 999 --max-update 8 --save-interval 999 --disable-validation --cpu "
                f"--num-workers 0 --no-epoch-checkpoints {(NATIVE | OTHERS)[name]}",
            )
        return checkpoint

    return train


def context_of(models, **settings):
    return api.Context(models=models, precision="float32", device="cpu", threads=1, **settings)


class Oracle:
    """fairseq alone: its loader, dictionaries, scorer and search."""

    def __init__(self, checkpoints):
        load = import_fairseq().checkpoint_utils.load_model_ensemble_and_task
        self.models, _, self.task = load(list(map(str, checkpoints)))
        self.data = Path(self.task.cfg.data)

    def encode(self, text, lang, dictionary):
        splitter = sentencepiece.SentencePieceProcessor(str(self.data / f"spm.{lang}.model"))
        line = " ".join(splitter.encode_as_pieces(text))
        return dictionary.encode_line(line, add_if_not_exist=False).long()[None]

    def net_input(self, source):
        tokens = self.encode(source, "en", self.task.src_dict)
        return {"src_tokens": tokens, "src_lengths": torch.tensor([tokens.numel()])}

    def score(self, source, text):
        from fairseq.sequence_scorer import SequenceScorer

        target = self.encode(text, "pt", self.task.tgt_dict)
        net_input = self.net_input(source) | {"prev_output_tokens": target.roll(1, 1)}
        sample = {"net_input": net_input, "target": target}
        [[scored]] = SequenceScorer(self.task.tgt_dict).generate(self.models, sample)
        return float(scored["positional_scores"].sum())

    def search(self, source):
        from fairseq.sequence_generator import SequenceGenerator

        words = self.task.tgt_dict
        search = SequenceGenerator(self.models, words, 20, max_len_b=25, normalize_scores=False)
        [found] = search.generate(self.models, {"net_input": self.net_input(source)})
        return [(words.string(h["tokens"], "sentencepiece"), float(h["score"])) for h in found]


@pytest.mark.parametrize("backend", [None, pytest.param("fairseq", marks=needs_fairseq)])
@pytest.mark.parametrize("release", ["0.9.0", "0.10.2"])
def test_old_releases_score_as_they_did(release, backend):
    sources, targets, expected = zip(
        *json.loads((RELEASES / f"{release}.json").read_text()), strict=True
    )
    model = context_of(RELEASES / f"{release}.pt", backend=backend).forward()
    scores = model.score(sources, [[target] for target in targets])
    assert [each.logprob[0] for each in scores] == pytest.approx(expected, abs=1e-3)


def test_the_command_needs_no_fairseq(staple, tmp_path):
    (tmp_path / "fairseq.py").write_text("raise ModuleNotFoundError(name='fairseq')")
    command = ["generate", "-", "-m", RELEASES / "0.9.0.pt", "--nbest", 5, "--threads", 1]
    assert json.loads(staple(*command, input="The cat eats").stdout)["text"]
    assert "make fairseq" in staple.error(*command, "--backend", "fairseq", input="cats")


@needs_fairseq
@pytest.mark.parametrize(
    ("names", "backend", "chosen"),
    [
        *(([name], None, "native") for name in NATIVE),
        *(([name], None, "fairseq") for name in OTHERS),
        (["plain"], "fairseq", "fairseq"),
        (list(NATIVE), None, "native"),
        (["plain", "lstm"], "fairseq", "fairseq"),
    ],
)
def test_scores_equal_fairseqs(trained, names, backend, chosen):
    checkpoints = list(map(trained, names))
    context, oracle = context_of(checkpoints, backend=backend), Oracle(checkpoints)
    assert context.registry.backend_for(str(checkpoints[0]), backend).name == chosen
    [scores] = context.forward().score([SOURCE], [TARGETS])
    expected = [oracle.score(SOURCE, target) for target in TARGETS]
    assert scores.logprob == pytest.approx(expected, abs=1e-3)


@needs_fairseq
@pytest.mark.parametrize("backend", ["native", "fairseq"])
@pytest.mark.parametrize("names", [["plain"], ["plain", "norm-first"]])
def test_search_finds_fairseqs_best(trained, names, backend):
    checkpoints = list(map(trained, names))
    context = context_of(checkpoints, backend=backend)
    [best] = api.generate([SOURCE], context, nbest=1)
    [found] = api.generate([SOURCE], context, nbest=20)
    ours = dict(zip(found.texts, found.logprob, strict=True))
    for text, logprob in Oracle(checkpoints).search(SOURCE)[:2]:
        assert logprob - 1e-3 <= ours[text] <= logprob + 0.1  # Other spellings add a little.
    assert len(best) == 1
    assert len(found) > 10
    assert not any("<" in text or "madeupword" in text or not text for text in found.texts)


@needs_fairseq
@pytest.mark.parametrize("backend", ["native", "fairseq"])
def test_limits_and_flags(trained, backend):
    context = context_of(trained("learned"), backend=backend)
    with pytest.raises(api.StapleError, match="the model takes 40"):
        list(api.generate(["the cat " * 30], context, nbest=2))
    empty, odd = api.generate(["", "The cat Ω"], context, nbest=2)
    assert not empty
    assert odd.flags[0] == "unknown to the model: ω"


@needs_fairseq
def test_a_moved_checkpoint_finds_its_direction(trained, tmp_path):
    original = trained("plain")
    data = original.parent.parent / "data"
    for file in [original, *data.glob("dict.*"), *data.glob("*.model")]:
        shutil.copy(file, tmp_path)
    moved, unmoved = (
        context_of(m).forward().score([SOURCE], [TARGETS]) for m in (tmp_path, original)
    )
    assert moved[0].logprob == pytest.approx(unmoved[0].logprob)


@needs_fairseq
@pytest.mark.parametrize("backend", [None, "fairseq"])
def test_other_vocabularies_make_no_ensemble(trained, backend):
    with pytest.raises(api.StapleError, match=r"different vocabularies.*pool their lists"):
        context_of([trained("plain"), RELEASES / "0.9.0.pt"], backend=backend).forward()


@needs_fairseq
def test_an_ensemble_with_another_architecture_names_its_back_end(trained):
    with pytest.raises(api.StapleError, match="give --backend fairseq"):
        context_of([trained("plain"), trained("lstm")]).forward()


@pytest.fixture
def folder(tmp_path):
    for name in ("0.10.2.pt", "dict.en.txt", "dict.pt.txt", "spm.model"):
        shutil.copy(RELEASES / name, tmp_path)
    with contextlib.chdir(tmp_path):
        yield tmp_path


def test_half_precision_and_numpy_statistics_are_read(folder):
    state = read_checkpoint(str(folder)).state
    state["model"] = {name: tensor.half() for name, tensor in state["model"].items()}
    state["extra_state"]["best"] = np.float64(31.4)
    torch.save(state, folder / "checkpoint_best.pt")
    source, target, expected = json.loads((RELEASES / "0.10.2.json").read_text())[0]
    [scores] = context_of(folder).forward().score([source], [[target]])
    assert scores.logprob[0] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "dict.pt.txt").unlink(), "needs dict.pt.txt"),
        (lambda f: (f / "dict.pt.txt").write_text("a 1\n"), "dict.pt.txt does not belong"),
        (lambda f: (f / "spm.model").unlink(), "needs its SentencePiece model"),
        (lambda f: (f / "spm.model").rename(f / "spm.en.model"), "one for each"),
        (lambda f: (f / "0.10.2.pt").write_bytes(b"PK\3\4 cut off"), "is damaged"),
        (lambda f: torch.save({"w": torch.ones(1)}, f / "0.10.2.pt"), "not a checkpoint"),
        (lambda f: (f / "other.pt").touch(), "several checkpoints"),
    ],
)
def test_an_incomplete_folder_is_explained(folder, damage, message):
    assert context_of(folder).forward()
    damage(folder)
    with pytest.raises(api.StapleError, match=message):
        context_of(folder).forward()


@pytest.mark.parametrize("backend", [None, "fairseq"])
def test_pickled_code_is_not_run(folder, backend):
    class Trap:
        def __reduce__(self):
            return Path.touch, (folder / "ran",)

    torch.save({"args": Trap()}, folder / "0.10.2.pt")
    with pytest.raises(api.StapleError, match="running its code"):
        context_of(folder, backend=backend).forward()
    assert not (folder / "ran").exists()
