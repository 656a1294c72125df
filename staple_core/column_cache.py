"""Measure each candidate once: in memory during an experiment, and on disk across commands."""

import contextlib
import hashlib
import os
import shutil
import sys
import time
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from staple_core.cache import cache_folder
from staple_core.candidates import Candidates, Column, gaps_like
from staple_core.context import Context
from staple_core.errors import StapleError
from staple_core.formats.output import open_output
from staple_core.prompt import Prompt
from staple_core.step import Step

FOLDER = "columns-1"
DAYS_KEPT = 30
"""Columns that no command has opened for so long are deleted."""


@attrs.frozen
class _Measured:
    """The columns of all the texts that were measured for one prompt."""

    texts: tuple[str, ...]
    columns: Mapping[str, Column]

    def lacks(self, candidates: Candidates) -> Candidates:
        known = set(self.texts)
        return candidates.keep(np.array([text not in known for text in candidates.texts], bool))

    def __add__(self, other: "_Measured") -> "_Measured":
        columns = {}
        for name in {**self.columns, **other.columns}:
            parts = [side.columns.get(name) for side in (self, other)]
            # A column of texts that has only gaps on one side looks like numbers there.
            like = max((x for x in parts if x is not None), key=lambda x: x.dtype == object)
            columns[name] = np.concatenate(
                [
                    gaps_like(like, len(side.texts)) if x is None or x.dtype != like.dtype else x
                    for side, x in zip((self, other), parts, strict=True)
                ]
            )
        return _Measured(self.texts + other.texts, columns)

    def of(self, texts: tuple[str, ...]) -> Mapping[str, Column]:
        if texts == self.texts:
            return self.columns
        row_of = dict(zip(self.texts, range(len(self.texts)), strict=True))
        rows = np.fromiter(map(row_of.__getitem__, texts), np.intp, len(texts))
        return {name: values[rows] for name, values in self.columns.items()}


class _File(msgspec.Struct):
    texts: tuple[str, ...]
    columns: dict[str, bytes | list[str | None]]


class ColumnCache:
    """What one step has measured, under the `identity` of all that its results depend on.

    On disk there is a file per prompt, replaced whole, so processes need no lock: at worst one
    of them measures a text again. A file that cannot be read or written is simply not there.
    """

    def __init__(self, identity: str, *, on_disk: bool, in_memory: bool = False) -> None:
        self._folder = cache_folder() / FOLDER / identity if on_disk else None
        self._memory: dict[Prompt, _Measured] | None = {} if in_memory else None
        self.seconds = 0.0
        """The time that the step itself took, for `rows` candidates."""
        self.rows = 0
        if self._folder is not None:
            _prune_beside(self._folder)

    def measure(
        self, step: Step, batch: Sequence[Candidates]
    ) -> Sequence[Mapping[str, ArrayLike]] | None:
        """What `step.measure(batch)` gives, asking the step only about new texts."""
        known = {index: self._get(candidates.prompt) for index, candidates in enumerate(batch)}
        found = {index: entry for index, entry in known.items() if entry is not None}
        asked = dict(enumerate(batch))
        for index, entry in found.items():
            asked[index] = entry.lacks(batch[index])
            if not asked[index]:
                del asked[index]
        start = time.perf_counter()
        results = step.measure(list(asked.values())) if asked else []
        self.seconds += time.perf_counter() - start
        self.rows += sum(map(len, asked.values()))
        if results is None:
            return None
        for (index, part), columns in zip(asked.items(), results, strict=True):
            new = _Measured(part.texts, _checked(part, columns))
            found[index] = found[index] + new if index in found and found[index].texts else new
            if part:
                self._put(part.prompt, found[index])
        return [found[index].of(candidates.texts) for index, candidates in enumerate(batch)]

    def forget(self) -> None:
        """Free the memory of prompts that will not come again."""
        if self._memory:
            self._memory.clear()

    def _get(self, prompt: Prompt) -> _Measured | None:
        if self._memory is not None and prompt in self._memory:
            return self._memory[prompt]
        if self._folder is None:
            return None
        try:
            packed = _path(self._folder, prompt).read_bytes()
            file = msgspec.msgpack.decode(zlib.decompress(packed), type=_File)
        except (OSError, zlib.error, msgspec.DecodeError):
            return None
        columns = {
            name: np.frombuffer(data, "<f8") if isinstance(data, bytes) else np.array(data, object)
            for name, data in file.columns.items()
        }
        return _Measured(file.texts, columns)

    def _put(self, prompt: Prompt, entry: _Measured) -> None:
        if self._memory is not None:
            self._memory[prompt] = entry
        if self._folder is not None:
            columns = {
                name: list(values) if values.dtype == object else values.astype("<f8").tobytes()
                for name, values in entry.columns.items()
            }
            data = msgspec.msgpack.encode(_File(entry.texts, columns), enc_hook=str)
            path = _path(self._folder, prompt)
            with contextlib.suppress(OSError, StapleError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with open_output(path) as file:
                    file.write(zlib.compress(data, 1))


def identity_of(step: Step, context: Context) -> str:
    """A name that changes with anything that the step's `measure` may depend on."""
    source = getattr(sys.modules.get(type(step).__module__), "__file__", None)
    needs = set(step.needs_context)
    may_read_train = "train" in needs or not (step.state or needs)
    parts = [
        [step.name, step.version, _stamp(source)],
        {name: _stamp(value) for name, value in step.measure_settings.items()},
        step.state,
        _stamp([*context.models, context.reverse_model]),
        [context.lang, context.target_tag, context.precision, context.device, context.backend],
        [_stamp(context.train), context.held_out] if may_read_train and context.train else None,
    ]
    return _digest(parts)


def _stamp(value: Any) -> Any:
    """A value, with the size and date of any file or folder that it names."""
    if isinstance(value, tuple | list | set | frozenset):
        items = value if isinstance(value, tuple | list) else sorted(value, key=repr)
        return [_stamp(item) for item in items]
    if not isinstance(value, str | Path) or not os.path.exists(value):
        return value
    path = Path(value).resolve()
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _digest(value: Any) -> str:
    def plain(other: Any) -> Any:
        return other.tolist() if isinstance(other, np.ndarray | np.generic) else repr(other)

    return hashlib.sha256(msgspec.msgpack.encode(value, enc_hook=plain)).hexdigest()[:32]


def _prune_beside(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        for other in folder.parent.iterdir():
            if other.stat().st_mtime < time.time() - DAYS_KEPT * 86_400:
                shutil.rmtree(other)


def _path(folder: Path, prompt: Prompt) -> Path:
    name = _digest(prompt)
    return folder / name[:2] / name[2:]


def _checked(candidates: Candidates, columns: Mapping[str, ArrayLike]) -> dict[str, Column]:
    """The columns as `Candidates` holds them, each set under a name that keeps the rows' order."""
    return {
        name: candidates.with_column("measured", values)["measured"]
        for name, values in columns.items()
    }
