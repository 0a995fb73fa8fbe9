"""A linear model with a variance formula or AR(1) residuals, in nlme."""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.model.design import Design
from tierfit.model.matrices.residuals import series_of
from tierfit.report.exports.r.model import ModelCode
from tierfit.report.exports.r.spelling import assignment
from tierfit.report.exports.r.terms import Level, ModelTerms
from tierfit.result import Autocorrelation

_LAG_DIGITS = 6


def nlme_code(terms: ModelTerms) -> ModelCode:
    result, remarks = terms.result, []
    arguments = [f"{terms.outcome_less_offsets()} ~ {terms.fixed()}", "data = data"]
    if levels := terms.levels():
        covariances = (f"{level.column} = {_covariance(level)}" for level in levels)
        arguments.append(f"random = list({', '.join(covariances)})")
        remarks.append("nlme counts degrees of freedom by levels, without Satterthwaite's method.")
    if columns := terms.variance_columns():
        functions = ", ".join(f"varExp(form = ~ {name})" for name in columns)
        arguments.append(f"weights = {f'varComb({functions})' if columns[1:] else functions}")
        remarks.append("varExp describes the SD, so its parameters are half of tierfit's.")
    if result.residual_model and result.residual_model.ar1:
        arguments.append(f"correlation = {_correlation(terms, result.residual_model.ar1, levels)}")
    arguments.append(f'method = "{"REML" if result.reml else "ML"}"')
    # Without returnObject, lme stops with an error where a variance tends to zero.
    control = "lmeControl(msMaxEval = 2000, " if levels else "glsControl("
    arguments.append(f"control = {control}msMaxIter = 500, returnObject = TRUE)")
    return ModelCode(
        [assignment("model", "lme" if levels else "gls", arguments)],
        setup=["library(nlme)"],
        remarks=remarks,
    )


def _covariance(level: Level) -> str:
    blocks = [f"pdLogChol(~ {block})" for block in level.blocks]
    return f"pdBlocked(list({', '.join(blocks)}))" if blocks[1:] else blocks[0]


def _gaps(design: Design) -> Floats:
    assert design.times is not None
    return series_of(design.times, design.series.group_of_each_row()).gaps


def _correlation(terms: ModelTerms, ar1: Autocorrelation, levels: Sequence[Level]) -> str:
    time = terms.columns.numbers(ar1.time)
    series = levels[-1].column
    since_first = f"({time} - ave({time}, {series}, FUN = base::min))"
    lags = terms.columns.computed("lags", f"round({since_first} / {ar1.lag!r}, {_LAG_DIGITS})")
    gaps = np.concatenate([_gaps(sample.design) for sample in terms.columns.samples]) / ar1.lag
    # Only whole lags allow a negative autocorrelation.
    function = "corCAR1" if (np.round(gaps, _LAG_DIGITS) % 1).any() else "corAR1"
    return f"{function}(0.2, form = ~ {lags} | {'/'.join(level.column for level in levels)})"
