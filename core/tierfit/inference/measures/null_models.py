"""The measures that need further fits to the same rows, or further passes over them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from tierfit.errors import InputError
from tierfit.inference.comparisons.nesting import likelihood_ratio, spans
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.measures.levels import explained_shares
from tierfit.inference.measures.pseudo_r2 import (
    as_single_responses,
    efron,
    likelihood_r2,
    reference_probabilities,
)
from tierfit.inference.measures.vpc_curves import vpc_curves
from tierfit.inference.variances.components import variance_components
from tierfit.model.checks.crossed import allows_quadrature
from tierfit.model.design import INTERCEPT, Design
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.result import ByNullModel, Component, LikelihoodRatios, Note
from tierfit.runtime import serial_blas
from tierfit.schemas.variance_components import VarianceComponentsResult

_INTERCEPT_ONLY = Columns([INTERCEPT], [None], [{}])
_NULLS = ("random_intercept_only", "fixed_intercept_only")
_NAMES = {
    "random_intercept_only": "the model with random intercepts only",
    "fixed_intercept_only": "the model with a fixed intercept only",
    "single_level": "the single-level model",
}


def with_null_models(fitted: Fitted) -> Fitted:
    """Return the fit with all its measures. Those whose null model fails get a note instead."""
    result = fitted.result
    if result.measures.null_log_likelihood is not None or result.components:
        return fitted
    notes: list[Note] = []
    with serial_blas, np.errstate(all="ignore"):
        if fitted.design.weights:
            null = random_intercept_null(fitted.design)
            measures = without_likelihoods(fitted, _attempt(fitted, null) if null else None)
        elif result.log_likelihood is None:
            measures = without_likelihoods(fitted, None)
            reason = "quasi-likelihood has no log-likelihood"
            notes.append(_no_measures("the null models", reason))
        else:
            measures = without_likelihoods(fitted, None) | _from_null_models(fitted, notes)
    described = variance_components(fitted)
    changes = {
        "measures": result.measures.model_copy(update=measures),
        "components": list(as_components(described)),
        "notes": [*result.notes, *(described.notes if result.random else ()), *notes],
    }
    return replace(fitted, result=result.model_copy(update=changes))


def as_components(described: VarianceComponentsResult) -> Iterator[Component]:
    """Yield a row for each variance, each SD and each correlation, as a fit's result holds them."""

    def component(*figures: Any) -> Component:
        return Component(**dict(zip(Component.model_fields, figures, strict=True)))

    for row in described.variances:
        terms = [] if row.term is None else [row.term]
        yield component("variance", row.group, terms, row.variance, row.se, row.lower, row.upper)
        yield component("sd", row.group, terms, row.sd, row.sd_se, row.sd_lower, row.sd_upper)
    for pair in described.correlations:
        figures = pair.correlation, pair.se, pair.lower, pair.upper
        yield component("correlation", pair.group, pair.terms, *figures)


def _from_own_rows(fitted: Fitted) -> dict[str, Any]:
    design = fitted.design
    estimates = fitted.estimates
    result = fitted.result
    measures: dict[str, Any] = {}
    # These curves take the level-1 variance as the same everywhere.
    levels = result.measures.levels
    if levels and not design.has_unequal_variances:
        measures["vpc_curves"] = list(vpc_curves(fitted, levels[-1].variance))
    if design.family.takes_trials:
        measures["r2_efron"] = efron(design, estimates)
    if design.family.has_thresholds and result.categories:
        thresholds = estimates.coefficients[: len(result.thresholds)]
        probabilities = reference_probabilities(thresholds, result.link)
        measures["reference_probabilities"] = dict(
            zip(result.categories, probabilities, strict=True)
        )
    return measures


def without_likelihoods(fitted: Fitted, null: Fitted | None) -> dict[str, Any]:
    """Return the measures that need no likelihood, by their names in `Measures`.

    `null` is the fit of `random_intercept_null`, if there is one.
    """
    if not fitted.result.converged:
        return {}
    measures = _from_own_rows(fitted)
    return measures | _explained(fitted, null) if null and null.result.converged else measures


def random_intercept_null(design: Design) -> Design | None:
    """Return the design with only intercepts, or None if no grouping has a random intercept."""
    return _simpler_designs(design).get("random_intercept_only")


def _from_null_models(fitted: Fitted, notes: list[Note]) -> dict[str, Any]:
    spec = fitted.spec.by_maximum_likelihood()
    if fitted.result.method == "laplace" and not fitted.design.nested:
        spec = spec.model_copy(update={"method": "laplace"})
    design = replace(fitted.design, spec=spec)
    model = _attempt(fitted, design) if fitted.result.reml else fitted
    if not (model and model.result.converged):
        model = None
        notes.append(_no_measures("the null models", "there is no maximum-likelihood estimate"))

    simpler: dict[str, Fitted | None] = dict.fromkeys(_NAMES)
    tests = dict.fromkeys(_NAMES)
    for key, reduced in _simpler_designs(design).items():
        same = model if _has_all_of(reduced, design) else None
        other = simpler[key] = same or _attempt(fitted, reduced)
        if other is None:
            notes.append(_no_measures(_NAMES[key], "it could not be fitted to these rows"))
        elif model and not same:
            outcome = likelihood_ratio(other, model)
            if isinstance(outcome, str):
                notes.append(_no_measures(_NAMES[key], outcome))
            else:
                tests[key] = outcome

    nulls = {}
    for key in _NULLS:
        null = simpler[key]
        nulls[key] = null.result.log_likelihood if null else None
    measures: dict[str, Any] = {"null_log_likelihood": ByNullModel.model_validate(nulls)}
    value = model.result.log_likelihood if model else None
    if value is not None:
        measures |= {"ml_log_likelihood": value, "likelihood_ratio": LikelihoodRatios(**tests)}
        if not design.family.is_continuous:
            measures |= _pseudo_r2(design, value, nulls)
    null = simpler["random_intercept_only"]
    if null and model:
        measures |= _against_null_levels(fitted, null)
    return measures


def _simpler_designs(design: Design) -> dict[str, Design]:
    """Return the null models' designs by key.

    Each keeps the offset, the weights and the way in which effects are integrated.
    """
    if not (design.nested or design.family.is_linear or allows_quadrature(design)):
        design = replace(design, spec=design.spec.model_copy(update={"method": "laplace"}))
    single_level = replace(design, groupings=(), nested=True)
    plain: dict[str, Any] = {"fixed": _INTERCEPT_ONLY, "parts": (), "residuals": ()}
    designs = {"fixed_intercept_only": replace(single_level, **plain)}
    if groupings := _intercepts_only(design):
        nested = design.nested or all(b.lies_within(a) for a, b in pairwise(groupings))
        designs["random_intercept_only"] = replace(
            design, groupings=groupings, nested=nested, **plain
        )
    if design.groupings and not design.series:
        designs["single_level"] = single_level
    return designs


def _intercepts_only(design: Design) -> Sequence[Grouping]:
    return [
        replace(grouping, columns=_INTERCEPT_ONLY, blocks=[1])
        for grouping in design.groupings
        if spans(grouping.columns.values, [None], design.n_obs)
    ]


def _has_all_of(reduced: Design, design: Design) -> bool:
    def names(model: Design) -> list[list[str]]:
        return [list(columns.names) for columns in model.all_columns]

    return names(reduced) == names(design) and len(reduced.residuals) == len(design.residuals)


def _attempt(fitted: Fitted, design: Design) -> Fitted | None:
    try:
        other = fit_design(fitted.table, design)
    except (InputError, ArithmeticError, ValueError):  # numpy's and pydantic's are ValueErrors
        return None
    return other if other.result.converged else None


def _pseudo_r2(design: Design, value: float, nulls: dict[str, Any]) -> dict[str, ByNullModel]:
    n, constant = as_single_responses(design.outcome)
    table: dict[str, dict[str, float | None]] = {}
    for key, null in nulls.items():
        # A model without an intercept can be worse than the null by any amount.
        # Rounding in the likelihood of huge counts can even put it above zero.
        if null is not None and value > null - 0.01 and null < constant:
            figures = likelihood_r2(max(value, null) - constant, null - constant, n)
            for name, figure in figures.items():
                table.setdefault(name, dict.fromkeys(nulls))[key] = figure
    return {name: ByNullModel(**figures) for name, figures in table.items()}


def _against_null_levels(fitted: Fitted, ml_null: Fitted) -> dict[str, Any]:
    """Variances are compared under the model's own estimator."""
    null: Fitted | None = ml_null
    if fitted.result.reml:
        spec = ml_null.spec.by_restricted_likelihood()
        null = _attempt(fitted, replace(ml_null.design, spec=spec))
    return _explained(fitted, null) if null else {}


def _explained(fitted: Fitted, null: Fitted) -> dict[str, Any]:
    levels = fitted.result.measures.levels
    if not levels:
        return {}
    measures = null.result.measures
    fixed = fitted.estimates.fixed_variance or 0.0
    shares = explained_shares(fitted.design, levels, measures.levels, fixed)
    return {"icc_null": measures.icc_adjusted, "null_levels": shares}


def _no_measures(against: str, reason: str) -> Note:
    return Note(code="no_null_model", message=f"There is no test against {against}: {reason}.")
