"""Whether counts vary more than their family allows."""

from dataclasses import replace

import numpy as np
from scipy import special

from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.families import wider_family
from tierfit.inference.comparisons.chi_bar import chi_bar_p_value
from tierfit.inference.diagnostics.pearson import is_single_response
from tierfit.inference.diagnostics.residuals import pearson_residuals
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import row_variances
from tierfit.inference.predictions.estimability import dense
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.posterior import Posterior, in_fitted_rows
from tierfit.inference.predictions.surface import convergence_notes
from tierfit.model.design import INTERCEPT, Design
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor
from tierfit.result import Note
from tierfit.runtime import serial_blas
from tierfit.schemas.diagnostics import OverdispersionRequest, OverdispersionResult


def overdispersion(fitted: Fitted, request: OverdispersionRequest) -> OverdispersionResult:
    """Return Pearson's ratio, and a likelihood-ratio test against a wider model.

    Pearson's own χ² test is not used, since it fails for small counts.
    """
    design = fitted.design
    if is_single_response(design):
        raise InputError(
            "Overdispersion needs counts or successes out of trials: "
            "the variance of a single categorical response follows from its probabilities."
        )
    notes = convergence_notes(fitted)
    alternative = None
    statistic = None
    with serial_blas, np.errstate(all="ignore"):
        parameters = Parameters(fitted)
        posterior = Posterior(parameters)
        pearson = float((pearson_residuals(parameters, posterior.eta)[1] ** 2).sum())
        # The trace of the hat matrix: the random effects' part, and the coefficients' beside them.
        used = float(posterior.weights[0, 0] @ posterior.variances()[:, 0, 0])
        df = design.n_obs - used - _coefficients_used(parameters, posterior)
        try:
            alternative, statistic = _likelihood_ratio(design)
        except InputError as reason:
            notes.append(Note(code="no_test", message=f"There is no test. {reason}"))
    if df < 1.0:
        notes.append(Note(code="no_df", message="Too few rows are left for Pearson's ratio."))
    return OverdispersionResult(
        pearson=pearson,
        df=df,
        ratio=pearson / df if df >= 1.0 else None,
        alternative=alternative,
        statistic=statistic,
        p_value=None if statistic is None else chi_bar_p_value(statistic, 1),
        notes=notes,
    )


def _coefficients_used(parameters: Parameters, posterior: Posterior) -> float:
    """Return Σ W d′ Cov(β) d, where d is the gradient of a row's η in β as the modes follow."""
    design = parameters.fitted.design
    gradients = dense(design.fixed.only(parameters.columns), range(design.n_obs)).T
    for grouping, z, moves in zip(
        design.groupings, posterior.z, posterior.mode_jacobians(), strict=True
    ):
        gradients += in_fitted_rows(moves, z, grouping)[:, 0]
    covariance = parameters.fitted.estimates.usual.finite_covariance
    return float(posterior.weights[0, 0] @ row_variances(gradients, covariance))


def _likelihood_ratio(design: Design) -> tuple[str, float]:
    """Return the wider model's name, and the likelihood-ratio statistic against it.

    Both models are fitted by the Laplace approximation, whose errors then largely cancel.
    """
    if design.family.has_dispersion:
        raise InputError(f"The {design.family.title} family estimates its overdispersion already.")
    keys = {"method": "laplace", "quadrature_points": None, "reml": False}
    design = replace(design, spec=design.spec.model_copy(update=keys))
    if family := wider_family(design.family):
        name = f"the {family.title} family"
        wider = replace(design, spec=design.spec.model_copy(update={"family": family.name}))
    else:
        name = "a random effect for each row"
        n = design.n_obs
        if any(grouping.n_codes == n for grouping in design.groupings):
            raise InputError(f"The model has {name} already.")
        # No column has an empty name, so no grouping has.
        codes = np.arange(n, dtype=np.uint32)
        intercept = Columns([INTERCEPT], [None])
        rows = Grouping("", Factor(codes, n, list), n, intercept, [1])
        wider = replace(design, groupings=[*design.groupings, rows])
    narrow = estimate(design)
    wide = estimate(wider)
    if not (narrow.converged and wide.converged):
        raise InputError(f"The fit with or without {name} did not converge.")
    gain = wide.optimum.point.value - narrow.optimum.point.value
    # A gain within the search's tolerance, or the rounding of huge terms, is an estimate of zero.
    counts = design.outcome.values if design.outcome.trials is None else design.outcome.trials
    rounding = np.finfo(float).eps * special.gammaln(counts + 1.0).sum()
    return name, 2.0 * gain if gain > max(1e-6, rounding) else 0.0
