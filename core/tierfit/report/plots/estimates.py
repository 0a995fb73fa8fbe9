"""Estimates with their intervals, one a row."""

from collections.abc import Iterator, Sequence
from functools import partial

from tierfit.families import FAMILIES
from tierfit.report.plot_data import value_text
from tierfit.report.plots.marks import Interval, draw_intervals, page_title
from tierfit.report.plots.plot import Drawing
from tierfit.report.scales import quantity_name
from tierfit.result import FitResult
from tierfit.schemas.predictions import Figure, MarginalEffectsResult, MarginalMeansResult

_ROWS_A_PLOT = 25


def coefficients(result: FitResult) -> Iterator[Drawing]:
    """Yield plots of the coefficients with their intervals.

    Intercepts would dwarf the slopes, so they show only where there is nothing else.
    """
    slopes = [row for row in result.fixed if row.term.rpartition("/")[2] != "(Intercept)"]
    shown = slopes or result.fixed or result.thresholds
    rows = [Interval(row.term, row.estimate, row.lower, row.upper) for row in shown]
    scale = "" if FAMILIES[result.family].is_linear else f", {result.link} scale"
    title = f"Coefficients for {result.outcome}{'' if result.converged else ' (not converged)'}"
    yield from _pages(title, rows, f"Estimate{scale}", 0.95, zero=bool(slopes))


def marginal_effects(result: MarginalEffectsResult) -> Iterator[Drawing]:
    """Yield plots of the marginal effects with their intervals."""
    rows = [_row(effect.term, effect) for effect in result.effects]
    changed = "linear predictor" if result.scale == "link" else "expected outcome"
    if result.scale == "response" and any(effect.category for effect in result.effects):
        changed = "probability"
    axis = f"Change in {quantity_name(result) or changed}"
    yield from _pages("Marginal effects", rows, axis, result.confidence)


def marginal_means(result: MarginalMeansResult) -> Iterator[Drawing]:
    """Yield plots of each factor's marginal means with their intervals."""
    axis = "Linear predictor" if result.scale == "link" else "Adjusted mean"
    if quantity := quantity_name(result):
        axis = f"Adjusted {quantity}"
    for factor in dict.fromkeys(mean.factor for mean in result.means):
        rows = [_row(mean.level or "All", mean) for mean in result.means if mean.factor == factor]
        title = f"Marginal means by {factor}" if factor else "Marginal mean"
        yield from _pages(title, rows, axis, result.confidence, zero=False)


def _row(name: str, figure: Figure) -> Interval:
    label = ", ".join([name, *(f"{key} = {value_text(at)}" for key, at in figure.at.items())])
    if figure.category is not None:
        label += f" → {figure.category}"
    return Interval(label, figure.estimate, figure.lower, figure.upper)


def _pages(
    title: str, rows: Sequence[Interval], axis: str, confidence: float, *, zero: bool = True
) -> Iterator[Drawing]:
    rows = [row for row in rows if row.estimate is not None]
    level = f"{100 * confidence:g}%"
    for start in range(0, len(rows), _ROWS_A_PLOT):
        page = rows[start : start + _ROWS_A_PLOT]
        values = "; ".join(f"{row.label}: {value_text(row.estimate)}" for row in page[:6])
        more = f"; and {len(page) - 6} more" if len(page) > 6 else ""
        yield Drawing(
            page_title(title, start, len(page), len(rows)),
            f"Estimates as points, with {level} intervals as lines. {values}{more}.",
            partial(draw_intervals, rows=page, axis=f"{axis} ({level} interval)", zero=zero),
        )
