"""The level-1 variance that a variance formula gives the rows of another table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.estimation.basis import chunks
from tierfit.inference.fitted import Fitted
from tierfit.model.derived.new_rows import read_new_rows
from tierfit.model.derived.recoding import Coding
from tierfit.model.formula import read_formula


def new_row_variances(fitted: Fitted, table: pd.DataFrame) -> Floats:
    """One for each row of the table; NaN where a row lacks one of the variance's predictors."""
    design, spec, model = fitted.design, fitted.design.spec, fitted.result.residual_model
    assert design.variance and spec.variance and model
    # Coded as the fixed part of a model of their own, they keep their levels and centres.
    terms = spec.variance.strip().removeprefix("~")
    formula = f"{read_formula(spec.formula).outcome.text} ~ {terms}"
    own = spec.model_copy(update={"formula": formula})
    coding = Coding(fitted.table, replace(design, spec=own, fixed=design.variance, groupings=()))
    rows = read_new_rows(coding, table, with_groups=False)
    coefficients = np.array([each.estimate for each in model.variance], np.float64)
    variances = np.full(len(table), np.nan)
    for chunk in chunks(range(rows.positions.size), coefficients.size):
        run = slice(chunk.start, chunk.stop)
        inputs = {name: values[run] for name, values in rows.inputs.items()}
        columns = coding.split(coding.code(inputs, len(chunk), rows.positions[run]))[0]
        variances[rows.positions[run]] = np.exp(coefficients @ columns)
    return variances
