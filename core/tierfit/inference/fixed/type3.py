"""Type III tests: each term's effect, averaged equally over the levels of the other factors.

These are the hypotheses that sum-to-zero coding and centred numbers would test, written for the
fit's own columns. A nested factor is compared, and averaged over, within the factors around it.
"""

from collections.abc import Sequence

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.arrays import Floats, add_up
from tierfit.errors import InputError
from tierfit.estimation.basis import chunks, find_basis
from tierfit.inference.coefficients import coefficient_weights
from tierfit.inference.fixed.error_choice import chosen_uncertainty, untested_notes
from tierfit.inference.fixed.term_effects import TermEffects
from tierfit.inference.kept_columns import constant_weights
from tierfit.inference.linear_tests import joint_test
from tierfit.inference.pooling.field_rules import same
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.model.derived.term_columns import TermColumns, names_as_written
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.schemas.coefficient_tests import JointTest, Type3Request, Type3Result
from tierfit.wording import listed, quoted

_ROUNDING = 1e-7


def type3_tests(fitted: AnyFitted, request: Type3Request) -> Type3Result:
    """Return an F test of each term. A pooled fit tests what every imputation can estimate."""
    designs = [fit.design for fit in fitted.single_fits]
    kept = same([list(fit.estimates.kept) for fit in fitted.single_fits])
    effects = TermEffects(fitted, request.moderators)
    if not effects.terms:
        raise InputError("The model has no fixed term to test beside the intercept.")
    aliases = _side_by_side([_aliases(design, kept) for design in designs])
    constants = _side_by_side([_constant(design, kept) for design in designs])
    names = names_as_written(effects.written)
    by_name: dict[str, list[Floats]] = {}
    for term in effects.terms:
        weights = _hypothesis(effects, term, kept, constants)
        by_name.setdefault(names.get(term.name, term.name), []).append(weights)
    hypotheses = {}
    reduced = []
    for name, parts in by_name.items():
        whole = np.vstack(parts)
        estimable = _combinations_without(whole, whole @ aliases)
        if len(estimable) < len(whole):
            reduced.append(quoted(name))
        if len(estimable):
            hypotheses[name] = coefficient_weights(designs[0], estimable[:, kept])

    nothing = np.empty((0, fitted.estimates.coefficients.size))
    fitted, uncertainty, notes = chosen_uncertainty(
        fitted, request, nothing, list(hypotheses.values())
    )
    by_term = {name: JointTest(term=name, df_num=0) for name in by_name}
    for (name, weights), reference in zip(hypotheses.items(), uncertainty.joint, strict=True):
        by_term[name] = joint_test(fitted, name, weights, uncertainty.joint_covariance, reference)
    tests = list(by_term.values())
    if reduced:
        message = (
            f"Because of empty cells or collinear columns, not all of {listed(reduced)} can be "
            "estimated. Only the comparisons that can are tested, on fewer df or none."
        )
        notes.append(Note(code="not_estimable", message=message))
    notes += untested_notes([test.term for test in tests if test.df_num and test.p_value is None])
    return Type3Result(
        errors=fitted.result.errors or "model",
        df=fitted.result.df,
        tests=tests,
        moderators=request.moderators,
        held=effects.held,
        notes=notes,
    )


def _hypothesis(
    effects: TermEffects, term: TermColumns, kept: list[int], constants: Floats
) -> Floats:
    """Return rows of weights on all the columns. Each of `constants` adds them up to 1."""
    weights = effects.averaged(term)
    # A fully coded term must not test what the grand mean, or the terms before it, stand for.
    alike = {
        position
        for other in effects.terms
        if other.numbers == term.numbers and not effects.has_nested_factor(other, term)
        for position in other.positions
    }
    earlier = weights[:, [k for k in kept if k < term.positions[0] and k in alike]]
    if not term.numbers:
        earlier = np.column_stack([earlier, weights @ constants])
    return _combinations_without(weights, earlier)


def _side_by_side(matrices: Sequence[Floats]) -> Floats:
    """Return the columns of the imputations' matrices, or of just one if they are all alike."""
    if all(np.allclose(matrix, matrices[0], _ROUNDING, 0.0) for matrix in matrices):
        return matrices[0]
    return np.hstack(matrices)


def _constant(design: Design, kept: list[int]) -> Floats:
    """Return a column of weights that add the design's columns up to 1, or of zeros if none do."""
    constant = np.zeros((len(design.fixed.names), 1))
    if (weights := constant_weights(design, kept)) is not None:
        constant[kept, 0] = weights
    return constant


def _aliases(design: Design, kept: list[int]) -> Floats:
    """Return a column for each aliased one, with weights that add the design's up to zero."""
    values = design.fixed.values
    n_rows = design.n_obs
    aliased = [k for k in range(len(values)) if k not in kept]
    if not aliased:
        return np.empty((len(values), 0))
    basis = find_basis([values[k] for k in kept], n_rows)
    p = len(kept)
    reader = ColumnReader([values[k] for k in kept + aliased])
    transform = np.eye(len(values))
    transform[:p, :p] = basis.transform
    centres = np.append(basis.centres, np.zeros(len(aliased)))
    parts = (reader.read(centres, transform, IN_ORDER, c) for c in chunks(range(n_rows), p))
    gram = add_up(rows @ rows.T for rows in parts)
    convert = basis.to_original()
    regression = convert @ np.linalg.solve(gram[:p, :p], gram[:p, p:])
    # What a weight could be at most, given the lengths of the columns.
    reach = np.outer(np.linalg.norm(convert, axis=1), np.sqrt(gram.diagonal()[p:] / n_rows))
    aliases = np.zeros((len(values), len(aliased)))
    aliases[kept] = np.where(np.abs(regression) > _ROUNDING * reach, -regression, 0.0)
    aliases[aliased, range(len(aliased))] = 1.0
    return aliases


def _combinations_without(rows: Floats, faults: Floats) -> Floats:
    """Return the combinations of `rows` in which the matching rows of `faults` cancel."""
    sizes = np.abs(faults).max(axis=0, initial=0.0)
    seen = sizes > 1e-11
    if not seen.any():
        return rows
    axes, lengths, _ = np.linalg.svd(faults[:, seen] / sizes[seen])
    combined = axes[:, np.count_nonzero(lengths > _ROUNDING) :].T @ rows
    return np.where(np.abs(combined) > 1e-11, combined, 0.0)
