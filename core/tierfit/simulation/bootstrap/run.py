"""A bootstrap as a job: `plan` it, run its chunks anywhere and in any order, and `merge` them."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np
from numpy.random import Generator

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.runtime import checkpoint, serial_blas
from tierfit.schemas.bootstrap import (
    MAX_VALUES,
    BootstrapChunk,
    BootstrapRequest,
    BootstrapResult,
    Column,
)
from tierfit.simulation.bootstrap.figures import figure_values, own_figures
from tierfit.simulation.bootstrap.null_model import NullTest
from tierfit.simulation.bootstrap.resampling import Resampler
from tierfit.simulation.bootstrap.summary import summarise
from tierfit.simulation.processes import sharing_work
from tierfit.simulation.seeds import fresh_seed, generator

_USUAL = BootstrapRequest()
# The cells of the random streams.
_OF_THE_FIT = 0
_OF_THE_NULL = 1
# Replicates that share the set-up of a refit: about this many rows in all, within these bounds.
_BATCH_ROWS = 2**22
_SMALLEST_BATCH = 16
_LARGEST_BATCH = 250
# With several processes, so that they finish at about the same time.
_BATCHES_A_WORKER = 8


def bootstrap(
    fitted: Fitted,
    request: BootstrapRequest = _USUAL,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 1,
) -> BootstrapResult:
    """Run a whole bootstrap on this machine, and return its result.

    `progress` is told the replicates done, and their total. The result does not depend on
    `workers`, the number of processes.
    """
    job = _Job(fitted, _seeded(request))
    chunks = []
    with sharing_work(job.run, workers) as run:
        for chunk in run(job.batch_ranges(0, request.replicates, workers)):
            chunks.append(chunk)
            if progress:
                progress(chunk.stop, request.replicates)
    return job.merge(chunks)


def plan(fitted: Fitted, request: BootstrapRequest) -> BootstrapRequest:
    """Return the request with its seed, for `run_chunk` and `merge`, or raise `InputError`."""
    return _Job(fitted, _seeded(request)).request


def chunk_size(fitted: Fitted, request: BootstrapRequest, seconds: float = 1.0) -> int:
    """Return about how many replicates take this long here, by timing a few of them."""
    job = _Job(fitted, request)
    count = 1
    while True:
        started = time.perf_counter()
        list(job.batches(0, count))
        taken = time.perf_counter() - started
        if taken > seconds / 200.0 or count >= request.replicates:
            return min(max(round(count * seconds / taken), 1), request.replicates)
        count *= 2


def run_chunk(fitted: Fitted, request: BootstrapRequest, start: int, stop: int) -> BootstrapChunk:
    """Return a planned request's replicates from `start` up to, but without, `stop`."""
    if not 0 <= start < stop <= request.replicates:
        raise ValueError(f"{start} to {stop} is no part of {request.replicates} replicates.")
    return _join(list(_Job(fitted, request).batches(start, stop)))


def merge(
    fitted: Fitted, request: BootstrapRequest, chunks: Sequence[BootstrapChunk]
) -> BootstrapResult:
    """Return the result from chunks in any order, which must hold each replicate once."""
    return _Job(fitted, request).merge(chunks)


def _seeded(request: BootstrapRequest) -> BootstrapRequest:
    return request.model_copy(update={"seed": fresh_seed()}) if request.seed is None else request


class _Job:
    def __init__(self, fitted: Fitted, request: BootstrapRequest) -> None:
        if request.seed is None:
            raise ValueError("Chunks need a seed in common: use the request that `plan` returns.")
        self.fitted = fitted
        self.request = request
        self.seed = request.seed
        with serial_blas:
            self.resampler = Resampler(fitted, request.kind_for(fitted.design.spec))
            count = len(own_figures(fitted))
            if count * request.replicates > MAX_VALUES:
                raise InputError(
                    f"This model has {count:,} figures, and a bootstrap keeps at most "
                    f"{MAX_VALUES:,} values. Ask for {MAX_VALUES // count:,} replicates or fewer."
                )
            formula = request.null_formula
            self.test = None if formula is None else NullTest(fitted, formula)

    def __reduce__(self) -> tuple[type, tuple[Fitted, BootstrapRequest]]:
        """Another process sets up its own refits, whose buffers cannot be sent."""
        return _Job, (self.fitted, self.request)

    def batch_ranges(self, start: int, stop: int, workers: int = 1) -> list[range]:
        size = min(_BATCH_ROWS // self.fitted.design.n_obs, _LARGEST_BATCH)
        if workers > 1:
            size = min(size, (stop - start) // (workers * _BATCHES_A_WORKER))
        size = max(size, _SMALLEST_BATCH)
        return [range(first, min(first + size, stop)) for first in range(start, stop, size)]

    def batches(self, start: int, stop: int) -> Iterator[BootstrapChunk]:
        return map(self.run, self.batch_ranges(start, stop))

    def run(self, replicates: range) -> BootstrapChunk:
        checkpoint()
        # A trial step may overflow; the search sees that in the value and steps back.
        with serial_blas, np.errstate(all="ignore"):
            return self._run(replicates)

    def merge(self, chunks: Sequence[BootstrapChunk]) -> BootstrapResult:
        whole = _join(sorted(chunks, key=lambda chunk: chunk.start))
        if (whole.seed, whole.start, whole.stop) != (self.seed, 0, self.request.replicates):
            raise ValueError("These are not the chunks of this request, or not all of them.")
        test = self.test.result(np.array(whole.likelihood_ratios, float)) if self.test else None
        with serial_blas, np.errstate(all="ignore"):
            return summarise(self.fitted, self.request, whole, test)

    def _run(self, replicates: range) -> BootstrapChunk:
        nested = self.request.component_interval == "studentised"
        studentise = nested or self.request.interval in ("studentised", "guarded")
        batch = self.resampler.refit(self._generators(_OF_THE_FIT, replicates), errors=studentise)
        refits = batch.refits
        values = figure_values(self.fitted, batch)
        errors = np.empty((0, len(replicates)))
        if studentise and refits.errors is not None:
            errors = refits.errors.T
        if nested:
            inner = self._inner_errors(replicates, len(values))
            errors = np.concatenate([errors, inner[len(errors) :]])
        ratios = np.empty(0)
        if self.test:
            ratios = self.test.statistics(partial(self._generators, _OF_THE_NULL, replicates))
        return BootstrapChunk(
            seed=self.seed,
            start=replicates.start,
            converged=refits.converged.tolist(),
            singular=refits.singular.tolist(),
            values=[_column(row) for row in values],
            errors=[_column(row) for row in errors],
            likelihood_ratios=_column(ratios),
        )

    def _generators(self, cell: int, replicates: range) -> list[Generator]:
        return [generator(self.seed, cell, replicate) for replicate in replicates]

    def _inner_errors(self, replicates: range, n_figures: int) -> Floats:
        errors = np.full((n_figures, len(replicates)), np.nan)
        streams = range(self.request.inner_replicates + 1)
        for k, replicate in enumerate(replicates):
            outer, *inner = (generator(self.seed, _OF_THE_FIT, replicate, i) for i in streams)
            inner_errors = self.resampler.inner_errors(outer, inner)
            if inner_errors is not None:
                errors[:, k] = inner_errors
        return errors


def _column(values: Floats) -> Column:
    column = values.tolist()
    for position in np.flatnonzero(~np.isfinite(values)).tolist():
        column[position] = None
    return column


def _join(chunks: Sequence[BootstrapChunk]) -> BootstrapChunk:
    if not chunks or any((a.seed, a.stop) != (b.seed, b.start) for a, b in pairwise(chunks)):
        raise ValueError("The chunks overlap, leave a gap, or come from different seeds.")

    def end_to_end(parts: Sequence[Sequence]) -> list:
        return list(chain.from_iterable(parts))

    return BootstrapChunk(
        seed=chunks[0].seed,
        start=chunks[0].start,
        converged=end_to_end([chunk.converged for chunk in chunks]),
        singular=end_to_end([chunk.singular for chunk in chunks]),
        values=[end_to_end(parts) for parts in zip(*(c.values for c in chunks), strict=True)],
        errors=[end_to_end(parts) for parts in zip(*(c.errors for c in chunks), strict=True)],
        likelihood_ratios=end_to_end([chunk.likelihood_ratios for chunk in chunks]),
    )
