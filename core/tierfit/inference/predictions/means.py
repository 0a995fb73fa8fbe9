"""Marginal means and their contrasts."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import with_requested_errors
from tierfit.inference.predictions.adjustments import adjusted
from tierfit.inference.predictions.comparisons import Comparisons
from tierfit.inference.predictions.figures import figure_notes, figures_of
from tierfit.inference.predictions.grid import Grid
from tierfit.inference.predictions.mean_tables import mean_tables
from tierfit.inference.predictions.ratio_scales import RatioScale, ratio_scale
from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import (
    Contrast,
    MarginalMean,
    MarginalMeansRequest,
    MarginalMeansResult,
)

# The relative noise in a gradient that was taken through a link by differences.
_DIFFERENCING = 1e-8


def marginal_means(fitted: Fitted, request: MarginalMeansRequest) -> MarginalMeansResult:
    """Return the estimated marginal means of each factor's categories, and their contrasts."""
    with serial_blas, np.errstate(all="ignore"):
        fitted, notes = with_requested_errors(fitted, request)
        surface = Surface(fitted, request.scale, request.groups)
        grid = Grid(surface.coding)
        tables = mean_tables(grid, request)
        of_ratios = ratio_scale(surface, request)
        means = []
        contrasts = []
        ratios = []
        for table in tables:
            comparisons = Comparisons(table, request, grid.nested)
            matrix = grid.code(table.settings)
            estimated = surface.at(matrix)
            labels = table.labels()
            figures = figures_of(surface, estimated, labels, request.confidence, kind="level")
            means += [MarginalMean(**figure) for figure in figures]
            if comparisons:
                contrasts += _differences(surface, request, comparisons, matrix, estimated)
            if comparisons and of_ratios:
                own = estimated if of_ratios.surface is surface else of_ratios.surface.at(matrix)
                ratios += _ratios(of_ratios, request, comparisons, matrix, own)
    # What one of several tables compares, the others average over.
    chosen = set.intersection(*(set(table.settings.inputs) for table in tables))
    return MarginalMeansResult(
        **request.model_dump(
            include={"confidence", "scale", "groups", "adjustment", "interaction"}
        ),
        **grid.describe(chosen),
        outcome=surface.outcome.scale,
        errors=fitted.result.errors,
        df=fitted.result.df,
        means=means,
        contrasts=contrasts,
        ratios=ratios,
        ratio_kind=of_ratios.kind if of_ratios and ratios else None,
        notes=notes + figure_notes(surface, [*means, *contrasts]),
    )


def _differences(
    surface: Surface,
    request: MarginalMeansRequest,
    comparisons: Comparisons,
    matrix: Floats,
    means: Estimated,
) -> list[Contrast]:
    if surface.linear and surface.transformation.is_linear:
        unchecked = surface.turn_back(surface.link(matrix))
        differences = _linear_contrasts(surface, comparisons, matrix, unchecked)
    else:
        differences = Estimated(*map(comparisons.of, surface.turn_back(means)))
    return _tested(surface, request, comparisons, differences, as_ratios=False)


def _ratios(
    scale: RatioScale,
    request: MarginalMeansRequest,
    comparisons: Comparisons,
    matrix: Floats,
    means: Estimated,
) -> list[Contrast]:
    surface = scale.surface
    if surface.linear:
        unchecked = scale.logarithms(surface.link(matrix))
        differences = _linear_contrasts(surface, comparisons, matrix, unchecked)
    else:
        values, gradient = scale.logarithms(means)
        differences = Estimated(comparisons.of(values), comparisons.of(gradient, _DIFFERENCING))
    return _tested(surface, request, comparisons, differences, as_ratios=True)


def _linear_contrasts(
    surface: Surface, comparisons: Comparisons, matrix: Floats, means: Estimated
) -> Estimated:
    """Return contrasts of means that are linear in β. These can be estimable where no mean is."""
    added, subtracted = comparisons.sides(surface.coding.split(matrix)[0].T)
    values = comparisons.of(means.values)
    values[~surface.estimability.check(added.T, subtracted.T)] = np.nan
    return Estimated(values, comparisons.of(means.gradient))


def _tested(
    surface: Surface,
    request: MarginalMeansRequest,
    comparisons: Comparisons,
    differences: Estimated,
    *,
    as_ratios: bool,
) -> list[Contrast]:
    labels = comparisons.labels("/" if as_ratios else "−")
    figures = figures_of(
        surface,
        differences,
        labels,
        request.confidence,
        kind="ratio" if as_ratios else "difference",
    )
    # As the figures are, its rows are ordered by contrast and then by category.
    gradient = differences.gradient.reshape(-1, differences.gradient.shape[-1])
    return adjusted(
        [Contrast(**figure, p_adjusted=None) for figure in figures],
        request.adjustment,
        request.confidence,
        as_ratios=as_ratios,
        covariance_of=lambda rows: gradient[rows] @ surface.covariance @ gradient[rows].T,
    )
