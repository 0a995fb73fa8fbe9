"""Pooled variances and correlations.

An estimate is the plain mean, which a variance of zero in one imputation leaves defined. Its error
follows Rubin's rules, and its interval is symmetric in the logarithm or in Fisher's z.
"""

import math
from collections.abc import Sequence

from scipy import special

from tierfit.inference.pooling.field_rules import RecordRule, recomputed, same, union
from tierfit.inference.pooling.rules import figures, pool
from tierfit.inference.variances.components import correlation_figures, variance_figures
from tierfit.schemas.variance_components import Correlation, Variance, VarianceComponentsResult

_COMPONENTS = RecordRule(
    VarianceComponentsResult, level=same, variances=recomputed, correlations=recomputed, notes=union
)
_FROM_FISHERS_Z = ("correlation", "se", "lower", "upper", "statistic", "p_value")
_CORRELATION = RecordRule(
    Correlation,
    group=same,
    terms=same,
    covariance=recomputed,
    covariance_se=recomputed,
    **dict.fromkeys(_FROM_FISHERS_Z, recomputed),
)


def pool_components(results: Sequence[VarianceComponentsResult]) -> VarianceComponentsResult:
    """Return the pooled variances and correlations, at the results' confidence level."""
    quantile = 0.5 + same([result.level for result in results]) / 2
    variances = _pool_variances([result.variances for result in results], quantile)
    tables = [result.correlations for result in results]
    correlations = _pool_correlations(tables, variances, quantile)
    return _COMPONENTS(results, variances=variances, correlations=correlations)


def _pool_variances(tables: Sequence[Sequence[Variance]], quantile: float) -> list[Variance]:
    """Return variances that are built as a single fit's are, from the pooled value and error."""
    labels = same([[(row.group, row.term) for row in table] for table in tables])
    pooled = pool(figures(tables, "variance"), figures(tables, "se") ** 2)
    critical_values = special.stdtrit(pooled.df, quantile)
    return [
        variance_figures(
            group, term, float(pooled.estimate[k]), float(pooled.se[k]), float(critical_values[k])
        )
        for k, (group, term) in enumerate(labels)
    ]


def _pool_correlations(
    tables: Sequence[Sequence[Correlation]], variances: Sequence[Variance], quantile: float
) -> list[Correlation]:
    """Return the correlations of the mean covariance matrix, so that a result agrees with itself.

    Their errors and df come from the imputations' own correlations.
    """
    sds = {(variance.group, variance.term): variance.sd for variance in variances}
    covariances = pool(figures(tables, "covariance"), figures(tables, "covariance_se") ** 2)
    correlations = pool(figures(tables, "correlation"), figures(tables, "se") ** 2)
    pooled = []
    for k, rows in enumerate(zip(*tables, strict=True)):
        covariance = float(covariances.estimate[k])
        covariance_se = float(covariances.se[k])
        test: dict[str, float] = {}
        if scale := math.prod(sds[rows[0].group, term] for term in rows[0].terms):
            r = min(max(covariance / scale, -1.0), 1.0)
            test = _t_test(r, float(correlations.se[k]), float(correlations.df[k]), quantile)
        pooled.append(
            _CORRELATION(
                rows,
                covariance=covariance,
                covariance_se=covariance_se if covariance_se > 0.0 else None,
                **{name: test.get(name) for name in _FROM_FISHERS_Z},
            )
        )
    return pooled


def _t_test(r: float, se: float, df: float, quantile: float) -> dict[str, float]:
    """Return a correlation's figures that are defined, with t in place of the normal."""
    test = correlation_figures(r, se, float(special.stdtrit(df, quantile)))
    if "statistic" in test:
        test["p_value"] = 2.0 * float(special.stdtr(df, -abs(test["statistic"])))
    return test
