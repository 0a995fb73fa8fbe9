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
from tierfit.inference.chosen_errors import with_chosen_errors
from tierfit.inference.df.choice import degrees_of_freedom, least_df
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
    """Return the estimates from one simulated data set.

    A fit that fails raises `InputError`, whose message is the cause.
    """
    outcome = design.outcome
    if is_constant(outcome.values) and (
        outcome.trials is None or not outcome.values[0] or (outcome.values == outcome.trials).all()
    ):
        raise InputError("The outcome is constant.")
    if outcome.categories and np.unique(outcome.values).size < len(outcome.categories):
        raise InputError("A category of the outcome does not occur.")
    estimates = with_chosen_errors(design, estimate(design))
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
    """Yield each coefficient's key with (estimate, standard error, df, lower, upper limit)."""
    values = estimates.coefficients
    errors = estimates.errors
    if request := estimator.bootstrap:
        # No interval of a variance is used, so they get a kind that needs no further fits.
        settings = {"seed": seed, "level": 1 - alpha, "component_interval": "percentile"}
        fitted = Fitted(pd.DataFrame(), design, estimates, summarise(design, estimates))
        result = bootstrap(fitted, request.model_copy(update=settings))
        bootstrapped = result.thresholds + result.fixed
        rows = [(row.estimate, row.se, None, row.lower, row.upper) for row in bootstrapped]
        if estimator.bootstrap_mean:
            means, sds = np.array([(row.mean, row.se) for row in bootstrapped], np.float64).T
            if np.isnan(sds).any():
                raise InputError("The bootstrap's replicates failed.")
            rows = _wald(means, sds, np.full(sds.size, _AS_Z), alpha)
    else:
        df = np.inf if estimator.z_tests else degrees_of_freedom(design, estimates)
        df = np.minimum(np.broadcast_to(df, values.shape), _AS_Z)
        df[df < least_df(design, estimates)] = np.nan
        rows = _wald(values, errors, df, alpha)
    # A term that only the estimator has is truly 0 if it has all the generator's terms as well.
    true_if_absent = 0.0 if set(fixed_terms(sampler.model)) <= set(fixed_terms(design)) else None
    for term, row in zip(coefficient_names(design, estimates.kept), rows, strict=True):
        yield (
            ("coefficient", None, term, sampler.truth.coefficients.get(term, true_if_absent)),
            _finite(row),
        )


def component_figures(
    sampler: Sampler, design: Design, estimates: Estimates, alpha: float
) -> Iterator[tuple[Key, Figures]]:
    """Yield the same as `coefficient_figures`, for variances, covariances and 1 / dispersion."""
    model = sampler.model
    truth = sampler.truth
    true: dict[tuple[str | None, str | None, str | None], float | None] = {
        (None, None, None): truth.residual_variance
    }
    for grouping in model.groupings:
        terms = by_category(model, grouping.columns.names)
        matrix = truth.covariances[grouping.name].tolist()
        for first, true_row in zip(terms, matrix, strict=True):
            for second, entry in zip(terms, true_row, strict=True):
                true[grouping.name, first, second] = entry
    components = describe_components(design, estimates, 1 - alpha)
    # A component that only the estimator has is truly 0 if it has all the generator's as well.
    fitted = {(variance.group, variance.term) for variance in components.variances}
    generated = {(group, first) for group, first, second in true if group and first == second}
    true_if_absent = 0.0 if generated <= fitted else None
    for variance in components.variances:
        value = true.get((variance.group, variance.term, variance.term), true_if_absent)
        figures = (variance.variance, variance.se, None, variance.lower, variance.upper)
        yield ("variance", variance.group, variance.term or "Residual", value), figures
    for pair in components.correlations:
        margin = (pair.covariance_se or math.nan) * -special.ndtri(alpha / 2)
        covariance = pair.covariance
        row = [covariance, pair.covariance_se, None, covariance - margin, covariance + margin]
        value = true.get((pair.group, *pair.terms), true_if_absent)
        yield ("covariance", pair.group, ", ".join(pair.terms), value), _finite(row)
    if design.family.has_dispersion:
        # Its inverse, unlike the dispersion, is finite where counts vary as Poisson counts do.
        value = 1 / (truth.dispersion or math.inf)
        estimated = estimates.mean_inverse_dispersion, None, None, None, None
        yield ("dispersion", None, "1/dispersion", value), estimated


def _wald(values: Floats, errors: Floats, df: Floats, alpha: float) -> list:
    margins = -errors * special.stdtrit(df, alpha / 2)
    return np.array([values, errors, df, values - margins, values + margins]).T.tolist()


def _finite(row: Iterable[float | None]) -> Figures:
    return tuple(float(v) if v is not None and math.isfinite(v) else None for v in row)
