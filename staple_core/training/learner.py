"""A model under training: its weights, their optimisers, and their running average."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import torch
from torch import Tensor

from staple_core.batching import batches
from staple_core.errors import StapleError
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.torch_kernels import to_tensors
from staple_core.training.examples import Example
from staple_core.training.kernels import TrainingKernels, has_fast_bfloat16
from staple_core.training.loss import add_gradients
from staple_core.training.muon import Muon
from staple_core.training.settings import Optimisation
from staple_core.training.team import Team

ROWS_AT_ONCE = {"cpu": 4096, "cuda": 16_384}
"""A larger batch is taken in parts, whose gradients add up."""
AVERAGED_SHARE = 0.15
"""The running average reaches back over about this share of the updates so far."""
LARGEST_GRADIENT = 1.0


class Learner:
    def __init__(self, start: Checkpoint, settings: Optimisation, team: Team, seed: int) -> None:
        self.start, self.settings, self.team, self._seed = start, settings, team, seed
        weights = to_tensors(start.weights, team.device)
        self._kernels = TrainingKernels(start.architecture, weights, settings.dropout)
        self._bfloat16 = has_fast_bfloat16(team.device)
        learned = {id(each): name for name, each in weights.items() if "positions" not in name}
        self._names = {name: learned.get(id(each)) for name, each in weights.items()}
        self._learned = {name: weights[name].requires_grad_() for name in learned.values()}
        # One buffer holds all gradients, to be scaled, and summed over processes, in one call.
        sizes = [each.numel() for each in self._learned.values()]
        self._gradient = torch.zeros(sum(sizes), device=team.device)
        parts = torch.split(self._gradient, sizes)
        for each, part in zip(self._learned.values(), parts, strict=True):
            each.grad = part.view_as(each)
        self._average = {name: each.detach().clone() for name, each in self._learned.items()}
        self._optimizers = self._make_optimizers()

    def update(self, examples: Sequence[Example], step: int, rate: float) -> float:
        """Learn from this process's share of a batch. Returns the whole batch's loss per token."""
        torch.manual_seed((self._seed * 1_000_003 + step) * self.team.size + self.team.rank)
        self._gradient.zero_()
        start, smoothing = self.start.tokenizer.decoder_start, self.settings.label_smoothing
        at_once = ROWS_AT_ONCE.get(self.team.device.type, ROWS_AT_ONCE["cpu"])
        loss = sum(
            add_gradients(self._kernels, part, start, smoothing, self._bfloat16)
            for part in batches(examples, at_once, lambda example: example.rows)
        )
        loss, tokens = self.team.sums([loss, sum(example.tokens for example in examples)])
        # Marian and CTranslate2 start the decoder from zeros, whatever this row holds.
        embedding_gradient = self._kernels.weights["decoder.embed_tokens.weight"].grad
        assert embedding_gradient is not None
        embedding_gradient[start[0]] = 0
        norm = float(self.team.add_up(self._gradient).norm())
        if not math.isfinite(norm):
            raise StapleError(f"training diverged at step {step}; lower --learning-rate")
        self._gradient /= max(tokens, norm / LARGEST_GRADIENT)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
        share = min(1.0, 1 / (AVERAGED_SHARE * step))
        for name, average in self._average.items():
            average.lerp_(self._learned[name].detach(), share)
        return loss / tokens

    def averaged(self) -> dict[str, Tensor]:
        """A copy of the running average, which is what gets judged and saved."""
        return {name: each.to("cpu", copy=True) for name, each in self._average.items()}

    def checkpoint(self, weights: Mapping[str, Tensor]) -> Checkpoint:
        """The model with `averaged` weights, in the number format that it came in."""
        old = self.start.weights
        arrays = {name: each.numpy().astype(old[name].dtype) for name, each in weights.items()}
        new = {name: arrays[tie] if tie else old[name] for name, tie in self._names.items()}
        return attrs.evolve(self.start, weights=new)

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs."""
        state = {f"weights/{name}": each.detach() for name, each in self._learned.items()}
        state |= {f"average/{name}": each for name, each in self._average.items()}
        for number, optimizer in enumerate(self._optimizers):
            for at, moments in optimizer.state_dict()["state"].items():
                state |= {f"optimizer{number}/{at}/{key}": each for key, each in moments.items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, each in self._learned.items():
            each.detach().copy_(state[f"weights/{name}"])
            self._average[name].copy_(state[f"average/{name}"])
        for number, optimizer in enumerate(self._optimizers):
            moments: dict[int, dict[str, Any]] = {}
            for name in [name for name in state if name.startswith(f"optimizer{number}/")]:
                _, at, key = name.split("/")
                moments.setdefault(int(at), {})[key] = state[name].clone()
            optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})

    def _make_optimizers(self) -> list[torch.optim.Optimizer]:
        decay = self.settings.weight_decay
        is_matrix = {name: ".layers." in name and w.ndim == 2 for name, w in self._learned.items()}
        matrices = [each for name, each in self._learned.items() if is_matrix[name]]
        rest = [each for name, each in self._learned.items() if not is_matrix[name]]
        groups = [{"params": rest, "weight_decay": 0.0}]
        others: list[torch.optim.Optimizer] = []
        if self.settings.optimizer == "muon":
            others.append(Muon(matrices, decay, self._bfloat16))
        else:
            groups.append({"params": matrices, "weight_decay": decay})
        return [torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True), *others]
