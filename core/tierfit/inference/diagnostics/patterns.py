"""Residuals at each level, reduced to what a plot can show."""

from collections.abc import Callable

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.effects import linear_predictor
from tierfit.inference.diagnostics.residuals import quantile_residuals, standardised_modes
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.surface import convergence_notes
from tierfit.inference.rounding import without_noise
from tierfit.inference.weighted import effect_notes
from tierfit.model.derived.coefficient_names import by_category
from tierfit.result import Note
from tierfit.schemas.plot_data import (
    Outlier,
    Pattern,
    Points,
    ResidualPatternsRequest,
    ResidualPatternsResult,
)

_SCATTERED = 1500
_EXTREMES = 25
_QUANTILES = 300
_BINS = 15
_OUTLYING = 2.5

_NO_VARIANCE = Note(
    code="no_variance", message="A random effect whose variance is zero has no residuals to show."
)


def residual_patterns(fitted: Fitted, request: ResidualPatternsRequest) -> ResidualPatternsResult:
    """Return the points of the residual plots, for the rows and for each random effect."""
    design = fitted.design
    parameters = Parameters(fitted)
    eta = linear_predictor(design, fitted.estimates, parameters.effects)
    against = "Fitted value"
    fixed = "Mean fixed prediction"
    if not design.family.is_linear:
        against += f" ({fitted.result.link} scale)"
        fixed += f" ({fitted.result.link} scale)"

    def row_label(index: int) -> str:
        return f"row {(index if design.rows is None else design.rows[index]) + 1}"

    residuals = quantile_residuals(parameters, eta, request.seed)
    weights = design.population
    seed = request.seed
    values = without_noise(eta.mean(axis=0), parameters.unit)
    patterns = [_pattern(None, None, against, values, residuals, weights, row_label, seed)]
    predicted = linear_predictor(design, fitted.estimates).mean(axis=0)
    for level, grouping in enumerate(design.groupings):
        real = slice(grouping.n_groups)
        labels = grouping.labels()
        x = grouping.means(predicted, weights)[real]
        axis = fixed
        x = without_noise(x, parameters.unit)
        counts = design.weights.groups[grouping.name] if design.weights else None
        if np.ptp(x) <= 1e-9 * np.abs(x).max():
            x = np.arange(1.0, x.size + 1)
            axis = "Group number"
        terms = by_category(design, grouping.columns.names)
        modes = standardised_modes(fitted, level, parameters.effects[level])
        patterns += [
            _pattern(grouping.name, term, axis, x, y[real], counts, labels.__getitem__, seed)
            for term, y in zip(terms, modes, strict=True)
        ]
    shown = [pattern for pattern in patterns if pattern]
    notes = convergence_notes(fitted)
    if len(shown) < len(patterns):
        notes.append(_NO_VARIANCE)
    return ResidualPatternsResult(patterns=shown, notes=notes + effect_notes(design))


def _pattern(
    group: str | None,
    term: str | None,
    against: str,
    x: Floats,
    y: Floats,
    weights: Floats | None,
    label: Callable[[int], str],
    seed: int,
) -> Pattern | None:
    known = (np.isfinite(x) & np.isfinite(y)).nonzero()[0]
    n = known.size
    if not n:
        return None
    x = x[known]
    y = without_noise(y[known], 1.0)
    order = y.argsort()
    weights = np.ones(n) if weights is None else weights[known]
    positions = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    tails = np.unique(np.r_[: min(n, _EXTREMES), max(0, n - _EXTREMES) : n])
    sample = np.random.default_rng(seed).choice(n, min(n, _SCATTERED), replace=False)
    scattered = np.union1d(sample, order[tails])
    # Evenly spaced along the normal axis, so that the tails keep their shape.
    reach = special.ndtri(0.5 / n)
    spaced = n * special.ndtr(np.linspace(reach, -reach, _QUANTILES))
    ranks = np.arange(n) if n <= _QUANTILES else np.union1d(spaced.astype(np.intp), tails)
    # Cut by value: ties split by position would show the order of the rows as a trend.
    edges = np.quantile(x, np.linspace(0, 1, min(_BINS, n // 100) + 1)[1:-1])
    bins = np.searchsorted(edges, x)
    counts = np.bincount(bins, weights)
    means = [np.bincount(bins, v * weights)[counts > 0] / counts[counts > 0] for v in (x, y)]
    trend = without_noise(means[0], np.ptp(x)), without_noise(means[1], 1.0)
    largest = sorted(order[tails].tolist(), key=lambda k: -abs(y[k]))[:3]
    return Pattern(
        group=group,
        term=term,
        n=n,
        against=against,
        scatter=_points(x[scattered], y[scattered]),
        trend=_points(*trend),
        normal=_points(without_noise(special.ndtri(positions[ranks]), 1.0), y[order[ranks]]),
        outliers=[
            Outlier(label=label(known[k]), x=x[k], y=y[k]) for k in largest if abs(y[k]) > _OUTLYING
        ],
    )


def _points(x: Floats, y: Floats) -> Points:
    return Points(x=x.tolist(), y=y.tolist())
