"""The weighted cross-entropy of translations on their prefix tree, and its gradient."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from staple_core.nmt.ragged import Ragged
from staple_core.nmt.transformer import Transformer
from staple_core.nmt.tree import prefix_tree
from staple_core.training.examples import Example
from staple_core.training.kernels import TrainingKernels

LOGITS_AT_ONCE = {"cpu": 2_000_000, "cuda": 200_000_000}
FEWEST_ROWS = 256


def add_gradients(
    kernels: TrainingKernels,
    examples: Sequence[Example],
    decoder_start: Sequence[int],
    smoothing: float = 0.0,
    bfloat16: bool = False,
) -> float:
    """Add the gradient of the examples' summed loss to the weights' `grad`.

    Returns the loss without label smoothing.
    """
    sources = Ragged.of([example.source for example in examples])
    nodes, flat, predictors = prefix_tree([each.targets for each in examples], decoder_start)
    weights = np.array([weight for each in examples for weight in each.weights], np.float32)
    model = Transformer(kernels.architecture, kernels)
    numbers = np.arange(len(nodes.tokens), dtype=np.int32)
    with torch.autocast(kernels.device.type, torch.bfloat16, enabled=bfloat16):
        hidden = model.decode(
            nodes.tokens,
            nodes.depths,
            kernels.paths(nodes.parents, numbers, nodes.depths),
            model.encode(sources),
            kernels.spans(sources.offsets, nodes.owners),
        )
    order = np.argsort(predictors, kind="stable")
    edges = (predictors.astype(np.int64), flat.tokens.astype(np.int64), weights[flat.owners])
    states = hidden.detach().to(torch.bfloat16 if bfloat16 else torch.float32)
    after, tokens, counts = (kernels.tensor(column[order]) for column in edges)
    loss, gradient = _output_layer(kernels, states, after, tokens, counts, smoothing)
    torch.autograd.backward(hidden, gradient.to(hidden.dtype))
    return loss


@torch.no_grad()
def _output_layer(
    kernels: TrainingKernels,
    hidden: Tensor,
    nodes: Tensor,
    tokens: Tensor,
    weights: Tensor,
    smoothing: float,
) -> tuple[float, Tensor]:
    """The loss of each token after its node, and the gradient of `hidden`.

    Derived by hand, a few rows at a time, so that [nodes, vocabulary] is never held.
    """
    matrix, bias = kernels.weights["output.weight"], kernels.weights["output.bias"]
    assert matrix.grad is not None and bias.grad is not None
    output, offset = matrix.to(hidden.dtype), bias.to(hidden.dtype)
    mass = weights.new_zeros(len(hidden)).index_add_(0, nodes, weights)[:, None]
    at_once = LOGITS_AT_ONCE.get(hidden.device.type, LOGITS_AT_ONCE["cpu"])
    starts = [*range(0, len(hidden), max(at_once // len(matrix), FEWEST_ROWS)), len(hidden)]
    firsts = torch.searchsorted(nodes, nodes.new_tensor(starts)).tolist()
    loss, gradient = weights.new_zeros(()), torch.empty_like(hidden)
    for (start, first), (stop, last) in itertools.pairwise(zip(starts, firsts, strict=True)):
        x, weight = hidden[start:stop], weights[first:last]
        wanted = (nodes[first:last] - start, tokens[first:last])
        error = torch.addmm(offset, x, output.T).softmax(1, torch.float32)  # [rows, vocabulary]
        loss -= error[wanted].clamp(min=1e-30).log() @ weight
        if smoothing:
            error -= smoothing / len(matrix)
        error.mul_(mass[start:stop]).index_put_(wanted, (smoothing - 1) * weight, accumulate=True)
        bias.grad += error.sum(0)
        error = error.to(hidden.dtype)
        matrix.grad += error.T @ x
        torch.mm(error, output, out=gradient[start:stop])
    return float(loss), gradient
