"""The figures that a bootstrap follows, named and computed for many refits at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.parameters import DISPERSION
from tierfit.estimation.refit import Refits, collect
from tierfit.inference.coefficients import slope_positions
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.levels import holds
from tierfit.inference.rounding import without_noise
from tierfit.inference.summary.residual_model import structure_values
from tierfit.inference.variances.components import correlated_pairs
from tierfit.model.derived.coefficient_names import by_category, coefficient_names, part_names
from tierfit.schemas.bootstrap import Quantity

RANGES: dict[Quantity, tuple[float, float]] = {
    "coefficient": (-np.inf, np.inf),
    "threshold": (-np.inf, np.inf),
    "variance": (0.0, np.inf),
    "covariance": (-np.inf, np.inf),
    "correlation": (-1.0, 1.0),
    "overdispersion": (0.0, np.inf),
    "log_variance": (-np.inf, np.inf),
    "part_coefficient": (-np.inf, np.inf),
    "measure": (0.0, 1.0),
}


class Figure(NamedTuple):
    """`values` has an entry for each refit. `entry` is (grouping, i, j) for an entry of a G.

    `levels` lists the groupings whose variances the figure is made of.
    """

    term: str
    quantity: Quantity
    values: Floats
    entry: tuple[int, int, int] | None = None
    levels: Sequence[int] = ()


class Batch(NamedTuple):
    """Refits, with what ICC and R² need to know of the data of each.

    `structure` has a row for each refit, with its `structure_values`.
    """

    refits: Refits
    outcome_means: Floats
    n_obs: Floats | int
    structure: Floats = np.empty((0, 0))


def own_figures(fitted: Fitted) -> list[Figure]:
    """Return the figures of the fit itself, each with one value, and the coefficients first."""
    design = fitted.design
    refits = collect([fitted.estimates], fitted.estimates)
    mean = np.average(design.outcome.values, weights=design.population, keepdims=True)
    structure = structure_values(design, fitted.estimates, design)[None]
    return _figures(fitted, Batch(refits, mean, design.n_obs, structure))


def figure_values(fitted: Fitted, batch: Batch) -> Floats:
    """Return the refits' figures, with shape (n_figures, n_refits).

    They are NaN where a refit failed or a figure is undefined.
    """
    values = np.array([figure.values for figure in _figures(fitted, batch)])
    return np.where(batch.refits.converged & np.isfinite(values), values, np.nan)


def _figures(fitted: Fitted, batch: Batch) -> list[Figure]:
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    estimates = without_noise(batch.refits.coefficients, fitted.estimates.errors)
    coefficients = [
        Figure(name, "threshold" if k < fitted.design.n_thresholds else "coefficient", values)
        for k, (name, values) in enumerate(zip(names, estimates.T, strict=True))
    ]
    with np.errstate(all="ignore"):
        components = [*_components(fitted, batch.refits), *_structure(fitted, batch.structure)]
        components += _parts(fitted, batch.refits)
        return [*coefficients, *components, *_measures(fitted, batch)]


def _components(fitted: Fitted, refits: Refits) -> Iterator[Figure]:
    design = fitted.design
    n_predictors = fitted.estimates.random_part.n_predictors
    for level, (grouping, g) in enumerate(zip(design.groupings, refits.covariances, strict=True)):
        terms = by_category(design, grouping.columns.names)
        for k, term in enumerate(terms):
            name = f"var({term} | {grouping.name})"
            yield Figure(name, "variance", g[:, k, k], (level, k, k), [level])
        for i, j in correlated_pairs(grouping, n_predictors):
            pair = f"{terms[i]}, {terms[j]} | {grouping.name}"
            scale = g[:, i, i] * g[:, j, j]
            yield Figure(f"cov({pair})", "covariance", g[:, i, j], (level, i, j), [level])
            # Rounded, so that every correlation on the boundary is exactly ±1.
            correlations = (g[:, i, j] / np.sqrt(scale)).round(12)
            yield Figure(f"cor({pair})", "correlation", correlations, levels=[level])
    if design.family.is_linear:
        yield Figure("var(Residual)", "variance", refits.residual_variance)
    if design.family.has_dispersion and DISPERSION not in fitted.estimates.parts:
        # Unlike the dispersion, it is finite for counts that vary no more than Poisson counts.
        yield Figure("1 / dispersion", "overdispersion", refits.mean_inverse_dispersion)


def _parts(fitted: Fitted, refits: Refits) -> Iterator[Figure]:
    columns = iter(refits.part_coefficients.T)
    for name, part in fitted.estimates.parts.items():
        link = fitted.design.predictor(name).link
        for position, term in enumerate(part_names(fitted.design, name, part.kept)):
            values = next(columns)
            if position in part.unbounded:
                values = np.full(values.size, np.nan)
            yield Figure(f"{link} {name}: {term}", "part_coefficient", values)


def _structure(fitted: Fitted, values: Floats) -> Iterator[Figure]:
    columns = iter(values.T)
    for structure in fitted.design.residuals:
        for term, quantity in zip(structure.bootstrap_terms, structure.quantities, strict=True):
            yield Figure(term, cast(Quantity, quantity), next(columns))


def _measures(fitted: Fitted, batch: Batch) -> Iterator[Figure]:
    design = fitted.design
    refits = batch.refits
    level_one = design.family.level_one
    link = design.spec.chosen_link
    if level_one is None or fitted.result.measures.r2_marginal is None:
        return
    spreads = (
        refits.residual_variance
        if design.family.is_linear
        else np.nan_to_num(refits.mean_inverse_dispersion)
    )
    replicates = zip(batch.outcome_means, spreads, strict=True)
    within = np.array([level_one.formula(link, mean, spread) for mean, spread in replicates])
    levels = list(refits.mean_variances.T)
    between = sum(levels)
    every = range(len(levels))
    fixed = refits.fixed_variance.clip(0.0) * batch.n_obs / (batch.n_obs - 1)
    fixed = np.where(without_noise(np.sqrt(fixed), np.sqrt(within)) == 0.0, 0.0, fixed)
    if levels:
        yield Figure("icc_adjusted", "measure", between / (between + within), levels=every)
    for level, grouping in enumerate(design.groupings if len(levels) > 1 else ()):
        sharing = [k for k in every if k == level or holds(design, k, level)]
        shared = sum(levels[k] for k in sharing)
        yield Figure(
            f"icc({grouping.name})", "measure", shared / (between + within), levels=sharing
        )
    if not slope_positions(design, fitted.estimates):
        return
    total = fixed + between + within
    yield Figure("r2_marginal", "measure", fixed / total, levels=every)
    if levels:
        yield Figure("r2_conditional", "measure", (fixed + between) / total, levels=every)
