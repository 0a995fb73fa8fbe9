"""A generator's true values, under the names that a fit gives them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.derived.coefficient_names import by_category
from tierfit.model.design import INTERCEPT, Design
from tierfit.schemas.generators import FormulaGenerator
from tierfit.schemas.studies import Parameter
from tierfit.wording import listed, quoted

MAX_EFFECTS = 30


@dataclass(frozen=True)
class Truth:
    """A generator's true values.

    `coefficients` go by term, with any thresholds first. `covariances` go by grouping.
    """

    coefficients: Mapping[str, float]
    covariances: Mapping[str, Floats]
    residual_variance: float | None
    dispersion: float | None


def fixed_terms(design: Design) -> list[str]:
    """Return the fixed terms' names. An ordinal model has thresholds in place of an intercept."""
    terms = by_category(design, design.fixed.names)
    return terms[1:] if design.family.has_thresholds else terms


def stated_truth(model: FormulaGenerator, design: Design) -> Truth:
    """Return the true values that a generator states, once checked against its design's terms."""
    thresholds = {f"{k}|{k + 1}": value for k, value in enumerate(model.thresholds or (), 1)}
    free = fixed_terms(design)
    check_terms(model.coefficients, free)
    given = {term: 0.0 for term in free if term.endswith(INTERCEPT)} | model.coefficients
    if lacking := [quoted(term) for term in free if term not in given]:
        raise InputError(f"'coefficients' has no true value for {listed(lacking)}.")
    levels = model.layout.variance_keys
    if set(model.variances) != set(levels.values()):
        wanted = listed([quoted(name) for name in levels.values()])
        raise InputError(f"'variances' must have an entry for {wanted}, and no other.")
    covariances = {
        grouping.name: _matrix(
            model, levels[grouping.name], by_category(design, grouping.columns.names)
        )
        for grouping in design.groupings
    }
    residual = (model.residual_variance or 1.0) if design.family.is_linear else None
    return Truth(thresholds | given, covariances, residual, model.dispersion)


def true_parameters(truth: Truth, design: Design) -> list[Parameter]:
    """List the true values under the names that a study's figures have."""
    parameters = [
        Parameter(kind="coefficient", term=term, true=value)
        for term, value in truth.coefficients.items()
    ]
    for grouping in design.groupings:
        group = grouping.name
        terms = by_category(design, grouping.columns.names)
        matrix = truth.covariances[group]
        for k, term in enumerate(terms):
            parameters.append(Parameter(kind="variance", group=group, term=term, true=matrix[k, k]))
        for row, column in combinations(range(len(terms)), 2):
            pair = f"{terms[row]}, {terms[column]}"
            value = matrix[row, column]
            parameters.append(Parameter(kind="covariance", group=group, term=pair, true=value))
    if truth.residual_variance is not None:
        parameters.append(Parameter(kind="variance", term="Residual", true=truth.residual_variance))
    if design.family.has_dispersion:
        inverse = 1 / (truth.dispersion or np.inf)
        parameters.append(Parameter(kind="dispersion", term="1/dispersion", true=inverse))
    return parameters


def check_terms(named: Iterable[str], terms: Sequence[str]) -> None:
    """Raise `InputError` if any of the `named` terms is not among the model's `terms`."""
    if unknown := [quoted(term) for term in named if term not in terms]:
        raise InputError(f"The model has no term {listed(unknown)}. It has: {listed(terms)}.")


def _matrix(model: FormulaGenerator, level: str, terms: Sequence[str]) -> Floats:
    """Return a grouping's true covariance matrix, from one variance, a list or a matrix."""
    given = model.variances[level]
    count = len(terms)
    if count > MAX_EFFECTS:
        raise InputError(f"{quoted(level)} has {count} effects, over the limit of {MAX_EFFECTS}.")
    rows = given if isinstance(given, list) else [given] * count
    if len(rows) != count or any(isinstance(row, list) and len(row) != count for row in rows):
        raise InputError(
            f"The variances of {quoted(level)} must be one number, a list of {count} or a "
            f"{count} × {count} matrix, for {listed(terms)}."
        )
    matrix = np.array(rows, np.float64)
    matrix = matrix if matrix.ndim == 2 else np.diag(matrix)
    if (matrix != matrix.T).any() or np.linalg.eigvalsh(matrix)[0] < -1e-12 * matrix.max():
        raise InputError(
            f"The variances of {quoted(level)} are impossible: none may be negative, and a matrix "
            "must be symmetric and positive semi-definite."
        )
    return matrix
