"""Running one chunk of a study."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.inference.restriction import with_chosen_likelihood
from tierfit.model.build import build_design
from tierfit.model.design import Design
from tierfit.runtime import checkpoint, serial_blas
from tierfit.schemas.studies import (
    Chunk,
    ChunkResult,
    Estimator,
    EstimatorDraws,
    ParameterDraws,
    StudyPlan,
)
from tierfit.simulation.seeds import generator
from tierfit.simulation.studies import fits
from tierfit.simulation.studies.cells import data_sets
from tierfit.simulation.studies.samples import Sampler, sampler_of
from tierfit.simulation.studies.truth import true_parameters

Source: TypeAlias = AnyFitted | pd.DataFrame | None


def source_fit(plan: StudyPlan, source: Source) -> Fitted | None:
    """Return the fit that a study draws on, or None if its generator makes its own data.

    Passing it to `run_chunk` saves each chunk a fit.
    """
    if plan.spec is None:
        return None
    if source is None:
        raise ValueError("This study needs the data set or the fit that it was planned with.")
    if isinstance(source, Fitted) and source.design.spec == plan.spec:
        return source
    table = source.table if isinstance(source, AnyFitted) else source
    return fit_design(table, build_design(table, plan.spec))


def run_chunk(plan: StudyPlan, chunk: Chunk, source: Source = None) -> ChunkResult:
    """Draw the chunk's data sets, and return what every estimator makes of them.

    A replicate's numbers do not depend on the chunk that it is in.
    """
    request = plan.request
    # A trial step may overflow; the search sees that in the value and steps back.
    with serial_blas, np.errstate(all="ignore"):
        sampler = sampler_of(plan, chunk.cell, source_fit(plan, source))
        tallies = [_Tally(sampler, estimator, request.alpha) for estimator in request.estimators]
        for replicate in range(chunk.first, chunk.first + chunk.count):
            checkpoint()
            random = generator(plan.seed, chunk.cell, replicate)
            bootstrap_seed = int(random.integers(2**53))
            try:
                designs: Sequence[Design | InputError] = sampler.draw(random)
            except InputError as error:
                designs = [error] * len(tallies)
            for tally, design in zip(tallies, designs, strict=True):
                if replicate < data_sets(request, tally.estimator):
                    tally.add(design, bootstrap_seed)
    return ChunkResult(
        cell=chunk.cell,
        first=chunk.first,
        count=chunk.count,
        truth=true_parameters(sampler.truth, sampler.model),
        estimators=[tally.draws() for tally in tallies],
    )


class _Tally:
    """Collects one estimator's estimates and failures over the replicates of a chunk."""

    def __init__(self, sampler: Sampler, estimator: Estimator, alpha: float) -> None:
        self.sampler = sampler
        self.estimator = estimator
        self.alpha = alpha
        self.n_fitted = self.n_singular = 0
        self.failures: Counter[str] = Counter()
        self.figures: dict[fits.Key, list[fits.Figures]] = {}

    def add(self, design: Design | InputError, seed: int) -> None:
        self.n_fitted += 1
        if isinstance(design, InputError):
            self.failures[str(design)] += 1
            return
        try:
            # A bootstrap's refits read the choice from the design.
            design = with_chosen_likelihood(design)
            estimates = fits.fit_sample(self.sampler, design)
            fit = self.sampler, design, estimates
            parameters = [
                *fits.coefficient_figures(*fit, self.estimator, self.alpha, seed),
                *fits.component_figures(*fit, self.alpha),
            ]
        except (InputError, np.linalg.LinAlgError) as error:
            self.failures[str(error)] += 1
            return
        self.n_singular += any(variance.singular for variance in estimates.random)
        for key, figures in parameters:
            self.figures.setdefault(key, []).append(figures)

    def draws(self) -> EstimatorDraws:
        return EstimatorDraws(
            n_fitted=self.n_fitted,
            n_singular=self.n_singular,
            failures=self.failures,
            parameters=[
                ParameterDraws(kind=kind, group=group, term=term, true=true, figures=figures)
                for (kind, group, term, true), figures in self.figures.items()
            ],
        )
