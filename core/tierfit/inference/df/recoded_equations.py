"""The equations of any model, from the span of its columns within groups.

The fixed columns are made orthonormal, and seen on each group's axes (see `GroupSpans`). A shape is
any one column seen so, (J, q). An equation holds the directions that are, in each group, a multiple
of one shape.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Floats
from tierfit.estimation.basis import Basis, find_basis, side_by_side
from tierfit.inference.df.equations import Equation, Equations
from tierfit.inference.df.group_spans import GroupSpans, group_spans, shifted_spans
from tierfit.inference.df.subspaces import IN_SPAN, beyond, joined, vanishing
from tierfit.inference.kept_columns import kept_basis
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

_ROUNDING = 1e-7


class _Level(NamedTuple):
    """A grouping's view of the columns.

    fixed                  of the orthonormal columns
    written   (p, p)       the kept columns, in the orthonormal ones
    random    (J, q, ...)  the random columns' shapes
    spanning  (J, q, q)    well-scaled shapes with the span of a constant and the random columns
    """

    position: int
    fixed: GroupSpans
    written: Floats
    random: Floats
    spanning: Floats


def recoded_equations(
    design: Design, kept: Sequence[int], above: Sequence[Sequence[int]]
) -> Equations:
    """Return the equations of the levels that `above` covers. Each takes a pass over the rows."""
    columns = design.fixed.only(kept).values
    scaled = kept_basis(design, kept)
    nothing, accuracy = np.empty((len(kept), 0)), _ROUNDING
    members, spaces = list[Equation](), list[Floats]()
    for index, higher_levels in enumerate(above):
        level, basis = _look_at(design, index, columns, scaled)
        spaces.append(vanishing(left := level.fixed.left_beside()))
        # Columns that are in the span only up to their rounding give directions as rough as that.
        accuracy = max(accuracy, abs(np.trace(spaces[-1].T @ left @ spaces[-1])) ** 0.5)
        higher = joined(nothing, *[spaces[other] for other in higher_levels])
        has_intercept = design.groupings[index].columns.values[0] is None
        members += _equations(level, spaces[-1], higher, has_intercept)
    return Equations(members, basis, accuracy, joined(nothing, *spaces).shape[1], len(kept))


def _look_at(
    design: Design, index: int, columns: Sequence[Floats | None], scaled: Basis
) -> tuple[_Level, Floats]:
    """Return the level, and the coefficients of the orthonormal columns."""
    grouping = design.groupings[index]
    random = [_twin(design, grouping, columns, values) for values in grouping.columns.values]
    spanning = [None, *(values for values in random if values is not None)]
    axes = find_basis(spanning, design.n_obs)
    as_written = Basis(np.zeros(len(random)), np.eye(len(random)), list(range(len(random))))
    reader, q = ColumnReader([*spanning, *random, *columns]), len(axes.kept)
    spans = group_spans(grouping, reader, *side_by_side([axes, as_written, scaled]), q)
    first = q + len(random)
    root, _ = orthonormalise(np.ascontiguousarray(spans.gram[first:, first:]), 0.0)
    fixed = GroupSpans(spans.coordinates[..., first:] @ root, np.eye(len(root)))
    basis = scaled.to_original() @ root
    written = np.linalg.inv(basis).astype(np.float64)
    shapes = spans.coordinates[..., q:first], spans.coordinates[..., :q]
    return _Level(index, fixed, written, *shapes), basis


def _twin(
    design: Design, grouping: Grouping, columns: Sequence[Floats | None], slope: Floats | None
) -> Floats | None:
    """Return the fixed column that stands for a slope which the fixed part lacks, else the slope.

    With a random slope of x by school, x centred within classes is such a column: the classes' own
    effects take up the difference.
    """
    if slope is None or len(design.groupings) == 1:
        return slope
    for other in sorted(design.groupings, key=lambda other: other is not grouping):
        spans = shifted_spans(other, [], [*columns, slope])
        within = spans.left_beside(1)
        varies = within.diagonal() > IN_SPAN**2 * spans.gram.diagonal()
        if not varies[-1]:
            continue
        places, within = np.flatnonzero(varies)[:-1] - 1, within[varies][:, varies]
        if other is grouping:
            if not orthonormalise(np.ascontiguousarray(within), IN_SPAN**2)[1][-1]:
                return slope
        else:
            shared = within[-1, :-1] ** 2 / (within[-1, -1] * within.diagonal()[:-1])
            if (twins := places[shared > 1.0 - IN_SPAN**2]).size:
                return columns[twins[0]]
    return slope


def _equations(
    level: _Level, space: Floats, higher: Floats, has_intercept: bool
) -> Iterator[Equation]:
    """Divide the level's `space` among its intercept and slopes."""
    constants, ones = vanishing(level.fixed.left_beside(1)), level.spanning[..., 0]
    if (directions := beyond(constants, higher)).size:
        effects = frozenset([0]) if has_intercept else _made_of(ones, level.random)
        yield Equation(level.position, True, directions, directions.shape[1], effects)
    placed, most = joined(higher, constants), 0
    for equation in _slope_equations(level, space, higher, constants):
        if beyond(equation.directions, placed).size:
            placed, most = joined(placed, equation.directions), max(most, equation.size)
            yield equation
    # In groups with no more rows than effects, any column is some mixture of their slopes.
    if (mixed := beyond(space, placed)).size:
        effects = frozenset(range(has_intercept, level.random.shape[2]))
        yield Equation(level.position, False, mixed, most + mixed.shape[1], effects)


def _slope_equations(
    level: _Level, space: Floats, higher: Floats, constants: Floats
) -> list[Equation]:
    """Return an equation for each slope that the columns suggest, the largest first.

    Any combination of the random slopes is one too. The fixed part singles out those that have
    more predictors than others, such as x in `x * w + z + (I(x + z) + I(x - z) | g)`.
    """
    known, coordinates = joined(higher, constants), level.fixed.coordinates
    columns = [coordinates @ column for column in _columns_in(level.written, space, constants)]
    slopes = [*np.moveaxis(level.random, 2, 0), *(_slope_in(c, level.spanning) for c in columns)]
    equations = []
    for slope in _distinct_within_groups(slopes):
        holds = space @ _multiples(coordinates[:, 1:] @ space, slope[:, 1:])
        if not (directions := beyond(holds, known)).size:
            continue
        size = directions.shape[1]
        # The equation is fixed only up to constants. Where it has multiples of one shape, that says
        # at which value of the slope's variable the groups' intercepts are free of it.
        for shape in (slope, *slopes, *columns):
            pure = beyond(holds @ _multiples(coordinates @ holds, shape), higher)
            if pure.shape[1] == beyond(pure, known).shape[1] == size:
                directions = pure
                break
        effects = _made_of(slope[:, 1:], level.random[:, 1:])
        equations.append(Equation(level.position, False, directions, size, effects))
    return sorted(equations, key=lambda equation: -equation.size)


def _columns_in(written: Floats, space: Floats, constants: Floats) -> Floats:
    """Return, as rows, the kept columns that lie in `space` and vary within groups."""
    outside, varying, whole = (
        np.linalg.norm(written - part @ (part.T @ written), axis=0)
        for part in (space, constants, space[:, :0])
    )
    return written.T[(outside <= IN_SPAN * varying) & (varying > _ROUNDING * whole)]


def _slope_in(column: Floats, spanning: Floats) -> Floats:
    """Return the combination of the random columns of which a shape is most nearly a multiple."""
    left = _beside(spanning, column)
    _, combinations = np.linalg.eigh(left.T @ left)
    return spanning @ combinations[:, 0]


def _distinct_within_groups(shapes: Sequence[Floats]) -> Iterator[Floats]:
    seen: list[Floats] = []
    for shape in shapes:
        centred = shape[:, 1:].ravel()
        if (length := np.linalg.norm(centred)) > _ROUNDING * np.linalg.norm(shape):
            unit = centred / length
            if all(abs(unit @ other) < 1.0 - IN_SPAN**2 for other in seen):
                seen.append(unit)
                yield shape


def _beside(coordinates: Floats, shape: Floats) -> Floats:
    """Return each column's residuals on the shape within groups, a row for each group and axis."""
    squares = np.vecdot(shape, shape)
    squares[squares <= _ROUNDING**2 * squares.mean()] = np.inf  # a shape of zero explains nothing
    ratios = np.einsum("jq,jqp->jp", shape, coordinates) / squares[:, None]
    return (coordinates - shape[..., None] * ratios[:, None]).reshape(-1, coordinates.shape[2])


def _multiples(coordinates: Floats, shape: Floats) -> Floats:
    """Return the combinations of the columns that are a multiple of the shape in each group."""
    left = _beside(coordinates, shape)
    return vanishing(left.T @ left)


def _made_of(shape: Floats, random: Floats) -> frozenset[int]:
    """Return the random columns that a shape is a sum of, or none if it is no such sum."""
    columns, target = random.reshape(shape.size, -1), shape.ravel() / np.linalg.norm(shape)
    lengths = np.linalg.norm(columns, axis=0)
    usable = np.flatnonzero(lengths > _ROUNDING**2 * lengths.max())
    columns = columns[:, usable] / lengths[usable]
    weights = np.linalg.lstsq(columns, target, rcond=_ROUNDING)[0]
    if np.linalg.norm(target - columns @ weights) > IN_SPAN:
        return frozenset()
    return frozenset(usable[np.abs(weights) > IN_SPAN].tolist())
