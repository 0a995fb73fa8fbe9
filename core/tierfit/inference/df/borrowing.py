"""Group-level coefficients that borrow from another equation through an estimated correlation.

If w predicts a slope but not the intercept, or the reverse, its coefficient is in effect adjusted
for the other effect, as for a covariate. With ν df and k such effects, that costs k df
and multiplies the standard error by ν / (ν - k). The usual errors leave this out.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.inference.df.between_within import Levels, all_levels
from tierfit.inference.df.equations import Equation, Equations
from tierfit.inference.df.strata import Strata, strata_of
from tierfit.inference.df.subspaces import beyond, joined, vanishing
from tierfit.inference.kept_columns import remembered
from tierfit.model.design import Design

# With more groups the correction is below 3%.
_FEW_GROUPS = 35


class _Borrower(NamedTuple):
    """Directions of an equation with `df`, whose predictors so many other equations lack."""

    directions: Floats
    n_lacking: int
    is_intercept: bool
    df: int


class _Borrowing(NamedTuple):
    """The top level's directions: the `others` that borrow nothing, and the borrowers in order."""

    equations: Equations
    others: Floats
    borrowers: Sequence[_Borrower]


def allow_for_borrowing(
    design: Design, estimates: Estimates, covariance: Floats
) -> tuple[Floats, list[int]]:
    """Widen `covariance` further. Also return the positions of the coefficients that borrow."""
    if not (strata := borrowing_limits(design, estimates)):
        return covariance, []
    usual, unbounded = estimates.finite_covariance, list(estimates.unbounded)
    finite = covariance.copy()
    finite[unbounded] = finite[:, unbounded] = 0.0
    borrowing = _find_borrowing(design, estimates.kept)
    assert borrowing
    for contrasts, borrower in zip(strata.contrasts(finite)[1:], borrowing.borrowers, strict=True):
        stretch = borrower.df / (borrower.df - borrower.n_lacking)
        ratios, axes = np.linalg.eigh(contrasts.T @ usual @ contrasts)
        # What depends on these coefficients, such as an intercept at w = 0, widens with them.
        part = finite @ contrasts @ axes
        # Where the covariance is widened already, the larger of the two allowances covers both.
        covariance = covariance + (part * np.maximum(stretch**2 * ratios - 1.0, 0.0)) @ part.T
    return covariance, np.flatnonzero(strata.values_of(np.eye(len(finite))) < inf).tolist()


def borrowing_limits(design: Design, estimates: Estimates) -> Strata | None:
    """Return strata whose values are the most df of what borrows, or None if nothing does."""
    if not (design.groupings and design.nested):
        return None
    top = design.groupings[0]
    if top.n_groups > _FEW_GROUPS or max(top.blocks) == 1:
        return None
    if not (borrowing := _find_borrowing(design, estimates.kept)):
        return None
    directions = [borrowing.others, *(borrower.directions for borrower in borrowing.borrowers)]
    limits = [inf, *(float(b.df - b.n_lacking) for b in borrowing.borrowers), inf]
    strata = strata_of(design, borrowing.equations, directions, limits, estimates.errors)
    # The gaps between thresholds borrow nothing either.
    gaps = np.eye(len(strata.axes))[:, len(estimates.kept) * design.n_mean_predictors :]
    first, *rest = strata.directions
    return strata._replace(directions=[np.hstack([first, gaps]), *rest])


@remembered
def _find_borrowing(design: Design, kept: Sequence[int]) -> _Borrowing | None:
    top = design.groupings[0]
    # A linear model needs no other level than the top one.
    levels = Levels(design, kept, 1) if len(design.groupings) > 1 else all_levels(design, kept)
    members, borrowers, others = levels.equations.members, [], []
    blocks = [frozenset(range(*ends)) for ends in pairwise([0, *accumulate(top.blocks)])]
    values = [equation.predictors and equation.predictors() for equation in members]
    for equation, predictors in zip(members, values, strict=True):
        block = next((block for block in blocks if _is_in(equation, block)), frozenset())
        if predictors is None or len(block) < 2:
            others.append(equation.directions)
            continue
        rivals = [
            rival
            for other, rival in zip(members, values, strict=True)
            if other is not equation and rival is not None and _is_in(other, block)
        ]
        df = top.n_groups - equation.size
        for n_lacking, combinations in _by_lack(predictors, rivals, len(block) - 1):
            directions = equation.directions @ combinations
            if 0 < n_lacking < df:
                borrowers.append(_Borrower(directions, n_lacking, equation.is_intercept, df))
            else:
                others.append(directions)
    if not borrowers:
        return None
    # As for `Strata.contrasts`: what means the same under any coding comes later.
    borrowers.sort(key=lambda b: (b.n_lacking, not b.is_intercept, b.df))
    spared = np.hstack([np.empty((len(kept), 0)), *others])
    return _Borrowing(levels.equations, spared, borrowers)


def _is_in(equation: Equation, block: frozenset[int]) -> bool:
    return bool(equation.effects) and equation.effects <= block


def _by_lack(
    predictors: Floats, rivals: Sequence[Floats], n_effects: int
) -> Iterator[tuple[int, Floats]]:
    """Divide an equation's predictors by how many of the other effects' equations lack them.

    `rivals` are the predictors of those equations. A constant counts as lacking in none.
    """
    size = predictors.shape[1]
    if sum(np.array_equal(predictors, rival) for rival in rivals) == n_effects or (
        size == 1 and (predictors == predictors[0]).all()
    ):
        yield 0, np.eye(size)
        return
    to_standard = _to_standard(predictors)
    standard = predictors @ to_standard
    spaces = [(n_effects, np.eye(size))]
    for rival in (rival @ _to_standard(rival) for rival in rivals):
        shared = [(n - 1, space @ _explained(standard @ space, rival)) for n, space in spaces]
        # A space that the rival has wholly is replaced, and not divided.
        pairs = zip(spaces, shared, strict=True)
        divided = [whole for whole, part in pairs if part[1].size < whole[1].size]
        spaces = divided + [part for part in shared if part[1].size]
    spaces.append((0, _explained(standard, standard[:, :0])))
    placed = np.empty((size, 0))
    for n_lacking in sorted({n for n, _ in spaces}):
        grown = joined(placed, *(space for n, space in spaces if n == n_lacking))
        if (added := beyond(grown, placed)).size:
            yield n_lacking, to_standard @ added
        placed = grown


def _to_standard(predictors: Floats) -> Floats:
    """Return the combinations that are orthonormal over the groups in which they are known."""
    root = np.linalg.qr(predictors[~np.isnan(predictors[:, 0])], mode="r")
    return np.linalg.inv(root).astype(np.float64)


def _explained(predictors: Floats, rival: Floats) -> Floats:
    """Return the combinations of standard `predictors` that follow from a constant and `rival`."""
    known = ~np.isnan(np.hstack([predictors, rival])).any(axis=1)
    constant = np.ones((np.count_nonzero(known), 1))
    span = joined(constant / np.sqrt(constant.size), rival[known])
    left = predictors[known] - span @ (span.T @ predictors[known])
    return vanishing(left.T @ left)
