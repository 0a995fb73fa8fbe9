"""Estimates with their intervals, one a row."""

from collections.abc import Iterator, Sequence
from functools import partial

from tierfit.families import FAMILIES
from tierfit.report.plot_data import value_text
from tierfit.report.plots.marks import Interval, draw_intervals
from tierfit.report.plots.plot import Drawing
from tierfit.report.scales import quantity_name
from tierfit.result import FitResult
from tierfit.schemas.predictions import Figure, MarginalEffectsResult, MarginalMeansResult

_ROWS_A_PLOT = 25


def coefficients(result: FitResult) -> Iterator[Drawing]:
    """Intercepts would dwarf the slopes, so they show only where there is nothing else."""
    slopes = [each for each in result.fixed if each.term.rpartition("/")[2] != "(Intercept)"]
    shown = slopes or result.fixed or result.thresholds
    rows = [Interval(each.term, each.estimate, each.lower, each.upper) for each in shown]
    scale = "" if FAMILIES[result.family].is_linear else f", {result.link} scale"
    title = f"Coefficients for {result.outcome}{'' if result.converged else ' (not converged)'}"
    yield from _pages(title, rows, f"Estimate{scale}", 0.95, zero=bool(slopes))


def marginal_effects(result: MarginalEffectsResult) -> Iterator[Drawing]:
    rows = [_row(each.term, each) for each in result.effects]
    changed = "linear predictor" if result.scale == "link" else "expected outcome"
    if result.scale == "response" and any(each.category for each in result.effects):
        changed = "probability"
    axis = f"Change in {quantity_name(result) or changed}"
    yield from _pages("Marginal effects", rows, axis, result.confidence)


def marginal_means(result: MarginalMeansResult) -> Iterator[Drawing]:
    axis = "Linear predictor" if result.scale == "link" else "Adjusted mean"
    if quantity := quantity_name(result):
        axis = f"Adjusted {quantity}"
    for factor in dict.fromkeys(each.factor for each in result.means):
        rows = [_row(each.level or "All", each) for each in result.means if each.factor == factor]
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
    rows, level = [row for row in rows if row.estimate is not None], f"{100 * confidence:g}%"
    for start in range(0, len(rows), _ROWS_A_PLOT):
        page = rows[start : start + _ROWS_A_PLOT]
        part = f" ({start + 1}–{start + len(page)} of {len(rows)})" * (len(page) < len(rows))
        values = "; ".join(f"{row.label}: {value_text(row.estimate)}" for row in page[:6])
        more = f"; and {len(page) - 6} more" * (len(page) > 6)
        yield Drawing(
            title + part,
            f"Estimates as points, with {level} intervals as lines. {values}{more}.",
            partial(draw_intervals, rows=page, axis=f"{axis} ({level} interval)", zero=zero),
        )
