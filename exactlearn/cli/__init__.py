"""The command line: one module for each command. They import SymPy only once there is work to do."""

import atexit
import gc
import os
from typing import Annotated

import typer

from exactlearn import __version__

from .check import check
from .evaluate import SETTINGS, evaluate
from .output import UNUSABLE, complain, explained
from .reproduce import reproduce

# Rich's help pages would double the time that --help takes.
app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.command()(check)
app.command("eval", context_settings=SETTINGS)(evaluate)
app.command()(reproduce)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"exactlearn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Exact probability and learning theory, with derivations that can be checked.

    Exit status: 0 all is well, 1 a result or a step is wrong, 2 the input could not be used.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    # Exact arithmetic makes no use of BLAS, whose threads spin once NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("SYMPY_CACHE_SIZE", "10000")  # a derivation outgrows the default 1,000 entries
    gc.set_threshold(200_000)  # imports and parsing make many small objects, and few cycles
    atexit.register(gc.freeze)  # collecting SymPy's classes on the way out would only delay the exit
    try:
        app(arguments, prog_name="exactlearn")
    except Exception as error:
        complain(explained(error))
        raise SystemExit(UNUSABLE) from None
