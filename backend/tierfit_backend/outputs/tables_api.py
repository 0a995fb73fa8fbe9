"""A result's tables as numbers, for pandas, R and spreadsheets."""

from fastapi import APIRouter, Response

from tierfit.frames import file_frame_of, tables_of
from tierfit_backend.jobs.service import get_whole_job
from tierfit_backend.outputs import service
from tierfit_backend.outputs.names import tidy_table_name
from tierfit_backend.outputs.schemas import TableContent, TableRead
from tierfit_backend.outputs.table_files import TABLE_FORMATS, FormatName
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.downloads import attachment

router = APIRouter(prefix="/jobs/{job_id}", tags=["plots and exports"])

_FILES: dict[str, object] = {
    format.media_type.partition(";")[0]: {} for format in TABLE_FORMATS.values()
}


@router.get("/tables")
def list_tables(job_id: str, context: CurrentContext) -> list[TableRead]:
    """The tidy tables of a job that has succeeded, with the main one first."""
    result = service.result_of(get_whole_job(context, job_id=job_id))
    return [TableRead.model_validate(table) for table in tables_of(result)]


@router.get("/tables/{name}", response_model=TableContent, responses={200: {"content": _FILES}})
def read_result_table(
    job_id: str, name: str, context: CurrentContext, format: FormatName = "csv"
) -> Response:
    """One table with every digit. In CSV, text that a spreadsheet would run gets an apostrophe."""
    job = get_whole_job(context, job_id=job_id)
    frame = file_frame_of(service.result_of(job), name)
    file_name = tidy_table_name(context, job, name, format)
    del job  # its result takes several times the table's memory
    media_type, write = TABLE_FORMATS[format]
    return attachment(write(name, frame), media_type, file_name)
