"""The options that hold a table's values, taken as pandas gives them."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_scalar

from tierfit.model.columns.times import in_days, time_labels

# Each maps a column's name to one or more of its values.
_KEYS_WITH_CELLS = ("at", "rows")


def with_plain_cells(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with dates and durations as text, and None for any missing value."""
    plain = dict(options)
    for key in _KEYS_WITH_CELLS:
        if isinstance(columns := options.get(key), Mapping):
            plain[key] = {name: _plain_cells(cells) for name, cells in columns.items()}
    return plain


def _plain_cells(cells: Any) -> Any:
    if is_list_like(cells) and not isinstance(cells, Mapping):
        return [_plain(cell) for cell in cells]
    return _plain(cells)


def _plain(cell: Any) -> Any:
    if is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, date | np.datetime64):
        return time_labels(in_days(pd.to_datetime([cell])), "date")[0]
    if isinstance(cell, timedelta | np.timedelta64):
        return time_labels(in_days(pd.to_timedelta([cell])), "duration")[0]
    return cell
