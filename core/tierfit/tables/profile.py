"""What is in a table's columns. Importing this module does not import pandas."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from tierfit.result import Note, Record
from tierfit.runtime import in_parallel

if TYPE_CHECKING:
    import pandas as pd


class ColumnProfile(Record):
    """One column at a glance."""

    name: str
    kind: Literal["number", "text", "date", "duration"] = Field(
        description="Dates and durations count in days, dates since 1 January 1970. So do their "
        "min, mean and max."
    )
    label: str | None = Field(default=None, description="What the column measures.")
    n_missing: int
    n_distinct: int
    levels: list[str] | None = Field(
        default=None, description="The values in their default order, where there are few."
    )
    categorical: bool = Field(
        default=False, description="Declared as categories, even if its labels are numbers."
    )
    ordered: bool = Field(default=False, description="The levels run from lowest to highest.")
    value_labels: dict[str, str] = Field(
        default_factory=dict, description="The file's codes with their labels, if at most 200."
    )
    missing_codes: list[str] = Field(
        default_factory=list, description="Values that were declared missing."
    )
    not_missing: list[str] = Field(
        default_factory=list, description="Values that were confirmed to be real."
    )
    likely_missing: list[str] = Field(
        default_factory=list,
        description="Values that stop a fit until they are declared missing or confirmed.",
    )
    min: float | None = None
    mean: float | None = None
    max: float | None = None
    notes: list[Note] = Field(default_factory=list)


def profile_columns(table: "pd.DataFrame") -> list[ColumnProfile]:
    """Describe each column of a table as `read_table` gives it."""
    from tierfit.tables.codebook import columns_of
    from tierfit.tables.describe import describe_column

    fields = in_parallel(lambda item: describe_column(*item), list(columns_of(table).items()))
    return [ColumnProfile(**column) for column in fields]
