"""The design that each estimator fits."""

from dataclasses import replace

import pandas as pd

from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.design import Design
from tierfit.model.formula import read_formula
from tierfit.model.spec import parse_spec
from tierfit.model.terms.factors import derived_spec
from tierfit.schemas.studies import Estimator


def estimator_design(table: pd.DataFrame, base: Design, estimator: Estimator) -> Design:
    """Return the rows of the generator's design `base`, coded for an estimator's model."""
    chosen = estimator.model_dump(include={"method", "quadrature_points", "reml", "errors", "df"})
    formula = estimator.formula or base.spec.formula
    spec = parse_spec(**derived_spec(base, formula=formula).model_dump() | chosen)
    for key in ("errors", "df"):
        inherited = spec.model_copy(update={key: getattr(base.spec, key)})
        if chosen[key] == "auto" and not inherited.error_fault():
            spec = inherited
    if formula == base.spec.formula:
        design = replace(base, spec=spec)
    else:
        outcome = read_formula(base.spec.formula).outcome.text
        if read_formula(formula).outcome.text != outcome:
            raise InputError(f"Its formula must have the generator's outcome, {outcome}.")
        design = build_design(table if base.rows is None else table.iloc[base.rows], spec)
        if design.n_obs < base.n_obs:
            raise InputError(
                f"Its formula lacks values in {base.n_obs - design.n_obs:,} of the generator's "
                "rows. Leave those rows out of the data first."
            )
    return replace(design, groupings=(), nested=True) if estimator.single_level else design
