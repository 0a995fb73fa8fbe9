"""`tierfit study` and `tierfit power`."""

import json
from collections.abc import Iterator
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import BaseModel

import tierfit
from tierfit.errors import InputError
from tierfit.library.progress import is_watched
from tierfit.model.spec import parse_spec
from tierfit.schemas.power import PowerRequest
from tierfit_backend.cli.options import AsJson, Replicates, Seed, given_only

if TYPE_CHECKING:
    from tierfit.fitting import AnyFit

commands = typer.Typer()


@commands.command()
def study(
    request: Annotated[
        str, typer.Argument(metavar="FILE|PRESET", help="A JSON file, or kamali, bassiri or wang.")
    ],
    data: Annotated[Path | None, typer.Option(help="A data file that it draws on.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="To fit to the data first: a formula, or a specification as JSON."),
    ] = None,
    replicates: Replicates = None,
    seed: Seed = None,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes to use.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Run a Monte Carlo or power study and print its tables."""
    stated, keys = _read_study(request), given_only(replicates=replicates, seed=seed)
    source = data if model is None else _fit(data, model)
    result = tierfit.study(stated, source, workers=workers, progress=is_watched(), **keys)
    _show(result, as_json)


def power(as_json: bool, **keys: Any) -> None:
    """Print the power and minimum detectable effect size of a cluster or multisite trial."""
    _show(tierfit.power(**keys), as_json)


def _power_options() -> Iterator[Parameter]:
    for key, field in PowerRequest.model_fields.items():
        kind: Any = int if key == "sides" else field.annotation  # Typer's choices are only text
        yield Parameter(
            key,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if field.is_required() else field.default,
            annotation=Annotated[kind, typer.Option(help=field.description)],
        )
    yield Parameter("as_json", Parameter.KEYWORD_ONLY, default=False, annotation=AsJson)


vars(power)["__signature__"] = Signature(list(_power_options()))
power.__annotations__ = {each.name: each.annotation for each in _power_options()}
commands.command()(power)


def _read_study(name: str) -> str | dict[str, Any]:
    from tierfit.simulation.studies.presets import PRESETS

    if name in PRESETS:
        return name
    try:
        return _json_object(Path(name).read_bytes(), f"'{name}'")
    except OSError as error:
        raise InputError(
            f"Cannot read '{name}': {error.strerror}. The presets are: {', '.join(PRESETS)}."
        ) from None


def _fit(data: Path | None, model: str) -> "AnyFit":
    from tierfit.fitting import fit_new_model

    if data is None:
        raise InputError("--model needs --data.")
    is_json = model.lstrip().startswith("{")
    spec = parse_spec(**(_json_object(model, "--model") if is_json else {"formula": model}))
    return fit_new_model(data, spec)


def _json_object(text: str | bytes, what: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"{what} must hold a JSON object.")
    return found


def _show(result: BaseModel, as_json: bool) -> None:
    typer.echo(result.model_dump_json(indent=2) if as_json else str(result))
