"""The processes that train one model together, as `accelerate launch` starts them."""

import datetime
import os
from collections.abc import Sequence

import torch
from torch import Tensor

from staple_core.context import Context
from staple_core.errors import require
from staple_core.nmt.devices import resolve_device

LONGEST_WAIT = datetime.timedelta(hours=12)
"""The others wait while the first process prepares a corpus."""


class Team:
    """This process's place among them. Alone, it is the first of one."""

    def __init__(self, context: Context) -> None:
        self.device = torch.device(resolve_device(context.device))
        self.rank, self.size = 0, 1
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            accelerate = require("accelerate", "nmt")
            state = accelerate.PartialState(cpu=self.device.type == "cpu", timeout=LONGEST_WAIT)
            self.rank, self.size = state.process_index, state.num_processes
            self.device = self.device if self.device.type == "cpu" else state.device
        if context.threads or self.size == 1:
            torch.set_num_threads(context.cores)

    @property
    def leads(self) -> bool:
        """Whether this is the process that judges, reports and writes."""
        return self.rank == 0

    def add_up(self, tensor: Tensor) -> Tensor:
        """Replace the tensor by the sum of all processes' tensors."""
        if self.size > 1:
            torch.distributed.all_reduce(tensor)
        return tensor

    def sums(self, values: Sequence[float]) -> list[float]:
        return self.add_up(torch.tensor(values, device=self.device)).tolist()

    def leaders(self, value: float) -> float:
        """The value that the first process gives. All wait for it."""
        return value if self.size == 1 else self.sums([value if self.leads else 0.0])[0]

    def wait(self) -> None:
        """Until all processes have come here."""
        self.leaders(0.0)
