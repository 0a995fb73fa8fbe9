"""From estimated values to the figures of a result."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.inference.predictions.surface import Estimated, Surface, critical_values
from tierfit.result import Note


def as_column(values: Floats) -> list[float | None]:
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
    tested: bool,
) -> Iterator[dict[str, Any]]:
    """The fields of a `Figure` for each row and category; if `tested`, those of an `Effect`."""
    values = estimated.values
    se, df = np.sqrt(surface.variances(estimated.gradient)), surface.df(estimated.gradient)
    se[np.isnan(values)] = df[np.isnan(values)] = np.nan
    margins = critical_values(df, confidence) * se
    table = {"estimate": values, "se": se, "df": df}
    if tested:
        table["lower"], table["upper"] = values - margins, values + margins
        table["statistic"] = np.where(se > 0.0, values, np.nan) / se
        table["p_value"] = 2.0 * special.stdtr(df, -np.abs(table["statistic"]))
    else:
        table["lower"], table["upper"] = surface.limits(values, margins)
    for row, label in zip(np.stack(list(table.values()), axis=-1).tolist(), labels, strict=True):
        for numbers, category in zip(row, surface.categories, strict=True):
            finite = (number if isfinite(number) else None for number in numbers)
            yield {**label, "category": category, **dict(zip(table, finite, strict=True))}


def figure_notes(surface: Surface, figures: Sequence[Any]) -> list[Note]:
    """Why some of these `Figure`s have gaps."""
    notes = surface.notes("Some figures")
    if any(figure.estimate is not None and figure.lower is None for figure in figures):
        message = "There are too few groups for some tests: no degrees of freedom are left."
        notes.append(Note(code="no_df", message=message))
    if any(figure.se == 0.0 for figure in figures):
        message = (
            "Figures with a standard error of zero are fixed by the formula, and have no test."
        )
        notes.append(Note(code="fixed_by_formula", message=message))
    return notes
