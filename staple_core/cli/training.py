"""Options that the commands for data and training share."""

import dataclasses
import os
from typing import TYPE_CHECKING, Annotated, Any

import staple_core as api
from staple_core.cli.declare import Argument, Option
from staple_core.cli.display import print_json
from staple_core.cli.options import Encoding, Json

if TYPE_CHECKING:
    from staple_core.training.outcome import Outcome

Golds = Annotated[
    list[str], Argument(metavar="GOLD...", help="Weighted references; several files are joined.")
]
Seed = Annotated[
    int, Option("--seed", min=0, max=2**31, metavar="N", help="Of all random choices.")
]
Copies = Annotated[
    int | None,
    Option("--copies", min=0, metavar="N", help="More copies of the best, if upweighted: 9."),
]
NewModel = Annotated[str, Option("-o", "--output", metavar="MODEL", help="A new folder.")]


@dataclasses.dataclass
class TrainingOptions:
    """How long to train, and on what."""

    minutes: Annotated[
        float | None, Option("--minutes", metavar="N", help="A budget for the whole command.")
    ] = None
    steps: Annotated[
        int | None, Option("--steps", min=1, metavar="N", help="A budget of updates.")
    ] = None
    learning_rate: Annotated[
        float | None, Option("--learning-rate", metavar="RATE", help="The peak learning rate.")
    ] = None
    seed: Seed = 0
    device: Annotated[
        str, Option("--device", metavar="DEVICE", help="cpu, cuda or cuda:N; auto prefers CUDA.")
    ] = "auto"
    threads: Annotated[
        int | None, Option("--threads", min=1, metavar="N", help="Most threads; all by default.")
    ] = None
    encoding: Encoding = "utf-8"
    as_json: Json = False

    def keywords(self, **context: Any) -> dict[str, Any]:
        """The arguments that `train` and `finetune` have in common."""
        context |= {"device": self.device, "threads": self.threads, "encoding": self.encoding}
        names = ("minutes", "steps", "learning_rate", "seed")
        return {name: getattr(self, name) for name in names} | {"context": api.Context(**context)}

    def show(self, outcome: "Outcome") -> None:
        # Under `accelerate launch`, every process has the same to say.
        if os.environ.get("RANK", "0") != "0":
            return
        if self.as_json:
            print_json(outcome.as_json())
        else:
            print(outcome)
