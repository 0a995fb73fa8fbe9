"""Numbers and times as a user types them into a tool's field."""

import re

from tierfit.errors import InputError
from tierfit.tables.profile import ColumnProfile
from tierfit.tables.steps.expression_times import time_in_days
from tierfit.wording import quoted

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def number_in(text: str) -> str:
    """Return a text that is a number, and refuse any other."""
    if not _NUMBER.fullmatch(text):
        raise InputError(
            f"{quoted(text)} is not a number. Write decimals with a point, "
            "and put a semicolon between several values."
        )
    return text


def days_in(text: str, column: ColumnProfile) -> float:
    """Return the days for which a text stands, in a column of dates or of durations."""
    return time_in_days(text, "date" if column.kind == "date" else "duration")
