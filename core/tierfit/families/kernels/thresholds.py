"""A cumulative model's thresholds, which the search moves by the logarithms of their gaps.

So any values keep them in order. Inside the search, η keeps its intercept and the first is 0.
"""

import numpy as np

from tierfit.arrays import Codes, Floats, Ints


def thresholds_from_gaps(log_gaps: Floats) -> tuple[Floats, Floats]:
    """Return the thresholds from 0 up, (K,), and their Jacobian in the log gaps, (K, K - 1)."""
    jacobian = np.tri(log_gaps.size + 1, log_gaps.size, -1) * np.exp(log_gaps)
    return jacobian.sum(axis=1), jacobian


def thresholds_around(thresholds: Floats, categories: Ints) -> Floats:
    """Return the thresholds below and above each row's category, (2, n_rows)."""
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    return np.array([edges[:-1], edges[1:]]).take(categories, axis=1)


def gap_scores(
    log_gaps: Floats, categories: Ints, row_scores: Floats, units: Codes | int, n_units: int
) -> Floats:
    """Turn the gradient in `thresholds_around` into that in the log gaps, (K - 1, n_units).

    `units` numbers the sums that the rows go into.
    """
    n_categories = log_gaps.size + 2
    cells = categories * n_units + units
    lower, upper = (
        np.bincount(cells, scores, n_categories * n_units).reshape(n_categories, n_units)
        for scores in row_scores
    )
    # A threshold is the lower one of the category above it, and the upper one of that below.
    return thresholds_from_gaps(log_gaps)[1].T @ (lower[1:] + upper[:-1])
