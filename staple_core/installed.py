"""Which plugins are installed, and what they offer, known without importing them.

What an import has shown is remembered on disk. Until then, a plugin's source says what it might
offer. So a plugin's heavy imports cost only the commands that use it.
"""

import contextlib
import importlib.util
import json
import os
import re
import sys
import zlib
from pathlib import Path
from typing import Any

from staple_core.cache import cache_folder
from staple_core.errors import StapleError

GROUP = "staple"
MAX_SOURCE_FILES = 300
"""A larger package is imported once, instead of being read by every command."""


class Entry:
    """An entry point, and the names that it offered by kind while its `file` had this `stamp`."""

    def __init__(
        self,
        package: str,
        target: str,
        offers: dict[str, list[str]] | None = None,
        file: str = "",
        stamp: int | None = None,
    ) -> None:
        self.package, self.target, self.file, self.stamp = package, target, file, stamp
        self.module, _, self.attribute = target.partition(":")
        self.offers = offers if stamp is not None and stamp == stamp_of(file) else None

    def may_offer(self, kind: str, name: str | None = None) -> bool:
        """Whether to import the plugin for this name, or for anything of this kind."""
        if self.offers is not None:
            return bool(self.offers.get(kind)) if name is None else name in self.offers[kind]
        try:
            top = _top_level_path(self.module)
            path = top.parent.joinpath(*self.module.split("."))
            file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
            source = file.read_bytes()
            shows_hooks = not self.attribute and b"import *" not in source
            if shows_hooks and f"staple_{kind}s".encode() not in source:
                return False
            return name is None or _mentions(top, name)
        except (OSError, ImportError, ValueError):
            return True


class Installed:
    """The entry points of this environment."""

    def __init__(self) -> None:
        self._file = cache_folder() / f"plugins-{zlib.crc32(os.fsencode(sys.prefix)):08x}.json"
        self._environment = _distributions()
        self._saved: Any = None
        try:
            self._saved = json.loads(self._file.read_bytes())
            if self._saved["environment"] != self._environment:
                raise ValueError("packages have changed")
            self.entries = [Entry(*fields) for fields in self._saved["entries"]]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            self.entries = []
            self.scan()

    def scan(self) -> None:
        """Read the entry points anew, which takes longer than all else in a short command."""
        from importlib.metadata import entry_points

        known = {entry.target: entry for entry in self.entries}
        found = {}
        for point in entry_points(group=GROUP):
            target = f"{point.module}:{point.attr or ''}"
            package = point.dist.name if point.dist else target
            found[target] = known.get(target) or Entry(package, target)
        self.entries = list(found.values())

    def save(self) -> None:
        entries = [[e.package, e.target, e.offers, e.file, e.stamp] for e in self.entries]
        index = {"environment": self._environment, "entries": entries}
        if index != self._saved:
            from staple_core.formats.output import open_output

            self._saved = index
            with contextlib.suppress(OSError, StapleError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with open_output(self._file) as file:
                    file.write(json.dumps(index).encode())


def stamp_of(file: str | Path) -> int | None:
    """When the file last changed, or None if it is not there."""
    try:
        return os.stat(file).st_mtime_ns
    except OSError:
        return None


def _distributions() -> dict[str, int | None]:
    """Something that changes whenever a package is installed, removed or declared anew."""
    found = {}
    for folder in map(os.path.abspath, sys.path):
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                if name.endswith((".dist-info", ".egg-info")):
                    found[f"{folder}/{name}"] = stamp_of(f"{folder}/{name}/entry_points.txt")
    return found


def _top_level_path(module: str) -> Path:
    """The folder of the package that holds `module`, or its file if it stands alone."""
    spec = importlib.util.find_spec(module.partition(".")[0])
    if spec is None or spec.origin is None:
        raise ImportError(module)
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _mentions(top: Path, name: str) -> bool:
    """Whether a package has `name` as a string in its source, or as a chain file."""
    files = [top] if top.is_file() else [*top.rglob("*.py"), *top.rglob("*.toml")]
    quoted = re.compile(f"[\"']{re.escape(name)}[\"']".encode())
    return len(files) > MAX_SOURCE_FILES or any(
        file.name == f"{name}.toml" or quoted.search(file.read_bytes()) for file in files
    )
