"""A fitted model with all that a further analysis of it may need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tierfit.estimation.choice import estimate_with_objective
from tierfit.estimation.estimates import Estimates
from tierfit.inference.chosen_errors import with_chosen_errors
from tierfit.inference.diagnostics.pearson import overdispersion_note
from tierfit.inference.restriction import with_chosen_likelihood
from tierfit.inference.summary.result import summarise
from tierfit.model.design import Design
from tierfit.model.spec import Spec
from tierfit.result import FitResult
from tierfit.runtime import serial_blas


@dataclass(frozen=True, repr=False)
class Fitted:
    """One model fitted to one table.

    `table` holds all the user's rows, and `design.rows` says which were used.
    """

    table: pd.DataFrame
    design: Design
    estimates: Estimates
    result: FitResult

    @property
    def spec(self) -> Spec:
        """The model's specification."""
        return self.design.spec

    @property
    def single_fits(self) -> Sequence["Fitted"]:
        """This fit alone, where a pooled fit lists its imputations."""
        return (self,)


def fit_design(table: pd.DataFrame, design: Design, *, check_dispersion: bool = False) -> Fitted:
    """Fit a design and summarise it. `check_dispersion` adds a note if counts vary too much."""
    # A trial step may overflow; the search sees that in the value and steps back.
    with serial_blas, np.errstate(all="ignore"):
        design = with_chosen_likelihood(design)
        estimates, objective = estimate_with_objective(design)
        estimates = with_chosen_errors(design, estimates)
        result = summarise(design, estimates, objective)
        if check_dispersion and (note := overdispersion_note(design, estimates, objective)):
            result.notes.append(note)
    return Fitted(table, design, estimates, result)
