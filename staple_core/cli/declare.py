"""Make click commands from annotated functions, whose dataclass parameters are option groups.

typer does most of this, but has no shared groups, and takes a tenth of a second to start.
"""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

import click


class Option:
    """Marks a parameter as an option, by default of its name: `Annotated[int, Option(min=1)]`."""

    def __init__(
        self,
        *flags: str,
        metavar: str | None = None,
        help: str = "",
        min: float | None = None,
        max: float | None = None,
    ) -> None:
        self.flags, self.metavar, self.help, self.range = flags, metavar, help, (min, max)


class Argument(Option):
    """Marks a parameter as a positional argument."""


class _Command(click.Command):
    argument_help: list[tuple[str, str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.argument_help:
            with formatter.section("Arguments"):
                formatter.write_dl(self.argument_help)
        super().format_options(ctx, formatter)


def command_of(function: Callable[..., None]) -> click.Command:
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def call(**values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, tuple):
                values[name] = list(value) or None
        built = {
            name: group(**{each.name: values.pop(each.name) for each in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        function(**values, **built)

    params = [_click_parameter(parameter) for parameter in parameters]
    command = _Command(function.__name__, callback=call, params=params, help=function.__doc__)
    command.short_help = function.__doc__  # or the list of commands would cut it off
    marks = [typing.get_args(parameter.annotation)[1] for parameter in parameters]
    command.argument_help = [(m.metavar or "", m.help) for m in marks if isinstance(m, Argument)]
    return command


def _click_parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, mark = typing.get_args(parameter.annotation)
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        kind = typing.get_args(kind)[0]  # The other member is None.
    is_repeated = typing.get_origin(kind) is list
    kind = typing.get_args(kind)[0] if is_repeated else kind
    settings: dict[str, Any] = {"type": kind, "metavar": mark.metavar}
    if issubclass(kind, enum.Enum):
        settings["type"] = click.Choice([member.value for member in kind], case_sensitive=False)
        settings["callback"] = lambda _, __, value: None if value is None else kind(value)
    elif mark.range != (None, None):
        settings["type"] = (click.IntRange if kind is int else click.FloatRange)(*mark.range)
    settings["required"] = parameter.default is parameter.empty
    if not settings["required"] and parameter.default is not None:
        settings["default"] = getattr(parameter.default, "value", parameter.default)
    if isinstance(mark, Argument):
        return click.Argument([parameter.name], nargs=-1 if is_repeated else 1, **settings)
    settings |= {"is_flag": True} if kind is bool else {"multiple": is_repeated}
    flags = mark.flags or ["--" + parameter.name.replace("_", "-")]
    return click.Option([*flags, parameter.name], help=mark.help, show_default=True, **settings)
