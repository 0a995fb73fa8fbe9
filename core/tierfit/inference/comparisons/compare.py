"""Fits side by side, on the same rows and by the same estimator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tierfit.errors import InputError
from tierfit.inference.comparisons.categories import common_categories
from tierfit.inference.comparisons.comparable import check_comparable
from tierfit.inference.comparisons.estimators import common_estimator
from tierfit.inference.comparisons.nesting import NOT_NESTED, count_variances, likelihood_ratio
from tierfit.inference.comparisons.rows import common_rows
from tierfit.inference.comparisons.wald import NO_COEFFICIENTS, wald_test
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.measures.null_models import with_null_models
from tierfit.inference.pooling.fitted import AnyFitted, require_single
from tierfit.model.build import build_design
from tierfit.result import FTest, Note
from tierfit.runtime import checkpoint
from tierfit.schemas.comparisons import ComparedModel, ComparisonResult, NestedTest, NestedWaldTest
from tierfit.wording import listed

_CONSERVATIVE = Note(
    code="conservative_test",
    message="Where a test drops several variances at once, its p-value is an upper bound.",
)
_WEIGHTED = Note(
    code="sampling_weights",
    message="With sampling weights there is no likelihood-ratio test, AIC or BIC: a "
    "pseudo-likelihood depends on the weights' scale. Wald tests of the added coefficients stand "
    "in. They do not test added variances; judge those by their intervals.",
)


def compare(models: Sequence[AnyFitted]) -> ComparisonResult:
    """Return the models' fit measures and likelihood-ratio tests, refitting them where needed."""
    check_comparable([model.spec for model in models])
    fits = [require_single(model) for model in models]
    names = [f"Model {k + 1}" for k in range(len(fits))]
    rows = common_rows(fits)
    tables = []
    designs = []
    cut = []
    for name, fit, chosen in zip(names, fits, rows, strict=True):
        if chosen.size < fit.design.n_obs:
            cut.append(name)
        if chosen.size == fit.design.n_obs and (chosen[1:] > chosen[:-1]).all():
            tables.append(fit.table)
            designs.append(fit.design)
            continue
        tables.append(fit.table.iloc[chosen])
        try:
            designs.append(build_design(tables[-1], fit.design.spec))
        except InputError as error:
            raise InputError(f"{name} cannot be fitted to the common rows. {error}") from None

    designs, reordered = common_categories(names, designs)
    specs, reason = common_estimator(designs)
    final = []
    for fit, table, design, spec in zip(fits, tables, designs, specs, strict=True):
        if design is fit.design and spec == design.spec:
            final.append(fit)
        else:
            final.append(fit_design(table, replace(design, spec=spec)))
    notes = []
    if cut:
        message = f"Refitted on the {rows[0].size:,} rows that all models use: {listed(cut)}."
        notes.append(Note(code="refitted_rows", message=message))
    changed = [
        name for name, fit, spec in zip(names, fits, specs, strict=True) if spec != fit.design.spec
    ]
    if changed:
        message = f"Refitted {reason}: {listed(changed)}."
        notes.append(Note(code="refitted_method", message=message))
    refitted = [new is not old for new, old in zip(final, fits, strict=True)]
    return side_by_side(names, final, refitted, [*notes, *reordered])


def side_by_side(
    names: Sequence[str], fits: Sequence[Fitted], refitted: Sequence[bool], notes: Sequence[Note]
) -> ComparisonResult:
    """Return the comparison of fits whose likelihoods compare as they are."""
    findings = list(_tests(names, fits))
    if fits[0].design.weights:
        findings.insert(0, _WEIGHTED)
    results = [with_null_models(fit).result for fit in fits]
    failed = [name for name, result in zip(names, results, strict=True) if not result.converged]
    if failed:
        message = f"Did not converge, so neither tested nor ranked: {listed(failed)}."
        findings.append(Note(code="not_converged", message=message))

    def above_best(values: list[float | None]) -> list[float | None]:
        usable = [
            x if result.converged else None for x, result in zip(values, results, strict=True)
        ]
        best = min((x for x in usable if x is not None), default=0.0)
        return [None if x is None else x - best for x in usable]

    aic = above_best([result.aic for result in results])
    bic = above_best([result.bic for result in results])
    return ComparisonResult(
        n_obs=results[0].n_obs,
        models=[
            ComparedModel(
                name=name,
                refitted=refitted[k],
                delta_aic=aic[k],
                delta_bic=bic[k],
                result=results[k].model_copy(update={"covariance": None}),
            )
            for k, name in enumerate(names)
        ],
        tests=[finding for finding in findings if isinstance(finding, NestedTest)],
        wald_tests=[finding for finding in findings if isinstance(finding, NestedWaldTest)],
        notes=[
            *notes,
            *dict.fromkeys(finding for finding in findings if isinstance(finding, Note)),
        ],
    )


def _tests(
    names: Sequence[str], fits: Sequence[Fitted]
) -> Iterator[NestedTest | NestedWaldTest | Note]:
    """Yield each model's test against the largest one nested in it, and notes on the others."""
    weighted = bool(fits[0].design.weights)
    usable = [k for k, fit in enumerate(fits) if fit.result.converged]
    order = sorted(usable, key=lambda k: fits[k].result.n_parameters)
    for place, larger in enumerate(order):
        unrelated = []
        for smaller in reversed(order[:place]):
            checkpoint()
            test = (wald_test if weighted else likelihood_ratio)(fits[smaller], fits[larger])
            if test == NOT_NESTED:
                unrelated.append(names[smaller])
            elif isinstance(test, str):
                message = f"'{names[larger]}' is not tested against '{names[smaller]}': {test}."
                yield Note(code="no_test", message=message)
                if test == NO_COEFFICIENTS:
                    break
            elif isinstance(test, FTest):
                yield NestedWaldTest(smaller=smaller, larger=larger, **dict(test))
                break
            else:
                yield NestedTest(smaller=smaller, larger=larger, **dict(test))
                if count_variances(fits[larger]) > count_variances(fits[smaller]) + 1:
                    yield _CONSERVATIVE
                break
        if unrelated:
            message = (
                f"Not nested in '{names[larger]}', so not tested against it: "
                f"{listed(unrelated[::-1])}."
            )
            if not weighted:
                message += " AIC and BIC still compare them."
            yield Note(code="not_nested", message=message)
