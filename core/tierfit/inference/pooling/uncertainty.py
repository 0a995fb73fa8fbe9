"""The errors and df for tests of linear combinations of pooled coefficients."""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import Uncertainty, row_variances
from tierfit.inference.pooling.rules import joint_reference, pool, total_covariance


def pool_uncertainty(
    fits: Sequence[Fitted],
    uncertainties: Sequence[Uncertainty],
    rows: Floats,
    hypotheses: Sequence[Floats],
) -> Uncertainty:
    """Return the pooled uncertainty, from each fit's of whichever kind.

    rows        (n, p)       the single combinations, which get Barnard and Rubin's df
    hypotheses  each (k, p)  the joint hypotheses, which get the factor and df of D1
    """
    coefficients = np.array([fit.estimates.coefficients for fit in fits])
    covariances = np.array([uncertainty.covariance for uncertainty in uncertainties])
    within = covariances.mean(axis=0)
    complete_df = np.mean([uncertainty.df for uncertainty in uncertainties], axis=0)
    df = pool(coefficients @ rows.T, row_variances(rows, covariances), complete_df).df
    joint = []
    for k, weights in enumerate(hypotheses):
        references = [uncertainty.joint[k] for uncertainty in uncertainties]
        complete_factor, complete_joint_df = np.mean(references, axis=0)
        factor, joint_df = joint_reference(
            coefficients @ weights.T, weights @ within @ weights.T, complete_joint_df
        )
        joint.append((float(complete_factor) * factor, joint_df))
    return Uncertainty(total_covariance(coefficients, within), df, joint, within)
