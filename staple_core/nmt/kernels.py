"""The few operations that the Transformer is made of. Each kind of device has its own set."""

from collections.abc import Sequence
from typing import Any, Protocol

from staple_core.nmt.ragged import Floats, Ints

Rows = Any
"""A matrix on the device, with a row per token. It can be sliced and assigned to."""
View = Any
"""Which rows of keys and values each query attends to, in whatever form `attend` takes it."""


class Kernels(Protocol):
    """A model's weights on a device. `name` is that of a weight, less `.weight` or `.bias`."""

    block_rows: int
    """How many tokens are best passed through the layers at once."""
    batch_prefixes: int
    """About how many prefixes the prompts that are searched together should make."""
    is_batch_invariant: bool
    """Whether a row's result is the same, bit for bit, whatever other rows come with it."""

    def embed(self, stack: str, tokens: Ints, positions: Ints) -> Rows: ...

    def linear(self, name: str, x: Rows, activate: bool = False) -> Rows: ...

    def norm(self, name: str, x: Rows) -> Rows: ...

    def add(self, x: Rows, branch: Rows) -> Rows:
        """The residual sum. It may overwrite `branch`."""

    def spans(self, offsets: Ints, owners: Ints) -> View:
        """Query i sees the rows from `offsets[owners[i]]` up to the next offset."""

    def paths(self, parents: Ints, nodes: Ints, depths: Ints) -> View:
        """Query i sees the row `nodes[i]` and its `depths[i]` ancestors."""

    def attend(self, queries: Rows, keys_values: Rows, view: View, heads: int) -> Rows:
        """Queries are the first `width` columns; keys and then values are the last `2 * width`."""

    def empty(self, rows: int, columns: int) -> Rows: ...

    def log_probs(self, hidden: Rows) -> Rows:
        """Each next token's log-probability: [rows, vocabulary]."""

    def mix(self, log_probs: Sequence[Rows]) -> Rows:
        """The logarithm of the mean of several models' probabilities."""

    def look_up(self, log_probs: Rows, rows: Ints, tokens: Ints) -> Floats: ...

    def pick(
        self, log_probs: Rows, floors: Floats, window: float, most: int, banned: Ints
    ) -> tuple[Ints, Ints, Floats]:
        """The rows (in order), tokens and log-probabilities of the continuations worth keeping.

        They are each row's `most` best that reach its floor and lie within `window` of its best.
        """
