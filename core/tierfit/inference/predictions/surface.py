"""The expected outcome at coded rows, with its gradient in the parameters for the delta method."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from tierfit.arrays import Floats
from tierfit.families import FAMILIES
from tierfit.families.kernels.links import CDFS, QUANTILES
from tierfit.inference.df.choice import least_df
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import combination_df, row_variances
from tierfit.inference.predictions.estimability import Estimability
from tierfit.inference.predictions.interpolation import interpolated
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.population import population_nodes, square_roots
from tierfit.inference.predictions.transformation import Transformation, read_outcome
from tierfit.model.derived.recoding import Coding
from tierfit.model.partitions import one_row_each
from tierfit.result import Note
from tierfit.runtime import checkpoint
from tierfit.schemas.predictions import Scale

_STEP = 1e-6
_CELLS_AT_ONCE = 2**20
_NODES_AT_ONCE = 2**16

_NOT_CONVERGED = Note(
    code="not_converged", message="The fit did not converge, so these figures are unsafe too."
)


class Estimated(NamedTuple):
    """Values of shape (n, R), NaN where not estimable, and their gradient, (n, R, n_parameters)."""

    values: Floats
    gradient: Floats

    def minus(self, other: "Estimated", divisor: Floats | float = 1.0) -> "Estimated":
        """Return (self − other) / divisor, where the divisor is one number or one for each row."""
        by_row = np.reshape(divisor, (-1, 1))
        change = (self.gradient - other.gradient) / by_row[..., None]
        return Estimated((self.values - other.values) / by_row, change)


class Surface:
    """The expected outcome as a function of coded rows.

    A row has R figures, one for each of `categories`. Gradients are in the coefficients and, where
    the groups are averaged over, in Λ as well. A linear model's figures are on the scale of its
    formula's left side, until `turn_back`.
    """

    def __init__(self, fitted: Fitted, scale: Scale, groups: str) -> None:
        self.fitted = fitted
        design = fitted.design
        self.coding = Coding(fitted.table, design)
        self.parameters = Parameters(fitted)
        self.estimability = Estimability(fitted)
        self.linear = scale == "link" or design.family.is_linear
        self.outcome = read_outcome(self.coding)
        self.transformation = Transformation() if scale == "link" else self.outcome.transformation
        self._is_out_of_range = False
        self._averaged = groups == "population" and bool(design.groupings) and not self.linear
        self.categories: Sequence[str | None] = [None]
        if design.family.has_predictor_per_category or (
            self.parameters.n_thresholds and not self.linear
        ):
            categories = design.outcome.categories or ()
            # The reference category has no linear predictor.
            self.categories = categories[1:] if self.linear else categories

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of the parameters that the gradients are in."""
        return self.parameters.joint_covariance if self._averaged else self.parameters.covariance

    def runs(self, n_rows: int) -> list[slice]:
        """Return runs of rows whose gradients fit in little memory."""
        size = max(16, _CELLS_AT_ONCE // (len(self.categories) * len(self.covariance)))
        return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]

    def link(self, matrix: Floats) -> Estimated:
        """Return η without random effects, (n, M), and its gradient, at rows from `Coding.code`."""
        checkpoint()
        parameters = self.parameters
        x, _, offset = self.coding.split(matrix)
        x = x[parameters.columns].T
        m, p = parameters.slopes.shape
        gradient = np.zeros((len(x), m, len(parameters.covariance)))
        for k in range(m):
            first = parameters.n_thresholds + k * p
            gradient[:, k, first : first + p] = x
        return Estimated(x @ parameters.slopes.T + offset[:, None], gradient)

    def at(self, matrix: Floats, *, checked: bool = True) -> Estimated:
        """Return the expected outcome at coded rows.

        If `checked`, it is NaN where not estimable.
        """
        x, z, _ = self.coding.split(matrix)
        estimated = self.respond(self.link(matrix), z)[0]
        if checked:
            estimated.values[~self.estimability.check(x)] = np.nan
        return estimated

    def turn_back(self, estimated: Estimated) -> Estimated:
        """Return figures from `at` on the scale that was asked for."""
        if not self.transformation.steps:
            return estimated
        self.check_range(estimated.values)
        values, derivatives = self.transformation.inverse(estimated.values)
        return Estimated(values, estimated.gradient * derivatives[..., None])

    def to_model_scale(self, estimated: Estimated) -> Estimated:
        """Undo `turn_back`."""
        values = self.transformation.forward(estimated.values)
        derivatives = self.transformation.inverse(values)[1]
        return Estimated(values, estimated.gradient / derivatives[..., None])

    def check_range(self, values: Floats) -> None:
        """Remember for `notes` whether the transformed outcome can never take some value."""
        if self.transformation.steps:
            derivatives = self.transformation.inverse(values[np.isfinite(values)])[1]
            self._is_out_of_range |= not (np.isfinite(derivatives).all() and derivatives.all())

    def respond(self, link: Estimated, z: Sequence[Floats]) -> tuple[Estimated, Floats]:
        """Return the expected outcome at η, and its Jacobian in η, of shape (n, R, M)."""
        n, m = link.values.shape
        if self.linear:
            return link, np.broadcast_to(np.eye(m), (n, m, m))
        parameters = self.parameters
        roots = np.zeros((n, m, m))
        nodes = np.zeros((m, 1))
        weights = np.ones(1)
        if self._averaged:
            covariance = parameters.group_covariance(z, parameters.entries)
            roots = square_roots(covariance)
            (nodes, weights) = population_nodes(covariance)
        keys = np.hstack([link.values, roots.reshape(n, -1)])
        count = len(self.categories)
        integrate = partial(self._integrate_rows, nodes=nodes, weights=weights)
        figures = interpolated(integrate, keys, count) if self._averaged else integrate(keys)
        if figures is None:
            # Rows that are alike, as with categorical predictors, share an integral.
            frame = pd.DataFrame(keys)
            alike = frame.groupby(list(frame), sort=False, dropna=False).ngroup().to_numpy()
            figures = integrate(keys[one_row_each(alike, alike.max() + 1)]).take(alike, axis=0)
        values, jacobian, in_roots, in_thresholds = np.split(
            figures, count * np.cumsum([1, m, m * m]), axis=1
        )
        jacobian = jacobian.reshape(n, count, m)
        in_roots = in_roots.reshape(n, count, m, m)
        in_thresholds = in_thresholds.reshape(n, count, parameters.n_thresholds)
        if parameters.n_thresholds:
            # Moving η with all thresholds changes nothing. Far from zero that must hold exactly.
            in_thresholds[..., 0] -= in_thresholds.sum(axis=2) + jacobian[..., 0]
        gradient = np.zeros((*values.shape, len(self.covariance)))
        gradient[..., : link.gradient.shape[2]] = jacobian @ link.gradient
        gradient[..., : parameters.n_thresholds] += in_thresholds
        if self._averaged:
            # Forward differences in each entry of Λ, whose columns follow the coefficients'.
            steps = _STEP * np.eye(parameters.entries.size)
            for k, step in enumerate(steps, link.gradient.shape[2]):
                moved = square_roots(parameters.group_covariance(z, parameters.entries + step))
                gradient[..., k] = np.einsum("nrab,nab->nr", in_roots, moved - roots) / _STEP
        return Estimated(values, gradient), jacobian

    def _integrate_rows(self, keys: Floats, nodes: Floats, weights: Floats) -> Floats:
        """`_integrate`, with its arguments and its results each side by side in one matrix."""
        m = len(nodes)
        size = max(1, _NODES_AT_ONCE // weights.size)
        pieces = []
        for run in np.split(keys, range(size, len(keys), size)):
            parts = self._integrate(run[:, :m], run[:, m:].reshape(-1, m, m), nodes, weights)
            pieces.append(np.hstack([part.reshape(len(run), -1) for part in parts]))
        return np.concatenate(pieces)

    def _integrate(
        self, eta: Floats, roots: Floats, nodes: Floats, weights: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the means over η + root · node, and their derivatives by forward differences.

        The shapes are (n, R) for the means, and for the derivatives (n, R, M) in η, (n, R, M, M) in
        the root and (n, R, n_thresholds) in the thresholds.
        """
        checkpoint()
        mean = self.parameters.distribution.mean
        shape = self.parameters.shape
        if self.parameters.n_thresholds:
            eta = eta - shape[0]
            shape = shape - shape[0]
        points = eta.T[..., None] + roots.swapaxes(0, 1) @ nodes
        values = mean(points, shape)
        moments = np.concatenate([weights[None], weights * nodes]).T / _STEP
        steps = _STEP * np.eye(len(nodes))[..., None, None]
        derivatives = np.array([(mean(points + step, shape) - values) @ moments for step in steps])
        derivatives = derivatives.transpose(2, 1, 0, 3)
        thresholds = np.arange(self.parameters.n_thresholds)
        in_thresholds = np.zeros((len(eta), len(values), thresholds.size))
        # A threshold touches only the two categories beside it, so every other one moves at once.
        for first in thresholds[:2]:
            moved = mean(points, shape + _STEP * (thresholds % 2 == first))
            change = ((moved - values) @ moments[:, 0]).T
            chosen = thresholds[first::2]
            in_thresholds[:, chosen, chosen] = change[:, chosen]
            in_thresholds[:, chosen + 1, chosen] = change[:, chosen + 1]
        return (values @ weights).T, derivatives[..., 0], derivatives[..., 1:], in_thresholds

    def variances(self, gradient: Floats) -> Floats:
        """Return the delta method's variance for each gradient, which lies along the last axis."""
        size = gradient.shape[-1]
        variances = row_variances(gradient.reshape(-1, size), self.covariance[:size, :size])
        return np.maximum(variances, 0.0).reshape(gradient.shape[:-1])

    def df(self, gradient: Floats) -> Floats:
        """Return the degrees of freedom for each gradient, which lies along the last axis.

        They are infinite where z is used or the figure is a constant, and NaN where there is no
        test.
        """
        size = len(self.parameters.covariance)
        weights = gradient[..., :size].reshape(-1, size)
        df = np.full(len(weights), np.inf)
        varies = weights.any(axis=1)
        if varies.any():
            df[varies] = combination_df(self.fitted, weights[varies])
        df[df < least_df(self.fitted.design, self.fitted.estimates)] = np.nan
        return df.reshape(gradient.shape[:-1])

    def limits(self, values: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """Return values ± margins, on a scale that keeps probabilities and counts in range."""
        if self.linear:
            return values - margins, values + margins
        spec = self.fitted.design.spec
        if spec.chosen_link == "log":
            factor = np.exp(np.minimum(margins / np.maximum(values, 1e-300), 300.0))
            return values / factor, values * factor
        link = spec.chosen_link if FAMILIES[spec.family].takes_trials else "logit"
        cdf = CDFS[link]
        centre = QUANTILES[link](np.clip(values, 1e-300, 1.0 - 1e-16))
        density = (cdf(centre + 1e-4) - cdf(centre - 1e-4)) / 2e-4
        half = margins / np.maximum(density, 1e-300)
        return np.minimum(cdf(centre - half), values), np.maximum(cdf(centre + half), values)

    def notes(self, what: str) -> list[Note]:
        """Return notes on the figures that have been computed so far, which they call `what`."""
        notes = convergence_notes(self.fitted) + self.estimability.notes(what)
        if self._is_out_of_range:
            scale = self.outcome.scale
            message = (
                f"Some estimates or limits lie beyond the values that {scale.modelled} can take. "
                f"They are put at the end of the range of {scale.response}, or left empty where "
                "that is infinite. The link scale has them all."
            )
            notes.append(Note(code="out_of_range", message=message))
        return notes


def critical_values(df: Floats, confidence: float) -> Floats:
    """Return the two-sided critical values of t, with the shape of `df`, and NaN for NaN.

    The quantile is slow, so the df are cut to seven digits and each is looked up once.
    """
    distinct, places = np.unique(df.astype(np.float32), return_inverse=True)
    quantiles = special.stdtrit(distinct.astype(np.float64), 0.5 + confidence / 2)
    return quantiles[places].reshape(df.shape)


def convergence_notes(fitted: Fitted) -> list[Note]:
    """Return a warning if the fit did not converge, and otherwise no note."""
    return [] if fitted.estimates.converged else [_NOT_CONVERGED]
