"""New outcomes for the rows of a fit. Predictors, groups, offsets and trials stay as they are."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.estimation.effects import linear_predictor
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.parameters import Parameters
from tierfit.schemas.bootstrap import Kind
from tierfit.simulation.bootstrap.cases import Units

# Outcomes are drawn for several replicates at once, up to about this many values.
_BLOCK = 2**15
# Mammen's two-point distribution, whose first three moments are 0, 1 and 1.
_ROOT_5 = 5.0**0.5
_WILD_LOW = (1 - _ROOT_5) / 2
_WILD_HIGH = (1 + _ROOT_5) / 2
_WILD_CHANCE = (5 + _ROOT_5) / 10
_NEGLIGIBLE = 1e-10


class OutcomeSampler:
    """Draws outcomes for any kind of bootstrap but `case`.

    Arithmetic across replicates is elementwise only, so that a block's size never shows.
    """

    def __init__(self, fitted: Fitted, kind: Kind) -> None:
        self.design = fitted.design
        self.estimates = fitted.estimates
        self.kind = kind
        self.parameters = parameters = Parameters(fitted)
        self.fixed_part = linear_predictor(self.design, self.estimates)
        self.converts = [parameters.random.to_original(level) for level in parameters.levels]
        self.factors = parameters.factors()
        self.resamples_rows = kind == "wang" or (
            kind == "residual" and self.design.family.is_linear
        )
        resamples_groups = kind in ("residual", "wang")
        self.pools = [self._reflated(k) for k in range(len(self.factors)) if resamples_groups]

    def draw(self, generators: Sequence[Generator]) -> Iterator[Floats]:
        """Yield an outcome of shape (n_obs,) from each generator, coded as the design's own."""
        step = max(1, _BLOCK // self.fixed_part.size)
        block = self._wild if self.kind == "wild" else self._from_the_model
        for start in range(0, len(generators), step):
            yield from block(generators[start : start + step])

    def _from_the_model(self, generators: Sequence[Generator]) -> Floats | list[Floats]:
        design = self.design
        parameters = self.parameters
        eta = np.repeat(self.fixed_part[None], len(generators), axis=0)
        for level, grouping in enumerate(design.groupings):
            effects = self._effects(level, generators)
            effects = effects.reshape(*eta.shape[:2], -1, grouping.n_codes)
            for k, column in enumerate(grouping.columns.values):
                by_row = grouping.spread(effects[:, :, k])
                eta += by_row if column is None else by_row * column
        if noise := parameters.noise:
            return [e[0] + noise.draw(g) for e, g in zip(eta, generators, strict=True)]
        if self.resamples_rows:
            eta[:, 0] += self.row_pool.take(_picks(generators, design.n_obs, design.n_obs))
            if design.family.is_linear:
                return eta[:, 0]
        return [self._from_the_family(e, g) for e, g in zip(eta, generators, strict=True)]

    def _from_the_family(self, eta: Floats, generator: Generator) -> Floats:
        parameters = self.parameters
        trials = self.design.outcome.trials
        try:
            return parameters.distribution.draw(eta, parameters.shape, trials, generator)
        except ValueError:
            # A huge variance can give a mean beyond any count. No model is fitted to an outcome
            # of zeros, so the replicate counts as failed.
            return np.zeros(self.design.n_obs)

    def _effects(self, level: int, generators: Sequence[Generator]) -> Floats:
        """Draw a grouping's random effects, with shape (n_replicates, q, n_codes)."""
        count = self.design.groupings[level].n_codes
        if self.pools:
            pool = self.pools[level]
            return pool.take(_picks(generators, count, pool.shape[1]), axis=1).swapaxes(0, 1)
        root = self.converts[level] @ self.factors[level]
        return np.array([root.dot(g.standard_normal((len(root), count))) for g in generators])

    def _reflated(self, level: int) -> Floats:
        """Return the groups' modes, centred and stretched so that their covariance is the fitted G.

        They are whitened as spherical effects, by the symmetric root. That moves them least, does
        not depend on the order or units of the terms, and leaves a zero variance at zero.
        """
        grouping = self.design.groupings[level]
        convert = self.converts[level]
        modes = self.parameters.effects[level].modes[:, : grouping.n_groups]
        axes, sds, _ = np.linalg.svd(self.factors[level])
        varies = sds > _NEGLIGIBLE * sds[0]
        if not varies.any():
            return np.zeros(modes.shape)
        axes = axes[:, varies]
        sds = sds[varies]
        spherical = axes.T @ np.linalg.solve(convert, modes) / sds[:, None]
        spherical -= spherical.mean(axis=1, keepdims=True)
        left, spreads, right = np.linalg.svd(spherical, full_matrices=False)
        if sds.size >= grouping.n_groups or spreads[-1] <= _NEGLIGIBLE * spreads[0]:
            raise InputError(
                f"The groups of '{grouping.name}' are too few or too alike for their effects "
                "to be resampled. Use the kind 'parametric'."
            )
        return convert @ (axes * sds) @ left @ right * np.sqrt(grouping.n_groups)

    @cached_property
    def row_pool(self) -> Floats:
        """The residuals for one trial, (n_obs,), centred and stretched to the fitted variance."""
        parameters = self.parameters
        outcome = self.design.outcome
        eta = linear_predictor(self.design, self.estimates, parameters.effects)
        trials = 1.0 if outcome.trials is None else outcome.trials
        residuals = outcome.values / trials - parameters.distribution.mean(eta, parameters.shape)[0]
        residuals -= residuals.mean()
        variance = np.mean(parameters.distribution.variance(eta, parameters.shape) / trials)
        return residuals * (np.sqrt(variance) / (residuals.std() or 1.0))

    @cached_property
    def units(self) -> Units:
        """The independent units, each of which gets one weight in the wild bootstrap."""
        return Units(self.design)

    def _wild(self, generators: Sequence[Generator]) -> Floats:
        chances = np.array([g.random(self.units.count) for g in generators])
        weights = np.where(chances < _WILD_CHANCE, _WILD_LOW, _WILD_HIGH)
        residuals = self.design.outcome.values - self.fixed_part
        return self.fixed_part + weights.take(self.units.codes, axis=1) * residuals


def _picks(generators: Sequence[Generator], count: int, size: int) -> Ints:
    """Draw `count` positions below `size` from each generator, as (n_generators, count).

    A call of `integers` would cost several times more.
    """
    return (np.array([g.random(count) for g in generators]) * size).astype(np.int64)
