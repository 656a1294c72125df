"""An input file as numbered lines: plain or gzipped, on disk or on standard input."""

import contextlib
import functools
import gzip
import itertools
import os
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import webencodings

from staple_core.errors import StapleError
from staple_core.formats.limits import MAX_LINE_CHARACTERS, MAX_PACKING_RATIO, is_overpacked

HEAD_LINES = 200
HEAD_CHARACTERS = 200_000
_BLOCK_BYTES = 1 << 16
_ODD_SEPARATORS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"

Place = int | str | None
"""A line number, or a worksheet and its row."""


class Source:
    """A file to read once. A format may look at its `head` before any reads its `lines`."""

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> None:
        self.path = Path(path)
        self.is_stdin = os.fspath(path) == "-"
        self.name = "standard input" if self.is_stdin else os.fspath(path)
        self.encoding = encoding
        self.place: Place = None
        """Where the prompt that was read last starts. A reader sets it, for messages."""
        self._blocks = self._read_blocks()
        self._previewed: list[bytes] = []

    @property
    def extension(self) -> str:
        return extension_of(self.path)

    @functools.cached_property
    def first_bytes(self) -> bytes:
        return next(self._preview(), b"")

    @functools.cached_property
    def head(self) -> list[str]:
        """The first lines, as they are."""
        head: list[str] = []
        for piece in self._pieces(self._preview()):
            head += piece.split("\n", HEAD_LINES)
            if len(head) >= HEAD_LINES or sum(map(len, head)) > HEAD_CHARACTERS:
                break
        return head[:HEAD_LINES]

    @functools.cached_property
    def first_line(self) -> str:
        """The first line that is not empty, stripped."""
        return next(filter(None, map(str.strip, self.head)), "")

    def raw_lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line end."""
        pieces = (piece.split("\n") for piece in self._pieces(self.blocks()))
        return enumerate(itertools.chain.from_iterable(pieces), 1)

    def texts(self) -> Iterator[str]:
        """Each line, stripped and tidied."""
        pieces = (tidy(piece).split("\n") for piece in self._pieces(self.blocks()))
        return map(str.strip, itertools.chain.from_iterable(pieces))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, stripped and tidied."""
        return enumerate(self.texts(), 1)

    def utf8_lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line of JSON with its number. What is in UTF-8 already is not decoded twice."""
        start = self.first_bytes
        if self.encoding != "utf-8" or not start.startswith(b'{"') or b"\r" in start:
            yield from ((number, line.encode()) for number, line in self.raw_lines())
            return
        number, unfinished = 1, bytearray()
        for block in self.blocks():
            at = 0
            while (end := block.find(b"\n", at)) >= 0:
                yield number, b"".join([unfinished, block[at:end]])
                number, at = number + 1, end + 1
                unfinished.clear()
            unfinished += block[at:]
            self._check_length(len(unfinished), number)
        yield number, bytes(unfinished)

    def blocks(self) -> Iterator[bytes]:
        """The file's bytes, unpacked."""
        return itertools.chain(self._previewed, self._blocks)

    def error(self, line: Place, message: str) -> StapleError:
        return StapleError(f"{self.name}{'' if line is None else f':{line}'}: {message}")

    def _preview(self) -> Iterator[bytes]:
        """The blocks from the start, kept so that they can be read again."""
        yield from tuple(self._previewed)
        for block in self._blocks:
            self._previewed.append(block)
            yield block

    def _check_length(self, length: int, number: int) -> None:
        if length > MAX_LINE_CHARACTERS:
            raise self.error(number, f"the line is over {MAX_LINE_CHARACTERS:,} characters")

    def _read_blocks(self) -> Iterator[bytes]:
        try:
            with contextlib.ExitStack() as stack:
                file = (
                    sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))
                )
                if file.peek(2)[:2] == b"\x1f\x8b":  # type: ignore[union-attr]
                    yield from self._unpack(_Counted(file))
                else:
                    yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(None, f"the gzip file is damaged or cut off ({error})") from None
        except OSError as error:
            raise self.error(None, str(error.strerror).lower()) from None

    def _unpack(self, file: "_Counted") -> Iterator[bytes]:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:  # type: ignore[call-overload]
            while block := stream.read(_BLOCK_BYTES):
                if is_overpacked(file.count, stream.tell()):
                    raise self.error(
                        None, f"the file unpacks to over {MAX_PACKING_RATIO} times its size"
                    )
                yield block

    def _pieces(self, blocks: Iterator[bytes]) -> Iterator[str]:
        """Runs of whole lines, joined by line feeds."""
        number, length, after_return = 1, 0, False
        unfinished: list[str] = []
        try:
            texts, _ = webencodings.iter_decode(blocks, self.encoding, errors="strict")
            for text in texts:
                # A block may end between the two halves of a Windows line end.
                text, after_return = text.removeprefix("\n" * after_return), text.endswith("\r")
                if "\r" in text:
                    text = text.replace("\r\n", "\n").replace("\r", "\n")
                if "\0" in text:
                    raise self.error(
                        number + text.count("\n", 0, text.index("\0")),
                        "this is not text; if it is UTF-16, give --encoding utf-16",
                    )
                whole, line_end, rest = text.rpartition("\n")
                if line_end:
                    yield "".join([*unfinished, whole])
                    number, length, unfinished = number + text.count("\n"), 0, []
                unfinished.append(rest)
                length += len(rest)
                self._check_length(length, number)
        except UnicodeDecodeError as error:
            raise self.error(
                number + error.object.count(b"\n", 0, error.start),
                f"this is not {self.encoding} text; save it as UTF-8, or name its encoding, "
                "as in --encoding windows-1250",
            ) from None
        except LookupError:
            raise StapleError(f"unknown encoding '{self.encoding}'") from None
        if length:
            yield "".join(unfinished)


class _Counted:
    """Counts the bytes that are read from a stream, which a pipe cannot tell."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.count = 0

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self.count += len(data)
        return data


def tidy(text: str) -> str:
    """The text in NFC, with spaces for odd line separators, and no stray byte-order mark."""
    if not text.isprintable():
        for separator in _ODD_SEPARATORS:
            if separator in text:
                text = text.replace(separator, " ")
        text = text.replace("\ufeff", "") if "\ufeff" in text else text
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    """A cell or a JSON string as it would be read from a line of text."""
    return tidy(text.replace("\r\n", " ").replace("\r", " ").replace("\n", " ")).strip()


def extension_of(path: Path) -> str:
    """The lower-cased extension that tells the format: `.jsonl` for `lists.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
