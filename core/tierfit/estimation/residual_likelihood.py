"""The likelihood of a linear model whose residuals have the covariance σ²R(θ).

For a given θ, the whitened rows ã = Wa of [Z X y] follow the plain model of `linear_likelihood`.
So the log-likelihood is the plain one of those rows, less ½ log |R|. `whitening` defines W.

The plain log-likelihood depends on a row through its cross-products ãã′ alone. If S is its
gradient in the cross-products of the row's groups, its gradient in the row is 2Sã.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.basis import chunks
from tierfit.estimation.cross_products import CrossProducts, reduce_rows
from tierfit.estimation.layout import Block
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import Point
from tierfit.estimation.scaled_rows import ScaledRows
from tierfit.estimation.whitening import ResidualCovariance, Rows
from tierfit.model.residuals.structure import ResidualStructure
from tierfit.runtime import in_parallel

# For the Hessian's differences in θ.
_STEP = 2e-5


class WhitenedProducts(CrossProducts):
    """Cross-products whose systems hold whitened rows. The means are of the rows as they came."""

    def __init__(self, rows: ScaledRows) -> None:
        plain = reduce_rows(rows)
        super().__init__(**vars(plain))
        self.systems = [system.with_weight_gradient() for system in plain.systems]
        self._rows = rows
        self._order = rows.layout.order.astype(np.int64)
        self._z_products = plain.mean_z_products()
        # Which group each row is in. The columns are put in chunk by chunk.
        self._groups = [
            block.with_columns(system, np.empty((0, len(block.rows))))._replace(
                predictors=np.zeros(rows.n_scaled, np.uint32)
            )
            for block, system in zip(self.blocks, self.systems, strict=True)
        ]

    def mean_z_products(self) -> list[Floats]:
        return self._z_products

    def whiten(self, covariance: ResidualCovariance) -> None:
        """Read the rows into the systems again, whitened for this covariance."""

        def fill(index: int) -> None:
            for within_block, positions in self._chunks(index):
                whitened, _ = covariance.whiten_rows(self._rows.read_at, positions)
                self.systems[index].set_rows(within_block.start, whitened)

        in_parallel(fill, range(len(self.blocks)))

    def row_forms(self, covariance: ResidualCovariance, products_gradient: Floats) -> Floats:
        """Return each row's ã′Sã and then its ã′S b_before for each lag, of shape (1 + K, n).

        The systems have just been differentiated with G = `products_gradient`, and hold S.
        """
        forms = np.empty((1 + covariance.n_lags, self.layout.n_rows))

        def quadratic(index: int, within_block: slice, rows: Floats) -> Floats:
            extra = rows[-len(products_gradient) :]
            values = np.einsum("ci,ci->i", products_gradient.dot(extra), extra)
            groups = self._groups[index]
            codes = np.ascontiguousarray(groups.codes[:, within_block])
            self.systems[index].add_weight_gradient(
                groups._replace(z=rows, codes=codes), values.reshape(1, 1, -1)
            )
            return values

        def fill(index: int) -> None:
            for within_block, positions in self._chunks(index):
                whitened, earlier = covariance.whiten_rows(self._rows.read_at, positions)
                forms[0, positions] = quadratic(index, within_block, whitened)
                for lag, before in enumerate(earlier, 1):
                    # A system gives only quadratic forms, and these two differ by 4 ã′Sb.
                    of_sum = quadratic(index, within_block, whitened + before)
                    of_difference = quadratic(index, within_block, whitened - before)
                    forms[lag, positions] = (of_sum - of_difference) / 4.0

        in_parallel(fill, range(len(self.blocks)))
        return forms

    def _chunks(self, index: int) -> Iterator[tuple[slice, Rows]]:
        """Yield a block's rows in chunks: their places in the block, and in the design."""
        block_rows = self.blocks[index].rows
        for chunk in chunks(block_rows, self._rows.n_read):
            run = slice(chunk.start, chunk.stop)
            within_block = slice(chunk.start - block_rows.start, chunk.stop - block_rows.start)
            yield within_block, self._order[run] if self._order.size else run


class ResidualLikelihood(LinearLikelihood):
    """An `Objective` in θ, structure by structure, and then in the free entries of Λ.

    n_residual  the length of θ
    """

    products: WhitenedProducts

    def __init__(
        self, rows: ScaledRows, structures: Sequence[ResidualStructure], *, reml: bool
    ) -> None:
        super().__init__(WhitenedProducts(rows), reml=reml)
        self.n_residual = sum(structure.n_parameters for structure in structures)
        self.roots = [self.n_residual + k for k in self.random.diagonal]
        self._structures = structures
        self._covariance: ResidualCovariance | None = None

    def evaluate(self, x: Floats, variance: float | None = None) -> Point:
        covariance = self._whiten_at(x)
        # The plain criterion takes the entries of Λ from the end of x.
        point = super().evaluate(x, variance)
        value = point.value - covariance.log_determinant / 2
        if not value > -math.inf:
            return point._replace(value=-math.inf)
        forms = self.products.row_forms(covariance, self._products_gradient(point, variance))
        point.gradient[: self.n_residual] = covariance.gradient(forms[0], forms[1:])
        return point._replace(value=value)

    def without_gradient(self, x: Floats) -> Point:
        covariance = self._whiten_at(x)
        point = super().without_gradient(x)
        value = point.value - covariance.log_determinant / 2
        return point._replace(value=value if value > -math.inf else -math.inf)

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        self._whiten_at(point.x)
        return super().posteriors(point)

    def difference_steps(self, x: Floats) -> Floats:
        of_factors = super().difference_steps(x[self.n_residual :])
        return np.concatenate([np.full(self.n_residual, _STEP), of_factors])

    def _whiten_at(self, x: Floats) -> ResidualCovariance:
        """Return the covariance at x's θ, for which the systems then hold the whitened rows."""
        parameters = x[: self.n_residual]
        if self._covariance is None or not np.array_equal(parameters, self._covariance.parameters):
            self._covariance = ResidualCovariance(self._structures, parameters)
            self.products.whiten(self._covariance)
        return self._covariance

    def _products_gradient(self, point: Point, variance: float | None) -> Floats:
        """Return G of `linear_likelihood`, in which Cₓₓ⁻¹ is Cov(β) / σ²."""
        best_variance, coefficients, covariance = self.split(point.derived)
        residual = np.append(-coefficients, 1.0)
        gradient = np.outer(residual, residual)
        if self.reml:
            gradient[:-1, :-1] += covariance
        return gradient * (-0.5 / (variance or best_variance))
