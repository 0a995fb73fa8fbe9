"""Kenward and Roger's (1997) covariance and df, with the expected information.

The adjustment is the same for any linear change of the covariance parameters. Here the residual
variance gives way to a multiple of all of V, whose sums are known without any work.
"""

import math
from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.optimiser import invert
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.covariance_sums import covariance_sums
from tierfit.inference.fixed.whitened import WhitenedModel
from tierfit.inference.full_likelihood import refit, require_maximum
from tierfit.inference.linear_tests import Uncertainty, model_based, row_variances, single_tests
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.result import Note
from tierfit.runtime import serial_blas
from tierfit.schemas.coefficient_tests import KenwardRogerRequest, KenwardRogerResult

_REFITTED = Note(
    code="refitted_reml",
    message="Kenward–Roger is defined for REML, so these figures come from a refit by REML.",
)


def kenward_roger(fitted: Fitted, request: KenwardRogerRequest) -> KenwardRogerResult:
    """Return each coefficient's test with Kenward and Roger's standard error and df."""
    fitted, notes = by_reml(fitted)
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    identity = np.eye(len(names))
    tests = single_tests(fitted, names, identity, adjusted_uncertainty(fitted, identity, []))
    return KenwardRogerResult(coefficients=tests, notes=notes)


def by_reml(fitted: Fitted) -> tuple[Fitted, list[Note]]:
    """Return the fit by REML, with a note if it had to be refitted."""
    notes = [] if fitted.result.reml else [_REFITTED]
    fitted = refit(fitted, "reml") if notes else fitted
    require_maximum(fitted, "Kenward–Roger errors")
    return fitted, notes


def adjusted_uncertainty(fitted: Fitted, rows: Floats, hypotheses: Sequence[Floats]) -> Uncertainty:
    """Return the adjusted covariance, the df of each of `rows`, and each F test's reference.

    The fit must be by REML. `rows` has shape (n_combinations, p), and each hypothesis (q, p).
    """
    if not fitted.design.groupings:
        return model_based(fitted, rows, hypotheses)  # which is exact
    with serial_blas:
        model = WhitenedModel(fitted)
        first, second, traces, pairs = covariance_sums(model)
    p = model.n_fixed
    root = model.root
    products = first[:, None] @ first
    information = np.empty((len(first) + 1,) * 2)
    information[0, 0] = fitted.design.n_obs - p
    information[0, 1:] = information[1:, 0] = traces - np.einsum("iaa->i", first)
    information[1:, 1:] = pairs + np.einsum("ijaa->ij", products - 2.0 * second)
    inverse_information = invert((information + information.T) / 4)[0]
    inflation = np.eye(p) + 2.0 * np.tensordot(inverse_information[1:, 1:], second - products)

    derivatives = np.concatenate([np.eye(p)[None], first])
    whitened = rows @ root
    relative = row_variances(whitened, derivatives) / np.add.reduce(whitened**2, axis=1)
    df = 2.0 / np.add.reduce(relative * (inverse_information @ relative))
    references = []
    for hypothesis in hypotheses:
        axes = np.linalg.qr((hypothesis @ root).T)[0]
        references.append(_matched_f(axes, derivatives, inverse_information))
    return Uncertainty(root @ inflation @ root.T, df, references)


def _matched_f(
    axes: Floats, derivatives: Floats, inverse_information: Floats
) -> tuple[float, float]:
    """Return the factor and df that match the statistic's first two moments to those of an F.

    A₁, A₂, B, g and c₁ to c₃ are Kenward and Roger's.
    """
    q = axes.shape[1]
    projected = axes.T @ derivatives @ axes
    traces = np.einsum("iaa->i", projected)
    a1 = float(traces @ inverse_information @ traces)
    a2 = float(np.vdot(projected, np.tensordot(inverse_information, projected, 1)))
    if abs(a1 - q * a2) <= 1e-9 * a1:
        # All the combinations share one variance estimate; the formulas below can then be 0 / 0.
        return 1.0, 2.0 * q / a2
    b = (a1 + 6.0 * a2) / (2 * q)
    g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = (c / (3 * q + 2.0 * (1.0 - g)) for c in (g, q - g, q + 2 - g))
    ratio = ((1.0 - a2 / q) / (1.0 - c2 * b)) ** 2 * (1.0 + c1 * b) / (1.0 - c3 * b)
    df = 4.0 + (q + 2) / (ratio - 1.0)
    return (df * (1.0 - a2 / q) / (df - 2.0), df) if df > 0.0 else (math.nan, math.nan)
