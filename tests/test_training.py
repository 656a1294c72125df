"""train and finetune, on a toy language that a tiny model learns in seconds."""

import itertools
import json
import os
import random
import shutil
import socket
import subprocess
import sys

import attrs
import numpy as np
import pytest

from staple_core import Context, Gold, References, StapleError, generate
from staple_core.formats import finetuned_on

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from staple_core.nmt.loaders import marian  # noqa: E402
from staple_core.nmt.torch_kernels import to_tensors  # noqa: E402
from staple_core.training import PRESETS, RECIPES, finetune, settings, train  # noqa: E402
from staple_core.training.examples import examples_of  # noqa: E402
from staple_core.training.kernels import TrainingKernels  # noqa: E402
from staple_core.training.learner import ROWS_AT_ONCE, Learner  # noqa: E402
from staple_core.training.loss import add_gradients  # noqa: E402
from staple_core.training.muon import orthogonalise  # noqa: E402
from staple_core.training.saving import save_model  # noqa: E402
from staple_core.training.subwords import with_sampling  # noqa: E402
from staple_core.training.team import Team  # noqa: E402
from staple_core.training.temperature import with_temperature  # noqa: E402
from staple_core.training.workshop import Workshop  # noqa: E402

CONTEXT = Context(threads=1, device="cpu", precision="float32")
WHO = {"Cat": "gato", "Dog": "cão", "Rat": "rato", "Duck": "pato", "Bear": "urso", "Wolf": "lobo"}
DOES = {"sees": "vê", "eats": "come", "wants": "quer", "has": "tem", "hides": "esconde"}
WHAT = {"bread": "pão", "rice": "arroz", "milk": "leite", "honey": "mel", "salt": "sal"}
PAIRS = [
    tuple(map(" ".join, zip(*words, strict=True)))
    for words in itertools.product(WHO.items(), DOES.items(), WHAT.items())
]
random.Random(0).shuffle(PAIRS)
GENERAL, UNSEEN = PAIRS[:130], PAIRS[130:]


def tiny(name, **changes):
    preset = PRESETS[name]
    optimisation = attrs.evolve(preset.optimisation, batch_tokens=250, warmup=5, **changes)
    shape = {"layers": 1, "width": 32, "feed_forward": 64, "heads": 2}
    return attrs.evolve(preset, optimisation=optimisation, **shape)


TINY = tiny("small", learning_rate=0.02)


def with_prefixes(pairs):
    """Gold that prefers what the general text never has: one more word at the start."""
    return Gold(References.of(s, [t, f"pato {t}"], [0.2, 0.8]) for s, t in pairs)


def best(model, sentences):
    lists = generate(sentences, attrs.evolve(CONTEXT, models=model), nbest=4)
    return [candidates.texts[0] for candidates in lists]


def weights_of(folder):
    return np.concatenate(
        [each.ravel() for _, each in sorted(marian.load(str(folder)).weights.items())]
    )


@pytest.fixture(scope="module")
def bitext(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "general.tsv"
    file.write_text("".join(f"{s}\t{t}\n" for s, t in GENERAL * 2), "utf-8")
    return file


@pytest.fixture(scope="module")
def model(bitext):
    train(bitext, bitext.parent / "model", preset=TINY, steps=150, context=CONTEXT)
    return bitext.parent / "model"


@pytest.fixture(scope="module")
def paper_model(bitext):
    """Separate vocabularies, sampling and Adam, in the other direction."""
    preset, folder = tiny("paper", learning_rate=0.02), bitext.parent / "paper"
    train(bitext, folder, preset=preset, reverse=True, steps=8, context=CONTEXT)
    return folder


def test_a_trained_model_translates_new_sentences(model):
    found = best(model, [source for source, _ in UNSEEN])
    assert sum(text == pair[1] for text, pair in zip(found, UNSEEN, strict=True)) >= 18
    assert not model.with_name("model.partial").exists()


def test_the_papers_preset_has_a_vocabulary_a_side_and_samples(paper_model):
    checkpoint = marian.load(str(paper_model))
    source, target = checkpoint.tokenizer.source, checkpoint.tokenizer.target
    # A run of letters that a side does not have is one unknown piece.
    assert (source.unknown_pieces("ZZ WW"), target.unknown_pieces("ZZ WW")) == (["ww"], ["zz"])
    sampling = with_sampling(checkpoint, paper_model, 0.1).tokenizer.target
    assert len({tuple(sampling.encode("salt salt salt")) for _ in range(200)}) > 1


@pytest.mark.parametrize("name", ["model", "paper_model"])
def test_transformers_and_ctranslate2_give_our_scores(name, request, tmp_path):
    ctranslate2, folder = pytest.importorskip("ctranslate2"), request.getfixturevalue(name)
    source, target = UNSEEN[0][0], UNSEEN[1][1]
    source, target = (source, target) if name == "model" else (target, source)
    (ours,) = attrs.evolve(CONTEXT, models=folder).forward().score([source], [[target]])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    theirs, loading = transformers.MarianMTModel.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    batch = tokenizer(source, text_target=target, return_tensors="pt")
    assert -theirs(**batch).loss.item() * ours.length == pytest.approx(ours.logprob, abs=1e-3)
    ctranslate2.converters.TransformersConverter(str(folder)).convert(str(tmp_path / "ct2"))
    sources, targets = (
        tokenizer.convert_ids_to_tokens(batch[k][0]) for k in ("input_ids", "labels")
    )
    (scored,) = ctranslate2.Translator(str(tmp_path / "ct2")).score_batch([sources], [targets[:-1]])
    assert [sum(scored.log_probs)] == pytest.approx(ours.logprob, abs=1e-3)


@pytest.mark.parametrize(("smoothing", "bfloat16"), [(0, False), (0.1, False), (0, True)])
def test_the_gradient_on_a_tree_is_that_of_transformers_on_a_list(model, smoothing, bfloat16):
    checkpoint, chance = marian.load(str(model)), random.Random(1)
    examples = [
        example
        for source, _ in PAIRS[:3]
        for targets in [[target for _, target in chance.sample(PAIRS, 70)]]
        for example in examples_of(checkpoint, source, targets, [chance.random() for _ in targets])
    ]
    weights = to_tensors(checkpoint.weights, "cpu")
    for each in weights.values():
        each.requires_grad_().grad = torch.zeros_like(each)
    kernels = TrainingKernels(checkpoint.architecture, weights, dropout=0)
    add_gradients(kernels, examples, checkpoint.tokenizer.decoder_start, smoothing, bfloat16)

    theirs = transformers.MarianMTModel.from_pretrained(model)
    for source, targets, counts in examples:
        labels = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, targets)), True, -100)
        logits = theirs(torch.tensor([source] * len(targets)), labels=labels).logits
        losses = torch.nn.functional.cross_entropy(
            logits.mT, labels, reduction="none", label_smoothing=smoothing
        )
        (losses.sum(1) @ torch.tensor(counts)).backward()
    for name in (
        "encoder.layers.0.fc1.weight",
        "decoder.layers.0.self_attn.out_proj.weight",
        "decoder.embed_tokens.weight",
    ):
        # The last row of the embeddings is the start vector, which is never updated.
        found, expected = weights[name].grad[:-1], theirs.model.get_parameter(name).grad[:-1]
        assert (found - expected).norm() < (0.1 if bfloat16 else 1e-4) * expected.norm()


def test_a_batch_in_parts_gives_the_same_update(model, monkeypatch):
    checkpoint = marian.load(str(model))
    examples = [each for s, t in PAIRS[:20] for each in examples_of(checkpoint, s, [t], [1])]
    monkeypatch.setattr("staple_core.training.learner.has_fast_bfloat16", lambda _: False)
    updated = []
    for rows in (10_000, 30):
        monkeypatch.setitem(ROWS_AT_ONCE, "cpu", rows)
        learner = Learner(checkpoint, attrs.evolve(TINY.optimisation, dropout=0), Team(CONTEXT), 0)
        learner.update(examples, 1, 0.01)
        updated.append(learner.averaged()["encoder.layers.0.fc1.weight"])
    assert torch.allclose(*updated, atol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean(model):
    checkpoint = marian.load(str(model))
    kernels = TrainingKernels(checkpoint.architecture, to_tensors(checkpoint.weights, "cpu"), 0.2)
    dropped = kernels.add(torch.zeros(999, 101), torch.ones(999, 101))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.2, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.02)


def test_temperature_divides_the_logits(model, tmp_path):
    save_model(with_temperature(marian.load(str(model)), 2), model, tmp_path / "warm")
    tokens = torch.tensor([[5, 6, 7, 0]])
    plain, warm = (
        transformers.MarianMTModel.from_pretrained(folder)(tokens, labels=tokens).logits
        for folder in (model, tmp_path / "warm")
    )
    assert torch.allclose(plain / 2, warm, atol=1e-3)


def test_muon_evens_out_singular_values():
    matrix = torch.randn(96, 32, generator=torch.Generator().manual_seed(0)) * torch.linspace(
        1, 9, 32
    )
    values = torch.linalg.svdvals(orthogonalise(matrix))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_an_interrupted_run_resumes_to_the_same_model(bitext, tmp_path, monkeypatch):
    options = {"preset": TINY, "steps": 8, "context": CONTEXT}
    whole = train(bitext, tmp_path / "whole", **options)
    save = Workshop.save_if_due

    def interrupt(self, loop):
        if loop.progress.step == 5:
            save(self, loop)
            with pytest.raises(StapleError, match="another run"):
                train(bitext, tmp_path / "resumed", **options)
            raise KeyboardInterrupt

    monkeypatch.setattr(Workshop, "save_if_due", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(bitext, tmp_path / "resumed", **options)
    assert not (tmp_path / "resumed").exists()
    with pytest.raises(StapleError, match="differs in its direction"):
        train(bitext, tmp_path / "resumed", reverse=True, **options)
    # Starting anew would come by step 5 again.
    assert train(bitext, tmp_path / "resumed", **options).progress.checks == whole.progress.checks
    assert np.array_equal(weights_of(tmp_path / "whole"), weights_of(tmp_path / "resumed"))


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_two_processes_train_one_model(bitext, tmp_path):
    pytest.importorskip("accelerate")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    # What `accelerate launch` tells its processes.
    team = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    team |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "staple_core", "train", bitext, "-o", tmp_path / "model"]
    command += ["--steps", "2", "--batch-tokens", "100", "--device", "cpu", "--json"]
    runs = [
        subprocess.Popen(
            command, env=os.environ | team | {"RANK": n, "LOCAL_RANK": n}, stdout=subprocess.PIPE
        )
        for n in "01"
    ]
    try:
        first, second = (run.communicate(timeout=600)[0] for run in runs)
    finally:
        for run in runs:
            run.kill()
    assert [run.returncode for run in runs] == [0, 0]
    figures = json.loads(first)
    assert figures["after"] > figures["before"] and not second
    assert os.listdir(tmp_path) == ["model"]


def test_train_leaves_nothing_after_bad_input_and_overwrites_nothing(bitext, model, tmp_path):
    (tmp_path / "few.tsv").write_text("a\tb\n" * 50)
    with pytest.raises(StapleError, match="1 different sentences"):
        train(tmp_path / "few.tsv", tmp_path / "model")
    assert os.listdir(tmp_path) == ["few.tsv"]
    with pytest.raises(StapleError, match="exists already"):
        train(bitext, model)
    (tmp_path / "model.partial").mkdir()
    with pytest.raises(StapleError, match="in the way"):
        train(bitext, tmp_path / "model")


def test_finetuning_learns_the_weights_and_records_its_prompts(model, bitext, tmp_path):
    gold, tuned = with_prefixes(GENERAL), tmp_path / "tuned"
    recipe = RECIPES["weighted"]
    recipe = attrs.evolve(recipe, replay=0.1, optimisation=TINY.optimisation)
    options = {"recipe": recipe, "replay": bitext, "steps": 60, "context": CONTEXT}
    outcome = finetune(gold, model, tuned, **options)
    assert outcome.as_json()["after"] > outcome.as_json()["before"] + 20
    assert (outcome.trained_on, outcome.held_out) == (117, 13)
    record = finetuned_on.read(tuned)
    assert len(record) == 117 and record < set(map(finetuned_on.hash_of, gold.prompts))
    assert not marian.load(str(tuned)).weights["decoder.embed_tokens.weight"][-1].any()

    # A second round is judged on prompts that the first has not learnt, and adds to its record.
    again = finetune(gold, tuned, tmp_path / "again", steps=1, context=CONTEXT)
    assert again.held_out == 5 and finetuned_on.read(tmp_path / "again") >= record


def test_retraining_takes_in_the_held_out_prompts(model, tmp_path):
    options = {"dev": with_prefixes(UNSEEN), "steps": 16, "learning_rate": 0.01, "context": CONTEXT}
    outcome = finetune(with_prefixes(GENERAL[:40]), model, tmp_path / "t", retrain=True, **options)
    assert outcome.retrained and len(finetuned_on.read(tmp_path / "t")) == 60


def test_held_out_prompts_are_kept_out_of_other_gold_and_replay(
    model, bitext, tmp_path, monkeypatch
):
    sources, update = set(), Learner.update

    def watch(self, examples, *arguments):
        sources.update(tuple(example.source) for example in examples)
        return update(self, examples, *arguments)

    monkeypatch.setattr(Learner, "update", watch)
    dev = with_prefixes((source.upper() + "!", target) for source, target in GENERAL[:10])
    finetune(bitext, model, tmp_path / "t", dev=dev, replay=bitext, steps=3, context=CONTEXT)
    encode = marian.load(str(model)).tokenizer.encode_source
    assert sources == {tuple(encode(source)) for source, _ in GENERAL[10:]}


@pytest.mark.parametrize("recipe", RECIPES)
def test_harmful_gold_gives_back_the_model_as_it_was(model, tmp_path, recipe):
    wrong = Gold(References.of(source, ["sal sal sal"]) for source, _ in GENERAL[:30])
    dev = Gold(References.of(source, [target]) for source, target in GENERAL[30:40])
    options = {"dev": dev, "recipe": recipe, "learning_rate": 0.05, "context": CONTEXT}
    outcome = finetune(wrong, model, tmp_path / "t", steps=8, **options)
    assert (outcome.progress.stopped_by, outcome.progress.best.step) == ("patience", 0)
    assert np.array_equal(weights_of(model), weights_of(tmp_path / "t"))
    assert not finetuned_on.read(tmp_path / "t")


def test_finetuning_a_reverse_model(paper_model, tmp_path):
    def logprob(folder):
        scorer = attrs.evolve(CONTEXT, models=folder).forward()
        return scorer.score([UNSEEN[0][1]], [[UNSEEN[0][0]]])[0].logprob[0]

    options = {"reverse": True, "steps": 8, "learning_rate": 0.02, "context": CONTEXT}
    finetune(with_prefixes(GENERAL), paper_model, tmp_path / "t", **options)
    assert logprob(tmp_path / "t") > logprob(paper_model) + 0.5


def test_minutes_cover_the_whole_run(model, tmp_path, monkeypatch):
    now, update = [0.0], Learner.update

    def slow(*arguments):
        now[0] += 7
        return update(*arguments)

    monkeypatch.setattr(Learner, "update", slow)
    monkeypatch.setattr(settings.Budget, "seconds", property(lambda _: now[0]))
    options = {"minutes": 1, "learning_rate": 0.01, "context": CONTEXT}
    recipe = attrs.evolve(RECIPES["all"], optimisation=attrs.evolve(TINY.optimisation, patience=99))
    finetune(with_prefixes(GENERAL), model, tmp_path / "t", recipe=recipe, **options)
    assert 45 < now[0] <= 60


def test_untied_and_unshared_weights_are_saved_under_their_names(model, tmp_path):
    config = transformers.MarianConfig.from_pretrained(
        model, share_encoder_decoder_embeddings=False, tie_word_embeddings=False
    )
    shutil.copytree(model, tmp_path / "untied")
    transformers.MarianMTModel(config).save_pretrained(tmp_path / "untied")
    options = {"reverse": True, "steps": 2, "context": CONTEXT}
    finetune(with_prefixes(GENERAL), tmp_path / "untied", tmp_path / "t", **options)
    theirs, loading = transformers.MarianMTModel.from_pretrained(
        tmp_path / "t", output_loading_info=True
    )
    assert not any(loading.values())
    before, after = (
        marian.load(str(tmp_path / n)).weights["output.weight"] for n in ("untied", "t")
    )
    assert np.array_equal(theirs.lm_head.weight.detach(), after)
    assert not np.array_equal(before, after)


def test_finetune_command(staple, model, bitext, tmp_path):
    command = ["finetune", bitext, "-m", model, "-o", "tuned", "--threads", 1]
    assert "--minutes must be above 0" in staple.error(*command, "--minutes", 0)
    figures = staple.json(*command, "--steps", 2, "--recipe", "upweighted", "--copies", 1)
    assert (figures["measure"], figures["steps"]) == ("weighted F1", 2)
    assert "exists already" in staple.error(*command)


def test_only_marian_models_are_finetuned(bitext, tmp_path):
    transformers.T5Config().save_pretrained(tmp_path / "t5")
    with pytest.raises(StapleError, match="no Marian model"):
        finetune(bitext, tmp_path / "t5", tmp_path / "t")
