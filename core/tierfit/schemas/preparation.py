"""Steps that make a new table from a table."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from tierfit.schemas.request import Request

MAX_STEPS = 100

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Value = Annotated[str, Field(max_length=1000)]
NewName = Annotated[
    Name, Field(description="Of the new column. It takes the place of one with the same name.")
]
Expression = Annotated[str, Field(min_length=1, max_length=10_000)]


class _Request(Request):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class EditColumn(_Request):
    """Change how a column is understood. The keys apply in the order in which they stand here."""

    op: Literal["edit"] = "edit"
    column: Name
    missing: list[Value] = Field(
        default_factory=list, max_length=100, description="Values that mean missing, such as -99."
    )
    not_missing: list[Value] = Field(
        default_factory=list,
        max_length=100,
        description="Values that look like missing codes but are real, such as an age of 99.",
    )
    type: Literal["number", "category", "date", "duration"] | None = None
    date_order: Literal["day_first", "month_first"] | None = Field(
        default=None,
        description="With the type date: whether 01/02/2020 begins with the day or the month.",
    )
    order: list[Value] | None = Field(
        default=None,
        max_length=1000,
        description="Every category, lowest first. The column can then be an ordinal outcome.",
    )
    reference: Value | None = Field(default=None, description="The category to put first.")
    label: Value | None = Field(default=None, description="What the column measures.")
    rename: Name | None = None

    @model_validator(mode="after")
    def _numbers_have_no_categories(self) -> Self:
        has_order = self.order is not None or self.reference is not None
        if has_order and self.type not in (None, "category"):
            raise ValueError(
                f"order and reference are for categories, not for the type {self.type}."
            )
        return self

    @model_validator(mode="after")
    def _only_dates_have_a_date_order(self) -> Self:
        if self.date_order is not None and self.type != "date":
            raise ValueError("date_order needs the type date.")
        return self


class WideToLong(_Request):
    """One row for each occasion, from one column for each. Other columns are repeated."""

    op: Literal["wide_to_long"] = "wide_to_long"
    measures: dict[Name, Annotated[list[Name | None], Field(min_length=2, max_length=2000)]] = (
        Field(
            min_length=1,
            max_length=500,
            description="Each new column with its old ones, occasion by occasion, such as "
            '`{"score": ["score1", "score2"]}`. Null where a measure was not taken.',
        )
    )
    occasion: Name = Field(default="occasion", description="The new column of occasions.")
    occasions: list[Value] | None = Field(
        default=None,
        max_length=2000,
        description="Its values. Left out: the part in which the first measure's names differ.",
    )
    id: Name | None = Field(default=None, description="A new column that numbers the wide rows.")
    align: Literal["names", "position"] | None = Field(
        default=None,
        description="What decides a column's occasion: the wave in its name, or its position in "
        "its list. Left out: its position, and a name that contradicts that is refused.",
    )


class FilterRows(_Request):
    """Keep the rows in which a condition is true."""

    op: Literal["filter"] = "filter"
    condition: Expression = Field(description='Such as `age >= 18 & country == "DE"`.')


class Join(_Request):
    """Add the columns of a table that has one row for each group. Every row here is kept."""

    op: Literal["join"] = "join"
    table: Name = Field(description="The other table: over REST, a data set's id.")
    on: list[Name] = Field(min_length=1, max_length=10, description="The ids' columns here.")
    other_on: list[Name] | None = Field(
        default=None, max_length=10, description="Their names in the other table, if they differ."
    )
    columns: list[Name] | None = Field(
        default=None, max_length=5000, description="Which to add. Left out: all."
    )


class Recode(_Request):
    """A column with some values replaced."""

    op: Literal["recode"] = "recode"
    name: NewName
    column: Name
    values: dict[Value, Value | None] = Field(
        min_length=1, max_length=1000, description="Old values with their new ones; null: missing."
    )
    others: Literal["keep", "missing"] = Field(default="keep", description="Values not listed.")


class Cut(_Request):
    """Ordered categories from numbers."""

    op: Literal["cut"] = "cut"
    name: NewName
    column: Name
    thresholds: list[float] = Field(min_length=1, max_length=100, description="In rising order.")
    labels: list[Name] | None = Field(
        default=None, max_length=101, description="One more than the thresholds."
    )
    at_threshold: Literal["upper", "lower"] = Field(
        default="upper", description="The category of a value that equals a threshold."
    )


class Average(_Request):
    """The mean of several items in each row."""

    op: Literal["average"] = "average"
    name: NewName
    columns: list[Name] = Field(min_length=2, max_length=1000)
    min_answered: int | None = Field(
        default=None, ge=1, description="With fewer items the mean is missing. Left out: all."
    )


class Compute(_Request):
    """A column from an expression in the formula's grammar."""

    op: Literal["compute"] = "compute"
    name: NewName
    expression: Expression = Field(description="Such as `ifelse(age > 65, 1, 0)` or `log(pay)`.")


Step = Annotated[
    EditColumn | WideToLong | FilterRows | Join | Recode | Cut | Average | Compute,
    Field(discriminator="op"),
]


class PreparationRequest(_Request):
    """Steps, each applied to what the one before it gave."""

    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
