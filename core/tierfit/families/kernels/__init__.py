"""What families compute: a row's log-density and its derivatives, moments and draws."""

from functools import cache
from pkgutil import resolve_name

from tierfit.families.kernels.base import Distribution, FamilyKernel
from tierfit.model.design import Design

__all__ = ["Distribution", "FamilyKernel", "distribution_of", "kernel_of"]

_class_named = cache(resolve_name)


def distribution_of(design: Design) -> Distribution:
    """Return the distribution of a model's outcome, with its link and categories."""
    kind: type[Distribution] = _class_named(design.family.kernel)
    part_links = {part.name: part.link for part in design.predictors[design.n_mean_predictors :]}
    return kind(design.spec.chosen_link, design.outcome.categories or (), part_links)


def kernel_of(design: Design) -> FamilyKernel:
    """Return the distribution of a model that is not linear, which has a compiled density."""
    distribution = distribution_of(design)
    assert isinstance(distribution, FamilyKernel)
    return distribution
