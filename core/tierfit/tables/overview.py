"""A table at a glance, for a page. Nothing here needs Numba."""

from typing import Any

import numpy as np
import pandas as pd

from tierfit.model.columns.labels import label_of, numbers_in
from tierfit.model.columns.times import in_days, kind_of_time, time_labels
from tierfit.runtime import in_parallel
from tierfit.schemas.overview import ColumnOverview, Distribution, OverviewRequest, TableOverview
from tierfit.tables.codebook import columns_of
from tierfit.tables.given import Table, as_frame
from tierfit.tables.hierarchy import find_groupings, plain_values

_BARS = 20


def describe_table(table: Table, request: OverviewRequest | None = None) -> TableOverview:
    """Return the first rows, each column's distribution and level, and the likely groups.

    Columns of lists or records are left out.
    """
    table = as_frame(table)
    request = request or OverviewRequest()
    described = {name: c for name, c in columns_of(table).items() if not _is_nested(c.values)}
    columns = [(name, pd.Series(c.values, copy=False)) for name, c in described.items()]
    groupings = find_groupings(dict(columns), request.groups)

    def describe(item: tuple[str, pd.Series]) -> ColumnOverview:
        name, column = item
        values = plain_values(column)
        within = [groups.summary.name for groups in groupings if groups.has_one_value(values)]
        return ColumnOverview(
            name=name,
            distribution=_distribution(column),
            constant_within=within,
            level=within[0] if within else None,
        )

    first_rows = np.arange(min(request.preview_rows, len(table)))
    shown = [column.take(first_rows).texts() for column in described.values()]
    return TableOverview(
        n_rows=len(table),
        preview=[list(row) for row in zip(*shown, strict=True)],
        columns=in_parallel(describe, columns),
        groupings=[groups.summary for groups in groupings],
    )


def _is_nested(values: Any) -> bool:
    if values.dtype == object:
        return any(isinstance(value, list | dict | set | np.ndarray) for value in values)
    return values.dtype.type in (list, dict)


def _distribution(column: pd.Series) -> Distribution:
    if column.dtype.kind in "iuf":
        return _of_numbers(column.to_numpy(np.float64, na_value=np.nan, copy=True))
    if kind := kind_of_time(column):
        counted = _of_numbers(in_days(column))
        times = counted.labels and time_labels(numbers_in(counted.labels), kind)
        return counted.model_copy(update={"labels": times})
    labels = pd.Categorical(column)
    counts = np.bincount(labels.codes.astype(np.intp) + 1, minlength=len(labels.categories) + 1)[1:]
    shown = np.sort(np.argsort(-counts, kind="stable")[:_BARS])
    return Distribution(
        counts=counts[shown].tolist(),
        labels=[label_of(label) for label in labels.categories[shown]],
        n_other=int(counts.sum() - counts[shown].sum()),
    )


def _of_numbers(values: np.ndarray) -> Distribution:
    values.sort()
    values = values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]
    if not values.size:
        return Distribution(counts=[], labels=[])
    is_first = np.append(True, values[1:] != values[:-1])
    if np.count_nonzero(is_first) <= _BARS:
        starts = is_first.nonzero()[0]
        return Distribution(
            counts=np.diff(starts, append=values.size).tolist(),
            labels=[label_of(value) for value in values[starts]],
        )
    low, high = values[0], values[-1]
    if max(-low, high) < 2**52 and np.array_equal(np.floor(values), values):
        # Bars that hold different numbers of whole values would show teeth that are not there.
        width = np.ceil((high - low + 1) / _BARS)
        edges = low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    else:
        shares = np.linspace(0, 1, _BARS + 1)
        edges = np.maximum.accumulate(low * (1 - shares) + high * shares)
    counts = np.diff(values.searchsorted(edges[:-1]), append=values.size)
    return Distribution(counts=counts.tolist(), edges=edges.tolist())
