"""A comparison or a build-up as tables."""

from collections.abc import Callable, Sequence

from tierfit.report.numbers import UNDEFINED, decimals, significant
from tierfit.report.tables import Table, as_precise_as, chi_square_cells, measure_cells
from tierfit.result import FitResult
from tierfit.schemas.comparisons import ComparedModel, ComparisonResult


def comparison_tables(result: ComparisonResult) -> list[Table]:
    models = result.models
    tests = [
        [models[test.larger].name, models[test.smaller].name, *chi_square_cells(test)]
        for test in result.tests
    ]
    tables = [
        Table("Models", ["Model", "Formula", "Family", "Method"], [*map(_model, models)], 4),
        Table("Likelihood-ratio tests", ["Model", "Against", "χ²", "df", "p"], tests, 2),
        _across("Coefficients (SE)", "Term", models, lambda m: _coefficients(m.result)),
        _across("Variances", "Component", models, lambda m: _variances(m.result)),
        _across("Fit measures", "Measure", models, _measures),
    ]
    return [table for table in tables if table.rows]


def _model(model: ComparedModel) -> list[str]:
    result = model.result
    method = result.method.upper() if len(result.method) < 5 else result.method.title()
    if not result.converged:
        method += ", not converged"
    return [model.name, result.formula, f"{result.family} ({result.link})", method]


def _across(
    title: str,
    kind: str,
    models: Sequence[ComparedModel],
    cells: Callable[[ComparedModel], dict[str, str]],
) -> Table:
    """One column a model, and a row for whatever any of them has."""
    columns = [cells(model) for model in models]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = [[label, *(column.get(label, "") for column in columns)] for label in labels]
    shown = [row for row in rows if set(row[1:]) - {"", UNDEFINED}]
    return Table(title, [kind, *(model.name for model in models)], shown)


def _coefficients(result: FitResult) -> dict[str, str]:
    return {
        each.term: f"{as_precise_as(each.estimate, each.se)} ({significant(each.se, 3)})"
        for each in (*result.thresholds, *result.fixed)
    }


def _variances(result: FitResult) -> dict[str, str]:
    cells = {"Residual": significant(result.residual_variance)}
    for effects in result.random:
        for k, term in enumerate(effects.terms):
            cells[f"{term} | {effects.group}"] = significant(effects.covariance[k][k])
    return cells


def _measures(model: ComparedModel) -> dict[str, str]:
    mcfadden = model.result.measures.r2_mcfadden
    return measure_cells(model.result) | {
        "McFadden R² (against a fixed intercept)": decimals(
            mcfadden.fixed_intercept_only if mcfadden else None, 3
        ),
        "AIC above the lowest": decimals(model.delta_aic, 2),
        "BIC above the lowest": decimals(model.delta_bic, 2),
    }
