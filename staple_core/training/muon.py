"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own always computes in bfloat16, which is very slow on processors that lack it.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
ADAM_SIZE = 0.2
"""The root mean square of Adam's updates. Ours are scaled to it, so both take one learning rate."""
_QUINTIC = (3.4445, -4.7750, 2.0315)
_ROUNDS = 4


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, bfloat16: bool) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        with torch.no_grad():
            for matrix in group["params"]:
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
                update = orthogonalise(matrix.grad.lerp(momentum, MOMENTUM).to(self._dtype))
                size = ADAM_SIZE * math.sqrt(max(matrix.shape))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """The matrix with all but its smallest singular values brought near 1, by Newton-Schulz."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = _QUINTIC
    x: Tensor = matrix / matrix.norm().clamp(min=1e-20)
    gram = x @ x.T
    # A tighter bound on the largest singular value than the norm above, which saves a round.
    bound = gram.norm().clamp(min=1e-20)
    x, gram = x / bound.sqrt(), gram / bound
    for done in range(_ROUNDS):
        gram = x @ x.T if done else gram
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
