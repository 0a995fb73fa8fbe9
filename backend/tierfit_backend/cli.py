"""The `tierfit` command. Each subcommand imports what it needs, so that all start quickly."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from tierfit.errors import InputError
from tierfit.model.spec import FamilyName, LinkName, MethodName, describe_faults, parse_spec
from tierfit.tables.options import ReadOptions

app = typer.Typer(
    help="Multilevel models in the browser, over REST and on the command line.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Workers = Annotated[
    int | None, typer.Option(min=1, help="Jobs to run at a time.", show_default="2")
]


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="A loopback address.")] = "127.0.0.1",
    data_dir: Annotated[
        Path | None, typer.Option(help="Where data sets and fits are kept.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Start the pages and the REST API."""
    from tierfit_backend import server
    from tierfit_worker.settings import load_settings

    server.serve(load_settings(data_dir=data_dir, workers=workers), host=host, port=port)


@app.command()
def worker(workers: Workers = None) -> None:
    """Run jobs from Celery. Needs TIERFIT_DATABASE_URL and TIERFIT_BROKER_URL."""
    from tierfit_worker.runners.celery_worker import run_worker
    from tierfit_worker.settings import load_settings

    raise typer.Exit(run_worker(load_settings(workers=workers)))


@app.command()
def fit(
    data: Annotated[Path, typer.Argument(help="A CSV or tab-separated file.")],
    formula: Annotated[str, typer.Argument(help='Such as "score ~ ses + (1 | school)".')],
    family: Annotated[FamilyName, typer.Option(help="The kind of outcome.")] = "gaussian",
    link: Annotated[LinkName | None, typer.Option(help="Left out: the usual one.")] = None,
    method: Annotated[MethodName, typer.Option(help="The estimator.")] = "auto",
    quadrature_points: Annotated[
        int | None, typer.Option(help="For agq. Left out: as many as needed.")
    ] = None,
    reml: Annotated[bool, typer.Option("--reml", help="With mql or pql: REML, not ML.")] = False,
    levels: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=A,B", help="A column's categories, reference first."),
    ] = None,
    read: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION=VALUE",
            help=f"How to read the file: {', '.join(ReadOptions.model_fields)}.",
        ),
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print the result as REST gives it.")
    ] = False,
) -> None:
    """Fit a model to a file and print its table. --levels and --read may be repeated."""
    spec = parse_spec(
        formula=formula,
        family=family,
        link=link,
        method=method,
        quadrature_points=quadrature_points,
        reml=reml,
        levels={
            column: next(csv.reader([values], skipinitialspace=True))
            for column, values in _pairs("--levels", levels).items()
        },
    )
    try:
        options = ReadOptions.model_validate(_pairs("--read", read))
    except ValidationError as error:
        raise InputError(f"--read: {describe_faults(error.errors())}") from None

    from tierfit.fitting import fit_spec
    from tierfit.tables.read import read_table
    from tierfit.warmup import is_compiled

    reading = read_table(data, options=options)
    for note in reading.notes:
        typer.echo(note.message, err=True)
    if sys.stderr.isatty() and not is_compiled():
        typer.echo("The first fit of each kind compiles its code, which takes a while.", err=True)
    fitted = fit_spec(reading.table, spec, null_models=json)
    typer.echo(fitted.result.model_dump_json(indent=2) if json else str(fitted))


@app.command()
def example() -> None:
    """Print the simulated example data as CSV."""
    from tierfit_backend.datasets.example import example_csv

    typer.echo(example_csv(), nl=False)


def main() -> None:
    try:
        app()
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals or len(text.splitlines()) > 1:
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        if name in pairs:
            raise InputError(f"{option} names {name!r} twice.")
        pairs[name] = value
    return pairs
