"""Pad a trained Marian model to a real size, leaving its output as it is.

    python benchmarks/padded_models.py ../shared/models/en-hu-tuned opus-mt padded/

Random weights are useless for timing a search, as their flat distributions never end. Here every
added weight is a copy of a trained one: none is zero, and int8 rounds them as it does real ones.

- Width: each state holds the original twice, which layer normalisation does not notice.
- Layers: an added layer computes everything twice, with opposite signs, and so adds nothing.
- Words: an added word has a real word's vector, and a bias that keeps it out of every list.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file

from staple_core.nmt.checkpoint import sinusoids
from staple_core.nmt.loaders.folder import read_json, read_weights

FILLER_PENALTY = 25.0
"""How much less probable an added word is than the one it copies, in nats."""


class Size(NamedTuple):
    layers: int = 6
    feed_forward: int = 2048
    words: int = 0
    """The vocabulary is left as it is if it has as many."""


SIZES = {"paper": Size(), "opus-mt": Size(words=58_000)}


def pad_model(model: Path, size: Size, output: Path) -> Path:
    """Write `model` at twice its width (512 for the shared models) and at `size`."""
    config, ids = read_json(model / "config.json"), read_json(model / "vocab.json")
    stored = {name: array.astype(np.float32) for name, array in read_weights(model).items()}
    old_pad, width = config["pad_token_id"], config["d_model"]
    pad = max(size.words - 1, old_pad)
    if old_pad != len(ids) - 1 or not config["scale_embedding"]:
        raise ValueError("the model needs scaled embeddings, and <pad> as its last word")

    words = np.append(np.arange(pad) % old_pad, old_pad)
    is_filler = words != np.arange(pad + 1)
    is_filler[pad] = False
    weights = {
        # Embeddings are scaled by the root of the width, which doubles.
        "model.shared.weight": np.tile(stored["model.shared.weight"][words], 2) / np.sqrt(2),
        "final_logits_bias": stored["final_logits_bias"][:, words] - FILLER_PENALTY * is_filler,
    }
    positions = sinusoids(range(config["max_position_embeddings"]), width, width // 2)
    for stack in ("encoder", "decoder"):
        weights[f"model.{stack}.embed_positions.weight"] = np.tile(positions, 2)
        weights |= _stack(stored, f"model.{stack}.layers", config[f"{stack}_layers"], size)
        config[f"{stack}_layers"], config[f"{stack}_ffn_dim"] = size.layers, size.feed_forward
        config[f"{stack}_attention_heads"] *= 2
    for part in ("weight", "bias"):  # The tied output layer now sums twice, over smaller weights.
        weights[f"model.decoder.layers.{size.layers - 1}.final_layer_norm.{part}"] /= np.sqrt(2)

    output.mkdir(parents=True, exist_ok=True)
    tensors = {name: np.ascontiguousarray(array, np.float32) for name, array in weights.items()}
    save_file(tensors, output / "model.safetensors", {"format": "pt"})
    del ids["<pad>"]
    ids |= {f"▁filler{token}": token for token in range(old_pad, pad)} | {"<pad>": pad}
    start = {"pad_token_id": pad, "decoder_start_token_id": pad}
    config |= {"d_model": 2 * width, "vocab_size": pad + 1, "decoder_vocab_size": pad + 1}
    tokenizer = read_json(model / "tokenizer_config.json")
    tokenizer.pop("added_tokens_decoder", None)
    files = {
        "config.json": config | start | {"dtype": "float32"},
        "generation_config.json": start | {"eos_token_id": ids["</s>"], "bad_words_ids": [[pad]]},
        "tokenizer_config.json": tokenizer,
        "vocab.json": ids,
    }
    for name, content in files.items():
        (output / name).write_text(json.dumps(content, indent=1))
    for name in ("source.spm", "target.spm"):
        shutil.copyfile(model / name, output / name)
    return output


def _stack(stored: dict, prefix: str, trained: int, size: Size) -> dict:
    weights = {}
    for number in range(size.layers):
        original = f"{prefix}.{number % trained}."
        for name in (name for name in stored if name.startswith(original)):
            part = name.removeprefix(original)
            widened = _widen(part, stored[name], size.feed_forward, is_added=number >= trained)
            weights[f"{prefix}.{number}.{part}"] = widened
    # The stack's last gain and shift move to its new end. Normalising twice changes nothing.
    for part in ("weight", "bias"):
        old, new = (f"{prefix}.{n - 1}.final_layer_norm.{part}" for n in (trained, size.layers))
        weights[old], weights[new] = weights[new], weights[old]
    return weights


def _widen(name: str, array: np.ndarray, feed_forward: int, is_added: bool) -> np.ndarray:
    """One tensor of a layer. Its inputs and outputs each come twice."""
    module, _, part = name.rpartition(".")
    ends_branch = module.endswith(("out_proj", "fc2"))
    if module == "fc1":
        array = array[np.arange(feed_forward // 2) % len(array)]
    if array.ndim == 1:
        if is_added and (ends_branch or module.endswith("layer_norm")):
            array = np.full_like(array, part == "weight")
        return np.tile(array, 2)
    if module == "fc2":
        units = np.arange(feed_forward // 2) % array.shape[1]
        array = (array / np.bincount(units))[:, units]
    second_half = -array if is_added and ends_branch else array
    return np.tile(np.hstack([array, second_half]) / 2, (2, 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    print(pad_model(arguments.model, SIZES[arguments.size], arguments.output))
