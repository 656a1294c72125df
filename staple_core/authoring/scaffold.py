"""Write a new plugin package."""

import re
import string
import tempfile
from pathlib import Path

from staple_core.errors import StapleError
from staple_core.registry import Registry

_TEMPLATES = Path(__file__).parent / "template"
_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    "$module/__init__.py": "step.py.in",
    "tests/test_$module.py": "test.py.in",
}


def write_package(folder: Path, registry: Registry) -> None:
    """A package in a new `folder`, with one step that is named after it, and its tests."""
    name = folder.name.lower().replace("_", "-").removeprefix("staple-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise StapleError(
            f"'{folder.name}' cannot name a step; use a to z, digits and hyphens, as in max-words"
        )
    if folder.exists():
        raise StapleError(f"{folder} exists already; choose another name")
    if taken := registry.offers("step", name):
        raise StapleError(f"{taken[0].package} has a step '{name}' already; choose another name")
    module = "staple_" + name.replace("-", "_")
    if module in ("staple_core", "staple_plugins"):
        raise StapleError(f"{module} is part of staple; choose another name")
    values = {"name": name, "module": module, "Class": name.title().replace("-", "") + "Step"}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "package")
        for target, template in _FILES.items():
            file = draft / string.Template(target).substitute(values)
            file.parent.mkdir(exist_ok=True)
            text = (_TEMPLATES / template).read_text("utf-8")
            file.write_text(string.Template(text).substitute(values), "utf-8")
        (draft / module / "py.typed").touch()
        draft.rename(folder)
