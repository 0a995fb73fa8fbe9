"""Checks of a fit."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tierfit.report.plots.marks import floats, label_points
from tierfit.report.plots.plot import Drawing
from tierfit.report.plots.style import BLUE, GREY, ORANGE, add_legend, label_axes, wrapped
from tierfit.schemas.diagnostics import InfluenceResult
from tierfit.schemas.plot_data import Pattern, ResidualPatternsResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RESIDUAL = "Standardised residual"
_MOST_INFLUENTIAL = 15


def residuals(result: ResidualPatternsResult) -> Iterator[Drawing]:
    """Yield a scatter plot of the rows' residuals, and one of each random effect's."""
    for pattern in result.patterns:
        yield Drawing(
            f"Residuals of {_whose(pattern)}",
            f"{_summary(pattern)} against: {pattern.against.lower()}. If the model is right, they "
            "scatter evenly about zero.",
            partial(_draw_residuals, pattern=pattern),
        )


def normal_probability(result: ResidualPatternsResult) -> Iterator[Drawing]:
    """Yield a normal Q-Q plot of the rows' residuals, and one of each random effect's."""
    for pattern in result.patterns:
        yield Drawing(
            f"Normal probability plot of {_whose(pattern)}",
            f"{_summary(pattern)} against normal quantiles. If the model is right, they follow "
            "the straight line.",
            partial(_draw_normal, pattern=pattern),
        )


def _whose(pattern: Pattern) -> str:
    return "the rows" if pattern.group is None else f"{pattern.term} by {pattern.group}"


def _summary(pattern: Pattern) -> str:
    low = pattern.normal.y[0]
    high = pattern.normal.y[-1]
    return f"{pattern.n:,} standardised residuals, from {low:z.1f} to {high:z.1f},"


def _draw_residuals(axes: "Axes", pattern: Pattern) -> None:
    points = pattern.scatter
    trend = pattern.trend
    shown = len(points.x)
    size, alpha = (3.5, 0.35) if shown > 300 else (5, 0.7)
    axes.axhline(0, color=GREY, linewidth=1)
    [dots] = axes.plot(points.x, points.y, "o", color=BLUE, ms=size, alpha=alpha, mew=0)
    label_axes(axes, pattern.against, _RESIDUAL)
    if len(trend.x) > 2:
        [line] = axes.plot(trend.x, trend.y, color=ORANGE, linewidth=2)
        which = f"{shown:,} of {pattern.n:,}" if shown < pattern.n else f"All {shown:,}"
        add_legend(axes, [(dots, which), (line, "Local mean of all")])
    label_points(axes, [(outlier.label, outlier.x, outlier.y) for outlier in pattern.outliers])


def _draw_normal(axes: "Axes", pattern: Pattern) -> None:
    points = pattern.normal
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
    axes.plot(points.x, points.y, "o", color=BLUE, markersize=4, alpha=0.7, markeredgewidth=0)
    label_axes(axes, "Normal quantile", _RESIDUAL)


def influence(result: InfluenceResult) -> Iterator[Drawing]:
    """Yield a bar chart of the largest Cook's distances, if any is known."""
    distances = floats(result.cooks_distance)
    order = np.argsort(-distances)[: min(_MOST_INFLUENTIAL, np.isfinite(distances).sum())]
    if bars := {result.labels[k]: distances[k] for k in order}:
        yield Drawing(
            f"Most influential groups of {result.group}",
            f"Cook's distances of {len(bars)} of {distances.size:,} groups, as bars. The largest "
            f"is {distances[order[0]]:.3g}, for {result.labels[order[0]]}.",
            partial(_draw_bars, bars=bars),
        )


def _draw_bars(axes: "Axes", bars: dict[str, float]) -> None:
    axes.barh(range(len(bars)), list(bars.values()), 0.6, color=BLUE)
    label_axes(axes, "Cook's distance", "")
    axes.locator_params(axis="x", nbins=4)
    axes.set_yticks(range(len(bars)), [wrapped(label, 22, 1) for label in bars])
    axes.invert_yaxis()
    axes.grid(False, axis="y")
