"""One Newton step from a fit towards the fit without a group, with the variances held.

A group leaves with its own effects and those within it. The others stay and follow the
coefficients, so a row counts by what they leave of its x. The effects of the group just above
take the step together with the coefficients. That is exact for linear models of up to three
levels. An ordinal model's thresholds move together, as an intercept.
"""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.basis import find_basis
from tierfit.inference.predictions.estimability import dense
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.population import square_roots
from tierfit.inference.predictions.posterior import Posterior, in_fitted_rows
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint

_MAX_CELLS = 50_000_000


def one_step_changes(parameters: Parameters, grouping: Grouping) -> Floats:
    """Return the coefficients' change without each group, with shape (n_groups, M · n_columns).

    It is -(A - A_j)⁻¹ s_j for the group j, whose score is s_j and whose share of the information A
    is A_j. It is NaN where A - A_j is singular.
    """
    design = parameters.fitted.design
    m = parameters.n_predictors
    fixed = design.fixed.only(parameters.fitted.estimates.kept)
    p = m * len(fixed.names)
    count = grouping.n_codes
    if count * p**2 > _MAX_CELLS:
        raise InputError(
            f"The influence of {count:,} groups on {p:,} coefficients needs too much memory: "
            f"groups × coefficients² may be at most {_MAX_CELLS:,}."
        )
    posterior = Posterior(parameters)
    basis = find_basis(fixed.values, design.n_obs)
    x = basis.transform.T @ (dense(fixed, range(design.n_obs)) - basis.centres[:, None])
    x = posterior.whiten(x)
    stays = [not other.lies_within(grouping) for other in design.groupings]
    above = [
        g for g, other in enumerate(design.groupings) if stays[g] and grouping.lies_within(other)
    ]
    columns = np.concatenate(
        [_by_predictor(matrix, m) for matrix in (x, *(posterior.z[g] for g in above[-1:]))]
    )

    information = np.empty((p, p))
    for column, out in zip(columns, information, strict=False):
        explained = _explained(design, posterior, column)
        out[:] = (_weighted(posterior, column - sum(explained)) @ x.T).ravel()
        column -= sum(part for part, staying in zip(explained, stays, strict=True) if staying)
    # R_j′R_j is the covariance of what takes the step, so that in its terms A is the identity.
    roots = np.zeros((count, len(columns), len(columns)))
    try:
        root = np.linalg.inv(np.linalg.cholesky((information + information.T) / 2))
    except np.linalg.LinAlgError:
        raise InputError(
            "The groups' effects explain the outcome almost exactly, so the one-step "
            "approximation breaks down. Use the method 'refit'."
        ) from None
    roots[:, :p, :p] = root
    for g in above[-1:]:
        parents = grouping.parents_in(design.groupings[g])
        counts = design.weights.groups[design.groupings[g].name] if design.weights else 1.0
        roots[:, p:, p:] = square_roots((parameters.effects[g].covariances / counts).T)[parents]

    def by_group(values: Floats) -> Floats:
        checkpoint()
        return np.array(
            [grouping.collect(np.einsum("mi,mi->i", column, values)) for column in columns]
        )

    posterior.hold(stays)
    unexplained = (column - sum(_explained(design, posterior, column)) for column in columns)
    shares = np.array([by_group(_weighted(posterior, column)) for column in unexplained]).T
    shares = roots @ shares @ roots.swapaxes(1, 2)
    scores = np.einsum("jab,bj->ja", roots, by_group(posterior.scores))
    # Only in a linear model do the scores at the modes sum to exactly zero.
    scores -= shares[..., :p] @ (root @ (posterior.scores @ x.T).ravel())
    rest, axes = np.linalg.eigh(np.eye(len(columns)) - shares)
    along = np.einsum("jab,ja->jb", axes, scores) / np.where(rest > 1e-8, rest, np.nan)
    steps = -np.einsum("jab,jb->ja", axes, along)[: grouping.n_groups, :p]
    return steps @ root @ np.kron(np.eye(m), basis.to_original()).T


def _by_predictor(columns: Floats, m: int) -> Floats:
    """Return η's derivative in each coefficient of the columns, (M · n_columns, M, n_rows)."""
    return np.einsum("km,ci->kcmi", np.eye(m), columns).reshape(-1, m, columns.shape[1])


def _weighted(posterior: Posterior, column: Floats) -> Floats:
    return np.einsum("mki,ki->mi", posterior.weights, column)


def _explained(design: Design, posterior: Posterior, column: Floats) -> Sequence[Floats]:
    """Return how much of a change of η each grouping's effects take up, each as (M, n_obs)."""
    parts = zip(
        posterior.moves(_weighted(posterior, column)), posterior.z, design.groupings, strict=True
    )
    return [in_fitted_rows(moves, z, grouping).T for moves, z, grouping in parts]
