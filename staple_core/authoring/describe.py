"""What a plugin offers, in words taken from its code."""

import inspect
import itertools
from collections.abc import Iterable

import attrs

from staple_core.chain import spell
from staple_core.context import FLAGS
from staple_core.parameters import parameters_of
from staple_core.registry import Offer
from staple_core.step import Cut, Step

PARAMETER_HEADINGS = ("parameter", "type", "default", "`tune` tries", "meaning")


def description(offer: Offer) -> str:
    """A class's own docstring, or the comment that opens a chain file."""
    if isinstance(offer.value, type):
        return inspect.cleandoc(offer.value.__doc__ or "")
    try:
        lines = offer.value.read_text("utf-8").splitlines()
    except OSError as error:
        return f"{offer.value}: {error.strerror}"
    comments = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return "\n".join(line.lstrip("# ") for line in comments)


def summary(offer: Offer) -> str:
    return description(offer).partition("\n")[0]


def parameter_rows(step_type: type[Step]) -> list[tuple[str, ...]]:
    """A row under `PARAMETER_HEADINGS` for each parameter, the step's own before inherited ones."""
    cut = step_type.parameter if issubclass(step_type, Cut) else None
    own = inspect.get_annotations(step_type)
    return [
        (
            each.name,
            each.type_name,
            "required" if each.default is attrs.NOTHING else spell(each.default) or "none",
            "every value" if each.name == cut else _abridged(map(spell, each.sweep)),
            each.help,
        )
        for each in sorted(parameters_of(step_type).values(), key=lambda p: p.name not in own)
    ]


def facts(step_type: type[Step]) -> list[str]:
    """What the step needs, gives and learns from at its default settings."""
    if any(each.default is attrs.NOTHING for each in parameters_of(step_type).values()):
        return []
    step = step_type()
    found = {
        "Needs": [*step.needs, *(FLAGS[field] for field in step.needs_context)],
        "Gives": step.gives,
        "Learns from": [f"--{step.learns_from}"] if step.learns_from else [],
    }
    return [f"{what} `{'`, `'.join(names)}`." for what, names in found.items() if names]


def _abridged(values: Iterable[str]) -> str:
    shown = list(values)
    return ", ".join(shown if len(shown) <= 5 else [*shown[:2], "…", shown[-1]])
