"""The one error that users see, and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class StapleError(Exception):
    """A fault that the user can mend. The message is one line: the place, the cause, a remedy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> StapleError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    if close:
        return StapleError(f"unknown {kind} '{name}'; did you mean '{close[0]}'?")
    choices = f"choose from {', '.join(names)}" if names else "there are none"
    return StapleError(f"unknown {kind} '{name}'; {choices}")


def require(module: str, extra: str) -> ModuleType:
    """Import a heavy dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise StapleError(
            f"{error.name} is not installed; in staple's folder, run: pip install '.[{extra}]'"
        ) from error


def excerpt(text: str, limit: int = 60) -> str:
    """A text in quotes, short enough for a one-line message."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
