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
        values, n_rows = grouping.columns.values, grouping.n_rows
        basis = find_basis(values, n_rows)
        if len(basis.kept) < len(values):  # possible across uncorrelated terms
            basis = basis._replace(centres=np.zeros(len(values)), transform=np.eye(len(values)))
        z = np.array([np.ones(n_rows) if column is None else column for column in values])
        self.z = basis.transform.T @ (z - basis.centres[:, None])
        self.convert, self.grouping = basis.to_original(), grouping
        self.counts = weights.groups[grouping.name] if weights else np.ones(grouping.n_codes)
        self.row_weights = weights.rows if weights else 1.0
        self._noise = noise
        if noise:
            self.z = noise.whiten(self.z)

    def least_squares(self, response: Floats) -> Floats:
        """Of shape (q, n_codes); NaN where a group's rows do not determine them."""
        response = (self._noise.whiten(response) if self._noise else response) * self.row_weights
        sums = self.grouping.collect(self.z * response)
        inverses = _inverses(_products(self.z, self.row_weights, self.grouping))
        return self.convert @ np.einsum("jab,bj->aj", inverses, sums)


def row_information(fitted: Fitted, eta: Floats) -> Floats | float:
    """−∂²l/∂η² of each row, for a family with one linear predictor."""
    design, estimates = fitted.design, fitted.estimates
    if design.residuals:
        return 1.0  # of the whitened rows
    if estimates.residual_variance:
        return 1.0 / estimates.residual_variance
    outcome, shape = design.outcome, Parameters(fitted).shape
    fields = kernel_of(design).fields_at(outcome.values, outcome.trials, eta[None], shape)
    return fields.weight[0, 0, 0]


def sampling_variances(
    chain: Sequence[ScaledColumns], covariances: Sequence[Floats], weights: Floats | float
) -> Floats:
    """The diagonal of (Z′V⁻¹Z)⁻¹ in each group of the first of these nested levels, (q, n_codes).

    V holds the rows' own variance and that of the lower levels, whose G are `covariances`.
    """
    columns, lowest = np.concatenate([each.z for each in chain]), chain[-1]
    products = _products(columns, weights * lowest.row_weights, lowest.grouping)
    for k in range(len(chain) - 1, 0, -1):
        inner, outer, q = chain[k].grouping, chain[k - 1].grouping, len(chain[k].z)
        undo = np.linalg.inv(chain[k].convert)
        g = undo @ covariances[k - 1] @ undo.T
        # Weights include those of the levels above, which a group's own rows know nothing of.
        counts = chain[k].counts[:, None, None]
        products /= counts
        cross, own = products[:, :-q, -q:], products[:, -q:, -q:]
        taken = cross @ np.linalg.solve(np.eye(q) + g @ own, g @ cross.swapaxes(1, 2))
        left, products = products[:, :-q, :-q] - taken, np.zeros((outer.n_codes, *taken.shape[1:]))
        np.add.at(products, inner.parents_in(outer), left * counts)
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
