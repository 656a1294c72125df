"""Output files that appear whole or not at all."""

import contextlib
import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from staple_core.errors import StapleError


@contextlib.contextmanager
def open_output(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream to `path` (`-` for standard output), gzipped if its name ends in `.gz`."""
    name = os.fspath(path)
    try:
        with _destination(name) as file:
            if name.lower().endswith(".gz"):
                # No name or time in the header, so that equal contents make equal files.
                with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        place = "standard output" if name == "-" else name
        raise StapleError(f"cannot write {place}: {str(error.strerror).lower()}") from error


def refuse_to_overwrite(
    output: str | os.PathLike[str] | None, inputs: Iterable[str | os.PathLike[str] | None]
) -> None:
    """Stop if `output` is one of the inputs, or an existing file in one that is a folder.

    Nor may it hold a reviewer's verdicts.
    """
    if output is None or os.fspath(output) == "-" or not os.path.exists(output):
        return
    target = Path(output).resolve()
    for path in inputs:
        if path is not None and os.fspath(path) == "-":
            path = "/dev/stdin"  # which `< FILE` may have made the output
        if path is not None and os.path.exists(path):
            is_same = target.samefile(path) and not target.is_char_device()
            if is_same or target.parent.samefile(path):
                raise StapleError(f"{output} is an input of this command; choose another output")
    _protect_verdicts(output)


def _protect_verdicts(path: str | os.PathLike[str]) -> None:
    if os.path.isfile(path):
        from staple_core.formats.verdicts import protect_verdicts

        protect_verdicts(path)


@contextlib.contextmanager
def _destination(name: str) -> Iterator[BinaryIO]:
    if name == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif os.path.exists(name) and not os.path.isfile(name):
        with open(name, "wb") as device:
            yield device
    else:
        target = Path(name).resolve()
        draft = target.with_name(f".{target.name[:50]}.{os.getpid()}.{id(target)}.part")
        _protect_verdicts(name)
        try:
            with draft.open("wb") as file:
                yield file
            # A reviewer may have saved the file in the meantime.
            _protect_verdicts(name)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
