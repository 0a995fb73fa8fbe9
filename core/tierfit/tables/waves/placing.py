"""Whether columns stand in the waves that their names give, and how to put them there."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.tables.waves.names import wave_called, waves_of
from tierfit.tables.waves.wave import Wave, in_common_terms, in_order_of_time, labels_for
from tierfit.wording import quoted

Measures = Mapping[str, Sequence[str | None]]

# Bare numbers above this that two measures do not share are variable numbers, as in v112 and v245.
_HIGHEST_BARE_WAVE = 20


class _Row(NamedTuple):
    """A row of the grid: by position, the waves that its names give, and those names in quotes."""

    waves: dict[int, Wave]
    names: dict[int, str]


def contradictions(measures: Measures, occasions: Sequence[str] | None) -> list[str]:
    """Say, once for each measure, where its names disagree with the positions of its columns.

    Measures that share a column are shifted on purpose, as a lag or a partner's score is.
    """
    rows: list[_Row] = []
    seen: set[str | None] = set()
    for columns, row in zip(measures.values(), _rows(measures), strict=True):
        if seen.isdisjoint(columns):
            rows.append(row)
        seen.update(filter(None, columns))
    faults: dict[int, str] = {}
    for earlier, later in combinations(range(len(rows)), 2):
        if earlier not in faults and later not in faults:
            one, other = rows[earlier], rows[later]
            compare = _in_other_waves if _use_one_scale(one, other) else _in_another_order
            if fault := next(compare(one, other), None):
                faults[later] = fault
    if faults or occasions is None:
        return list(faults.values())
    return _against_occasions(rows, occasions)


def aligned_by_names(measures: Measures) -> tuple[dict[str, list[str | None]], list[str]]:
    """Return the measures with each column in the wave of its name, and the waves' labels."""
    rows = dict(zip(measures, _rows(measures), strict=True))
    for name, row in rows.items():
        others = [other for other in rows.values() if other is not row]
        if not row.waves or (others and not any(_use_one_scale(row, other) for other in others)):
            raise InputError(
                f"The names of the columns of {quoted(name)} do not say to which occasions they "
                "belong. List the columns occasion by occasion, and leave align out."
            )
    waves = in_order_of_time(wave for row in rows.values() for wave in row.waves.values())
    aligned = {}
    for name, row in rows.items():
        columns = {wave: measures[name][position] for position, wave in row.waves.items()}
        aligned[name] = [columns.get(wave) for wave in waves]
    return aligned, labels_for(waves)


def _rows(measures: Measures) -> list[_Row]:
    given = [
        {position: name for position, name in enumerate(columns) if name}
        for columns in measures.values()
    ]
    spelt = [(waves_of(list(names.values())) if names else None) or [] for names in given]
    return [
        _Row(
            {position: meanings[wave] for position, wave in zip(names, waves, strict=False)},
            {position: quoted(name) for position, name in names.items()},
        )
        for names, waves, meanings in zip(given, spelt, in_common_terms(spelt), strict=True)
    ]


def _use_one_scale(one: _Row, other: _Row) -> bool:
    """Whether two rows name their waves in the same way, unlike t1, t2 and 2019, 2020."""
    if not set(one.waves.values()).isdisjoint(other.waves.values()):
        return True
    scales = _scales(one), _scales(other)
    return bool(scales[0] & scales[1])


def _scales(row: _Row) -> set[tuple[str, bool]]:
    """The kinds of wave that it surely has, each with whether they are counted in a unit."""
    bare = [wave.order[1] for wave in row.waves.values() if wave.spelling.isdecimal()]
    # One bare number is as likely a part of the measure's name, as in il6.
    bare_are_waves = len(bare) > 1 and min(bare) <= _HIGHEST_BARE_WAVE
    return {
        (wave.scale, wave.has_unit)
        for wave in row.waves.values()
        if wave.scale != "other"
        and (wave.scale == "year" or bare_are_waves or not wave.spelling.isdecimal())
    }


def _in_other_waves(one: _Row, other: _Row) -> Iterator[str]:
    positions = {wave: position for position, wave in one.waves.items()}
    for position, wave in other.waves.items():
        beside, name = one.waves.get(position), other.names[position]
        if beside and (beside.precedes(wave) or wave.precedes(beside)):
            yield f"{name} is put in the wave of {one.names[position]}."
        elif positions.get(wave, position) != position:
            yield f"{name} is not put in the wave of {one.names[positions[wave]]}."


def _in_another_order(one: _Row, other: _Row) -> Iterator[str]:
    shared = sorted(one.waves.keys() & other.waves.keys(), key=lambda at: one.waves[at].order)
    for first, second in pairwise(shared):
        rises = one.waves[first].precedes(one.waves[second])
        if rises and other.waves[second].precedes(other.waves[first]):
            yield (
                f"{other.names[first]} is put with {one.names[first]}, but the earlier "
                f"{other.names[second]} with the later {one.names[second]}."
            )


def _against_occasions(rows: list[_Row], occasions: Sequence[str]) -> list[str]:
    """Occasions may be counted anew, as 0, 6, 12 for t1, t2, t3. Then only their order matters."""
    spelt = [wave_called(occasion) for occasion in occasions]
    meanings = in_common_terms([spelt])[0]
    header = _Row(
        {position: meanings[wave] for position, wave in enumerate(spelt)},
        {position: f"occasion {quoted(occasion)}" for position, occasion in enumerate(occasions)},
    )
    named = {wave for row in rows for wave in row.waves.values()}
    compare = _in_other_waves if named <= set(header.waves.values()) else _in_another_order
    return [fault for row in rows if (fault := next(compare(header, row), None))]
