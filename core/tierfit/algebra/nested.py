"""The `System` of nested groups: each level is eliminated into the levels above it.

A group shares rows only with the groups around it, one at each higher level. So it has two blocks
of cross-products: A, of its q columns with themselves, and B, of those with all later columns,
which are the higher levels' and the extra ones. `stacks.eliminate` takes the group's effects out.
The square of its half product is subtracted from the A and B of the groups around it, and from X′X.
Nothing fills in, so work and memory grow with the number of groups alone.

The gradient goes back through the same steps, from the top level down. `stacks.eliminate_adjoint`
has its derivation, and the symbols M, R, T and P.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tierfit.algebra import stacks
from tierfit.algebra.groups import Groups, bounds_of, codes_from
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
    add_gram,
    add_products,
    add_weight_gradient,
    fill_weighted_products,
)
from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_multiple, clear, copy_to, times
from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import kernel, method, python_or_compiled

# Each level has four pairs of stacks, with the shapes of A and B:
_PRODUCTS = 0  # A and B as the rows give them
_REDUCED = 1  # A and B once the levels below are eliminated; unused at the lowest
_SOLVED = 2  # R and T; the top level keeps its half product in place of T
_GRADIENTS = 3  # F's gradients in A and, halved, in B


class NestedSystem(NamedTuple):
    """Rows are sorted by group at every level. `System` and `ClusteredSystem` describe the methods.

    A kernel can take a tuple of arrays but no list, so all levels share flat vectors.

    diagonal      (4, any)  the first stack of each pair, laid out as `levels` describes
    off_diagonal  (4, any)  the second; a level's part begins at its entry of `off_starts`
    links         how groups lie within others. From link_starts[k, k] on, it has level k's bounds
                  in rows. From link_starts[k, upper] on, it has the upper level's bounds in groups
                  of level k, and then the upper group of each of those
    keeps_weight_gradient  see `with_weight_gradient`
    """

    shapes: Ints
    gram: Floats
    diagonal: Floats
    off_diagonal: Floats
    off_starts: Ints
    links: Codes
    link_starts: Ints
    weights: Floats
    keeps_weight_gradient: bool = False

    @property
    def is_compilable(self) -> bool:
        return True

    def with_weight_gradient(self) -> "NestedSystem":
        return self._replace(keeps_weight_gradient=True)

    def clustered(self) -> "NestedSystem":
        return self

    def below_top(self) -> "NestedSystem":
        top = _n_levels(self) - 1
        shapes = self.shapes[: top + 1]
        bounds = [_bounds(self, level, level) for level in range(top)]
        return nested_system(shapes, bounds, 0, self.weights[: shapes[-1, EFFECTS]])

    def with_only(self, extra: Ints) -> "NestedSystem":
        off_starts = _off_starts(self.shapes, extra.size)
        narrow = self._replace(
            gram=self.gram[extra[:, None], extra],
            diagonal=np.empty(self.diagonal.shape),
            off_diagonal=np.empty((4, off_starts[-1])),
            off_starts=off_starts,
        )
        narrow.diagonal[_PRODUCTS] = self.diagonal[_PRODUCTS]
        for level in range(_n_levels(self)):
            source, target = _pair(self, _PRODUCTS, level)[1], _pair(narrow, _PRODUCTS, level)[1]
            first_extra = source.shape[1] - len(self.gram)
            target[:, :first_extra] = source[:, :first_extra]
            target[:, first_extra:] = source[:, first_extra + extra]
        return narrow

    # Filling in the cross-products.

    @method
    def set_rows(self, start: int, rows: Floats) -> None:
        if start == 0:
            clear(self.diagonal[_PRODUCTS])
            clear(self.off_diagonal[_PRODUCTS])
            clear(self.gram.ravel())
        layers = rows.reshape((1, *rows.shape))
        for level in range(_n_levels(self)):
            diagonal, off_diagonal = _pair(self, _PRODUCTS, level)
            first, bounds = self.shapes[level, COLUMN], _bounds(self, level, level)
            add_products(layers, first, bounds, start, 1.0, diagonal, off_diagonal)
        add_gram(layers, 1.0, self.gram)

    @method
    def set_weights(self, groups: Groups, weights: Floats) -> None:
        for level in range(_n_levels(self)):
            first = self.shapes[level, COLUMN]
            z, predictors = groups.z[first:], groups.predictors[first:]
            diagonal, off_diagonal = _pair(self, _PRODUCTS, level)
            fill_weighted_products(
                z, predictors, bounds_of(groups, level), weights, diagonal, off_diagonal
            )

    def shrink(self) -> None:
        levels = range(_n_levels(self))
        shrinks = [1.0 / np.sqrt(effects_of(self.shapes, k, self.weights)[0]) for k in levels]
        for level in levels:
            diagonal, off_diagonal = _pair(self, _PRODUCTS, level)
            diagonal *= shrinks[level] ** 2
            off_diagonal *= shrinks[level]
            for upper in levels[level + 1 :]:
                first = _first_column(self, level, upper)
                columns = slice(first, first + self.shapes[upper, SIZE])
                off_diagonal[:, columns] *= shrinks[upper][_parents(self, level, upper)]

    def products(self, level: int) -> tuple[Floats, Floats]:
        diagonal, off_diagonal = _pair(self, _PRODUCTS, level)
        return diagonal, off_diagonal[:, off_diagonal.shape[1] - len(self.gram) :]

    @method
    def along_extra(self, combination: Floats) -> Floats:
        out = np.empty(self.shapes[-1, EFFECTS])
        for level in range(_n_levels(self)):
            combined = _combine_last_columns(_pair(self, _PRODUCTS, level)[1], combination)
            copy_to(effects_of(self.shapes, level, out).ravel(), combined.ravel())
        return out

    @method
    def subtract_by_top(self, effects: Floats, out: Floats) -> None:
        top, m = _n_levels(self) - 1, len(self.gram)
        for level in range(top + 1):
            off_diagonal = _pair(self, _PRODUCTS, level)[1]
            b = effects_of(self.shapes, level, effects)
            for r in range(len(b)):
                for c in range(m):
                    products = off_diagonal[r, off_diagonal.shape[1] - m + c]
                    if level == top:
                        for j in range(products.size):
                            out[c, j] -= products[j] * b[r, j]
                    else:
                        clusters = _parents(self, level, top)
                        for j in range(products.size):
                            out[c, clusters[j]] -= products[j] * b[r, j]

    # Factorising and solving.

    @method
    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        shapes, n_levels = self.shapes, _n_levels(self)
        if n_levels > 1:
            start, off_start = shapes[1, STACK], self.off_starts[1]
            copy_to(self.diagonal[_REDUCED, start:], self.diagonal[_PRODUCTS, start:])
            copy_to(
                self.off_diagonal[_REDUCED, off_start:], self.off_diagonal[_PRODUCTS, off_start:]
            )
        log_determinant, schur_complement = 0.0, self.gram.copy()
        for level in range(n_levels):
            is_top = level == n_levels - 1
            diagonal, off_diagonal = _pair(self, _REDUCED if level else _PRODUCTS, level)
            root, regression = _pair(self, _SOLVED, level)
            half = regression if is_top else np.empty(regression.shape)
            factor = factor_of(shapes, level, factors)
            weights = self.weights[shapes[level, EFFECTS] :]
            log_determinant += stacks.eliminate(diagonal, off_diagonal, factor, weights, root, half)
            if not is_top:
                stacks.set_times(regression, root, TRANSPOSED, half, AS_IS)
            for upper in range(level + 1, n_levels):
                diagonal, off_diagonal = _pair(self, _REDUCED, upper)
                first, bounds = _first_column(self, level, upper), _bounds(self, level, upper)
                add_products(half, first, bounds, 0, -1.0, diagonal, off_diagonal)
            if schur_complement.size:
                add_gram(half, -1.0, schur_complement)
        return log_determinant, schur_complement

    @method
    def top_root(self) -> Floats:
        return stack_of(self.shapes, _n_levels(self) - 1, self.diagonal[_SOLVED])

    @method
    def solve(self, factors: Floats, effects: Floats) -> None:
        """Substitute forwards from the lowest level up, and then back from the top down."""
        n_levels = _n_levels(self)
        for step in range(2 * n_levels):
            is_back = step >= n_levels
            level = 2 * n_levels - 1 - step if is_back else step
            root, regression = _pair(self, _SOLVED, level)
            vectors = effects_of(self.shapes, level, effects)
            if is_back:
                stacks.solve(root, vectors)
            for upper in range(level + 1, n_levels):
                _substitute(
                    regression,
                    _first_column(self, level, upper),
                    _bounds(self, level, upper),
                    factor_of(self.shapes, upper, factors),
                    vectors,
                    effects_of(self.shapes, upper, effects),
                    is_back,
                )

    # Gradients.

    @method
    def factor_gradient(
        self, factors: Floats, schur_gradient: Floats, top_gradient: Floats
    ) -> Floats:
        shapes, n_levels = self.shapes, _n_levels(self)
        gradient = np.zeros(shapes[-1, STACK])
        for level in range(n_levels - 1, -1, -1):
            is_top = level == n_levels - 1
            diagonal, off_diagonal = _pair(self, _REDUCED if level else _PRODUCTS, level)
            root, regression = _pair(self, _SOLVED, level)
            if is_top and regression.size:
                regression = times(root, TRANSPOSED, regression, AS_IS)

            # P = -T ∂F/∂E, where the remaining products E are C and the upper groups' A and B.
            coupling_gradient = np.zeros(regression.shape)
            _subtract_through_extra(regression, schur_gradient, coupling_gradient)
            for upper in range(level + 1, n_levels):
                in_diagonal, in_off_diagonal = _pair(self, _GRADIENTS, upper)
                first, parents = _first_column(self, level, upper), _parents(self, level, upper)
                _subtract_through_level(
                    regression, first, parents, in_diagonal, in_off_diagonal, coupling_gradient
                )

            log_weight, curvature_gradient = 0.0, np.zeros(root.shape)
            if top_gradient.size:
                if is_top:
                    curvature_gradient = top_gradient
            else:
                log_weight = _log_determinant_gradient(self, level, curvature_gradient)

            factor = factor_of(shapes, level, factors)
            in_diagonal, in_off_diagonal = _pair(self, _GRADIENTS, level)
            stacks.eliminate_adjoint(
                diagonal,
                off_diagonal,
                factor,
                root,
                regression,
                coupling_gradient,
                log_weight,
                curvature_gradient,
                stack_of(shapes, level, gradient),
                in_diagonal,
            )
            # Only the levels below, and the rows' weights, need the gradient in B.
            if level or schur_gradient.size == 0 or self.keeps_weight_gradient:
                stacks.set_shared_times(in_off_diagonal, factor, AS_IS, coupling_gradient, AS_IS)
        return gradient

    @method
    def rank_one_gradient(self, factors: Floats, vector: Floats) -> Floats:
        if _n_levels(self) == 1 and not self.keeps_weight_gradient:
            return _rank_one_gradient(self, factors, vector)
        return self.factor_gradient(factors, np.outer(-vector, vector), np.zeros((0, 0, 0)))

    def product_gradient(self, level: int) -> Floats:
        return stack_of(self.shapes, level, self.diagonal[_GRADIENTS])

    @method
    def add_weight_gradient(self, groups: Groups, out: Floats) -> None:
        for level in range(_n_levels(self)):
            first = self.shapes[level, COLUMN]
            z, predictors = groups.z[first:], groups.predictors[first:]
            diagonal, off_diagonal = _pair(self, _GRADIENTS, level)
            add_weight_gradient(z, predictors, groups.codes[level], diagonal, off_diagonal, out)


def nested_system(
    shapes: Ints, bounds: Sequence[Codes], n_extra: int, weights: Floats
) -> NestedSystem:
    """Return an empty system. `bounds` says where each level's groups begin among the rows."""
    n_levels = len(bounds)
    links, length = [np.empty(0, np.uint32)], 0
    link_starts = np.zeros((n_levels, n_levels), np.int64)
    for level, row_bounds in enumerate(bounds):
        for upper in range(level, n_levels):
            link = row_bounds
            if upper > level:
                group_bounds = np.searchsorted(row_bounds, bounds[upper]).astype(np.uint32)
                link = np.concatenate([group_bounds, codes_from(group_bounds)])
            links.append(link)
            link_starts[level, upper] = length
            length += link.size
    off_starts = _off_starts(shapes, n_extra)
    return NestedSystem(
        shapes=shapes,
        gram=np.zeros((n_extra, n_extra)),
        diagonal=np.empty((4, shapes[-1, STACK])),
        off_diagonal=np.empty((4, off_starts[-1])),
        off_starts=off_starts,
        links=np.concatenate(links),
        link_starts=link_starts,
        weights=weights,
    )


def _off_starts(shapes: Ints, n_extra: int) -> Ints:
    table, starts = shapes.tolist(), [0]
    for level, following in pairwise(table):
        n_later_columns = table[-1][COLUMN] - following[COLUMN] + n_extra
        starts.append(starts[-1] + level[SIZE] * n_later_columns * level[GROUPS])
    return np.array(starts, np.int64)


@python_or_compiled
def _n_levels(system: NestedSystem) -> int:
    return len(system.link_starts)


@python_or_compiled
def _pair(system: NestedSystem, layer: int, level: int) -> tuple[Floats, Floats]:
    """Return a level's two stacks in one of the layers: (q, q, n_groups), (q, rest, n_groups)."""
    q, n_groups = system.shapes[level, SIZE], system.shapes[level, GROUPS]
    flat = system.off_diagonal[layer, system.off_starts[level] : system.off_starts[level + 1]]
    diagonal = stack_of(system.shapes, level, system.diagonal[layer])
    return diagonal, flat.reshape((q, flat.size // (q * n_groups), n_groups))


@python_or_compiled
def _first_column(system: NestedSystem, level: int, upper: int) -> int:
    """Return where an upper level's columns begin in a level's B."""
    return system.shapes[upper, COLUMN] - system.shapes[level + 1, COLUMN]


@python_or_compiled
def _bounds(system: NestedSystem, level: int, upper: int) -> Codes:
    """Return where the upper groups begin among a level's, or a level's own among the rows."""
    start = system.link_starts[level, upper]
    return system.links[start : start + system.shapes[upper, GROUPS] + 1]


@python_or_compiled
def _parents(system: NestedSystem, level: int, upper: int) -> Codes:
    """Return the upper group around each of a level's groups."""
    start = system.link_starts[level, upper] + system.shapes[upper, GROUPS] + 1
    return system.links[start : start + system.shapes[level, GROUPS]]


@kernel
def _substitute(
    regression: Floats,
    first: int,
    bounds: Codes,
    factor: Floats,
    lower: Floats,
    upper: Floats,
    is_back: bool,
) -> None:
    """Subtract (TΛ)′ lower from upper or, going back, TΛ upper from lower.

    Λ is the upper level's `factor`, and T stands for the regression's columns from `first` on.
    """
    for g in range(bounds.size - 1):
        begin, end = np.uint64(bounds[g]), np.uint64(bounds[g + 1])
        for c in range(len(factor)):
            column = np.uint64(first + c)
            if is_back:
                effect = 0.0
                for k in range(c + 1):
                    effect += factor[c, k] * upper[k, g]
                for r in range(len(lower)):
                    for j in range(begin, end):
                        lower[r, j] -= regression[r, column, j] * effect
            else:
                total = 0.0
                for r in range(len(lower)):
                    for j in range(begin, end):
                        total += regression[r, column, j] * lower[r, j]
                for k in range(c + 1):
                    upper[k, g] -= factor[c, k] * total


@python_or_compiled
def _log_determinant_gradient(system: NestedSystem, level: int, out: Floats) -> float:
    """Return the weight of log |M| in F = -½ Σ w log |M|, as `eliminate_adjoint` takes it.

    If the groups' weights w differ, that is 0, and their gradients -½ w M⁻¹ are written to `out`.
    """
    if not system.weights.size:
        return -0.5
    root = _pair(system, _SOLVED, level)[0]
    weights = system.weights[system.shapes[level, EFFECTS] :]
    stacks.set_times(out, root, TRANSPOSED, root, AS_IS)
    for r in range(len(out)):
        for c in range(len(out)):
            for j in range(out.shape[2]):
                out[r, c, j] *= -0.5 * weights[j]
    return 0.0


@kernel
def _subtract_through_extra(regression: Floats, schur_gradient: Floats, out: Floats) -> None:
    """Subtract T ∂F/∂C from out, in the extra columns, which are the last of both."""
    m = len(schur_gradient)
    first = regression.shape[1] - m
    for r in range(len(regression)):
        for c in range(m):
            for d in range(m):
                add_multiple(out[r, first + c], -schur_gradient[c, d], regression[r, first + d])


@kernel
def _subtract_through_level(
    regression: Floats,
    first: int,
    parents: Codes,
    in_diagonal: Floats,
    in_off_diagonal: Floats,
    out: Floats,
) -> None:
    """Subtract T ∂F/∂E from out, for the part of E that is an upper group's A and B."""
    q = len(in_diagonal)
    for r in range(len(regression)):
        for c in range(q):
            for d in range(c, q + in_off_diagonal.shape[1]):
                gradient = in_diagonal[c, d] if d < q else in_off_diagonal[c, d - q]
                a, b = np.uint64(first + c), np.uint64(first + d)
                share = 0.5 if c == d else 1.0  # The two lines below are then the same.
                for j in range(regression.shape[2]):
                    weight = share * gradient[parents[j]]
                    out[r, a, j] -= weight * regression[r, b, j]
                    out[r, b, j] -= weight * regression[r, a, j]


@kernel
def _rank_one_gradient(system: NestedSystem, factors: Floats, vector: Floats) -> Floats:
    """With one level and ∂F/∂C = -vv′, F is as for the single extra column Xv, with ∂F/∂C = -1.

    So P = T, and the work is proportional to the number of extra columns, not to its square.
    """
    level = 0
    diagonal, off_diagonal = _pair(system, _PRODUCTS, level)
    root, half = _pair(system, _SOLVED, level)
    regression = times(root, TRANSPOSED, _combine_last_columns(half, vector), AS_IS)
    curvature_gradient = np.zeros(root.shape)
    log_weight = _log_determinant_gradient(system, level, curvature_gradient)
    gradient = np.zeros(root.shape)
    stacks.eliminate_adjoint(
        diagonal,
        _combine_last_columns(off_diagonal, vector),
        factor_of(system.shapes, level, factors),
        root,
        regression,
        regression,
        log_weight,
        curvature_gradient,
        gradient,
        np.zeros((0, 0, 0)),
    )
    return gradient.ravel()


@kernel
def _combine_last_columns(stack: Floats, combination: Floats) -> Floats:
    """Return each matrix's last columns times a vector, in the shape (q, 1, n_groups)."""
    out = np.zeros((len(stack), 1, stack.shape[2]))
    first = stack.shape[1] - combination.size
    for r in range(len(stack)):
        for c in range(combination.size):
            add_multiple(out[r, 0], combination[c], stack[r, first + c])
    return out
