"""The `System` of nested groups: each level is eliminated into the levels above it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tierfit.algebra.groups import UNSORTED, Groups, bounds_of, codes_from
from tierfit.algebra.levels import (
    COLUMN,
    EFFECTS,
    GROUPS,
    SIZE,
    STACK,
    effects_of,
    factor_of,
    stack_of,
)
from tierfit.algebra.products import (
    FROM_START,
    add_gram,
    add_products,
    add_weight_slopes,
    fill_weighted_products,
)
from tierfit.algebra.stacks import (
    FLIP,
    KEEP,
    TILE,
    clear,
    copy_to,
    eliminate,
    reverse,
    set_shared_times,
    set_times,
    solve,
    times,
    zeros,
)
from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import either_way, helper, kernel, method, unfolded

# A level has a pair of stacks, (q, q) and (q, later columns), in each of four layers: the
# cross-products; those less what the levels below absorb; R and T of `stacks.reverse`; slopes.
# The top level needs T only there, and until then holds the half product in its place.
_PRODUCTS, _REDUCED, _SOLVED, _SLOPES = map(unfolded, range(4))


class NestedSystem(NamedTuple):
    """Work and memory grow with the groups alone. Rows are sorted by group at every level.

    From spans[k, k], `links` holds level k's bounds in rows. From spans[k, upper] it holds the
    upper level's bounds in groups of level k, and then the code of each such group's upper one.

    weights     empty, or laid out like the effects: how often each group counts in log |H|
    all_slopes  whether `reverse` keeps what `weight_slopes` needs though there are extra columns
    """

    shapes: Ints
    gram: Floats
    own: Floats
    beside: Floats
    beside_starts: Ints
    links: Codes
    spans: Ints
    weights: Floats
    all_slopes: bool = False

    def products(self, level: int) -> tuple[Floats, Floats]:
        own, beside = _pair(self, _PRODUCTS, level)
        return own, beside[:, beside.shape[1] - len(self.gram) :]

    def put(self, start: int, part: "NestedSystem") -> None:
        """Take the groups' products from a system of the rows from `start` on."""
        levels, row = range(len(self.spans)), np.uint32(start)
        starts = [_bounds(self, k, k).searchsorted(row) for k in levels]
        _copy_groups(part, np.arange(len(self.gram)), np.array(starts, np.int64), self)

    def with_only(self, extra: Ints) -> "NestedSystem":
        """A new system of the same rows, with these of the extra columns."""
        starts = _beside_starts(self.shapes, extra.size)
        narrow = self._replace(
            gram=self.gram[extra[:, None], extra],
            own=np.empty(self.own.shape),
            beside=np.empty((4, starts[-1])),
            beside_starts=starts,
        )
        _copy_groups(self, extra, np.zeros(len(self.spans), np.int64), narrow)
        return narrow

    def group_slopes(self, level: int) -> Floats:
        return stack_of(self.shapes, level, self.own[_SLOPES])

    @method
    def top_root(self) -> Floats:
        """R with R′R = the top level's block of H⁻¹, lower triangular, by group."""
        return stack_of(self.shapes, len(self.spans) - 1, self.own[_SOLVED])

    @method
    def set_rows(self, start: int, rows: Floats) -> None:
        if start == 0:
            clear(self.own[_PRODUCTS])
            clear(self.beside[_PRODUCTS])
            clear(self.gram.ravel())
        layers = rows.reshape((1, *rows.shape))
        for k in range(len(self.spans)):
            own, beside = _pair(self, _PRODUCTS, k)
            add_products(
                layers, self.shapes[k, COLUMN], _bounds(self, k, k), start, 1.0, own, beside
            )
        add_gram(layers, 1.0, self.gram)

    def shrink(self) -> None:
        """After `set_rows`: as if each group's Z had been divided by the root of its weight."""
        levels = range(len(self.spans))
        shrinks = [1.0 / np.sqrt(effects_of(self.shapes, k, self.weights)[0]) for k in levels]
        for k in levels:
            own, beside = _pair(self, _PRODUCTS, k)
            own *= shrinks[k] ** 2
            beside *= shrinks[k]
            for upper in levels[k + 1 :]:
                first, last = self.shapes[upper : upper + 2, COLUMN] - self.shapes[k + 1, COLUMN]
                beside[:, first:last] *= shrinks[upper].repeat(np.diff(_bounds(self, k, upper)))

    @method
    def set_weights(self, groups: Groups, weights: Floats) -> None:
        for k in range(len(self.spans)):
            at, (own, beside) = self.shapes[k, COLUMN], _pair(self, _PRODUCTS, k)
            z, predictors = groups.z[at:], groups.predictors[at:]
            fill_weighted_products(z, predictors, bounds_of(groups, k), weights, own, beside)

    @method
    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        shapes, depth = self.shapes, len(self.spans)
        if depth > 1:
            at, beside_at = shapes[1, STACK], self.beside_starts[1]
            copy_to(self.own[_REDUCED, at:], self.own[_PRODUCTS, at:])
            copy_to(self.beside[_REDUCED, beside_at:], self.beside[_PRODUCTS, beside_at:])
        border, total = self.gram.copy(), 0.0
        for k in range(depth):
            own, beside = _pair(self, _REDUCED if k else _PRODUCTS, k)
            root, regression = _pair(self, _SOLVED, k)
            half = regression if k == depth - 1 else np.empty(regression.shape)
            weights = self.weights[shapes[k, EFFECTS] :]
            total += eliminate(own, beside, factor_of(shapes, k, factors), weights, root, half)
            if k < depth - 1:
                set_times(regression, root, FLIP, half, KEEP)
            for upper in range(k + 1, depth):
                own, beside = _pair(self, _REDUCED, upper)
                first = shapes[upper, COLUMN] - shapes[k + 1, COLUMN]
                add_products(half, first, _bounds(self, k, upper), FROM_START, -1.0, own, beside)
            if border.size:
                add_gram(half, -1.0, border)
        return total, border

    @method
    def solve(self, factors: Floats, effects: Floats) -> None:
        depth = len(self.spans)
        # Up through the levels, and down again.
        for step in range(2 * depth):
            k, back = min(step, 2 * depth - 1 - step), step >= depth
            root, regression = _pair(self, _SOLVED, k)
            vectors = effects_of(self.shapes, k, effects)
            if back:
                solve(root, vectors)
            for upper in range(k + 1, depth):
                _couple(
                    regression,
                    self.shapes[upper, COLUMN] - self.shapes[k + 1, COLUMN],
                    _bounds(self, k, upper),
                    factor_of(self.shapes, upper, factors),
                    vectors,
                    effects_of(self.shapes, upper, effects),
                    back,
                )

    @method
    def reverse(self, factors: Floats, border_slope: Floats, top_slope: Floats) -> Floats:
        """With one level, a row v may stand for the slope -v′v. No other slopes are kept then."""
        shapes, depth = self.shapes, len(self.spans)
        out, one_row = np.zeros(shapes[-1, STACK]), len(border_slope) < border_slope.shape[1]
        for k in range(depth - 1, -1, -1):
            own, beside = _pair(self, _REDUCED if k else _PRODUCTS, k)
            root, regression = _pair(self, _SOLVED, k)
            q, rest, count = regression.shape
            if one_row:  # Only one combination of the extra columns matters.
                beside, regression = _along(beside, border_slope), _along(regression, border_slope)
            if rest and k == depth - 1:
                regression = times(root, FLIP, regression, KEEP)
            pulled = regression if one_row else zeros(q, rest, count)
            if not one_row:
                _pull_border(regression, border_slope, pulled)
            for upper in range(k + 1, depth):
                first = shapes[upper, COLUMN] - shapes[k + 1, COLUMN]
                codes = self.links[self.spans[k, upper] + shapes[upper, GROUPS] + 1 :]
                own_slope, beside_slope = _pair(self, _SLOPES, upper)
                _pull(regression, first, codes, own_slope, beside_slope, pulled)
            scale, factor = 0.0, factor_of(shapes, k, factors)
            if top_slope.size:
                inner = top_slope if k == depth - 1 else zeros(q, q, count)
            elif self.weights.size:
                inner = times(root, FLIP, _counted_root(self, k, -0.5), KEEP)
            else:
                inner, scale = zeros(q, q, count), -0.5
            own_slope, beside_slope = _pair(self, _SLOPES, k)
            slopes = stack_of(shapes, k, out), own_slope[:0] if one_row else own_slope
            reverse(own, beside, factor, root, regression, pulled, scale, inner, *slopes)
            # Only the levels below, and the rows' weights, need the slope in B.
            if rest and (k or border_slope.size == 0 or self.all_slopes):
                set_shared_times(beside_slope, factor, KEEP, pulled, KEEP)
        return out

    @method
    def along_extra(self, mix: Floats) -> Floats:
        """Z′X times the one row of `mix`, laid out like the effects."""
        out = np.empty(self.shapes[-1, EFFECTS])
        for k in range(len(self.spans)):
            part = out[self.shapes[k, EFFECTS] : self.shapes[k + 1, EFFECTS]]
            copy_to(part, _along(_pair(self, _PRODUCTS, k)[1], mix).ravel())
        return out

    @method
    def subtract_by_top(self, effects: Floats, out: Floats) -> None:
        """Take X′Zb from the first rows of out, which has a column for each top-level group."""
        top, m = len(self.spans) - 1, len(self.gram)
        for k in range(top + 1):
            beside, b = _pair(self, _PRODUCTS, k)[1], effects_of(self.shapes, k, effects)
            codes = self.links[self.spans[k, top] + self.shapes[top, GROUPS] + 1 :]
            for r in range(len(b)):
                for c in range(m):
                    target, source, own = out[c], beside[r, beside.shape[1] - m + c], b[r]
                    if k == top:
                        for j in range(own.size):
                            target[j] -= source[j] * own[j]
                    else:
                        for j in range(own.size):
                            target[codes[j]] -= source[j] * own[j]

    @method
    def weight_slopes(self, groups: Groups, out: Floats) -> None:
        for k in range(len(self.spans)):
            at, (own, beside) = self.shapes[k, COLUMN], _pair(self, _SLOPES, k)
            z, predictors = groups.z[at:], groups.predictors[at:]
            add_weight_slopes(z, predictors, groups.codes[k], own, beside, out)


def nested_system(
    shapes: Ints, bounds: Sequence[Codes], n_extra: int, weights: Floats
) -> NestedSystem:
    """`bounds` holds where each level's groups begin among the rows, lowest level first."""
    depth, starts = len(bounds), _beside_starts(shapes, n_extra)
    links, spans, length = [UNSORTED], np.zeros((depth, depth), np.int64), 0
    for k, rows in enumerate(bounds):
        for upper in range(k, depth):
            link = rows
            if upper > k:
                edges = np.searchsorted(rows, bounds[upper]).astype(np.uint32)
                link = np.concatenate([edges, codes_from(edges)])
            spans[k, upper], length = length, length + link.size
            links.append(link)
    return NestedSystem(
        shapes,
        np.zeros((n_extra, n_extra)),
        np.empty((4, shapes[-1, STACK])),
        np.empty((4, starts[-1])),
        starts,
        np.concatenate(links),
        spans,
        weights,
    )


def _beside_starts(shapes: Ints, n_extra: int) -> Ints:
    table, starts = shapes.tolist(), [0]
    for level, following in pairwise(table):
        rest = table[-1][COLUMN] - following[COLUMN] + n_extra
        starts.append(starts[-1] + level[SIZE] * rest * level[GROUPS])
    return np.array(starts, np.int64)


@either_way
def _pair(system: NestedSystem, layer: int, level: int) -> tuple[Floats, Floats]:
    q, count = system.shapes[level, SIZE], system.shapes[level, GROUPS]
    beside = system.beside[layer, system.beside_starts[level] : system.beside_starts[level + 1]]
    own = stack_of(system.shapes, level, system.own[layer])
    return own, beside.reshape((q, beside.size // (q * count), count))


@kernel
def _copy_groups(part: NestedSystem, extra: Ints, starts: Ints, whole: NestedSystem) -> None:
    for level in range(starts.size):
        own, beside = _pair(part, _PRODUCTS, level)
        all_own, all_beside = _pair(whole, _PRODUCTS, level)
        begin, end = starts[level], starts[level] + own.shape[2]
        first = beside.shape[1] - len(part.gram)
        for r in range(len(own)):
            for c in range(len(own)):
                copy_to(all_own[r, c, begin:end], own[r, c])
            for c in range(all_beside.shape[1]):
                source = c if c < first else first + extra[c - first]
                copy_to(all_beside[r, c, begin:end], beside[r, source])


@helper
def _counted_root(system: NestedSystem, level: int, scale: float) -> Floats:
    root, weights = (
        _pair(system, _SOLVED, level)[0],
        system.weights[system.shapes[level, EFFECTS] :],
    )
    out = np.empty(root.shape)
    for r in range(len(root)):
        for c in range(len(root)):
            for j in range(root.shape[2]):
                out[r, c, j] = scale * weights[j] * root[r, c, j]
    return out


@either_way
def _bounds(system: NestedSystem, level: int, upper: int) -> Codes:
    start = system.spans[level, upper]
    return system.links[start : start + system.shapes[upper, GROUPS] + 1]


@helper
def _couple(
    regression: Floats,
    first: int,
    bounds: Codes,
    factor: Floats,
    lower: Floats,
    upper: Floats,
    back: bool,
) -> None:
    """upper -= (TΛ)′ lower or, `back`, lower -= TΛ upper; T's columns from `first` are upper's."""
    for g in range(bounds.size - 1):
        begin, end = np.uint64(bounds[g]), np.uint64(bounds[g + 1])
        for c in range(len(factor)):
            column, effect, total = np.uint64(first + c), 0.0, 0.0
            for k in range(c + 1):
                effect += factor[c, k] * upper[k, g]
            for r in range(len(lower)):
                if back:
                    for j in range(begin, end):
                        lower[r, j] -= regression[r, column, j] * effect
                else:
                    for j in range(begin, end):
                        total += regression[r, column, j] * lower[r, j]
            for k in range(c + 1):
                upper[k, g] -= factor[c, k] * total


@helper
def _along(stack: Floats, row: Floats) -> Floats:
    """A combination of each matrix's last columns."""
    out, mix, first = zeros(len(stack), 1, stack.shape[2]), row[0], stack.shape[1] - row.size
    for r in range(len(stack)):
        target = out[r, 0]
        for c in range(0, mix.size, 2):
            d = min(c + 1, mix.size - 1)
            a, b = mix[c], mix[d] if d > c else 0.0
            one, other = stack[r, first + c], stack[r, first + d]
            for j in range(target.size):
                target[j] += a * one[j] + b * other[j]
    return out


@helper
def _pull_border(regression: Floats, slope: Floats, out: Floats) -> None:
    """out -= T S, for the extra columns' S."""
    q, rest, count = regression.shape
    m = len(slope)
    for start in range(0, count, TILE):
        tile = np.uint64(start), np.uint64(min(start + TILE, count))
        for r in range(q):
            for c in range(m):
                target = out[r, rest - m + c]
                for d in range(0, m, 2):
                    # Two columns at once halve the passes over the target.
                    e = min(d + 1, m - 1)
                    a, b = slope[c, d], slope[c, e] if e > d else 0.0
                    one, other = regression[r, rest - m + d], regression[r, rest - m + e]
                    for j in range(*tile):
                        target[j] -= a * one[j] + b * other[j]


@helper
def _pull(
    regression: Floats, first: int, codes: Codes, own: Floats, beside: Floats, out: Floats
) -> None:
    """out -= T S, for the rows and columns of the symmetric S that one upper level holds."""
    q = own.shape[0]
    for r in range(regression.shape[0]):
        for c in range(q):
            for d in range(c, q + beside.shape[1]):
                slope = own[c, d] if d < q else beside[c, d - q]
                a, b, share = np.uint64(first + c), np.uint64(first + d), 0.5 if c == d else 1.0
                for j in range(regression.shape[2]):
                    weight = share * slope[codes[j]]
                    out[r, a, j] -= weight * regression[r, b, j]
                    out[r, b, j] -= weight * regression[r, a, j]
