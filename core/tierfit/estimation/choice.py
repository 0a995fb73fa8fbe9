"""Which estimator a specification asks for."""

from tierfit.estimation.em import fit_em
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import fit_linear
from tierfit.estimation.marginal import fit_marginal
from tierfit.estimation.quasi_likelihood import fit_quasi_likelihood
from tierfit.model.design import Design


def estimate(design: Design) -> Estimates:
    spec = design.spec
    if spec.family == "gaussian":
        return fit_em(design) if spec.method == "em" else fit_linear(design)
    if spec.method in ("mql", "pql"):
        return fit_quasi_likelihood(design)
    return fit_marginal(design)
