"""The n-grams of a text, and how many of another text's are not among them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# No UTF-8 text has this byte.
_EDGE = b"\xff"
_MIXER = np.int64(0x2545F4914F6CDD1D)


class NgramSet:
    """Texts have a sentence per line and spaces between units. N-grams are held as 64-bit hashes.

    With `edges`, the start and the end of a sentence are units too.
    """

    def __init__(self, text: bytes, n: int, edges: bool) -> None:
        self.text, self.n, self.edges = text, n, edges
        codes, _ = self._ngrams(text)
        self._known = np.unique(np.append(codes, np.iinfo(np.int64).max))

    def __reduce__(self) -> tuple[Any, ...]:
        # Python's hashes differ between processes.
        return NgramSet, (self.text, self.n, self.edges)

    def unseen(self, text: bytes) -> NDArray[np.intp]:
        """For each line, how many of its n-grams are new."""
        codes, lines = self._ngrams(text)
        is_new = self._known[self._known.searchsorted(codes)] != codes
        return np.bincount(lines[is_new], minlength=text.count(b"\n") + 1)

    def _ngrams(self, text: bytes) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The hash of each n-gram, and the number of its line."""
        units = (b"\n" + text + b"\n").replace(b"\n", b" " + _EDGE + b" ").split()
        hashes = np.fromiter(map(hash, units), np.int64, len(units))
        is_edge = hashes == hash(_EDGE)
        count = max(len(units) - self.n + 1, 0)
        codes, is_whole = np.zeros(count, np.int64), np.ones(count, bool)
        for offset in range(self.n):
            codes = codes * _MIXER + hashes[offset : offset + count]
            if not self.edges or self.n == 1 or 0 < offset < self.n - 1:
                is_whole &= ~is_edge[offset : offset + count]
        return codes[is_whole], (is_edge.cumsum()[:count] - 1)[is_whole]
