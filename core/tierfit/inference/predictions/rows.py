"""Predictions for the rows of a table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.families import Support
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.figures import WITH_LIMITS, as_column, in_outcome_units
from tierfit.inference.predictions.outcome_limits import (
    count_quantiles,
    positive_quantiles,
    shape_at,
)
from tierfit.inference.predictions.posterior import Posterior, in_rows
from tierfit.inference.predictions.raised_variances import raised_entries
from tierfit.inference.predictions.row_spreads import new_row_inverse_dispersions, new_row_variances
from tierfit.inference.predictions.surface import Estimated, Surface, critical_values
from tierfit.inference.weighted import effect_notes
from tierfit.model.derived.new_rows import BLANK, NEW, Rows, fitted_rows, read_new_rows
from tierfit.result import Note
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import Predicted, PredictionsRequest, PredictionsResult


def predictions(
    fitted: Fitted, request: PredictionsRequest, table: pd.DataFrame | None = None
) -> PredictionsResult:
    """Return each row's expected outcome, with its standard error and interval.

    The rows are those of `table` or of the request, or else those of the fitted table.
    """
    if request.rows is not None:
        if table is not None:
            raise InputError("Give the new rows once: as a table, or in the request.")
        # As objects, long ids keep every digit beside a missing one.
        table = pd.DataFrame(request.rows, dtype=object)
    _check_interval(fitted, request, new=table is not None)
    with serial_blas, np.errstate(all="ignore"):
        surface = Surface(fitted, request.scale, request.groups)
        if table is None:
            rows = fitted_rows(surface.coding)
        else:
            rows = read_new_rows(surface.coding, table, with_groups=request.groups == "own")
        n_table = len(fitted.table if table is None else table)
        figures = np.full((4, n_table, len(surface.categories)), np.nan)
        predictor = _Predictor(surface, request, rows, table)
        for run, matrix in predictor.coded():
            figures[:, rows.positions[run]] = predictor.figures(run, matrix)
    return PredictionsResult(
        **request.model_dump(include={"confidence", "scale", "groups", "interval"}),
        outcome=surface.outcome.scale,
        predicted=[
            Predicted(
                category=category,
                **dict(zip(WITH_LIMITS, map(as_column, columns), strict=True)),
            )
            for category, columns in zip(
                surface.categories, figures.transpose(2, 0, 1), strict=True
            )
        ],
        notes=predictor.notes(figures),
    )


def _check_interval(fitted: Fitted, request: PredictionsRequest, *, new: bool) -> None:
    family = fitted.design.family
    outcome = fitted.design.outcome
    if request.interval != "prediction":
        return
    if request.trials and not family.takes_trials:
        raise InputError(f"`trials` needs the binomial family, not {family.name}.")
    if request.scale == "link" and not family.is_linear:
        raise InputError("A further observation has an interval only on the response scale.")
    if family.takes_trials and not request.trials and (new or outcome.trials is None):
        raise InputError("A prediction interval for a number of successes needs `trials`.")
    if family.is_polytomous:
        raise InputError("Categories have no prediction interval: their probabilities say all.")


class _Predictor:
    """Predicts the rows run by run, and remembers why some have no prediction."""

    def __init__(
        self, surface: Surface, request: PredictionsRequest, rows: Rows, table: pd.DataFrame | None
    ) -> None:
        self._surface = surface
        self._request = request
        self._rows = rows
        self._design = design = surface.fitted.design
        self._own = request.groups == "own" and bool(design.groupings and rows.positions.size)
        self._blank, self._not_estimable = np.zeros((2, rows.positions.size), np.bool_)
        self._checked = table is not None or bool(surface.fitted.estimates.unbounded)
        self._noise = self._row_variances(table) if request.interval == "prediction" else None
        if self._noise is not None:
            self._blank |= ~np.isfinite(self._noise)
        self._shape = surface.parameters.shape
        if request.interval == "prediction" and table is not None and self._shape.ndim > 1:
            self._shape = new_row_inverse_dispersions(surface.fitted, table)[None, rows.positions]
            self._blank |= np.isnan(self._shape[0])
        self._raised: Floats | None = None
        if not self._own:
            return
        # Whitened rows are not those that are predicted, so the fitted rows join as new ones.
        if table is not None or surface.parameters.noise:
            pieces = []
            for _, matrix in self.coded():
                pieces.append([z.copy() for z in surface.coding.split(matrix)[1]])
            new_z = [np.hstack(level) for level in zip(*pieces, strict=True)]
            posterior = Posterior(surface.parameters, new_z, rows.groups)
        else:
            posterior = Posterior(surface.parameters)
        self._modes = posterior.modes
        self._mode_jacobians = posterior.mode_jacobians()
        self._variances = posterior.variances()[-rows.positions.size :]
        self._raised = raised_entries(surface.parameters, posterior.z, posterior.weights)
        if self._raised is not None:
            self._mode_moves = posterior.assume(self._raised)
            self._raised_variances = posterior.variances()[-rows.positions.size :]

    def _row_variances(self, table: pd.DataFrame | None) -> Floats | None:
        """Return each row's level-1 residual variance, or None if the model is not linear."""
        fitted = self._surface.fitted
        positions = self._rows.positions
        variance = fitted.estimates.residual_variance
        if variance is None:
            return None
        noise = self._surface.parameters.noise if self._design.has_unequal_variances else None
        if not noise:
            return np.full(positions.size, variance)
        if table is None:
            return noise.variances
        return new_row_variances(fitted, table)[positions]

    def coded(self) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of rows, each with its matrix from `Coding.code`."""
        rows = self._rows
        for run in self._surface.runs(rows.positions.size):
            inputs = {name: values[run] for name, values in rows.inputs.items()}
            yield run, self._surface.coding.code(inputs, run.stop - run.start, rows.positions[run])

    def figures(self, run: slice, matrix: Floats) -> Floats:
        """Return estimates, standard errors and both limits, with shape (4, n, R)."""
        surface = self._surface
        request = self._request
        x, z, _ = surface.coding.split(matrix)
        link = surface.link(matrix)
        further = request.interval == "prediction"
        n, m = link.values.shape
        df = surface.df(link.gradient).min(axis=1, keepdims=True)
        if surface.parameters.n_thresholds and not surface.linear:
            df = np.minimum(df, surface.df(np.eye(1, link.gradient.shape[2])))
        known = unknown = np.zeros((n, m, m))
        unseen = [np.full(n, further and request.groups == "population")] * len(z)
        if self._own:
            self._add_groups(link, z, run)
            known = self._variances[run]
            unseen = [codes[run] == NEW for codes in self._rows.groups]
        new_z = []
        if any(flags.any() for flags in unseen):
            new_z = [columns * flags for columns, flags in zip(z, unseen, strict=True)]
            unknown = surface.parameters.group_covariance(new_z)
            for grouping, flags in zip(self._design.groupings, unseen, strict=True):
                df[flags] = np.minimum(df[flags], grouping.n_groups_with_effects - 1)

        estimated, jacobian = surface.respond(link, z)
        values = estimated.values
        between = surface.variances(estimated.gradient)
        se = np.sqrt(between + (_along(jacobian, known + unknown) if self._own else 0.0))
        if self._raised is not None:
            known = self._raised_errors(z, run)
            unknown = surface.parameters.group_covariance(new_z, self._raised) if new_z else unknown
        within = _along(jacobian, known)
        beyond = _along(jacobian, unknown)
        if not further:
            lower, upper = surface.limits(values, self._margins(between + beyond, within, df))
        elif self._noise is not None:
            lower, upper = surface.limits(
                values, self._margins(between + beyond, within + self._noise[run, None], df)
            )
        else:
            margins = self._margins(
                surface.variances(link.gradient) + unknown[:, 0], known[:, 0], df
            )
            lower, upper = self._outcome_limits(link.values[:, 0], margins[:, 0], run)
        if self._checked:
            self._not_estimable[run] = ~surface.estimability.check(x)
        figures = np.array([values, se, lower, upper])
        figures[:, self._blank[run] | self._not_estimable[run]] = np.nan
        return in_outcome_units(surface, figures)

    def _add_groups(self, link: Estimated, z: list[Floats], run: slice) -> None:
        for g, columns in enumerate(z):
            codes = self._rows.groups[g][run]
            link.values[:] += in_rows(self._modes[g], columns, codes)
            # The modes make up for much of an error in the coefficients.
            link.gradient[:] += in_rows(self._mode_jacobians[g], columns, codes)
            self._blank[run] |= (codes == BLANK) & columns.any(axis=0)

    def _raised_errors(self, z: list[Floats], run: slice) -> Floats:
        """Return the fitted Zb's mean squared error, if the raised variances are the true ones."""
        levels = zip(self._mode_moves, z, self._rows.groups, strict=True)
        bias = np.sum([in_rows(moves, columns, codes[run]) for moves, columns, codes in levels], 0)
        errors: Floats = self._raised_variances[run] + bias[:, :, None] * bias[:, None]
        return errors

    def _margins(self, between: Floats, within: Floats, df: Floats) -> Floats:
        """Return the intervals' half widths, with Satterthwaite's df for the sum of two variances.

        `between` has `df` degrees of freedom, and `within` has the residual ones.
        """
        estimates = self._surface.fitted.estimates
        sensitivity = estimates.sensitivity
        total = between + within
        share = np.where(total > 0.0, between / total, 0.0)
        rest = (1.0 - share) ** 2 / sensitivity.residual_df if sensitivity else 0.0
        pooled = 1.0 / (share**2 / df + rest)
        if estimates.named_df == "none":
            pooled = np.full_like(pooled, np.inf)
        return critical_values(pooled, self._request.confidence) * np.sqrt(total)

    def _outcome_limits(self, eta: Floats, margins: Floats, run: slice) -> Floats:
        request = self._request
        trials = self._design.outcome.trials
        if request.trials:
            trials = np.full(eta.size, float(request.trials))
        elif trials is not None:
            trials = trials[run]
        distribution = self._surface.parameters.distribution
        tail = (1.0 - request.confidence) / 2
        # A normal η with the same limits as the t interval.
        sd = margins / -special.ndtri(tail)
        usable = np.isfinite(margins + eta) & ~self._blank[run]
        shape = shape_at(shape_at(self._shape, run), usable)
        limits = np.full((2, eta.size, 1), np.nan)
        for out, share in zip(limits, (tail, 1.0 - tail), strict=True):
            if self._design.family.support is Support.POSITIVE:
                out[usable, 0] = positive_quantiles(
                    distribution, shape, eta[usable], sd[usable], share
                )
                continue
            sizes = None if trials is None else trials[usable]
            counts = count_quantiles(distribution, shape, eta[usable], sd[usable], sizes, share)
            out[usable, 0] = counts if sizes is None else counts / sizes
        return limits

    def notes(self, figures: Floats) -> list[Note]:
        rows = self._rows
        n_table = figures.shape[1]
        notes = [*rows.notes, *self._surface.notes(_which(rows.positions[self._not_estimable]))]
        if self._own:
            notes += effect_notes(self._design)
        for grouping, codes in zip(self._design.groupings, rows.groups, strict=False):
            new = rows.positions[codes == NEW]
            if new.size:
                message = (
                    f"{_which(new)} have a '{grouping.name}' that was not fitted. Its effect is "
                    "taken as zero, and the variance between groups is in the interval."
                )
                notes.append(Note(code="new_group", message=message))
        absent = np.ones(n_table, np.bool_)
        absent[rows.positions[~self._blank]] = False
        if absent.any():
            message = (
                f"{_which(absent.nonzero()[0])} lack a value that is needed, and are left empty."
            )
            notes.append(Note(code="missing_values", message=message))
        if (np.isfinite(figures[0]) & np.isnan(figures[3])).any():
            message = "There are too few groups for some intervals: no degrees of freedom are left."
            notes.append(Note(code="no_df", message=message))
        return notes


def _along(jacobian: Floats, covariances: Floats) -> Floats:
    """Return the variances, (n, R), of figures with this Jacobian in η, (n, R, M)."""
    variances: Floats = np.einsum("nra,nab,nrb->nr", jacobian, covariances, jacobian)
    return variances


def _which(positions: Ints) -> str:
    """Name some rows as the user counts them, for the start of a sentence."""
    shown = ", ".join(str(position + 1) for position in positions[:5].tolist())
    if positions.size > 5:
        shown += f", … {positions.size:,} in all"
    return f"Some rows ({shown})"
