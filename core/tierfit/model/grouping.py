"""A grouping factor: which rows belong together, and the ways between rows and groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tierfit.arrays import Codes, Floats
from tierfit.model.partitions import Runs, constant_within

if TYPE_CHECKING:
    from tierfit.model.design import Columns


@dataclass(frozen=True)
class Grouping:
    """A grouping factor with all the random terms written on it.

    codes     each row's group, from 0 to n_codes - 1, every one in use
    n_groups  the real groups. Codes from here up are fillers for rows that need no group,
              because all of this factor's columns are zero there
    labels    gives the real groups' labels, by code
    blocks    sizes of the consecutive runs of columns whose effects are correlated
    """

    name: str
    codes: Codes
    n_codes: int
    n_groups: int
    labels: Callable[[], Sequence[str]]
    columns: "Columns"
    blocks: Sequence[int]

    @cached_property
    def runs(self) -> Runs | None:
        """None unless each group's rows are adjacent."""
        return Runs.if_at_most(self.n_codes, self.codes)

    def has_one_each(self, values: Floats) -> bool:
        """Whether the values are constant within each group."""
        return constant_within(values, self.codes, self.n_codes, self.runs)

    def remember(self, runs: Runs) -> None:
        """Spare the search for `runs`. Unlike a field, this does not pass to a changed copy."""
        vars(self)["runs"] = runs
