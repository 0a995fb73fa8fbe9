"""A study's result, and a closed-form power, as tables."""

import json
from collections.abc import Sequence

from tierfit.report.numbers import UNDEFINED, decimals, significant
from tierfit.report.tables import Table, without_empty_columns
from tierfit.schemas.power import PowerResult
from tierfit.schemas.studies import (
    Condition,
    Figure,
    ParameterSummary,
    Pooled,
    PowerCurve,
    SearchResult,
    StudyResult,
)

_LABELS = ["Condition", "Estimator", "Parameter"]


def studies_tables(result: StudyResult) -> list[Table]:
    """Monte Carlo errors stand in brackets."""
    if result.search:
        tables = [_search(result.search)]
    else:
        found = [
            ([condition_text(cell.condition), estimator.name, parameter_name(parameter)], parameter)
            for cell in result.cells
            for estimator in cell.estimators
            for parameter in estimator.parameters
        ]
        tables = [_pooled(result.pooled), _estimates(found), _tests(found), _other_powers(found)]
    tables += [_curves(result.curves), *_fits(result)]
    return [without_empty_columns(table) for table in tables if table.rows]


def power_tables(result: PowerResult) -> list[Table]:
    target, needed = f"power {result.request.power:g}", result.groups_needed
    rows = [
        ["Standard error of the effect size", significant(result.se)],
        ["Degrees of freedom", f"{result.df:,}"],
        [f"Minimum detectable effect size, for {target}", significant(result.mdes)],
    ]
    if (effect := result.request.effect_size) is not None:
        rows.append([f"Power for an effect size of {effect:g}", decimals(result.power, 3)])
        rows.append([f"Groups needed for {target}", f"{needed:,}" if needed else UNDEFINED])
    return [Table("Power of the trial", ["Figure", "Value"], rows)]


def number(figure: Figure | None) -> str:
    return f"{significant(figure.value)} ({significant(figure.mc_se, 2)})" if figure else UNDEFINED


def percent(figure: Figure | None) -> str:
    if figure is None:
        return UNDEFINED
    return (
        f"{decimals(100 * figure.value, 1)}% ({decimals(figure.mc_se and 100 * figure.mc_se, 1)})"
    )


def _share(value: float | None) -> str:
    return UNDEFINED if value is None else f"{decimals(100 * value, 1)}%"


def condition_text(condition: Condition) -> str:
    settings = (f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in condition.items())
    return ", ".join(settings) or "as given"


def parameter_name(parameter: ParameterSummary | Pooled) -> str:
    if parameter.kind in ("coefficient", "dispersion"):
        return parameter.term
    inside = f"{parameter.term} | {parameter.group}" if parameter.group else parameter.term
    return f"{parameter.kind[:3]}({inside})"


def _pooled(pooled: Sequence[Pooled]) -> Table:
    header = ["True", "Mean", "Relative bias", "SE bias", "Coverage", "Type I error", "Power"]
    rows = [
        [
            *(p.estimator, parameter_name(p), significant(p.true), number(p.mean)),
            *map(percent, (p.relative_bias, p.se_bias, p.coverage, p.type_i_error, p.power)),
        ]
        for p in pooled
    ]
    return Table("Pooled over the conditions", _LABELS[1:] + header, rows, n_labels=2)


def _estimates(found: Sequence[tuple[list[str], ParameterSummary]]) -> Table:
    header = ["True", "Mean", "SD", "Bias", "MSE", "Relative bias"]
    rows = [
        [
            *(*labels, significant(p.true)),
            *(*map(number, (p.mean, p.sd, p.bias, p.mse)), percent(p.relative_bias)),
        ]
        for labels, p in found
    ]
    return Table("Estimates (Monte Carlo errors in brackets)", _LABELS + header, rows, n_labels=3)


def _tests(found: Sequence[tuple[list[str], ParameterSummary]]) -> Table:
    header = ["SE bias", "Coverage", "Type I error", "Power", "Power of all", "Nominal power"]
    rows = [
        [
            *(*labels, *map(percent, (p.se_bias, p.coverage, p.type_i_error, p.power))),
            UNDEFINED if p.power_of_all == p.power else percent(p.power_of_all),
            _share(p.nominal_power),
        ]
        for labels, p in found
    ]
    return Table("Standard errors, intervals and tests", _LABELS + header, rows, n_labels=3)


def _other_powers(found: Sequence[tuple[list[str], ParameterSummary]]) -> Table:
    rows = [
        [*labels, f"{at.alpha:g}", percent(at.simulated), _share(at.nominal)]
        for labels, parameter in found
        for at in parameter.other_powers
    ]
    return Table("Power at other levels", [*_LABELS, "α", "Power", "Nominal"], rows, n_labels=4)


def _curves(curves: Sequence[PowerCurve]) -> Table:
    rows = [
        [condition_text(c.held), c.estimator, c.term, f"{c.over} = {at}", percent(power)]
        for c in curves
        for at, power in zip(c.at, c.power, strict=True)
    ]
    return Table("Power curves", [*_LABELS, "At", "Power"], rows, n_labels=4)


def _search(search: SearchResult) -> Table:
    rows = [
        [
            f"{c.size:,}" + " (cheapest)" * (c == search.cheapest),
            f"{c.groups:,}" if c.groups else "not reached",
            significant(c.cost),
            percent(c.power),
        ]
        for c in search.candidates
    ]
    title = f"Designs with power {search.target:g} for {search.term}"
    return Table(title, ["Size", "Groups", "Cost", "Power"], rows)


def _fits(result: StudyResult) -> list[Table]:
    runs = [
        (condition_text(cell.condition), run) for cell in result.cells for run in cell.estimators
    ]
    counts = [
        [label, run.name, *(f"{n:,}" for n in (run.n_replicates, run.n_singular, run.n_failed))]
        for label, run in runs
    ]
    causes = [
        [label, run.name, cause, f"{count:,}"]
        for label, run in runs
        for cause, count in run.failures.items()
    ]
    return [
        Table("Fits", [*_LABELS[:2], "Data sets", "Singular", "Failed"], counts, n_labels=2),
        Table("Failed fits", [*_LABELS[:2], "Cause", "Fits"], causes, n_labels=3),
    ]
