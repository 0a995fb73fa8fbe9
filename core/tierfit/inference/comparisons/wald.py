"""Between weighted models: the Wald test of the coefficients that the larger one adds."""

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.arrays import Floats, add_up
from tierfit.estimation.basis import chunks, find_basis
from tierfit.inference.coefficients import coefficient_weights
from tierfit.inference.comparisons.nesting import NOT_NESTED, is_nested
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import fit_uncertainty, joint_test
from tierfit.model.design import Design
from tierfit.result import FTest

NO_COEFFICIENTS = "it adds no coefficient"
# A coefficient with a smaller share of a restriction is in it only by rounding.
_ROUNDING = 1e-7


def wald_test(small: Fitted, large: Fitted) -> FTest | str:
    """Return the Wald F test, or the reason why there is none. The fits must share their rows."""
    if not is_nested(small.design, large.design):
        return NOT_NESTED
    if not _weighted_alike(small.design, large.design):
        return "their sampling weights differ"
    if len(small.estimates.kept) >= len(large.estimates.kept):
        return NO_COEFFICIENTS
    restrictions, values = _restrictions(small, large)
    weights = coefficient_weights(large.design, restrictions)
    uncertainty = fit_uncertainty(large, weights[:0], [weights])
    targets = np.resize(values, len(weights))
    test = joint_test(large, "", weights, uncertainty.covariance, uncertainty.joint[0], targets)
    if test.p_value is None:
        return "there are too few groups for so many coefficients"
    return FTest(**test.model_dump(exclude={"term"}))


def _weighted_alike(small: Design, large: Design) -> bool:
    assert small.weights and large.weights
    ours = small.weights.population
    theirs = large.weights.population
    same_scaling = small.spec.weight_scaling == large.spec.weight_scaling
    return same_scaling and np.allclose(ours / ours.mean(), theirs / theirs.mean(), 1e-9, 0.0)


def _restrictions(small: Fitted, large: Fitted) -> tuple[Floats, Floats]:
    """Return L and c such that Lβ = c makes the larger model's fixed part one of the smaller's."""
    n = large.design.n_obs
    fits = (large, small)
    columns = [fit.design.fixed.only(fit.estimates.kept).values for fit in fits]
    bases = [find_basis(values, n) for values in columns]
    readers = [ColumnReader(values) for values in columns]
    theirs, ours = (np.zeros(n) if fit.design.offset is None else fit.design.offset for fit in fits)
    p = len(columns[0])
    shift = ours - theirs

    def products(chunk: range) -> Floats:
        scaled = [
            reader.read(basis.centres, basis.transform, IN_ORDER, chunk)
            for reader, basis in zip(readers, bases, strict=True)
        ]
        return scaled[0] @ np.vstack([*scaled, shift[chunk.start : chunk.stop]]).T

    sums = add_up(map(products, chunks(range(n), 2 * p)))
    # The smaller model's columns, and then its further offset, in the larger one's.
    written = np.linalg.solve(sums[:, :p], sums[:, p:])
    beyond = np.linalg.svd(written[:, :-1])[0][:, len(columns[1]) :].T
    convert = bases[0].to_original()
    restrictions = np.linalg.solve(convert.T, beyond.T).T
    shares = np.abs(restrictions) * np.linalg.norm(convert, axis=1)
    restrictions[shares < _ROUNDING * shares.max(axis=1, keepdims=True)] = 0.0
    return restrictions, beyond @ written[:, -1]
