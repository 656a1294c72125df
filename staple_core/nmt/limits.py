"""The error for a text that a model has too few positions for."""

from staple_core.errors import StapleError


def within(tokens: list[int], limit: int, name: str) -> list[int]:
    if len(tokens) > limit:
        raise StapleError(
            f"{name} has {len(tokens):,} tokens, and the model takes {limit}; "
            "split it into sentences"
        )
    return tokens
