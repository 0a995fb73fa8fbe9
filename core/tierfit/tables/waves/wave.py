"""A wave as a name spells it, such as t2, month6 or post, and the order of waves in time."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal


def _by_spelling(words: Iterable[str]) -> dict[str, str]:
    """Each entry lists the spellings of one word, the standard one first."""
    return {spelling: entry.split()[0] for entry in words for spelling in entry.split()}


# These only count the waves: t2, wave2 and a bare 2 are the same one.
COUNTERS = (
    *("t", "tp", "time", "timepoint", "w", "wave", "v", "visit", "occasion", "occ", "session"),
    *("round", "sweep", "phase", "period", "welle", "mzp"),
)
DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4375, "year": 365.25}
UNITS = _by_spelling(
    [
        *("minute minutes min", "hour hours hr hrs h", "day days d", "week weeks wk wks"),
        *("month months mo mos mth mths m", "year years yr yrs y"),
    ]
)

# Waves with a number alone lie at the stage 0, between the baseline and the end of a treatment.
_STAGES = {"screening": -2, "baseline": -1, "pre": -1, "mid": 1, "post": 2, "end": 2, "fu": 3}
STAGE_WORDS = _by_spelling(
    [
        *("screening screen", "baseline base bl intake start", "pre pretest prä before"),
        *("mid midline midtest during", "post posttest after", "end endline final exit discharge"),
        "fu fup followup follow",
    ]
)
# A study can begin at any of these, so their order here is only a suggestion.
CALENDAR_WORDS = _by_spelling(
    [
        *("fall autumn", "winter", "spring", "summer", "jan january", "feb february", "mar march"),
        *("apr april", "may", "jun june", "jul july", "aug august", "sep sept september"),
        *("oct october", "nov november", "dec december"),
    ]
)
_CALENDAR = list(dict.fromkeys(CALENDAR_WORDS.values()))
FIRST_YEAR = 1900
# Two-digit years from here up lie in the last century, if a measure goes on to 00 or soon after.
_LATE_YEAR, _EARLY_YEAR = 60, 40

Scale = Literal["count", "time", "year", "stage", "calendar", "other"]


@dataclass(frozen=True)
class Wave:
    """Two waves are equal if they mean the same, however they are spelt.

    word      a unit, a stage or any other word, in its standard spelling; empty for a count
    number    None where the word says all
    spelling  as the column's name has it
    has_unit  whether the name gave a unit, which `word` loses where all measures have the same
    """

    word: str
    number: float | None
    spelling: str = field(compare=False)
    has_unit: bool = field(default=False, compare=False)

    @property
    def scale(self) -> Scale:
        """What kind of wave it is. Only waves of one kind have a certain order."""
        if self.word in _STAGES:
            return "stage"
        if self.number is None:
            return "calendar" if self.word in _CALENDAR else "other"
        if self.word:
            return "time"
        return "year" if self.number >= FIRST_YEAR else "count"

    @property
    def order(self) -> tuple[float, float]:
        """A key that sorts waves by time, as far as their names tell."""
        if self.scale == "calendar":
            return 0, _CALENDAR.index(self.word)
        return _STAGES.get(self.word, 0), (self.number or 0) * DAYS.get(self.word, 1)

    @property
    def is_quantity(self) -> bool:
        """Whether its number measures time. That of a month, 2019.03 for 2019_03, only sorts."""
        if self.number is None or self.scale == "stage":
            return False
        return self.scale != "year" or self.number.is_integer()

    def precedes(self, other: "Wave") -> bool:
        """Whether the names leave no doubt that this wave is the earlier one."""
        if {self.scale, other.scale} & {"calendar", "other"}:
            return False
        is_opening = _STAGES.get(self.word, 0) < 0 and other.number != 0
        return (is_opening or self.scale == other.scale) and self.order < other.order


def in_order_of_time(waves: Iterable[Wave]) -> list[Wave]:
    """Sort waves as they were met, each once.

    Month 6 may lie before the post-test or be a follow-up. It is taken for a follow-up only if the
    waves already stand in that order, as in pre, post, 6m, 12m.
    """
    met = list(dict.fromkeys(waves))
    end = next((k for k, wave in enumerate(met) if wave.order[0] == _STAGES["post"]), len(met))
    follow_ups = {wave for wave in met[end:] if wave.has_unit and wave.order[1] > 0}
    if met == sorted(met, key=lambda wave: (wave in follow_ups, wave.order)):
        return met
    return sorted(met, key=lambda wave: wave.order)


def labels_for(waves: Collection[Wave]) -> list[str]:
    """Name waves as a long table should: by their numbers if those say all, to give a slope."""
    if all(wave.is_quantity for wave in waves) and len({wave.word for wave in waves}) == 1:
        return [f"{wave.number:.15g}" for wave in waves]
    return [wave.spelling for wave in waves]


def in_common_terms(measures: Sequence[Collection[Wave]]) -> list[Mapping[Wave, Wave]]:
    """For each measure, what its waves are once the other measures are taken into account.

    bmi6 is in the wave of score_month6 if months are the only unit. A stem's own digits are told
    from the wave's where two measures agree on the rest, as in phq91, phq92 and gad71, gad72.
    Two-digit years get their century where a measure runs from one into the next: 98, 99, 00.
    """
    units = {wave.word for waves in measures for wave in waves if wave.scale == "time"}
    plain = [
        {w: replace(w, word="") if w.scale == "time" and len(units) == 1 else w for w in waves}
        for waves in measures
    ]
    years = {w: _with_century(w) for waves in measures if _turns_century(waves) for w in waves}
    plain = [
        {wave: years[wave] for wave in meanings} if meanings.keys() <= years.keys() else meanings
        for meanings in plain
    ]
    endings = [_without_shared_digits(waves) for waves in measures]
    owners: dict[Wave, set[Wave]] = {}
    for meanings in (*plain, *endings):
        for spelt, meant in meanings.items():
            owners.setdefault(meant, set()).add(spelt)
    return [
        ending if sum(len(owners[wave]) > 1 for wave in ending.values()) > 1 else meanings
        for meanings, ending in zip(plain, endings, strict=True)
    ]


def _turns_century(waves: Collection[Wave]) -> bool:
    """Whether two-digit numbers start late in a century and end early, unlike weeks 00 to 96."""
    if not all(len(wave.spelling) == 2 and wave.spelling.isdecimal() for wave in waves):
        return False
    numbers = [int(wave.spelling) for wave in waves]
    late = [number for number in numbers if number >= _LATE_YEAR]
    early = [number for number in numbers if number < _EARLY_YEAR]
    return bool(late and early) and early[0] < 10 and numbers == sorted(late) + sorted(early)


def _with_century(wave: Wave) -> Wave:
    year = int(wave.spelling)
    return replace(wave, number=float(year + (1900 if year >= _LATE_YEAR else 2000)))


def _without_shared_digits(waves: Collection[Wave]) -> dict[Wave, Wave]:
    """1 and 2 for 91 and 92; nothing unless all are bare numbers that begin alike."""
    if not all(wave.spelling.isdecimal() and wave.scale == "count" for wave in waves):
        return {}
    for length in (2, 1):
        endings = {wave: wave.spelling[length:] for wave in waves}
        if all(endings.values()) and len({wave.spelling[:length] for wave in waves}) == 1:
            return {wave: Wave("", float(digits), digits) for wave, digits in endings.items()}
    return {}
