"""One-sided formulas, such as `~ sex + age` for the level-1 variance."""

from functools import lru_cache
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.model.formula.expansion import Formula, Terms, read_right_side
from tierfit.model.formula.syntax import Node, parse_right_side

MAX_ONE_SIDED_COEFFICIENTS = 100


class OneSided(NamedTuple):
    """A one-sided formula's terms, which include the intercept, and their variables."""

    terms: Terms
    predictors: tuple[Node, ...]


def right_side(text: str) -> str:
    """Return what follows the `~`, which a one-sided formula may leave out."""
    return text.strip().removeprefix("~")


def read_one_sided(text: str, predicted: str, model: Formula) -> OneSided:
    """Return the formula that goes with a model. Refusals name what it predicts, as "variance"."""
    formula = _parse(text, predicted)
    columns = {name for node in formula.predictors for name in node.columns()}
    if used := [name for name in model.outcome.columns() if name in columns]:
        raise InputError(f"The {predicted} cannot depend on the outcome's own column '{used[0]}'.")
    return formula


@lru_cache(maxsize=256)
def _parse(text: str, predicted: str) -> OneSided:
    side = right_side(text)
    if "~" in side or not side.strip():
        raise InputError(f"A {predicted} formula lists predictors alone, as in ~ sex + age.")
    try:
        terms, offsets, random, predictors = read_right_side(parse_right_side(side))
    except InputError as error:
        cause = str(error).partition(": ")[2] or str(error)
        raise InputError(f"In the {predicted} formula: {cause}") from None
    if random or offsets or not terms.intercept or not predictors:
        raise InputError(
            f"A {predicted} formula needs a predictor and keeps its intercept. "
            "It has no random term and no offset."
        )
    return OneSided(terms, predictors)
