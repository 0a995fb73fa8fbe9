"""Combinations of the coefficients that only a few top-level groups inform.

A sandwich sees how those groups differ from one another and nothing else, so with k of them it has
k - 1 df. A lone group is fitted exactly, and adds nothing to the error.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Bools, Floats, add_up
from tierfit.estimation.basis import chunks
from tierfit.inference.coefficients import for_each_predictor
from tierfit.inference.df.equations import parts_of
from tierfit.inference.df.strata import of_coefficients
from tierfit.inference.df.subspaces import IN_SPAN
from tierfit.inference.kept_columns import kept_basis, remembered
from tierfit.model.design import Design

_FEW = 10
_SAMPLE = 2000
# A combination rests on some groups when they alone decide this share of its variance, as least
# squares would give it with each group counting once.
_LEAST_SHARE = 0.2


class _Sparse(NamedTuple):
    """Sets of few groups, each with its df and the directions that change no other group's rows.

    basis  (p, p)  the coefficients of orthonormal columns, on which the directions are given
    """

    basis: Floats
    sets: Sequence[tuple[float, Floats]]


def sparse_df(design: Design, kept: Sequence[int], weights: Floats) -> Floats:
    """Return the most df of each row's combination; infinite if many groups inform it."""
    limits = np.full(len(weights), math.inf)
    if sparse := _find_sparse(design, kept):
        rows = weights @ of_coefficients(design, sparse.basis)
        for df, directions in sparse.sets:
            parts = rows @ for_each_predictor(design, directions)
            rests = np.vecdot(parts, parts) > _LEAST_SHARE * np.vecdot(rows, rows)
            limits[rests] = np.minimum(limits[rests], df)
    return limits


def least_sparse_df(design: Design, kept: Sequence[int], hypothesis: Floats) -> float:
    """Return the least such limit of any combination of these rows."""
    if not (sparse := _find_sparse(design, kept)):
        return math.inf
    rows = hypothesis @ of_coefficients(design, sparse.basis)
    root, lengths = orthonormalise(rows @ rows.T, IN_SPAN**3)
    rows = root.T[lengths > 0.0] @ rows
    limits = (
        df
        for df, directions in sparse.sets
        if np.linalg.norm(rows @ for_each_predictor(design, directions), 2) ** 2 > _LEAST_SHARE
    )
    return min(limits, default=math.inf) if len(rows) else math.inf


@remembered
def _find_sparse(design: Design, kept: Sequence[int]) -> _Sparse | None:
    # What a sample of the rows finds in many groups is in many groups.
    sample = slice(None, None, design.n_obs // _SAMPLE + 1)
    if next(_few_groups(design, kept, sample), None) is None:
        return None
    if not (candidates := {*_few_groups(design, kept, slice(None))} - {()}):
        return None
    top, scaled = design.groupings[0], kept_basis(design, kept)
    reader = ColumnReader(design.fixed.only(kept).values, top.spread(1.0 / top.sizes()))
    every_chunk = chunks(range(design.n_obs), len(kept))
    parts = (reader.read(scaled.centres, scaled.transform, IN_ORDER, c) for c in every_chunk)
    root, _ = orthonormalise(add_up(rows @ rows.T for rows in parts), 0.0)
    transform, sets = scaled.transform @ root, []
    for groups in sorted(candidates):
        rows = np.flatnonzero(top.rows_in(groups)).astype(np.uint32)
        columns = reader.read(scaled.centres, transform, rows, range(rows.size))
        directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
        if (wholly_here := lengths**2 > 1.0 - IN_SPAN**2).any():
            sets.append((len(groups) - 1.0, directions[:, wholly_here]))
    return _Sparse(scaled.to_original() @ root, sets) if sets else None


def _few_groups(design: Design, kept: Sequence[int], rows: slice) -> Iterator[tuple[int, ...]]:
    """Yield the groups that have a value of a variable, or a cell of a term, where they are few."""
    top = design.groupings[0]
    codes, variables, terms = top.group_of_each_row()[rows], dict[str, dict[str, Floats]](), set()
    for column in kept:
        parts = parts_of(design.fixed, column)
        names = [key.partition("[")[0] for key in parts]
        terms |= {frozenset(names), *(frozenset([name]) for name in names)}
        for name, (key, values) in zip(names, parts.items(), strict=True):
            variables.setdefault(name, {})[key] = values[rows]
    marks = {name: _marks([*columns.values()]) for name, columns in variables.items()}
    for factor in design.factors.values():
        if not factor.has_reference and factor.label in variables:
            marks[factor.label] = factor.rows_by_category(variables[factor.label])
    for term in filter(None, terms):
        for cell in product(*(marks[name] for name in term)):
            groups = np.flatnonzero(np.bincount(codes[reduce(np.logical_and, cell)]))
            if groups.size < min(_FEW, top.n_groups):
                yield tuple(groups.tolist())


def _marks(columns: Sequence[Floats]) -> list[Bools]:
    """Flag the rows of each category of a factor, or those in which a number is off an extreme."""
    if not all(((values == 0.0) | (values == 1.0)).all() for values in columns):
        above = [values > values.min() for values in columns]
        return above + [values < values.max() for values in columns]
    categories = [values == 1.0 for values in columns]
    return [*categories, ~reduce(np.logical_or, categories)]
