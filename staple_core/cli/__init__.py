"""The `staple` command."""

import gc
import importlib
import logging
import os
import pkgutil
import signal
import sys
from typing import NoReturn

import click

from staple_core.cli import commands
from staple_core.cli.declare import command_of
from staple_core.errors import StapleError, unknown
from staple_core.version import VERSION


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name.startswith("-"):
            return None
        if cmd_name not in self.list_commands(ctx):
            raise unknown("command", cmd_name, self.list_commands(ctx))
        module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        return command_of(getattr(module, cmd_name))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, message="staple %(version)s")
def app() -> None:
    """Every acceptable translation of a sentence, not just one."""


def main() -> NoReturn:
    # Our own threads do the heavy work; idle BLAS threads would only spin and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage: looking for it would be a tenth of a short command.
    gc.set_threshold(200_000)
    log = logging.getLogger("staple")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Leave through the `finally` blocks, which remove half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with app.make_context("staple", sys.argv[1:] or ["--help"]) as context:
            app.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as request:
        sys.exit(request.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if os.environ.get("STAPLE_TRACEBACK"):
            raise
        _fail(error)
    gc.freeze()  # Spares the last collection on the way out.
    sys.exit(0)


def _fail(error: Exception) -> NoReturn:
    status = 1
    if isinstance(error, StapleError):
        message = str(error)
    elif isinstance(error, click.ClickException):
        message, status = error.format_message(), error.exit_code
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.filename or 'output'}: {error.strerror.lower()}"
    elif isinstance(error, MemoryError):
        message = "out of memory"
    else:
        raise error
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
