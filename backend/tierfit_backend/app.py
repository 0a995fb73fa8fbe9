"""Puts the features together as one application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from operator import attrgetter

from fastapi import APIRouter, FastAPI
from fastapi_offline import FastAPIOffline

from tierfit_backend import health, metrics
from tierfit_backend.accounts import pages as accounts_pages
from tierfit_backend.accounts.passwords import Guesses
from tierfit_backend.admin import pages as admin_pages
from tierfit_backend.analyses import api as analyses_api
from tierfit_backend.batches import api as batches_api
from tierfit_backend.batches import pages as batches_pages
from tierfit_backend.bootstraps import api as bootstraps_api
from tierfit_backend.builder import pages as builder_pages
from tierfit_backend.comparisons import api as comparisons_api
from tierfit_backend.datasets import api as datasets_api
from tierfit_backend.datasets import derived_api, history_pages, preparation_pages, reading_pages
from tierfit_backend.datasets import pages as datasets_pages
from tierfit_backend.examples.reserved_ids import ReservedIds
from tierfit_backend.figures import pages as figures_pages
from tierfit_backend.fits import api as fits_api
from tierfit_backend.fits import pages as fits_pages
from tierfit_backend.grid import pages as grid_pages
from tierfit_backend.jobs import api as jobs_api
from tierfit_backend.jobs import pages as jobs_pages
from tierfit_backend.jobs.waiting import Waiters
from tierfit_backend.outputs import api as outputs_api
from tierfit_backend.outputs import tables_api
from tierfit_backend.planner import pages as planner_pages
from tierfit_backend.projects import api as projects_api
from tierfit_backend.projects import pages as projects_pages
from tierfit_backend.reports import api as reports_api
from tierfit_backend.reports import model_table_pages, pins
from tierfit_backend.reports import pages as reports_pages
from tierfit_backend.results import pages as results_pages
from tierfit_backend.studies import api as studies_api
from tierfit_backend.web import api_docs
from tierfit_backend.web.body_limit import BodyLimit
from tierfit_backend.web.gate import Gate
from tierfit_backend.web.headers import SecurityHeaders
from tierfit_backend.web.openapi import ERRORS, complete_description
from tierfit_backend.web.problems import API, answer_errors
from tierfit_backend.web.repeated_forms import RepeatedForms
from tierfit_backend.web.request_log import RequestLog
from tierfit_backend.web.static_files import serve_static_files
from tierfit_worker.health import Examiner
from tierfit_worker.jobs.lifecycle import VERSION
from tierfit_worker.runners.base import Runner
from tierfit_worker.runners.local import LocalRunner
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database


def create_app(settings: Settings, database: Database) -> FastAPI:
    app = FastAPIOffline(
        title="tierfit",
        summary="Multilevel models: upload a table, queue a fit, read the result.",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        lifespan=_running,
    )
    app.state.settings, app.state.database = settings, database
    app.state.examiner = Examiner(settings, database)
    app.state.metrics, app.state.guesses = metrics.Metrics(), Guesses()

    # A route's name is its operation id, from which generated clients name their methods.
    api = APIRouter(prefix=API, responses=ERRORS, generate_unique_id_function=attrgetter("name"))
    for feature in (
        datasets_api,
        derived_api,
        fits_api,
        analyses_api,
        comparisons_api,
        batches_api,
        bootstraps_api,
        studies_api,
        jobs_api,
        outputs_api,
        tables_api,
        reports_api,
        projects_api,
        health,
    ):
        api.include_router(feature.router)
    app.include_router(api)
    for router in (
        fits_pages.router,
        datasets_pages.router,
        history_pages.router,
        preparation_pages.router,
        grid_pages.router,
        reading_pages.router,
        builder_pages.router,
        results_pages.router,
        reports_pages.router,
        model_table_pages.router,
        pins.router,
        batches_pages.router,
        planner_pages.router,
        jobs_pages.router,
        figures_pages.router,
        projects_pages.router,
        api_docs.router,
        metrics.router,
        *((accounts_pages.router, admin_pages.router) if settings.login else ()),
    ):
        app.include_router(router, include_in_schema=False)
    serve_static_files(app)

    answer_errors(app)
    complete_description(app, login=settings.login)
    # The last one added sees a request first.
    app.add_middleware(ReservedIds)
    app.add_middleware(RepeatedForms)
    app.add_middleware(BodyLimit, max_upload_mb=settings.max_upload_mb)
    app.add_middleware(Gate, settings=settings, database=database)
    app.add_middleware(RequestLog, metrics=app.state.metrics)
    app.add_middleware(SecurityHeaders, https=(settings.public_url or "").startswith("https"))
    return app


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    state.waiters = Waiters()
    state.runner = _runner_for(state.settings)(
        state.settings, state.database, state.waiters.announce
    )
    state.runner.start()
    try:
        yield
    finally:
        state.runner.stop()
        state.database.engine.dispose()


def _runner_for(settings: Settings) -> type[Runner]:
    if not settings.broker_url:
        return LocalRunner
    from tierfit_worker.runners.broker import CeleryRunner  # slow to import

    return CeleryRunner
