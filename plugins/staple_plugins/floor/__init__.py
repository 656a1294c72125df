from pathlib import Path

import attrs

from staple_core import Candidates, Column, Cut, Step, hookimpl, param


@attrs.frozen
class Floor(Cut):
    """Keep the candidates that reach `minimum`, even if that leaves a prompt with none.

    Where `threshold` compares a candidate with the best of its list, this holds all lists to one
    standard, as is needed for a high precision.
    """

    name = "floor"
    parameter = "minimum"
    keeps = "at least"
    minimum: float = param(float("-inf"), help="The lowest value that is kept.")
    by: str | None = param(
        None, help="The column to compare; by default `confidence` if there is one, else `score`."
    )

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.by or "score",)

    def values(self, candidates: Candidates) -> Column:
        default = "confidence" if "confidence" in candidates else "score"
        return candidates.complete(self.by or default)


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [Floor]


@hookimpl
def staple_chains() -> dict[str, Path]:
    return {"precise": Path(__file__).with_name("precise.toml")}
