"""Find what plugins offer, through pluggy. Make one `Registry` per use; there is no global one."""

import functools
import importlib.metadata
import importlib.util
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import attrs
import pluggy

from staple_core import hookspecs
from staple_core.errors import StapleError, unknown

if TYPE_CHECKING:
    from staple_core.evaluation import Metric
    from staple_core.formats.base import Format
    from staple_core.step import Step
    from staple_core.translator import Backend

Kind = Literal["step", "metric", "format", "backend", "chain"]
KINDS: tuple[Kind, ...] = ("step", "chain", "metric", "format", "backend")


@attrs.frozen
class Offer:
    """One named thing from a plugin."""

    name: str
    value: Any
    package: str


class Registry:
    """The installed plugins, and those in `files`. Nothing is imported until it is asked for."""

    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.files = tuple(Path(file).absolute() for file in files)
        self.failures: dict[str, str] = {}
        """Why each broken plugin could not be loaded."""
        self._packages: dict[object, str] = {}
        self._offers: dict[Kind, list[Offer]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Registry, (self.files,)

    def offers(self, kind: Kind) -> list[Offer]:
        """Everything of one kind, by name."""
        if kind not in self._offers:
            found: list[Offer] = []
            for hook in getattr(self._manager.hook, f"staple_{kind}s").get_hookimpls():
                package = self._packages[hook.plugin]
                try:
                    values = hook.function()
                    if not isinstance(values, Mapping):
                        values = {value.name: value for value in values}
                except Exception as error:
                    self.failures[package] = f"{type(error).__name__}: {error}"
                else:
                    found += [Offer(name, value, package) for name, value in values.items()]
            self._offers[kind] = sorted(found, key=lambda offer: offer.name)
        return self._offers[kind]

    def find(self, kind: Kind, name: str) -> Offer:
        found = [offer for offer in self.offers(kind) if offer.name == name]
        if len(found) > 1:
            packages = " and ".join(offer.package for offer in found)
            raise StapleError(f"{packages} both offer a {kind} '{name}'; remove one of them")
        if not found:
            error = unknown(kind, name, (offer.name for offer in self.offers(kind)))
            if self.failures:
                broken = ", ".join(self.failures)
                raise StapleError(f"{error} ({broken} failed to load: see `staple plugins`)")
            raise error
        return found[0]

    def step(self, name: str) -> "type[Step]":
        return cast("type[Step]", self.find("step", name).value)

    def metric(self, name: str) -> "Metric":
        return cast("Metric", self.find("metric", name).value())

    def format(self, name: str) -> "Format":
        return cast("Format", self.find("format", name).value())

    def formats(self) -> "list[Format]":
        """All formats, those that are surest of their files first."""
        formats = [offer.value() for offer in self.offers("format")]
        return sorted(formats, key=lambda each: -each.priority)

    def backend_for(self, model: str, name: str | None = None) -> "Backend":
        if name is not None:
            return cast("Backend", self.find("backend", name).value())
        backends: list[Backend] = [offer.value() for offer in self.offers("backend")]
        for backend in sorted(backends, key=lambda each: -each.priority):
            if backend.accepts(model):
                return backend
        raise StapleError(
            f"{model} is not a translation model that any back end opens; "
            "a model's folder has a config.json beside its weights"
        )

    @functools.cached_property
    def _manager(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager("staple")
        manager.add_hookspecs(hookspecs)
        for entry in importlib.metadata.entry_points(group="staple"):
            package = entry.dist.name if entry.dist else entry.module
            try:
                self._register(manager, entry.load(), package)
            except Exception as error:
                self.failures[f"{package} ({entry.module})"] = f"{type(error).__name__}: {error}"
        for file in self.files:
            try:
                self._register(manager, _import_file(file), str(file))
            except Exception as error:
                raise StapleError(f"{file}: {type(error).__name__}: {error}") from error
        return manager

    def _register(self, manager: pluggy.PluginManager, plugin: object, package: str) -> None:
        if not manager.is_registered(plugin):
            manager.register(plugin, name=str(id(plugin)))
            self._packages[plugin] = package


def _import_file(file: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"staple_plugin_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise ImportError("a plugin is a Python file, FILE.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
