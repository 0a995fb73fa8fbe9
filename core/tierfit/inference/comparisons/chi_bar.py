"""The p-value of a likelihood-ratio test whose null value lies on the boundary."""

from scipy import special


def chi_bar_p_value(statistic: float, df: int) -> float:
    """Return P(T ≥ statistic) under ½χ²(df − 1) + ½χ²(df), for `df` dropped parameters.

    That is the limit when one of them is a variance, dropped with its covariances and with any
    coefficients. When several are variances it is the largest p-value that any chi-bar-square
    mixture gives (Kodde and Palm 1986), so the test is conservative.
    """
    if statistic <= 0.0:
        return 1.0
    fewer = special.chdtrc(df - 1, statistic) if df > 1 else 0.0
    return float(fewer + special.chdtrc(df, statistic)) / 2
