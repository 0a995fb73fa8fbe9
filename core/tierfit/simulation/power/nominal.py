"""Bassiri's (1988) nominal power: a z test whose standard error is the Cramér–Rao bound."""

import math

from scipy import special

from tierfit.schemas.generators import BassiriGenerator


def cramer_rao_errors(model: BassiriGenerator) -> dict[str, float]:
    """Return each term's Cramér–Rao bound on its standard error, √((τ + 1/n) / J).

    There are J groups of n rows. τ is the residual variance of the intercepts or of the slopes,
    given w, according to the equation that the term is in.
    """
    _, (intercept_variance, slope_variance) = model.in_natural_terms()
    intercepts = math.sqrt((intercept_variance + 1 / model.size) / model.groups)
    slopes = math.sqrt((slope_variance + 1 / model.size) / model.groups)
    return {"(Intercept)": intercepts, "x": slopes, "w": intercepts, "x:w": slopes}


def nominal_power(model: BassiriGenerator, alpha: float = 0.05) -> dict[str, float]:
    """Return the power of each term's two-sided z test, by term."""
    coefficients, _ = model.in_natural_terms()
    critical = special.ndtri(alpha / 2)
    shifts = {term: coefficients[term] / se for term, se in cramer_rao_errors(model).items()}
    return {
        term: float(special.ndtr(critical + shift) + special.ndtr(critical - shift))
        for term, shift in shifts.items()
    }
