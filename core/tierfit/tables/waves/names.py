"""The ways in which a column's name can be read as a measure and a wave."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from tierfit.tables.waves.wave import (
    CALENDAR_WORDS,
    COUNTERS,
    DAYS,
    FIRST_YEAR,
    STAGE_WORDS,
    UNITS,
    Wave,
)


class Evidence(IntEnum):
    """How sure it is that a part of a name is a wave, from the least to the most."""

    ANY_WORD = 0  # rt_left
    JOINED_NUMBER = 1  # score2, but also il6 and the item q2
    SEPARATE_NUMBER = 2  # score_2
    JOINED_TIME_WORD = 3  # scorepost
    NUMBERED_STAGE = 4  # score_fu2, but also the second item at the follow-up
    LETTER_AND_NUMBER = 5  # score_m6, but also vitamin_d3
    COUNTER = 6  # score_t2, score_2019
    TIME_WORD = 7  # score_post


class Split(NamedTuple):
    """A name as a wave, with what stands `before` and `after` it."""

    column: str
    before: str
    after: str
    wave: Wave
    evidence: Evidence

    @property
    def stem(self) -> tuple[str, ...]:
        """What the columns of one measure share, whatever their case and separators."""
        parts = (_SEPARATORS.sub("_", part).strip("_") for part in (self.before, self.after))
        return tuple(part.casefold() for part in parts if part)

    @property
    def measure(self) -> str:
        """The name without its wave."""
        return "_".join(filter(None, (part.strip("_.- ") for part in (self.before, self.after))))

    @property
    def is_explicit(self) -> bool:
        """Whether the name says that it speaks of a time."""
        return self.evidence >= Evidence.JOINED_TIME_WORD

    @property
    def rank(self) -> tuple[int, int]:
        """Higher for the likelier split. Where the evidence is equal, the wave comes last."""
        return self.evidence, -len(self.after)


def _any_of(words: Iterable[str]) -> str:
    return f"(?i:{'|'.join(sorted(words, key=len, reverse=True))})"


_LONGEST_NAME = 200
_SEPARATORS = re.compile(r"[\W_]+")
_PIECES = re.compile(r"\d+|[^\W\d_][^\W\d_A-Z]*|.", re.S)

_LETTER = r"[^\W\d_]"
_START = rf"(?:(?<!{_LETTER})|(?<=[a-z])(?=[A-Z]))"
_END = rf"(?:(?!{_LETTER})|(?<=[a-z])(?=[A-Z]))"
_APART = r"(?<![^\W_])"
_GAP = r"[_. -]?"
_NUMBER = r"(?P<number>(?:(?<=[_ ])-)?[0-9]{1,9}(?:\.[0-9]{1,3})?)(?![0-9])"
_YEAR = r"(?<![0-9])(?P<number>(?:19|20)[0-9]{2})"
_STAGE = rf"(?P<word>(?i:follow[_. -]up)|{_any_of(STAGE_WORDS)})"
_UNIT = rf"(?P<unit>{_any_of([*UNITS, 'w'])})"
_LONG_WORDS = [word for word in (*COUNTERS, *UNITS) if len(word) > 1]

_PATTERNS = [
    (evidence, re.compile(pattern))
    for evidence, pattern in (
        (Evidence.TIME_WORD, rf"{_START}{_STAGE}{_END}"),
        (Evidence.COUNTER, rf"{_YEAR}{_GAP}[qQ]?(?P<part>[0-9]{{1,2}})(?![0-9])"),
        (Evidence.COUNTER, rf"{_YEAR}(?![0-9])"),
        (Evidence.COUNTER, rf"{_START}(?P<prefix>{_any_of(_LONG_WORDS)}){_GAP}{_NUMBER}"),
        (Evidence.COUNTER, rf"{_START}(?P<prefix>[tTwW]){_NUMBER}"),
        (Evidence.LETTER_AND_NUMBER, rf"{_START}(?P<prefix>(?i:[vhdmy])){_NUMBER}"),
        (Evidence.LETTER_AND_NUMBER, rf"(?<![0-9]){_NUMBER}{_GAP}{_UNIT}{_END}(?![0-9])"),
        (Evidence.LETTER_AND_NUMBER, rf"{_START}(?P<word>{_any_of(CALENDAR_WORDS)}){_END}"),
        (Evidence.NUMBERED_STAGE, rf"{_START}{_STAGE}{_GAP}{_NUMBER}(?:{_UNIT}{_END})?"),
        (Evidence.JOINED_TIME_WORD, rf"^{_STAGE}"),
        (Evidence.JOINED_TIME_WORD, r"^(?P<word>(?i:pre|mid|post))"),
        (Evidence.JOINED_TIME_WORD, rf"{_STAGE}$"),
        (Evidence.SEPARATE_NUMBER, rf"{_APART}{_NUMBER}(?!{_LETTER})"),
        (Evidence.JOINED_NUMBER, r"(?P<number>[0-9]{1,9})"),
        (Evidence.ANY_WORD, rf"(?<=[\W_])(?P<word>{_LETTER}+)$"),
    )
]


def splits_of(name: str) -> list[Split]:
    """Return every way to read a name as a measure and a wave, the likeliest first."""
    splits = [split for split in _marks_in(name) if _leaves_a_measure(split)]
    return sorted(splits, key=lambda split: split.rank, reverse=True)


def wave_called(label: str) -> Wave:
    """Return the wave that a whole text stands for, such as `t2`, `2019` or `left`."""
    whole = (mark.wave for mark in _marks_in(label) if not mark.before and not mark.after)
    return next(whole, Wave(label.casefold(), None, label))


def waves_of(names: Sequence[str]) -> list[Wave] | None:
    """Return the wave of each of one measure's columns, or None if their names do not tell."""
    splits = [splits_of(name) for name in names]
    if len(names) == 1:
        return [split.wave for split in splits[0][:1]] or None
    by_stem = [{split.stem: split.wave for split in reversed(of_name)} for of_name in splits]
    candidates = [
        [waves[split.stem] for waves in by_stem]
        for split in splits[0]
        if all(split.stem in waves for waves in by_stem)
    ]
    if all(
        of_name and of_name[0].is_explicit for of_name in splits
    ):  # as in bmi_t1 and bodymass_t2
        candidates.append([of_name[0].wave for of_name in splits])
    parts = differences(names)
    if parts == list(names):  # as in scoreleft and scoreright
        parts = _differing([list(name) for name in names])
    candidates.append([wave_called(part.strip("_.- ")) for part in parts])
    return next((waves for waves in candidates if len(set(waves)) == len(waves)), None)


def differences(names: Sequence[str]) -> list[str]:
    """Return the words or numbers in which names differ: 1 and 12 for score1 and score12."""
    return _differing([_PIECES.findall(name) for name in names])


def _differing(names: list[list[str]]) -> list[str]:
    """Each name's pieces, without those with which all names begin or end."""
    start = _n_shared(names)
    end = _n_shared([pieces[start:][::-1] for pieces in names])
    return ["".join(pieces[start : len(pieces) - end]) for pieces in names]


def _n_shared(names: list[list[str]]) -> int:
    is_shared = (len(set(pieces)) == 1 for pieces in zip(*names, strict=False))
    return sum(takewhile(bool, is_shared))


def _marks_in(name: str) -> Iterator[Split]:
    for evidence, pattern in _PATTERNS if len(name) <= _LONGEST_NAME else ():
        for mark in pattern.finditer(name):
            yield Split(name, name[: mark.start()], name[mark.end() :], _wave(mark), evidence)


def _leaves_a_measure(split: Split) -> bool:
    """In y1 and t4_2, the letter is the measure. A year or `pre` can be a column's whole name."""
    if split.stem:
        return any(character.isalpha() for character in split.measure)
    return split.wave.number is None or not split.column[0].isalpha()


def _wave(mark: re.Match[str]) -> Wave:
    parts = {key: text.casefold() for key, text in mark.groupdict().items() if text}
    word = _SEPARATORS.sub("", parts.get("word", ""))
    word = STAGE_WORDS.get(word) or CALENDAR_WORDS.get(word, word)
    if "number" not in parts:
        return Wave(word, None, mark[0])
    number = float(parts["number"])
    # Before a number, w is a wave. After one, it is a week.
    unit = UNITS.get(parts["unit"], "week") if "unit" in parts else ""
    unit = UNITS.get(parts.get("prefix", ""), unit)
    if "part" in parts:  # a month or a quarter of that year
        return Wave("", number + int(parts["part"]) / 100, mark[0])
    if word and unit:  # fu6m comes before fu1y
        return Wave(word, number * DAYS[unit], mark[0])
    if number >= FIRST_YEAR:  # y2019 is no length of time
        return Wave(word, number, mark[0])
    return Wave(word or unit, number, mark[0], has_unit=bool(unit))
