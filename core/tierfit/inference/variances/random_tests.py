"""Is this slope fixed or random? Likelihood-ratio tests of the random terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tierfit.inference.comparisons.nesting import likelihood_ratio
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.full_likelihood import by_maximum_likelihood, require_maximum
from tierfit.model.derived.term_columns import term_columns
from tierfit.model.design import INTERCEPT, Design
from tierfit.model.formula import read_formula
from tierfit.model.grouping import Grouping
from tierfit.result import Note
from tierfit.runtime import checkpoint
from tierfit.schemas.likelihood_inference import RandomTest, RandomTestsRequest, RandomTestsResult
from tierfit.wording import quoted

_Reduction = tuple[Literal["term", "correlations", "group"], str | None, Grouping | None]
# What the searches' own error can leave of a statistic that is zero.
_ROUNDING = 1e-6

_BY_ML = Note(
    code="refitted_method",
    message="These tests come from refits by plain maximum likelihood.",
)


def random_term_tests(fitted: Fitted, request: RandomTestsRequest) -> RandomTestsResult:
    """Return likelihood-ratio tests of each random term, and of each grouping's correlations."""
    notes = []
    if fitted.estimates.is_restricted:
        fitted = by_maximum_likelihood(fitted)
        notes.append(_BY_ML)
    design = fitted.design
    result = fitted.result
    require_maximum(fitted, "Likelihood-ratio tests")
    assert result.log_likelihood is not None
    tests = []
    for grouping in design.groupings:
        if request.groups and grouping.name not in request.groups:
            continue
        for dropped, term, simpler in _reductions(design, grouping):
            checkpoint()
            reduced = fit_design(fitted.table, _with_grouping(fitted, grouping, simpler))
            test = likelihood_ratio(reduced, fitted)
            figures = {}
            if isinstance(test, str):
                what = quoted(term) if term else f"the {dropped}"
                message = f"There is no test of {what} in {quoted(grouping.name)}: {test}."
                notes.append(Note(code="no_test", message=message))
            elif test.statistic < _ROUNDING:
                figures = {"statistic": 0.0, "p_value": 1.0}
            else:
                figures = {"statistic": test.statistic, "p_value": test.p_value}
            tests.append(
                RandomTest(
                    group=grouping.name,
                    dropped=dropped,
                    term=term,
                    df=result.n_parameters - reduced.result.n_parameters,
                    log_likelihood=reduced.result.log_likelihood,
                    chi_bar=dropped != "correlations",
                    **figures,
                )
            )
    return RandomTestsResult(
        reml=result.reml, log_likelihood=result.log_likelihood, tests=tests, notes=notes
    )


def _reductions(design: Design, grouping: Grouping) -> Iterator[_Reduction]:
    """Yield what is dropped, the term's name, and the grouping that is left, for each test.

    An intercept is tested only where no slope is correlated with it, since the test would otherwise
    depend on the predictor's origin.
    """
    part = next(p for p in read_formula(design.spec.formula).random if p.name == grouping.name)
    written = [term for side, _ in part.effects for term in side.terms]
    terms = [(term.name, term.positions) for term in term_columns(grouping.columns, written)]
    block_of = np.repeat(np.arange(len(grouping.blocks)), grouping.blocks)
    for k, values in enumerate(grouping.columns.values):
        if values is None and grouping.blocks[block_of[k]] == 1:
            terms.insert(0, (INTERCEPT, [k]))

    def without(positions: Sequence[int]) -> Grouping | None:
        left = [k for k in range(block_of.size) if k not in positions]
        if not left:
            return None
        blocks = [size for size in np.bincount(block_of[left]).tolist() if size]
        return replace(grouping, columns=grouping.columns.only(left), blocks=blocks)

    for name, positions in terms:
        yield "term", name, without(positions)
    if max(grouping.blocks) > 1:
        yield "correlations", None, replace(grouping, blocks=[1] * block_of.size)
    if all(len(positions) < block_of.size for _, positions in terms):
        yield "group", None, None


def _with_grouping(fitted: Fitted, old: Grouping, new: Grouping | None) -> Design:
    design = fitted.design
    groupings = []
    for grouping in design.groupings:
        if grouping is not old:
            groupings.append(grouping)
        elif new is not None:
            groupings.append(new)
    # Likelihoods compare only under the same approximation, and EM only nears REML.
    method = {"laplace": "laplace", "em": "reml"}.get(fitted.estimates.method, design.spec.method)
    changes: dict[str, Any] = {"method": method}
    if new is None and old.name == fitted.result.quadrature_group:
        changes = {"method": "laplace", "quadrature_points": None}
    spec = design.spec.model_copy(update=changes)
    return replace(
        design,
        spec=spec if design.family.is_linear else spec.by_maximum_likelihood(),
        groupings=groupings,
        nested=design.nested or len(groupings) < 2,
    )
