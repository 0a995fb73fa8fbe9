"""A linear model whose residuals have unequal variances, AR(1) correlations, or both.

Row i's residual has the variance σ² dᵢ, where dᵢ is exp(vᵢ′δ) over its mean. Its correlation
with the row before it in time is φᵢ. With bᵢ = aᵢ / √dᵢ for a row a of [Z X y], the rows

    ãᵢ = (bᵢ - φᵢ b_before) / κᵢ,   κᵢ = √(1 - φᵢ²)

follow the plain model, whose log-likelihood is then short of -½ Σ log dᵢ - Σ log κᵢ.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.algebra.system import System
from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.basis import chunks, find_basis
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import Point
from tierfit.estimation.random_part import RandomPart
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.matrices.residuals import series_of
from tierfit.runtime import in_parallel

# No row's variance is less than this share of the mean: its weight would drown the other rows.
LEAST_VARIANCE = 1e-9


class VariancePart:
    """log dᵢ for the sorted rows, with δ in well-scaled columns and without an intercept."""

    def __init__(self, columns: Columns, layout: Layout) -> None:
        self.basis = find_basis(columns.values, layout.n_rows)
        if len(self.basis.kept) < len(columns.names):
            name = columns.names[min(set(range(len(columns.names))) - set(self.basis.kept))]
            raise InputError(
                f"The variance's predictor '{name}' follows from the others. Leave it out."
            )
        transform = np.ascontiguousarray(self.basis.transform[:, 1:])
        reader, everything = ColumnReader(columns.values), range(layout.n_rows)
        self.columns = reader.read(self.basis.centres, transform, layout.order, everything)

    def shares(self, delta: Floats) -> tuple[Floats, float]:
        """exp(v′δ) over its mean, and the logarithm of that mean."""
        logs = delta.dot(self.columns)
        top = logs.max()
        shares = np.exp(logs - top)
        mean = shares.mean()
        return shares / mean, top + math.log(mean)


class Autoregression:
    """φᵢ = ρ^(gap / step) for the sorted rows, where `step` is the shortest gap.

    If all gaps are whole steps, ρ = tanh a and may be negative. Otherwise ρ = (1 + tanh a) / 2.
    """

    def __init__(self, design: Design, layout: Layout) -> None:
        assert design.times is not None
        everything = range(layout.n_rows)
        codes = layout.arrange(design.series.group_of_each_row(), everything)
        self.previous, gaps = series_of(layout.arrange(design.times, everything), codes)
        # Few gaps differ, as a rule. The first is that of the rows that begin a series.
        lengths, self._codes = np.unique(gaps, return_inverse=True)
        self.step, self.typical = float(lengths[1]), float(np.median(gaps[gaps > 0.0]))
        steps = lengths[1:] / self.step
        self.regular = bool(np.abs(steps - steps.round()).max() < 1e-6)
        self._steps = steps.round() if self.regular else steps

    def over(self, a: float, steps: Floats) -> tuple[Floats, Floats]:
        """The correlations over these numbers of steps, and their slopes in a."""
        if self.regular:
            rho = math.tanh(a)
            return rho**steps, steps * rho ** (steps - 1.0) / np.cosh(a) ** 2
        values = np.exp(-steps * np.logaddexp(0.0, -2.0 * a))
        return values, values * steps * (1.0 - math.tanh(a))

    def by_row(self, a: float) -> tuple[Floats, ...]:
        return tuple(np.append(0.0, each).take(self._codes) for each in self.over(a, self._steps))

    def start(self, correlation: float) -> float:
        """The a that gives this correlation over the typical gap."""
        short = -math.expm1(math.log(correlation) * self.step / self.typical)
        return 0.5 * math.log((2.0 if self.regular else 1.0) / short - 1.0)


class ResidualLikelihood(LinearLikelihood):
    """An `Objective` in δ, then a, then Λ's free entries. σ² is the mean variance of the rows."""

    def __init__(
        self, design: Design, layout: Layout, random: RandomPart, response: Floats, **keys: Any
    ) -> None:
        super().__init__(design, layout, random, response, **keys)
        # Taken now, while the rows are as they came.
        self._z_products, self.compiled = super().mean_z_products(), None
        self.variance_part = VariancePart(design.variance, layout) if design.variance else None
        self.autoregression = None if design.times is None else Autoregression(design, layout)
        self.n_deltas = len(self.variance_part.columns) if self.variance_part else 0
        self.n_own = self.n_deltas + bool(self.autoregression)
        self.roots = [self.n_own + k for k in random.diagonal]
        self._before = IN_ORDER
        if self.autoregression:
            previous = self.autoregression.previous
            self._before = (
                layout.order[previous] if layout.order.size else previous.astype(np.uint32)
            )
        self._groups = [
            block.with_columns(system, np.empty((0, len(block.rows))))._replace(
                predictors=np.zeros(self.rows.n_scaled, np.uint32)
            )
            for block, system in zip(self.blocks, self.systems, strict=True)
        ]
        self._at = np.empty(0)

    def mean_z_products(self) -> list[Floats]:
        return self._z_products

    def difference_steps(self, x: Floats) -> Floats:
        own = np.full(self.n_own, 2e-5)
        return np.concatenate([own, super().difference_steps(x[self.n_own :])])

    def set_response(self, response: Floats) -> None:
        self.rows.set_response(response)
        self._at = np.empty(0)

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        self._whiten(point.x[: self.n_own])
        return super().posteriors(point)

    def evaluate(self, x: Floats, variance: float | None = None) -> Point:
        self._whiten(x[: self.n_own])
        point = super().evaluate(x, variance)
        if not point.value + self._log_scale > -math.inf:
            return point._replace(value=-math.inf)
        best, coefficients, covariance = self.split(point.derived)
        residual, p = np.append(-coefficients, 1.0), self.n_fixed
        border_slope = np.outer(residual, residual)
        border_slope[:p, :p] += self.reml * covariance
        slopes = partial(self._row_slopes, border_slope * (-0.5 / (variance or best)))
        own, cross = np.concatenate(in_parallel(slopes, range(len(self.blocks))), axis=1)
        in_logs = -own - 0.5
        if series := self.autoregression:
            phi, phi_slopes, kappa = self._correlations
            in_phi = (2.0 * own + 1.0) * phi / kappa**2 - 2.0 * cross / kappa
            point.gradient[self.n_deltas] = in_phi.dot(phi_slopes)
            shared = phi * cross / kappa
            in_logs += np.bincount(series.previous, shared, shared.size) - shared
        if part := self.variance_part:
            in_logs *= self._shares / (self._shares + LEAST_VARIANCE)
            in_logs -= self._shares * in_logs.mean()
            point.gradient[: self.n_deltas] = part.columns.dot(in_logs)
        return point._replace(value=point.value + self._log_scale)

    def _whiten(self, own: Floats) -> None:
        if np.array_equal(own, self._at):
            return
        self._at, self._log_scale, self._scales = own.copy(), 0.0, None
        if self.variance_part:
            self._shares = self.variance_part.shares(own[: self.n_deltas])[0]
            self._scales = (self._shares + LEAST_VARIANCE) ** -0.5
            self._log_scale += np.log(self._scales).sum()
        if self.autoregression:
            phi, slopes = self.autoregression.by_row(own[-1])
            self._correlations = phi, slopes, np.sqrt(1.0 - phi**2)
            self._log_scale -= np.log(self._correlations[2]).sum()

        def reduce(index: int) -> None:
            block = self.blocks[index]
            for chunk in chunks(block.rows, self.rows.n_read):
                self.systems[index].set_rows(
                    chunk.start - block.rows.start, self._whitened(chunk)[0]
                )

        in_parallel(reduce, range(len(self.blocks)))

    def _whitened(self, chunk: range) -> tuple[Floats, Floats | None]:
        """ã, and b of the rows before."""
        rows, at = self.rows.read(chunk), slice(chunk.start, chunk.stop)
        if self._scales is not None:
            rows *= self._scales[at]
        if not self.autoregression:
            return rows, None
        before = self.rows.read(chunk, self._before)
        if self._scales is not None:
            before *= self._scales[self.autoregression.previous[at]]
        phi, _, kappa = self._correlations
        rows -= phi[at] * before
        rows /= kappa[at]
        return rows, before

    def _row_slopes(self, border_slope: Floats, index: int) -> Floats:
        """For each row ã′Sã and ã′S b_before, where S is the slope in the cross-products."""
        block, system, groups = self.blocks[index], self.systems[index], self._groups[index]
        out = np.zeros((2, len(block.rows)))

        def squares(rows: Floats, at: slice) -> Floats:
            extra = rows[-len(border_slope) :]
            found = np.einsum("ci,ci->i", border_slope.dot(extra), extra)
            own = groups._replace(z=rows, codes=np.ascontiguousarray(groups.codes[:, at]))
            system.add_weight_gradient(own, found.reshape(1, 1, -1))
            return found

        for chunk in chunks(block.rows, self.rows.n_read):
            at = slice(chunk.start - block.rows.start, chunk.stop - block.rows.start)
            rows, before = self._whitened(chunk)
            out[0, at] = squares(rows, at)
            if before is not None:
                out[1, at] = (squares(rows + before, at) - squares(rows - before, at)) / 4.0
        return out

    def _system(self, block: Block, n_extra: int) -> System:
        return super()._system(block, n_extra).with_weight_gradient()
