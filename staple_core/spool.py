"""Keep records on disk, so that memory stays flat."""

import mmap
import tempfile
import weakref
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

import msgspec

T = TypeVar("T")
Span = tuple[int, int]
_SIZE_BYTES = 8


class Spool(Generic[T]):
    """Records in a temporary file, to be read by their spans, or in order once all are added."""

    def __init__(self, record_type: type[T]) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 22)  # noqa: SIM115
        self._decode = msgspec.msgpack.Decoder(record_type).decode
        self._close = weakref.finalize(self, self._file.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def add(self, record: T) -> Span:
        data = msgspec.msgpack.encode(record)
        start = self._file.tell() + self._file.write(len(data).to_bytes(_SIZE_BYTES))
        return start, start + self._file.write(data)

    def share(self) -> None:
        """Write out what is buffered, so that a forked process does not write it again."""
        self._file.rollover()
        self._file.flush()

    def __getitem__(self, span: Span) -> T:
        # A map has no position of its own to be moved by another thread, or by a forked process.
        self.share()
        page, skip = divmod(span[0], mmap.ALLOCATIONGRANULARITY)
        offset = page * mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(
            self._file.fileno(), span[1] - offset, access=mmap.ACCESS_READ, offset=offset
        ) as view:
            return self._decode(view[skip:])

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        while size := self._file.read(_SIZE_BYTES):
            yield self._decode(self._file.read(int.from_bytes(size)))
