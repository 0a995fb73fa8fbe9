"""Rows divided into groups or categories, and the questions asked of such a division."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tierfit.arrays import Bools, Codes, Floats, Ints

_FIRST_ROWS = 1024


class Runs:
    """Runs of rows that share their code. Sums and values by group take a step for each run.

    bounds  where each run begins, and the last one ends
    codes   each run's
    """

    def __init__(self, codes: NDArray, changes: Bools | None = None) -> None:
        ends = (codes[1:] != codes[:-1] if changes is None else changes).nonzero()[0]
        self.bounds = np.zeros(ends.size + 2, np.uint32)
        self.bounds[1:-1] = ends + 1
        self.bounds[-1] = codes.size
        self.codes = codes.take(self.bounds[:-1])
        self.lengths = self.bounds[1:] - self.bounds[:-1]

    @classmethod
    def if_at_most(cls, count: int, codes: NDArray) -> "Runs | None":
        """Return the runs of these codes, or None if there are more than `count`."""
        changes = codes[1:] != codes[:-1]
        return cls(codes, changes) if np.count_nonzero(changes) < count else None

    def one_row_each(self, n_codes: int) -> Codes:
        """Return, for each code, a row that has it."""
        return self.bounds[one_row_each(self.codes, n_codes)]

    def are_constant(self, values: NDArray) -> bool:
        """Return whether the rows' values are the same within each run."""
        changes = values[1:] != values[:-1]
        return np.count_nonzero(changes) == np.count_nonzero(changes.take(self.bounds[1:-1] - 1))

    def sizes(self) -> NDArray:
        """Return the number of rows with each code."""
        return np.bincount(self.codes, self.lengths)

    def sums(self, values: Floats) -> NDArray:
        """Return, for each code, the sum of its rows' values."""
        return np.bincount(self.codes, np.add.reduceat(values, self.bounds[:-1]))

    def by_row(self, values: Floats) -> Floats:
        """Return each row's value, given one for each code."""
        return values.take(self.codes).repeat(self.lengths)


@dataclass(slots=True)
class Factor:
    """Each row's code, from 0 to size - 1 with every one in use, and the codes' labels.

    runs  one for each code, where they were found on the way
    """

    codes: Codes
    size: int
    labels: Callable[[], Sequence[str]]
    runs: Runs | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the labels themselves, since the function that makes them may be a closure."""
        return Factor, (self.codes, self.size, partial(list, self.labels()), self.runs)


def renumber(keys: NDArray, span: int) -> tuple[Codes, Ints]:
    """Return codes without gaps for keys from 0 to span - 1, and the keys in use, in order."""
    return renumber_runs(keys, span)[:2]


def renumber_runs(keys: NDArray, span: int) -> tuple[Codes, Ints, Runs | None]:
    """Return what `renumber` does, and the runs if they were found and each code has just one."""
    # A group's rows usually lie together, and then one row of each run tells all.
    runs = Runs.if_at_most(keys.size // 4, keys)
    codes, used = _ranks(runs.codes if runs else keys, span)
    codes = codes.astype(np.uint32)
    if not runs:
        return codes, used, None
    runs.codes = codes
    by_row = keys.astype(np.uint32) if used.size == span else codes.repeat(runs.lengths)
    return by_row, used, runs if codes.size == used.size else None


def _ranks(keys: NDArray, span: int) -> tuple[NDArray, Ints]:
    if span > 8 * keys.size + 65_536:
        return pd.factorize(keys, sort=True)
    index = keys.astype(np.intp, copy=False)
    is_used = np.zeros(span, np.bool_)
    is_used[index] = True
    used = is_used.nonzero()[0]
    if used.size == span:
        return keys, used
    ranks = np.empty(span, np.uint32)
    ranks[used] = np.arange(used.size)
    return ranks.take(index), used


def distinct(
    numbers: NDArray, known_range: tuple[float, float] | None = None
) -> tuple[Codes, NDArray, Runs | None]:
    """Return codes for finite numbers, the distinct numbers in rising order, and any runs."""
    low, high = known_range or (numbers.item(numbers.argmin()), numbers.item(numbers.argmax()))
    if low > -(2**53) and high < 2**53:
        whole = numbers.astype(np.int64, copy=False)
        if numbers.dtype.kind != "f" or (whole == numbers).all():
            # Small ids index a table as they are, which saves a pass.
            start = 0 if 0 <= low <= 1 else int(low)
            keys = whole - start if start else whole
            codes, used, runs = renumber_runs(keys, int(high) - start + 1)
            return codes, used + start, runs
    codes, used = pd.factorize(numbers, sort=True)
    return codes.astype(np.uint32), used, None


def combine(outer: Factor, inner: Factor) -> Factor:
    """Return the combinations that occur. They go by codes, so `1`, `11` differs from `11`, `1`."""
    if inner.size >= outer.size and constant_within(outer.codes, inner.codes, inner.size):
        codes, size, runs = inner.codes, inner.size, inner.runs
    else:
        keys = outer.codes.astype(np.int64)
        keys *= inner.size
        keys += inner.codes
        codes, used, runs = renumber_runs(keys, outer.size * inner.size)
        size = used.size

    def labels() -> list[str]:
        outer_labels, inner_labels = outer.labels(), inner.labels()
        rows = one_row_each(codes, size)
        pairs = zip(outer.codes[rows].tolist(), inner.codes[rows].tolist(), strict=True)
        return [f"{outer_labels[above]}:{inner_labels[below]}" for above, below in pairs]

    return Factor(codes, size, labels, runs)


def one_row_each(codes: Codes | Ints, n_codes: int) -> Ints:
    """Return, for each code, a row that has it. Every code must be in use."""
    rows = np.empty(n_codes, np.int64)
    rows[codes] = np.arange(codes.size)
    return rows


def is_constant(values: NDArray) -> bool:
    """Return whether all the values are equal. Most columns that vary show it at once."""
    first = values[0]
    return not (first != values[-1] or (values[:_FIRST_ROWS] != first).any() or np.ptp(values))


def constant_within(values: NDArray, codes: Codes, n_codes: int, runs: Runs | None = None) -> bool:
    """Return whether each group has one value. Most columns that vary show it in the first rows."""
    if codes.size > 1 and codes[0] == codes[1] and values[0] != values[1]:
        return False
    if codes.size > 16 * _FIRST_ROWS and not _agree(
        values[:_FIRST_ROWS], codes[:_FIRST_ROWS], n_codes
    ):
        return False
    if runs:
        return runs.are_constant(values)
    new_group = codes[1:] != codes[:-1]
    if np.count_nonzero((values[1:] != values[:-1]) > new_group):  # a change within a run
        return False
    return np.count_nonzero(new_group) + 1 == n_codes or _agree(values, codes, n_codes)


def _agree(values: NDArray, codes: Codes, n_codes: int) -> bool:
    index = codes.astype(np.intp)
    one_of_each = np.empty(n_codes, values.dtype)
    one_of_each[index] = values
    return not np.count_nonzero(one_of_each.take(index) != values)
