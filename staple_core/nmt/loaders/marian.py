"""Marian models in Hugging Face's layout, such as OPUS-MT's."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from staple_core.errors import StapleError
from staple_core.nmt.checkpoint import Activation, Architecture, Checkpoint, fuse, sinusoids
from staple_core.nmt.loaders.complete import complete
from staple_core.nmt.loaders.folder import locate, read_config, read_json, read_weights
from staple_core.nmt.loaders.tags import choose_tag
from staple_core.nmt.ragged import Floats
from staple_core.nmt.tokenizer import Tokenizer, Vocabulary, sentencepiece_splitter

ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
}
_TAG = re.compile(r">>.+<<")


def accepts(model: str) -> bool:
    config = read_config(model)
    activation = config.get("activation_function", "gelu")
    return config.get("model_type") == "marian" and activation in ACTIVATIONS


def load(model: str, lang: str | None = None, target_tag: str | None = None) -> Checkpoint:
    folder, config = locate(model), read_config(model)
    try:
        tokenizer, width = load_tokenizer(model, lang, target_tag), config["d_model"]
        positions = sinusoids(range(config["max_position_embeddings"]), width, width // 2)
        weights = weights_of(folder, config, positions)
        return complete(Checkpoint(architecture_of(config), weights, tokenizer))
    except KeyError as error:
        raise StapleError(f"{model} is not a whole Marian model: it lacks {error}") from None


def architecture_of(config: Mapping[str, Any]) -> Architecture:
    return Architecture(
        config["d_model"],
        config["encoder_layers"],
        config["decoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_attention_heads"],
        ACTIVATIONS[config.get("activation_function", "gelu")],
        embedding_scale=math.sqrt(config["d_model"]) if config.get("scale_embedding") else 1.0,
    )


def weights_of(folder: Path, config: Mapping[str, Any], positions: Floats) -> dict[str, Any]:
    """The weights in a folder. `positions` is the table to use if none is stored."""
    stored = {name.removeprefix("model."): array for name, array in read_weights(folder).items()}
    weights = fuse({name: array for name, array in stored.items() if ".layer" in name})

    def first_of(*names: str) -> Any:
        """Tied weights are stored under just one of their names."""
        return stored[next((name for name in names if name in stored), names[0])]

    encoder, decoder = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
    if config.get("share_encoder_decoder_embeddings", True):
        shared = first_of("shared.weight", encoder, decoder, "lm_head.weight")
        weights[encoder] = weights[decoder] = shared
    else:
        weights[encoder], weights[decoder] = stored[encoder], first_of(decoder, "lm_head.weight")
    is_tied = config.get("tie_word_embeddings", True)
    weights["output.weight"] = weights[decoder] if is_tied else stored["lm_head.weight"]
    no_bias = np.zeros(len(weights["output.weight"]), np.float32)
    weights["output.bias"] = stored.get("final_logits_bias", no_bias).reshape(-1)
    for name in ("encoder.embed_positions.weight", "decoder.embed_positions.weight"):
        weights[name] = stored.get(name, positions)
    return weights


def load_tokenizer(model: str, lang: str | None, target_tag: str | None) -> Tokenizer:
    folder, config = locate(model), read_config(model)
    source_ids = read_json(folder / "vocab.json")
    separate = folder / "target_vocab.json"
    target_ids = read_json(separate) if separate.is_file() else source_ids
    source, target = (
        Vocabulary(sentencepiece_splitter(folder / file), ids, ids["<unk>"], ids["</s>"])
        for file, ids in (("source.spm", source_ids), ("target.spm", target_ids))
    )
    tag = choose_tag(model, list(filter(_TAG.fullmatch, source_ids)), lang, target_tag)
    banned = [
        token
        for piece, token in target_ids.items()
        if piece in ("<unk>", "<pad>", "<s>") or _TAG.fullmatch(piece)
    ]
    source_start = [source_ids[tag]] if tag else []
    return Tokenizer(source, target, [config["decoder_start_token_id"]], banned, source_start)
