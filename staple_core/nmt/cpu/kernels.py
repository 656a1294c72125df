"""The Transformer's operations on NumPy arrays."""

from collections.abc import Sequence

import numpy as np

from staple_core.nmt import views
from staple_core.nmt.checkpoint import Checkpoint, convert_once
from staple_core.nmt.cpu import loops
from staple_core.nmt.cpu.linear import FloatLinear, Int8Linear
from staple_core.nmt.ragged import Floats, Ints

_ACTIVATIONS = {"relu": loops.RELU, "swish": loops.SWISH, "gelu": loops.GELU}


class CpuKernels:
    """See `Kernels`. Every operation runs on the calling thread, and many may call at once."""

    batch_prefixes = 16_000
    is_batch_invariant = True

    spans = staticmethod(views.spans)
    paths = staticmethod(views.paths)
    pick = staticmethod(loops.pick)

    def __init__(self, checkpoint: Checkpoint, int8: bool) -> None:
        self._architecture = checkpoint.architecture
        # Logits of more than about 24 MB would be mapped afresh for every block.
        self.block_rows = min(max(6_000_000 // len(checkpoint.weights["output.bias"]), 64), 384)
        self._linears: dict[str, Int8Linear | FloatLinear] = {}
        self._norms: dict[str, tuple[Floats, Floats]] = {}
        tables = {name: array for name, array in checkpoint.weights.items() if ".embed_" in name}
        self._embeddings = convert_once(tables, lambda array: array.astype(np.float32, copy=False))
        for name in (n.removesuffix(".bias") for n in checkpoint.weights if n.endswith(".bias")):
            weight = checkpoint.weights[f"{name}.weight"].astype(np.float32)
            bias = checkpoint.weights[f"{name}.bias"].astype(np.float32)
            if name == "output":
                # What all logits share changes no probability, and would use up the 8 bits.
                weight -= weight.mean(axis=0)
            if weight.ndim == 1:
                self._norms[name] = weight, bias
            else:
                self._linears[name] = (Int8Linear if int8 else FloatLinear)(weight, bias)

    def embed(self, stack: str, tokens: Ints, positions: Ints) -> Floats:
        x: Floats = self._embeddings[f"{stack}.embed_tokens.weight"][tokens]
        x *= np.float32(self._architecture.embedding_scale)
        x += self._embeddings[f"{stack}.embed_positions.weight"][positions]
        return x

    def linear(self, name: str, x: Floats, activate: bool = False) -> Floats:
        then = _ACTIVATIONS[self._architecture.activation] if activate else loops.NONE
        return self._linears[name](x, then)

    def norm(self, name: str, x: Floats) -> Floats:
        return loops.layer_norm(x, *self._norms[name])

    def add(self, x: Floats, branch: Floats) -> Floats:
        branch += x
        return branch

    def attend(
        self, queries: Floats, keys_values: Floats, view: tuple[Ints, Ints], heads: int
    ) -> Floats:
        return loops.attend(queries, keys_values, *view, self._architecture.width, heads)

    def empty(self, rows: int, columns: int) -> Floats:
        return np.empty((rows, columns), np.float32)

    def log_probs(self, hidden: Floats) -> Floats:
        return self._linears["output"](hidden, loops.LOG_SOFTMAX)

    def mix(self, log_probs: Sequence[Floats]) -> Floats:
        mean = sum(map(np.exp, log_probs)) / np.float32(len(log_probs))
        mixed: Floats = np.log(np.maximum(mean, np.finfo(np.float32).tiny))
        return mixed

    def look_up(self, log_probs: Floats, rows: Ints, tokens: Ints) -> Floats:
        return log_probs[rows, tokens]
