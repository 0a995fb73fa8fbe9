"""Level-1 residuals whose variance has predictors, or that are correlated over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Codes, Floats, Ints
from tierfit.errors import InputError
from tierfit.model.formula import Formula
from tierfit.model.grouping import Grouping
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import EXTENSIONS, Spec
from tierfit.wording import quoted

MAX_VARIANCE_COEFFICIENTS = 100
# Times that differ by this share of the longest gap differ by rounding alone.
_SAME_TIME = 1e-11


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
    previous, gaps = series_of(times, grouping.group_of_each_row())
    follows = previous != np.arange(times.size)
    if (twice := follows & (gaps <= _SAME_TIME * gaps.max())).any():
        row = twice.argmax()
        occasions = frame.groups([column])
        time = occasions.labels()[occasions.codes[row]]
        group = grouping.labels()[grouping.group_of_each_row()[row]]
        raise InputError(
            f"AR(1) residuals need one row a time in each group, but "
            f"{quoted(group)} of '{grouping.name}' has "
            f"'{column}' = {time} in {frame.row(previous[row])} and {frame.row(row)}."
        )
    if not follows[previous].any() and np.unique(gaps[follows]).size < 2:
        raise InputError(
            f"No group of '{grouping.name}' has more than two times, so AR(1) residuals cannot be "
            "told from a random intercept."
        )
    return times
