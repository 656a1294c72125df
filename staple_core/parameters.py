"""The fields of a step: parameters, learned state and loaded resources."""

import contextlib
import functools
import math
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import attrs

from staple_core.errors import StapleError, unknown

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def param(
    default: T,
    *,
    help: str = "",
    sweep: Iterable[Any] = (),
    minimum: float | None = None,
    maximum: float | None = None,
) -> T:
    """Declare a parameter. `sweep` lists the values that `tune` tries."""

    def check(step: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if value is not None and minimum is not None and value < minimum:
            raise ValueError(f"{field.name} must be at least {minimum}, not {value}")
        if value is not None and maximum is not None and value > maximum:
            raise ValueError(f"{field.name} must be at most {maximum}, not {value}")

    metadata = {"help": help, "sweep": tuple(sweep), "minimum": minimum, "maximum": maximum}
    return attrs.field(default=default, validator=check, metadata=metadata)


def learned() -> Any:
    """Declare a field that `fit` fills: a string, a NumPy array or JSON data; None until then.

    It is saved beside the chain file.
    """
    return attrs.field(
        default=None, kw_only=True, eq=False, repr=False, metadata={"role": "learned"}
    )


def loaded() -> Any:
    """Declare a field that `load` fills, such as a model. It is never saved."""
    return attrs.field(
        default=None, kw_only=True, eq=False, repr=False, metadata={"role": "loaded"}
    )


def fields_with_role(step_type: type, role: Literal["learned", "loaded"]) -> list[str]:
    return [field.name for field in attrs.fields(step_type) if field.metadata.get("role") == role]


@attrs.frozen
class Parameter:
    """What the command line, chain files and `staple plugins` know of a step's parameter."""

    name: str
    type: Any
    default: Any
    help: str
    sweep: tuple[Any, ...]
    minimum: float | None = None
    maximum: float | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the only numbers that it takes are whole ones."""
        kinds = typing.get_args(self.type) or (self.type,)
        return int in kinds and float not in kinds

    @property
    def type_name(self) -> str:
        return _describe(self.type)

    def convert(self, value: object, folder: Path = Path()) -> Any:
        """A value typed on the command line or read from a chain file in `folder`."""
        try:
            return _convert(value, self.type, folder)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise StapleError(f"{self.name} must be {self.type_name}, not {value!r}") from None


def parameters_of(step_type: type) -> Mapping[str, Parameter]:
    return _parameters_of(step_type)


@functools.cache
def _parameters_of(step_type: type) -> Mapping[str, Parameter]:
    hints = typing.get_type_hints(step_type)
    return {
        field.name: Parameter(
            field.name,
            hints.get(field.name, type(field.default)),
            field.default,
            field.metadata.get("help", ""),
            field.metadata.get("sweep", ()),
            field.metadata.get("minimum"),
            field.metadata.get("maximum"),
        )
        for field in attrs.fields(step_type)
        if field.init and "role" not in field.metadata
    }


def find_parameter(step_type: type, name: str) -> Parameter:
    """The parameter `name`, which may be typed with hyphens for underscores."""
    parameters = parameters_of(step_type)
    found = parameters.get(name.replace("-", "_"))
    if found is None:
        raise unknown("parameter", name, parameters)
    return found


def _convert(value: Any, kind: Any, folder: Path) -> Any:
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if type(None) in members and (value is None or value == "none"):
            return None
        for member in members[:-1]:
            with contextlib.suppress(ValueError, TypeError, KeyError):
                return _convert(value, member, folder)
        return _convert(value, members[-1], folder)
    if origin is Literal:
        return {str(member).lower(): member for member in members}[str(value).lower()]
    if origin in (tuple, list, set, frozenset):
        if not isinstance(value, list | tuple):
            value = [item for item in str(value).split("+") if item]
        return origin(_convert(item, members[0], folder) for item in value)
    if kind is bool:
        return _TRUTH[str(value).lower()]
    if kind in (int, float):
        number = kind(str(value))
        if math.isnan(number):
            raise ValueError(value)
        return number
    if kind is Path:
        return folder / Path(value).expanduser()
    if isinstance(value, dict | list):
        raise TypeError(value)
    return kind(value)


def _describe(kind: Any) -> str:
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return " or ".join(map(_describe, members))
    if origin is Literal:
        return "one of " + ", ".join(map(str, members))
    if origin is not None:
        return f"a list joined by +, each {_describe(members[0])}"
    plain = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    return (plain | {Path: "a path", type(None): "none"}).get(kind) or str(kind.__name__)
