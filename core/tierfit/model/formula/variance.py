"""The one-sided formula of the level-1 variance."""

from functools import lru_cache
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.model.formula.expansion import Formula, Terms, read_right_side
from tierfit.model.formula.syntax import Node, parse_right_side
from tierfit.model.spec import Spec


class VarianceFormula(NamedTuple):
    """The terms of the level-1 variance, their variables, and the columns that those read."""

    fixed: Terms
    predictors: tuple[Node, ...]
    columns: tuple[str, ...]


def variance_formula(spec: Spec, model: Formula) -> VarianceFormula | None:
    if spec.variance is None:
        return None
    formula = _read_variance(spec.variance)
    if used := [name for name in model.outcome.columns() if name in formula.columns]:
        raise InputError(f"The variance cannot depend on the outcome's own column '{used[0]}'.")
    return formula


@lru_cache(maxsize=256)
def _read_variance(text: str) -> VarianceFormula:
    """Written with or without its `~`."""
    terms = text.strip().removeprefix("~")
    if "~" in terms or not terms.strip():
        raise InputError("A variance formula lists predictors alone, as in ~ sex + age.")
    try:
        fixed, offsets, random, predictors = read_right_side(parse_right_side(terms))
    except InputError as error:
        cause = str(error).partition(": ")[2] or str(error)
        raise InputError(f"In the variance formula: {cause}") from None
    if random or offsets or not fixed.intercept or not predictors:
        raise InputError(
            "A variance formula needs a predictor and keeps its intercept. "
            "It has no random term and no offset."
        )
    columns = dict.fromkeys(name for node in predictors for name in node.columns())
    return VarianceFormula(fixed, predictors, tuple(columns))


def all_predictors(formula: Formula, spec: Spec) -> tuple[Node, ...]:
    """Return the variables of the fixed and random terms, then those of the variance formula."""
    variance = variance_formula(spec, formula)
    return (*formula.predictors, *(variance.predictors if variance else ()))
