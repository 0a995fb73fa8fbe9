"""Arrays that are made of consecutive runs, given the length of each."""

import numpy as np

from tierfit.arrays import Ints


def places_within(counts: Ints) -> Ints:
    """Return each element's position in its run: counts (2, 3) give (0, 1, 0, 1, 2)."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def shuffled_within(counts: Ints, random: np.random.Generator) -> Ints:
    """Return a random permutation that moves elements only within their runs."""
    runs = np.arange(counts.size).repeat(counts)
    return np.lexsort((random.random(runs.size), runs))
