"""The Transformer's operations in torch, for GPUs and for training."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from staple_core.nmt import views
from staple_core.nmt.checkpoint import Architecture, Weights, convert_once
from staple_core.nmt.kernels import View
from staple_core.nmt.ragged import Floats, Ints

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "swish": functional.silu,
    "gelu": functional.gelu,
}


def to_tensors(weights: Weights, device: torch.device | str) -> dict[str, Tensor]:
    """The weights in float32 on a device. Tied ones stay one tensor."""
    return convert_once(weights, lambda array: torch.tensor(array, device=device).float())


class TorchKernels:
    """See `Kernels`."""

    block_rows = 4096
    batch_prefixes = 100_000
    is_batch_invariant = False

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor]) -> None:
        self.architecture, self.weights = architecture, weights
        self.device = weights["output.weight"].device

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def embed(self, stack: str, tokens: Ints, positions: Ints) -> Tensor:
        words, places = (
            functional.embedding(self.tensor(rows), self.weights[f"{stack}.embed_{table}.weight"])
            for table, rows in (("tokens", tokens), ("positions", positions))
        )
        return words * self.architecture.embedding_scale + places

    def linear(self, name: str, x: Tensor, activate: bool = False) -> Tensor:
        y = functional.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        return _ACTIVATIONS[self.architecture.activation](y) if activate else y

    def norm(self, name: str, x: Tensor) -> Tensor:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(x, gain.shape, gain, bias)

    def add(self, x: Tensor, branch: Tensor) -> Tensor:
        return x + branch

    def spans(self, offsets: Ints, owners: Ints) -> View:
        return self._masked(*views.spans(offsets, owners))

    def paths(self, parents: Ints, nodes: Ints, depths: Ints) -> View:
        return self._masked(*views.paths(parents, nodes, depths))

    def attend(self, queries: Tensor, keys_values: Tensor, view: View, heads: int) -> Tensor:
        (index, is_padding), width = view, self.architecture.width
        split = (heads, width // heads)
        seen = keys_values[:, -2 * width :][index].view(*index.shape, 2, *split)
        keys, values = seen.unbind(2)  # [queries, seen, heads, size]
        scores = (queries[:, :width].reshape(-1, 1, *split) * keys).sum(3) / math.sqrt(split[1])
        weights = scores.masked_fill(is_padding[:, :, None], -math.inf).softmax(1)
        return (weights[..., None] * values).sum(1).flatten(1)

    def empty(self, rows: int, columns: int) -> Tensor:
        return torch.empty(rows, columns, device=self.device)

    def log_probs(self, hidden: Tensor) -> Tensor:
        return self.linear("output", hidden).log_softmax(1)

    def mix(self, log_probs: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))

    def look_up(self, log_probs: Tensor, rows: Ints, tokens: Ints) -> Floats:
        return log_probs[self.tensor(rows), self.tensor(tokens)].cpu().numpy()

    def pick(
        self, log_probs: Tensor, floors: Floats, window: float, most: int, banned: Ints
    ) -> tuple[Ints, Ints, Floats]:
        log_probs[:, self.tensor(banned)] = -math.inf
        floor = torch.maximum(self.tensor(floors), log_probs.amax(1) - window)[:, None]
        is_wanted = log_probs >= floor
        crowded = (is_wanted.sum(1) > most).nonzero()[:, 0]
        if len(crowded):
            is_wanted[crowded] = False
            is_wanted[crowded[:, None], log_probs[crowded].topk(most, sorted=False).indices] = True
        rows, tokens = is_wanted.nonzero().int().T.contiguous().cpu().numpy()
        return rows, tokens, log_probs[is_wanted].cpu().numpy()

    def _masked(self, index: Ints, counts: Ints) -> tuple[Tensor, Tensor]:
        return self.tensor(index), self.tensor(np.arange(index.shape[1]) >= counts[:, None])
