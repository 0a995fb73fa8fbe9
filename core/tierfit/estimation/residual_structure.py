"""Fitting linear models with residual structures, from the plain model up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import (
    first_linear_covariance,
    fit_linear,
    linear_estimates,
)
from tierfit.estimation.optimiser import Optimum, maximise
from tierfit.estimation.parameters import FACTORS
from tierfit.estimation.residual_likelihood import ResidualLikelihood
from tierfit.estimation.scaled_rows import rows_of
from tierfit.estimation.second_peaks import is_higher
from tierfit.model.design import Design
from tierfit.model.residuals.structure import ResidualStructure, Start

# The fits with some of a model's structures, by the keys of those.
Fits = Mapping[frozenset[str], Estimates]

# Beyond this many rows, correlated residuals and random effects are told apart well enough for
# one start.
_CLEAR_ROWS = 20_000


def fit_residual_structure(design: Design) -> Estimates:
    """Return the estimates, whose `without` holds the log-likelihood without each structure.

    Every subset of the structures is fitted, the smaller ones first. They give starts and tests.
    """
    fits = {frozenset[str](): fit_linear(replace(design, residuals=()))}
    for count in range(1, len(design.residuals) + 1):
        for structures in combinations(design.residuals, count):
            keys = frozenset(structure.key for structure in structures)
            fits[keys] = _fit(replace(design, residuals=structures), fits)
    without = {key: fits[keys - {key}].log_likelihood for key in keys}
    return replace(fits[keys], without=without)


def residual_likelihood(design: Design) -> ResidualLikelihood:
    """Return the likelihood of a design that has residual structures."""
    return ResidualLikelihood(rows_of(design), design.residuals, reml=design.spec.is_linear_reml)


def _fit(design: Design, simpler: Fits) -> Estimates:
    """Return the best fit from any start. `simpler` has those with fewer of the structures."""
    likelihood = residual_likelihood(design)
    first, *others = _starts(likelihood, design.residuals, simpler)
    best = _search(likelihood, first)
    if design.n_obs < _CLEAR_ROWS:
        for start in others:
            other = _search(likelihood, start)
            if other.converged and (is_higher(other, best) or not best.converged):
                best = other
    return linear_estimates(design, likelihood, best, simpler[frozenset()].method)


def _starts(
    likelihood: ResidualLikelihood, structures: Sequence[ResidualStructure], simpler: Fits
) -> list[Floats]:
    """Return where to search from, the most promising first."""
    off_zero = likelihood.random.off_zero
    choices = [structure.starts() for structure in structures]
    starts = []
    for index, structure in enumerate(structures):
        # Beside other structures, this one also starts from its fit alone.
        fit_alone = simpler.get(frozenset([structure.key]))
        if fit_alone is None:
            continue
        alone = fit_alone.parameters
        if structure.series:
            # Correlations move Λ the most, so their fit comes first, with its own Λ.
            parameters = [choice[0].parameters for choice in choices]
            parameters[index] = alone[structure.key]
            starts.append(np.concatenate([*parameters, off_zero(alone[FACTORS])]))
        else:
            choices[index] = [*choices[index], Start(alone[structure.key])]
    plain_entries = off_zero(simpler[frozenset()].parameters[FACTORS])
    for chosen in product(*choices):
        entries = plain_entries * min(start.random_scale for start in chosen)
        starts.append(np.concatenate([*(start.parameters for start in chosen), entries]))
    return starts


def _search(likelihood: ResidualLikelihood, x: Floats) -> Optimum:
    """Return the maximum that a search from x arrives at."""
    point = likelihood.evaluate(x)
    of_factors = slice(likelihood.n_residual, None)
    # Each row tells about as much of a parameter in θ as it does of a variance's logarithm.
    covariance = np.eye(x.size) * (3.0 / likelihood.layout.n_rows)
    factors = likelihood.random.factors(x[of_factors])
    covariance[of_factors, of_factors] = first_linear_covariance(likelihood, factors)
    return maximise(likelihood, point, covariance)
