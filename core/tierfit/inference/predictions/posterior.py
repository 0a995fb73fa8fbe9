"""The random effects given the data: normal around their modes, with curvature H.

One factorisation of H = I + Λ′Z′WZΛ serves every family and structure. New rows join it with
no weight, which gives their variance with the covariances between levels, and changes nothing else.
Sampling weights enter as in `estimation.weighting`. With a residual structure, the fitted rows are
whitened first, and then follow the plain model with a variance of 1.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tierfit.algebra.groups import collect
from tierfit.algebra.levels import effects_of, scaled
from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.layout import Layout
from tierfit.families.kernels import FamilyKernel
from tierfit.inference.predictions.estimability import dense
from tierfit.inference.predictions.parameters import Parameters
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint


class Posterior:
    """The random effects' conditional distribution, with lists in the order of the groupings.

    modes        (M·q, n_codes) for each grouping, in the user's units
    eta, scores  (M, n_obs)     η at the modes, and the log-density's derivatives in η there
    weights      (M, M, n_obs)  W
    z            each grouping's columns in the fitted rows, whitened

    `new_z` and `new_codes` describe new rows; a negative code is no fitted group.
    """

    def __init__(
        self, parameters: Parameters, new_z: Sequence[Floats] = (), new_codes: Sequence[Ints] = ()
    ) -> None:
        self._parameters = parameters
        estimates = parameters.fitted.estimates
        self._design = design = parameters.fitted.design
        self.modes = [effects.modes for effects in parameters.effects]
        self.eta = linear_predictor(design, estimates, parameters.effects)
        self.scores, self.weights, self._in_shapes = _derivatives(parameters, self.eta)
        if design.weights:
            self.scores = self.scores * design.weights.rows
            self.weights = self.weights * design.weights.rows
            self._in_shapes = self._in_shapes * design.weights.rows
        self.z = [
            self.whiten(dense(grouping.columns, range(design.n_obs)))
            for grouping in design.groupings
        ]
        if not design.groupings:
            return
        z = self.z
        if new_codes:
            pairs = zip(z, new_z, new_codes, strict=True)
            z = [np.hstack([old, new * (codes >= 0)]) for old, new, codes in pairs]
            design = _with_rows(design, new_codes)
        self._factorise(design, z)

    def whiten(self, columns: Floats) -> Floats:
        """Return the columns whitened by the residual structure, or as they are without one."""
        noise = self._parameters.noise
        return noise.whiten(columns) if noise else columns

    def _factorise(self, design: Design, z: Sequence[Floats]) -> None:
        parameters = self._parameters
        m = self._parameters.n_predictors
        layout = Layout(design)
        names = [grouping.name for grouping in design.groupings]
        (self._block,) = layout.blocks(1)
        self._order = layout.arrange(np.arange(design.n_obs), self._block.rows)
        self._places = [names.index(grouping.name) for grouping in layout.groupings]
        self._converts = [parameters.random.to_original(parameters.levels[g]) for g in self._places]
        self._factors = [parameters.factors()[g] for g in self._places]
        columns = [
            convert[: len(z[g]), ::m].T @ z[g].take(self._order, axis=1)
            for g, convert in zip(self._places, self._converts, strict=True)
        ]
        self._root_counts = [np.sqrt(counts) for counts in self._block.counts]
        for level, roots in enumerate(self._root_counts):
            columns[level] /= roots.repeat(layout.group_sizes(level))
        self._system = self._block.system([len(convert) for convert in self._converts], 0)
        owners = design.effect_predictors(layout.groupings)
        self._groups = self._block.with_columns(self._system, np.concatenate(columns), owners)
        self._system.set_weights(self._groups, self._sorted(self.weights))
        self.hold([False] * len(z))

    def hold(self, held: Sequence[bool]) -> None:
        """From now on, the effects of these groupings are known and do not move."""
        self._factors = [
            np.zeros_like(factor) if held[g] else factor
            for factor, g in zip(self._factors, self._places, strict=True)
        ]
        self._flat = np.concatenate([factor.ravel() for factor in self._factors])
        self._system.eliminate(self._flat)

    def assume(self, entries: Floats) -> list[Floats]:
        """Set every Λ to these entries from now on, and return how far the modes move.

        The moves come from one Newton step, and have the shapes of `modes`.
        """
        factors = self._parameters.factors(entries)
        self._factors = [factors[g] for g in self._places]
        self.hold([False] * len(factors))
        levels = zip(self.modes, self.z, self._design.groupings, strict=True)
        zb = sum(in_fitted_rows(modes, z, grouping) for modes, z, grouping in levels)
        moved = self.moves(self.scores + np.einsum("abn,nb->an", self.weights, zb))
        return [new - old for new, old in zip(moved, self.modes, strict=True)]

    def _sorted(self, values: Floats) -> Floats:
        padded = np.zeros((*values.shape[:-1], self._order.size))
        padded[..., : values.shape[-1]] = values
        return padded.take(self._order, axis=-1)

    def variances(self) -> Floats:
        """Return the conditional covariance of Zb in the fitted, then the new rows: (n, M, M)."""
        m = self._parameters.n_predictors
        if not self.z:
            return np.zeros((self._design.n_obs, m, m))
        # The derivative of -½ log |H| in a row's W is -½ z′ΛH⁻¹Λ′z.
        gradient = np.zeros((m, m, self._order.size))
        self._system.factor_gradient(self._flat, np.empty((0, 0)), np.empty((0, 0, 0)))
        self._system.add_weight_gradient(self._groups, gradient)
        variances = np.empty((self._order.size, m, m))
        variances[self._order] = -(gradient + gradient.swapaxes(0, 1)).T
        return variances

    def moves(self, change: Floats) -> list[Floats]:
        """Return ΛH⁻¹Λ′Z′ change: how far the modes move when the scores change by this much.

        `change` has shape (M, n_obs), and the moves have the shapes of `modes`.
        """
        checkpoint()
        if not self.z:
            return []
        shapes = self._groups.shapes
        by_grouping = {}
        solved = scaled(shapes, self._flat, collect(self._groups, 0, self._sorted(change)), True)
        self._system.solve(self._flat, solved)
        for k in range(len(self._places)):
            solution = effects_of(shapes, k, solved)
            if self._root_counts:
                solution = solution / self._root_counts[k]
            effects = np.empty(solution.shape)
            effects[:, self._block.groups[k]] = self._converts[k] @ self._factors[k] @ solution
            by_grouping[self._places[k]] = effects
        return [by_grouping[g][:, : modes.shape[1]] for g, modes in enumerate(self.modes)]

    def mode_jacobians(self) -> list[Floats]:
        """Return the modes' Jacobians in the coefficients, each (M·q, n_codes, n_coefficients)."""
        parameters = self._parameters
        outcome = self._design.outcome.values
        moves = []
        for k in range(parameters.n_thresholds):
            lower, upper = self._in_shapes
            moves.append(self.moves((lower * (outcome == k + 1) + upper * (outcome == k))[None]))
        for weights in self.weights:
            for column in self._design.fixed.only(parameters.columns).values:
                values = np.ones(outcome.size) if column is None else column
                moves.append(self.moves(-weights * self.whiten(values)))
        return [np.stack(level, axis=-1) for level in zip(*moves, strict=True)]


def in_fitted_rows(effects: Floats, z: Floats, grouping: Grouping) -> Floats:
    """Return Zb, of shape (n, M, ...), for effects of shape (M·q, n_codes, ...)."""
    by_row = grouping.spread(np.moveaxis(effects, 1, -1))
    return np.einsum("mq...n,qn->nm...", by_row.reshape(-1, len(z), *by_row.shape[1:]), z)


def in_rows(effects: Floats, z: Floats, codes: np.ndarray) -> Floats:
    """Return Zb as `in_fitted_rows` does, for rows with these codes. A negative code gives 0."""
    by_row = effects.take(np.maximum(codes, 0), axis=1)
    return np.einsum(
        "mqn...,qn->nm...", by_row.reshape(-1, len(z), *by_row.shape[1:]), z * (codes >= 0)
    )


def _derivatives(parameters: Parameters, eta: Floats) -> tuple[Floats, Floats, Floats]:
    """Return ∂l/∂η, W, and ∂²l/∂η∂s for the thresholds s on either side of each row."""
    family = parameters.distribution
    shape = parameters.shape
    outcome = parameters.fitted.design.outcome
    m, n = eta.shape
    if parameters.noise:
        return parameters.noise.whiten(outcome.values - eta), np.ones((1, 1, n)), np.empty((0, n))
    if not isinstance(family, FamilyKernel):
        return (
            (outcome.values - eta) / shape[0],
            np.full((1, 1, n), 1.0 / shape[0]),
            np.empty((0, n)),
        )
    fields = family.fields_at(outcome.values, outcome.trials, eta, shape)
    return fields.score[0, :m], fields.weight[0, :m], -fields.weight[0, m:, 0]


def _with_rows(design: Design, new_codes: Sequence[Ints]) -> Design:
    """Return the design with further rows in its groupings.

    Those without a group get fillers that keep the nesting.
    """
    groupings = []
    above = np.zeros(new_codes[0].size, np.int64)
    for grouping, known in zip(design.groupings, new_codes, strict=True):
        fillers, places = np.unique(above[known < 0], return_inverse=True)
        codes = known.copy()
        codes[known < 0] = grouping.n_codes + places
        joined = np.concatenate([grouping.group_of_each_row(), codes.astype(np.uint32)])
        groupings.append(grouping.recoded(joined, grouping.n_codes + fillers.size))
        above = codes if design.nested else above
    nested = design.nested and all(inner.lies_within(outer) for outer, inner in pairwise(groupings))
    outcome = replace(design.outcome, values=np.empty(groupings[0].n_rows), trials=None)
    weights = design.weights
    if weights:
        if not nested:
            raise InputError(
                "With sampling weights, a fitted group must stay within its own higher group, but "
                "a new row puts it in another. Correct the row, or set `groups` to 'population'."
            )
        groups = {
            new.name: np.append(weights.groups[new.name], np.ones(new.n_codes - old.n_codes))
            for old, new in zip(design.groupings, groupings, strict=True)
        }
        weights = replace(weights, groups=groups)
    return replace(design, outcome=outcome, groupings=groupings, nested=nested, weights=weights)
