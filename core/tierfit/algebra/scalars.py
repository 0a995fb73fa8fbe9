"""Elementary functions without branches or calls, which lets the loops around them vectorise.

Those of the C library take one value at a time, and most of a fit would be spent in them.
"""

import math
from typing import Any

import numpy as np

from tierfit.compiled import inlined

_LOG2_E = 1 / math.log(2)
# log 2 in two parts, the first so short that its multiples are exact.
_LN2_HIGH = 0.693145751953125
_LN2_LOW = 1.4286068203094173e-06
# Adding this rounds to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@inlined
def bits_of(x: float) -> Any:
    """Return the 64 bits of x as an integer."""
    return np.float64(x).view(np.int64)


@inlined
def from_bits(bits: int) -> Any:
    """Return the number with these 64 bits."""
    return np.int64(bits).view(np.float64)


@inlined
def clip(x: float, low: float, high: float) -> float:
    """Return x within its bounds. NaN stays NaN."""
    x = low if x < low else x
    return high if x > high else x


@inlined
def exp(x: float) -> float:
    """Return e^x to within 2 units in the last place. The caller keeps x within ±700.

    With the whole number k nearest to x / log 2, e^x = 2^k e^r for a remainder r within ±0.35.
    """
    shifted = x * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    # Taylor's series, bracketed so that its parts need not wait for each other.
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600)
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    power_of_two = from_bits((bits_of(shifted) + 1023) << 52)
    return series * power_of_two


@inlined
def log(x: float) -> float:
    """Return the logarithm of a positive x that is not subnormal.

    With x = 2^k m for m between √½ and √2, it is k log 2 + 2 atanh(s) at s = (m - 1) / (m + 1).
    """
    bits = bits_of(x)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = from_bits(bits - (exponent << 52))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    k = from_bits(exponent + _ROUNDER_BITS) - _ROUNDER
    return k * (_LN2_HIGH + _LN2_LOW) + 2.0 * s * (1.0 + s * s * atanh_tail(s * s))


@inlined
def atanh_tail(t: float) -> float:
    """Return (atanh(s) - s) / s³ at t = s², for |s| up to 0.172."""
    t2 = t * t
    t4 = t2 * t2
    low = (1 / 3 + t * (1 / 5)) + t2 * (1 / 7 + t * (1 / 9))
    high = (1 / 11 + t * (1 / 13)) + t2 * (1 / 15 + t * (1 / 17))
    return low + t4 * (high + t4 * (1 / 19))
