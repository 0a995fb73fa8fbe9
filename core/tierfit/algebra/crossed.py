"""The `System` of crossed groups: the largest factor is eliminated group by group.

No two groups of one factor share a row. So with the largest factor's columns first, the
cross-products of [Z X] are

    ⎡ A   B ⎤     A  block diagonal, with a q × q block for each group of that factor
    ⎣ B′  D ⎦     B  sparse;   D  dense, for the other factors' effects and the extra columns

Eliminating the largest factor leaves the remainder D - B′Λ M⁻¹Λ′B, where M = I + Λ′AΛ. LAPACK
factorises that. This is the blocked Cholesky factorisation of MixedModels.jl.

position  a row or column of the remainder. Effect c of a factor's group g has the position
          first + c · n_groups + g, and the extra columns come last
entry     a pair of a largest-factor group and a position that share a row of the data. B is held
          as a vector of length q for each entry, and each group's entries are adjacent
"""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from tierfit.algebra import dense, stacks
from tierfit.algebra.groups import Groups, codes_from
from tierfit.algebra.levels import EFFECTS, GROUPS, SIZE, STACK, effects_of, factor_of, stack_of
from tierfit.algebra.products import add_gram, add_weight_gradient, fill_weighted_products
from tierfit.algebra.system import NO_TOP_GRADIENT
from tierfit.arrays import UNWEIGHTED, Codes, Floats, Ints
from tierfit.compiled import kernel


class Pattern(NamedTuple):
    """Where B is not zero, and where each row of the data adds to B and D.

    row_groups       (n_rows,)        each row's group of the largest factor
    row_positions    (any, n_rows)    its position, for each column of the other factors
    row_entries      (any, n_rows)    its entry, likewise
    entry_bounds     (n_groups + 1,)  where each group's entries begin; the extra columns' end them
    entry_positions  (n_entries,)
    entry_groups     (n_entries,)
    """

    row_groups: Codes
    row_positions: Codes
    row_entries: Codes
    entry_bounds: Codes
    entry_positions: Codes
    entry_groups: Codes


class _Span(NamedTuple):
    """The q · n_groups positions of one factor in the remainder, from `first` on."""

    first: int
    q: int
    n_groups: int

    @property
    def positions(self) -> slice:
        return slice(self.first, self.first + self.q * self.n_groups)


class CrossedSystem:
    """Rows are sorted by the largest factor. Work grows with the cube of the remainder's size.

    `System` describes the methods. Below, Λᵣ is the Λ of all the remainder's factors, with an
    identity for the extra columns, and E is the remainder itself.
    """

    weights = UNWEIGHTED
    is_compilable = False

    def __init__(self, shapes: Ints, bounds: Codes, codes: Sequence[Codes], n_extra: int) -> None:
        """`bounds` says where the largest factor's groups begin. `codes` are the other factors'."""
        self.shapes = shapes
        self.gram = np.zeros((n_extra, n_extra))
        self._bounds = bounds
        self._n_eliminated = int(shapes[1, EFFECTS])
        self._n_remaining = int(shapes[-1, EFFECTS]) - self._n_eliminated
        self._spans = [
            _Span(level[EFFECTS] - self._n_eliminated, level[SIZE], level[GROUPS])
            for level in shapes[1:-1].tolist()
        ]
        row_positions = np.array(
            [
                row_codes + np.uint32(span.first + c * span.n_groups)
                for row_codes, span in zip(codes, self._spans, strict=True)
                for c in range(span.q)
            ]
        )
        entries = _find_entries(row_positions, bounds, self._n_remaining, n_extra)
        self.pattern = Pattern(codes_from(bounds), row_positions, *entries, codes_from(entries[1]))

        q, n_groups = shapes[0, SIZE], bounds.size - 1
        size = self._n_remaining + n_extra
        self._diagonal = np.zeros((q, q, n_groups))  # A
        self._off_diagonal = np.zeros((q, self.pattern.entry_positions.size))  # B
        self.group_roots = np.zeros((q, q, n_groups))  # R, with R′R = M⁻¹
        self._no_columns = np.empty((q, 0, n_groups))
        matrices = np.zeros((4, size, size))
        self._dense = matrices[0]  # the lower triangle of D
        self._half_scaled = matrices[1]  # EΛᵣ
        self._cholesky = matrices[2]  # the lower factor of Λᵣ′EΛᵣ, with I added for the effects
        self._negated_gradient = matrices[3]  # -∂F/∂E

    def with_weight_gradient(self) -> "CrossedSystem":
        return self

    def clustered(self) -> NoReturn:
        raise ValueError("Crossed groups do not fall into independent clusters.")

    def set_rows(self, start: int, rows: Floats) -> None:
        """The rows are kept until the last of them has come."""
        n_columns, n_rows = len(rows), self.pattern.row_groups.size
        if start == 0:
            self._rows = np.empty((n_columns, n_rows))
        stop = start + rows.shape[1]
        self._rows[:, start:stop] = rows
        if stop == n_rows:
            self._fill(self._rows, np.zeros(n_columns, np.uint32), np.ones((1, 1, n_rows)))
            self.gram.fill(0.0)
            add_gram(self._rows[None], 1.0, self.gram)
            self._dense[self._n_remaining :, self._n_remaining :] = np.tril(self.gram)
            del self._rows

    def set_weights(self, groups: Groups, weights: Floats) -> None:
        self._fill(groups.z, groups.predictors, weights)

    def _fill(self, z: Floats, predictors: Codes, weights: Floats) -> None:
        """Set A, B and D, but for the products of two extra columns."""
        fill_weighted_products(
            z, predictors, self._bounds, weights, self._diagonal, self._no_columns
        )
        self._off_diagonal.fill(0.0)
        self._dense.fill(0.0)
        _between_rows_and_products(
            z, predictors, self.pattern, weights, self._off_diagonal, self._dense, False
        )

    def products(self, level: int) -> tuple[Floats, Floats]:
        if level == 0:
            extra_entries = self.pattern.entry_bounds[1:] + np.arange(-len(self.gram), 0)[:, None]
            return self._diagonal, self._off_diagonal[:, extra_entries]
        span = self._spans[level - 1]
        with_extra = self._dense[self._n_remaining :, span.positions]
        with_extra = with_extra.reshape(-1, span.q, span.n_groups).swapaxes(0, 1)
        return _diagonal_blocks(self._dense, span), with_extra

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        self._set_factors(factors)
        factor, none = self._factors[0], self._no_columns
        log_determinant = stacks.eliminate(
            self._diagonal, none, factor, UNWEIGHTED, self.group_roots, none
        )
        half, self.regression = _regress(self.group_roots, factor, self._off_diagonal, self.pattern)
        np.copyto(self._half_scaled, self._dense)
        subtract_products(half, half, self.pattern, self._half_scaled)
        log_determinant += self._factorise_remainder()
        if not (self.gram.size and log_determinant < np.inf):
            return log_determinant, np.eye(len(self.gram))
        # The factor's corner is a root of C. `factor_gradient` needs I in its place.
        n = self._n_remaining
        corner = np.tril(self._cholesky[n:, n:])
        self._cholesky[n:, n:] = np.eye(len(corner))
        return log_determinant, corner @ corner.T

    def _set_factors(self, factors: Floats) -> None:
        self._factors = [factor_of(self.shapes, k, factors) for k in range(len(self.shapes) - 1)]

    def _factorise_remainder(self) -> float:
        """With E's lower triangle in `_half_scaled`, return log |Λᵣ′EΛᵣ + I| of the effects."""
        dense.mirror(self._half_scaled)
        self._multiply_each_row(self._half_scaled, transposed=True)

        np.copyto(self._cholesky, self._half_scaled)
        self._multiply_each_column(self._cholesky, transposed=True)
        diagonal = self._cholesky.reshape(-1)[:: len(self._cholesky) + 1][: self._n_remaining]
        diagonal += 1.0
        if not dense.factorise(self._cholesky):
            return np.inf
        return 2.0 * np.add.reduce(np.log(diagonal))

    def _multiply_each_row(self, matrix: Floats, *, transposed: bool) -> None:
        """Replace each row v of the matrix by Λᵣv, or by Λᵣ′v."""
        for span, factor in zip(self._spans, self._factors[1:], strict=True):
            _multiply_runs(matrix, span.first, span.n_groups, factor, transposed)

    def _multiply_each_column(self, matrix: Floats, *, transposed: bool) -> None:
        """Replace the matrix by Λᵣ or Λᵣ′ times it."""
        flat, width = matrix.reshape(1, -1), matrix.shape[1]
        for span, factor in zip(self._spans, self._factors[1:], strict=True):
            _multiply_runs(flat, span.first * width, span.n_groups * width, factor, transposed)

    def solve(self, factors: Floats, effects: Floats) -> None:
        """Substitute forwards into the remainder, solve there, and substitute back."""
        largest = effects_of(self.shapes, 0, effects)
        others = effects[self._n_eliminated :]
        remainder = np.zeros((1, len(self._cholesky)))
        _substitute_forwards(self.regression, self.pattern, largest, remainder[0])
        self._multiply_each_row(remainder, transposed=True)
        remainder[0, : others.size] += others

        remainder[0] = dense.solve(self._cholesky, remainder[0], others.size)
        others[:] = remainder[0, : others.size]

        self._multiply_each_row(remainder, transposed=False)
        stacks.solve(self.group_roots, largest)
        _substitute_back(self.regression, self.pattern, remainder[0], largest)

    def solve_remainder(self, vector: Floats) -> Floats:
        """Return (Λᵣ′EΛᵣ + I)⁻¹ times a vector, in a system without extra columns."""
        return dense.solve(self._cholesky, vector, vector.size)

    def factor_gradient(
        self, factors: Floats, schur_gradient: Floats, top_gradient: Floats
    ) -> Floats:
        """Go back through `eliminate`: first the dense factorisation, then the largest factor.

        Write K = Λᵣ′EΛᵣ + I, with the block Kᵤ for the effects and the regression Γ = Kᵤ⁻¹Kᵤₓ.
        Since C = PKP′ for P = [-Γ′ I], and S = `schur_gradient`,

            ∂F/∂K = -½ Kᵤ⁻¹ (in the effects' block) + P′SP,
            ∂F/∂Λᵣ = 2 EΛᵣ ∂F/∂K,        ∂F/∂E = Λᵣ ∂F/∂K Λᵣ′.

        With I in the Cholesky factor's corner, LAPACK's inverse is Kᵤ⁻¹ + P′P, and its last rows
        are P. `stacks.eliminate_adjoint` describes the step from ∂F/∂E to the largest factor.
        """
        assert not top_gradient.size
        gradient = self._through_remainder(schur_gradient)
        coupling_gradient = times_remainder(self.regression, self.pattern, self._negated_gradient)
        self._through_largest(coupling_gradient, -0.5, np.zeros(self._diagonal.shape), gradient)
        return gradient

    def conditional_gradient(
        self, curvature_gradient: Floats, regression_gradient: Floats
    ) -> Floats:
        """Do what `factor_gradient` does, for an F of each group's M and T = M⁻¹Λ′B alone.

        Takes F's gradients in those, of shapes (q, q, n_groups) and (q, n_entries). Since
        dT = M⁻¹ (d(Λ′B) - dM T), F has the gradient 2P = M⁻¹ ∂F/∂T in Λ′B, and the further gradient
        -(PT′ + TP′) in M. `_through_largest` brings the first of those two terms.
        """
        inverses = stacks.times(self.group_roots, stacks.TRANSPOSED, self.group_roots, stacks.AS_IS)
        coupling_gradient = 0.5 * group_times(inverses, regression_gradient, self.pattern)
        in_curvature = curvature_gradient - group_products(
            self.regression, coupling_gradient, self.pattern
        )
        gradient = np.zeros(self.shapes[-1, STACK])
        self._negated_gradient.fill(0.0)
        self._through_largest(coupling_gradient, 0.0, in_curvature, gradient)
        return gradient

    def _through_remainder(self, schur_gradient: Floats) -> Floats:
        """Return a stack with ∂F/∂Λᵣ, and leave -∂F/∂E in `_negated_gradient`."""
        negated, identity = self._negated_gradient, np.eye(len(self.gram))
        # A factor √2 times as large gives half the inverse.
        np.multiply(self._cholesky, 2.0**0.5, out=negated)
        dense.invert(negated)
        if identity.size:
            projection = 2.0 * negated[self._n_remaining :]
            projection[:, self._n_remaining :] = identity
            dense.add_congruence(negated, projection, -schur_gradient - 0.5 * identity)
        dense.mirror(negated)

        gradient = np.zeros(self.shapes[-1, STACK])
        for level, span in enumerate(self._spans, 1):
            left = self._half_scaled[span.positions].reshape(span.q, span.n_groups, -1)
            right = negated[span.positions].reshape(span.q, span.n_groups, -1)
            stack_of(self.shapes, level, gradient)[:] = -2.0 * np.vecdot(left[:, None], right)
        self._multiply_each_row(negated, transposed=False)
        self._multiply_each_column(negated, transposed=False)
        return gradient

    def _through_largest(
        self, coupling_gradient: Floats, log_weight: float, curvature_gradient: Floats, out: Floats
    ) -> None:
        """Do what `stacks.eliminate_adjoint` does, with a sparse B, and add to the stack `out`."""
        in_largest, none = stack_of(self.shapes, 0, out), self._no_columns
        in_largest += 2.0 * group_products(self._off_diagonal, coupling_gradient, self.pattern)
        curvature_gradient -= group_products(coupling_gradient, self.regression, self.pattern)
        self._coupling_gradient = coupling_gradient
        self._diagonal_gradient = np.empty(self._diagonal.shape)
        stacks.eliminate_adjoint(
            diagonal=self._diagonal,
            off_diagonal=none,
            factor=self._factors[0],
            root=self.group_roots,
            regression=none,
            coupling_gradient=none,
            log_weight=log_weight,
            curvature_gradient=curvature_gradient,
            factor_gradient=in_largest,
            diagonal_gradient=self._diagonal_gradient,
        )

    def rank_one_gradient(self, factors: Floats, vector: Floats) -> Floats:
        return self.factor_gradient(factors, -vector[:, None] * vector, NO_TOP_GRADIENT)

    def product_gradient(self, level: int) -> Floats:
        if level == 0:
            return self._diagonal_gradient
        return -_diagonal_blocks(self._negated_gradient, self._spans[level - 1])

    def add_weight_gradient(self, groups: Groups, out: Floats) -> None:
        z, predictors, pattern = groups.z, groups.predictors, self.pattern
        add_weight_gradient(
            z, predictors, pattern.row_groups, self._diagonal_gradient, self._no_columns, out
        )
        off_diagonal_gradient = np.dot(self._factors[0], self._coupling_gradient)
        _between_rows_and_products(
            z, predictors, pattern, out, off_diagonal_gradient, -self._negated_gradient, True
        )


def _diagonal_blocks(matrix: Floats, span: _Span) -> Floats:
    """Return each group's block, (q, q, n_groups), from a symmetric matrix's lower triangle."""
    positions = span.first + np.arange(span.q * span.n_groups).reshape(span.q, span.n_groups)
    rows = np.maximum(positions[:, None], positions)
    columns = np.minimum(positions[:, None], positions)
    return np.ascontiguousarray(matrix[rows, columns])


@kernel
def _find_entries(
    row_positions: Codes, bounds: Codes, n_remaining: int, n_extra: int
) -> tuple[Codes, Codes, Codes]:
    """Return a `Pattern`'s `row_entries`, `entry_bounds` and `entry_positions`."""
    n_groups = bounds.size - 1
    row_entries = np.empty(row_positions.shape, np.uint32)
    entry_bounds = np.zeros(n_groups + 1, np.uint32)
    entry_positions = np.empty(row_positions.size + n_extra * n_groups, np.uint32)
    latest_entry = np.full(n_remaining, -1)
    count = 0
    for j in range(n_groups):
        for c in range(len(row_positions)):
            for i in range(bounds[j], bounds[j + 1]):
                position = row_positions[c, i]
                if latest_entry[position] < entry_bounds[j]:  # This group has none there yet.
                    latest_entry[position] = count
                    entry_positions[count] = position
                    count += 1
                row_entries[c, i] = latest_entry[position]
        for k in range(n_extra):
            entry_positions[count] = n_remaining + k
            count += 1
        entry_bounds[j + 1] = count
    return row_entries, entry_bounds, entry_positions[:count]


@kernel
def _between_rows_and_products(
    z: Floats,
    predictors: Codes,
    pattern: Pattern,
    weights: Floats,
    off_diagonal: Floats,
    remainder: Floats,
    adjoint: bool,
) -> None:
    """Add each row's weighted products to B (`off_diagonal`) and to D (`remainder`).

    With `adjoint`, those two hold gradients, and the gradient in W is added to `weights`.
    """
    row_groups, row_positions, row_entries, entry_bounds, _, _ = pattern
    q, n_columns = len(off_diagonal), len(z)
    first_extra = q + len(row_positions)
    for c in range(first_extra):
        products = off_diagonal if c < q else remainder
        for d in range(max(c, q), n_columns):
            m, k = predictors[c], predictors[d]
            copies = 1.0 if c == d else 2.0
            is_extra, from_end = d >= first_extra, n_columns - d
            for i in range(row_groups.size):
                if c < q:
                    a = c
                    if is_extra:
                        b = entry_bounds[row_groups[i] + 1] - from_end
                    else:
                        b = row_entries[d - q, i]
                else:
                    a = len(remainder) - from_end if is_extra else row_positions[d - q, i]
                    b = row_positions[c - q, i]
                if adjoint:
                    weights[m, k, i] += copies * products[a, b] * z[c, i] * z[d, i]
                else:
                    products[a, b] += weights[m, k, i] * z[c, i] * z[d, i]


@kernel
def _regress(
    roots: Floats, factor: Floats, off_diagonal: Floats, pattern: Pattern
) -> tuple[Floats, Floats]:
    """Return the half product RΛ′B and the regression T = R′RΛ′B, each of shape (q, n_entries)."""
    q, bounds = len(factor), pattern.entry_bounds
    half, regression = np.zeros(off_diagonal.shape), np.zeros(off_diagonal.shape)
    for j in range(bounds.size - 1):
        begin, end = np.uint64(bounds[j]), np.uint64(bounds[j + 1])
        for r in range(q):
            for c in range(q):
                root_times_factor = 0.0
                for k in range(min(r, c) + 1):
                    root_times_factor += roots[r, k, j] * factor[c, k]
                for e in range(begin, end):
                    half[r, e] += root_times_factor * off_diagonal[c, e]
            for c in range(r + 1):
                for e in range(begin, end):
                    regression[c, e] += roots[r, c, j] * half[r, e]
    return half, regression


@kernel
def subtract_products(left: Floats, right: Floats, pattern: Pattern, remainder: Floats) -> None:
    """Subtract each group's left′ right, which must be symmetric, from the lower triangle.

    Both have the shape (any, n_entries).
    """
    bounds, positions = pattern.entry_bounds, pattern.entry_positions
    for j in range(bounds.size - 1):
        begin, end = np.uint64(bounds[j]), np.uint64(bounds[j + 1])
        for r in range(len(left)):
            for e in range(begin, end):
                a, value = positions[e], left[r, e]
                for f in range(begin, e + np.uint64(1)):
                    b = positions[f]
                    remainder[max(a, b), min(a, b)] -= value * right[r, f]


@kernel
def _multiply_runs(
    matrix: Floats, first: int, length: int, factor: Floats, transposed: bool
) -> None:
    """In each row, replace the q runs of `length` values from `first` by Λ or Λ′ times them."""
    q = len(factor)
    for row in range(len(matrix)):
        for step in range(q):
            # Λ is triangular, so in this order no run is overwritten before its last use.
            c = step if transposed else q - 1 - step
            target = matrix[row, first + c * length :]
            for g in range(length):
                target[g] *= factor[c, c]
            for k in range(c + 1, q) if transposed else range(c):
                source = matrix[row, first + k * length :]
                weight = factor[max(c, k), min(c, k)]
                for g in range(length):
                    target[g] += weight * source[g]


@kernel
def _substitute_forwards(
    regression: Floats, pattern: Pattern, effects: Floats, remainder: Floats
) -> None:
    """Subtract T′ times the largest factor's effects, (q, n_groups), from the remainder's."""
    bounds, positions = pattern.entry_bounds, pattern.entry_positions
    for r in range(len(effects)):
        for j in range(bounds.size - 1):
            effect = effects[r, j]
            for e in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                remainder[positions[e]] -= regression[r, e] * effect


@kernel
def _substitute_back(
    regression: Floats, pattern: Pattern, remainder: Floats, effects: Floats
) -> None:
    """Subtract T times the remainder's effects from the largest factor's, (q, n_groups)."""
    bounds, positions = pattern.entry_bounds, pattern.entry_positions
    for r in range(len(effects)):
        for j in range(bounds.size - 1):
            total = 0.0
            for e in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                total += regression[r, e] * remainder[positions[e]]
            effects[r, j] -= total


@kernel
def times_remainder(values: Floats, pattern: Pattern, matrix: Floats) -> Floats:
    """Return each group's values, (any, n_entries), times a symmetric matrix, at its entries."""
    bounds, positions = pattern.entry_bounds, pattern.entry_positions
    out = np.zeros(values.shape)
    for j in range(bounds.size - 1):
        begin, end = np.uint64(bounds[j]), np.uint64(bounds[j + 1])
        for r in range(len(values)):
            for e in range(begin, end):
                total = 0.0
                for f in range(begin, end):
                    total += values[r, f] * matrix[positions[e], positions[f]]
                out[r, e] = total
    return out


@kernel
def group_products(left: Floats, right: Floats, pattern: Pattern) -> Floats:
    """Return the stack of each group's left right′, for operands of shape (any, n_entries)."""
    groups = pattern.entry_groups
    out = np.zeros((len(left), len(right), pattern.entry_bounds.size - 1))
    for r in range(len(left)):
        for c in range(len(right)):
            for e in range(groups.size):
                out[r, c, groups[e]] += left[r, e] * right[c, e]
    return out


@kernel
def group_times(stack: Floats, values: Floats, pattern: Pattern) -> Floats:
    """Return each group's matrix in the stack times its values, which are (any, n_entries)."""
    groups = pattern.entry_groups
    out = np.zeros((len(stack), groups.size))
    for r in range(len(stack)):
        for c in range(len(values)):
            for e in range(groups.size):
                out[r, e] += stack[r, c, groups[e]] * values[c, e]
    return out
