"""What a group's own rows say about its coefficients, without help from the other groups."""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.basis import find_basis
from tierfit.families.kernels import kernel_of
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.row_noise import RowNoise
from tierfit.model.design import Weights
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint

# A group's columns are collinear when the eigenvalues of Z′Z are this unequal.
_COLLINEAR = 1e-11


class ScaledColumns:
    """A grouping's Z in well-scaled columns; `convert` turns their coefficients into Z's.

    With a residual structure `z` is whitened. `counts` are the groups' sampling weights.
    """

    def __init__(self, grouping: Grouping, noise: RowNoise | None, weights: Weights | None) -> None:
        values = grouping.columns.values
        n_rows = grouping.n_rows
        basis = find_basis(values, n_rows)
        if len(basis.kept) < len(values):  # possible across uncorrelated terms
            basis = basis._replace(centres=np.zeros(len(values)), transform=np.eye(len(values)))
        z = np.array([np.ones(n_rows) if column is None else column for column in values])
        self.z = basis.transform.T @ (z - basis.centres[:, None])
        self.convert = basis.to_original()
        self.grouping = grouping
        self.counts = weights.groups[grouping.name] if weights else np.ones(grouping.n_codes)
        self.row_weights = weights.rows if weights else 1.0
        self._noise = noise
        if noise:
            self.z = noise.whiten(self.z)

    def least_squares(self, response: Floats) -> Floats:
        """Return each group's least-squares coefficients, with shape (q, n_codes).

        They are NaN where a group's rows do not determine them.
        """
        response = (self._noise.whiten(response) if self._noise else response) * self.row_weights
        sums = self.grouping.collect(self.z * response)
        inverses = _inverses(_products(self.z, self.row_weights, self.grouping))
        return self.convert @ np.einsum("jab,bj->aj", inverses, sums)


def row_information(fitted: Fitted, eta: Floats) -> Floats | float:
    """Return each row's weight −∂²l/∂η², or one number if all rows share it.

    The family must have one linear predictor.
    """
    design = fitted.design
    estimates = fitted.estimates
    if design.residuals:
        return 1.0  # of the whitened rows
    if estimates.residual_variance:
        return 1.0 / estimates.residual_variance
    outcome = design.outcome
    shape = Parameters(fitted).shape
    fields = kernel_of(design).fields_at(outcome.values, outcome.trials, eta[None], shape)
    return fields.weight[0, 0, 0]


def sampling_variances(
    chain: Sequence[ScaledColumns], covariances: Sequence[Floats], weights: Floats | float
) -> Floats:
    """Return the diagonal of (Z′V⁻¹Z)⁻¹ in each group of the first level, as (q, n_codes).

    `chain` holds nested levels, from the top down. V holds the rows' own variance and that of the
    lower levels, whose covariance matrices G are `covariances`.
    """
    columns = np.concatenate([level.z for level in chain])
    lowest = chain[-1]
    products = _products(columns, weights * lowest.row_weights, lowest.grouping)
    # Each lower level joins V in turn, by Woodbury's identity.
    for k in range(len(chain) - 1, 0, -1):
        inner = chain[k].grouping
        outer = chain[k - 1].grouping
        q = len(chain[k].z)
        to_scaled = np.linalg.inv(chain[k].convert)
        g = to_scaled @ covariances[k - 1] @ to_scaled.T
        # Weights include those of the levels above, which a group's own rows know nothing of.
        counts = chain[k].counts[:, None, None]
        products /= counts
        cross = products[:, :-q, -q:]
        z_products = products[:, -q:, -q:]
        explained = cross @ np.linalg.solve(np.eye(q) + g @ z_products, g @ cross.swapaxes(1, 2))
        schur_complement = products[:, :-q, :-q] - explained
        products = np.zeros((outer.n_codes, *explained.shape[1:]))
        np.add.at(products, inner.parents_in(outer), schur_complement * counts)
    convert = chain[0].convert
    return np.einsum("ia,jab,ib->ij", convert, _inverses(products), convert) * chain[0].counts


def _products(z: Floats, weights: Floats | float, grouping: Grouping) -> Floats:
    out = np.empty((grouping.n_codes, len(z), len(z)))
    for a, column in enumerate(z):
        checkpoint()
        weighted = column * weights
        for b in range(a + 1):
            out[:, a, b] = out[:, b, a] = grouping.collect(weighted * z[b])
    return out


def _inverses(matrices: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrices)
    values[values[:, 0] <= _COLLINEAR * values[:, -1]] = np.nan
    return (vectors / values[:, None, :]) @ vectors.swapaxes(1, 2)
