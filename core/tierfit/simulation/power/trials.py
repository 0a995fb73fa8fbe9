"""Power and minimum detectable effect size of cluster and multisite trials."""

import math
from bisect import bisect_left

from scipy import optimize, special

from tierfit.result import Note
from tierfit.schemas.generators import MAX_GROUPS
from tierfit.schemas.power import PowerRequest, PowerResult


def trial_power(request: PowerRequest) -> PowerResult:
    """Return a trial's minimum detectable effect size, from the noncentral t distribution.

    With an effect size in the request, the result also has its power and the groups that it needs.
    """
    variance = _variance_a_group(request)
    effect = request.effect_size

    def power(groups: int, size: float) -> float:
        noncentrality = abs(size) / math.sqrt(variance / groups)
        return _t_power(noncentrality, groups - request.spent_df, request.alpha, request.sides)

    se = math.sqrt(variance / request.groups)
    high = 1.0
    while power(request.groups, high * se) < request.power:
        high *= 2
    noncentrality = optimize.brentq(
        lambda s: power(request.groups, s * se) - request.power, 0.0, high
    )
    needed = None
    notes = []
    if effect is not None:
        counts = range(request.spent_df + 1, MAX_GROUPS + 1)
        place = bisect_left(counts, request.power, key=lambda groups: power(groups, effect))
        if place < len(counts):
            needed = counts[place]
        else:
            message = f"Not even {MAX_GROUPS:,} groups reach the target for this effect size."
            notes.append(Note(code="target_not_reached", message=message))
    return PowerResult(
        request=request,
        se=se,
        df=request.groups - request.spent_df,
        mdes=noncentrality * se,
        power=None if effect is None else power(request.groups, effect),
        groups_needed=needed,
        notes=notes,
    )


def _variance_a_group(trial: PowerRequest) -> float:
    """Return the effect's sampling variance times the number of groups.

    A level that is randomised, or lies below the one that is, adds the variance of its intercepts
    over P(1 - P). A level above it adds the variance of the effect.
    """
    subgroups = trial.subgroups or 1.0
    balance = trial.allocation * (1 - trial.allocation)
    top = trial.icc * (1 - trial.r2_groups) / balance
    middle = trial.icc_subgroups * (1 - trial.r2_subgroups) / balance
    members = (1 - trial.icc - trial.icc_subgroups) * (1 - trial.r2_members) / balance
    if trial.randomised != "groups":
        top = trial.effect_variance
    if trial.randomised == "members":
        middle = trial.effect_variance_subgroups
    return top + (middle + members / trial.size) / subgroups


def _t_power(noncentrality: float, df: int, alpha: float, sides: int) -> float:
    """Return the probability that a noncentral t statistic passes the critical value."""
    critical = -special.stdtrit(df, alpha / sides)
    # SciPy gives NaN for some tails that are 0 or 1 to the last digit.
    power = special.nctdtr(df, -noncentrality, -critical)
    if math.isnan(power):
        power = float(noncentrality > critical)
    if sides == 2:
        other_tail = special.nctdtr(df, noncentrality, -critical)
        if not math.isnan(other_tail):
            power += other_tail
    return min(1.0, power)
