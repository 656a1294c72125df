"""A bitext on disk, without duplicates, to be read in any order. SQLite does the sorting."""

import contextlib
import hashlib
import itertools
import logging
import math
import random
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from staple_core.errors import StapleError
from staple_core.prompt import Prompt
from staple_core.training.bitext import Pair

log = logging.getLogger("staple")

LONGEST_SENTENCE = 2000
"""In characters. More would not fit into a model's positions."""
HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 500
FEWEST_SENTENCES = 10


def build_corpus(pairs: Iterable[Pair], file: Path, seed: int) -> None:
    """Store the distinct pairs, shuffled, and apart from them one pair each of some sources."""
    too_long = 0

    def rows() -> Iterator[tuple[bytes, bytes, str, str]]:
        nonlocal too_long
        for source, target in pairs:
            if max(len(source), len(target)) > LONGEST_SENTENCE:
                too_long += 1
            else:
                pair = _hash(f"{seed} {source}\t{target}".lower())
                yield pair, _hash(f"{seed} {Prompt('', source).letters}"), source, target

    file.unlink(missing_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(file)) as base, base:
            base.execute("PRAGMA journal_mode = OFF")
            base.execute("CREATE TABLE given (pair, sentence, source, target)")
            given = base.executemany("INSERT INTO given VALUES (?, ?, ?, ?)", rows()).rowcount
            (sentences,) = base.execute("SELECT count(DISTINCT sentence) FROM given").fetchone()
            if sentences < FEWEST_SENTENCES:
                raise StapleError(
                    f"the bitext has {sentences} different sentences of up to "
                    f"{LONGEST_SENTENCE:,} characters; training needs {FEWEST_SENTENCES} or more"
                )
            base.execute(
                "CREATE TABLE held_out AS SELECT sentence, min(pair), source, target FROM given "
                "GROUP BY sentence ORDER BY sentence LIMIT ?",
                [min(math.ceil(HELD_OUT_SHARE * sentences), MOST_HELD_OUT)],
            )
            base.execute(
                "CREATE TABLE train AS SELECT source, target FROM given WHERE sentence > "
                "(SELECT max(sentence) FROM held_out) GROUP BY pair ORDER BY pair"
            )
            (distinct,) = base.execute("SELECT count(DISTINCT pair) FROM given").fetchone()
            base.execute("DROP TABLE given")
    except sqlite3.OperationalError as error:
        raise StapleError(f"cannot write {file}: {error}") from error
    log.info(
        f"Read {given + too_long:,} pairs; left out {given - distinct:,} duplicates"
        + (f" and {too_long:,} of over {LONGEST_SENTENCE:,} characters" if too_long else "")
    )


class Corpus:
    """What `build_corpus` stored. With `reverse`, the sides are swapped."""

    def __init__(self, file: Path, reverse: bool = False) -> None:
        self._base = sqlite3.connect(file)
        self._sides = "target, source" if reverse else "source, target"
        self.size: int = self._base.execute("SELECT max(rowid) FROM train").fetchone()[0]

    def held_out(self) -> list[Pair]:
        return self._base.execute(f"SELECT {self._sides} FROM held_out").fetchall()

    def sample(self, size: int) -> list[Pair]:
        return self._base.execute(f"SELECT {self._sides} FROM train LIMIT ?", [size]).fetchall()

    def stream(self, start: int = 0, step: int = 1) -> Iterator[Pair]:
        """Every `step`th pair from `start` on, of endless passes that each have their own order."""
        query, current = f"SELECT {self._sides} FROM train WHERE rowid = ?", None
        for position in itertools.count(start, step):
            epoch, at = divmod(position, self.size)
            if epoch != current:
                current, stride = epoch, self._stride(epoch)
            yield self._base.execute(query, [at * stride % self.size + 1]).fetchone()

    def close(self) -> None:
        self._base.close()

    def _stride(self, epoch: int) -> int:
        """The rows are stored shuffled, so a stride that visits them all is a new shuffle."""
        strides = itertools.count(random.Random(epoch).randrange(self.size) + 1)
        return next(stride for stride in strides if math.gcd(stride, self.size) == 1)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
