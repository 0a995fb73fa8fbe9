"""Figures for Prometheus. Labels name routes and statuses, never people or their data."""

from typing import get_args

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from sqlalchemy import func, select

from tierfit_backend.web.dependencies import CurrentContext
from tierfit_worker.store.tables import Dataset, Job, Status, now

router = APIRouter()


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        route = ["method", "route"]
        self.requests = Counter(
            "tierfit_requests", "Answers.", [*route, "status"], registry=registry
        )
        self.seconds = Histogram(
            "tierfit_request_seconds", "Time to answer.", route, registry=registry
        )
        self.jobs = Gauge("tierfit_jobs", "Stored jobs.", ["status"], registry=registry)
        self.busy = Gauge("tierfit_busy_workers", "Workers that hold a job.", registry=registry)
        self.wait = Gauge(
            "tierfit_longest_wait_seconds",
            "Age of the oldest queued job or chunk.",
            registry=registry,
        )
        self.stored = Gauge("tierfit_dataset_bytes", "Size of all data sets.", registry=registry)
        self.runner_up = Gauge("tierfit_runner_up", "A job would run.", registry=registry)


@router.get("/metrics")
def read_metrics(request: Request, context: CurrentContext) -> Response:
    context.caller.require_admin()
    metrics: Metrics = request.app.state.metrics
    with context.database.reading() as session:
        whole_jobs = select(Job.status, func.count()).where(Job.parent_id.is_(None))
        tally = session.execute(whole_jobs.group_by(Job.status))
        counts = {status: count for status, count in tally}  # noqa: C416
        oldest = session.scalar(select(func.min(Job.created_at)).where(Job.status == "queued"))
        workers = select(func.count(Job.worker.distinct())).where(Job.status == "running")
        metrics.busy.set(session.scalars(workers).one())
        metrics.stored.set(session.scalar(select(func.sum(Dataset.stored_bytes))) or 0)
    for status in get_args(Status):
        metrics.jobs.labels(status).set(counts.get(status, 0))
    metrics.wait.set((now() - oldest).total_seconds() if oldest else 0)
    metrics.runner_up.set(context.examiner.trouble() is None)
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
