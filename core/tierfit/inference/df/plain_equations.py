"""The equations of a model whose columns can be sorted into them as they stand.

Most models are written so. A few rows then prove that no combination of the other columns belongs
to a level as well, which spares `recoded_equations` its pass over all of them.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tierfit.algebra.columns import IN_ORDER
from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Codes, Floats
from tierfit.inference.df.equations import Equation, Equations, parts_of
from tierfit.inference.df.group_spans import shifted_spans
from tierfit.inference.df.subspaces import IN_SPAN
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

_ROUNDING = 1e-9
# A sample has at least so many runs of adjacent rows, which tend to share their group.
_RUNS, _RUN_ROWS = 32, 8

# By the position of a random column: the places of its equation's columns among the kept ones.
_Sorted = dict[int, list[int]]


def plain_equations(
    design: Design, kept: Sequence[int], above: Sequence[Sequence[int]]
) -> Equations | None:
    """Return the equations of the levels that `above` covers, or None if they need recoding."""
    unit, members, placed = np.eye(len(kept)), [], list[set[int]]()
    for level, higher_levels in enumerate(above):
        grouping = design.groupings[level]
        if grouping.columns.values[0] is not None:
            return None
        by_effect = _sort_columns(design, kept, grouping)
        # A slope without a fixed column may have a twin there, centred within other groups.
        may_have_twin = len(design.groupings) > 1 and not all([*by_effect.values()][1:])
        if may_have_twin or not _is_complete(design, kept, grouping, by_effect):
            return None
        higher = set().union(*[placed[other] for other in higher_levels])
        placed.append(set().union(*by_effect.values()))
        for effect, columns in by_effect.items():
            if places := [place for place in columns if place not in higher]:
                directions, effects = unit.take(places, 1), frozenset([effect])
                members.append(Equation(level, effect == 0, directions, len(places), effects))
    return Equations(members, None, _ROUNDING, len(set().union(*placed)), len(kept))


def _sort_columns(design: Design, kept: Sequence[int], grouping: Grouping) -> _Sorted:
    """Place each column that is constant within groups, or is a slope times such constants."""
    is_constant, random = _constancy(grouping), grouping.columns
    # Coded columns share the very arrays of their variables.
    slopes = {k: {*map(id, parts_of(random, k).values())} for k in range(1, len(random.values))}
    longest_first = sorted(slopes, key=lambda effect: -len(slopes[effect]))
    by_effect: _Sorted = {effect: [] for effect in range(len(random.values))}
    for place, column in enumerate(kept):
        values = design.fixed.values[column]
        if values is None or is_constant(values):
            by_effect[0].append(place)
            continue
        parts = {id(part): part for part in parts_of(design.fixed, column).values()}
        for effect in longest_first:
            others = [part for key, part in parts.items() if key not in slopes[effect]]
            if slopes[effect] <= parts.keys() and all(map(is_constant, others)):
                by_effect[effect].append(place)
                break
    return by_effect


def _constancy(grouping: Grouping) -> Callable[[Floats], bool]:
    known: dict[int, bool] = {}

    def is_constant(values: Floats) -> bool:
        if id(values) not in known:
            known[id(values)] = grouping.has_one_each(values)
        return known[id(values)]

    return is_constant


def _is_complete(
    design: Design, kept: Sequence[int], grouping: Grouping, by_effect: _Sorted
) -> bool:
    """Whether no varying columns add up to a constant, and no unplaced ones to a random slope."""
    sloped = [place for effect, columns in by_effect.items() if effect for place in columns]
    unplaced = sorted(set(range(len(kept))).difference(*by_effect.values()))
    if not unplaced and len(sloped) < 2:
        return True
    slopes = grouping.columns.values[1:]
    columns = [design.fixed.values[kept[place]] for place in sloped + unplaced]
    varying, last = slice(-len(columns), None), slice(-len(unplaced), None)
    for sample in _samples(grouping, len(columns)):
        spans = shifted_spans(grouping, slopes, columns, sample)
        least = IN_SPAN**2 * spans.gram.diagonal()
        if _are_distinct(spans.left_beside(1), least, varying) and (
            not (slopes and unplaced) or _are_distinct(spans.left_beside(), least, last)
        ):
            return True
    return False


def _are_distinct(gram: Floats, least: Floats, columns: slice) -> bool:
    _, squares_left = orthonormalise(np.ascontiguousarray(gram[columns, columns]), 0.0)
    return bool((squares_left > least[columns]).all())


def _samples(grouping: Grouping, n_columns: int) -> Iterator[Codes]:
    """Yield ever more rows. Columns that are distinct in some rows are distinct in all."""
    n_rows, n_runs = grouping.n_rows, _RUNS + 4 * n_columns
    if (step := n_rows // (n_runs * _RUN_ROWS)) > 2:
        starts = np.arange(n_runs, dtype=np.uint32) * (step * _RUN_ROWS)
        yield np.add.outer(starts, np.arange(_RUN_ROWS, dtype=np.uint32)).ravel()
        # Where a group's rows lie far apart, only whole groups show what varies within them.
        if (every := grouping.n_codes // n_runs) > 2:
            yield np.flatnonzero(grouping.rows_in(range(0, grouping.n_codes, every))).astype(
                np.uint32
            )
    yield IN_ORDER
