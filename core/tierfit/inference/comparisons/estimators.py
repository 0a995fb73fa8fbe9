"""The estimator under which several models' likelihoods can be compared."""

from collections.abc import Sequence
from dataclasses import replace

from tierfit.inference.comparisons.nesting import same_column
from tierfit.inference.restriction import with_chosen_likelihood
from tierfit.model.checks.crossed import allows_quadrature, elimination_order
from tierfit.model.checks.quadrature import quadrature_groupings
from tierfit.model.design import Design
from tierfit.model.spec import Spec


def common_estimator(designs: Sequence[Design]) -> tuple[list[Spec], str]:
    """Return each design's specification, changed only where it must be, and the reason why."""
    if designs[0].weights:  # no likelihoods are compared
        return [design.spec for design in designs], ""
    others = [design for design in designs if not design.family.is_linear]
    if not others:
        return _linear(designs)
    if len(others) == len(designs):
        return _integrated(designs)
    integrated = iter(_integrated(others)[0])
    specs = [
        design.spec.by_maximum_likelihood() if design.family.is_linear else next(integrated)
        for design in designs
    ]
    return specs, "by maximum likelihood, so that different families' likelihoods compare"


def _integrated(designs: Sequence[Design]) -> tuple[list[Spec], str]:
    specs, reason = _integrated_alike(designs)
    for position, (design, spec) in enumerate(zip(designs, specs, strict=True)):
        if with_chosen_likelihood(replace(design, spec=spec)).spec.reml:
            specs[position] = spec.by_maximum_likelihood()
            reason = reason or "by maximum likelihood, since restricted likelihoods do not compare"
    return specs, reason


def _integrated_alike(designs: Sequence[Design]) -> tuple[list[Spec], str]:
    integrals = {_points(design) for design in designs if design.groupings}
    crossed = [design for design in designs if not design.nested]
    if crossed and all(_points(design) == 1 for design in crossed):
        common: int | None = 1
    elif len(integrals) == 1 and not any(map(_is_quasi, designs)):
        (common,) = integrals
    else:
        common = None
    # Crossed models leave these to the Laplace approximation, so the other models must too.
    approximated = {
        grouping.name
        for design in crossed
        if allows_quadrature(design)
        for grouping in elimination_order(design)[1:]
    }

    specs, ways = [], set()
    for design in designs:
        names = {grouping.name for grouping in quadrature_groupings(design)}
        points = 1 if names <= approximated else common
        if _is_quasi(design) or (design.groupings and _points(design) != points):
            method = "laplace" if points == 1 else "auto"
            changes = {"method": method, "quadrature_points": None, "reml": False}
            specs.append(design.spec.model_copy(update=changes))
            ways.add("the Laplace approximation" if points == 1 else "adaptive quadrature")
        else:
            specs.append(design.spec)
    if not ways:
        return specs, ""
    reason = " or ".join(sorted(ways))
    return specs, f"by {reason}, so that every model has a likelihood, and one computed alike"


def _linear(designs: Sequence[Design]) -> tuple[list[Spec], str]:
    specs = [design.spec for design in designs]
    if all(spec.is_linear_reml for spec in specs) and all(
        _same_fixed_part(designs[0], design) for design in designs[1:]
    ):
        return specs, ""
    return (
        [spec.by_maximum_likelihood() if spec.is_linear_reml else spec for spec in specs],
        "by maximum likelihood, because a REML likelihood compares only with that of another "
        "REML fit with the same fixed part",
    )


def _same_fixed_part(one: Design, other: Design) -> bool:
    """Say whether the fixed columns are identical. Even their units change a REML likelihood."""
    ours = one.fixed.values
    theirs = other.fixed.values
    return (
        len(ours) == len(theirs)
        and same_column(one.offset, other.offset)
        and all(any(same_column(a, b) for b in theirs) for a in ours)
        and all(any(same_column(a, b) for a in ours) for b in theirs)
    )


def _is_quasi(design: Design) -> bool:
    return design.spec.method in ("mql", "pql") and bool(design.groupings)


def _points(design: Design) -> int | None:
    if design.spec.method == "laplace" or not (design.nested or allows_quadrature(design)):
        return 1
    return design.spec.quadrature_points
