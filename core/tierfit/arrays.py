"""Array aliases. Kernels are compiled for exactly these types, C-contiguous."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# Unsigned, so that compiled code indexes with it without a check for negative values.
Codes = NDArray[np.uint32]

# Stands for weights that are all 1.
UNWEIGHTED: Floats = np.empty(0)

_BLOCK = 1 << 16


def blocks(length: int) -> Iterator[slice]:
    """Parts of a long array, so short that NumPy's temporary arrays stay in the cache."""
    return (slice(start, start + _BLOCK) for start in range(0, length, _BLOCK))


def add_up(parts: Iterable[Floats]) -> Floats:
    """The sum of at least one array, taken in order."""
    return reduce(np.add, parts)


def read_only(values: Floats) -> Floats:
    """Return a view that cannot be written to.

    A kernel must be given a copy of it, or is compiled a second time for read-only arrays.
    """
    view = values.view()
    view.setflags(write=False)
    return view
