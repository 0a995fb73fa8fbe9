"""Refusals of coefficients and variances that the rows cannot tell apart."""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Codes, Floats
from tierfit.errors import InputError
from tierfit.families import FAMILIES, Family
from tierfit.model.columns.labels import some_of
from tierfit.model.design import Outcome
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import is_constant
from tierfit.model.rows.frame import Frame
from tierfit.model.rows.selection import Selection
from tierfit.model.spec import Spec

_FIRST_ROWS = 2000
_CHUNK_CELLS = 2_000_000


def check_estimable(
    outcome: Outcome,
    fixed: Columns,
    groupings: Sequence[Grouping],
    spec: Spec,
    selection: Selection,
) -> None:
    """Refuse coefficients and variances that the chosen rows cannot determine."""
    n_rows = selection.n_rows
    n_responses = n_rows if outcome.trials is None else outcome.trials.sum()
    if n_responses <= len(fixed.names):
        raise InputError(
            f"The model has {len(fixed.names):,} coefficients but only {n_rows:,} rows. "
            f"It needs more rows than coefficients.{selection.describe_gaps()}"
        )
    family = FAMILIES[spec.family]
    uses_reml = family.is_linear and spec.is_linear_reml
    for grouping in groupings:
        _check_identified(grouping, family, outcome, selection.frame)
        if uses_reml:
            _check_room_between_groups(grouping, fixed)


def _check_identified(grouping: Grouping, family: Family, outcome: Outcome, frame: Frame) -> None:
    name, names, columns = grouping.name, grouping.columns.names, grouping.columns.values
    # A single categorical response has a latent residual, which no variance may imitate either.
    has_residual = family.is_continuous or outcome.categories is not None
    if outcome.trials is not None:
        has_residual = outcome.trials.max() == 1
    crowded = has_residual and _check_group_sizes(grouping, family)

    between = {
        term: values
        for term, values in zip(names, columns, strict=True)
        if values is not None and grouping.has_one_each(values)
    }
    plain = columns[0] is None and len(columns) <= 2 and not between
    if (crowded or not plain) and not _identified(grouping, has_residual):
        cause = (
            f"{some_of(between)} does not vary within any group, so it can have no random slope "
            "here. Keep it as a fixed effect only."
            if between and len(columns) > 1
            else "some are combinations of the others or of the residual, or never occur "
            "together in a group. Leave one out."
        )
        raise InputError(
            f"The variances and covariances of the random effects for '{name}' "
            f"({some_of(names)}) cannot be told apart: {cause}"
        )
    for term, values in between.items():
        # A lone indicator only says which rows have a group effect at all.
        if len(columns) > 1 or not is_constant(values[values != 0]):
            frame.note(
                "slope_constant_within_groups",
                f"'{term}' does not vary within any group of '{name}'. Its random slope models "
                "unequal variances between groups, not an effect that differs by group.",
            )


def _check_room_between_groups(grouping: Grouping, fixed: Columns) -> None:
    """If the fixed effects fit each group's mean, REML is the same for any intercept variance."""
    n_codes = grouping.n_codes
    if len(fixed.names) < n_codes or grouping.columns.values[0] is not None:
        return
    between = {
        term: values
        for term, values in zip(fixed.names, fixed.values, strict=True)
        if values is not None and grouping.has_one_each(values)
    }
    if len(between) < n_codes - 1:
        return
    means = np.array([values[grouping.example_rows] for values in between.values()])
    has_intercept = fixed.values[0] is None
    if has_intercept:
        means -= means[:, :1].copy()
    sizes = np.abs(means).max(axis=1, keepdims=True)
    rank = np.linalg.matrix_rank(means / np.where(sizes, sizes, 1))
    if has_intercept:
        rank += 1
    if rank == n_codes:
        raise InputError(
            f"The fixed effects ({some_of(between)}) already fit the mean of each of the "
            f"{n_codes:,} groups of '{grouping.name}', so no variance between them is left to "
            "estimate. Leave out these predictors or the random intercept."
        )


def _check_group_sizes(grouping: Grouping, family: Family) -> bool:
    """Refuse groups too small for their effects. Returns whether they might still be."""
    if grouping.n_rows > grouping.n_codes * len(grouping.columns.names) and (
        grouping.n_codes == grouping.n_groups
    ):
        return False
    largest = grouping.sizes()[: grouping.n_groups].max()
    if largest == 1:
        what = "the residual variance" if family.is_continuous else "chance in a single response"
        raise InputError(
            f"Each group of '{grouping.name}' has only one row, so the variance between groups "
            f"cannot be told from {what}. Leave out its random term."
        )
    if family.is_continuous and largest <= max(grouping.blocks):
        raise InputError(
            f"No group of '{grouping.name}' has more rows ({largest}) than random effects "
            f"({max(grouping.blocks)}), so these cannot be told from the residual. "
            "Leave out a random slope."
        )
    return True


def _identified(grouping: Grouping, has_residual: bool) -> bool:
    """Whether different covariance parameters always give the rows different covariances.

    What holds for the first rows holds for all, and what holds for a full covariance matrix
    holds for its blocks. The full matrix also allows centring, which keeps dates accurate.
    """
    columns, n_rows = grouping.columns.values, grouping.n_rows
    return any(
        _independent(columns, blocks, grouping.group_of_each_row()[:rows], has_residual)
        for rows in dict.fromkeys([min(n_rows, _FIRST_ROWS), n_rows])
        for blocks in dict.fromkeys([(len(columns),), tuple(grouping.blocks)])
    )


def _independent(
    columns: Sequence[Floats | None], blocks: Sequence[int], codes: Codes, has_residual: bool
) -> bool:
    """Whether the matrices V_ab = Σ_j (z_ja z_jb′ + z_jb z_ja′), and I, are linearly independent.

    With S_j = Z_j′Z_j in group j, tr(V_ab V_cd) ∝ Σ_j (S_ac S_bd + S_ad S_bc), tr(V_ab) ∝ Σ_j S_ab.
    """
    bases = _orthonormal_blocks(columns, blocks, codes.size)
    if bases is None:
        return False
    q = len(columns)
    first, second = np.triu_indices(q)
    pair = np.empty((q, q), np.intp)
    pair[first, second] = pair[second, first] = np.arange(first.size)

    order = np.argsort(codes, kind="stable")
    in_order = codes[order]
    starts = np.append(0, (in_order[1:] != in_order[:-1]).nonzero()[0] + 1)
    bounds = np.append(starts, codes.size)
    step = max(1, _CHUNK_CELLS // first.size)
    moments, totals = np.zeros((first.size, first.size)), np.zeros(first.size)
    for group in range(0, starts.size, step):
        heads = starts[group : group + step]
        z = bases[:, order[heads[0] : bounds[group + heads.size]]]
        pairs = zip(first, second, strict=True)
        sums = np.array([np.add.reduceat(z[a] * z[b], heads - heads[0]) for a, b in pairs])
        moments += sums @ sums.T
        totals += sums.sum(axis=1)

    block = np.repeat(np.arange(len(blocks)), blocks)
    free = block[first] == block[second]
    a, b = first[free, None], second[free, None]
    gram = (moments[pair[a, a.T], pair[b, b.T]] + moments[pair[a, b.T], pair[b, a.T]]) / 2
    norms = np.sqrt(gram.diagonal())
    if norms.min() <= 1e-10 * norms.max():
        return False
    if has_residual:
        gram = gram - np.outer(totals[free], totals[free]) / codes.size
    return bool(np.linalg.eigvalsh(gram / np.outer(norms, norms))[0] > 1e-12)


def _orthonormal_blocks(
    columns: Sequence[Floats | None], blocks: Sequence[int], n_rows: int
) -> Floats | None:
    """Each block's columns in a basis free of their units, as rows; None if any are collinear."""
    bases = np.array([np.ones(n_rows) if c is None else c[:n_rows] for c in columns])
    for end, size in zip(np.cumsum(blocks), blocks, strict=True):
        for index in range(end - size, end):
            column, earlier = bases[index], bases[end - size : index]
            length = np.linalg.norm(column)
            for _ in range(2):  # the second pass removes the rounding of the first
                column -= (earlier @ column) @ earlier
            if (rest := np.linalg.norm(column)) <= 1e-11 * length:
                return None
            column /= rest
    return bases
