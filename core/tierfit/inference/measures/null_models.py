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
    """The same fit with all its measures. Those whose null model fails get a note instead."""
    result = fitted.result
    if result.measures.null_log_likelihood is not None or result.components:
        return fitted
    notes: list[Note] = []
    with serial_blas, np.errstate(all="ignore"):
        if fitted.design.weights:
            null = random_intercept_null(fitted.design)
            found = without_likelihoods(fitted, _attempt(fitted, null) if null else None)
        elif result.log_likelihood is None:
            found = without_likelihoods(fitted, None)
            reason = "quasi-likelihood has no log-likelihood"
            notes.append(_no_measures("the null models", reason))
        else:
            found = without_likelihoods(fitted, None) | _from_null_models(fitted, notes)
    described = variance_components(fitted)
    changes = {
        "measures": result.measures.model_copy(update=found),
        "components": list(as_components(described)),
        "notes": [*result.notes, *(described.notes if result.random else ()), *notes],
    }
    return replace(fitted, result=result.model_copy(update=changes))


def as_components(described: VarianceComponentsResult) -> Iterator[Component]:
    def component(*figures: Any) -> Component:
        return Component(**dict(zip(Component.model_fields, figures, strict=True)))

    for v in described.variances:
        terms = [] if v.term is None else [v.term]
        yield component("variance", v.group, terms, v.variance, v.se, v.lower, v.upper)
        yield component("sd", v.group, terms, v.sd, v.sd_se, v.sd_lower, v.sd_upper)
    for c in described.correlations:
        yield component("correlation", c.group, c.terms, c.correlation, c.se, c.lower, c.upper)


def _from_own_rows(fitted: Fitted) -> dict[str, Any]:
    design, estimates, result = fitted.design, fitted.estimates, fitted.result
    found: dict[str, Any] = {}
    # These curves take the level-1 variance as the same everywhere.
    if (levels := result.measures.levels) and not design.has_unequal_variances:
        found["vpc_curves"] = list(vpc_curves(fitted, levels[-1].variance))
    if design.family.takes_trials:
        found["r2_efron"] = efron(design, estimates)
    if design.family.has_thresholds and result.categories:
        thresholds = estimates.coefficients[: len(result.thresholds)]
        chances = reference_probabilities(thresholds, result.link)
        found["reference_probabilities"] = dict(zip(result.categories, chances, strict=True))
    return found


def without_likelihoods(fitted: Fitted, null: Fitted | None) -> dict[str, Any]:
    """The measures that compare only variances, given the fit of `random_intercept_null`."""
    if not fitted.result.converged:
        return {}
    found = _from_own_rows(fitted)
    return found | _explained(fitted, null) if null and null.result.converged else found


def random_intercept_null(design: Design) -> Design | None:
    return _simpler_designs(design).get("random_intercept_only")


def _from_null_models(fitted: Fitted, notes: list[Note]) -> dict[str, Any]:
    design = fitted.design
    if fitted.result.reml:
        design = replace(design, spec=design.spec.model_copy(update={"method": "ml"}))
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

    nulls = {key: (null := simpler[key]) and null.result.log_likelihood for key in _NULLS}
    found: dict[str, Any] = {"null_log_likelihood": ByNullModel.model_validate(nulls)}
    if model and (value := model.result.log_likelihood) is not None:
        found |= {"ml_log_likelihood": value, "likelihood_ratio": LikelihoodRatios(**tests)}
        if not design.family.is_continuous:
            found |= _pseudo_r2(design, value, nulls)
    if (null := simpler["random_intercept_only"]) and model:
        found |= _against_null_levels(fitted, null)
    return found


def _simpler_designs(design: Design) -> dict[str, Design]:
    """The offset and the weights stay in each, and the way in which effects are integrated."""
    if not design.nested and not design.family.is_linear:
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
        spec = fitted.design.spec.model_copy(update={"method": "reml"})
        null = _attempt(fitted, replace(ml_null.design, spec=spec))
    return _explained(fitted, null) if null else {}


def _explained(fitted: Fitted, null: Fitted) -> dict[str, Any]:
    if not (levels := fitted.result.measures.levels):
        return {}
    measures, fixed = null.result.measures, fitted.estimates.fixed_variance or 0.0
    shares = explained_shares(fitted.design, levels, measures.levels, fixed)
    return {"icc_null": measures.icc_adjusted, "null_levels": shares}


def _no_measures(against: str, reason: str) -> Note:
    return Note(code="no_null_model", message=f"There is no test against {against}: {reason}.")
