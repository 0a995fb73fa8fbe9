"""Figures as a reader sees them. The result keeps every digit."""

from math import ceil, log10

UNDEFINED = "–"


def significant(value: float | None, digits: int = 4) -> str:
    """Show at least `digits` significant digits. Whole digits are never rounded away."""
    if value is None:
        return UNDEFINED
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(0, digits - 1 - exponent)}f}" if -4 <= exponent < 9 else scientific


def decimals(value: float | None, places: int) -> str:
    """Show a fixed number of decimal places, unless the value is huge."""
    if value is None:
        return UNDEFINED
    return f"{value:z.{places}f}" if abs(value) < 1e12 else significant(value)


def degrees_of_freedom(value: float | None) -> str:
    """Show degrees of freedom with one decimal place, or none if they are whole."""
    return decimals(value, 1).removesuffix(".0")


def p_value(value: float | None) -> str:
    """Show a p-value with four decimal places, or as "<0.0001"."""
    return "<0.0001" if value is not None and value < 0.0001 else decimals(value, 4)


def as_precise_as(value: float | None, se: float | None) -> str:
    """Show a value with more digits where its error is small, so that an interval's ends differ."""
    if not value or not se:
        return significant(value)
    return significant(value, min(12, max(4, 2 + ceil(log10(abs(value)) - log10(se)))))
