"""What a reader must be told about a fit."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from tierfit.estimation.estimates import Estimates, GroupVariance
from tierfit.inference.slopes_test import slopes_hypothesis
from tierfit.model.derived.coefficient_names import by_category
from tierfit.model.derived.term_columns import names_as_written, term_columns
from tierfit.model.design import Design
from tierfit.model.formula import read_formula
from tierfit.model.formula.syntax import quote
from tierfit.model.grouping import Grouping
from tierfit.result import Coefficient, Measures, Note
from tierfit.wording import listed, quoted

_FEW_CLUSTERS = 30
_FEW_ROBUST_DF = 4.0
_NO_JOINT_TEST = Note(
    code="no_joint_test",
    message="There is no joint test of all slopes: they are too many for its small-sample "
    "approximation with these groups. Test fewer terms at a time, with contrasts.",
)


def fit_notes(
    design: Design, estimates: Estimates, tests: Sequence[Coefficient], measures: Measures
) -> Iterator[Note]:
    """Yield the notes on a fit: what was left out, what failed, and what was corrected."""
    yield from design.notes
    if len(estimates.kept) < len(design.fixed.names):
        aliased = [name for k, name in enumerate(design.fixed.names) if k not in estimates.kept]
        yield Note(
            code="aliased",
            message=f"Left out: {_names(aliased)}. In these rows each is zero, or follows from "
            "the terms before it, so it has no estimate of its own.",
        )
        yield from _contrasts_with_aliases(design, estimates.kept)
    if estimates.unbounded:
        names = _names(tests[k].term for k in estimates.unbounded)
        yield Note(
            code="separation",
            message=f"No finite estimate exists for {names}: "
            "some rows' outcome is predicted perfectly (separation). Merge sparse categories, or "
            "leave out the term or those rows.",
        )
    elif not estimates.converged:
        yield Note(
            code="not_converged",
            message="The search did not reach a maximum, so these estimates must not be reported. "
            "The data may hold too little information for this model: try fewer random effects.",
        )
    for grouping, variance in zip(design.groupings, estimates.random, strict=True):
        if variance.singular:
            yield Note(code="singular", message=_singular(design, grouping, variance))
    yield from estimates.notes
    if estimates.error_kind == "cr2":
        yield from robust_notes(tests)
    if estimates.moments and not measures.wald and len(slopes_hypothesis(design, estimates)) > 1:
        yield _NO_JOINT_TEST
    if design.weights:
        yield from _weighted(design)
    untested = [
        test.term for test in tests if test.df is not None and test.se and test.p_value is None
    ]
    if untested:
        cause = "there are no more groups than coefficients at that level."
        if design.weights:
            cause = (
                "a single top-level group decides each, so its standard error is far too small. "
                "Merge rare categories, or leave out terms."
            )
        message = f"There is no test or interval for {_names(untested)}: {cause}"
        yield Note(code="no_df", message=message)
    if measures.r2_marginal is None:
        reason = (
            f"a {design.family.title} outcome has no single latent scale"
            if design.family.level_one is None
            else "they need finite maximum-likelihood estimates"
        )
        yield Note(code="no_r2", message=f"R² and the ICC are not given: {reason}.")


def robust_notes(tests: Sequence[Coefficient]) -> Iterator[Note]:
    """Yield the notes on coefficients whose CR2 errors rest on one cluster, or on very few."""
    if alone := [test.term for test in tests if test.se is None]:
        message = (
            f"There is no robust error for {_names(alone)}: the estimate rests on a single "
            "cluster, whose own variation no residual can show."
        )
        yield Note(code="single_cluster", message=message)
    if few := [test.term for test in tests if test.df and test.df < _FEW_ROBUST_DF]:
        message = (
            f"Few clusters inform {_names(few)} (under 4 df), so the p-value is only a rough guide."
        )
        yield Note(code="few_robust_df", message=message)


def _weighted(design: Design) -> Iterator[Note]:
    top = design.groupings[0] if design.groupings else None
    units = f"clustered by {quoted(top.name)}" if top else "robust"
    yield Note(
        code="sampling_weights",
        message=f"The estimates are weighted and their errors are {units}. The log-likelihood "
        "depends on the weights' scale and does not compare models, so there is no AIC, BIC or "
        "likelihood-ratio test. Wald tests stand in.",
    )
    if top and top.n_groups < _FEW_CLUSTERS:
        yield Note(
            code="few_clusters",
            message=f"The errors rest on only {top.n_groups} groups of {quoted(top.name)}, and "
            "may be too small. If these groups were not sampled, as countries are not, make "
            "them a fixed term.",
        )
    if top and design.weights:
        weights = design.weights.groups[top.name]
        effective = weights.sum() ** 2 / weights.dot(weights)  # Kish's
        if effective < min(_FEW_CLUSTERS, top.n_groups / 2):
            yield Note(
                code="unequal_weights",
                message=f"The weights of {quoted(top.name)} are so unequal that its "
                f"{top.n_groups:,} groups count as {effective:.1f}, and the errors may be too "
                f"small. One group has {weights.max() / weights.sum():.0%} of the weight.",
            )


def _singular(design: Design, grouping: Grouping, variance: GroupVariance) -> str:
    group = quoted(grouping.name)
    names = by_category(design, grouping.columns.names)
    zero = [name for k, name in enumerate(names) if variance.covariance[k, k] == 0.0]
    if len(zero) == len(names):
        return (
            f"The variance between the groups of {group} is estimated as zero. That is a result, "
            "not a failure: the estimates are those of the model without this random term."
        )
    if zero:
        return (
            f"The variance of {_names(zero)} between the groups of {group} is estimated as zero. "
            "The model without that random effect fits as well."
        )
    columns = range(len(grouping.columns.names))
    if len(grouping.blocks) > 1 and not design.family.has_predictor_per_category:
        columns = _most_dependent_block(grouping, variance)
        names = [names[k] for k in columns]
    fault = "have a correlation of ±1" if len(names) == 2 else "depend exactly on one another"
    return (
        f"The random effects of {group} ({_names(names)}) {fault}: the data cannot tell them "
        f"apart.{_simpler_random_part(design, grouping, columns)}"
    )


def _most_dependent_block(grouping: Grouping, variance: GroupVariance) -> range:
    """Return the columns of the block whose correlation matrix is nearest to singular."""
    sds = np.sqrt(variance.covariance.diagonal())
    correlations = variance.covariance / np.outer(sds, sds)
    blocks = [range(*ends) for ends in pairwise(accumulate(grouping.blocks, initial=0))]
    return min(blocks, key=lambda block: np.linalg.eigvalsh(correlations[np.ix_(block, block)])[0])


def _contrasts_with_aliases(design: Design, kept: Sequence[int]) -> Iterator[Note]:
    """Yield a warning if a column that was left out holds a contrast over several categories."""
    left_out = {key for k, parts in enumerate(design.fixed.parts) if k not in kept for key in parts}
    names = [
        factor.name
        for factor in design.factors.values()
        if not factor.has_reference and left_out.intersection(factor.contrast_keys)
    ]
    if names:
        yield Note(
            code="coding_with_aliases",
            message=f"Without those columns, the coefficients of {_names(names)} are not the "
            "contrasts that their names say. Marginal means and type III tests are not affected.",
        )


def _simpler_random_part(design: Design, grouping: Grouping, columns: range) -> str:
    """Return advice that leads to the same model whatever the reference category or the origin."""
    part = next(p for p in read_formula(design.spec.formula).random if p.name == grouping.name)
    written = [term for terms, _ in part.effects for term in terms.terms]
    terms = [t for t in term_columns(grouping.columns, written) if t.positions[0] in columns]
    if not terms:
        return ""
    last = names_as_written(written).get(terms[-1].name, terms[-1].name)
    factors = [factor for term in terms for factor in term.categories[0]]
    if factors:
        # Uncorrelated effects of categories would make the reference the least variable one.
        groups = ":".join(map(quote, part.columns))
        factor = factors[-1]
        instead = f"Try (1 | {groups}) + (1 | {groups}:{factor}) in place of the slopes of {factor}"
    else:
        instead = "Centre the slopes' variables and try || in place of |"
    return f" {instead}, or leave out the random slope of {quoted(last)}."


def _names(terms: Iterable[str]) -> str:
    return listed([quoted(term) for term in terms])
