"""What a user can say about a file, where it does not speak for itself."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}

DecimalMark = Literal["point", "comma"]

_NAMES = {
    "separator": {character: name for name, character in SEPARATORS.items()} | {"\\t": "tab"},
    "decimal": {character: name for name, character in DECIMAL_MARKS.items()},
}


class ReadOptions(BaseModel):
    """How to read a file. What is left out, or empty, is taken from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    sheet: str | None = Field(
        default=None,
        description="The sheet of a workbook, or the data frame of an R data file: "
        "its name, or its number from 1.",
    )
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = Field(
        default=None, description="What stands between the fields of a row."
    )
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark: a point (1.5) or a comma (1,5)."
    )
    date_order: Literal["day_first", "month_first"] | None = Field(
        default=None,
        description="Whether a date such as 01/02/2020 begins with the day or the month.",
    )
    encoding: str | None = Field(
        default=None, description="The text encoding, such as utf-8, windows-1251 or shift-jis."
    )
    header_row: int | None = Field(
        default=None, ge=0, description="The line that holds the column names; 0 if there is none."
    )
    first_data_row: int | None = Field(
        default=None, ge=1, description="The line on which the data begin."
    )
    footer_rows: int | None = Field(
        default=None, ge=0, le=1000, description="How many lines at the end are not data."
    )
    short_rows: Literal["refuse", "fill"] | None = Field(
        default=None, description="With fill, a row that ends early has missing values at its end."
    )
    missing: str | None = Field(
        default=None,
        max_length=2000,
        description="Further marks for a missing value, such as -99; age=999. A mark without a "
        "column's name holds for every column.",
    )
    not_missing: str | None = Field(
        default=None,
        max_length=2000,
        description="Values that look like marks for a missing value but are real, such as "
        "country=NA; age=99.",
    )

    @model_validator(mode="before")
    @classmethod
    def _as_forms_send_them(cls, given: Any) -> Any:
        """An empty field is no choice, and a character stands for its name."""
        if not isinstance(given, dict):
            return given
        return {
            key: _NAMES.get(key, {}).get(value, value) if isinstance(value, str) else value
            for key, value in given.items()
            if value != ""
        }

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"'{encoding}' is not a known encoding. Examples: utf-8, utf-16, windows-1252."
            ) from None
        return encoding
