"""From estimated values to the figures of a result."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any, Literal

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.inference.predictions.surface import Estimated, Surface, critical_values
from tierfit.inference.predictions.transformation import TO_RATIO
from tierfit.inference.rounding import without_noise
from tierfit.result import Note

# An expected outcome; a difference or slope, with its test; the same for logarithms, as a ratio.
Kind = Literal["level", "difference", "ratio"]

WITH_LIMITS = ("estimate", "se", "lower", "upper")


def as_column(values: Floats) -> list[float | None]:
    """Return the values as a list, with None for any that is not finite."""
    column = values.tolist()
    for index in (~np.isfinite(values)).nonzero()[0].tolist():
        column[index] = None
    return column


def figures_of(
    surface: Surface,
    estimated: Estimated,
    labels: Sequence[dict[str, Any]],
    confidence: float,
    *,
    kind: Kind,
) -> Iterator[dict[str, Any]]:
    """Yield the fields of a `Figure` or an `Effect` for each row and category."""
    values = estimated.values
    se = np.sqrt(surface.variances(estimated.gradient))
    df = surface.df(estimated.gradient)
    se[np.isnan(values)] = df[np.isnan(values)] = np.nan
    margins = critical_values(df, confidence) * se
    if kind == "level":
        table = level_columns(surface, values, se, df, margins)
    else:
        table = tested_columns(values, se, df, margins, as_ratios=kind == "ratio")
    for row, label in zip(np.stack(list(table.values()), axis=-1).tolist(), labels, strict=True):
        for numbers, category in zip(row, surface.categories, strict=True):
            finite = (number if isfinite(number) else None for number in numbers)
            yield {**label, "category": category, **dict(zip(table, finite, strict=True))}


def level_columns(
    surface: Surface, values: Floats, se: Floats, df: Floats, margins: Floats
) -> dict[str, Floats]:
    """Return the numeric fields of `Figure`s, from expected outcomes as `Surface.at` gives them."""
    figures = in_outcome_units(surface, np.array([values, se, *surface.limits(values, margins)]))
    return {"df": df, **dict(zip(WITH_LIMITS, figures, strict=True))}


def in_outcome_units(surface: Surface, figures: Floats) -> Floats:
    """Return expected outcomes, stacked as in `WITH_LIMITS`, on the scale that was asked for."""
    surface.check_range(figures[[0, 2, 3]])
    if not surface.linear:  # a small probability or count is a product, in which nothing cancels
        return figures
    figures = surface.transformation.turn_back(figures)
    figures[0] = without_noise(figures[0], figures[1])
    return figures


def tested_columns(
    values: Floats, se: Floats, df: Floats, margins: Floats, *, as_ratios: bool = False
) -> dict[str, Floats]:
    """Return the numeric fields of `Effect`s. For ratios, the values are natural logarithms."""
    values = without_noise(values, se)
    statistic = np.where(se > 0.0, values, np.nan) / se
    figures = np.array([values, se, values - margins, values + margins])
    if as_ratios:
        figures = TO_RATIO.turn_back(figures)
    return {
        **dict(zip(WITH_LIMITS, figures, strict=True)),
        "df": df,
        "statistic": statistic,
        "p_value": 2.0 * special.stdtr(df, -np.abs(statistic)),
    }


def ratios_of(
    surface: Surface, differences: Estimated, labels: Sequence[dict[str, Any]], confidence: float
) -> list[dict[str, Any]]:
    """Return differences of logarithms as ratios; nothing for an outcome that is no logarithm."""
    unit = surface.outcome.log_unit
    if unit is None:
        return []
    logarithms = Estimated(unit * differences.values, unit * differences.gradient)
    return list(figures_of(surface, logarithms, labels, confidence, kind="ratio"))


def figure_notes(surface: Surface, figures: Sequence[Any]) -> list[Note]:
    """Return notes that say why some of these `Figure`s have gaps."""
    notes = surface.notes("Some figures")
    if any(figure.se is not None and figure.lower is figure.upper is None for figure in figures):
        message = "There are too few groups for some tests: no degrees of freedom are left."
        notes.append(Note(code="no_df", message=message))
    if any(figure.se == 0.0 for figure in figures):
        message = (
            "Figures with a standard error of zero are fixed by the formula, and have no test."
        )
        notes.append(Note(code="fixed_by_formula", message=message))
    return notes
