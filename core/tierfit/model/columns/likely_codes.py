"""Values that stand apart from their scale, as -99 or 8 "don't know" do, and may mean missing.

A wrong suspicion costs the user a confirmation, and a missed code costs a wrong result. So a value
is suspected if its label says so, or if it is a customary code that the scale does not lead up to.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.model.columns.labels import label_of

_CUSTOMARY = re.compile(r"-?(9+[6-9]|99+[0-5]|99+\.9+|66+|77+|88+|[789])")
# Panels such as the SOEP, the NLSY and Understanding Society number their codes down from -1.
SERIES_OF_CODES = frozenset(range(-9, 0))
_NINES = re.compile(r"-?[9.]+")
_NO_ANSWER = re.compile(
    r"refus|n.?t know|not know|\bdk\b|unknown|no (answer|response|reply|data|information)|missing|"
    r"non.?response|not (applicable|answered|asked|available|ascertained|stated|reported)|"
    r"inapplicable|^n/?a$|^iap$|prefer not|can.?t (say|choose)|declined|skipped|omitted|invalid|"
    r"wei(ß|ss) nicht|keine? (angabe|antwort)|^k\. ?a\.?$|verweigert|fehlend|unbekannt|"
    r"ne sai[st] pas|^nsp$|sans réponse|manquant|no sabe|no contesta|^ns/nc$|não sabe|non sa\b|"
    r"non risponde|weet niet|geen antwoord|vet (ej|inte|ikke)|ved ikke",
    re.I,
)
# A scale has at most this many codes at one end.
_MOST_CODES = 9
# The weeks or doses of a design are few, and about equally frequent.
_MOST_DESIGN_VALUES = 12
_DESIGN_SHARE = 2 / 3
# A value in fewer rows than this may be the end of a long tail, whose last rows show its spread.
_REPEATED = 3
_TAIL_ROWS = 10
_DAYS_IN_20_YEARS = 7305


class Tally(NamedTuple):
    """A column's distinct values in rising order, and the number of rows that hold each."""

    values: Floats
    counts: Ints

    def part(self, start: int, stop: int) -> "Tally":
        """Return the tally of the values from position `start` up to `stop`."""
        return Tally(self.values[start:stop], self.counts[start:stop])


def is_customary(value: float) -> bool:
    """Return whether surveys use this number for a missing value."""
    if abs(value) < 7:
        return value == -1
    return _CUSTOMARY.fullmatch(label_of(value)) is not None


def says_no_answer(label: str) -> bool:
    """Return whether a value label reads like "Refused" or "don't know"."""
    return _NO_ANSWER.search(label) is not None


def likely_codes(tally: Tally, words: Mapping[float, str]) -> list[float]:
    """Return the suspected values in rising order. `words` are the column's value labels."""
    values = tally.values
    series = _series_from_minus_one(tally)

    def may_be_code(value: float) -> bool:
        is_labelled_code = value in words and (value < 0 or says_no_answer(words[value]))
        return is_labelled_code or value in series or is_customary(value)

    n_low = _leading(list(map(may_be_code, values[:_MOST_CODES].tolist())))
    n_high = _leading(list(map(may_be_code, values[: -_MOST_CODES - 1 : -1].tolist())))
    if n_low + n_high >= values.size:
        # Every value is like a code, as in 7, 8 and 99. One at least is left as the scale.
        n_low = min(n_low, int(np.count_nonzero(values < 0)), values.size - 1)
        n_high = min(n_high, values.size - n_low - 1)
    start, stop = 0, values.size
    for end in range(values.size - n_high, values.size):
        if _stand_apart(tally.part(end, stop), tally.part(n_low, end), words):
            stop = end
            break
    for end in range(min(n_low, stop - 1), 0, -1):
        if _stand_apart(tally.part(0, end), tally.part(end, stop), words):
            start = end
            break
    return [*values[:start].tolist(), *values[stop:].tolist()]


def likely_date_codes(days: Floats) -> list[float]:
    """Return the dates, among distinct ones in rising order, that lie ages from all the others.

    A code such as -99 or 0 becomes a day in 1959 or 1582, and 9999-12-31 is a code itself.
    """
    n_ends = min(_MOST_CODES, (days.size - 1) // 2)
    if n_ends < 1:
        return []
    middle = days[n_ends : days.size - n_ends]
    least_gap = max(3 * np.ptp(middle), _DAYS_IN_20_YEARS)
    runs = np.split(days, np.flatnonzero(np.diff(days) > least_gap) + 1)
    scale = max(runs, key=len)
    return (
        [day for run in runs if run is not scale for day in run.tolist()] if scale.size > 2 else []
    )


def _series_from_minus_one(tally: Tally) -> frozenset[int]:
    """The series, if -1 is frequent and 0 absent. A scale such as -2, -1, 1, 2 has none."""
    values = tally.values
    has_series = tally.counts[values == -1].sum() >= _REPEATED and 0 not in values
    return SERIES_OF_CODES if has_series and values[0] != -values[-1] else frozenset()


def _leading(flags: list[bool]) -> int:
    return [*flags, False].index(False)


def _stand_apart(codes: Tally, scale: Tally, words: Mapping[float, str]) -> bool:
    """Whether a run of values, all above or all below the scale, is no part of it."""
    is_above = codes.values[0] > scale.values[-1]
    nearest, end = (
        (codes.values[0], scale.values[-1]) if is_above else (codes.values[-1], scale.values[0])
    )
    if nearest in words and says_no_answer(words[nearest]):
        return True
    if label_of(nearest) in re.findall(r"-?[\d.]+", words.get(nearest, "")):  # "99 or older"
        return False
    if scale.values.size == 1:  # as in a contrast of -1 and 1
        return bool(nearest <= -9 and end >= 0)
    if nearest not in words:
        return _is_far(codes, scale, nearest, end) and not _is_design(codes, scale)
    between = [code for code in words if min(nearest, end) < code < max(nearest, end)]
    is_mirrored = codes.values[0] == -scale.values[-1]
    step = max(np.median(np.diff(scale.values)), 1)
    return bool(abs(nearest - end) >= 2 * step and not (between or is_mirrored))


def _is_far(codes: Tally, scale: Tally, nearest: float, end: float) -> bool:
    low, high = scale.values[0], scale.values[-1]
    if nearest < 0 <= low:
        # A rare -1 below 1 or 2 may be the end of a thin tail in which 0 happens not to occur.
        may_be_tail = low - nearest <= 3 and codes.counts.sum() < _REPEATED
        return bool(low - nearest >= 2 and not (may_be_tail and _tail_length(scale, -1) >= 2))
    if 0 < nearest < low or codes.values[-1] == 7:
        return False
    gap = abs(nearest - end)
    least_gap = max((high - low) / 2, 1, abs(high) / 4 if nearest > high else 0)
    if 0 < nearest < 10 and _is_rating_scale(scale):
        least_gap = 1 if low == 1 and codes.values[-1] == 9 else least_gap
    elif codes.values[-1] == 8:
        return False
    if gap <= least_gap:
        return False
    side = 1 if nearest > high else -1
    return bool(codes.counts.sum() >= _REPEATED or gap > 3 * _tail_length(scale, side))


def _tail_length(scale: Tally, side: int) -> float:
    """Return the range of the highest few rows (`side` 1) or of the lowest (-1)."""
    values = scale.values[::-side]
    rows = scale.counts[::-side].cumsum()
    return float(abs(values[0] - values[rows.searchsorted(min(_TAIL_ROWS, rows[-1] / 5))]))


def _is_design(codes: Tally, scale: Tally) -> bool:
    """Whether they are the last of a few equally frequent values, as week 96 after 0, 24 and 48."""
    if scale.values.size > _MOST_DESIGN_VALUES:
        return False
    nines = [value for value in codes.values.tolist() if _NINES.fullmatch(label_of(value))]
    if nines and (nines != [9] or _is_rating_scale(scale)):
        return False
    return bool(codes.counts.min() >= _DESIGN_SHARE * scale.counts.mean())


def _is_rating_scale(scale: Tally) -> bool:
    return bool(scale.values[0] in (0, 1) and (np.diff(scale.values) == 1).all())
