"""Declare a chain: steps in order, each with an id."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from staple_core.context import Context
from staple_core.errors import StapleError, unknown
from staple_core.parameters import find_parameter, parameters_of
from staple_core.registry import Registry
from staple_core.step import Step

if TYPE_CHECKING:
    from staple_core.column_cache import ColumnCache

AUTO = "auto"
FALLBACK_BELOW = 20
_SETTING = re.compile(r"""\s*([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*(?:,|$)""")


@attrs.frozen
class Link:
    """A step in its place in a chain."""

    step: Step
    id: str = ""
    """The step's name, or `name.2` for its second use."""
    optional: bool = False
    """Whether to skip the step, rather than fail, when its needs are not met."""
    auto: frozenset[str] = frozenset()
    """The parameters left for `tune` to find."""
    package: str = ""
    fixed: frozenset[str] = attrs.field(default=frozenset(), eq=False)
    """The parameters that `tune` and `ablate` leave as they are."""
    cache: "ColumnCache | None" = attrs.field(default=None, eq=False, repr=False)
    """What the loaded step has measured before."""

    @classmethod
    def declare(
        cls, name: str, settings: Mapping[str, Any], registry: Registry, folder: Path = Path()
    ) -> "Link":
        """The step `name` with settings as they are typed, or as a file in `folder` has them."""
        offer = registry.find("step", name)
        values, auto = _convert(offer.value, settings, folder)
        for parameter in parameters_of(offer.value).values():
            if parameter.default is attrs.NOTHING and parameter.name not in values:
                raise StapleError(f"step {name} needs a value for {parameter.name}")
        try:
            return cls(offer.value(**values), name, auto=auto, package=offer.package)
        except (ValueError, TypeError) as error:
            raise StapleError(f"step {name}: {error.args[0]}") from error

    @classmethod
    def parse(cls, spec: str, registry: Registry) -> "Link":
        """A step written as `name` or `name:key=value,key=value`."""
        name, _, rest = spec.partition(":")
        settings: dict[str, str] = {}
        while rest:
            match = _SETTING.match(rest)
            if match is None:
                raise StapleError(
                    f"step {name}: '{rest}' is not key=value; write {name}:key=value,key=value, "
                    "with a point in decimals and quotes around a value that has a comma"
                )
            if match[1] in settings:
                raise StapleError(f"step {name}: {match[1]} is given twice")
            settings[match[1]] = match[2] or match[3] or match[4] or ""
            rest = rest[match.end() :]
        return cls.declare(name.strip(), settings, registry)

    def set(self, **settings: Any) -> "Link":
        """This link with other values for some parameters, which tuning then leaves alone."""
        values, auto = _convert(type(self.step), settings, Path())
        try:
            step = attrs.evolve(self.step, **values)
        except (ValueError, TypeError) as error:
            raise StapleError(f"step {self.id}: {error.args[0]}") from error
        fixed = self.fixed.union(values) - auto
        return attrs.evolve(self, step=step, auto=self.auto - values.keys() | auto, fixed=fixed)

    def __str__(self) -> str:
        """The step as `-s` takes it, without the parameters that are at their defaults."""
        parameters = parameters_of(type(self.step))
        settings = [
            f"{name}={AUTO if name in self.auto else spell(value)}"
            for name, value in self.step.settings.items()
            if name in self.auto
            or value != parameters[name].default
            or name == getattr(self.step, "parameter", None)
        ]
        return self.step.name + (":" + ",".join(settings) if settings else "")


@attrs.frozen
class Chain:
    """Steps in the order in which they run. `select` and `run` apply one to lists."""

    links: tuple[Link, ...] = ()
    context: Context = attrs.field(factory=Context)
    """The models and language that the chain's file remembers."""
    sources: tuple[str, ...] | None = None
    """The pooled sources that it was fitted on (none for a single one), or None if any will do."""
    fallback: tuple[str, ...] = ()
    """Simpler chains by name or file: `tune` gives the first that runs, unless this beats it."""
    fallback_below: int = FALLBACK_BELOW
    """With fewer gold prompts than this, `tune` gives the fallback without trying this chain."""
    is_from_file: bool = attrs.field(default=False, eq=False)
    """Whether `tune` searches all tunable parameters, and not just those marked `auto`."""

    @classmethod
    def of(cls, *steps: str | Step | Link, registry: Registry | None = None) -> "Chain":
        """A chain of step objects, or of steps written as for `-s`."""
        registry = registry or Registry()
        uses: Counter[str] = Counter()
        links = []
        for step in steps:
            link = Link.parse(step, registry) if isinstance(step, str) else step
            link = link if isinstance(link, Link) else Link(link)
            name = link.step.name
            uses[name] += 1
            links.append(attrs.evolve(link, id=name if uses[name] == 1 else f"{name}.{uses[name]}"))
        return cls(tuple(links), Context(registry=registry))

    def __getitem__(self, step_id: str) -> Link:
        for link in self.links:
            if link.id == step_id:
                return link
        raise unknown("step id", step_id, (link.id for link in self.links))

    def with_links(self, links: Iterable[Link]) -> "Chain":
        return attrs.evolve(self, links=tuple(links))

    def without(self, *step_ids: str) -> "Chain":
        """This chain with some steps switched off. The others keep their ids."""
        unwanted = {self[step_id].id for step_id in step_ids}
        return self.with_links(link for link in self.links if link.id not in unwanted)

    def set(self, step_id: str, /, **settings: Any) -> "Chain":
        """This chain with other values for some parameters of one step."""
        changed = self[step_id].set(**settings)
        return self.with_links(changed if link.id == step_id else link for link in self.links)

    def __str__(self) -> str:
        return " → ".join(map(str, self.links)) or "no steps"


def spell(value: Any) -> str:
    """A parameter's value as it is typed on the command line."""
    if isinstance(value, tuple | list | set | frozenset):
        return "+".join(map(spell, value))
    if value is None or isinstance(value, bool):
        return str(value).lower()
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f'"{text}"' if "," in text else text


def _convert(
    step_type: type[Step], settings: Mapping[str, Any], folder: Path
) -> tuple[dict[str, Any], frozenset[str]]:
    """The typed values among `settings`, and the names of those left as `auto`."""
    values, auto = {}, set()
    try:
        for key, value in settings.items():
            parameter = find_parameter(step_type, key)
            if isinstance(value, str) and value == AUTO and parameter.default != AUTO:
                auto.add(parameter.name)
            else:
                values[parameter.name] = parameter.convert(value, folder)
    except StapleError as error:
        raise StapleError(f"step {step_type.name}: {error}") from None
    return values, frozenset(auto)
