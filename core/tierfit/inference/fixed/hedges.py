"""Hedges' g on the total SD (Hedges 2007; Pustejovsky, Hedges and Shadish 2014).

With a difference b, a total variance v on ν df and d = b / √v:

    g = J(ν) d        Var(g) = J(ν)² (Var(b) / v + d² / 2ν)
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.parameters import FACTORS, LOG_VARIANCE
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.fixed.contrasts import position_of
from tierfit.inference.full_likelihood import require_maximum
from tierfit.inference.linear_tests import fit_uncertainty, single_tests
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.model.derived.term_columns import TermColumns, term_columns
from tierfit.model.formula import read_formula
from tierfit.model.grouping import Grouping
from tierfit.result import Coefficient, Note
from tierfit.schemas.effect_sizes import HedgesG, HedgesRequest, HedgesResult
from tierfit.wording import listed, quoted


class _Arm(NamedTuple):
    """An arm's difference from the first, as weights on the coefficients."""

    name: str
    term: TermColumns
    weights: Floats


def hedges_g(fitted: Fitted, request: HedgesRequest) -> HedgesResult:
    """Return Hedges' g for each difference between arms, with its error and 95% interval."""
    design = fitted.design
    kept = fitted.estimates.kept
    if design.fixed.values[0] is not None:
        raise InputError("Without an intercept, a coefficient is not a difference between arms.")
    require_maximum(fitted, "Effect sizes")
    terms = term_columns(design.fixed, read_formula(design.spec.formula).fixed.terms)
    arms = {arm.name: arm for term in terms for arm in _arms(fitted, term)}
    others = [name for name in request.terms if name not in arms]
    for name in others:
        position_of(fitted, coefficient_names(design, kept), name)  # refuses an unknown name
    if others:
        raise InputError(
            f"Hedges' g compares two arms, but {listed([quoted(name) for name in others])} is not "
            "the main effect of a category or of a 0/1 column. "
            f"These are: {listed([*arms]) or 'none'}."
        )
    chosen = [arms[name] for name in request.terms or arms]
    if not chosen:
        raise InputError("Hedges' g needs a categorical or 0/1 predictor, and the model has none.")

    weights = np.array([arm.weights for arm in chosen])
    names = [arm.name for arm in chosen]
    differences = single_tests(fitted, names, weights, fit_uncertainty(fitted, weights, []))
    totals: dict[str, tuple[float, float]] = {}
    effects = []
    conditional = []
    for arm, difference in zip(chosen, differences, strict=True):
        term = arm.term
        if term.name not in totals:
            source = fitted if request.variance == "fitted" else _unadjusted(fitted, term)
            totals[term.name] = _total_variance(source)
        effects.append(_effect(difference, *totals[term.name]))
        if any(_variables(term) < _variables(other) for other in terms):
            conditional.append(quoted(arm.name))
    coded = " A factor with a coding is where its contrasts are zero." if design.spec.coding else ""
    message = (
        f"The model has interactions with {listed(conditional)}, so g is the difference where "
        f"the other variables in them are zero or at their reference level.{coded}"
    )
    notes = [Note(code="conditional_effect", message=message)] if conditional else []
    return HedgesResult(variance=request.variance, effects=effects, notes=notes)


def _variables(term: TermColumns) -> frozenset[str]:
    return term.numbers.union(term.categories[0])


def _arms(fitted: Fitted, term: TermColumns) -> Iterator[_Arm]:
    """Yield each arm of a main effect of a factor or of a 0/1 column, whatever its coding."""
    design = fitted.design
    kept = list(fitted.estimates.kept)
    if len(_variables(term)) > 1:
        return
    if factor := design.factors.get(term.variables[0]):
        names = factor.indicator_keys[1:]
        codes = factor.values_of([keys[term.variables[0]] for keys in term.categories])
        differences = codes[1:] - codes[0]
    elif np.isin(term.values_of(term.variables[0], design.fixed), (0.0, 1.0)).all():
        names = [term.name]
        differences = np.ones((1, 1))
    else:
        return
    for name, difference in zip(names, differences, strict=True):
        weights = np.zeros(len(design.fixed.names))
        weights[term.positions] = difference
        if not np.delete(weights, kept).any():
            yield _Arm(name, term, weights[kept])


def _unadjusted(fitted: Fitted, arm: TermColumns) -> Fitted:
    """Return a REML fit to the same rows, with only the arms and the random intercepts."""

    def intercept_only(grouping: Grouping) -> Grouping:
        at = [k for k, values in enumerate(grouping.columns.values) if values is None]
        # A grouping without an intercept, as in one arm only, is part of the trial's design.
        return replace(grouping, columns=grouping.columns.only(at), blocks=[1]) if at else grouping

    design = fitted.design
    simple = replace(
        design,
        spec=design.spec.by_restricted_likelihood().model_copy(update={"errors": "model"}),
        fixed=design.fixed.only([0, *arm.positions]),
        groupings=[intercept_only(grouping) for grouping in design.groupings],
    )
    refitted = fit_design(fitted.table, simple)
    require_maximum(refitted, "Effect sizes on the unadjusted variance")
    return refitted


def _total_variance(fitted: Fitted) -> tuple[float, float]:
    """Return σ² plus the mean of z′Gz over the rows, and that total's Satterthwaite df."""
    estimates = fitted.estimates
    parameters = estimates.parameters
    residual = estimates.residual_variance
    assert residual
    total = residual + sum(group.mean_variance for group in estimates.random)
    # The total is σ² (1 + Σ tr Λ′MΛ), where M is a grouping's Z′Z / n.
    factors = parameters.factors.settled(parameters.values)
    by_level = [2.0 * m @ factor for m, factor in zip(estimates.z_products, factors, strict=True)]
    in_factors = estimates.random_part.parameters(by_level) * (residual / total)
    log_gradient = parameters.gradient({LOG_VARIANCE: 1.0, FACTORS: in_factors})
    return total, 2.0 / float(log_gradient @ parameters.covariance @ log_gradient)


def _effect(test: Coefficient, variance: float, df: float) -> HedgesG:
    if test.estimate is None or test.se is None or test.p_value is None:
        raise InputError(
            f"The fit has no test of {quoted(test.term)}, so g would have no interval."
        )
    if df <= 1.0 + 1e-3:
        raise InputError(
            f"The total variance has only {df:.1f} df, too few for Hedges' correction. "
            "There must be more groups."
        )
    correction = float(special.poch((df - 1.0) / 2, 0.5)) / math.sqrt(df / 2)
    d = test.estimate / math.sqrt(variance)
    se = correction * math.sqrt(test.se**2 / variance + d * d / (2.0 * df))
    # The interval is centred on d: shrinking it with g would lower its coverage.
    margin = float(special.stdtrit(test.df or math.inf, 0.975)) * se / correction
    return HedgesG(
        term=test.term,
        difference=test.estimate,
        total_sd=np.sqrt(variance),
        sd_df=df,
        g=correction * d,
        se=se,
        lower=d - margin,
        upper=d + margin,
    )
