"""Fitting a model to each plausible value or imputation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.estimation.choice import estimate_together, estimate_with_objective
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.objective import FittedObjective
from tierfit.inference.chosen_errors import with_chosen_errors
from tierfit.inference.diagnostics.pearson import overdispersion_ratio
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.null_models import random_intercept_null, without_likelihoods
from tierfit.inference.pooling.fitted import PooledFitted
from tierfit.inference.pooling.summary import summarise_pooled
from tierfit.inference.restriction import with_chosen_likelihood
from tierfit.inference.summary.result import summarise
from tierfit.model.columns.labels import some_of
from tierfit.model.imputations import Imputations, OnDemand, build_imputations
from tierfit.model.rows.parts import blaming
from tierfit.model.spec import Spec
from tierfit.runtime import checkpoint, serial_blas

_NO_TABLE = pd.DataFrame()


def fit_pooled(table: pd.DataFrame, spec: Spec, *, null_models: bool = False) -> PooledFitted:
    """Return the pooled fit. `null_models` adds the measures that need further fits."""
    with serial_blas, np.errstate(all="ignore"):
        imputations, bare, pearson_ratios = _fit_alike(build_imputations(table, spec))
        fits: Sequence[Fitted] = OnDemand(
            lambda k: replace(bare[k], table=imputations.tables[k]), len(bare)
        )
        if null_models:
            fits = _with_all_measures(fits, imputations)
        result = summarise_pooled(fits if null_models else bare, imputations, spec, pearson_ratios)
    return PooledFitted(table, spec, fits, result)


def _fit_alike(imputations: Imputations) -> tuple[Imputations, list[Fitted], list[float]]:
    """Return the imputations as they were fitted, and what `_fit_each` gives, by one estimator."""
    first = imputations.designs[0]
    if with_chosen_likelihood(first) is not first:
        imputations = _with_reml(imputations, True)
    fits, pearson_ratios = _fit_each(imputations, check_dispersion=True)
    if len({fit.result.reml for fit in fits}) > 1:
        # Those without a restricted maximum are by ML already, and have the note that says why.
        imputations = _with_reml(imputations, False)
        plain, pearson_ratios = _fit_each(imputations, check_dispersion=True)
        fits = [new if old.result.reml else old for old, new in zip(fits, plain, strict=True)]
    return imputations, fits, pearson_ratios


def _with_reml(imputations: Imputations, reml: bool) -> Imputations:
    designs = [
        replace(design, spec=design.spec.model_copy(update={"reml": reml}))
        for design in imputations.designs
    ]
    return replace(imputations, designs=designs)


def _fit_each(
    imputations: Imputations, *, check_dispersion: bool = False
) -> tuple[list[Fitted], list[float]]:
    """Return the single fits, and the Pearson ratio of each that is found to be overdispersed.

    The fits lack their tables, which the pooled result does not need.
    """
    fits = []
    pearson_ratios = []
    searches = zip(imputations.designs, _estimate_each(imputations), strict=True)
    for design, (uncorrected, objective) in searches:
        estimates = with_chosen_errors(design, uncorrected)
        fits.append(Fitted(_NO_TABLE, design, estimates, summarise(design, estimates, objective)))
        if check_dispersion and (ratio := overdispersion_ratio(design, estimates, objective)):
            pearson_ratios.append(ratio)
    _check_same_columns(imputations, [fit.estimates for fit in fits])
    return fits, pearson_ratios


def _estimate_each(imputations: Imputations) -> Iterator[tuple[Estimates, FittedObjective | None]]:
    """Yield each imputation's estimates, with the objective that they maximise if it is at hand."""
    designs = imputations.designs
    together = None
    if imputations.shared:
        with blaming(imputations.blames[0]):
            together = estimate_together(designs[0], [design.outcome.values for design in designs])
    if together:
        yield from ((estimates, None) for estimates in together)
        return
    for design, blame in zip(designs, imputations.blames, strict=True):
        checkpoint()
        with blaming(blame):
            estimates, objective = estimate_with_objective(design)
        yield estimates, objective


def _check_same_columns(imputations: Imputations, all_estimates: Sequence[Estimates]) -> None:
    """Refuse a column that is aliased in only some imputations."""
    names = imputations.names
    columns = imputations.designs[0].fixed.names
    for name, estimates in zip(names, all_estimates, strict=True):
        if odd := sorted(set(estimates.kept) ^ set(all_estimates[0].kept)):
            raise InputError(
                f"{some_of(columns[k] for k in odd)} can be estimated with only one "
                f"of {names[0]} and {name}, so they cannot be pooled. In the other it is zero, or "
                "follows from other terms. Merge rare categories, or leave the term out."
            )


def _with_all_measures(fits: Sequence[Fitted], imputations: Imputations) -> list[Fitted]:
    """Return the fits with the measures that compare their variances with a null model's."""
    designs = list(filter(None, map(random_intercept_null, imputations.designs)))
    nulls: Sequence[Fitted | None] = [None] * len(fits)
    if len(designs) == len(fits) and all(fit.result.measures.levels for fit in fits):
        with suppress(InputError):
            nulls, _ = _fit_each(replace(imputations, designs=designs))
    completed = []
    for fit, null in zip(fits, nulls, strict=True):
        measures = fit.result.measures.model_copy(update=without_likelihoods(fit, null))
        result = fit.result.model_copy(update={"measures": measures})
        completed.append(replace(fit, result=result))
    return completed
