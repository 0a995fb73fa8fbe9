"""Work on several columns at once, in tables that are long enough to gain from it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tierfit.runtime import in_parallel

_PARALLEL_ROWS = 100_000

Item = TypeVar("Item")
Value = TypeVar("Value")


def for_each(work: Callable[[Item], Value], items: Sequence[Item], n_rows: int) -> list[Value]:
    """Return `work` of each item, done on several threads where the rows repay starting them."""
    if n_rows >= _PARALLEL_ROWS:
        return in_parallel(work, items)
    return [work(item) for item in items]
