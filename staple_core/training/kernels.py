"""The Transformer's operations for training: dropout, and attention that is cheap to derive."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staple_core.nmt import views
from staple_core.nmt.checkpoint import Architecture
from staple_core.nmt.kernels import View
from staple_core.nmt.ragged import Ints
from staple_core.nmt.torch_kernels import TorchKernels

BLOCK = 32
"""Neighbouring queries see nearly the same rows, so this many share one dense attention."""


class TrainingKernels(TorchKernels):
    def __init__(
        self, architecture: Architecture, weights: Mapping[str, Tensor], dropout: float
    ) -> None:
        super().__init__(architecture, weights)
        self.dropout = dropout

    def embed(self, stack: str, tokens: Ints, positions: Ints) -> Tensor:
        return self._drop(super().embed(stack, tokens, positions))

    def add(self, x: Tensor, branch: Tensor) -> Tensor:
        return x + self._drop(branch)

    def spans(self, offsets: Ints, owners: Ints) -> View:
        return self._in_blocks(*views.spans(offsets, owners))

    def paths(self, parents: Ints, nodes: Ints, depths: Ints) -> View:
        return self._in_blocks(*views.paths(parents, nodes, depths))

    def attend(self, queries: Tensor, keys_values: Tensor, view: View, heads: int) -> Tensor:
        (index, mask), width, count = view, self.architecture.width, len(queries)
        blocks, size = len(mask), width // heads
        padded = functional.pad(queries[:, :width], (0, 0, 0, blocks * BLOCK - count))
        seen = keys_values[:, -2 * width :].index_select(0, index).view(blocks, -1, 2, heads, size)
        keys, values = (each.transpose(1, 2) for each in seen.unbind(2))
        attended = functional.scaled_dot_product_attention(
            padded.view(blocks, BLOCK, heads, size).transpose(1, 2), keys, values, mask
        )  # [blocks, heads, BLOCK, size]
        return attended.transpose(1, 2).reshape(-1, width)[:count]

    def _drop(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or not self.dropout:
            return functional.dropout(x, self.dropout)
        # On a CPU, torch draws a double for each element. A quarter of one integer is enough.
        draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = draws.view(torch.int16)[: x.numel()].view_as(x)
        is_kept = draws >= round((self.dropout - 0.5) * 2**16)
        return x * is_kept.to(x.dtype).div_(1 - self.dropout)

    def _in_blocks(self, index: Ints, counts: Ints) -> tuple[Tensor, Tensor]:
        """The rows that each block sees [blocks * seen], and a mask [blocks, 1, BLOCK, seen]."""
        queries, places = np.nonzero(np.arange(index.shape[1]) < counts[:, None])
        blocks, stride = -(-len(index) // BLOCK), int(index.max()) + 1
        pairs, pair_of = np.unique(
            queries // BLOCK * stride + index[queries, places], return_inverse=True
        )
        block, row = np.divmod(pairs, stride)
        column = np.arange(len(pairs)) - np.searchsorted(block, block)
        rows = np.zeros((blocks, column.max() + 1), np.int64)
        rows[block, column] = row
        mask = np.zeros((blocks * BLOCK, rows.shape[1]), bool)
        mask[queries, column[pair_of]] = True
        mask[len(index) :, 0] = True  # A padding query that saw nothing would give NaN.
        return self.tensor(rows.ravel()), self.tensor(mask).view(blocks, 1, BLOCK, -1)


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
