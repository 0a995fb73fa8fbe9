"""Fitting a model: the library's front door."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.measures.null_models import with_null_models
from tierfit.model.build import build_design
from tierfit.model.spec import Spec, parse_spec
from tierfit.report.html import as_html
from tierfit.report.text import as_text


class Fit(Fitted):
    """A fitted model. It prints as a table; `result` holds the figures."""

    def __repr__(self) -> str:
        return as_text(self.result)

    def _repr_html_(self) -> str:
        return as_html(self.result)


def fit(
    table: pd.DataFrame | str | PathLike[str],
    formula: str,
    *,
    null_models: bool = False,
    **options: Any,
) -> Fit:
    """Fit a model to a DataFrame or a data file. The keywords are the specification's keys.

    `null_models` adds the measures that need further fits, such as McFadden's R².
    """
    spec = parse_spec(formula=formula, **options)
    if isinstance(table, str | PathLike):
        from tierfit.tables.read import read_table  # its libraries are slow to import

        table = read_table(Path(table)).table
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a DataFrame or a path, not a {type(table).__name__}.")
    return fit_spec(table, spec, null_models=null_models)


def fit_spec(table: pd.DataFrame, spec: Spec, *, null_models: bool = False) -> Fit:
    # pandas copies a shared column before writing to it, so later edits leave the fit alone.
    table = table.copy(deep=False)
    fitted = fit_design(table, build_design(table, spec))
    if null_models:
        fitted = with_null_models(fitted)
    return Fit(table, fitted.design, fitted.estimates, fitted.result)
