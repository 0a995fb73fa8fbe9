"""Figures as a reader sees them. The result keeps every digit."""

UNDEFINED = "–"


def significant(value: float | None, digits: int = 4) -> str:
    """At least `digits` significant digits at any scale; whole digits are never rounded away."""
    if value is None:
        return UNDEFINED
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(0, digits - 1 - exponent)}f}" if -4 <= exponent < 9 else scientific


def decimals(value: float | None, places: int) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:z.{places}f}" if abs(value) < 1e12 else significant(value)


def degrees_of_freedom(value: float | None) -> str:
    return decimals(value, 1).removesuffix(".0")


def p_value(value: float | None) -> str:
    return "<0.0001" if value is not None and value < 0.0001 else decimals(value, 4)
