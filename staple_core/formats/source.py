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

import webencodings

from staple_core.errors import StapleError

MAX_LINE_CHARACTERS = 64_000_000
HEAD_LINES = 200
HEAD_CHARACTERS = 200_000
_BLOCK_BYTES = 1 << 18


class Source:
    """A file to read once. A format may look at its `head` before any reads its `lines`."""

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> None:
        self.path = Path(path)
        self.is_stdin = os.fspath(path) == "-"
        self.name = "standard input" if self.is_stdin else os.fspath(path)
        self.encoding = encoding
        self._lines = self._read_lines()

    @property
    def extension(self) -> str:
        return extension_of(self.path)

    @functools.cached_property
    def head(self) -> list[str]:
        """The first lines, as they are."""
        head, characters = [], 0
        for _, line in itertools.islice(self._lines, HEAD_LINES):
            head.append(line)
            characters += len(line)
            if characters > HEAD_CHARACTERS:
                break
        return head

    def raw_lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line end."""
        return itertools.chain(enumerate(self.head, 1), self._lines)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, stripped and in NFC."""
        for number, line in self.raw_lines():
            yield number, unicodedata.normalize("NFC", line.strip())

    def error(self, line: int | None, message: str) -> StapleError:
        return StapleError(f"{self.name}{'' if line is None else f':{line}'}: {message}")

    def blocks(self) -> Iterator[bytes]:
        """The file's bytes, unpacked."""
        try:
            with contextlib.ExitStack() as stack:
                file = (
                    sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))
                )
                is_packed = file.peek(2)[:2] == b"\x1f\x8b"  # type: ignore[union-attr]
                stream = gzip.GzipFile(fileobj=file) if is_packed else file
                yield from iter(lambda: stream.read(_BLOCK_BYTES), b"")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(None, f"the gzip file is damaged or cut off ({error})") from None
        except OSError as error:
            raise self.error(None, str(error.strerror).lower()) from None

    def _read_lines(self) -> Iterator[tuple[int, str]]:
        number, unfinished = 1, ""
        try:
            texts, _ = webencodings.iter_decode(self.blocks(), self.encoding, errors="strict")
            for text in texts:
                text = unfinished + text
                # A carriage return at the very end may be half of a line end.
                held = "\r" if text.endswith("\r") else ""
                if "\r" in text:
                    text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
                *lines, unfinished = text.split("\n")
                unfinished += held
                if "\0" in text:
                    line = number + text.count("\n", 0, text.index("\0"))
                    raise self.error(
                        line, "this is not text; if it is UTF-16, give --encoding utf-16"
                    )
                yield from enumerate(lines, number)
                number += len(lines)
                if len(unfinished) > MAX_LINE_CHARACTERS:
                    raise self.error(number, f"the line is over {MAX_LINE_CHARACTERS:,} characters")
        except UnicodeDecodeError as error:
            raise self.error(
                number + error.object.count(b"\n", 0, error.start),
                f"this is not {self.encoding} text; save it as UTF-8, or name its encoding, "
                "as in --encoding windows-1250",
            ) from None
        except LookupError:
            raise StapleError(f"unknown encoding '{self.encoding}'") from None
        if unfinished:
            yield number, unfinished.removesuffix("\r")


def extension_of(path: Path) -> str:
    """The lower-cased extension that tells the format: `.jsonl` for `lists.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
