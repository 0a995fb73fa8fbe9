"""The pages under “Prepare”, one for each tool."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError

from tierfit.errors import InputError
from tierfit.tables.read import Reading
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.datasets import service
from tierfit_backend.datasets.column_editor import editor_for_page
from tierfit_backend.datasets.derived import apply_steps, store_derived
from tierfit_backend.datasets.origin import dataset_if_any
from tierfit_backend.datasets.pages import dataset_page
from tierfit_backend.datasets.preparation_forms import TOOLS, Tool, name_after
from tierfit_backend.datasets.schemas import DatasetRead, DerivedCreate
from tierfit_backend.datasets.settling_codes import Steps, apply_settling_codes
from tierfit_backend.datasets.submission import Fields, Submission
from tierfit_backend.datasets.wave_grid import grid_for_page
from tierfit_backend.errors import NotFoundError
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.templates import see
from tierfit_backend.web.wording import label_of, plain_fault
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Dataset

router = APIRouter(prefix="/datasets/{dataset_id}/prepare")

_MOST_FIELDS = 20_000


async def _posted(request: Request) -> Fields:
    return await request.form(max_files=0, max_fields=_MOST_FIELDS)


@router.get("")
def show_tools(request: Request, dataset_id: str, context: CurrentContext) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    return dataset_page(request, context, row, "datasets/tools.html", tools=TOOLS)


@router.get("/{op}")
def show_tool(request: Request, dataset_id: str, op: str, context: CurrentContext) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    return _tool_page(request, context, row, op, _submission(context, row, request.query_params))


@router.post("/{op}")
def use_tool(
    request: Request,
    dataset_id: str,
    op: str,
    fields: Annotated[Any, Depends(_posted)],
    context: CurrentContext,
) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    sent = _submission(context, row, fields)

    def apply(steps: Steps) -> Reading:
        return apply_steps(context, row, DerivedCreate.model_validate({"steps": steps}).steps)

    try:
        step = {"op": op, **_tool(op).read(sent)}
        if (made := apply_settling_codes(sent, step, apply)) is None:
            return _tool_page(request, context, row, op, sent)
        steps, reading = made
        name = sent.text("dataset_name") or name_after(row.name, step)
        wanted = DerivedCreate.model_validate({"steps": steps, "name": name})
        return see(_way_back(store_derived(context, row, wanted, reading), sent))
    except ValidationError as error:
        return _tool_page(request, context, row, op, sent, _in_words(error))
    except InputError as error:
        return _tool_page(request, context, row, op, sent, str(error))


def _way_back(row: Dataset, sent: Submission) -> str:
    """A data set's page, or its builder for a user who came from there with a model."""
    draft = sent.text("draft")
    return f"/datasets/{row.id}" + (f"/model?{urlencode({'draft': draft})}" if draft else "")


def _tool(op: str) -> Tool:
    if op not in TOOLS:
        raise NotFoundError("Nothing is at this address.")
    return TOOLS[op]


def _submission(context: Context, row: Dataset, fields: Fields) -> Submission:
    columns = {column.name: column for column in DatasetRead.model_validate(row).columns}
    return Submission(fields, columns, cache(lambda: load_table(context.database, row)))


def _in_words(error: ValidationError) -> str:
    sentences = []
    for fault in error.errors():
        # Within a request, a location starts with "steps", the step's place and its kind.
        keys = fault["loc"][3:4] if fault["loc"][:1] == ("steps",) else fault["loc"][:1]
        sentences.append("".join(f"{label_of(str(key))}: " for key in keys) + plain_fault(fault))
    return " ".join(sentences)


def _join_values(context: Context, row: Dataset, sent: Submission) -> dict[str, Any]:
    """The data sets that can be joined, and the chosen one with the id that both seem to share."""
    listed = service.list_datasets(context, window=Window(limit=200), project_id=row.project_id)
    chosen = dataset_if_any(context, sent.text("table") or "")
    other = DatasetRead.model_validate(chosen) if chosen else None
    shared = [column for column in other.columns if column.name in sent.columns] if other else []
    # A group's id has many values there and few here, unlike a column that both call `name`.
    shared.sort(key=lambda column: (-column.n_distinct, sent.columns[column.name].n_distinct))
    return {
        "others": [dataset for dataset in listed.items if dataset.id != row.id],
        "other": other,
        "likely_id": shared[0].name if shared else None,
    }


# What a tool's template needs beyond the data set and the form.
_FURTHER_VALUES: dict[str, Callable[[Context, Dataset, Submission], dict[str, Any]]] = {
    "edit": lambda context, row, sent: editor_for_page(sent),
    "wide_to_long": lambda context, row, sent: grid_for_page(sent.fields, list(sent.columns)),
    "join": _join_values,
}


def _tool_page(
    request: Request,
    context: Context,
    row: Dataset,
    op: str,
    sent: Submission,
    error: str | None = None,
) -> Response:
    return dataset_page(
        request,
        context,
        row,
        f"datasets/tools/{op}.html",
        op=op,
        tool=_tool(op),
        fields=sent.fields,
        draft=sent.text("draft"),
        way_back=_way_back(row, sent),
        questions=sent.questions,
        column=sent.columns.get(sent.fields.get("column", "")),
        error=error,
        **(_FURTHER_VALUES[op](context, row, sent) if op in _FURTHER_VALUES else {}),
    )
