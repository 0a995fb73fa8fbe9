"""Type III tests: each term's effect, averaged equally over the levels of the other factors.

These are the hypotheses that sum-to-zero coding would test, written for the fit's own columns.
"""

from collections.abc import Sequence

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.arrays import Floats, add_up
from tierfit.errors import InputError
from tierfit.estimation.basis import chunks, find_basis
from tierfit.inference.coefficients import coefficient_weights
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import chosen_uncertainty, untested_notes
from tierfit.inference.linear_tests import joint_test
from tierfit.model.design import Design
from tierfit.model.formula import read_formula
from tierfit.model.term_columns import TermColumns, names_as_written, term_columns
from tierfit.result import Note
from tierfit.schemas.coefficient_tests import JointTest, Type3Request, Type3Result
from tierfit.wording import listed, quoted

_INTERCEPT = TermColumns("", [0], frozenset(), [{}])
_ROUNDING = 1e-7


def type3_tests(fitted: Fitted, request: Type3Request) -> Type3Result:
    design, kept = fitted.design, list(fitted.estimates.kept)
    written = read_formula(design.spec.formula).fixed.terms
    terms = term_columns(design.fixed, written)
    if not terms:
        raise InputError("The model has no fixed term to test beside the intercept.")
    every = [_INTERCEPT] * (design.fixed.values[0] is None) + terms
    factors, aliases = _Factors(design, terms), _aliases(design, kept)
    names = names_as_written(written)
    by_name: dict[str, list[Floats]] = {}
    for term in terms:
        weights = _hypothesis(term, every, factors, len(design.fixed.names))
        earlier = [k for k in kept if k < term.positions[0]]
        # A fully coded term must not test what the terms before it already stand for.
        own = _combinations_without(weights, weights[:, earlier])
        by_name.setdefault(names.get(term.name, term.name), []).append(own)
    hypotheses, reduced = {}, []
    for name, parts in by_name.items():
        whole = np.vstack(parts)
        estimable = _combinations_without(whole, whole @ aliases)
        if len(estimable) < len(whole):
            reduced.append(quoted(name))
        if len(estimable):
            hypotheses[name] = coefficient_weights(design, estimable[:, kept])

    nothing = np.empty((0, fitted.estimates.coefficients.size))
    fitted, found, notes = chosen_uncertainty(fitted, request, nothing, list(hypotheses.values()))
    by_term = {name: JointTest(term=name, df_num=0) for name in by_name}
    for (name, weights), reference in zip(hypotheses.items(), found.joint, strict=True):
        by_term[name] = joint_test(fitted, name, weights, found.joint_covariance, reference)
    tests = list(by_term.values())
    if reduced:
        message = (
            f"Because of empty cells or collinear columns, not all of {listed(reduced)} can be "
            "estimated. Only the comparisons that can are tested, on fewer df or none."
        )
        notes.append(Note(code="not_estimable", message=message))
    notes += untested_notes([test.term for test in tests if test.df_num and test.p_value is None])
    return Type3Result(errors=request.errors, tests=tests, notes=notes)


class _Factors:
    """How many rows have each category that has a column. A reference category may have none."""

    def __init__(self, design: Design, terms: Sequence[TermColumns]) -> None:
        self._n_rows = design.n_obs
        self._counts: dict[str, dict[str, int]] = {}
        for term in terms:
            for position, categories in zip(term.positions, term.categories, strict=True):
                for factor, key in categories.items():
                    if key not in (counts := self._counts.setdefault(factor, {})):
                        counts[key] = int(design.fixed.parts[position][key].sum())

    def covers(self, factor: str, keys: set[str]) -> bool:
        return sum(self._counts[factor][key] for key in keys) == self._n_rows

    def n_levels(self, factor: str) -> int:
        keys = set(self._counts[factor])
        return len(keys) + (not self.covers(factor, keys))


def _hypothesis(
    term: TermColumns, terms: Sequence[TermColumns], factors: _Factors, n_columns: int
) -> Floats:
    """A row for each of the term's columns: its categories against the reference, on average."""
    weights = np.zeros((len(term.positions), n_columns))
    own = {f: [categories[f] for categories in term.categories] for f in term.categories[0]}
    complete = {factor: factors.covers(factor, set(keys)) for factor, keys in own.items()}
    for other in terms:
        if other.numbers != term.numbers:
            continue
        for position, categories in zip(other.positions, other.categories, strict=True):
            column = np.ones(len(weights))
            for factor, keys in own.items():
                if (key := categories.get(factor)) is None:
                    column *= complete[factor]
                else:
                    column *= [key == each for each in keys] if key in keys else -1.0
            for factor in categories.keys() - own.keys():
                column /= factors.n_levels(factor)
            weights[:, position] = column
    return weights


def _aliases(design: Design, kept: list[int]) -> Floats:
    """A column for each aliased one, with weights that add the design's columns up to zero."""
    values, n_rows = design.fixed.values, design.n_obs
    aliased = [k for k in range(len(values)) if k not in kept]
    if not aliased:
        return np.empty((len(values), 0))
    basis = find_basis([values[k] for k in kept], n_rows)
    p, reader = len(kept), ColumnReader([values[k] for k in kept + aliased])
    transform = np.eye(len(values))
    transform[:p, :p] = basis.transform
    centres = np.append(basis.centres, np.zeros(len(aliased)))
    parts = (reader.read(centres, transform, IN_ORDER, c) for c in chunks(range(n_rows), p))
    gram = add_up(rows @ rows.T for rows in parts)
    convert = basis.to_original()
    found = convert @ np.linalg.solve(gram[:p, :p], gram[:p, p:])
    # What a weight could be at most, given the lengths of the columns.
    reach = np.outer(np.linalg.norm(convert, axis=1), np.sqrt(gram.diagonal()[p:] / n_rows))
    aliases = np.zeros((len(values), len(aliased)))
    aliases[kept] = np.where(np.abs(found) > _ROUNDING * reach, -found, 0.0)
    aliases[aliased, range(len(aliased))] = 1.0
    return aliases


def _combinations_without(rows: Floats, faults: Floats) -> Floats:
    """The combinations of `rows` in which the matching rows of `faults` cancel."""
    sizes = np.abs(faults).max(axis=0, initial=0.0)
    if not (seen := sizes > 1e-11).any():
        return rows
    axes, lengths, _ = np.linalg.svd(faults[:, seen] / sizes[seen])
    combined = axes[:, np.count_nonzero(lengths > _ROUNDING) :].T @ rows
    return np.where(np.abs(combined) > 1e-11, combined, 0.0)
