import attrs

from staple_core import Candidates, Step, hookimpl, param


@attrs.frozen
class LengthNorm(Step):
    """Set `score` to `logprob / length^alpha`, so that long candidates are not held back."""

    name = "length-norm"
    needs = ("logprob", "length")
    gives = ("score",)
    alpha: float = param(
        1.0,
        help="1 gives the mean per token, 0 the sum.",
        sweep=[tenths / 10 for tenths in range(16)],
    )

    def apply(self, candidates: Candidates) -> Candidates:
        logprob, length = candidates.complete("logprob"), candidates.complete("length")
        return candidates.with_column("score", logprob / length**self.alpha)


@hookimpl
def staple_steps() -> list[type[Step]]:
    return [LengthNorm]
