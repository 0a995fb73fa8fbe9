"""The wide tables, which may have millions of rows and so are built a column at a time."""

import numpy as np
import pandas as pd

from tierfit.frames.columns import Column, Kind, as_array, as_frame
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.diagnostics import ResidualsResult
from tierfit.schemas.predictions import PredictionsResult


def predictions(result: PredictionsResult) -> pd.DataFrame:
    """Return a row for each row of the data. Each category has columns such as `estimate[low]`."""
    columns = []
    for predicted in result.predicted:
        for key in ("estimate", "se", "lower", "upper"):
            name = key if predicted.category is None else f"{key}[{predicted.category}]"
            columns.append((name, as_array(getattr(predicted, key), Kind.NUMBER)))
    return as_frame(columns)


def residuals(result: ResidualsResult) -> pd.DataFrame:
    """Return a row for each row of the data. A residual that the family lacks is NaN."""
    columns = []
    for name in ("fitted", "raw", "pearson", "quantile"):
        values = getattr(result, name)
        if values is None:
            columns.append((name, np.full(len(result.quantile), np.nan)))
        else:
            columns.append((name, as_array(values, Kind.NUMBER)))
    return as_frame(columns)


def replicates(result: BootstrapResult) -> pd.DataFrame:
    """Return a row for each replicate, numbered from 1, and a column for each figure."""
    draws = result.draws
    columns: list[Column] = [
        ("replicate", np.arange(1, len(draws.converged) + 1)),
        ("converged", as_array(draws.converged, Kind.BOOLEAN)),
        ("singular", as_array(draws.singular, Kind.BOOLEAN)),
    ]
    for name, values in zip(draws.names, draws.columns, strict=True):
        columns.append((name, as_array(values, Kind.NUMBER)))
    return as_frame(columns)
