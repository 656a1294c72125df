"""Chain files: TOML, with what the steps have learned as plain data in a folder beside it."""

import hashlib
import io
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import msgspec
import numpy as np

from staple_core.chain import AUTO, FALLBACK_BELOW, Chain, Link
from staple_core.context import Context
from staple_core.errors import StapleError, unknown
from staple_core.formats.output import open_output
from staple_core.formats.source import Source
from staple_core.parameters import fields_with_role, find_parameter, parameters_of
from staple_core.registry import Registry

FORMAT_VERSION = 1
_STATE_FILE = re.compile(r".+-[0-9a-f]{12}\.(txt|npy|json)")


class _Context(msgspec.Struct, forbid_unknown_fields=True):
    models: list[str] | str = []
    reverse_model: str | None = None
    lang: str | None = None
    target_tag: str | None = None
    train: list[str] | str = []
    backend: str | None = None


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    step: list[dict[str, Any]] = []
    context: _Context = msgspec.field(default_factory=_Context)
    sources: tuple[str, ...] | None = None
    fallback: list[str] | str = []
    fallback_below: int = FALLBACK_BELOW
    format: int = FORMAT_VERSION


def load_chain(
    name_or_path: str | os.PathLike[str], registry: Registry | None = None, encoding: str = "utf-8"
) -> Chain:
    """The chain in a file, or one that a plugin ships under a name such as `paper`."""
    registry = registry or Registry()
    path = Path(name_or_path)
    if not path.suffix and len(path.parts) == 1 and not path.is_file() and path.name != "-":
        path = registry.find("chain", path.name).value
    source = Source(path, encoding)
    text = "\n".join(line for _, line in source.raw_lines())
    try:
        table = tomllib.loads(text)
        if table.get("format", FORMAT_VERSION) != FORMAT_VERSION:
            raise StapleError(f"format {table['format']} is from a newer release; upgrade staple")
        document = msgspec.convert(table, _Document)
        if "step" not in table:
            raise StapleError("a chain file needs [[step]] tables")
        links = [_read_link(step, registry, path.parent) for step in document.step]
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, StapleError, RecursionError) as error:
        raise source.error(None, str(error)) from None
    context = _read_context(document.context, path.parent, registry)
    names = [document.fallback] if isinstance(document.fallback, str) else document.fallback
    return Chain(
        Chain.of(*links, registry=registry).links,
        context,
        document.sources,
        tuple(str(path.parent / name) if Path(name).suffix else name for name in names),
        document.fallback_below,
        is_from_file=True,
    )


def save_chain(chain: Chain, path: str | os.PathLike[str]) -> None:
    """Write a chain file, and its steps' learned state into `NAME.state/` beside it."""
    import tomli_w

    path = Path(path)
    folder = path.with_suffix(".state")
    if str(path) == "-" and any(link.step.state for link in chain.links):
        raise StapleError("a chain that has learned something needs a file: give -o CHAIN.toml")
    top: dict[str, Any] = {"format": FORMAT_VERSION}
    if chain.sources is not None:
        top["sources"] = list(chain.sources)
    if chain.fallback:
        names = [Path(name) if Path(name).suffix else name for name in chain.fallback]
        top |= {"fallback": _plain(names, path.parent), "fallback_below": chain.fallback_below}
    if not chain.links:
        top["step"] = []
    if context := _context_table(chain.context, path.parent):
        top["context"] = context
    steps = [_link_table(link, folder) for link in chain.links]
    parts = [tomli_w.dumps(top)]
    for step in steps:
        # Written one by one, as short tables would otherwise be folded into an inline array.
        parts.append("[" + tomli_w.dumps({"step": step}).replace("[step]", "[step]]", 1))
    with open_output(path) as file:
        file.write("\n".join(parts).encode())
    in_use = {Path(file).name for step in steps for file in step.get("state", {}).values()}
    for stale in folder.glob("*"):
        if _STATE_FILE.fullmatch(stale.name) and stale.name not in in_use:
            stale.unlink()


def _read_link(table: dict[str, Any], registry: Registry, folder: Path) -> Link:
    name, optional = table.pop("name", None), table.pop("optional", False)
    files = msgspec.convert(table.pop("state", {}), dict[str, str])
    if not isinstance(name, str):
        raise StapleError('every [[step]] needs a name, as in name = "threshold"')
    if not isinstance(optional, bool):
        raise StapleError(f"step {name}: optional must be true or false")
    fixed = msgspec.convert(table.pop("fixed", False), bool | list[str])
    link = Link.declare(name, table, registry, folder)
    kind = type(link.step)
    names = parameters_of(kind) if fixed is True else fixed or ()
    link = attrs.evolve(link, fixed=frozenset(find_parameter(kind, each).name for each in names))
    fields = fields_with_role(type(link.step), "learned")
    for field in files.keys() - fields:
        raise unknown(f"state of step {name}", field, fields)
    state = {field: _read_state(folder / file) for field, file in files.items()}
    return attrs.evolve(link, step=attrs.evolve(link.step, **state), optional=optional)


def _link_table(link: Link, state_folder: Path) -> dict[str, Any]:
    table: dict[str, Any] = {"name": link.step.name}
    if link.optional:
        table["optional"] = True
    for name, value in link.step.settings.items():
        table[name] = AUTO if name in link.auto else _plain(value, state_folder.parent)
    if link.fixed:
        table["fixed"] = sorted(link.fixed)
    if state := link.step.state:
        table["state"] = {
            field: _write_state(value, state_folder, f"{link.id}.{field}")
            for field, value in state.items()
        }
    return table


def _read_state(file: Path) -> Any:
    try:
        if file.suffix == ".npy":
            return np.load(file, allow_pickle=False)
        data = file.read_bytes()
        return msgspec.json.decode(data) if file.suffix == ".json" else data.decode()
    except FileNotFoundError:
        raise StapleError(f"{file} is missing; a chain's .state folder moves with it") from None
    except (OSError, ValueError, EOFError, msgspec.DecodeError) as error:
        raise StapleError(f"{file} is damaged: {error}") from None


def _write_state(value: Any, folder: Path, stem: str) -> str:
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        data, extension = buffer.getvalue(), "npy"
    elif isinstance(value, str):
        data, extension = value.encode(), "txt"
    else:
        data, extension = msgspec.json.encode(value, enc_hook=lambda each: each.tolist()), "json"
    # Named by content, so that the old chain stays whole until the new file replaces it.
    name = f"{stem}-{hashlib.sha256(data).hexdigest()[:12]}.{extension}"
    folder.mkdir(exist_ok=True)
    with open_output(folder / name) as file:
        file.write(data)
    return f"{folder.name}/{name}"


def _read_context(table: _Context, folder: Path, registry: Registry) -> Context:
    context = Context(**msgspec.structs.asdict(table), registry=registry)

    def locate(model: str) -> str:
        path = folder / Path(model).expanduser()
        return str(path) if path.exists() or model.startswith(".") else model

    return attrs.evolve(
        context,
        models=[locate(model) for model in context.models],
        reverse_model=context.reverse_model and locate(context.reverse_model),
        train=[folder / path for path in context.train],
    )


def _context_table(context: Context, folder: Path) -> Mapping[str, Any]:
    def locate(model: str) -> str | Path:
        return Path(model) if os.path.exists(model) else model

    values = {name: getattr(context, name) for name in _Context.__struct_fields__}
    values["models"] = [locate(model) for model in context.models]
    values["reverse_model"] = context.reverse_model and locate(context.reverse_model)
    return {name: _plain(value, folder) for name, value in values.items() if value}


def _plain(value: Any, folder: Path) -> Any:
    """A value as TOML can hold it, with paths relative to `folder`."""
    if isinstance(value, Path):
        return Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
    if isinstance(value, tuple | list | set | frozenset):
        return [_plain(item, folder) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return "none" if value is None else value
