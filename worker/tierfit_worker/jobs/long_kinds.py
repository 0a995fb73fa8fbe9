"""The kinds of job that run in chunks: what is left to do, how a chunk is run, and the result."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any, Protocol

from pydantic import BaseModel

from tierfit.batches import run as batches
from tierfit.batches.plan import plan_batch
from tierfit.families import FAMILIES
from tierfit.inference.pooling.fitted import require_single
from tierfit.runtime import repeatable_arithmetic
from tierfit.schemas.batches import BatchChunk, BatchRequest
from tierfit.schemas.bootstrap import BootstrapChunk
from tierfit.schemas.studies import Chunk, ChunkResult
from tierfit.simulation import bootstrap
from tierfit.simulation.studies import chunks, merge, plan
from tierfit_worker.jobs.chunking import MOST_AT_ONCE, Part
from tierfit_worker.jobs.recent_fits import recall_fit, recall_own_fit, table_of
from tierfit_worker.jobs.requests import BootstrapOrder, StudyOrder
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Job

# The last chunks are this many times as short as the first.
_SHORTEST = 16


class LongJob(Protocol):
    """A kind of long job. Each chunk and merge makes it anew from the job's row."""

    def advance(self, finished: Sequence[Any]) -> list[Part] | BaseModel:
        """Return the work that follows these chunks' results, or the job's result if none does."""

    def run_chunk(self, work: dict[str, Any]) -> BaseModel:
        """Return the result of one part's `work`."""


class _Bootstrap:
    def __init__(self, database: Database, job: Job) -> None:
        order = BootstrapOrder(**job.request)
        self.fit = require_single(recall_fit(database, order.fit_id))
        self.request = order.options

    def advance(self, finished: Sequence[Any]) -> list[Part] | BaseModel:
        done = [BootstrapChunk(**result) for result in finished]
        start = max((chunk.stop for chunk in done), default=0)
        total = self.request.replicates
        with repeatable_arithmetic():
            if start == total:
                return bootstrap.merge(self.fit, self.request, done)
            # The first replicate loads compiled code, which must not count as its time.
            bootstrap.run_chunk(self.fit, self.request, 0, 1)
            size = bootstrap.chunk_size(self.fit, self.request)
        return _in_spans(start, total, size)

    def run_chunk(self, work: dict[str, Any]) -> BaseModel:
        with repeatable_arithmetic():
            return bootstrap.run_chunk(self.fit, self.request, **work)


class _Study:
    def __init__(self, database: Database, job: Job) -> None:
        self.database = database
        self.job = job
        self.plan = StudyOrder(**job.request).plan

    def advance(self, finished: Sequence[Any]) -> list[Part] | BaseModel:
        done = [ChunkResult(**result) for result in finished]
        if not (left := plan.next_chunks(self.plan, done)):
            return merge.merge(self.plan, done)
        if self.plan.request.search:  # its number of chunks is not known beforehand
            expected = plan.expected_data_sets(self.plan)
            return [Part(chunk.model_dump(), chunk.count / expected) for chunk in left]
        share = 1 / (len(done) + len(left))
        return [
            Part(piece.model_dump(), share * piece.count / chunk.count)
            for place, chunk in enumerate(left)
            for piece in _pieces(chunk, place, len(left))
        ]

    def run_chunk(self, work: dict[str, Any]) -> BaseModel:
        spec = self.plan.spec
        source = recall_own_fit(self.database, self.job, spec) if spec else None
        return chunks.run_chunk(self.plan, Chunk(**work), source)


class _Batch:
    # Each chunk finds the subgroups anew, so there are only as many as a progress bar needs.
    _MOST_CHUNKS = 40
    # A chunk costs as much as several small fits, so each gets at least this many rows to fit.
    # A fit's own fixed cost counts as further rows.
    _LINEAR_ROWS, _OTHER_ROWS, _ROWS_A_FIT = 250_000, 25_000, 2_000

    def __init__(self, database: Database, job: Job) -> None:
        self.plan = plan_batch(table_of(database, job.dataset_id), BatchRequest(**job.request))

    def advance(self, finished: Sequence[Any]) -> list[Part] | BaseModel:
        if finished:
            return batches.merge(self.plan, [BatchChunk(**result) for result in finished])
        plan = self.plan
        is_linear = FAMILIES[plan.request.spec.family].is_linear
        least_rows = self._LINEAR_ROWS if is_linear else self._OTHER_ROWS
        rows_a_fit = len(plan.table) // max(len(plan.subgroups), 1) + self._ROWS_A_FIT
        return _in_spans(
            0, plan.size, max(ceil(plan.size / self._MOST_CHUNKS), least_rows // rows_a_fit)
        )

    def run_chunk(self, work: dict[str, Any]) -> BaseModel:
        return batches.run_chunk(self.plan, **work)


def _pieces(chunk: Chunk, place: int, count: int) -> list[Chunk]:
    """The last three of `count` chunks are cut ever finer, so that the workers end together."""
    # The plan knows a chunk by its first replicate, so its pieces must all be given out at once.
    if not 1 < count < MOST_AT_ONCE // 2:
        return [chunk]
    n_later = count - 1 - place
    size = ceil(chunk.count / 2 ** max(3 - n_later, 0))  # halves, quarters, eighths
    stop = chunk.first + chunk.count
    return [
        Chunk(cell=chunk.cell, first=first, count=min(size, stop - first))
        for first in range(chunk.first, stop, size)
    ]


def _in_spans(start: int, total: int, size: int) -> list[Part]:
    """Return spans of `size`, but shorter towards the end, so that the workers end together."""
    if start == 0 and size >= total:  # too short to be worth sharing
        return [Part({"start": 0, "stop": total}, 1.0)]
    parts = []
    while start < total:
        length = min(size, max((total - start) // 3, ceil(size / _SHORTEST)))
        stop = min(start + length, total)
        parts.append(Part({"start": start, "stop": stop}, (stop - start) / total))
        start = stop
    return parts


LONG_KINDS: dict[str, Callable[[Database, Job], LongJob]] = {
    "batch": _Batch,
    "bootstrap": _Bootstrap,
    "study": _Study,
}
