"""When the default method restricts the likelihood of a model that is not gaussian.

Maximum likelihood divides the squares of an equation's J groups by J, though its m coefficients
leave them only J - m df. So variances, and with them the errors, are too small by about m / J.
"""

from dataclasses import replace

from tierfit.estimation.basis import find_basis
from tierfit.inference.df.between_within import all_levels
from tierfit.inference.df.equations import Equation
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

# With more groups than this for each coefficient, that bias is under 5%.
GROUPS_A_COEFFICIENT = 20


def with_chosen_likelihood(design: Design) -> Design:
    """Return the design with `reml` set, if that was left to the default and the groups are few."""
    spec = design.spec
    is_open = spec.method == "auto" and spec.reml is None
    if is_open and not design.family.is_linear and not design.weights and has_few_groups(design):
        return replace(design, spec=spec.model_copy(update={"reml": True}))
    return design


def has_few_groups(design: Design) -> bool:
    """Return whether some equation has at most 20 groups for each of its coefficients."""
    counts = [grouping.n_codes for grouping in design.groupings]
    # This bound spares most large models a pass over their rows.
    least_units = [
        grouping.n_groups_with_effects - sum(counts[:level])
        for level, grouping in enumerate(design.groupings)
    ]
    if not counts or min(least_units) > GROUPS_A_COEFFICIENT * len(design.fixed.names):
        return False
    levels = all_levels(design, find_basis(design.fixed.values, design.n_obs).kept)
    sizes = [
        (levels.units[equation.level], equation.size)
        for equation in levels.equations.members
        if _has_a_variance(equation, design.groupings[equation.level])
    ]
    # Where the coefficients use up the groups, a restricted likelihood is flat in their variance.
    if any(groups <= size for groups, size in sizes):
        return False
    return any(groups <= GROUPS_A_COEFFICIENT * size for groups, size in sizes)


def _has_a_variance(equation: Equation, grouping: Grouping) -> bool:
    """An intercept may vary in only some groups, as it does with `(0 + treated | tutor)`."""
    if equation.effects or not equation.is_intercept:
        return bool(equation.effects)
    return any(
        values is not None and grouping.has_one_each(values) for values in grouping.columns.values
    )
