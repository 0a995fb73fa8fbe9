"""A grouping factor: which rows belong together, and the ways between rows and groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tierfit.arrays import Bools, Codes, Floats, Ints
from tierfit.model.design_columns import Columns
from tierfit.model.partitions import Factor, Runs, constant_within, one_row_each, renumber


@dataclass(frozen=True)
class Grouping:
    """A grouping factor with all the random terms written on it.

    Think of it as a matrix A with a row for each row of the data and a column for each code.
    `spread` multiplies by A, `collect` by its transpose, and `take` and `resample` choose its rows.
    Those would hold just as well for rows with several weighted groups. Whatever needs a single 1
    in each row of A goes through `group_of_each_row`.

    membership  A, which only this class reads. Every code is in use
    n_groups    the real groups. Codes from here up are fillers for rows that need no group,
                because all of this factor's columns are zero there
    blocks      sizes of the consecutive runs of columns whose effects are correlated
    """

    name: str
    membership: Factor
    n_groups: int
    columns: Columns
    blocks: Sequence[int]

    @property
    def n_rows(self) -> int:
        return self.membership.codes.size

    @property
    def n_codes(self) -> int:
        """The real groups and the fillers."""
        return self.membership.size

    @property
    def has_fillers(self) -> bool:
        return self.n_codes > self.n_groups

    def labels(self) -> Sequence[str]:
        """Return the real groups' labels, by code."""
        return self.membership.labels()

    def spread(self, by_group: NDArray) -> NDArray:
        """Give each row its group's value: shape (..., n_codes) becomes (..., n_rows)."""
        return by_group.take(self._index, axis=-1)

    def collect(self, by_row: Floats) -> Floats:
        """Sum the rows of each group: shape (..., n_rows) becomes (..., n_codes)."""
        sums = np.empty((*by_row.shape[:-1], self.n_codes))
        for position in np.ndindex(by_row.shape[:-1]):
            sums[position] = np.bincount(self._index, by_row[position])
        return sums

    def sizes(self, weights: Floats | None = None) -> NDArray:
        """Return each code's number of rows, or the sum of their `weights`."""
        return np.bincount(self.membership.codes) if weights is None else self.collect(weights)

    def means(self, values: Floats, weights: Floats | None = None) -> Floats:
        """Return each code's mean of a vector. That of a constant is exactly the constant."""
        origin = values[self.example_rows]
        deviations = values - self.spread(origin)
        if weights is None:
            return origin + self.collect(deviations) / self._counts
        return origin + self.collect(deviations * weights) / self.collect(weights)

    def rows_in(self, chosen: Sequence[int] | Ints) -> Bools:
        """Return whether each row belongs to one of the chosen groups."""
        is_chosen = np.zeros(self.n_codes, np.bool_)
        is_chosen[np.asarray(chosen, np.intp)] = True
        return self.spread(is_chosen)

    def grouped_rows(self) -> Bools:
        """Return whether each row belongs to a real group, and not to a filler."""
        return self.membership.codes < self.n_groups

    @cached_property
    def has_effects(self) -> Bools:
        """By code, whether any random column is ever other than zero.

        With `(0 + treated | tutor)` that is false for the controls, whatever their `tutor` holds.
        """
        if any(values is None for values in self.columns.values):
            return np.ones(self.n_codes, np.bool_)
        has_effects = np.zeros(self.n_codes, np.bool_)
        for values in self.columns.values:
            has_effects[self.membership.codes[values != 0.0]] = True
        return has_effects

    @property
    def n_groups_with_effects(self) -> int:
        """The groups that say something about this factor's variances."""
        return int(np.count_nonzero(self.has_effects))

    def take(self, rows: Ints) -> "Grouping":
        """Return the grouping of these rows, without the groups that have none of them."""
        codes, used = renumber(self.membership.codes[rows], self.n_codes)
        real = used[used < self.n_groups]

        def labels() -> list[str]:
            return np.array(self.labels(), object)[real].tolist()

        return self._of_rows(rows, codes, used.size, real.size, labels)

    def resample(self, rows: Ints, copies: Ints) -> "Grouping":
        """Return the grouping of rows that each come with the number of the copy they are in.

        A group that is in two copies becomes two groups. The labels count from 1.
        """
        old_codes = self.group_of_each_row()[rows]
        span = (int(copies.max(initial=0)) + 1) * self.n_codes
        keys = copies * self.n_codes + old_codes
        if self.has_fillers:
            keys[old_codes >= self.n_groups] += span  # fillers keep the last codes
        codes, used = renumber(keys, 2 * span)
        n_groups = int(used.searchsorted(span))

        def labels() -> list[str]:
            return [str(code + 1) for code in range(n_groups)]

        return self._of_rows(rows, codes, used.size, n_groups, labels)

    def group_of_each_row(self) -> Codes:
        """Return each row's code, for work that needs every row to have exactly one group.

        The methods below need that too.
        """
        return self.membership.codes

    def as_factor(self) -> Factor:
        """Return the division of the rows by code, fillers included."""
        return replace(self.membership, codes=self.group_of_each_row())

    def recoded(self, codes: Codes, n_codes: int) -> "Grouping":
        """Return the same real groups with other fillers, or with further rows."""
        return replace(self, membership=Factor(codes, n_codes, self.membership.labels))

    def with_fillers_by(self, outer: "Grouping") -> "Grouping":
        """Return the same real groups, with a filler for each group of `outer` that needs one."""
        is_filler = ~self.grouped_rows()
        fillers, used = renumber(outer.group_of_each_row()[is_filler], outer.n_codes)
        codes = self.group_of_each_row().copy()
        codes[is_filler] = self.n_groups + fillers
        return self.recoded(codes, self.n_groups + used.size)

    def without_idle_groups(self) -> "Grouping":
        """Return the grouping, unlabelled, with one filler for all the codes without effects."""
        n_groups = self.n_groups_with_effects
        new_codes = np.full(self.n_codes, n_groups, np.uint32)
        new_codes[self.has_effects] = np.arange(n_groups)
        membership = Factor(self.spread(new_codes), n_groups + 1, list)
        return replace(self, membership=membership, n_groups=n_groups)

    @cached_property
    def runs(self) -> Runs | None:
        """None unless each group's rows are adjacent."""
        codes = self.group_of_each_row()
        return self.membership.runs or Runs.if_at_most(self.n_codes, codes)

    @cached_property
    def example_rows(self) -> NDArray:
        """One row of each code."""
        if self.runs:
            return self.runs.one_row_each(self.n_codes)
        return one_row_each(self.group_of_each_row(), self.n_codes)

    def parents_in(self, outer: "Grouping") -> Codes:
        """Return, for each code, the group that holds it in a grouping that this lies within."""
        return outer.group_of_each_row()[self.example_rows]

    def has_one_each(self, values: NDArray) -> bool:
        """Whether the values are constant within each group."""
        return constant_within(values, self.group_of_each_row(), self.n_codes, self.runs)

    def lies_within(self, outer: "Grouping") -> bool:
        """Whether the rows of each of these groups share their group in `outer`."""
        return self.n_codes >= outer.n_codes and self.has_one_each(outer.group_of_each_row())

    @cached_property
    def _index(self) -> NDArray[np.intp]:
        """The codes as NumPy wants an index, or it would convert them at every use."""
        return self.membership.codes.astype(np.intp)

    @cached_property
    def _counts(self) -> NDArray:
        return self.sizes()

    def _of_rows(
        self, rows: Ints, codes: Codes, n_codes: int, n_groups: int, labels: Callable[[], list[str]]
    ) -> "Grouping":
        membership = Factor(codes, n_codes, labels)
        return Grouping(self.name, membership, n_groups, self.columns.take(rows), self.blocks)
