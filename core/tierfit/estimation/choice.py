"""Which estimator a specification asks for."""

from collections.abc import Sequence

from tierfit.arrays import Floats
from tierfit.estimation.em import fit_em
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import fit_linear
from tierfit.estimation.marginal import fit_marginal
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.objective import FittedObjective, MarginalObjective, objective_of
from tierfit.estimation.quasi_likelihood import fit_quasi_likelihood
from tierfit.estimation.residual_structure import fit_residual_structure
from tierfit.estimation.restricted import fit_restricted
from tierfit.estimation.several_outcomes import fit_linear_together
from tierfit.model.design import Design

# With fewer, separate fits cost next to nothing, and the outcomes' peaks can lie far apart.
_MANY_ROWS = 10_000


def estimate(design: Design) -> Estimates:
    """Fit the design by the method that its specification asks for."""
    return estimate_with_objective(design)[0]


def estimate_with_objective(design: Design) -> tuple[Estimates, FittedObjective]:
    """Return also an objective for the fit's summary, which need not read the rows again."""
    method = design.spec.method
    if design.residuals:
        estimates = fit_residual_structure(design)
    elif design.family.is_linear:
        estimates = fit_em(design) if method == "em" else fit_linear(design)
    elif method in ("mql", "pql"):
        estimates = fit_quasi_likelihood(design)
    else:
        likelihood = MarginalLikelihood(design)
        estimates = fit_marginal(likelihood)
        if design.spec.reml:
            estimates = fit_restricted(likelihood, estimates)
        return estimates, MarginalObjective(design, estimates, likelihood)
    return estimates, objective_of(design, estimates)


def estimate_together(design: Design, outcomes: Sequence[Floats]) -> list[Estimates] | None:
    """The design's model for each of these as its outcome, or None if they must go one by one."""
    spec = design.spec
    plain = design.nested and not design.residuals
    if design.family.is_linear and spec.method != "em" and plain and design.n_obs > _MANY_ROWS:
        return fit_linear_together(design, outcomes)
    return None
