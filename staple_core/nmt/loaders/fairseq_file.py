"""A checkpoint that fairseq wrote, read without fairseq and without running its pickle."""

import argparse
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from staple_core.errors import StapleError, require

_USUAL_NAMES = ("checkpoint_best.pt", "model.pt")
_STATISTICS = [
    *(f"fairseq.meters.{kind}Meter" for kind in ("Average", "Time", "Stopwatch")),
    *("numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar", "numpy.dtype"),
]
"""What the training's statistics are made of. They are not needed, and so not built."""


@attrs.frozen(eq=False)
class FairseqFile:
    path: Path
    state: dict[str, Any]
    """All that the file holds."""
    settings: Mapping[str, Any]
    """Those of the task and of the model, under the names of `fairseq-train`'s options."""

    @property
    def tensors(self) -> dict[str, Any]:
        return dict(self.state["model"])


def find_checkpoint(model: str) -> Path | None:
    """The file that `model` names, or the best checkpoint in that folder; None if it has none."""
    path = Path(model).expanduser()
    if path.is_file():
        return path if path.suffix == ".pt" else None
    found = [] if (path / "config.json").exists() else sorted(path.glob("*.pt"))
    usual = [file for file in found if file.name in _USUAL_NAMES]
    if len(found) > 1 and not usual:
        raise StapleError(f"{model} has several checkpoints; name one, as in -m {found[-1]}")
    return next(iter(usual or found), None)


def read_checkpoint(model: str) -> FairseqFile:
    path = find_checkpoint(model)
    if path is None:
        raise StapleError(f"{model} is no fairseq checkpoint: a .pt file, or a folder with one")
    torch = require("torch", "nmt")
    stand_ins = [(type("Unread", (_Unread,), {}), name) for name in _STATISTICS]
    torch.serialization.add_safe_globals([argparse.Namespace])
    try:
        with torch.serialization.safe_globals(stand_ins):
            # Mapped, the optimiser's state, which is most of the file, is never read.
            state = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        return FairseqFile(path, state, _settings(state))
    except pickle.UnpicklingError as error:
        raise StapleError(
            f"{path} is damaged, or holds objects that only running its code could build"
        ) from error
    except Exception as error:  # A cut-off or foreign file fails in many ways.
        raise StapleError(f"{path} is damaged, or is not a checkpoint of fairseq") from error


class _Unread:
    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def _settings(state: Mapping[str, Any]) -> dict[str, Any]:
    """Up to 0.10 they are in `args`, and later in `cfg`."""
    if state.get("args") is not None:
        return {"task": "translation", **vars(state["args"])}
    task, model = (
        vars(part) if isinstance(part, argparse.Namespace) else part
        for part in (state["cfg"]["task"], state["cfg"]["model"])
    )
    return {"task": task.get("_name"), "arch": model.get("_name"), **model, **task}
