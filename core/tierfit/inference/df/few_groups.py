"""The default method's wider errors, where few groups make the usual ones too small."""

from dataclasses import replace

from tierfit.estimation.estimates import Estimates
from tierfit.inference.df.equation_bias import allow_for_equation_bias
from tierfit.model.design import Design


def allow_for_few_groups(design: Design, estimates: Estimates) -> Estimates:
    """The same object, if nothing needs it."""
    if design.spec.method != "auto" or not design.groupings:
        return estimates
    # Separation leaves the other coefficients their tests.
    if not (estimates.converged or (estimates.unbounded and (estimates.errors > 0.0).all())):
        return estimates
    covariance, biased = allow_for_equation_bias(design, estimates)
    if not (widened := sorted(set(biased).difference(estimates.unbounded))):
        return estimates
    return replace(estimates, covariance=covariance, widened=widened, uncorrected=estimates)
