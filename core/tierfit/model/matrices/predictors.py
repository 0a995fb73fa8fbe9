"""A model's predictors, and the columns of its fixed part."""

from collections.abc import Mapping
from dataclasses import replace

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.columns.inputs import describe_gaps
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.source import Source
from tierfit.model.design import Columns
from tierfit.model.formula import MAX_COEFFICIENTS, Formula
from tierfit.model.formula.syntax import Node
from tierfit.model.partitions import Factor, is_constant
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder
from tierfit.model.terms.functions import evaluate
from tierfit.wording import quoted


def predictor_values(node: Node, frame: Frame, sources: Mapping[str, Source]) -> Floats | Factor:
    value = evaluate(node, frame)
    if isinstance(value, Factor) and value.size > MAX_COEFFICIENTS:
        raise InputError(
            f"'{node.label}' has {value.size:,} categories, more than the limit of "
            f"{MAX_COEFFICIENTS:,} coefficients. Groups belong in a random term."
        )
    if value.size > 1 if isinstance(value, Factor) else not is_constant(value):
        return value
    only = value.labels()[0] if isinstance(value, Factor) else label_of(value[0])
    raise InputError(
        f"The predictor '{node.label}' has only one value ({quoted(only)}) in the rows used, "
        f"so it can have no effect. Leave it out.{describe_gaps(sources)}"
    )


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
