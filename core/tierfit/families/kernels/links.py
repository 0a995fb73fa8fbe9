"""The latent distributions behind binary and ordinal outcomes.

Each function returns F(x), 1 - F(x), the density f, f′/f and f″/f, all to full relative
precision, and a lift. Where the tail at `near` would underflow, the smaller tail and the density
come multiplied by exp(lift). `near` lies between 0 and x, so two thresholds can share a lift.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp
from tierfit.compiled import inlined

Tails = tuple[float, float, float, float, float, float]
# A tail is lifted when its logarithm is below minus this. Whatever is far below that is nothing.
_DEEP, _NOTHING = 300.0, -650.0

QUANTILES = {
    "logit": special.logit,
    "probit": special.ndtri,
    "cloglog": lambda p: np.log(-np.log1p(-p)),
}
CDFS = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda x: -np.expm1(-np.exp(np.minimum(x, 50.0))),
}


def _mills_polynomial() -> tuple[float, ...]:
    """(x + 4)(1 - Φ(x)) / φ(x) as a polynomial in t = (x - 4) / (x + 4), highest power first."""

    def target(t: Any) -> Any:
        x = 4 * (1 + t) / (1 - t)
        return (x + 4) * special.erfcx(x / math.sqrt(2)) * math.sqrt(math.pi / 2)

    series = np.polynomial.chebyshev.chebinterpolate(target, 21)
    return tuple(np.polynomial.chebyshev.cheb2poly(series)[::-1].tolist())


_MILLS = np.array(_mills_polynomial())


@inlined
def logit(x: float, near: float) -> Tails:
    lift = clip(abs(near) - _DEEP, 0.0, math.inf)
    small = exp(clip(lift - abs(x), _NOTHING, 0.0))
    large = 1.0 / (1.0 + small)
    small *= large
    below, above = (large, small) if x > 0.0 else (small, large)
    density = small * large
    return below, above, density, above - below, 1.0 - 6.0 * density, lift


@inlined
def probit(x: float, near: float) -> Tails:
    x, lift = clip(x, -1e8, 1e8), clip(0.5 * near * near - _DEEP, 0.0, math.inf)
    density = exp(clip(lift - 0.5 * x * x, _NOTHING, 0.0)) * (1 / math.sqrt(2 * math.pi))
    scale = 1.0 / (abs(x) + 4.0)
    t = (abs(x) - 4.0) * scale
    odd = even = 0.0
    for k in range(11):
        odd, even = odd * (t * t) + _MILLS[2 * k], even * (t * t) + _MILLS[2 * k + 1]
    tail = density * (odd * t + even) * scale
    below, above = (1.0 - tail, tail) if x > 0.0 else (tail, 1.0 - tail)
    return below, above, density, -x, x * x - 1.0, lift


@inlined
def cloglog(x: float, near: float) -> Tails:
    depth = exp(clip(near, 0.0, 40.0)) if near > 0.0 else -near
    lift = clip(depth - _DEEP, 0.0, math.inf)
    rate = exp(clip(x if near > 0.0 else x + lift, _NOTHING, 40.0))
    above = exp(clip(lift - rate if near > 0.0 else -rate, _NOTHING, 0.0))
    tail = 1 / 24 - rate * (1 / 120 - rate * (1 / 720))
    series = rate * (1.0 - rate * (1 / 2 - rate * (1 / 6 - rate * tail)))
    below = series if rate < 0.01 else 1.0 - above
    return below, above, rate * above, 1.0 - rate, 1.0 + rate * (rate - 3.0), lift
