"""Keep finished chunks beside the output until it is whole, so that a stopped run can go on."""

import contextlib
import glob
import logging
import os
import shutil
import struct
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from staple_core.candidates import Candidates, Column
from staple_core.errors import StapleError
from staple_core.execution.outcome import Done
from staple_core.pipeline import StepTrace
from staple_core.prompt import Prompt
from staple_core.references import keys_of
from staple_core.rows import Rows

log = logging.getLogger("staple")

VERSION = 1
_HEADER = struct.Struct("<QI")
"""A record's length and checksum, which tell one that was cut off."""


class _List(msgspec.Struct):
    prompt: Prompt
    texts: tuple[str, ...]
    columns: dict[str, bytes | list[str | None]]
    flags: tuple[str, ...]


class _Record(msgspec.Struct):
    lists: list[_List]
    trace: list[StepTrace]


class Journal:
    """The first chunks of one job, in order."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.chunks = end = 0
        for _ in self._records():
            self.chunks, end = self.chunks + 1, file.tell()
        file.truncate(end)

    def continued_by(self, rest: Iterable[Done]) -> Iterator[Done]:
        """The chunks that are here, and then the others, each added as it comes."""
        yield from map(_decode, self._records())
        for done in rest:
            record = _encode(done)
            self._file.write(_HEADER.pack(len(record), zlib.crc32(record)) + record)
            self._file.flush()
            self.chunks += 1
            yield done

    def _records(self) -> Iterator[bytes]:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while len(header := self._file.read(_HEADER.size)) == _HEADER.size:
            length, checksum = _HEADER.unpack(header)
            record = self._file.read(min(length, size))
            if not record or zlib.crc32(record) != checksum:
                return
            yield record


@contextlib.contextmanager
def open_journal(output: str | os.PathLike[str], identity: str) -> Iterator[Journal]:
    """Other jobs' journals stay until the output is written, in case an option was mistyped."""
    target = Path(output).resolve()
    name = os.fsencode(target.name)
    folder = target.with_name(f".{target.name[:50]}.{zlib.crc32(name):08x}.resume")
    path = folder / f"{identity[:32]}.{VERSION}.chunks"
    with contextlib.ExitStack() as files:
        try:
            folder.mkdir(exist_ok=True)
            _take_over(files.enter_context((folder / "lock").open("a+b")), target)
            journal = Journal(files.enter_context(path.open("a+b")))
        except OSError as error:
            raise StapleError(f"cannot write {output}: {str(error.strerror).lower()}") from error
        if not journal.chunks and len(list(folder.glob("*.chunks"))) > 1:
            log.info("Starting afresh: the unfinished run had another model, chain or input")
        is_written = False
        try:
            yield journal
            is_written = True
        finally:
            with contextlib.suppress(OSError):  # A full disk fails again here.
                files.close()
            if not journal.chunks:
                path.unlink(missing_ok=True)
            if is_written or not any(folder.glob("*.chunks")):
                shutil.rmtree(folder, ignore_errors=True)
            elif journal.chunks:
                log.info("The same command will go on from what is kept in %s", folder.name)


def _take_over(lock: BinaryIO, target: Path) -> None:
    """Make sure that the last run has ended, and remove the draft that a kill leaves behind."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise StapleError(f"another run is writing {target}") from None
        except OSError:
            pass  # Some clusters' file systems have no locks.
    lock.seek(0)
    if (last_run := lock.read()).isdigit():
        for draft in target.parent.glob(f".{glob.escape(target.name[:50])}.{int(last_run)}.*.part"):
            draft.unlink()
    lock.truncate(0)
    lock.write(b"%d" % os.getpid())
    lock.flush()


def _encode(done: Done) -> bytes:
    def pack(column: Column) -> bytes | list[str | None]:
        return list(column) if column.dtype == object else column.astype("<f8").tobytes()

    lists = [
        _List(each.prompt, each.texts, {k: pack(v) for k, v in each.columns.items()}, each.flags)
        for each in done.lists
    ]
    return msgspec.msgpack.encode(_Record(lists, list(done.trace)), enc_hook=str)


def _decode(data: bytes) -> Done:
    def unpack(column: bytes | list[str | None]) -> Column:
        return (
            np.frombuffer(column, "<f8") if isinstance(column, bytes) else np.array(column, object)
        )

    record = msgspec.msgpack.decode(data, type=_Record)
    lists = [
        Candidates(
            each.prompt,
            Rows.of(each.texts, tuple(keys_of(each.texts))),
            {name: unpack(column) for name, column in each.columns.items()},
            each.flags,
        )
        for each in record.lists
    ]
    return Done(lists, record.trace)
