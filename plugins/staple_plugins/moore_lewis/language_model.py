"""Open or estimate n-gram language models, and query them through KenLM."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from staple_core import Column, Context, Source, StapleError, require
from staple_plugins.corpus import made_once
from staple_plugins.moore_lewis.kneser_ney import estimate


def is_model_file(path: Path) -> bool:
    """Whether the file is a KenLM binary or in the ARPA format, rather than text."""
    start = next(Source(path).blocks(), b"") if path.is_file() else b""
    return start.startswith(b"mmap lm ") or b"\\data\\" in start[:4096]


def open_model(path: Path) -> Any:
    return _open_model(path.absolute(), path.stat().st_mtime_ns)


def estimated_model(text: bytes, order: int, context: Context) -> Any:
    require("kenlm", "lm")
    with made_once(context, ".arpa", text, order, lambda: estimate(text, order)) as file:
        return open_model(file)


def log_probabilities(model: Any, lines: Sequence[bytes]) -> Column:
    """Of each line with its end, in nats."""
    return np.fromiter(map(model.score, lines), np.float64, len(lines)) * math.log(10)


@functools.lru_cache(maxsize=4)
def _open_model(path: Path, version: int) -> Any:
    kenlm = require("kenlm", "lm")
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except (OSError, UnicodeDecodeError) as error:
        reason = str(error.__cause__ or error).splitlines()[-1][:300]
        raise StapleError(f"{path}: KenLM cannot read this model: {reason}") from None
