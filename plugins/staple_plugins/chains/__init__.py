"""The chains that ship: each TOML file in this folder, under its name."""

from pathlib import Path

from staple_core import hookimpl


@hookimpl
def staple_chains() -> dict[str, Path]:
    return {file.stem: file for file in Path(__file__).parent.glob("*.toml")}
