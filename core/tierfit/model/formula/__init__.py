"""Stage 1: parse the formula. Nothing here has seen a table."""

from tierfit.model.formula.expansion import (
    MAX_COEFFICIENTS,
    MAX_GROUPINGS,
    Formula,
    RandomPart,
    Term,
    Terms,
    read_formula,
)

__all__ = [
    "MAX_COEFFICIENTS",
    "MAX_GROUPINGS",
    "Formula",
    "RandomPart",
    "Term",
    "Terms",
    "read_formula",
]
