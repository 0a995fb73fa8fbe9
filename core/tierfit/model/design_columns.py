"""The columns of a design matrix, fixed or random."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tierfit.arrays import Floats, Ints


@dataclass(frozen=True)
class Columns:
    """Named columns of a design matrix, one entry a kept row.

    Each is a finite C-contiguous float64 vector, and may be a read-only view of the user's table.
    The intercept is None, so that it costs no memory. It comes first in its block.

    parts  for each column, the variables, indicators and contrasts whose product it is, by name. A
           centred or scaled variable goes by its plain name. Left out, each column is its only part
    """

    names: Sequence[str]
    values: Sequence[Floats | None]
    parts: Sequence[Mapping[str, Floats]] = ()

    @cached_property
    def facts(self) -> dict[Any, Any]:
        """A place for what has been worked out about these columns. A changed copy has none."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the `facts`, which can be worked out again."""
        return Columns, (self.names, self.values, self.parts)

    def take(self, rows: Ints) -> "Columns":
        """Return the same columns at these rows."""
        values = [None if column is None else column[rows] for column in self.values]
        parts = [{key: column[rows] for key, column in part.items()} for part in self.parts]
        return Columns(self.names, values, parts)

    def only(self, chosen: Sequence[int]) -> "Columns":
        parts = [self.parts[index] for index in chosen] if self.parts else ()
        return Columns([self.names[i] for i in chosen], [self.values[i] for i in chosen], parts)
