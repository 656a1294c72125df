"""Every hook that a plugin may implement. Plugins register in the entry-point group `staple`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from staple_core.evaluation import Metric
    from staple_core.formats.base import Format
    from staple_core.step import Step
    from staple_core.translator import Backend

hookspec = pluggy.HookspecMarker("staple")
hookimpl = pluggy.HookimplMarker("staple")


@hookspec
def staple_steps() -> "Sequence[type[Step]]":
    """Steps for chains, each used by its `name`: `-s NAME`."""
    raise NotImplementedError


@hookspec
def staple_metrics() -> "Sequence[type[Metric]]":
    """Metrics, each used by its `name`: `--metric NAME`."""
    raise NotImplementedError


@hookspec
def staple_formats() -> "Sequence[type[Format]]":
    """File formats, recognised by content or extension, or named: `--from NAME`, `--to NAME`."""
    raise NotImplementedError


@hookspec
def staple_backends() -> "Sequence[type[Backend]]":
    """Ways to run a translation model, chosen by the model or named: `--backend NAME`."""
    raise NotImplementedError


@hookspec
def staple_chains() -> Mapping[str, Path]:
    """Chain files by name: `-c NAME`. A file's first comment line describes it."""
    raise NotImplementedError
