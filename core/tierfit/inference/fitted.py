"""A fitted model with all that a further analysis of it may need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tierfit.estimation.choice import estimate
from tierfit.estimation.estimates import Estimates
from tierfit.inference.df.few_groups import allow_for_few_groups
from tierfit.inference.summary.result import summarise
from tierfit.model.design import Design
from tierfit.result import FitResult
from tierfit.runtime import serial_blas


@dataclass(frozen=True, repr=False)
class Fitted:
    """`table` holds all the user's rows; `design.rows` says which were used.

    A pooled fit has the fit to each of its `imputations`, and its design's rows are the first's.
    """

    table: pd.DataFrame
    design: Design
    estimates: Estimates
    result: FitResult
    imputations: Sequence["Fitted"] = ()


def fit_design(table: pd.DataFrame, design: Design) -> Fitted:
    # A trial step may overflow; the search sees that in the value and steps back.
    with serial_blas, np.errstate(all="ignore"):
        estimates = allow_for_few_groups(design, estimate(design))
        return Fitted(table, design, estimates, summarise(design, estimates))
