"""Fitting a model: the library's front door."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.estimation.estimates import Estimates
from tierfit.inference.summary import summarise
from tierfit.model.build import build_design
from tierfit.model.design import Design
from tierfit.model.spec import Spec, parse_spec
from tierfit.report.html import as_html
from tierfit.report.text import as_text
from tierfit.result import FitResult
from tierfit.runtime import serial_blas


@dataclass(frozen=True, repr=False)
class Fit:
    """A fitted model. It prints as a table; `result` holds the figures."""

    design: Design
    estimates: Estimates
    result: FitResult

    def __repr__(self) -> str:
        return as_text(self.result)

    def _repr_html_(self) -> str:
        return as_html(self.result)


def fit(table: pd.DataFrame | str | PathLike[str], formula: str, **options: Any) -> Fit:
    """Fit a model to a DataFrame or a data file. The keywords are the specification's keys."""
    spec = parse_spec(formula=formula, **options)
    if isinstance(table, str | PathLike):
        from tierfit.tables.read import read_table  # its libraries are slow to import

        table = read_table(Path(table)).table
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a DataFrame or a path, not a {type(table).__name__}.")
    return fit_spec(table, spec)


def fit_spec(table: pd.DataFrame, spec: Spec, *, null_models: bool = False) -> Fit:
    design = build_design(table, spec)
    # A trial step may overflow; the search sees that in the value and steps back.
    with serial_blas, np.errstate(all="ignore"):
        estimates = estimate(design)
        return Fit(design, estimates, summarise(design, estimates))
