"""Whether a model can be fitted, as far as that shows without fitting it."""

import pandas as pd

from tierfit.model.build import build_design
from tierfit.model.checks.crossed import elimination_order
from tierfit.model.checks.quadrature import asked_points
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.design import Design
from tierfit.model.imputations import build_imputations
from tierfit.model.spec import Spec


def checked_design(table: pd.DataFrame, spec: Spec) -> Design:
    """Return a new model's design, having refused all that shows without fitting."""
    design = workable_design(table, spec)
    refuse_doubtful_columns(table, spec)
    return design


def workable_design(table: pd.DataFrame, spec: Spec) -> Design:
    """Return the design, or a pooled model's first, taking the columns as they are."""
    design = build_imputations(table, spec).designs[0] if spec.pooled else build_design(table, spec)
    asked_points(design)
    elimination_order(design)
    return design
