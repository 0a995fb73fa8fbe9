"""The display formats by which SPSS, Stata and SAS mark a number as a date or a duration."""

import re

from tierfit.model.columns.times import SECONDS_A_DAY
from tierfit.tables.dates import TimeScale

_OCTOBER_1582, _JANUARY_1960 = -141_428, -3_653
_DURATION = TimeScale("duration", SECONDS_A_DAY)
_DAYS_SINCE_1960 = TimeScale("date", 1, _JANUARY_1960)
_WIDTH = r"\d*\.?\d*"

SPSS = {
    rf"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}": TimeScale(
        "date", SECONDS_A_DAY, _OCTOBER_1582
    ),
    rf"[DM]?TIME{_WIDTH}": _DURATION,
}
# Stata's weeks, months, quarters and years are counts that people model as they are.
STATA = {
    r"%-?t?d.*": _DAYS_SINCE_1960,
    r"%-?tc.*": TimeScale("date", 1000 * SECONDS_A_DAY, _JANUARY_1960),
}
STATA_PERIODS = re.compile(r"%-?t[wmqh].*")
SAS = {
    rf"(DATETIME|DATEAMPM|DTDATE|MDYAMPM|NLDATM|EURDFDT|(B|E|IS)8601D[NTXZ]){_WIDTH}": TimeScale(
        "date", SECONDS_A_DAY, _JANUARY_1960
    ),
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]|"
    rf"JULIAN|NLDATE|EURDFD[DE]|(B|E|IS)8601DA){_WIDTH}": _DAYS_SINCE_1960,
    rf"(TIME|TIMEAMPM|NLTIME|HHMM|HOUR|MMSS|TOD|(B|E|IS)8601TM){_WIDTH}": _DURATION,
}


def scale_of_format(display: str | None, formats: dict[str, TimeScale]) -> TimeScale | None:
    """Return how a column in this display format counts time, or None if it does not."""
    matching = (s for pattern, s in formats.items() if re.fullmatch(pattern, display or "", re.I))
    return next(matching, None)
