"""The result of a pooled fit, with the rule for each of its fields."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.families import FAMILIES
from tierfit.families.description import MethodName
from tierfit.inference.coefficients import ratios
from tierfit.inference.diagnostics.pearson import describe_overdispersion
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.null_models import as_components
from tierfit.inference.pooling.components import pool_components
from tierfit.inference.pooling.field_rules import (
    RecordRule,
    by_key,
    by_position,
    coefficients,
    if_all_have,
    mean,
    recomputed,
    same,
    union,
    withheld,
)
from tierfit.inference.pooling.residuals import pool_residual_models
from tierfit.inference.pooling.rules import pool_tests, wald_test
from tierfit.inference.slopes_test import slopes_hypothesis, slopes_reference
from tierfit.inference.variances.components import variance_components
from tierfit.model.imputations import Imputations
from tierfit.model.spec import Spec
from tierfit.result import (
    ByPrediction,
    FitResult,
    FTest,
    LevelShare,
    Measures,
    MissingInformation,
    Note,
    NullLevelShare,
    Pooling,
    RandomEffects,
    Ratio,
    VpcCurve,
)
from tierfit.wording import listed

_NO_LIKELIHOOD = Note(
    code="no_likelihood",
    message="The log-likelihood, AIC, BIC, likelihood-ratio tests and the pseudo-R² that rest on "
    "them are not given: each imputation has its own likelihood, and the pooled estimates maximise "
    "none. Use Wald tests: contrasts, or type III tests.",
)
# These notes come with the pooled variance components, without a count of the fits.
_ON_COMPONENTS = ("variance_on_boundary", "no_variance_errors")
# With these, the reader is told which fits to look at.
_FAILURES = ("not_converged", "separation")


def _least_exact(methods: Sequence[MethodName]) -> MethodName:
    """Return the method, which is Laplace's if the default took one point for some imputation."""
    return "laplace" if "laplace" in methods else same(methods)


def _of_most(kinds: Sequence[str]) -> str:
    """Return the kind of errors or df. A fit that found no maximum has the model-based ones."""
    return Counter(kinds).most_common(1)[0][0]


def _any_group(groups: Sequence[str | None]) -> str | None:
    """Return the factor that alone had quadrature, if the groups are crossed in any imputation."""
    return min(filter(None, groups), default=None)


def _mean_curves(curve_lists: Sequence[Sequence[VpcCurve]]) -> list[VpcCurve]:
    """Return the mean of each curve whose points can be matched between the imputations."""
    pooled = []
    for curves in zip(*curve_lists, strict=True):
        axes = [curve.at for curve in curves]
        if all(axis == axes[0] for axis in axes):
            pooled.append(_CURVE(curves, at=axes[0]))
            continue
        are_numbers = not any(isinstance(axis[0], str) for axis in axes)
        if are_numbers and len(set(map(len, axes))) == 1:
            pooled.append(_CURVE(curves, at=by_position(mean)(axes)))
    return pooled


_CURVE = RecordRule(VpcCurve, group=same, predictor=same, at=recomputed, vpc=by_position(mean))
_BY_PREDICTION = RecordRule(ByPrediction, fixed=mean, fixed_and_random=mean)
_LEVEL = RecordRule(LevelShare, group=same, variance=mean, vpc=mean, icc=mean, median_ratio=mean)
_NULL_LEVEL = RecordRule(NullLevelShare, **_LEVEL.rules, explained=mean)
_MEASURES = RecordRule(
    Measures,
    # These rest on no likelihood, so their mean is an estimate too.
    r2_marginal=mean,
    r2_conditional=mean,
    icc_adjusted=mean,
    r2_mckelvey_zavoina=if_all_have(_BY_PREDICTION),
    r2_efron=if_all_have(_BY_PREDICTION),
    levels=if_all_have(by_position(_LEVEL)),
    design_effect=mean,
    icc_null=mean,
    null_levels=if_all_have(by_position(_NULL_LEVEL)),
    vpc_curves=if_all_have(_mean_curves),
    reference_probabilities=if_all_have(by_key(mean)),
    # `Pooling.wald` takes its place.
    wald=withheld,
    # The pooled estimates maximise no likelihood.
    null_log_likelihood=withheld,
    ml_log_likelihood=withheld,
    likelihood_ratio=withheld,
    r2_mcfadden=withheld,
    r2_cox_snell=withheld,
    r2_nagelkerke=withheld,
    r2_aldrich_nelson=withheld,
    r2_veall_zimmermann=withheld,
)
_RANDOM_EFFECTS = RecordRule(
    RandomEffects, group=same, terms=same, covariance=by_position(by_position(mean))
)
_RESULT = RecordRule(
    FitResult,
    formula=same,
    family=same,
    link=same,
    method=_least_exact,
    quadrature_points=if_all_have(min),
    quadrature_group=_any_group,
    reml=all,
    errors=_of_most,
    df=_of_most,
    outcome=same,
    categories=same,
    event=same,
    coding=same,
    predictors=same,
    variable_labels=same,
    sampling_weights=same,
    weight_kind=same,
    weight_scaling=same,
    n_obs=same,
    n_dropped=max,
    n_groups=same,
    n_parameters=same,
    log_likelihood=withheld,
    aic=withheld,
    bic=withheld,
    fixed=coefficients,
    thresholds=coefficients,
    # `with_covariance` adds it to the pooled fit. The imputations' own results have none.
    covariance=withheld,
    ratios=recomputed,
    random=by_position(_RANDOM_EFFECTS),
    components=recomputed,
    residual_variance=mean,
    residual_model=recomputed,
    dispersion=mean,
    parts=by_key(coefficients),
    measures=_MEASURES,
    pooling=recomputed,
    singular=any,
    converged=all,
    notes=recomputed,
)


def summarise_pooled(
    fits: Sequence[Fitted], imputations: Imputations, spec: Spec, pearson_ratios: Sequence[float]
) -> FitResult:
    """Return the one result of the fits. `pearson_ratios` are those of the overdispersed ones."""
    results = [fit.result for fit in fits]
    components = pool_components([variance_components(fit) for fit in fits])
    notes = [*imputations.notes, *_counted_notes(results, imputations.names), _NO_LIKELIHOOD]
    if any(result.random for result in results):
        notes += components.notes
    if pearson_ratios:
        # The note says "at least", so it takes the least ratio.
        note = describe_overdispersion(FAMILIES[spec.family], min(pearson_ratios))
        notes.append(_in_some_fits(note, [], len(pearson_ratios), len(fits)))
    residual_model, structure_tests = pool_residual_models(fits)
    return _RESULT(
        results,
        residual_model=residual_model,
        ratios=_pooled_ratios(results),
        components=list(as_components(components)),
        pooling=Pooling(
            count=len(fits),
            plausible_values=spec.plausible_values,
            imputation=spec.imputation,
            coefficients=_missing_information(results),
            wald=_slopes_test(fits),
            **structure_tests,
        ),
        notes=notes,
    )


def _pooled_ratios(results: Sequence[FitResult]) -> list[Ratio]:
    """Return the odds or rate ratios, which are pooled as logarithms."""
    tables = []
    for result in results:
        terms = {ratio.term for ratio in result.ratios}
        tables.append([row for row in result.fixed if row.term in terms])
    return ratios(coefficients(tables))


def _missing_information(results: Sequence[FitResult]) -> list[MissingInformation]:
    tables = [[*result.thresholds, *result.fixed] for result in results]
    pooled = pool_tests(tables)
    return [
        MissingInformation(
            term=row.term,
            within=_if_finite(pooled.within[k]),
            between=_if_finite(pooled.between[k]),
            fmi=_if_finite(pooled.fmi[k]),
        )
        for k, row in enumerate(tables[0])
    ]


def _if_finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _slopes_test(fits: Sequence[Fitted]) -> FTest | None:
    """Return the D1 test that no predictor matters, if every imputation has that test."""
    slopes = []
    covariances = []
    references = []
    for fit in fits:
        hypothesis = slopes_hypothesis(fit.design, fit.estimates)
        if not len(hypothesis) or fit.estimates.unbounded:
            return None
        slopes.append(hypothesis @ fit.estimates.coefficients)
        covariances.append(hypothesis @ fit.estimates.covariance @ hypothesis.T)
        references.append(slopes_reference(fit.design, fit.estimates, hypothesis))
    # Columns that add up to a constant in only some imputations leave those a slope fewer.
    if len(set(map(len, slopes))) > 1:
        return None
    factor, df = np.mean(references, axis=0)
    return wald_test(np.array(slopes), np.array(covariances), factor, df)


def _counted_notes(results: Sequence[FitResult], names: Sequence[str]) -> Iterator[Note]:
    """Yield each of the fits' notes once. One that only some of them have says so."""
    for note in union([result.notes for result in results]):
        if note.code in _ON_COMPONENTS:
            continue
        having = [name for name, result in zip(names, results, strict=True) if note in result.notes]
        yield _in_some_fits(note, having if note.code in _FAILURES else [], len(having), len(names))


def _in_some_fits(note: Note, names: Sequence[str], count: int, n_fits: int) -> Note:
    """Return the note of `count` fits, which says how many have it unless all do."""
    if count == n_fits:
        return note
    which = f" ({listed(names)})" if names else ""
    return Note(code=note.code, message=f"In {count} of the {n_fits} fits{which}: {note.message}")
