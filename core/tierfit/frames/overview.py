"""The tables of a data set's overview."""

from collections.abc import Iterator

import pandas as pd

from tierfit.frames.columns import Kind, as_array, as_frame
from tierfit.frames.fields import kinds_of
from tierfit.frames.table import Block, Rows, TidyTable, numbers, texts
from tierfit.schemas.overview import LikelyGrouping, TableOverview


def _columns(overview: TableOverview) -> Iterator[Block]:
    for column in overview.columns:
        yield {
            "name": column.name,
            "level": column.level,
            "constant_within": ", ".join(column.constant_within) or None,
            "n_other": column.distribution.n_other,
        }


def _groupings(overview: TableOverview) -> Iterator[Block]:
    for grouping in overview.groupings:
        yield dict(grouping) | {
            "within": ", ".join(grouping.within) or None,
            "crossed_with": ", ".join(grouping.crossed_with) or None,
        }


def _distributions(overview: TableOverview) -> Iterator[Block]:
    for column in overview.columns:
        distribution = column.distribution
        block = {"name": column.name, "label": distribution.labels, "count": distribution.counts}
        if edges := distribution.edges:
            yield {**block, "lower": edges[:-1], "upper": edges[1:]}
        else:
            yield block


def _preview(overview: TableOverview) -> pd.DataFrame:
    return as_frame(
        (column.name, as_array([row[k] for row in overview.preview], Kind.TEXT))
        for k, column in enumerate(overview.columns)
    )


OVERVIEW_TABLES = (
    TidyTable(
        "columns",
        "Each column, with the level that it describes.",
        Rows(texts("name", "level", "constant_within") | {"n_other": Kind.INTEGER}, _columns),
    ),
    TidyTable(
        "groupings",
        "The likely groups, with their sizes and nesting.",
        Rows(kinds_of(LikelyGrouping) | texts("within", "crossed_with"), _groupings),
    ),
    TidyTable(
        "distributions",
        "The count of each column's labels or bins.",
        Rows(
            texts("name", "label") | numbers("lower", "upper") | {"count": Kind.INTEGER},
            _distributions,
        ),
    ),
    TidyTable("preview", "The first rows, as text.", _preview),
)
