"""What results call a design's coefficients and random effects."""

from collections.abc import Sequence
from itertools import pairwise

from tierfit.model.design import Design


def coefficient_names(design: Design, kept: Sequence[int]) -> list[str]:
    """Return the coefficients' names, in the order of `Estimates.coefficients`."""
    names = [design.fixed.names[column] for column in kept]
    categories = design.outcome.categories or ()
    if design.family.has_thresholds:
        return [f"{a}|{b}" for a, b in pairwise(categories)] + names[1:]
    return by_category(design, names)


def by_category(design: Design, names: Sequence[str]) -> list[str]:
    """Return the names, repeated as `category/name` if each category has a linear predictor."""
    if not design.family.has_predictor_per_category:
        return list(names)
    return [f"{c}/{name}" for c in (design.outcome.categories or ())[1:] for name in names]


def part_names(design: Design, part: str, kept: Sequence[int]) -> list[str]:
    """Return the names of the kept coefficients of a predictor beside the mean."""
    names = design.predictor(part).columns.names
    return [names[position] for position in kept]
