"""The columns of a model's fixed part."""

from dataclasses import replace

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.design_columns import Columns
from tierfit.model.formula import MAX_COEFFICIENTS, Formula
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder


def fixed_columns(formula: Formula, spec: Spec, coder: Coder, frame: Frame) -> Columns:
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
