"""Stage 1: parse the formula. Nothing here has seen a table.

`syntax` turns the text into a tree, `expressions` checks the arithmetic in it, and `expansion`
multiplies out its terms into a `Formula`.
"""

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
