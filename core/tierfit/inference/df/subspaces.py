"""Subspaces of the coefficients. Each is a matrix whose columns are orthonormal directions."""

import numpy as np

from tierfit.arrays import Floats

# A column lies in a span when this share of its length is left beside it. That is far more than
# arithmetic leaves, so that a column which was computed elsewhere and saved in a file counts too.
IN_SPAN = 1e-4


def vanishing(gram: Floats) -> Floats:
    """Return the directions in which these cross-products of unit columns are next to nothing."""
    squares, directions = np.linalg.eigh(gram)
    return directions[:, squares < IN_SPAN**2]


def beyond(space: Floats, known: Floats) -> Floats:
    """Return the directions that `space` adds to `known`. They are orthogonal to `known`."""
    directions, lengths, _ = np.linalg.svd(space - known @ (known.T @ space), full_matrices=False)
    return directions[:, lengths > IN_SPAN]


def joined(known: Floats, *spaces: Floats) -> Floats:
    """Return the directions of `known`, followed by those that the other spaces add."""
    for space in spaces:
        known = np.hstack([known, beyond(space, known)])
    return known
