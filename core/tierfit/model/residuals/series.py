"""The rows of each group in order of time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.model.grouping import Grouping


@dataclass(frozen=True)
class Series:
    """Each group's rows form a series. Arrays have an entry for each row, in the design's order.

    grouping  the series keep it when a test takes its random term out of the model
    """

    grouping: Grouping
    times: Floats

    @cached_property
    def order(self) -> Ints:
        """The rows series by series, each series in order of time."""
        codes, times = self.grouping.group_of_each_row(), self.times
        same_group = codes[1:] == codes[:-1]
        are_adjacent = np.count_nonzero(~same_group) == codes.max()
        if are_adjacent and (times[1:] >= times[:-1])[same_group].all():
            return np.arange(codes.size)
        return np.lexsort((times, codes))

    def before(self, lag: int) -> Ints:
        """Return the row that comes `lag` places earlier in each row's series, or else itself."""
        if lag not in self._before:
            later, earlier = self.order[lag:], self.order[:-lag]
            codes = self.grouping.group_of_each_row()
            same_group = codes[later] == codes[earlier]
            rows = np.arange(self.order.size)
            rows[later[same_group]] = earlier[same_group]
            self._before[lag] = rows
        return self._before[lag]

    @cached_property
    def _before(self) -> dict[int, Ints]:
        return {}

    @cached_property
    def gaps(self) -> Floats:
        """The time since the row before, which is 0 for the first row of a series."""
        return self.times - self.times[self.before(1)]
