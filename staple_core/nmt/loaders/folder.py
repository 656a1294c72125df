"""The files of a Hugging Face model, in a folder or on the hub."""

import contextlib
import functools
import io
import json
import re
import sys
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from staple_core.errors import StapleError, require

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_TOKENIZER_FILES = ["*.json", "*.spm", "*.model", "merges.txt", "vocab.txt"]
_SAFE_WEIGHTS = ["model.safetensors", "model-*.safetensors"]
_snapshots: dict[str, Path] = {}


def locate(model: str) -> Path:
    """A model's file or folder; for a hub name, its copy in the hub's cache."""
    if not _is_on_hub(model):
        return Path(model).expanduser()
    folder = _download(model, *_TOKENIZER_FILES, *_SAFE_WEIGHTS)
    return folder if any(folder.glob("*.safetensors")) else _download(model, "pytorch_model*.bin")


def companions(model: str) -> list[Path]:
    """What was read to open a model: its revision on the hub, or a checkpoint and vocabulary."""
    path = Path(model).expanduser()
    if path.is_file():
        patterns = ("dict.*.txt", "*.model", "*.spm")
        return [path, *sorted(file for each in patterns for file in path.parent.glob(each))]
    return [_snapshots.get(model, path)]


def _is_on_hub(model: str) -> bool:
    path = Path(model).expanduser()
    if path.exists():
        return False
    # A name inside a folder that exists is a mistyped path, and is not sent to the hub.
    is_path = path.suffix == ".pt" or ("/" in model and path.parent.exists())
    if is_path or not _HUB_NAME.fullmatch(model):
        raise StapleError(f"{model}: no such model folder or checkpoint")
    return True


@functools.cache
def _download(model: str, *patterns: str) -> Path:
    hub = require("huggingface_hub", "nmt")
    # The hub draws its progress bars even into a log.
    bars = sys.stderr if sys.stderr.isatty() else io.StringIO()
    try:
        with contextlib.redirect_stderr(bars):
            folder = hub.snapshot_download(model, allow_patterns=[*patterns], ignore_patterns="*/*")
    except Exception as error:  # The hub's errors derive from those of its HTTP library.
        raise StapleError(
            f"{model} is no folder, and the hub did not give it: {first_line(error)}"
        ) from error
    _snapshots[model] = Path(folder)
    return _snapshots[model]


def first_line(error: Exception) -> str:
    """The gist of another library's error."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError:
        raise StapleError(f"{file.parent} is not a whole model: it has no {file.name}") from None
    except (ValueError, TypeError) as error:
        raise StapleError(f"{file} is damaged: {error}") from None


def read_config(model: str) -> dict[str, Any]:
    """A model's config.json, or nothing if it has none. No weights are downloaded for it."""
    folder = _download(model, "config.json") if _is_on_hub(model) else locate(model)
    file = folder / "config.json"
    return read_json(file) if file.is_file() else {}


def read_weights(folder: Path) -> dict[str, NDArray[Any]]:
    """All tensors of a folder, without running pickled code."""
    files = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    if not files:
        raise StapleError(f"{folder} has no weights: no model.safetensors or pytorch_model.bin")
    weights: dict[str, NDArray[Any]] = {}
    for file in files:
        try:
            weights |= _read_tensors(file)
        except StapleError:
            raise
        except Exception as error:  # safetensors, pickle and torch each have their own.
            raise StapleError(
                f"{file} is damaged, or holds more than weights ({type(error).__name__})"
            ) from error
    return weights


def _read_tensors(file: Path) -> dict[str, NDArray[Any]]:
    if file.suffix == ".bin":
        tensors = require("torch", "nmt").load(file, map_location="cpu", weights_only=True)
    else:
        with require("safetensors", "nmt").safe_open(file, "numpy") as stored:
            names = stored.keys()
            # NumPy has no bfloat16, and torch takes a second to import.
            if all(stored.get_slice(name).get_dtype() != "BF16" for name in names):
                return {name: stored.get_tensor(name) for name in names}
        tensors = require("safetensors.torch", "nmt").load_file(file)
    return {name: tensor.float().numpy() for name, tensor in tensors.items()}
