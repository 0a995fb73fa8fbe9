"""Level-1 residuals whose variance has predictors, or that are correlated over time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Codes, Floats, Ints
from tierfit.errors import InputError
from tierfit.model.formula import Formula, Terms, read_right_side
from tierfit.model.formula.syntax import Node, parse_right_side
from tierfit.model.grouping import Grouping
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import EXTENSIONS, Spec
from tierfit.wording import quoted

MAX_VARIANCE_COEFFICIENTS = 100
# Times that differ by this share of the longest gap differ by rounding alone.
_SAME_TIME = 1e-11


class VarianceFormula(NamedTuple):
    """The terms of the level-1 variance, their variables, and the columns that those read."""

    fixed: Terms
    predictors: tuple[Node, ...]
    columns: tuple[str, ...]


def variance_formula(spec: Spec, model: Formula) -> VarianceFormula | None:
    if spec.variance is None:
        return None
    formula = _read_variance(spec.variance)
    if used := [name for name in model.outcome.columns() if name in formula.columns]:
        raise InputError(f"The variance cannot depend on the outcome's own column '{used[0]}'.")
    return formula


@lru_cache(maxsize=256)
def _read_variance(text: str) -> VarianceFormula:
    """Written with or without its `~`."""
    terms = text.strip().removeprefix("~")
    if "~" in terms or not terms.strip():
        raise InputError("A variance formula lists predictors alone, as in ~ sex + age.")
    try:
        fixed, offsets, random, predictors = read_right_side(parse_right_side(terms))
    except InputError as error:
        cause = str(error).partition(": ")[2] or str(error)
        raise InputError(f"In the variance formula: {cause}") from None
    if random or offsets or not fixed.intercept or not predictors:
        raise InputError(
            "A variance formula needs a predictor and keeps its intercept. "
            "It has no random term and no offset."
        )
    columns = dict.fromkeys(name for node in predictors for name in node.columns())
    return VarianceFormula(fixed, predictors, tuple(columns))


def check_time_column(spec: Spec, model: Formula) -> None:
    if spec.ar1 in model.outcome.columns():
        raise InputError(f"The time of AR(1) residuals cannot be the outcome '{spec.ar1}'.")


def check_groups(spec: Spec, groupings: Sequence[Grouping], nested: bool) -> None:
    if not nested:
        raise InputError(
            f"Crossed groups cannot be combined with {EXTENSIONS[spec.extensions[0]]}."
        )
    if spec.ar1 is not None and (not groupings or groupings[-1].n_codes > groupings[-1].n_groups):
        raise InputError(
            "AR(1) residuals need every row to belong to a series. Add a random term for whoever "
            "is measured repeatedly, as in (1 | person)."
        )


class Series(NamedTuple):
    """For each row, the one before it in its group and the time between; itself and 0 if none."""

    previous: Ints
    gaps: Floats


def series_of(times: Floats, codes: Codes) -> Series:
    same = codes[1:] == codes[:-1]
    in_order = np.count_nonzero(~same) == codes.max() and (times[1:] >= times[:-1])[same].all()
    order = np.arange(codes.size) if in_order else np.lexsort((times, codes))
    follows = codes[order[1:]] == codes[order[:-1]]
    previous = np.arange(codes.size)
    previous[order[1:][follows]] = order[:-1][follows]
    return Series(previous, times - times[previous])


def read_times(column: str, grouping: Grouping, frame: Frame) -> Floats:
    times = frame.numbers(column)
    previous, gaps = series_of(times, grouping.codes)
    follows = previous != np.arange(times.size)
    if (twice := follows & (gaps <= _SAME_TIME * gaps.max())).any():
        row = twice.argmax()
        occasions = frame.groups([column])
        time = occasions.labels()[occasions.codes[row]]
        raise InputError(
            f"AR(1) residuals need one row a time in each group, but "
            f"{quoted(grouping.labels()[grouping.codes[row]])} of '{grouping.name}' has "
            f"'{column}' = {time} in {frame.row(previous[row])} and {frame.row(row)}."
        )
    if not follows[previous].any() and np.unique(gaps[follows]).size < 2:
        raise InputError(
            f"No group of '{grouping.name}' has more than two times, so AR(1) residuals cannot be "
            "told from a random intercept."
        )
    return times
