"""Let commands share groups of options, which typer cannot do by itself."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of each dataclass parameter as options, and pass them as one object."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {
            name: group(**{each.name: values.pop(each.name) for each in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**values, **built)

    expanded.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    )
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded
