"""Whether a model can be fitted, as far as that shows without fitting it."""

from collections.abc import Sequence

import pandas as pd

from tierfit.model.build import build_design
from tierfit.model.checks.crossed import elimination_order
from tierfit.model.checks.quadrature import asked_points
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.design import Design
from tierfit.model.imputations import build_imputations
from tierfit.model.spec import Spec


def checked_design(table: pd.DataFrame, spec: Spec) -> Design:
    """Return a new model's design, or one imputation's, or refuse what shows without fitting."""
    design = workable_designs(table, spec)[0]
    refuse_doubtful_columns(table, spec)
    return design


def workable_designs(table: pd.DataFrame, spec: Spec) -> Sequence[Design]:
    """Return the design, or one for each imputation, taking the columns as they are."""
    designs = build_imputations(table, spec).designs if spec.pooled else [build_design(table, spec)]
    for design in designs:
        asked_points(design)
        elimination_order(design)
    return designs
