"""A whole study on this machine."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any

import pandas as pd

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.schemas.studies import Chunk, ChunkResult, StudyPlan, StudyRequest, StudyResult
from tierfit.simulation.studies.chunks import Source, run_chunk, source_fit
from tierfit.simulation.studies.merge import merge
from tierfit.simulation.studies.plan import expected_data_sets, next_chunks, plan_study

_Runner = Callable[[list[Chunk]], Iterable[ChunkResult]]
# What a worker process keeps between its chunks.
_study: tuple[StudyPlan, Fitted | None]


def run_study(
    request: StudyRequest | Mapping[str, Any],
    source: Source = None,
    *,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 1,
) -> StudyResult:
    """Run a whole study and return its result.

    `source` is the fit or the data set that the generator draws on, if it needs one. `progress` is
    told the data sets done and their total, which in a search is a guess.
    """
    if isinstance(source, AnyFitted):
        plan = plan_study(request, source.table, source.spec)
    else:
        plan = plan_study(request, source)
    finished = []
    done = 0
    total = expected_data_sets(plan)
    for chunk in remaining_chunks(plan, [], source, workers):
        finished.append(chunk)
        done += chunk.count
        if progress:
            progress(done, max(total, done))
    if progress and done < total:
        progress(done, done)
    return merge(plan, finished)


def remaining_chunks(
    plan: StudyPlan, finished: Iterable[ChunkResult], source: Source = None, workers: int = 1
) -> Iterator[ChunkResult]:
    """Run and yield the chunks that a study still lacks. A caller that stores them can resume."""
    if workers < 1:
        raise InputError("A study needs at least one worker.")
    finished = list(finished)
    with _runner(plan, source, workers) as run:
        while chunks := next_chunks(plan, finished):
            for result in run(chunks):
                finished.append(result)
                yield result


@contextmanager
def _runner(plan: StudyPlan, source: Source, workers: int) -> Iterator[_Runner]:
    fitted = source_fit(plan, source)
    if workers == 1:
        yield lambda chunks: (run_chunk(plan, chunk, fitted) for chunk in chunks)
        return
    # Processes, because most of a small fit's time is Python's. Each fits the table again, so that
    # only the table has to be sent to it.
    table = fitted.table if fitted else None
    if sys.platform == "win32":
        workers = min(workers, 61)  # all that it can wait for
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start, (plan, table))
    try:
        yield lambda chunks: pool.map(_work, chunks)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(plan: StudyPlan, table: pd.DataFrame | None) -> None:
    global _study
    os.environ["TIERFIT_THREADS"] = "1"
    _study = plan, source_fit(plan, table)


def _work(chunk: Chunk) -> ChunkResult:
    plan, fitted = _study
    return run_chunk(plan, chunk, fitted)
