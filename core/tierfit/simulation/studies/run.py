"""A whole study on this machine."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.schemas.studies import ChunkResult, StudyPlan, StudyRequest, StudyResult
from tierfit.simulation.processes import sharing_work
from tierfit.simulation.studies.chunks import Source, run_chunk, source_fit
from tierfit.simulation.studies.merge import merge
from tierfit.simulation.studies.plan import expected_data_sets, next_chunks, plan_study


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
    finished = list(finished)
    work = partial(run_chunk, plan, source=source_fit(plan, source))
    with sharing_work(work, workers) as run:
        while chunks := next_chunks(plan, finished):
            for result in run(chunks):
                finished.append(result)
                yield result
