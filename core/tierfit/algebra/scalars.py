"""Elementary functions without branches or calls, which lets the loops around them vectorise."""

import math
from typing import Any

from numba import types

from tierfit.compiled import inlined, intrinsic

_LOG2_E = 1 / math.log(2)
# log 2 in two parts, the first so short that its multiples are exact.
_LN2_HIGH = 0.693145751953125
_LN2_LOW = 1.4286068203094173e-06
# Adding this rounds to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@intrinsic
def bits_of(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.int64))

    return types.int64(types.float64), generate


@intrinsic
def from_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


@inlined
def clip(x: float, low: float, high: float) -> float:
    x = low if x < low else x
    return high if x > high else x


@inlined
def exp(x: float) -> float:
    """e^x to within 2 units in the last place. The caller keeps x within ±700."""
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
    return series * from_bits((bits_of(shifted) + 1023) << 52)


@inlined
def log(x: float) -> float:
    """The logarithm of a positive, normal x."""
    bits = bits_of(x)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = from_bits(bits - (exponent << 52))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    k = from_bits(exponent + _ROUNDER_BITS) - _ROUNDER
    return k * (_LN2_HIGH + _LN2_LOW) + 2.0 * s * (1.0 + s * s * atanh_tail(s * s))


@inlined
def atanh_tail(t: float) -> float:
    """(atanh(s) - s) / s³ at t = s², for |s| up to 0.172."""
    t2 = t * t
    t4 = t2 * t2
    low = (1 / 3 + t * (1 / 5)) + t2 * (1 / 7 + t * (1 / 9))
    high = (1 / 11 + t * (1 / 13)) + t2 * (1 / 15 + t * (1 / 17))
    return low + t4 * (high + t4 * (1 / 19))
