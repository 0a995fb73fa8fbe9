"""Bassiri's (1988) nominal power: a z test whose standard error is the Cramér–Rao bound."""

import math

from scipy import special

from tierfit.schemas.generators import BassiriGenerator


def cramer_rao_errors(model: BassiriGenerator) -> dict[str, float]:
    """By term, the root of (τ + 1/n) / J, where τ is what w leaves of that equation's variance."""
    intercepts, slopes = (
        math.sqrt((variance + 1 / model.size) / model.groups)
        for variance in model.in_natural_terms()[1]
    )
    return {"(Intercept)": intercepts, "x": slopes, "w": intercepts, "x:w": slopes}


def nominal_power(model: BassiriGenerator, alpha: float = 0.05) -> dict[str, float]:
    """By term, two-sided."""
    coefficients, critical = model.in_natural_terms()[0], special.ndtri(alpha / 2)
    shifts = {term: coefficients[term] / se for term, se in cramer_rao_errors(model).items()}
    return {
        term: float(special.ndtr(critical + shift) + special.ndtr(critical - shift))
        for term, shift in shifts.items()
    }
