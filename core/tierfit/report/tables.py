"""A result as tables of plain strings, which the terminal, notebooks and pages all draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log10, sqrt

from tierfit.model.spec import FamilyName, MethodName
from tierfit.report.numbers import UNDEFINED, decimals, degrees_of_freedom, p_value, significant
from tierfit.result import Coefficient, FitResult, RandomEffects

_MODELS: dict[FamilyName, str] = {
    "gaussian": "linear",
    "binomial": "binomial",
    "ordinal": "ordinal",
    "multinomial": "multinomial",
    "poisson": "Poisson",
    "negative_binomial": "negative binomial",
}
_METHODS: dict[MethodName, str] = {
    "reml": "REML",
    "ml": "maximum likelihood",
    "laplace": "maximum likelihood (Laplace approximation)",
    "agq": "maximum likelihood (adaptive quadrature, {points})",
    "em": "EM (REML)",
    "mql": "marginal quasi-likelihood (MQL)",
    "pql": "penalised quasi-likelihood (PQL)",
}
_MEASURES = {
    "icc_adjusted": "ICC (adjusted)",
    "r2_marginal": "R² (marginal)",
    "r2_conditional": "R² (conditional)",
}


@dataclass(frozen=True)
class Table:
    """Unescaped text. The first `n_labels` columns name the row, and the rest are figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1


@dataclass(frozen=True)
class Heading:
    """What was fitted, how, and to which rows. A warning means that the figures are unsafe."""

    title: str
    facts: Sequence[tuple[str, str]]
    warning: str | None


def heading(result: FitResult) -> Heading:
    levels = "Multilevel" if result.random else "Single-level"
    link = "" if result.family == "gaussian" else f" ({result.link} link)"
    count = result.quadrature_points
    points = "1 point" if count == 1 else f"{count} points"
    method = _METHODS[result.method].format(points=points)
    if result.reml and result.method in ("mql", "pql"):
        method += " with REML"

    facts = [("Formula", result.formula)]
    if result.event is not None:
        facts.append(("Event", f"{result.outcome} = {result.event}"))
    elif result.categories and result.family == "ordinal":
        facts.append(("Order", " < ".join(result.categories)))
    elif result.categories:
        facts.append(("Reference", f"{result.outcome} = {result.categories[0]}"))
    dropped = f" ({result.n_dropped:,} left out for missing values)" if result.n_dropped else ""
    facts.append(("Rows", f"{result.n_obs:,}{dropped}"))
    if result.n_groups:
        facts.append(("Groups", "; ".join(f"{g}: {n:,}" for g, n in result.n_groups.items())))
    return Heading(
        f"{levels} {_MODELS[result.family]} model{link}, fitted by {method}",
        facts,
        None if result.converged else "The fit did not converge. Do not report these figures.",
    )


def result_tables(result: FitResult) -> list[Table]:
    """The tables of a fit in reading order, without those that have no rows."""
    tables = [
        _coefficients("Fixed effects", "Term", result.fixed),
        _coefficients("Thresholds", "Threshold", result.thresholds),
        _variances(result),
        _correlations(result.random),
        _measures(result),
    ]
    return [table for table in tables if table.rows]


def _coefficients(title: str, kind: str, coefficients: Sequence[Coefficient]) -> Table:
    uses_t = any(coefficient.df is not None for coefficient in coefficients)
    test = ["df", "t"] if uses_t else ["z"]
    rows = [
        [
            each.term,
            _as_precise_as(each.estimate, each.se),
            significant(each.se),
            *([degrees_of_freedom(each.df)] if uses_t else []),
            decimals(each.statistic, 2),
            p_value(each.p_value),
            _as_precise_as(each.lower, each.se),
            _as_precise_as(each.upper, each.se),
        ]
        for each in coefficients
    ]
    return Table(title, [kind, "Estimate", "SE", *test, "p", "95% lower", "95% upper"], rows)


def _as_precise_as(value: float | None, se: float | None) -> str:
    """With more digits where the standard error is small, so that an interval's ends differ."""
    if not value or not se:
        return significant(value)
    return significant(value, min(12, max(4, 2 + ceil(log10(abs(value)) - log10(se)))))


def _variances(result: FitResult) -> Table:
    components = [
        (effects.group, term, effects.covariance[index][index])
        for effects in result.random
        for index, term in enumerate(effects.terms)
    ]
    if result.residual_variance is not None:
        components.append(("Residual", "", result.residual_variance))
    rows = [
        [group, term, significant(variance), significant(sqrt(variance))]
        for group, term, variance in components
    ]
    return Table("Variance components", ["Group", "Term", "Variance", "SD"], rows, n_labels=2)


def _correlations(random: Sequence[RandomEffects]) -> Table:
    rows = []
    for effects in random:
        matrix, terms = effects.covariance, effects.terms
        for i, first in enumerate(terms):
            for j in range(i + 1, len(terms)):
                # An exact zero was not estimated: the effects are uncorrelated, or one is absent.
                if covariance := matrix[i][j]:
                    scale = sqrt(matrix[i][i]) * sqrt(matrix[j][j])
                    correlation = decimals(covariance / scale, 3) if scale else UNDEFINED
                    rows.append(
                        [effects.group, first, terms[j], significant(covariance), correlation]
                    )
    header = ["Group", "Term", "With", "Covariance", "Correlation"]
    return Table("Correlations of random effects", header, rows, n_labels=3)


def _measures(result: FitResult) -> Table:
    figures = [
        ("Log-likelihood (REML)" if result.reml else "Log-likelihood", result.log_likelihood, 2),
        ("AIC", result.aic, 2),
        ("BIC", result.bic, 2),
        ("Parameters", result.n_parameters, 0),
        *((label, getattr(result.measures, key), 3) for key, label in _MEASURES.items()),
    ]
    rows = [[label, decimals(x, places)] for label, x, places in figures if x is not None]
    if result.dispersion is not None:
        rows.append(["Dispersion", significant(result.dispersion)])
    return Table("Fit measures", ["Measure", "Value"], rows)
