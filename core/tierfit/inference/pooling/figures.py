"""Pooled expected outcomes, slopes and differences.

`tables` has a list of figures for each imputation. Rubin's rules want estimates that are normal,
so a transformed outcome or a ratio is pooled on the model's scale, and turned back afterwards.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.pooling.field_rules import (
    RecordRule,
    UnlikeError,
    by_key,
    mean,
    recomputed,
    same,
)
from tierfit.inference.pooling.fitted import PooledFitted
from tierfit.inference.pooling.rules import Pooled, complete_df, figures, pool
from tierfit.inference.predictions.adjustments import adjusted
from tierfit.inference.predictions.figures import as_column, level_columns, tested_columns
from tierfit.inference.predictions.surface import Surface
from tierfit.inference.predictions.transformation import TO_RATIO, Transformation
from tierfit.schemas.predictions import (
    Contrast,
    Effect,
    Figure,
    MarginalEffectsResult,
    MarginalMean,
    MarginalMeansResult,
    MeansAdjustment,
    Setting,
)

AnyFigure = TypeVar("AnyFigure", bound=Figure)

_OTHER_VALUES = (
    "The usual values of an imputed predictor differ between the imputations, so these "
    "figures cannot be pooled. Give its values in `at`."
)


def mean_setting(settings: Sequence[Setting]) -> Setting:
    """Return where the predictors were set. An imputed one's mean differs a little each time."""
    try:
        return by_key(_mean_or_label)(settings)
    except UnlikeError:
        raise InputError(_OTHER_VALUES) from None


def _mean_or_label(values: Sequence[Any]) -> Any:
    return same(values) if any(isinstance(value, str) for value in values) else mean(values)


_FIGURE = RecordRule(
    Figure,
    at=mean_setting,
    category=same,
    estimate=recomputed,
    se=recomputed,
    df=recomputed,
    lower=recomputed,
    upper=recomputed,
)
_MEAN = RecordRule(MarginalMean, **_FIGURE.rules, factor=same, level=same)
_EFFECT = RecordRule(Effect, **_FIGURE.rules, term=same, statistic=recomputed, p_value=recomputed)
_CONTRAST = RecordRule(Contrast, **_EFFECT.rules, factor=same, p_adjusted=recomputed)
_RULES: dict[type, RecordRule[Any]] = {
    Figure: _FIGURE,
    MarginalMean: _MEAN,
    Effect: _EFFECT,
    Contrast: _CONTRAST,
}


def pool_levels(
    pooled: PooledFitted,
    results: Sequence[MarginalMeansResult | MarginalEffectsResult],
    tables: Sequence[Sequence[AnyFigure]],
) -> list[AnyFigure]:
    """Return pooled expected outcomes, with intervals that stay in the outcome's range.

    Each imputation has its own way back from an outcome such as log(scale(y) + 5). The figures
    are pooled along each of these ways, and averaged.
    """
    options = same([(result.scale, result.groups, result.confidence) for result in results])
    scale, groups, confidence = options
    is_expression = any(result.outcome and result.outcome.is_expression for result in results)
    # A plain outcome's way back is its link, which all imputations share.
    fits = pooled.imputations if is_expression else pooled.imputations[:1]
    versions = []
    for fit in fits:
        surface = Surface(fit, scale, groups)
        levels, margins = _pool_on_model_scale(tables, surface.transformation, confidence)
        versions.append(level_columns(surface, levels.estimate, levels.se, levels.df, margins))
    return _records(tables, by_key(lambda columns: np.mean(columns, axis=0))(versions))


def pool_effects(
    tables: Sequence[Sequence[Effect]], confidence: float, *, as_ratios: bool = False
) -> list[Effect]:
    """Return pooled slopes or differences with their t tests. Ratios are pooled as logarithms."""
    return _records(tables, _tested_columns(tables, confidence, as_ratios))


def pool_contrasts(
    tables: Sequence[Sequence[Contrast]],
    confidence: float,
    adjustment: MeansAdjustment,
    *,
    as_ratios: bool = False,
) -> list[Contrast]:
    """Return pooled contrasts, which are adjusted after pooling."""
    columns = _tested_columns(tables, confidence, as_ratios)
    contrasts = _records(tables, columns | {"p_adjusted": np.full(len(tables[0]), np.nan)})
    return adjusted(contrasts, adjustment, confidence, as_ratios=as_ratios)


def _tested_columns(
    tables: Sequence[Sequence[Effect]], confidence: float, as_ratios: bool
) -> dict[str, Floats]:
    transformation = TO_RATIO if as_ratios else Transformation()
    effects, margins = _pool_on_model_scale(tables, transformation, confidence)
    return tested_columns(effects.estimate, effects.se, effects.df, margins, as_ratios=as_ratios)


def _pool_on_model_scale(
    tables: Sequence[Sequence[Figure]], transformation: Transformation, confidence: float
) -> tuple[Pooled, Floats]:
    """Return the pooled figures on the model's scale, and half the width of their intervals."""
    if len(set(map(len, tables))) > 1:
        raise InputError(_OTHER_VALUES)
    estimates = transformation.forward(figures(tables, "estimate"))
    _, derivatives = transformation.inverse(estimates)
    errors = figures(tables, "se") / derivatives
    pooled = pool(estimates, errors**2, complete_df(tables))
    return pooled, special.stdtrit(pooled.df, 0.5 + confidence / 2) * pooled.se


def _records(
    tables: Sequence[Sequence[AnyFigure]], columns: Mapping[str, Floats]
) -> list[AnyFigure]:
    """Return the pooled figures, given their numeric fields by name."""
    numbers = {name: as_column(column) for name, column in columns.items()}
    records = []
    for k, rows in enumerate(zip(*tables, strict=True)):
        rule = _RULES[type(rows[0])]
        try:
            records.append(rule(rows, **{name: column[k] for name, column in numbers.items()}))
        except UnlikeError:  # the labels of a numeric factor hold its values
            raise InputError(_OTHER_VALUES) from None
    return records
