"""Models that transformers wrote, in our search and in the transformers back end."""

import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

import staple_core as api
from staple_core.nmt.loaders.folder import locate

pytestmark = pytest.mark.filterwarnings("ignore")
SOURCE = "i have two children."
TARGETS = ["eu tenho dois filhos.", "tenho duas crianças.", "eu tenho", "sim"]
BACKENDS = [None, "transformers"]
SHAPE = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 32,
    "max_position_embeddings": 64,
}


def context_of(models, **settings):
    return api.Context(models=models, precision="float32", device="cpu", threads=1, **settings)


def save_random(model, tokenizer, folder, dtype=torch.float32):
    """With every weight away from its default, so that none can be overlooked."""
    torch.manual_seed(0)
    for name, tensor in model.state_dict().items():
        if "embed_positions" not in name:
            tensor.normal_(float("layer_norm.weight" in name), 0.3)
    model.to(dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def marian(demo, folder, tags=(), separate=False, dtype=torch.float32, **settings):
    folder.mkdir()
    pieces = [*json.loads((demo / "vocab.json").read_text("utf-8"))]
    sides = {"vocab": [*pieces[:-1], *tags, "<pad>"]}
    if separate:
        sides["target_vocab"] = [*pieces[:2], *pieces[-2:1:-1], "<pad>", "▁extra"]
    for name, side in sides.items():
        (folder / f"{name}.json").write_text(json.dumps({p: i for i, p in enumerate(side)}))
    files = [demo / "source.spm", demo / "target.spm", *(folder / f"{n}.json" for n in sides)]
    tokenizer = transformers.MarianTokenizer(*map(str, files), separate_vocabs=separate)
    config = transformers.MarianConfig(
        vocab_size=len(sides["vocab"]),
        decoder_vocab_size=len(sides.get("target_vocab", sides["vocab"])),
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=tokenizer.pad_token_id,
        **SHAPE | settings,
    )
    return save_random(transformers.MarianMTModel(config), tokenizer, folder, dtype)


def expected_scores(folder, source=SOURCE, targets=TARGETS, unscored=0, **languages):
    """By transformers alone. The first `unscored` labels are forced, as a language tag is."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **languages)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
    scores = []
    for target in targets:
        batch = tokenizer(source, text_target=target, return_tensors="pt")
        log_probs = model(**batch).logits[0].log_softmax(-1)
        scores.append(log_probs.gather(1, batch["labels"].T)[unscored:].sum().item())
    return pytest.approx(scores, abs=1e-3)


def scores_of(translator, source=SOURCE, targets=TARGETS):
    return translator.score([source], [targets])[0].logprob.tolist()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "settings",
    [
        {"activation_function": "swish", "scale_embedding": True},
        {"activation_function": "gelu"},
        {"separate": True},
        {"separate": True, "tie_word_embeddings": False},
        {"dtype": torch.bfloat16},
        {"dtype": torch.float16},
    ],
    ids=str,
)
def test_marian_scores(demo_model, tmp_path, settings, backend):
    folder = marian(demo_model, tmp_path / "model", **settings)
    assert scores_of(context_of(folder, backend=backend).forward()) == expected_scores(folder)


@pytest.mark.parametrize("backend", BACKENDS)
def test_pickled_weights_are_read_but_never_run(demo_model, tmp_path, backend):
    folder = marian(demo_model, tmp_path / "model")
    expected = expected_scores(folder)
    weights = transformers.MarianMTModel.from_pretrained(folder).state_dict()
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert scores_of(context_of(folder, backend=backend).forward()) == expected

    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"trap": Trap()}, folder / "pytorch_model.bin")
    with pytest.raises(api.StapleError):
        context_of(folder, backend=backend).forward()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_missing_weights_are_an_error(demo_model, tmp_path, backend):
    folder = marian(demo_model, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"decoder_layers": 2}))
    with pytest.raises(api.StapleError, match=r"not a whole.*lacks.*decoder\.layers\.1"):
        context_of(folder, backend=backend).forward()


def test_a_models_own_code_is_not_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = ["AutoConfig", "AutoTokenizer", "AutoModelForSeq2SeqLM"]
    config = {"is_encoder_decoder": True, "auto_map": dict.fromkeys(classes, "own.Own")}
    (tmp_path / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(api.StapleError, match="transformers cannot open"):
        context_of(tmp_path).forward()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_marian_reads_its_target_tag(demo_model, tmp_path, backend):
    folder = marian(demo_model, tmp_path / "model", tags=[">>pob<<", ">>hun<<"])
    for settings, tag in [({"lang": "hu"}, ">>hun<<"), ({"target_tag": "pob"}, ">>pob<<")]:
        model = context_of(folder, backend=backend, **settings).forward()
        assert scores_of(model) == expected_scores(folder, f"{tag} {SOURCE}")
    with pytest.raises(api.StapleError, match="needs a target language"):
        context_of(folder, backend=backend).forward()


def test_an_activation_that_we_lack_goes_to_transformers(demo_model, tmp_path):
    folder = marian(demo_model, tmp_path / "model", activation_function="gelu_new")
    assert api.Registry().backend_for(str(folder)).name == "transformers"
    assert scores_of(context_of(folder).forward()) == expected_scores(folder)
    with pytest.raises(api.StapleError, match="give --backend transformers"):
        context_of(folder, backend="native").forward()


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory, demo_model):
    """Folders of M2M-100, NLLB and mBART, with their real tokenizers and language tags."""
    root = tmp_path_factory.mktemp("multilingual")
    spm = root / "pieces" / "sentencepiece.bpe.model"
    spm.parent.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([SOURCE, *TARGETS]),
        model_prefix=spm.with_suffix(""),
        model_type="bpe",
        vocab_size=60,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(str(spm)).id_to_piece(list(range(3, 60)))
    ids = {piece: i for i, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    (root / "vocab.json").write_text(json.dumps(ids))
    nllb = {"extra_special_tokens": FAIRSEQ_LANGUAGE_CODES}
    tokenizers = {
        "m2m": transformers.M2M100Tokenizer(str(root / "vocab.json"), str(spm)),
        "nllb": transformers.NllbTokenizer.from_pretrained(spm.parent, **nllb),
        "legacy": transformers.NllbTokenizer.from_pretrained(
            spm.parent, legacy_behaviour=True, **nllb
        ),
        "mbart": transformers.MBart50Tokenizer(vocab=[(piece, -1.0) for piece in ids]),
    }
    for name, tokenizer in tokenizers.items():
        assert tokenizer.unk_token_id not in tokenizer(SOURCE).input_ids
        size = len(ids) + 210
        kind = "MBart" if name == "mbart" else "M2M100"
        config = getattr(transformers, f"{kind}Config")(
            vocab_size=size, decoder_start_token_id=2, **SHAPE
        )
        model = getattr(transformers, f"{kind}ForConditionalGeneration")(config)
        save_random(model, tokenizer, root / name)
    return root


@pytest.mark.parametrize(
    ("name", "backend", "english", "portuguese"),
    [
        *(("m2m", backend, "en", "pt") for backend in BACKENDS),
        *(("nllb", backend, "eng_Latn", "por_Latn") for backend in BACKENDS),
        ("mbart", None, "en_XX", "pt_XX"),
    ],
)
def test_multilingual_scores_in_both_directions(multilingual, name, backend, english, portuguese):
    folder = multilingual / name
    context = context_of(folder, reverse_model=folder, lang="pt", backend=backend)
    forward = expected_scores(folder, unscored=1, src_lang=english, tgt_lang=portuguese)
    assert scores_of(context.forward()) == forward
    back = expected_scores(folder, TARGETS[0], [SOURCE], 1, src_lang=portuguese, tgt_lang=english)
    assert scores_of(context.reverse(), TARGETS[0], [SOURCE]) == back


def test_nllb_may_have_its_source_tag_last(multilingual):
    folder = multilingual / "legacy"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ours = context_of(folder, lang="pt").forward().tokenizer
    assert ours.encode_source(SOURCE) == tokenizer(SOURCE).input_ids
    assert tokenizer.convert_ids_to_tokens(ours.decoder_start) == ["</s>", "por_Latn"]


@pytest.mark.parametrize("name", ["m2m", "nllb"])
def test_multilingual_lists_hold_no_tags(multilingual, name):
    context = context_of(multilingual / name, lang="pt")
    assert context.registry.backend_for(context.models[0]).name == "native"
    [found] = api.generate([SOURCE], context, nbest=30)
    assert len(found) > 10
    assert not any("_" in text or "<" in text for text in found.texts)
    [one_token] = context.forward().score([SOURCE], [["eu"]])
    assert one_token.length.tolist() == [2]


def test_multilingual_models_must_be_told_their_languages(multilingual):
    folder = multilingual / "nllb"
    with pytest.raises(api.StapleError, match="needs a target language"):
        context_of(folder).forward()
    with pytest.raises(api.StapleError, match="zho_Hans zho_Hant"):
        context_of(folder, lang="zh").forward()
    with pytest.raises(api.StapleError, match="must be told what it reads"):
        context_of((), reverse_model=folder).reverse()
    assert context_of((), reverse_model=folder, lang="zh", target_tag="zho_Hant").reverse()


def test_both_back_ends_give_the_same_list(demo_model):
    ours, theirs = (
        next(api.generate([SOURCE], context_of(demo_model, backend=backend), nbest=20))
        for backend in BACKENDS
    )
    assert theirs.texts[:5] == ours.texts[:5]
    assert theirs.logprob[:5] == pytest.approx(ours.logprob[:5], abs=1e-3)
    assert theirs.length[:5].tolist() == ours.length[:5].tolist()


def test_text_that_never_ends_is_no_candidate(demo_model, tmp_path):
    folder = marian(demo_model, tmp_path / "model", forced_eos_token_id=0)
    model = transformers.MarianMTModel.from_pretrained(folder)
    model.final_logits_bias[0, 0] = -50
    model.save_pretrained(folder)
    [found] = api.generate(["hi"], context_of(folder, backend="transformers"), nbest=4)
    assert found.flags == ("no candidate",)


def test_an_ensemble_averages_probabilities_token_by_token(demo_model, tmp_path):
    folders = [demo_model, marian(demo_model, tmp_path / "model")]
    batch = transformers.AutoTokenizer.from_pretrained(demo_model)(
        SOURCE, text_target=TARGETS[0], return_tensors="pt"
    )
    models = [transformers.MarianMTModel.from_pretrained(f, dtype=torch.float32) for f in folders]
    mean = sum(model(**batch).logits[0].softmax(-1) for model in models) / 2
    expected = mean.gather(1, batch["labels"].T).log().sum().item()
    assert scores_of(context_of(folders).forward())[0] == pytest.approx(expected, abs=1e-3)
    with pytest.raises(api.StapleError, match="pool their lists"):
        context_of(folders, backend="transformers").forward()


def test_other_vocabularies_or_splitters_make_no_ensemble(demo_model, tmp_path):
    other_ids = marian(demo_model, tmp_path / "ids", separate=True)
    other_rules = marian(demo_model, tmp_path / "rules")
    shutil.copy(Path(__file__).parent / "fairseq_releases/spm.model", other_rules / "source.spm")
    for other in (other_ids, other_rules):
        with pytest.raises(api.StapleError, match=r"different vocabularies.*pool their lists"):
            context_of([demo_model, other]).forward()


@pytest.fixture(scope="module")
def t5():
    try:
        locate("google-t5/t5-small")
    except api.StapleError:
        pytest.skip("needs t5-small from the hub")
    return "google-t5/t5-small"


def test_t5_translates_by_its_hub_name(t5):
    context, source = context_of(t5, lang="de"), "I have two children."
    found, empty, odd = api.generate([source, "", "I ☃ it."], context, nbest=4)
    assert found.texts[0] == "Ich habe zwei Kinder."
    assert not empty
    assert odd.flags == ("unknown to the model: ☃",)
    expected = expected_scores(locate(t5), f"translate English to German: {source}", found.texts)
    assert scores_of(context.forward(), source, found.texts) == expected
    with pytest.raises(api.StapleError, match="the model takes 512"):
        list(api.generate(["word " * 600], context))
    files = {file.name for file in locate(t5).iterdir()}
    assert "model.safetensors" in files
    assert not files & {"pytorch_model.bin", "tf_model.h5", "onnx"}


def test_t5_must_be_told_its_task(t5):
    for lang in (None, "pt"):
        with pytest.raises(api.StapleError, match="knows en to de, en to fr, en to ro"):
            context_of(t5, lang=lang).forward()
    context = context_of(t5, target_tag="translate English to French:")
    assert next(api.generate(["I am here."], context, nbest=1)).texts == ("Je suis ici.",)


@pytest.mark.parametrize("name", ["tests/no-model", "checkpoint_best.pt", "./model", "a/b/c"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, monkeypatch, examples):
    monkeypatch.chdir(examples.parent)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(api.StapleError, match="no such model folder"):
        context_of(name).forward()
