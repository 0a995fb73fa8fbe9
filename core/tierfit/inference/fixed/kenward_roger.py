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
    fitted, notes = by_reml(fitted)
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    each = np.eye(len(names))
    tests = single_tests(fitted, names, each, adjusted_uncertainty(fitted, each, []))
    return KenwardRogerResult(coefficients=tests, notes=notes)


def by_reml(fitted: Fitted) -> tuple[Fitted, list[Note]]:
    """The fit that the adjustment applies to."""
    notes = [] if fitted.result.reml else [_REFITTED]
    fitted = refit(fitted, "reml") if notes else fitted
    require_maximum(fitted, "Kenward–Roger errors")
    return fitted, notes


def adjusted_uncertainty(fitted: Fitted, rows: Floats, hypotheses: Sequence[Floats]) -> Uncertainty:
    """For a REML fit."""
    if not fitted.design.groupings:
        return model_based(fitted, rows, hypotheses)  # which is exact
    with serial_blas:
        model = WhitenedModel(fitted)
        first, second, traces, pairs = covariance_sums(model)
    p, root = model.n_fixed, model.root
    products = first[:, None] @ first
    information = np.empty((len(first) + 1,) * 2)
    information[0, 0] = fitted.design.n_obs - p
    information[0, 1:] = information[1:, 0] = traces - np.einsum("iaa->i", first)
    information[1:, 1:] = pairs + np.einsum("ijaa->ij", products - 2.0 * second)
    spread = invert((information + information.T) / 4)[0]
    inflation = np.eye(p) + 2.0 * np.tensordot(spread[1:, 1:], second - products)

    slopes, whitened = np.concatenate([np.eye(p)[None], first]), rows @ root
    relative = row_variances(whitened, slopes) / np.add.reduce(whitened**2, axis=1)
    return Uncertainty(
        root @ inflation @ root.T,
        2.0 / np.add.reduce(relative * (spread @ relative)),
        [_matched_f(np.linalg.qr((each @ root).T)[0], slopes, spread) for each in hypotheses],
    )


def _matched_f(axes: Floats, slopes: Floats, spread: Floats) -> tuple[float, float]:
    """The factor and df that match the statistic's first two moments to those of an F."""
    q, seen = axes.shape[1], axes.T @ slopes @ axes
    traces = np.einsum("iaa->i", seen)
    a1, a2 = float(traces @ spread @ traces), float(np.vdot(seen, np.tensordot(spread, seen, 1)))
    if abs(a1 - q * a2) <= 1e-9 * a1:
        # All the combinations share one variance estimate; the formulas below can then be 0 / 0.
        return 1.0, 2.0 * q / a2
    b, g = (a1 + 6.0 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = (c / (3 * q + 2.0 * (1.0 - g)) for c in (g, q - g, q + 2 - g))
    ratio = ((1.0 - a2 / q) / (1.0 - c2 * b)) ** 2 * (1.0 + c1 * b) / (1.0 - c3 * b)
    df = 4.0 + (q + 2) / (ratio - 1.0)
    return (df * (1.0 - a2 / q) / (df - 2.0), df) if df > 0.0 else (math.nan, math.nan)
