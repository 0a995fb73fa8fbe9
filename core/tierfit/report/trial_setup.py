"""The trial that a power in closed form holds for, as a table."""

from tierfit.report.tables import Table
from tierfit.schemas.power import PowerRequest

_TRIALS = {
    "groups": "Cluster trial: whole groups are randomised",
    "subgroups": "Multisite trial: subgroups are randomised within groups",
    "members": "Multisite trial: members are randomised within their groups",
}
# Those that are unset or zero are left out.
_SETTINGS = {
    "icc_subgroups": "Share of variance between subgroups",
    "r2_groups": "R² between groups",
    "r2_subgroups": "R² between subgroups",
    "r2_members": "R² between members",
    "n_covariates": "Covariates of the groups",
    "effect_variance_subgroups": "Variance of the effect over subgroups",
}


def trial_table(trial: PowerRequest) -> Table:
    """Return the design, the assumed values and the test."""
    lowest = "subgroup" if trial.subgroups else "group"
    numbers: dict[str, float | None] = {
        "Number of groups, in both arms together": trial.groups,
        "Subgroups in each group": trial.subgroups,
        f"Members of each {lowest}": trial.size,
        "Share that is treated": trial.allocation,
        "Intraclass correlation (ICC)": trial.icc,
        **{label: getattr(trial, key) or None for key, label in _SETTINGS.items()},
        "Effect size, in SDs of the outcome": trial.effect_size,
        "Target power": trial.power,
    }
    if trial.randomised != "groups":
        numbers["Variance of the effect over groups"] = trial.effect_variance
    levels = "three" if trial.subgroups else "two"
    rows = [
        ["Design", _TRIALS[trial.randomised]],
        ["Model", f"Linear, with {levels} nested levels, two arms and equal groups"],
        *([label, f"{value:,.10g}"] for label, value in numbers.items() if value is not None),
        ["Significance level", f"{trial.alpha:g}, {'two' if trial.sides == 2 else 'one'}-sided"],
        ["Computed from", "The noncentral t distribution, without simulation"],
    ]
    return Table("The trial", ["Setting", "Value"], rows, n_labels=2)
