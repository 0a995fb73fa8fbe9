"""A table at a glance: its first rows, its distributions and its likely levels."""

from pydantic import Field

from tierfit.result import Record, Result
from tierfit.schemas.request import Request


class OverviewRequest(Request):
    """What to show of a table."""

    preview_rows: int = Field(default=20, ge=0, le=200, description="How many rows to show.")
    groups: list[str] | None = Field(
        default=None,
        max_length=10,
        description="The columns that define groups. Left out: the likely ones.",
    )


class Distribution(Record):
    """A histogram, with `edges`, or the counts of the values in `labels`."""

    counts: list[int]
    edges: list[float] | None = Field(default=None, description="One more than the counts.")
    labels: list[str] | None = None
    n_other: int = Field(default=0, description="Rows whose value is too rare to be listed.")


class ColumnOverview(Record):
    name: str
    distribution: Distribution
    constant_within: list[str] = Field(
        description="The groupings in whose every group it has one value, fewest groups first."
    )
    level: str | None = Field(
        description="The first of those, which is the level that it describes. "
        "Null where it varies from row to row."
    )


class LikelyGrouping(Record):
    """Groups that a random term could name."""

    name: str = Field(description="As a result calls it: `school`, or `school:class`.")
    columns: list[str] = Field(description="Several where labels such as 1, 2, 3 are reused.")
    term: str = Field(description="Its random intercept as a formula spells it.")
    n_groups: int
    smallest: int = Field(description="Rows in the smallest group.")
    median: float
    largest: int
    within: list[str] = Field(description="The groupings in which it is nested, outermost first.")
    crossed_with: list[str]


class TableOverview(Result):
    n_rows: int
    preview: list[list[str | None]] = Field(
        description="The first rows, in the order of `columns`. Null is a missing value."
    )
    columns: list[ColumnOverview]
    groupings: list[LikelyGrouping] = Field(description="From the fewest groups to the most.")
