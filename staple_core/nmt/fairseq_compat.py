"""Import fairseq 0.12.2, which predates the Python and the torch that we run on."""

import argparse
import dataclasses
import functools
import importlib
import warnings
from types import ModuleType
from typing import Any
from unittest import mock

from staple_core.errors import StapleError, require

_dataclass: Any = dataclasses.dataclass


@functools.cache
def import_fairseq() -> ModuleType:
    """fairseq, ready to train and to generate."""
    require("torch", "nmt").serialization.add_safe_globals([argparse.Namespace])
    try:
        with (
            mock.patch("dataclasses.dataclass", _hashable_dataclass),
            mock.patch("logging.basicConfig"),  # It would turn on every library's log.
            warnings.catch_warnings(action="ignore"),
        ):
            fairseq = importlib.import_module("fairseq")
    except ModuleNotFoundError as error:
        raise StapleError(
            f"{error.name} is not installed; in staple's folder, run: make fairseq"
        ) from error
    # That path calls a private function of torch 1.12.
    layer = fairseq.modules.transformer_layer.TransformerEncoderLayerBase
    layer.can_use_fastpath = property(lambda _: False, lambda _, value: None)
    return fairseq


def _hashable_dataclass(cls: type | None = None, /, **options: Any) -> Any:
    """fairseq's configurations are each other's defaults, which Python 3.11 wants hashable."""
    if cls is None:
        return functools.partial(_hashable_dataclass, **options)
    made = _dataclass(cls, **options)
    if made.__module__.startswith("fairseq."):
        made.__hash__ = object.__hash__
    return made
