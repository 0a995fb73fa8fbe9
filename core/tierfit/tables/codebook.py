"""A DataFrame as described columns, and back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from tierfit.model.columns.column import Column, attrs_with, column_at
from tierfit.model.columns.source import places_of
from tierfit.tables.strings import look_alikes


def columns_of(table: pd.DataFrame) -> dict[str, Column]:
    """Return each column by its name, which must be its own."""
    names = [str(name) for name in table.columns.tolist()]
    if len(set(names)) < len(names):
        places_of(names, names)  # It names the column that is there twice.
    return {name: column_at(table, position, name) for position, name in enumerate(names)}


def table_of(columns: Mapping[str, Column]) -> pd.DataFrame:
    """Return a table that shares the columns' memory and carries their descriptions."""
    table = pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)
    table.attrs = attrs_with(
        {}, {name: replace(c, look_alikes=_look_alikes(c.values)) for name, c in columns.items()}
    )
    return table


def labels_of(values: pd.Categorical) -> pa.Array:
    """Return the categories as an Arrow array of strings, in their order."""
    return pa.table({"": values.categories.astype(str)})[0].cast(pa.string()).combine_chunks()


def _look_alikes(values: Any) -> list[str]:
    # Labels that are never repeated can be neither groups nor categories.
    if not isinstance(values, pd.Categorical) or len(values.categories) >= len(values):
        return []
    return look_alikes(labels_of(values))
