"""The search against brute force, on random tiny models whose every sentence can be listed."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from staple_core import Prompt
from staple_core.nmt.checkpoint import Architecture, Checkpoint, sinusoids
from staple_core.nmt.compiled import kth_largest
from staple_core.nmt.cpu import loops
from staple_core.nmt.cpu.kernels import CpuKernels
from staple_core.nmt.cpu.linear import Int8Linear
from staple_core.nmt.policy import policy_for
from staple_core.nmt.ragged import Ragged
from staple_core.nmt.search import search
from staple_core.nmt.tokenizer import Tokenizer, Vocabulary
from staple_core.nmt.torch_kernels import TorchKernels, to_tensors
from staple_core.nmt.tree import Decoder, prefix_tree
from staple_core.nmt.tree_translator import TreeTranslator

WORDS = ["a", "b", "c", "d"]
WIDTH, LONGEST = 16, 4


def tiny_checkpoint(seed, norm_first=False, activation="relu", decoder_start=(0,)):
    random = np.random.default_rng(seed)
    ids = {"</s>": 0, "<unk>": 1} | {f"▁{word}": 2 + at for at, word in enumerate(WORDS)}
    vocabulary = Vocabulary(lambda text: [f"▁{word}" for word in text.split()], ids, 1, 0)
    shapes = {"output": (len(ids), WIDTH)}
    weights = {}
    for stack, positions in (("encoder", 8), ("decoder", LONGEST + len(decoder_start))):
        weights[f"{stack}.embed_tokens.weight"] = random.normal(size=(len(ids), WIDTH))
        weights[f"{stack}.embed_positions.weight"] = sinusoids(range(positions), WIDTH, WIDTH // 2)
        shapes[f"{stack}.layer_norm"] = (WIDTH,)
        widths = {"self_attn.qkv_proj": 3, "encoder_attn.kv_proj": 2, "encoder_attn.q_proj": 1}
        widths |= dict.fromkeys(["self_attn.out_proj", "encoder_attn.out_proj", "fc1", "fc2"], 1)
        shapes |= {f"{stack}.layers.0.{name}": (n * WIDTH, WIDTH) for name, n in widths.items()}
        for block in ("self_attn", "encoder_attn", "final"):
            shapes[f"{stack}.layers.0.{block}_layer_norm"] = (WIDTH,)
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.3, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    return Checkpoint(
        Architecture(WIDTH, 1, 1, 2, 2, activation, norm_first),
        {name: array.astype(np.float32) for name, array in weights.items()},
        Tokenizer(vocabulary, vocabulary, decoder_start, banned=[1]),
    )


def on_cpu(checkpoint):
    return TreeTranslator([checkpoint], [CpuKernels(checkpoint, int8=False)], threads=1)


def on_torch(checkpoint):
    kernels = TorchKernels(checkpoint.architecture, to_tensors(checkpoint.weights, "cpu"))
    return TreeTranslator([checkpoint], [kernels], threads=1)


SENTENCES = [
    " ".join(words)
    for length in range(1, LONGEST + 1)
    for words in itertools.product(WORDS, repeat=length)
]
models = st.builds(
    tiny_checkpoint,
    st.integers(0, 10**6),
    st.booleans(),
    st.sampled_from(["relu", "swish", "gelu"]),
    st.sampled_from([(0,), (0, 1)]),
)
sources = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3)


@settings(max_examples=25)
@given(models, sources, st.integers(1, 60))
def test_without_its_shortcuts_the_search_is_exact(checkpoint, texts, nbest):
    model = on_cpu(checkpoint)
    exact = policy_for(nbest)._replace(foresight=0.0, toll=0.0, width=999, waiting=999)
    decoder = Decoder(model.models)
    decoder.begin(Ragged.of([model.tokenizer.encode_source(text) for text in texts]), room=1)
    found = search(decoder, model.tokenizer, exact, checkpoint.positions("decoder"), False)
    for owner, scores in enumerate(model.score(texts, [SENTENCES] * len(texts))):
        best = np.sort(scores.logprob)[::-1][:nbest]
        assert found.scores[found.owners == owner] == pytest.approx(best, abs=1e-4)


@settings(max_examples=25)
@given(models, sources, st.integers(1, 400))
def test_lists_are_full_and_their_scores_are_the_models(checkpoint, texts, nbest):
    model = on_cpu(checkpoint)
    lists = list(model.generate(map(Prompt.of, texts), nbest))
    for found, scores in zip(lists, model.score(texts, [c.texts for c in lists]), strict=True):
        assert len(found) >= min(nbest, len(SENTENCES)) * 0.9
        assert len(found) <= nbest and set(found.texts) <= set(SENTENCES)
        assert found.logprob == pytest.approx(scores.logprob, abs=1e-4)
        assert found.length.tolist() == scores.length.tolist()


@settings(max_examples=15)
@given(models, sources, st.integers(1, 30))
def test_torch_kernels_give_what_the_cpu_kernels_give(checkpoint, texts, nbest):
    ours, theirs = (
        list(make(checkpoint).generate(map(Prompt.of, texts), nbest)) for make in (on_cpu, on_torch)
    )
    for one, other in zip(ours, theirs, strict=True):
        assert one.logprob == pytest.approx(other.logprob, abs=1e-3)


targets = st.lists(st.integers(1, 3), max_size=4).map(lambda tokens: [*tokens, 0])


@given(st.lists(st.lists(targets, min_size=1, max_size=6), min_size=1, max_size=3))
def test_a_tree_has_each_prefix_once(groups):
    nodes, flat, predictors = prefix_tree(groups, [9])

    def prefix(node):
        return () if node < 0 else (*prefix(nodes.parents[node]), nodes.tokens[node])

    wanted = [
        (owner, (9, *target[:at]))
        for owner, group in enumerate(groups)
        for target in group
        for at in range(len(target))
    ]
    assert [(nodes.owners[node], prefix(node)) for node in predictors] == wanted
    assert len(nodes.tokens) == len(set(wanted)) and len(flat.tokens) == len(wanted)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=30), st.data())
def test_kth_largest(values, data):
    k = data.draw(st.integers(1, len(values)))
    assert kth_largest(np.array(values, np.float32), len(values), k) == sorted(values)[-k]


@given(st.integers(0, 99), st.integers(1, 700), st.integers(1, 40), st.floats(-9, 0))
def test_pick_takes_the_best_above_the_floor(seed, size, most, floor):
    table = np.random.default_rng(seed).uniform(-10, 0, (3, size + 1)).astype(np.float32)
    floors = np.full(3, floor, np.float32)
    rows, tokens, values = loops.pick(table.copy(), floors, 5.0, most, np.zeros(1, np.int32))
    assert (table[rows, tokens] == values).all()
    for number, row in enumerate(table[:, 1:]):
        wanted = np.sort(row[row >= max(floors[0], row.max() - 5)])[-most:]
        assert np.sort(values[rows == number]).tolist() == wanted.tolist()


def test_int8_products_do_not_overflow():
    weight = np.ones((8, 64), np.float32)
    x = np.ones((2, 64), np.float32)
    x[:, 0] = 0
    y = Int8Linear(weight, np.zeros(8, np.float32))(x, loops.NONE)
    assert y == pytest.approx(x @ weight.T, rel=0.01)
