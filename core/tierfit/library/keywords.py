"""The keywords of the library's calls, for type checkers.

`make types` writes this file from the schemas. Do not edit it.
"""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import Any, Literal, Required, TypedDict

from pydantic import BaseModel


class SpecKeys(TypedDict, total=False):
    family: Literal[
        "gaussian", "binomial", "ordinal", "multinomial", "poisson", "negative_binomial", "gamma"
    ]
    link: Literal["identity", "logit", "probit", "cloglog", "log"] | None
    """Left out: the family's usual link."""
    method: Literal["auto", "reml", "ml", "laplace", "agq", "em", "mql", "pql"]
    quadrature_points: int | None
    """Points a dimension for `agq`. Left out: as many as the estimates need."""
    reml: bool | None
    """Whether the variances maximise a restricted likelihood. Left out, `auto` restricts it in a
    linear model and where the groups are few; `laplace`, `agq`, `mql` and `pql` do not.
    """
    errors: Literal["auto", "model", "kenward_roger", "cr2"]
    """The coefficients' standard errors. With few groups, and the method and df left to `auto`:
    `kenward_roger` in a linear model, and `cr2` under sampling weights.
    """
    df: Literal["auto", "satterthwaite", "between_within", "none"]
    """The degrees of freedom of their tests. `none` gives z and χ²."""
    levels: Mapping[str, Collection[str | float] | str | float]
    """Makes a column categorical and orders it, reference first."""
    coding: Mapping[
        str,
        Literal["treatment", "sum", "successive", "helmert", "polynomial"]
        | Collection[Collection[float] | float]
        | Mapping[str, Collection[float] | float],
    ]
    """A categorical predictor's contrasts, as in `{"condition": "sum"}`, in every part of the
    model: a name, or a matrix with a row a category. Left out: treatment.
    """
    not_missing: Mapping[str, Collection[int | float | str] | int | float | str]
    """Values that look like missing codes but are real, such as `{"age": [99]}`."""
    sampling_weights: Mapping[str, str]
    """The column of weights for each level: `observation`, or a grouping factor."""
    weight_kind: Literal["conditional", "total"]
    """Whether a weight is given the levels above, or includes their weights."""
    weight_scaling: Literal["size", "effective", "none"]
    """The rows' weights sum to their group's size, to its effective size, or stay as they are."""
    dispersion: str | None
    """Predictors of the logarithm of the dispersion, such as `~ arm`, in a family that has one."""
    plausible_values: Mapping[str, Collection[str] | str]
    """The columns that a name in the formula stands for. The model is fitted to the first of
    each list, then to the second and so on, and the fits are pooled.
    """
    imputation: str | None
    """The column that numbers stacked imputations, whose fits are pooled. Rows with 0 are the
    data before imputation, and are left out.
    """
    variance: str | None
    """Predictors of the logarithm of the level-1 variance, such as `~ sex`."""
    ar1: str | None
    """The time column, for residuals that are autocorrelated within the lowest level's groups."""


class PredictionsKeys(TypedDict, total=False):
    confidence: float
    """The intervals' level."""
    rows: (
        Mapping[
            str,
            Collection[str | float | date | timedelta | None]
            | str
            | float
            | date
            | timedelta
            | None,
        ]
        | None
    )
    """New rows, column by column. Left out: the fitted table."""
    groups: Literal["own", "typical", "population"]
    """`own`: with the effects of each row's groups. `typical`: every random effect is zero.
    `population`: averaged over the groups.
    """
    scale: Literal["response", "link"]
    """`response`: the outcome's own units, with a link or a transformation such as log(y)
    undone. `link`: the linear predictor.
    """
    interval: Literal["confidence", "prediction"]
    """For the expected outcome, or for one further observation."""
    trials: int | None
    """Of the further observation in a binomial model's prediction interval. Left out: a fitted
    row's own.
    """


class BootstrapKeys(TypedDict, total=False):
    kind: Literal["auto", "residual", "wang", "parametric", "case", "wild"]
    """How a replicate's data are drawn. `auto` is `residual`; but `case` with sampling weights,
    and `parametric` with unequal or correlated residuals.
    """
    replicates: int
    """How many are drawn."""
    seed: int | None
    """Left out: one is chosen, and the result records it."""
    level: float
    """Of the intervals."""
    interval: Literal["normal", "percentile", "basic", "bca", "studentised", "guarded"]
    """For coefficients and thresholds. `guarded` is the studentised interval, widened at either
    end where the summary's t interval reaches further.
    """
    component_interval: Literal["normal", "percentile", "basic", "bca", "studentised", "guarded"]
    """For variance components, ICC and R². `guarded` allows for few groups: it has the shape of
    a χ² interval for variances and ICC, and takes wider percentiles elsewhere.
    """
    inner_replicates: int
    """Of each replicate, when `component_interval` is `studentised`."""
    null_formula: str | None
    """A smaller model to test against, by the bootstrap likelihood ratio."""


class StudyKeys(TypedDict, total=False):
    generator: Mapping[str, Any] | BaseModel
    grid: Mapping[str, Collection[Any] | Any]
    """Values of the generator's keys, all crossed. `coefficients.x` reaches inside."""
    conditions: Collection[Mapping[str, Any]] | Mapping[str, Any]
    """Settings that change together. Each is crossed with the grid."""
    estimators: Collection[Mapping[str, Any] | BaseModel] | Mapping[str, Any] | BaseModel
    replicates: int
    """Data sets a condition."""
    alpha: float
    """Of two-sided tests; intervals have level 1 − alpha."""
    other_alphas: Collection[float] | float
    """For power."""
    term: str | None
    """The term whose power the result leads with."""
    target_power: float | None
    """Left out: 0.8."""
    search: Mapping[str, Any] | BaseModel | None
    seed: int | None
    """Left out: chosen and recorded."""


class PowerKeys(TypedDict, total=False):
    randomised: Literal["groups", "subgroups", "members"]
    """`groups` is a cluster trial; the others are multisite trials."""
    groups: Required[int]
    """At the top level, in both arms together."""
    subgroups: float | None
    """In each, with three levels."""
    size: Required[float]
    """Members of each lowest group."""
    icc: Required[float]
    """The share of variance between groups."""
    icc_subgroups: float
    """That between their subgroups."""
    r2_groups: float
    """Explained by covariates at that level."""
    r2_subgroups: float
    r2_members: float
    covariates: int | None
    """At the top level; each costs a df. Left out: 1 if r2_groups > 0."""
    effect_variance: float
    """Of the effect, over sites."""
    effect_variance_subgroups: float
    allocation: float
    """The share that is treated."""
    alpha: float
    sides: Literal[1, 2]
    effect_size: float | None
    """In the outcome's SDs."""
    power: float
    """The target."""
