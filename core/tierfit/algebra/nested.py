"""The `System` of nested groups: each level is eliminated into the levels above it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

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
    add_weight_gradient,
    fill_weighted_products,
)
from tierfit.algebra.stacks import (
    AS_IS,
    TILE,
    TRANSPOSED,
    clear,
    copy_to,
    eliminate,
    eliminate_adjoint,
    set_shared_times,
    set_times,
    solve,
    times,
    zeros,
)
from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import helper, kernel, method, non_literal, python_or_compiled

# A level has a pair of stacks, (q, q) and (q, later columns), in each of four layers: the
# cross-products; those less what the levels below absorb; R and T of
# `stacks.eliminate_adjoint`; gradients.
# The top level needs T only there, and until then holds the half product in its place.
_PRODUCTS, _REDUCED, _SOLVED, _GRADIENTS = map(non_literal, range(4))


class NestedSystem(NamedTuple):
    """Work and memory grow with the groups alone. Rows are sorted by group at every level.

    From spans[k, k], `links` holds level k's bounds in rows. From spans[k, upper] it holds the
    upper level's bounds in groups of level k, and then the code of each such group's upper one.

    weights     empty, or laid out like the effects: how often each group counts in log |H|
    keeps_weight_gradient  whether `factor_gradient` keeps what `add_weight_gradient` needs
    though there are extra columns
    """

    shapes: Ints
    gram: Floats
    diagonal: Floats
    off_diagonal: Floats
    off_starts: Ints
    links: Codes
    spans: Ints
    weights: Floats
    keeps_weight_gradient: bool = False

    @property
    def is_compilable(self) -> bool:
        return True

    @property
    def n_products(self) -> int:
        return self.off_diagonal.shape[1]

    @property
    def takes_one_row(self) -> bool:
        return len(self.spans) == 1 and not self.keeps_weight_gradient

    def with_weight_gradient(self) -> "NestedSystem":
        return self._replace(keeps_weight_gradient=True)

    def clustered(self) -> "NestedSystem":
        return self

    def without_gram(self) -> "NestedSystem":
        return self._replace(gram=np.eye(0))

    def below_top(self) -> "NestedSystem":
        depth = len(self.spans) - 1
        shapes = self.shapes[: depth + 1]
        bounds = [_bounds(self, level, level) for level in range(depth)]
        return nested_system(shapes, bounds, 0, self.weights[: shapes[-1, EFFECTS]])

    def products(self, level: int) -> tuple[Floats, Floats]:
        diagonal, off_diagonal = _pair(self, _PRODUCTS, level)
        return diagonal, off_diagonal[:, off_diagonal.shape[1] - len(self.gram) :]

    def put(self, start: int, part: Any) -> None:
        """Take the groups' products from a system of the rows from `start` on."""
        levels, row = range(len(self.spans)), np.uint32(start)
        starts = [_bounds(self, k, k).searchsorted(row) for k in levels]
        _copy_groups(part, np.arange(len(self.gram)), np.array(starts, np.int64), self)

    def with_only(self, extra: Ints) -> "NestedSystem":
        """A new system of the same rows, with these of the extra columns."""
        starts = _off_starts(self.shapes, extra.size)
        narrow = self._replace(
            gram=self.gram[extra[:, None], extra],
            diagonal=np.empty(self.diagonal.shape),
            off_diagonal=np.empty((4, starts[-1])),
            off_starts=starts,
        )
        _copy_groups(self, extra, np.zeros(len(self.spans), np.int64), narrow)
        return narrow

    def product_gradient(self, level: int) -> Floats:
        return stack_of(self.shapes, level, self.diagonal[_GRADIENTS])

    @method
    def top_root(self) -> Floats:
        """R with R′R = the top level's block of H⁻¹, lower triangular, by group."""
        return stack_of(self.shapes, len(self.spans) - 1, self.diagonal[_SOLVED])

    @method
    def set_rows(self, start: int, rows: Floats) -> None:
        if start == 0:
            clear(self.diagonal[_PRODUCTS])
            clear(self.off_diagonal[_PRODUCTS])
            clear(self.gram.ravel())
        layers = rows.reshape((1, *rows.shape))
        for k in range(len(self.spans)):
            diagonal, off_diagonal = _pair(self, _PRODUCTS, k)
            add_products(
                layers,
                self.shapes[k, COLUMN],
                _bounds(self, k, k),
                start,
                1.0,
                diagonal,
                off_diagonal,
            )
        add_gram(layers, 1.0, self.gram)

    def shrink(self) -> None:
        """After `set_rows`: as if each group's Z had been divided by the root of its weight."""
        levels = range(len(self.spans))
        shrinks = [1.0 / np.sqrt(effects_of(self.shapes, k, self.weights)[0]) for k in levels]
        for k in levels:
            diagonal, off_diagonal = _pair(self, _PRODUCTS, k)
            diagonal *= shrinks[k] ** 2
            off_diagonal *= shrinks[k]
            for upper in levels[k + 1 :]:
                first, last = self.shapes[upper : upper + 2, COLUMN] - self.shapes[k + 1, COLUMN]
                off_diagonal[:, first:last] *= shrinks[upper].repeat(
                    np.diff(_bounds(self, k, upper))
                )

    @method
    def set_weights(self, groups: Groups, weights: Floats) -> None:
        for k in range(len(self.spans)):
            at, (diagonal, off_diagonal) = self.shapes[k, COLUMN], _pair(self, _PRODUCTS, k)
            z, predictors = groups.z[at:], groups.predictors[at:]
            fill_weighted_products(
                z, predictors, bounds_of(groups, k), weights, diagonal, off_diagonal
            )

    @method
    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        shapes, depth = self.shapes, len(self.spans)
        if depth > 1:
            at, off_at = shapes[1, STACK], self.off_starts[1]
            copy_to(self.diagonal[_REDUCED, at:], self.diagonal[_PRODUCTS, at:])
            copy_to(self.off_diagonal[_REDUCED, off_at:], self.off_diagonal[_PRODUCTS, off_at:])
        schur, total = self.gram.copy(), 0.0
        for k in range(depth):
            diagonal, off_diagonal = _pair(self, _REDUCED if k else _PRODUCTS, k)
            root, regression = _pair(self, _SOLVED, k)
            half = regression if k == depth - 1 else np.empty(regression.shape)
            weights = self.weights[shapes[k, EFFECTS] :]
            total += eliminate(
                diagonal, off_diagonal, factor_of(shapes, k, factors), weights, root, half
            )
            if k < depth - 1:
                set_times(regression, root, TRANSPOSED, half, AS_IS)
            for upper in range(k + 1, depth):
                diagonal, off_diagonal = _pair(self, _REDUCED, upper)
                first = shapes[upper, COLUMN] - shapes[k + 1, COLUMN]
                add_products(
                    half, first, _bounds(self, k, upper), FROM_START, -1.0, diagonal, off_diagonal
                )
            if schur.size:
                add_gram(half, -1.0, schur)
        return total, schur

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
    def factor_gradient(
        self, factors: Floats, schur_gradient: Floats, top_gradient: Floats
    ) -> Floats:
        """With one level, a row v may stand for the gradient -v′v. No other gradients are kept
        then."""
        shapes, depth = self.shapes, len(self.spans)
        out, one_row = np.zeros(shapes[-1, STACK]), len(schur_gradient) < schur_gradient.shape[1]
        for k in range(depth - 1, -1, -1):
            diagonal, off_diagonal = _pair(self, _REDUCED if k else _PRODUCTS, k)
            root, regression = _pair(self, _SOLVED, k)
            q, rest, count = regression.shape
            if one_row:  # Only one combination of the extra columns matters.
                off_diagonal, regression = (
                    _along(off_diagonal, schur_gradient),
                    _along(regression, schur_gradient),
                )
            if rest and k == depth - 1:
                regression = times(root, TRANSPOSED, regression, AS_IS)
            pulled = regression if one_row else zeros(q, rest, count)
            if not one_row:
                _pull_schur(regression, schur_gradient, pulled)
            for upper in range(k + 1, depth):
                first = shapes[upper, COLUMN] - shapes[k + 1, COLUMN]
                codes = self.links[self.spans[k, upper] + shapes[upper, GROUPS] + 1 :]
                diagonal_gradient, off_gradient = _pair(self, _GRADIENTS, upper)
                _pull(regression, first, codes, diagonal_gradient, off_gradient, pulled)
            scale, factor = 0.0, factor_of(shapes, k, factors)
            if top_gradient.size:
                inner = top_gradient if k == depth - 1 else zeros(q, q, count)
            elif self.weights.size:
                inner = times(root, TRANSPOSED, _counted_root(self, k, -0.5), AS_IS)
            else:
                inner, scale = zeros(q, q, count), -0.5
            diagonal_gradient, off_gradient = _pair(self, _GRADIENTS, k)
            gradients = (
                stack_of(shapes, k, out),
                diagonal_gradient[:0] if one_row else diagonal_gradient,
            )
            eliminate_adjoint(
                diagonal, off_diagonal, factor, root, regression, pulled, scale, inner, *gradients
            )
            # Only the levels below, and the rows' weights, need the gradient in B.
            if rest and (k or schur_gradient.size == 0 or self.keeps_weight_gradient):
                set_shared_times(off_gradient, factor, AS_IS, pulled, AS_IS)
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
            off_diagonal, b = _pair(self, _PRODUCTS, k)[1], effects_of(self.shapes, k, effects)
            codes = self.links[self.spans[k, top] + self.shapes[top, GROUPS] + 1 :]
            for r in range(len(b)):
                for c in range(m):
                    target, source, diagonal = (
                        out[c],
                        off_diagonal[r, off_diagonal.shape[1] - m + c],
                        b[r],
                    )
                    if k == top:
                        for j in range(diagonal.size):
                            target[j] -= source[j] * diagonal[j]
                    else:
                        for j in range(diagonal.size):
                            target[codes[j]] -= source[j] * diagonal[j]

    @method
    def add_weight_gradient(self, groups: Groups, out: Floats) -> None:
        for k in range(len(self.spans)):
            at, (diagonal, off_diagonal) = self.shapes[k, COLUMN], _pair(self, _GRADIENTS, k)
            z, predictors = groups.z[at:], groups.predictors[at:]
            add_weight_gradient(z, predictors, groups.codes[k], diagonal, off_diagonal, out)


def nested_system(
    shapes: Ints, bounds: Sequence[Codes], n_extra: int, weights: Floats
) -> NestedSystem:
    """`bounds` holds where each level's groups begin among the rows, lowest level first."""
    depth, starts = len(bounds), _off_starts(shapes, n_extra)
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


def _off_starts(shapes: Ints, n_extra: int) -> Ints:
    table, starts = shapes.tolist(), [0]
    for level, following in pairwise(table):
        rest = table[-1][COLUMN] - following[COLUMN] + n_extra
        starts.append(starts[-1] + level[SIZE] * rest * level[GROUPS])
    return np.array(starts, np.int64)


@python_or_compiled
def _pair(system: NestedSystem, layer: int, level: int) -> tuple[Floats, Floats]:
    q, count = system.shapes[level, SIZE], system.shapes[level, GROUPS]
    off_diagonal = system.off_diagonal[
        layer, system.off_starts[level] : system.off_starts[level + 1]
    ]
    diagonal = stack_of(system.shapes, level, system.diagonal[layer])
    return diagonal, off_diagonal.reshape((q, off_diagonal.size // (q * count), count))


@kernel
def _copy_groups(part: NestedSystem, extra: Ints, starts: Ints, whole: NestedSystem) -> None:
    for level in range(starts.size):
        diagonal, off_diagonal = _pair(part, _PRODUCTS, level)
        all_diagonal, all_off_diagonal = _pair(whole, _PRODUCTS, level)
        begin, end = starts[level], starts[level] + diagonal.shape[2]
        first = off_diagonal.shape[1] - len(part.gram)
        for r in range(len(diagonal)):
            for c in range(len(diagonal)):
                copy_to(all_diagonal[r, c, begin:end], diagonal[r, c])
            for c in range(all_off_diagonal.shape[1]):
                source = c if c < first else first + extra[c - first]
                copy_to(all_off_diagonal[r, c, begin:end], off_diagonal[r, source])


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


@python_or_compiled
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
def _pull_schur(regression: Floats, gradient: Floats, out: Floats) -> None:
    """out -= T S, for the extra columns' S."""
    q, rest, count = regression.shape
    m = len(gradient)
    for start in range(0, count, TILE):
        tile = np.uint64(start), np.uint64(min(start + TILE, count))
        for r in range(q):
            for c in range(m):
                target = out[r, rest - m + c]
                for d in range(0, m, 2):
                    # Two columns at once halve the passes over the target.
                    e = min(d + 1, m - 1)
                    a, b = gradient[c, d], gradient[c, e] if e > d else 0.0
                    one, other = regression[r, rest - m + d], regression[r, rest - m + e]
                    for j in range(*tile):
                        target[j] -= a * one[j] + b * other[j]


@helper
def _pull(
    regression: Floats,
    first: int,
    codes: Codes,
    diagonal: Floats,
    off_diagonal: Floats,
    out: Floats,
) -> None:
    """out -= T S, for the rows and columns of the symmetric S that one upper level holds."""
    q = diagonal.shape[0]
    for r in range(regression.shape[0]):
        for c in range(q):
            for d in range(c, q + off_diagonal.shape[1]):
                gradient = diagonal[c, d] if d < q else off_diagonal[c, d - q]
                a, b, share = np.uint64(first + c), np.uint64(first + d), 0.5 if c == d else 1.0
                for j in range(regression.shape[2]):
                    weight = share * gradient[codes[j]]
                    out[r, a, j] -= weight * regression[r, b, j]
                    out[r, b, j] -= weight * regression[r, a, j]
