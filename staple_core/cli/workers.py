"""The options that spread a command over processes or a cluster."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from staple_core.cli.declare import Option

if TYPE_CHECKING:
    from staple_core.execution import Workers


@dataclasses.dataclass
class WorkerOptions:
    jobs: Annotated[
        int | None,
        Option("--jobs", min=1, metavar="N", help="Use N processes, with one thread each."),
    ] = None
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None

    def workers(self) -> "Workers":
        from staple_core.execution import Workers

        return Workers(self.jobs, self.scheduler)
