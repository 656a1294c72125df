"""How a model is updated, and for how long."""

import math
import time
from typing import Any, Literal

import attrs

from staple_core.errors import StapleError


def positive(_: object, field: Any, value: Any) -> None:
    if value is not None and not 0 < value < math.inf:
        raise StapleError(f"--{field.name.replace('_', '-')} must be above 0, not {value}")


@attrs.frozen(kw_only=True)
class Optimisation:
    optimizer: Literal["adam", "muon"] = "adam"
    """Muon updates the layers' matrices, and leaves the rest to Adam."""
    learning_rate: float = attrs.field(validator=positive)
    schedule: Literal["linear", "inverse-sqrt", "constant"] = "linear"
    warmup: int = 10
    """Updates until the learning rate is reached."""
    batch_tokens: int = attrs.field(validator=positive)
    """Source tokens and target prefixes per update, over all processes."""
    dropout: float = 0.1
    label_smoothing: float = 0.0
    weight_decay: float = 0.0
    patience: int = attrs.field(default=4, validator=positive)
    """Stop after this many checks without a new best."""

    def with_given(self, **changes: Any) -> "Optimisation":
        """These settings with the changes that are not None."""
        return attrs.evolve(self, **{k: value for k, value in changes.items() if value is not None})

    def rate(self, step: int, spent: float) -> float:
        """The learning rate of an update, counted from 1, when a share of the budget is spent."""
        decay = {
            "linear": 1 - 0.9 * spent,
            "inverse-sqrt": math.sqrt(self.warmup / step),
            "constant": 1.0,
        }
        return self.learning_rate * min(step / self.warmup, decay[self.schedule])


@attrs.frozen
class Budget:
    """Limits, of which the first that is reached ends training. The clock starts at once."""

    minutes: float | None = attrs.field(default=None, validator=positive)
    steps: int | None = attrs.field(default=None, validator=positive)
    examples: int | None = None
    started: float = attrs.field(factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started
