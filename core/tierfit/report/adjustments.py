"""The words for tests and intervals that are adjusted for their number."""

from tierfit.schemas.predictions import MeansAdjustment

P_HEADERS: dict[MeansAdjustment, str] = {
    "holm": "p (Holm)",
    "benjamini_hochberg": "p (Benjamini–Hochberg)",
    "tukey": "p (Tukey)",
    "dunnett": "p (Dunnett)",
    "multivariate_t": "p (multivariate t)",
}
_SIMULTANEOUS: dict[MeansAdjustment, str] = {
    "tukey": "Tukey's method",
    "dunnett": "Dunnett's method",
    "multivariate_t": "the multivariate t distribution",
}


def adjustment_notes(adjustment: MeansAdjustment, *, is_divided: bool) -> list[str]:
    """Return what was adjusted among contrasts of means, and over which of them.

    `is_divided` says that they are given at several settings, or for several categories.
    """
    if adjustment == "none":
        return []
    if adjustment not in _SIMULTANEOUS:
        return ["The p-values are adjusted over all contrasts of a factor. The intervals are not."]
    family = "each factor's contrasts"
    if is_divided:
        family += ", separately for each setting or category"
    return [
        f"The intervals are simultaneous. They and the adjusted p-values follow "
        f"{_SIMULTANEOUS[adjustment]}, over {family}."
    ]
