"""The `System` of crossed groups: the largest factor is eliminated group by group.

What remains, the remainder, is one dense matrix. In it, effect c of a factor's group g has the
position
first + c · n_groups + g, and the extra columns come last. An entry is a pair of a group of the
largest factor and a position in the remainder that share a row.
"""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from tierfit.algebra import dense, stacks
from tierfit.algebra.groups import Groups, codes_from
from tierfit.algebra.levels import EFFECTS, GROUPS, SIZE, STACK, effects_of, factor_of, stack_of
from tierfit.algebra.products import add_gram, add_weight_gradient, fill_weighted_products
from tierfit.arrays import UNWEIGHTED, Codes, Floats, Ints
from tierfit.compiled import kernel


class CrossedSystem:
    """Rows are sorted by the largest factor. Work grows with the cube of the remainder."""

    weights = UNWEIGHTED
    is_compilable = False
    takes_one_row = False

    def __init__(self, shapes: Ints, bounds: Codes, codes: Sequence[Codes], n_extra: int) -> None:
        """`bounds` describes the largest factor's rows, and `codes` those of the others."""
        self.shapes, self.gram = shapes, np.zeros((n_extra, n_extra))
        self._bounds, self._codes = bounds, codes_from(bounds)
        self._head = int(shapes[1, EFFECTS])
        self._remainder = [
            (level[EFFECTS] - self._head, level[SIZE], level[GROUPS])
            for level in shapes[1:-1].tolist()
        ]
        self._n_effects = int(shapes[-1, EFFECTS]) - self._head
        self._positions = np.array(
            [
                factor + np.uint32(first + c * count)
                for factor, (first, q, count) in zip(codes, self._remainder, strict=True)
                for c in range(q)
            ]
        )
        self._slots, self._entry_bounds, self._entries = _find_entries(
            self._positions, bounds, self._n_effects, n_extra
        )
        q, size = shapes[0, SIZE], self._n_effects + n_extra
        self._diagonal, self._group_root = np.zeros((2, q, q, bounds.size - 1))
        self._none = np.empty((q, 0, bounds.size - 1))
        self._off_diagonal = np.zeros((q, self._entries.size))
        # Filled: the lower triangle of `_products` and `_root`; all of the other two.
        self._products, self._scaled, self._root, self._gradient = np.zeros((4, size, size))

    @property
    def n_products(self) -> int:
        return self._off_diagonal.size + self._products.size

    def with_weight_gradient(self) -> "CrossedSystem":
        return self

    def clustered(self) -> NoReturn:
        raise ValueError("Crossed groups do not fall into independent clusters.")

    def set_rows(self, start: int, rows: Floats) -> None:
        if start == 0:
            self._rows = np.empty((rows.shape[0], self._codes.size))
        stop = start + rows.shape[1]
        self._rows[:, start:stop] = rows
        if stop == self._codes.size:
            self._load(self._rows, np.zeros(rows.shape[0], np.uint32), np.ones((1, 1, stop)))
            self.gram.fill(0.0)
            add_gram(self._rows[None], 1.0, self.gram)
            self._products[self._n_effects :, self._n_effects :] = np.tril(self.gram)
            del self._rows

    def set_weights(self, groups: Groups, weights: Floats) -> None:
        self._load(groups.z, groups.predictors, weights)

    def _load(self, z: Floats, predictors: Codes, weights: Floats) -> None:
        fill_weighted_products(z, predictors, self._bounds, weights, self._diagonal, self._none)
        self._off_diagonal.fill(0.0)
        self._products.fill(0.0)
        _exchange(z, predictors, *self._where, weights, self._off_diagonal, self._products, False)

    @property
    def _where(self) -> tuple[Codes, Codes, Codes, Codes]:
        return self._codes, self._positions, self._slots, self._entry_bounds

    def products(self, level: int) -> tuple[Floats, Floats]:
        if level == 0:
            extras = self._entry_bounds[1:] + np.arange(-len(self.gram), 0)[:, None]
            return self._diagonal, self._off_diagonal[:, extras]
        first, q, count = self._remainder[level - 1]
        extra = self._products[self._n_effects :, first : first + q * count].reshape(-1, q, count)
        return self._diagonal_blocks(self._products, level), extra.swapaxes(0, 1)

    def _diagonal_blocks(self, matrix: Floats, level: int) -> Floats:
        first, q, count = self._remainder[level - 1]
        at = first + np.arange(q * count).reshape(q, count)
        return np.ascontiguousarray(
            matrix[np.maximum(at[:, None], at), np.minimum(at[:, None], at)]
        )

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        self._factors = [factor_of(self.shapes, k, factors) for k in range(len(self.shapes) - 1)]
        factor, none, n = self._factors[0], self._none, self._n_effects
        log_determinant = stacks.eliminate(
            self._diagonal, none, factor, UNWEIGHTED, self._group_root, none
        )
        half, self._regression = _regress(
            self._group_root, factor, self._off_diagonal, self._entry_bounds
        )
        np.copyto(self._scaled, self._products)
        _subtract_squares(half, self._entry_bounds, self._entries, self._scaled)
        dense.mirror(self._scaled)
        self._mix(self._scaled, rows=False, transposed=True)
        np.copyto(self._root, self._scaled)
        self._mix(self._root, rows=True, transposed=True)
        diagonal = self._root.reshape(-1)[:: self._root.shape[0] + 1][:n]
        diagonal += 1.0
        if not dense.factorise(self._root):
            return np.inf, np.eye(len(self.gram))
        log_determinant += 2.0 * np.add.reduce(np.log(diagonal))
        if not self.gram.size:
            return log_determinant, self.gram
        corner = np.tril(self._root[n:, n:])
        # With I in the corner, the inverse holds H⁻¹ and the regression on the extra columns.
        self._root[n:, n:] = np.eye(len(corner))
        return log_determinant, corner @ corner.T

    def _mix(self, matrix: Floats, *, rows: bool, transposed: bool) -> None:
        """Multiply the remainder's Λ or Λ′ into the rows of `matrix`, or into its columns."""
        for (first, _, count), factor in zip(self._remainder, self._factors[1:], strict=True):
            if rows:
                size = matrix.shape[1]
                _mix(matrix.reshape(1, -1), first * size, count * size, factor, transposed)
            else:
                _mix(matrix, first, count, factor, transposed)

    def solve(self, factors: Floats, effects: Floats) -> None:
        largest, others = effects_of(self.shapes, 0, effects), effects[self._head :]
        remainder = np.zeros((1, self._root.shape[0]))
        _push(self._regression, self._entry_bounds, self._entries, largest, remainder[0], False)
        self._mix(remainder, rows=False, transposed=True)
        remainder[0, : others.size] += others
        remainder[0] = dense.solve(self._root, remainder[0], others.size)
        others[:] = remainder[0, : others.size]
        self._mix(remainder, rows=False, transposed=False)
        stacks.solve(self._group_root, largest)
        _push(self._regression, self._entry_bounds, self._entries, largest, remainder[0], True)

    def factor_gradient(
        self, factors: Floats, schur_gradient: Floats, top_gradient: Floats
    ) -> Floats:
        assert not top_gradient.size
        gradient, identity = self._gradient, np.eye(len(self.gram))
        # Scaled so that the inverse comes out as ½ of itself; the sign is put right at the end.
        np.multiply(self._root, 2.0**0.5, out=gradient)
        dense.invert(gradient)
        if identity.size:
            schur = 2.0 * gradient[self._n_effects :]
            schur[:, self._n_effects :] = identity
            dense.add_congruence(gradient, schur, -schur_gradient - 0.5 * identity)
        dense.mirror(gradient)
        out = np.zeros(self.shapes[-1, STACK])
        for level, (first, q, count) in enumerate(self._remainder, 1):
            rows = slice(first, first + q * count)
            left, right = (m[rows].reshape(q, count, -1) for m in (self._scaled, gradient))
            stack_of(self.shapes, level, out)[:] = -2.0 * np.vecdot(left[:, None], right)
        self._mix(gradient, rows=False, transposed=False)
        self._mix(gradient, rows=True, transposed=False)

        largest, none = stack_of(self.shapes, 0, out), self._none
        self._pulled, inner = _pull(
            self._regression,
            self._off_diagonal,
            self._entry_bounds,
            self._entries,
            gradient,
            largest,
        )
        self._diagonal_gradient = np.empty(self._diagonal.shape)
        eliminated = self._diagonal, none, self._factors[0], self._group_root, none
        stacks.eliminate_adjoint(*eliminated, none, -0.5, inner, largest, self._diagonal_gradient)
        return out

    def product_gradient(self, level: int) -> Floats:
        return -self._diagonal_blocks(self._gradient, level) if level else self._diagonal_gradient

    def add_weight_gradient(self, groups: Groups, out: Floats) -> None:
        z, predictors = groups.z, groups.predictors
        add_weight_gradient(z, predictors, self._codes, self._diagonal_gradient, self._none, out)
        off_diagonal = np.dot(self._factors[0], self._pulled)
        _exchange(z, predictors, *self._where, out, off_diagonal, -self._gradient, True)


@kernel
def _find_entries(
    positions: Codes, bounds: Codes, n_effects: int, n_extra: int
) -> tuple[Codes, Codes, Codes]:
    """Each row's entry for each remainder column, each group's run of entries, and their
    positions."""
    n_groups = bounds.size - 1
    slots = np.empty(positions.shape, np.uint32)
    entry_bounds = np.zeros(n_groups + 1, np.uint32)
    entries = np.empty(positions.size + n_extra * n_groups, np.uint32)
    latest = np.full(n_effects, -1)
    count = 0
    for j in range(n_groups):
        for c in range(positions.shape[0]):
            for i in range(bounds[j], bounds[j + 1]):
                position = positions[c, i]
                if latest[position] < entry_bounds[j]:
                    latest[position] = count
                    entries[count] = position
                    count += 1
                slots[c, i] = latest[position]
        for k in range(n_extra):
            entries[count] = n_effects + k
            count += 1
        entry_bounds[j + 1] = count
    return slots, entry_bounds, entries[:count]


@kernel
def _exchange(
    z: Floats,
    predictors: Codes,
    codes: Codes,
    positions: Codes,
    slots: Codes,
    entry_bounds: Codes,
    weights: Floats,
    off_diagonal: Floats,
    remainder: Floats,
    back: bool,
) -> None:
    """Add the rows' weighted products to entries and remainder or, `back`, their gradients to
    weights."""
    q, n_columns = off_diagonal.shape[0], z.shape[0]
    first_extra = q + positions.shape[0]
    for c in range(first_extra):
        for d in range(max(c, q), n_columns):
            m, k, copies = predictors[c], predictors[d], 1.0 if c == d else 2.0
            extra, target = d >= first_extra, off_diagonal if c < q else remainder
            for i in range(codes.size):
                if c < q:
                    a = c
                    b = entry_bounds[codes[i] + 1] - (n_columns - d) if extra else slots[d - q, i]
                else:
                    a = remainder.shape[0] - (n_columns - d) if extra else positions[d - q, i]
                    b = positions[c - q, i]
                if back:
                    weights[m, k, i] += copies * target[a, b] * z[c, i] * z[d, i]
                else:
                    target[a, b] += weights[m, k, i] * z[c, i] * z[d, i]


@kernel
def _regress(
    root: Floats, factor: Floats, off_diagonal: Floats, bounds: Codes
) -> tuple[Floats, Floats]:
    """RΛ′v and R′RΛ′v for each entry's vector v, with its group's R."""
    q = len(factor)
    half, regression = np.zeros(off_diagonal.shape), np.zeros(off_diagonal.shape)
    for j in range(bounds.size - 1):
        for r in range(q):
            for c in range(q):
                weight = 0.0
                for k in range(min(r, c) + 1):
                    weight += root[r, k, j] * factor[c, k]
                for e in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                    half[r, e] += weight * off_diagonal[c, e]
            for c in range(r + 1):
                for e in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                    regression[c, e] += root[r, c, j] * half[r, e]
    return half, regression


@kernel
def _subtract_squares(half: Floats, bounds: Codes, entries: Codes, remainder: Floats) -> None:
    """Take each group's half′ half from the remainder's lower triangle."""
    for j in range(bounds.size - 1):
        begin = np.uint64(bounds[j])
        for r in range(half.shape[0]):
            for e in range(begin, np.uint64(bounds[j + 1])):
                a, value = entries[e], half[r, e]
                for f in range(begin, e + np.uint64(1)):
                    remainder[max(a, entries[f]), min(a, entries[f])] -= value * half[r, f]


@kernel
def _mix(matrix: Floats, first: int, count: int, factor: Floats, transposed: bool) -> None:
    """In each row, replace the q runs of `count` values from `first` by Λ or Λ′ times them."""
    q = factor.shape[0]
    for row in range(matrix.shape[0]):
        for step in range(q):
            # In this order no run is overwritten before its last use.
            c = step if transposed else q - 1 - step
            out = matrix[row, first + c * count :]
            for g in range(count):
                out[g] *= factor[c, c]
            for k in range(c + 1 if transposed else 0, q if transposed else c):
                other, weight = matrix[row, first + k * count :], factor[max(c, k), min(c, k)]
                for g in range(count):
                    out[g] += weight * other[g]


@kernel
def _push(
    regression: Floats,
    bounds: Codes,
    entries: Codes,
    effects: Floats,
    remainder: Floats,
    back: bool,
) -> None:
    """remainder -= T′ effects or, `back`, effects -= T remainder."""
    for r in range(effects.shape[0]):
        for j in range(bounds.size - 1):
            value = effects[r, j]
            for e in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                if back:
                    value -= regression[r, e] * remainder[entries[e]]
                else:
                    remainder[entries[e]] -= regression[r, e] * value
            effects[r, j] = value


@kernel
def _pull(
    regression: Floats,
    off_diagonal: Floats,
    bounds: Codes,
    entries: Codes,
    negated: Floats,
    direct: Floats,
) -> tuple[Floats, Floats]:
    """For the remainder's gradient S = -negated: P = -TS by entry and -PT′ by group; direct +=
    2BP′."""
    q, n_groups = regression.shape[0], bounds.size - 1
    pulled = np.zeros(regression.shape)
    curvature_gradient = np.zeros((q, q, n_groups))
    for j in range(n_groups):
        begin, end = np.uint64(bounds[j]), np.uint64(bounds[j + 1])
        for r in range(q):
            for e in range(begin, end):
                total = 0.0
                for f in range(begin, end):
                    total += regression[r, f] * negated[entries[e], entries[f]]
                pulled[r, e] = total
                for c in range(q):
                    curvature_gradient[r, c, j] -= total * regression[c, e]
                    direct[c, r, j] += 2.0 * total * off_diagonal[c, e]
    return pulled, curvature_gradient
