"""Drawing replicates of one kind and refitting them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.refit import collect, fit_like, refit
from tierfit.inference.fitted import Fitted
from tierfit.inference.summary.residual_model import structure_values
from tierfit.model.design import Design
from tierfit.schemas.bootstrap import Kind
from tierfit.simulation.bootstrap.cases import Units
from tierfit.simulation.bootstrap.figures import Batch, figure_values
from tierfit.simulation.bootstrap.outcomes import OutcomeSampler
from tierfit.simulation.bootstrap_checks import check_independence, require_convergence


class Resampler:
    """Draws and refits replicates. A kind that does not suit the fit raises `InputError`."""

    def __init__(self, fitted: Fitted, kind: Kind) -> None:
        require_convergence(fitted.estimates.converged)
        check_independence(fitted.design, kind)
        self.fitted = fitted
        self.kind = kind
        self.source = Units(fitted.design) if kind == "case" else OutcomeSampler(fitted, kind)

    def refit(self, generators: Sequence[Generator], *, errors: bool) -> Batch:
        """Return the refits of one replicate from each generator, with standard errors if asked."""
        design = self.fitted.design
        estimates = self.fitted.estimates
        source = self.source
        if isinstance(source, Units):
            return fit_each(map(source.resample, generators), self.fitted)
        outcomes = source.draw(generators)
        means = np.full(len(generators), np.nan)
        if source.parameters.noise:
            return fit_each((_with_outcome(design, values) for values in outcomes), self.fitted)
        if design.spec.chosen_link == "log":
            outcomes = _noting_means(outcomes, means)
        return Batch(refit(design, estimates, outcomes, errors=errors), means, design.n_obs)

    def inner_errors(self, outer: Generator, inner: Sequence[Generator]) -> Floats | None:
        """Return the standard errors of one replicate's figures, from a bootstrap of it.

        The shape is (n_figures,). It is None if the replicate cannot be fitted or resampled.
        """
        design = self.fitted.design
        if isinstance(self.source, Units):
            design = self.source.resample(outer)
        else:
            design = _with_outcome(design, next(self.source.draw([outer])))
        estimates = fit_like(design, self.fitted.estimates)
        if not estimates:
            return None
        replicate = replace(self.fitted, design=design, estimates=estimates)
        try:
            batch = Resampler(replicate, self.kind).refit(inner, errors=False)
        except InputError:
            return None
        return np.ma.masked_invalid(figure_values(replicate, batch)).std(1, ddof=1).filled(np.nan)


def fit_each(designs: Iterable[Design], fitted: Fitted) -> Batch:
    """Return fresh fits, for designs with other rows than the fit's or a residual structure."""
    means = []
    sizes = []
    structure = []
    parent = fitted.estimates
    unknown = structure_values(fitted.design, parent, fitted.design) * np.nan

    def fits() -> Iterator[Estimates | None]:
        for design in designs:
            means.append(np.average(design.outcome.values, weights=design.population))
            sizes.append(design.n_obs)
            estimates = fit_like(design, parent)
            structure.append(
                structure_values(design, estimates, fitted.design) if estimates else unknown
            )
            yield estimates

    return Batch(collect(fits(), parent), np.array(means), np.array(sizes), np.array(structure))


def _with_outcome(design: Design, values: Floats) -> Design:
    return replace(design, outcome=replace(design.outcome, values=values))


def _noting_means(outcomes: Iterator[Floats], means: Floats) -> Iterator[Floats]:
    for k, values in enumerate(outcomes):
        means[k] = values.mean()
        yield values
