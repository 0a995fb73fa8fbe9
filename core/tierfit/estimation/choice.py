"""Which estimator a specification asks for."""

from collections.abc import Sequence

from tierfit.arrays import Floats
from tierfit.estimation.em import fit_em
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import fit_linear, fit_linear_together
from tierfit.estimation.marginal import fit_marginal
from tierfit.estimation.quasi_likelihood import fit_quasi_likelihood
from tierfit.estimation.residual_structure import fit_residual_structure
from tierfit.model.design import Design

# With fewer, separate fits cost next to nothing, and the outcomes' peaks can lie far apart.
_MANY_ROWS = 10_000


def estimate(design: Design) -> Estimates:
    spec = design.spec
    if design.variance is not None or design.times is not None:
        return fit_residual_structure(design)
    if design.family.is_linear:
        return fit_em(design) if spec.method == "em" else fit_linear(design)
    if spec.method in ("mql", "pql"):
        return fit_quasi_likelihood(design)
    return fit_marginal(design)


def estimate_together(design: Design, outcomes: Sequence[Floats]) -> list[Estimates] | None:
    """The design's model for each of these as its outcome, or None if they must go one by one."""
    spec = design.spec
    plain = design.nested and design.variance is None and design.times is None
    if design.family.is_linear and spec.method != "em" and plain and design.n_obs > _MANY_ROWS:
        return fit_linear_together(design, outcomes)
    return None
