"""Find what plugins offer, through pluggy. Make one `Registry` per use; there is no global one."""

import contextlib
import functools
import importlib.util
import os
import pkgutil
import sys
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

import attrs
import pluggy

from staple_core import hookspecs
from staple_core.cache import cache_folder
from staple_core.errors import StapleError, unknown
from staple_core.installed import Entry, Installed, stamp_of

if TYPE_CHECKING:
    from staple_core.evaluation import Metric
    from staple_core.formats.base import Format
    from staple_core.step import Step
    from staple_core.translator import Backend

Kind = Literal["step", "metric", "format", "backend", "chain"]
KINDS: tuple[Kind, ...] = ("step", "chain", "metric", "format", "backend")


class Offer(NamedTuple):
    """One named thing from a plugin."""

    kind: Kind
    name: str
    value: Any
    package: str


class Registry:
    """The installed plugins, and those in `files`. A plugin is imported only when it is used."""

    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.files = tuple(dict.fromkeys(Path(os.path.abspath(file)) for file in files))
        self.failures: dict[str, str] = {}
        """Why each broken plugin that was tried could not be loaded."""
        self._imported: dict[str, list[Offer]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_files_imported, (self.files,)

    def offers(self, kind: Kind, name: str | None = None) -> list[Offer]:
        """What there is of one kind, in the order of the names, or under one name."""
        wanted = [
            entry
            for entry in self._installed.entries
            if entry.target not in self._imported and entry.may_offer(kind, name)
        ]
        found = (each for each in self._import(wanted) if each.kind == kind)
        return [each for each in found if name in (None, each.name)]

    def everything(self) -> list[Offer]:
        """All that is offered. This imports every plugin, so `failures` is then complete."""
        self._installed.scan()
        return self._import(e for e in self._installed.entries if e.target not in self._imported)

    def find(self, kind: Kind, name: str) -> Offer:
        found = self.offers(kind, name) or [
            offer for offer in self.everything() if (offer.kind, offer.name) == (kind, name)
        ]
        if len(found) > 1:
            packages = " and ".join(offer.package for offer in found)
            raise StapleError(f"{packages} both offer a {kind} '{name}'; remove one of them")
        if not found:
            raise self.unknown(kind, name, (offer.name for offer in self.offers(kind)))
        return found[0]

    def unknown(self, kind: str, name: str, known: Iterable[str]) -> StapleError:
        """The error for a name that nothing offers, which may be a broken plugin's."""
        error = unknown(kind, name, known)
        if not self.failures:
            return error
        broken = ", ".join(self.failures)
        return StapleError(f"{error} ({broken} failed to load: see `staple plugins`)")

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

    def cache_folder(self, name: str) -> Path:
        """Where a plugin may keep files that it can make again. It may not exist yet."""
        return cache_folder() / name

    @functools.cached_property
    def _installed(self) -> Installed:
        return Installed()

    @functools.cached_property
    def _from_files(self) -> list[Offer]:
        found = []
        for file in self.files:
            if not file.is_file():
                raise StapleError(f"{file}: no such plugin file")
            try:
                with contextlib.redirect_stdout(sys.stderr):
                    found += _offers_of(_import_file(file), str(file))
            except (Exception, SystemExit) as error:
                raise StapleError(f"{file}: {type(error).__name__}: {error}") from error
        return found

    def _import(self, entries: Iterable[Entry]) -> list[Offer]:
        """Import these too, and give the offers of all plugins so far."""
        for entry in entries:
            self._imported[entry.target] = []
            try:
                # What a plugin prints must not end up among the results.
                with contextlib.redirect_stdout(sys.stderr):
                    offers = _offers_of(pkgutil.resolve_name(entry.target), entry.package)
            except (Exception, SystemExit) as error:
                place = f"{entry.package} ({entry.module})"
                self.failures[place] = f"{type(error).__name__}: {error}"
                continue
            self._imported[entry.target] = offers
            entry.offers = {kind: [o.name for o in offers if o.kind == kind] for kind in KINDS}
            entry.file = getattr(sys.modules[entry.module], "__file__", None) or ""
            entry.stamp = stamp_of(entry.file)
        self._installed.save()
        installed = [offer for offers in self._imported.values() for offer in offers]
        return sorted(installed + self._from_files, key=lambda each: (each.name, each.package))


def _offers_of(plugin: object, package: str) -> list[Offer]:
    # A manager of its own, so that a fault in its hooks is this plugin's alone.
    manager = pluggy.PluginManager("staple")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise TypeError("it has no function marked @hookimpl, such as staple_steps")
    offers = []
    for kind in KINDS:
        for values in getattr(manager.hook, f"staple_{kind}s")():
            named = values.items() if isinstance(values, Mapping) else map(_named, values)
            offers += [Offer(kind, name, value, package) for name, value in named]
    return offers


def _named(value: Any) -> tuple[str, type]:
    if not isinstance(value, type):
        raise TypeError(f"a hook returns classes, not objects such as {value!r}")
    if not isinstance(name := getattr(value, "name", None), str):
        raise TypeError(f'{value.__name__} needs a name: name = "…", without a type annotation')
    unbuilt_field = type(attrs.field())
    if any(isinstance(each, unbuilt_field) for each in vars(value).values()):
        raise TypeError(f"{value.__name__} has parameters, so it needs @attrs.frozen")
    return name, value


def _import_file(file: Path) -> object:
    # The same name in every process, and one module per version, so that its steps can be pickled.
    version = zlib.crc32(bytes(file) + file.read_bytes())
    name = f"staple_plugin_{version:08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise ImportError("a plugin is a Python file, FILE.py")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _with_files_imported(files: Iterable[Path]) -> Registry:
    """A registry in a worker, which can then unpickle the steps of `files`."""
    registry = Registry(files)
    for file in registry.files:
        _import_file(file)
    return registry
