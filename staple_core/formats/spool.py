"""Keep records on disk while a whole file is looked through, so that memory stays flat."""

import tempfile
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

import msgspec

T = TypeVar("T")


class Spool(Generic[T]):
    """Records in a temporary file. Add them all, then read them in order or by position."""

    def __init__(self, record_type: type[T]) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 22)  # noqa: SIM115
        self._decode = msgspec.json.Decoder(record_type).decode

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, record: T) -> int:
        """Store a record, and return its position."""
        position = self._file.tell()
        self._file.write(msgspec.json.encode(record) + b"\n")
        return position

    def __getitem__(self, position: int) -> T:
        self._file.seek(position)
        return self._decode(self._file.readline())

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return map(self._decode, self._file)
