"""The level-1 variance or the dispersion that a model gives the rows of another table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.arrays import Floats, Ints
from tierfit.estimation.basis import chunks
from tierfit.estimation.estimates import inverse_dispersions
from tierfit.estimation.parameters import DISPERSION
from tierfit.inference.fitted import Fitted
from tierfit.model.derived.new_rows import read_new_rows
from tierfit.model.derived.recoding import Coding
from tierfit.model.design_columns import Columns
from tierfit.model.formula import read_formula
from tierfit.model.formula.one_sided import right_side


def new_row_variances(fitted: Fitted, table: pd.DataFrame) -> Floats:
    """Return σ²dᵢ for each row of the table, and NaN where a row lacks what that needs."""
    variance = fitted.estimates.residual_variance
    assert variance is not None
    variances = np.full(len(table), variance)
    for structure in fitted.design.residuals:
        if not structure.has_unequal_variances:
            continue
        figures = getattr(fitted.result.residual_model, structure.key)
        formula = structure.inputs(structure.setting).formula
        if formula and structure.columns:
            by_structure = np.full(len(table), np.nan)
            for positions, columns in one_sided_columns(fitted, formula, structure.columns, table):
                by_structure[positions] = structure.new_row_variances(figures, columns)
        else:
            by_structure = structure.new_row_variances(figures, np.empty((0, len(table))))
        variances *= by_structure / variance
    return variances


def new_row_inverse_dispersions(fitted: Fitted, table: pd.DataFrame) -> Floats:
    """Return 1 / dispersion by its formula for each row, and NaN where a row lacks a predictor."""
    design = fitted.design
    part = fitted.estimates.parts[DISPERSION]
    formula = design.spec.part_formulas[DISPERSION]
    fitted_columns = design.predictor(DISPERSION).columns
    values = np.full(len(table), np.nan)
    for positions, columns in one_sided_columns(fitted, formula, fitted_columns, table):
        values[positions] = inverse_dispersions(part, list(columns), positions.size)
    return values


def one_sided_columns(
    fitted: Fitted, formula: str, columns: Columns, table: pd.DataFrame
) -> Iterator[tuple[Ints, Floats]]:
    """Yield, for chunks of m complete rows of the table, their positions and their k columns.

    `columns` are the one-sided formula's on the fitted rows. The new ones have the shape (k, m).
    """
    # Coded as the fixed part of a model of their own, the terms keep their levels and centres.
    design = fitted.design
    outcome = read_formula(design.spec.formula).outcome.text
    spec = design.spec.model_copy(update={"formula": f"{outcome} ~ {right_side(formula)}"})
    coding = Coding(fitted.table, replace(design, spec=spec, fixed=columns, groupings=()))
    rows = read_new_rows(coding, table, with_groups=False)
    for chunk in chunks(range(rows.positions.size), len(columns.names)):
        run = slice(chunk.start, chunk.stop)
        inputs = {name: values[run] for name, values in rows.inputs.items()}
        matrix = coding.code(inputs, len(chunk), rows.positions[run])
        yield rows.positions[run], coding.split(matrix)[0]
