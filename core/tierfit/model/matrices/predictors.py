"""The fixed columns of a model's linear predictors."""

from dataclasses import replace

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.design import Predictor
from tierfit.model.design_columns import Columns
from tierfit.model.formula import MAX_COEFFICIENTS, Formula
from tierfit.model.formula.one_sided import MAX_ONE_SIDED_COEFFICIENTS, read_one_sided
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder


def fixed_columns(formula: Formula, spec: Spec, coder: Coder, frame: Frame) -> Columns:
    """Return the columns of the mean's X."""
    side = formula.fixed
    if FAMILIES[spec.family].has_thresholds and not side.intercept:
        frame.note(
            "intercept_kept",
            "An ordinal model's thresholds are its intercepts, so they cannot be removed.",
        )
        side = replace(side, intercept=True)
    if not side.intercept and not side.terms:
        raise InputError("The model has no fixed effect. Keep the intercept or add a predictor.")
    return coder.columns(side, MAX_COEFFICIENTS, "coefficients")


def part_predictors(formula: Formula, spec: Spec, coder: Coder) -> tuple[Predictor, ...]:
    """Return each predictor beside the mean that has a formula."""
    links = FAMILIES[spec.family].part_links(spec.part_formulas)
    parts = []
    for name, text in spec.part_formulas.items():
        terms = read_one_sided(text, name, formula).terms
        columns = coder.columns(terms, MAX_ONE_SIDED_COEFFICIENTS, f"coefficients of the {name}")
        parts.append(Predictor(name, links[name], columns))
    return tuple(parts)
