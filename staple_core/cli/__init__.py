"""The `staple` command."""

import importlib
import logging
import os
import pkgutil
import signal
import sys
from typing import NoReturn

import typer

from staple_core.cli import commands
from staple_core.cli.groups import expand_groups
from staple_core.errors import StapleError, unknown

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def main() -> NoReturn:
    arguments = sys.argv[1:] or ["--help"]
    # Our own threads do the heavy work; idle BLAS threads would only spin and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log = logging.getLogger("staple")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Leave through the `finally` blocks, which remove half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status = build_app(arguments[0])(arguments, prog_name="staple", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if os.environ.get("STAPLE_TRACEBACK"):
            raise
        _fail(error)
    sys.exit(status if isinstance(status, int) else 0)


def build_app(first_argument: str) -> typer.Typer:
    """The application, with only the command that is asked for, as each takes time to build."""
    if first_argument not in COMMANDS and not first_argument.startswith("-"):
        raise unknown("command", first_argument, COMMANDS)
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        command = getattr(importlib.import_module(f"{commands.__name__}.{name}"), name)
        app.command(name)(expand_groups(command))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("staple", version("staple"))
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Every acceptable translation of a sentence, not just one."""


def _fail(error: Exception) -> NoReturn:
    status = 1
    if isinstance(error, StapleError):
        message = str(error)
    elif hasattr(error, "format_message"):  # typer's usage errors
        message, status = error.format_message(), 2
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.filename or 'output'}: {error.strerror.lower()}"
    elif isinstance(error, MemoryError):
        message = "out of memory"
    else:
        raise error
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
