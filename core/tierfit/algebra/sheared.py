"""The curvature in the smaller crossed factors, when the largest factor's effects follow theirs.

Let b = Λᵣv be the smaller factors' effects, and let each group of the largest factor move its own
by u = -Tb, for a given T. With the symbols of `crossed`, the curvature in b is then

    D - T′Λ′B - B′ΛT + T′MT.

That is the usual remainder if T = M⁻¹Λ′B. Here T belongs to other weights than A, B and D do, and
each group subtracts a further matrix S′S. What is left is E, and K = Λᵣ′EΛᵣ + I.
"""

import numpy as np

from tierfit.algebra.crossed import (
    CrossedSystem,
    Pattern,
    group_times,
    subtract_products,
    times_remainder,
)
from tierfit.algebra.groups import Groups, bounds_of, collect, spread
from tierfit.algebra.levels import scaled
from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_multiple, copy_to, shared_times
from tierfit.arrays import Floats
from tierfit.compiled import kernel


class ShearedSystem(CrossedSystem):
    """A system without extra columns. `largest` is the `Groups` of the largest factor alone.

    The calls come in this order:

        set_shear, set_weights → factorise → solve_remainder, determinant_gradient
        determinant_gradient → times_covariance, add_weight_gradient
    """

    def __init__(self, groups: Groups, n_predictors: int) -> None:
        super().__init__(groups.shapes, bounds_of(groups, 0), list(groups.codes[1:]), 0)
        self.largest = groups._replace(shapes=groups.shapes[:2])
        self._n_predictors = n_predictors

    def set_shear(self, factors: Floats, regression: Floats) -> None:
        """Take each level's Λ, and T of shape (q, n_entries)."""
        self._set_factors(factors)
        self._flat_factors = factors
        self.regression = regression

    def factorise(self, root: Floats) -> float:
        """Factorise K and return log |K|, or infinity. `root` is S, of shape (any, n_entries)."""
        factor, regression = self._factors[0], self.regression
        left_scaled = shared_times(factor, TRANSPOSED, self._diagonal, AS_IS)
        both_scaled = shared_times(factor, TRANSPOSED, left_scaled, TRANSPOSED)
        fitted = group_times(both_scaled, regression, self.pattern) + regression  # MT
        self._misfit = factor.T.dot(self._off_diagonal) - fitted  # Λ′B - MT
        # With U = Λ′B - ½MT, each group subtracts T′U + U′T + S′S.
        half = self._misfit + 0.5 * fitted
        left = np.concatenate([regression, half, root])
        right = np.concatenate([half, regression, root])
        np.copyto(self._half_scaled, self._dense)
        subtract_products(left, right, self.pattern, self._half_scaled)
        return self._factorise_remainder()

    def determinant_gradient(self) -> tuple[Floats, Floats]:
        """Return the gradients of F = -½ log |K| in Λ (a stack) and in T, with W and S fixed.

        With the covariance G = ΛᵣK⁻¹Λᵣ′ of b, ∂F/∂E = -½G. E depends on M and Λ′B as the usual
        remainder does, and so the gradient in Λ is found in the same way. In T it is (Λ′B - MT)G.
        """
        gradient = self._through_remainder(self.gram)
        coupling_gradient = times_remainder(self.regression, self.pattern, self._negated_gradient)
        self._through_largest(coupling_gradient, 0.0, np.zeros(self._diagonal.shape), gradient)
        return gradient, self.times_covariance(self._misfit)

    def times_covariance(self, values: Floats) -> Floats:
        """Return each group's values, of shape (any, n_entries), times its block of G."""
        return times_remainder(2.0 * values, self.pattern, self._negated_gradient)

    def at_entries(self, v: Floats) -> Floats:
        """Return b = Λᵣv at each entry's position, of shape (1, n_entries)."""
        b = np.array(v, ndmin=2)
        self._multiply_each_row(b, transposed=False)
        return b.take(self.pattern.entry_positions, axis=1)

    def by_entry(self, vectors: Floats, moves: Floats) -> Floats:
        """Return each group's Σ vector · move′ over some sets, of shape (q, n_entries).

        The arguments have the shapes (n_sets, q, n_groups) and (n_sets, n_entries).
        """
        return group_times(vectors.swapaxes(0, 1).copy(), moves, self.pattern)

    def by_position(self, values: Floats) -> Floats:
        """Return the sums over the groups of a value for each entry."""
        sums = np.bincount(self.pattern.entry_positions, values, self._n_remaining)
        return np.asarray(sums, np.float64)

    def in_v(self, in_b: Floats) -> Floats:
        """Return a function's gradient in v, which is Λᵣ′ times that in b."""
        gradient = np.array(in_b, ndmin=2)
        self._multiply_each_row(gradient, transposed=True)
        return gradient[0]

    def to_rows(self, moves: Floats) -> tuple[Floats, Floats]:
        """Return what sets of moves of b, of shape (n_sets, n_entries), do to u and to η.

        Those are -T times the move, of shape (n_sets, q, n_groups), and the change of η through
        both b and u, of shape (n_sets, M, n_rows).
        """
        changes = np.zeros((len(moves), self._n_predictors, self.largest.z.shape[1]))
        followers = _to_rows(
            self.largest, self.pattern, self._flat_factors, self.regression, moves, changes
        )
        return followers, changes

    def from_rows(self, in_rows: Floats, in_effects: Floats) -> tuple[Floats, Floats, Floats]:
        """Go back through `to_rows`, with sets of a function's gradients in η and directly in u.

        Those have the shapes (n_sets, M or more, n_rows) and (n_sets, q, n_groups). Returns the
        gradients in Λu and in u, shaped like the latter, and that in b, (n_sets, n_entries).
        """
        return _from_rows(
            self.largest, self.pattern, self._flat_factors, self.regression, in_rows, in_effects
        )


@kernel
def _to_rows(
    largest: Groups,
    pattern: Pattern,
    factors: Floats,
    regression: Floats,
    moves: Floats,
    changes: Floats,
) -> Floats:
    q = len(regression)
    followers = np.zeros((len(moves), q, pattern.entry_bounds.size - 1))
    for s in range(len(moves)):
        for c in range(q):
            for e in range(moves.shape[1]):
                followers[s, c, pattern.entry_groups[e]] -= regression[c, e] * moves[s, e]
        spread(largest, 0, scaled(largest.shapes, factors, followers[s].ravel(), AS_IS), changes[s])
        for c in range(len(pattern.row_entries)):
            column, target = largest.z[q + c], changes[s, largest.predictors[q + c]]
            for i in range(column.size):
                target[i] += column[i] * moves[s, pattern.row_entries[c, i]]
    return followers


@kernel
def _from_rows(
    largest: Groups,
    pattern: Pattern,
    factors: Floats,
    regression: Floats,
    in_rows: Floats,
    in_effects: Floats,
) -> tuple[Floats, Floats, Floats]:
    q = len(regression)
    sums, totals = np.empty(in_effects.shape), in_effects.copy()
    in_entries = np.zeros((len(in_rows), pattern.entry_groups.size))
    for s in range(len(in_rows)):
        collected = collect(largest, 0, in_rows[s])
        copy_to(sums[s].ravel(), collected)
        add_multiple(totals[s].ravel(), 1.0, scaled(largest.shapes, factors, collected, TRANSPOSED))
        for c in range(q):
            for e in range(in_entries.shape[1]):
                in_entries[s, e] -= regression[c, e] * totals[s, c, pattern.entry_groups[e]]
        for c in range(len(pattern.row_entries)):
            column, source = largest.z[q + c], in_rows[s, largest.predictors[q + c]]
            for i in range(column.size):
                in_entries[s, pattern.row_entries[c, i]] += column[i] * source[i]
    return sums, totals, in_entries
