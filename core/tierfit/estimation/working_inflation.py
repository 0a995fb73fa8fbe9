"""What estimating the variances adds to the covariance of β, in a model that is not gaussian.

This is Kenward and Roger's (1997) term for the working linear model at the modes, as in Stroup
(2013): the rows have the covariance V = W⁻¹ + ZΛΛ′Z′, where W is taken as known. The term is an
expectation, and is linear in the variances' covariance, so it does not jump at a singular fit.
"""

import numpy as np

from tierfit.algebra.products import add_products
from tierfit.arrays import Floats
from tierfit.estimation.block_likelihood import BlockLikelihood
from tierfit.estimation.covariance_sums import covariance_sums
from tierfit.estimation.layout import Block
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import invert
from tierfit.estimation.parameters import FACTORS
from tierfit.families.kernels.fields import fill_fields, new_fields

# Of the information that known coefficients would leave on the variances, a smaller share is none.
_ROUNDING = 1e-9


class WorkingModel:
    """A `LinearModel` in the scaled columns, with each row multiplied by a root of its W."""

    def __init__(self, likelihood: MarginalLikelihood, x: Floats) -> None:
        self.random = likelihood.random
        self.layout = likelihood.layout
        self.factors = self.random.factors(x[likelihood.blocks[FACTORS]])
        self.n_fixed = likelihood.fixed.places[likelihood.family.n_predictors - 1].stop
        self._by_first_row = {
            share.block.rows.start: (share, latent)
            for share, latent in zip(likelihood.by_block, likelihood.latent(x), strict=True)
        }

    def blocks(self) -> list[Block]:
        return [share.block for share, _ in self._by_first_row.values()]

    def layers(self, block: Block) -> Floats:
        share, latent = self._by_first_row[block.rows.start]
        model = share.integral.model
        spans = model.spans[: len(latent)]
        columns = np.concatenate([model.groups.z, *(model.x[start:end] for start, end in spans)])
        owners = np.repeat(np.arange(len(spans)), spans[:, 1] - spans[:, 0])
        owners = np.concatenate([model.groups.predictors, owners])
        return np.ascontiguousarray(_weight_roots(share, latent)[:, owners] * columns)

    def group_products(self, block: Block) -> Floats:
        layers, bounds = self.layers(block), block.bounds[0]
        width = layers.shape[1]
        out = np.zeros((width, width, bounds.size - 1))
        add_products(layers, 0, bounds, 0, 1.0, out, np.empty((width, 0, 0)))
        return np.ascontiguousarray(out.transpose(2, 0, 1))


def _weight_roots(share: BlockLikelihood, latent: Floats) -> Floats:
    """Return each row's R with R′R = W, as (M, M, n_rows). A convex direction gets no weight."""
    model = share.integral.model
    fields = new_fields(model.rows, 1)
    fill_fields(model.rows, (latent + model.offset)[None], fields)
    weights = fields.weight[0, : len(latent)]
    if len(latent) == 1:
        return np.sqrt(weights.clip(0.0))
    values, vectors = np.linalg.eigh(weights.T)
    return (vectors * np.sqrt(values.clip(0.0))[:, None]).T


def working_inflation(
    likelihood: MarginalLikelihood, x: Floats, estimated: list[int]
) -> Floats | None:
    """Return the term for the predictors' scaled β, which stand first in x, with shape (p, p).

    It allows for the covariance parameters that have the positions `estimated` among Λ's entries.
    None means that the coefficients leave no information on some of those.
    """
    products, sums = covariance_sums(WorkingModel(likelihood, x))
    root = np.linalg.cholesky(invert(products)[0])
    sums = sums._replace(first=root.T @ sums.first @ root, second=root.T @ sums.second @ root)
    information, scales = sums.information(), np.sqrt(sums.pairs.diagonal())
    if not np.linalg.eigvalsh(np.nan_to_num(information / scales / scales[:, None]))[0] > _ROUNDING:
        return None
    covariance = np.zeros(information.shape)
    among = np.ix_(estimated, estimated)
    covariance[among] = invert(information)[0][among]
    return root @ sums.inflation(covariance) @ root.T
