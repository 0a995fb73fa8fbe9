"""A model fitted to each plausible value or imputation, as one fit with one result."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.estimation.choice import estimate, estimate_together
from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import ratios, slope_positions, t_tests
from tierfit.inference.df.few_groups import allow_for_few_groups
from tierfit.inference.diagnostics.pearson import overdispersion_note
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.null_models import (
    as_components,
    random_intercept_null,
    without_likelihoods,
)
from tierfit.inference.pooling.components import pool_components
from tierfit.inference.pooling.residuals import pool_residual_models
from tierfit.inference.pooling.rules import averaged, pool_tests, wald_test
from tierfit.inference.pooling.uncertainty import pool_estimates
from tierfit.inference.slopes_test import slopes_hypothesis, slopes_reference
from tierfit.inference.summary.result import summarise
from tierfit.inference.variances.components import variance_components
from tierfit.model.columns.labels import some_of
from tierfit.model.imputations import Imputations, OnDemand, build_imputations
from tierfit.model.rows.parts import blaming
from tierfit.model.spec import Spec
from tierfit.result import FitResult, FTest, Measures, MissingInformation, Note, Pooling
from tierfit.runtime import checkpoint, serial_blas
from tierfit.wording import listed

# These rest on no likelihood, so their mean is an estimate too.
_AVERAGED_MEASURES = (
    *("r2_marginal", "r2_conditional", "icc_adjusted", "r2_mckelvey_zavoina", "r2_efron"),
    *("design_effect", "icc_null", "reference_probabilities"),
)
_AVERAGED_LISTS = ("levels", "null_levels", "vpc_curves")
_NO_TABLE = pd.DataFrame()
_NO_LIKELIHOOD = Note(
    code="no_likelihood",
    message="The log-likelihood, AIC, BIC, likelihood-ratio tests and the pseudo-R² that rest on "
    "them are not given: each imputation has its own likelihood, and the pooled estimates maximise "
    "none. Use Wald tests: contrasts, or type III tests.",
)


def fit_pooled(table: pd.DataFrame, spec: Spec, *, null_models: bool = False) -> Fitted:
    with serial_blas, np.errstate(all="ignore"):
        imputations = build_imputations(table, spec)
        bare = _fit_each(imputations)
        # The imputations share most of their counts, so one speaks for all.
        overdispersed = overdispersion_note(bare[0].design, bare[0].estimates)
        whole = OnDemand(lambda k: replace(bare[k], table=imputations.tables[k]), len(bare))
        fits = _with_all_measures(whole, imputations) if null_models else bare
        design, estimates = replace(fits[0].design, spec=spec), pool_estimates(fits)
        result = _result(Fitted(table, design, estimates, fits[0].result, fits), imputations)
    if overdispersed:
        result.notes.append(overdispersed)
    return Fitted(table, design, estimates, result, fits if null_models else whole)


def _fit_each(imputations: Imputations) -> list[Fitted]:
    """Without their tables, which the pooled result does not need."""
    designs, names = imputations.designs, imputations.names
    found = _estimate_each(imputations)
    for name, own in zip(names, found, strict=True):
        if odd := sorted(set(own.kept) ^ set(found[0].kept)):
            raise InputError(
                f"{some_of(designs[0].fixed.names[k] for k in odd)} can be estimated with only one "
                f"of {names[0]} and {name}, so they cannot be pooled. In the other it is zero, or "
                "follows from other terms. Merge rare categories, or leave the term out."
            )
    fits = []
    for design, own in zip(designs, found, strict=True):
        final = allow_for_few_groups(design, own)
        result = summarise(design, final)
        fits.append(Fitted(_NO_TABLE, design, final, result))
    return fits


def _estimate_each(imputations: Imputations) -> list[Estimates]:
    designs, blames, found = imputations.designs, imputations.blames, []
    if imputations.shared:
        with blaming(blames[0]):
            if together := estimate_together(designs[0], [own.outcome.values for own in designs]):
                return together
    for design, blame in zip(designs, blames, strict=True):
        checkpoint()
        with blaming(blame):
            found.append(estimate(design))
    return found


def _with_all_measures(fits: Sequence[Fitted], imputations: Imputations) -> list[Fitted]:
    """No likelihood is pooled, so the only null model is that which variances are set against."""
    designs = [*filter(None, map(random_intercept_null, imputations.designs))]
    nulls: Sequence[Fitted | None] = [None] * len(fits)
    if len(designs) == len(fits) and fits[0].result.measures.levels:
        with suppress(InputError):
            nulls = _fit_each(replace(imputations, designs=designs))
    done = []
    for fit, null in zip(fits, nulls, strict=True):
        measures = fit.result.measures.model_copy(update=without_likelihoods(fit, null))
        done.append(replace(fit, result=fit.result.model_copy(update={"measures": measures})))
    return done


def _result(pooled: Fitted, imputations: Imputations) -> FitResult:
    design, estimates, first = pooled.design, pooled.estimates, pooled.result
    results = [fit.result for fit in pooled.imputations]
    each = [[*result.thresholds, *result.fixed] for result in results]
    found, terms = pool_tests(each), [own.term for own in each[0]]
    tests = t_tests(terms, found.estimate, found.se, found.df)
    shares = np.array([found.within, found.between, found.fmi]).T.tolist()
    slopes = list(slope_positions(design, estimates))
    components = pool_components([variance_components(fit) for fit in pooled.imputations])
    notes = [*imputations.notes, *_notes_of(pooled.imputations, imputations.names), _NO_LIKELIHOOD]
    residual_model, residual_tests = pool_residual_models(pooled.imputations)
    points = [result.quadrature_points for result in results if result.quadrature_points]
    changes = {
        "quadrature_points": min(points, default=None),
        "log_likelihood": None,
        "aic": None,
        "bic": None,
        "thresholds": tests[: len(first.thresholds)],
        "fixed": tests[len(first.thresholds) :],
        "ratios": ratios([tests[k] for k in slopes]) if first.ratios else [],
        "random": averaged([result.random for result in results]),
        "components": list(as_components(components)),
        "residual_variance": estimates.residual_variance,
        "residual_model": residual_model,
        "dispersion": estimates.dispersion,
        "measures": _pool_measures([result.measures for result in results]),
        "singular": any(result.singular for result in results),
        "converged": estimates.converged,
        "notes": notes + [note for note in components.notes if first.random and note not in notes],
        "pooling": Pooling(
            count=len(results),
            plausible_values=design.spec.plausible_values,
            imputation=design.spec.imputation,
            coefficients=[
                MissingInformation(term=term, within=_known(a), between=_known(b), fmi=_known(c))
                for term, (a, b, c) in zip(terms, shares, strict=True)
            ],
            wald=_wald(pooled),
            **residual_tests,
        ),
    }
    return first.model_copy(update=changes)


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _pool_measures(each: Sequence[Measures]) -> Measures:
    """A measure that one imputation lacks is left out."""
    found = {key: averaged([getattr(own, key) for own in each]) for key in _AVERAGED_MEASURES}
    lists = {key: averaged([getattr(own, key) for own in each]) or [] for key in _AVERAGED_LISTS}
    lists["vpc_curves"] = [c for c in lists["vpc_curves"] if c.at and None not in c.at]
    return Measures(**found, **lists)


def _wald(pooled: Fitted) -> FTest | None:
    hypothesis, fits = slopes_hypothesis(pooled.design, pooled.estimates), pooled.imputations
    if not len(hypothesis) or pooled.estimates.unbounded:
        return None
    references = [slopes_reference(fit.design, fit.estimates, hypothesis) for fit in fits]
    return wald_test(
        np.array([hypothesis @ fit.estimates.coefficients for fit in fits]),
        np.array([hypothesis @ fit.estimates.covariance @ hypothesis.T for fit in fits]),
        *np.mean(references, axis=0),
    )


def _notes_of(fits: Sequence[Fitted], names: Sequence[str]) -> Iterator[Note]:
    """Each note once. One that only some imputations have says so."""
    having: dict[Note, dict[str, None]] = {}
    for fit, name in zip(fits, names, strict=True):
        for note in fit.result.notes:
            if note.code not in ("variance_on_boundary", "no_variance_errors"):
                having.setdefault(note, {})[name] = None
    for note, which in having.items():
        failed = f" ({listed(list(which))})" * (note.code in ("not_converged", "separation"))
        where = f"In {len(which)} of the {len(fits)} fits{failed}: " * (len(which) < len(fits))
        yield Note(code=note.code, message=where + note.message)
