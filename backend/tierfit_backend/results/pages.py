from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from tierfit.errors import InputError
from tierfit.families import FAMILIES, wider_family
from tierfit.model.spec import EXTENSIONS
from tierfit.report.exports.registry import EXPORTS, exports_of
from tierfit.report.fit import ratio_name
from tierfit.report.plots.registry import KINDS
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import get_dataset, may_edit
from tierfit_backend.errors import NotFoundError
from tierfit_backend.fits.schemas import FitRead
from tierfit_backend.fits.service import get_fit, wait_for_fit
from tierfit_backend.idempotency import for_part
from tierfit_backend.jobs.grace import GRACE_SECONDS, linger
from tierfit_backend.jobs.service import get_job
from tierfit_backend.outputs.names import download_name
from tierfit_backend.outputs.service import get_document, write_export
from tierfit_backend.results.help import GUIDES
from tierfit_backend.results.procedure import Procedure
from tierfit_backend.results.runs import Run, list_runs, view_of_run
from tierfit_backend.results.tabs import PROCEDURES, ruled_out, tabs_for
from tierfit_backend.results.terms import FitTerms, terms_of
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.downloads import server_address
from tierfit_backend.web.forms import Form, SentForm
from tierfit_backend.web.templates import render, see
from tierfit_worker.jobs.views import view_of
from tierfit_worker.store.tables import UNFINISHED

router = APIRouter(prefix="/fits/{fit_id}")

Name = Annotated[str, Path(examples=["type3_tests"])]

_PLOTTED = list(dict.fromkeys(kind.analysis for kind in KINDS.values() if kind.analysis))


@router.get("")
async def show_summary(request: Request, fit_id: str, context: CurrentContext) -> Response:
    fit = await wait_for_fit(context, fit_id=fit_id, seconds=GRACE_SECONDS)
    return await run_in_threadpool(_summary_page, request, context, fit)


@router.get("/plots")
def show_plots(request: Request, fit_id: str, context: CurrentContext) -> Response:
    if (terms := _terms(context, get_fit(context, fit_id=fit_id))) is None:
        return see(f"/fits/{fit_id}")
    every = list_runs(context, fit_id=fit_id, kinds=_PLOTTED)
    runs, done = _newest_usable(every), _newest_finished(every)
    shown = [(fit_id, view_of(terms.result))] + [
        (done[name].id, view_of_run(context, done[name])) for name in _PLOTTED if name in done
    ]
    plotted = [PROCEDURES[name] for name in _PLOTTED if PROCEDURES[name].suits(terms)]
    waiting = next((run for run in runs.values() if run.status in UNFINISHED), None)
    missing = [each for each in plotted if each.name not in runs or runs[each.name].error]
    values = {"shown": shown, "waiting": waiting, "missing": missing, "runs": runs}
    return _page(request, context, terms, "plots", "Plots", values)


@router.post("/plots")
def draw_plots(fit_id: str, context: CurrentContext) -> Response:
    if (terms := _terms(context, get_fit(context, fit_id=fit_id))) is None:
        return see(f"/fits/{fit_id}")
    runs = _newest_usable(list_runs(context, fit_id=fit_id, kinds=_PLOTTED))
    jobs = [
        PROCEDURES[name].start(for_part(context, name), terms, Form([]))
        for name in _PLOTTED
        if PROCEDURES[name].suits(terms) and (name not in runs or runs[name].error)
    ]
    if jobs:
        linger(context, jobs[-1].id)
    return see(f"/fits/{fit_id}/plots")


@router.get("/export")
def show_export(request: Request, fit_id: str, context: CurrentContext) -> Response:
    if (terms := _terms(context, get_fit(context, fit_id=fit_id))) is None:
        return see(f"/fits/{fit_id}")
    job = get_job(context, job_id=fit_id)
    document = get_document(context, job=job, server=server_address(request))
    done = _newest_finished(list_runs(context, fit_id=fit_id, kinds=PROCEDURES))
    exports = exports_of(document)
    values = {
        "done": [(PROCEDURES[name], run) for name, run in reversed(done.items())],
        "formats": [each for each in exports if each.needs is None],
        "code": [
            (each, write_export(context, job=job, document=document, export=each).decode())
            for each in exports
            if each.needs and not each.holds_data
        ],
        "data_files": [
            (each, done.get(each.analysis))
            for each in EXPORTS.values()
            if each.analysis and PROCEDURES[each.analysis].suits(terms)
        ],
        "methods": document.methods,
        "json_name": download_name(context, job, "fit", "json"),
    }
    return _page(request, context, terms, "export", "Export", values)


@router.get("/analyses/{name}")
def show_procedure(
    request: Request, fit_id: str, name: Name, context: CurrentContext, run: str | None = None
) -> Response:
    if (terms := _terms(context, get_fit(context, fit_id=fit_id))) is None:
        return see(f"/fits/{fit_id}")
    return _procedure_page(request, context, terms, _procedure(name, terms), run_id=run)


@router.post("/analyses/{name}")
def start_procedure(
    request: Request, fit_id: str, name: Name, entries: SentForm, context: CurrentContext
) -> Response:
    if (terms := _terms(context, get_fit(context, fit_id=fit_id))) is None:
        return see(f"/fits/{fit_id}")
    procedure = _procedure(name, terms)
    form = Form(procedure.fields(context, terms)).fill(entries)
    try:
        job = procedure.start(context, terms, form)
    except InputError as error:
        form.error = str(error)
        return _procedure_page(request, context, terms, procedure, refused=form)
    linger(context, job.id)
    return see(f"/fits/{fit_id}/analyses/{name}?run={job.id}")


def _summary_page(request: Request, context: Context, fit: FitRead) -> Response:
    if (terms := _terms(context, fit)) is None:
        dataset = get_dataset(context, dataset_id=fit.dataset_id)
        editable = may_edit(context, project_id=fit.project_id)
        return render(request, "results/fit.html", fit=fit, dataset=dataset, editable=editable)
    usual = ["build_up", "bootstrap"]
    if wider_family(FAMILIES[fit.spec.family]):
        usual.append("overdispersion")
    shortcuts = [name for name in usual if PROCEDURES[name].suits(terms)]
    runs = _newest_usable(list_runs(context, fit_id=fit.id, kinds=shortcuts))
    values = {"view": view_of(terms.result), "shortcuts": shortcuts, "runs": runs}
    values["ruled_out"] = ruled_out(terms)
    values["ratio_name"] = ratio_name(fit.spec.family)
    return _page(request, context, terms, "summary", "Summary", values)


def _procedure_page(
    request: Request,
    context: Context,
    terms: FitTerms,
    procedure: Procedure,
    *,
    run_id: str | None = None,
    refused: Form | None = None,
) -> Response:
    tab, siblings = next(each for each in tabs_for(terms).items() if procedure in each[1])
    every = list_runs(context, fit_id=terms.fit.id, kinds=[each.name for each in siblings])
    runs = [each for each in every if each.kind == procedure.name]
    run = runs[0] if runs and not refused else None
    if run_id is not None:
        found = list_runs(context, fit_id=terms.fit.id, kinds=[procedure.name], run_id=run_id)
        if not found:
            raise NotFoundError("This model has no such run. It may have been deleted.")
        run = found[0]
    # A run that ended without a result must not hide the one that has one.
    is_fruitless = run is not None and run.status in ("cancelled", "failed")
    finished = _newest_finished(runs).get(procedure.name) if is_fruitless else None
    fields = procedure.fields(context, terms)

    def changes(run: Run) -> list[tuple[str, str]]:
        return Form(fields, procedure.options_of(run)).changed()

    values = {
        "procedure": procedure,
        "guide": GUIDES.get(procedure.name),
        "siblings": siblings,
        "done": {each.kind for each in every if each.status == "succeeded"},
        "form": refused or Form(fields, procedure.options_of(run) if run else None),
        "run": run,
        "view": view_of_run(context, run) if run and run.status == "succeeded" else None,
        "finished": finished and (finished, changes(finished), view_of_run(context, finished)),
        "history": [(each, changes(each)) for each in runs],
    }
    return _page(request, context, terms, "procedure", tab, values, 422 if refused else 200)


def _page(
    request: Request,
    context: Context,
    terms: FitTerms,
    template: str,
    tab: str,
    values: dict[str, Any],
    status: int = 200,
) -> Response:
    base = f"/fits/{terms.fit.id}"
    links = {tab: f"{base}/analyses/{each[0].name}" for tab, each in tabs_for(terms).items()}
    return render(
        request,
        f"results/{template}.html",
        status=status,
        fit=terms.fit,
        dataset=terms.dataset,
        editable=may_edit(context, project_id=terms.fit.project_id),
        tabs={"Summary": base, "Plots": f"{base}/plots", **links, "Export": f"{base}/export"},
        tab=tab,
        **values,
    )


def _terms(context: Context, fit: FitRead) -> FitTerms | None:
    if fit.result is None:
        return None
    return terms_of(fit, fit.result, get_dataset(context, dataset_id=fit.dataset_id))


def _procedure(name: str, terms: FitTerms) -> Procedure:
    if name in PROCEDURES and (key := PROCEDURES[name].ruled_out_by(terms)):
        title = PROCEDURES[name].title
        raise NotFoundError(f"“{title}” is not offered for a model with {EXTENSIONS[key]}.")
    if name not in PROCEDURES or not PROCEDURES[name].suits(terms):
        raise NotFoundError(f"There is no analysis {name[:100]!r} for this model.")
    return PROCEDURES[name]


def _newest_finished(runs: Iterable[Run]) -> dict[str, Run]:
    """Return the newest run of each kind that has a result, from runs that come newest first."""
    return _newest_usable(run for run in runs if run.status == "succeeded")


def _newest_usable(runs: Iterable[Run]) -> dict[str, Run]:
    """One of each kind, from runs that come newest first. A failed one only if no other is."""
    found: dict[str, Run] = {}
    for run in runs:
        known = found.get(run.kind)
        if run.status != "cancelled" and (known is None or (known.error and not run.error)):
            found[run.kind] = run
    return found
