"""The `tierfit` command. Each subcommand imports what it needs, so that all start quickly."""

import gc
import io
import os
import sys

import typer

from tierfit.errors import InputError
from tierfit_backend.cli import administration, fit, serving, simulation
from tierfit_worker.store.faults import StoreError

app = typer.Typer(
    help="Multilevel models in the browser, over REST and on the command line.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for _module in (serving, fit, simulation, administration):
    app.add_typer(_module.commands)


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    # Fits have their own threads. Those of BLAS would only spin, here and in the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _print_any_text()
    try:
        # On Windows, Click would take the formula "~ sex" for the home folder of a user.
        app(windows_expand_args=False)
    except (InputError, StoreError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def _print_any_text() -> None:
    """Write UTF-8 to files and pipes, for which Windows would choose a legacy code page.

    A terminal keeps its own encoding, and shows an escape for a character that it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
