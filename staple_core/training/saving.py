"""Write a model as a Hugging Face Marian folder, which appears whole or not at all."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from staple_core.context import Location
from staple_core.errors import StapleError, require
from staple_core.formats import finetuned_on
from staple_core.nmt.checkpoint import FUSED, Checkpoint, Weights
from staple_core.nmt.loaders.folder import read_json


def check_is_free(output: Location) -> None:
    """Fail now, not after training, if a model cannot be put there."""
    folder = Path(output)
    if os.fspath(output) == "-":
        raise StapleError("a model is a folder: give -o its name")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StapleError(f"{output} exists already; remove it, or choose another output")
    if folder.resolve() == Path.cwd() or folder.is_mount():
        raise StapleError(f"give -o a new folder inside {folder.resolve()}")
    with _draft_of(output):
        pass


def save_model(
    model: Checkpoint, like: Path, output: Location, prompt_hashes: Collection[str] = ()
) -> None:
    """Write the model's weights, with the tokenizer and settings of the folder `like`."""
    with _draft_of(output) as draft:
        for file in [*like.glob("*.spm"), *like.glob("*.json")]:
            if not file.name.endswith(".index.json"):
                shutil.copyfile(file, draft / file.name)
        write_tensors(_stored(model.weights, read_json(like / "config.json")), draft)
        if prompt_hashes:
            finetuned_on.write(draft, prompt_hashes)
        draft.rename(Path(output).resolve())


def write_json(file: Path, content: Mapping[str, Any]) -> None:
    file.write_text(json.dumps(content, indent=2) + "\n")


def write_tensors(tensors: Weights, folder: Path) -> None:
    content = require("safetensors.numpy", "nmt").save(tensors, metadata={"format": "pt"})
    (folder / "model.safetensors").write_bytes(content)


def _stored(weights: Weights, config: Mapping[str, Any]) -> Weights:
    """The weights under transformers' names, tied ones once."""
    stored = {"final_logits_bias": weights["output.bias"][None]}
    for name in [name for name in weights if ".layers." in name]:
        fused = next((fused for fused in FUSED if fused in name), "")
        names = [name.replace(fused, part) for part in FUSED[fused]] if fused else [name]
        parts = np.split(weights[name], len(names))
        stored |= {f"model.{each}": part for each, part in zip(names, parts, strict=True)}
    if config.get("share_encoder_decoder_embeddings", True):
        stored["model.shared.weight"] = weights["encoder.embed_tokens.weight"]
    else:
        for name in ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight"):
            stored[f"model.{name}"] = weights[name]
    if not config.get("tie_word_embeddings", True):
        stored["lm_head.weight"] = weights["output.weight"]
    return {name: np.ascontiguousarray(each) for name, each in stored.items()}


@contextlib.contextmanager
def _draft_of(output: Location) -> Iterator[Path]:
    target = Path(output).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".", target.parent) as private:
            draft = Path(private, "model")
            draft.mkdir()
            yield draft
    except OSError as error:
        raise StapleError(f"cannot write {output}: {str(error.strerror).lower()}") from error
