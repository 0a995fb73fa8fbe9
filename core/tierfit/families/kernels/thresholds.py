"""A cumulative model's thresholds, which the search moves by the logarithms of their gaps."""

import numpy as np

from tierfit.arrays import Floats


def thresholds_from_gaps(log_gaps: Floats) -> tuple[Floats, Floats]:
    """Return the thresholds from 0 up, (K,), and their Jacobian in the log gaps, (K, K - 1)."""
    jacobian = np.tri(log_gaps.size + 1, log_gaps.size, -1) * np.exp(log_gaps)
    return jacobian.sum(axis=1), jacobian
