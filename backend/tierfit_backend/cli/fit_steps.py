"""What `tierfit fit` does once its options are read."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from tierfit.errors import InputError
from tierfit.library.progress import is_watched, showing_progress
from tierfit.model.spec import Spec, describe_faults
from tierfit.report.files import write_file
from tierfit.tables.options import ReadOptions
from tierfit_backend.cli.options import AskedPlots

if TYPE_CHECKING:
    from pandas import DataFrame

    from tierfit.analyses import Analysis
    from tierfit.fitting import AnyFit
    from tierfit.schemas.batches import BatchRequest
    from tierfit_backend.cli.outputs import Output


def _read_data(
    data: Path, options: ReadOptions, spec: Spec, batch: "BatchRequest | None" = None
) -> "DataFrame":
    """The table, with remarks on the file and on the columns that are used."""
    from tierfit.model.columns.inputs import columns_read
    from tierfit.tables.profile import profile_columns
    from tierfit.tables.read import read_table
    from tierfit.warmup import is_compiled
    from tierfit.wording import printable

    used = columns_read(spec).union(*spec.plausible_values.values())
    used |= {batch.by or "", *batch.outcomes} if batch else set()
    reading = read_table(data, options=options)
    for note in reading.notes:
        typer.echo(printable(note.message), err=True)
    for column in profile_columns(reading.table.loc[:, reading.table.columns.isin(used)]):
        for note in column.notes:
            typer.echo(printable(f"{column.name}: {note.message}"), err=True)
    if sys.stderr.isatty() and not is_compiled():
        typer.echo("The first fit of each kind compiles its code, which takes a while.", err=True)
    return reading.table


def fit_one(
    data: Path,
    options: ReadOptions,
    spec: Spec,
    asked: list[tuple["Analysis", BaseModel]],
    exports: Sequence[str],
    plots: AskedPlots,
    *,
    as_json: bool,
) -> None:
    outputs = []
    if exports or plots.files:
        from tierfit_backend.cli.outputs import plan_outputs

        outputs = plan_outputs(exports, plots, spec, data, options)

    from tierfit.fitting import fit_new_model

    fitted = fit_new_model(
        _read_data(data, options, spec), spec, null_models=as_json or bool(exports)
    )
    _report_fit(fitted, asked, outputs, as_json=as_json)


def fit_each(
    data: Path,
    options: ReadOptions,
    request: "BatchRequest",
    exports: Sequence[str],
    plots: AskedPlots,
    *,
    as_json: bool,
) -> None:
    from tierfit.batches.run import run_batch
    from tierfit.library.batch import Batch
    from tierfit_backend.cli.outputs import plan_batch_outputs

    outputs = plan_batch_outputs(exports, plots, data)
    table = _read_data(data, options, request.spec, request)
    with showing_progress("Fits", is_watched()) as progress:
        batch = Batch(run_batch(table, request, progress))
    typer.echo(batch.result.model_dump_json(indent=2) if as_json else str(batch))
    if not _write(outputs, batch.result):
        raise typer.Exit(1)


def asked_reading(options: dict[str, str]) -> ReadOptions:
    try:
        return ReadOptions.model_validate(options)
    except ValidationError as error:
        raise InputError(f"--read: {describe_faults(error.errors())}") from None


def asked_analysis(text: str, spec: Spec) -> tuple["Analysis", BaseModel]:
    from tierfit.analyses import find_analysis

    name, equals, given = text.partition("=")
    analysis = find_analysis(name)
    try:
        options = from_json(given.encode(errors="replace")) if equals else {}
    except ValueError:
        options = None
    if not isinstance(options, dict):
        example = """'marginal_means={"factors": ["sex"]}'"""
        raise InputError(f"The options of {name} must be a JSON object, as in {example}.")
    request = analysis.parse(options)
    analysis.check(spec, request)
    return analysis, request


def asked_bootstrap(options: dict[str, Any], spec: Spec) -> tuple["Analysis", BaseModel]:
    """The bootstrap, as one more analysis."""
    from tierfit.analyses.bootstrap import BOOTSTRAP

    request = BOOTSTRAP.parse(options)
    BOOTSTRAP.check(spec, request)
    return BOOTSTRAP, request


def _report_fit(
    fitted: "AnyFit",
    asked: list[tuple["Analysis", BaseModel]],
    outputs: list["Output"],
    *,
    as_json: bool,
) -> None:
    """An analysis or a file that fails costs none of the rest, but sets the exit code."""
    if not as_json:
        typer.echo(str(fitted))
    outcomes, results = [], []
    for analysis, request in asked:
        result = error = None
        options = request.model_dump(exclude_unset=True)
        method = getattr(fitted, "predict" if analysis.name == "predictions" else analysis.name)
        try:
            results.append(result := method(**options))
        except InputError as refusal:
            error = str(refusal)
            typer.echo(f"Error in {analysis.name}: {error}", err=True)
        if result and not as_json:
            typer.echo(f"\n{analysis.title}\n{'=' * len(analysis.title)}\n\n{result}")
        outcomes.append(
            {"kind": analysis.name, "options": options, "error": error, "result": result}
        )
    if as_json:
        document = fitted.result.model_dump() | ({"analyses": outcomes} if asked else {})
        typer.echo(to_json(document, indent=2).decode())
    if not _write(outputs, fitted, results) or len(results) < len(asked):
        raise typer.Exit(1)


def _write(outputs: list["Output"], *sources: object) -> bool:
    """Whether every file could be written."""
    written = True
    for path, content in outputs:
        try:
            write_file(path, content(*sources))
        except InputError as refusal:
            written = False
            typer.echo(f"Error in {path}: {refusal}", err=True)
    return written
