"""Columns in units so extreme that a model's figures could not be held as numbers.

The error of a slope's variance involves the fourth power of the outcome's size over the
predictor's, and numbers end at about 1e±308.
"""

import math
from collections.abc import Mapping

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.columns.ranges import range_of
from tierfit.model.columns.source import Source
from tierfit.model.design import Design
from tierfit.wording import quoted

_MOST_DIGITS = 60
# Beyond this, not every whole number can be held.
_LARGEST_COUNT = 2.0**53


def check_magnitudes(design: Design, sources: Mapping[str, Source]) -> None:
    """Refuse a column that lies too many powers of ten from 1, or from a linear model's outcome.

    `sources` are the table's columns on the design's rows, whose ranges are known.
    """
    outcome, outcome_digits = design.outcome, 0.0
    if design.family.is_linear:
        outcome_digits = _checked_digits(outcome.name, outcome.values, sources)
    elif design.family.is_continuous:
        _checked_digits(outcome.name, outcome.values, sources)
    elif not outcome.categories:
        _check_counts(outcome.name, outcome.values if outcome.trials is None else outcome.trials)
    for name, values in _columns(design).items():
        if values is None:
            continue
        apart = abs(_checked_digits(name, values, sources) - outcome_digits)
        if apart > _MOST_DIGITS:
            raise InputError(
                f"The values of {quoted(name)} and of {quoted(outcome.name)} lie {apart:.0f} "
                f"powers of ten apart, and the limit is {_MOST_DIGITS}. Give one in other units."
            )


def _columns(design: Design) -> dict[str, Floats | None]:
    """Return the columns of all the design's matrices by name, each once."""
    columns: dict[str, Floats | None] = {}
    for side in design.all_columns:
        columns.update(zip(side.names, side.values, strict=True))
    return columns


def _checked_digits(name: str, values: Floats, sources: Mapping[str, Source]) -> float:
    """Return the power of ten of the largest absolute value; NaN if all are zero."""
    source = sources.get(name)
    known_range = source.range if source and source.data is values else None
    size = (known_range or range_of(values)).magnitude
    digits = math.log10(size) if size else math.nan
    if abs(digits) > _MOST_DIGITS:
        raise InputError(
            f"The values of {quoted(name)} are too {'large' if digits > 0 else 'small'} (about "
            f"{size:.0e}) for their variances and errors to be computed. Give them in other "
            f"units, between 1e-{_MOST_DIGITS} and 1e+{_MOST_DIGITS}."
        )
    return digits


def _check_counts(name: str, counts: Floats) -> None:
    if (largest := counts.max()) > _LARGEST_COUNT:
        raise InputError(
            f"The counts of {quoted(name)} reach {largest:.0e}, and beyond {_LARGEST_COUNT:.0e} "
            "they cannot be held exactly. Model their logarithm with the gaussian family."
        )
