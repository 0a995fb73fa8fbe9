"""The tables of a bootstrap, a study and a closed-form power calculation."""

from collections.abc import Iterator

from tierfit.frames import row_wise
from tierfit.frames.columns import Kind
from tierfit.frames.fields import cells_of, kinds_of
from tierfit.frames.table import Block, Rows, TidyTable, numbers, table_at, texts
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.schemas.studies import (
    EstimatorSummary,
    Parameter,
    ParameterSummary,
    PowerAt,
    StudyResult,
)


def _intervals(result: BootstrapResult) -> Iterator[Block]:
    for figure in (*result.thresholds, *result.fixed, *result.components, *result.measures):
        for name, interval in figure.intervals.items():
            yield dict(figure) | {"interval": name} | dict(interval)


BOOTSTRAP_TABLES = (
    table_at(BootstrapResult, "fixed", "coefficients", "The coefficients' errors and intervals."),
    TidyTable("replicates", "A row for each replicate.", row_wise.replicates),
    TidyTable(
        "intervals",
        "Each figure's interval of every kind that was computed.",
        Rows(
            texts("term", "quantity", "interval") | numbers("estimate", "lower", "upper"),
            _intervals,
        ),
    ),
)


def _estimators(result: StudyResult) -> Iterator[Block]:
    for cell in result.cells:
        for estimator in cell.estimators:
            yield {"condition": cell.condition, "estimator": estimator.name, **dict(estimator)}


def _parameters(result: StudyResult) -> Iterator[Block]:
    for estimator in _estimators(result):
        for parameter in estimator["parameters"]:
            yield {**estimator, **cells_of(parameter)}


def _other_powers(result: StudyResult) -> Iterator[Block]:
    for parameter in _parameters(result):
        for power in parameter["other_powers"]:
            yield {**parameter, **cells_of(power)}


def _power_curves(result: StudyResult) -> Iterator[Block]:
    for curve in result.curves:
        for at, rate in zip(curve.at, curve.power, strict=True):
            yield (
                dict(curve) | dict(rate) | {"condition": curve.held, "at": at, "power": rate.value}
            )


_CELL = {"condition": Kind.SETTINGS, "estimator": Kind.TEXT}
_COUNTS = {name: kind for name, kind in kinds_of(EstimatorSummary).items() if name != "name"}

STUDY_TABLES = (
    TidyTable(
        "parameters",
        "Bias, coverage and power for each cell, estimator and parameter.",
        Rows(_CELL | kinds_of(ParameterSummary), _parameters),
    ),
    TidyTable(
        "estimators",
        "Each cell's counts of singular and failed fits.",
        Rows(_CELL | _COUNTS, _estimators),
    ),
    TidyTable(
        "other_powers",
        "Power at the further levels of alpha.",
        Rows(_CELL | kinds_of(Parameter) | kinds_of(PowerAt), _other_powers),
    ),
    TidyTable(
        "curves",
        "Power over the number or the size of groups.",
        Rows(
            _CELL
            | texts("term", "over")
            | {"at": Kind.INTEGER, "n": Kind.INTEGER}
            | numbers("power", "mc_se", "lower", "upper"),
            _power_curves,
        ),
    ),
    table_at(
        StudyResult,
        "search.candidates",
        "candidates",
        "For each size, the fewest groups that reached the target power.",
    ),
)


def _trial(result: PowerResult) -> Iterator[Block]:
    yield dict(result.request) | dict(result) | {"target_power": result.request.power}


_DESIGN = {
    "target_power" if name == "power" else name: kind
    for name, kind in kinds_of(PowerRequest).items()
}

POWER_TABLES = (
    TidyTable(
        "summary",
        "One row with the trial's design, its power and the least effect that it detects.",
        Rows(_DESIGN | kinds_of(PowerResult, nested=False), _trial),
    ),
)
