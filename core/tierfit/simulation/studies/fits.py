"""One estimator's analysis of one data set, set beside the true values."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.estimation.estimates import Estimates
from tierfit.inference.df.choice import degrees_of_freedom
from tierfit.inference.df.few_groups import allow_for_few_groups
from tierfit.inference.fitted import Fitted
from tierfit.inference.summary.result import summarise
from tierfit.inference.variances.components import describe_components
from tierfit.model.derived.coefficient_names import by_category, coefficient_names
from tierfit.model.design import Design
from tierfit.model.partitions import is_constant
from tierfit.schemas.studies import Estimator, ParameterKind
from tierfit.simulation.bootstrap.run import bootstrap
from tierfit.simulation.studies.samples import Sampler
from tierfit.simulation.studies.truth import fixed_terms

# A parameter's kind, group, term and true value.
Key = tuple[ParameterKind, str | None, str, float | None]
Figures = tuple[float | None, ...]
# With so many degrees of freedom t is z, and JSON can hold them.
_AS_Z = 1e15


def fit_sample(sampler: Sampler, design: Design) -> Estimates:
    """Raises `InputError`, whose message is the cause, for a fit that fails."""
    outcome = design.outcome
    if is_constant(outcome.values) and (
        outcome.trials is None or not outcome.values[0] or (outcome.values == outcome.trials).all()
    ):
        raise InputError("The outcome is constant.")
    if outcome.categories and np.unique(outcome.values).size < len(outcome.categories):
        raise InputError("A category of the outcome does not occur.")
    estimates = allow_for_few_groups(design, estimate(design))
    if estimates.unbounded:
        raise InputError("Separation leaves a coefficient without a finite estimate.")
    if not estimates.converged:
        raise InputError("The fit did not converge.")
    # The other coefficients would then stand for something else than their true values.
    lost = set(design.fixed.names) - {design.fixed.names[column] for column in estimates.kept}
    if any(term in sampler.truth.coefficients for term in by_category(design, [*lost])):
        raise InputError("A term is aliased in the rows that were drawn.")
    return estimates


def coefficient_figures(
    sampler: Sampler,
    design: Design,
    estimates: Estimates,
    estimator: Estimator,
    alpha: float,
    seed: int,
) -> Iterator[tuple[Key, Figures]]:
    values, errors = estimates.coefficients, estimates.errors
    if request := estimator.bootstrap:
        # No interval of a variance is used, so they get a kind that needs no further fits.
        settings = {"seed": seed, "level": 1 - alpha, "component_interval": "percentile"}
        fitted = Fitted(pd.DataFrame(), design, estimates, summarise(design, estimates))
        result = bootstrap(fitted, request.model_copy(update=settings))
        found = result.thresholds + result.fixed
        rows = [(r.estimate, r.se, None, r.lower, r.upper) for r in found]
        if estimator.bootstrap_mean:
            means, sds = np.array([(r.mean, r.se) for r in found], np.float64).T
            if np.isnan(sds).any():
                raise InputError("The bootstrap's replicates failed.")
            rows = _wald(means, sds, np.full(sds.size, _AS_Z), alpha)
    else:
        df = np.inf if estimator.z_tests else degrees_of_freedom(design, estimates)
        df = np.minimum(np.broadcast_to(df, values.shape), _AS_Z)
        df[df < (0.0 if estimates.sensitivity else 1.0)] = np.nan
        rows = _wald(values, errors, df, alpha)
    # A term that only the estimator has is truly 0 if it has all the generator's terms as well.
    extra = 0.0 if set(fixed_terms(sampler.model)) <= set(fixed_terms(design)) else None
    for term, row in zip(coefficient_names(design, estimates.kept), rows, strict=True):
        yield ("coefficient", None, term, sampler.truth.coefficients.get(term, extra)), _finite(row)


def component_figures(
    sampler: Sampler, design: Design, estimates: Estimates, alpha: float
) -> Iterator[tuple[Key, Figures]]:
    model, truth = sampler.model, sampler.truth
    true: dict[tuple[str | None, str | None, str | None], float | None] = {
        (None, None, None): truth.residual_variance
    }
    for grouping in model.groupings:
        terms, matrix = (
            by_category(model, grouping.columns.names),
            truth.covariances[grouping.name].tolist(),
        )
        for one, row in zip(terms, matrix, strict=True):
            true |= {(grouping.name, one, b): value for b, value in zip(terms, row, strict=True)}
    found = describe_components(design, estimates, 1 - alpha)
    fitted = {(v.group, v.term, v.term) for v in found.variances}
    extra = 0.0 if all(k in fitted for k in true if k[0] and k[1] == k[2]) else None
    for v in found.variances:
        value = true.get((v.group, v.term, v.term), extra)
        figures = (v.variance, v.se, None, v.lower, v.upper)
        yield ("variance", v.group, v.term or "Residual", value), figures
    for c in found.correlations:
        margin = (c.covariance_se or math.nan) * -special.ndtri(alpha / 2)
        row = [c.covariance, c.covariance_se, None, c.covariance - margin, c.covariance + margin]
        value = true.get((c.group, *c.terms), extra)
        yield ("covariance", c.group, ", ".join(c.terms), value), _finite(row)
    if design.family.has_dispersion:
        # Its inverse, unlike the dispersion, is finite where counts vary as Poisson counts do.
        value, found_value = (1 / (d or math.inf) for d in (truth.dispersion, estimates.dispersion))
        yield ("dispersion", None, "1/dispersion", value), (found_value, None, None, None, None)


def _wald(values: Floats, errors: Floats, df: Floats, alpha: float) -> list:
    margins = -errors * special.stdtrit(df, alpha / 2)
    return np.array([values, errors, df, values - margins, values + margins]).T.tolist()


def _finite(row: Iterable[float | None]) -> Figures:
    return tuple(float(v) if v is not None and math.isfinite(v) else None for v in row)
