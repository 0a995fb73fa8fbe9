"""Which standard errors and df a fit's tests rest on, and the rules of `auto`.

The rules read only the design, so that no outcome can move a model from one method to another.
"""

from dataclasses import replace

from tierfit.estimation.covariance_sums import is_within_limits
from tierfit.estimation.estimates import Estimates, Moments
from tierfit.inference.df.choice import df_kind
from tierfit.inference.fixed.clusters import top_clusters
from tierfit.inference.fixed.cr2_moments import Sandwich
from tierfit.inference.fixed.kenward_roger_moments import kenward_roger_moments
from tierfit.model.design import Design
from tierfit.model.error_keys import DfChoice, ErrorKind
from tierfit.model.grouping import Grouping

# Kenward–Roger is the default if some factor has at most so many more groups than coefficients.
FEW_SPARE_GROUPS = 50
# CR2 is the weighted default with at most so many effective top-level groups a fixed column.
FEW_GROUPS_A_COLUMN = 50
# Top-level groups times coefficients³. Beyond this CR2's df would take far longer than the fit.
MAX_DEFAULT_CR2_WORK = 100_000_000


def with_chosen_errors(design: Design, estimates: Estimates) -> Estimates:
    """Return the estimates with the errors and df that the design's specification asks for.

    A fit that they are not defined for keeps the model-based errors: one without a maximum, or a
    refit by ML of a model with Kenward–Roger errors.
    """
    spec = design.spec
    errors = default_errors(design, estimates) if spec.errors == "auto" else spec.errors
    if errors == "kenward_roger" and estimates.method == "ml":
        errors = "model"
    if not (estimates.converged and estimates.coefficients.size):
        errors = "model"
    if (spec.errors, spec.df, errors) == ("auto", "auto", "model"):
        return estimates
    return with_errors(design, estimates, errors, spec.df)


def default_errors(design: Design, estimates: Estimates) -> ErrorKind:
    """Return what `errors: auto` stands for. Of the estimates it reads only how many there are."""
    spec = design.spec
    if design.weights and spec.df == "satterthwaite":
        return "cr2"  # the plain sandwich has no such df
    if spec.method != "auto" or spec.df != "auto" or not design.groupings:
        return "model"
    n_columns = len(estimates.kept)
    if design.weights:
        weights = design.weights.groups[design.groupings[0].name]
        effective = round(weights.sum() ** 2 / weights.dot(weights), 6)  # Kish's
        is_quick = weights.size * estimates.coefficients.size**3 <= MAX_DEFAULT_CR2_WORK
        return "cr2" if effective <= FEW_GROUPS_A_COLUMN * n_columns and is_quick else "model"
    if design.family.is_linear and not design.residuals:
        fewest = min(grouping.n_groups_with_effects for grouping in design.groupings)
        is_quick = is_within_limits(design, estimates.random_part, n_columns)
        if fewest - n_columns <= FEW_SPARE_GROUPS and is_quick:
            return "kenward_roger"
    return "model"


def with_errors(
    design: Design,
    estimates: Estimates,
    errors: ErrorKind,
    df: DfChoice,
    clusters: Grouping | None = None,
) -> Estimates:
    """Return the estimates with these errors and df, whichever they had before.

    `auto` stands for the df that belong to the errors. CR2's `clusters` default to the top level.
    """
    usual = estimates.usual
    moments: Moments | None = None
    if errors == "cr2":
        moments = Sandwich(design, usual, clusters or top_clusters(design))
    elif errors == "kenward_roger" and design.groupings:  # without groups the usual ones are exact
        moments = kenward_roger_moments(design, usual)
    if moments is None:
        return with_df(design, usual, df)
    adjusted = replace(
        usual,
        covariance=moments.covariance,
        error_kind=errors,
        moments=moments,
        named_df=None,
        stated_df=None,
        uncorrected=usual,
    )
    return with_df(design, adjusted, df)


def with_df(design: Design, estimates: Estimates, df: DfChoice) -> Estimates:
    """Return the estimates with these df, if their errors have such df, and else as they are."""
    if df == "auto" or df == df_kind(design, estimates):
        return estimates
    if df == "satterthwaite" and not (estimates.moments or estimates.sensitivity):
        return estimates
    return replace(estimates, named_df=df, stated_df=None)
