import hashlib
import os
from pathlib import PureWindowsPath
from typing import BinaryIO

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from tierfit.tables.profile import profile_columns
from tierfit.tables.read import Reading, ReadOptions, read_table
from tierfit.tables.stored import to_stored
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.intake import admitted
from tierfit_backend.datasets.schemas import DatasetSummary, DatasetUpload
from tierfit_backend.idempotency import create_once
from tierfit_backend.quotas import require_room
from tierfit_worker.store.deletion import erase_dataset, finish_erasing
from tierfit_worker.store.files import save_dataset
from tierfit_worker.store.tables import Dataset, new_id

_NOT_DELETED: ColumnElement[bool] = ~Dataset.is_deleted  # made once, so that its query is kept


def upload_dataset(context: Context, *, upload: DatasetUpload) -> Dataset:
    # A Windows path splits at both kinds of slash.
    name = "".join(filter(str.isprintable, PureWindowsPath(upload.file.filename or "").name))
    return create_dataset(
        context,
        name=name[-200:] or "data.csv",
        file=upload.file.file,
        options=upload.read_options(),
        project_id=upload.project_id,
    )


def create_dataset(
    context: Context,
    *,
    name: str,
    file: BinaryIO,
    options: ReadOptions,
    project_id: str | None = None,
) -> Dataset:
    with context.database.reading() as session:
        project = context.caller.project(session, project_id)
        if context.retry is None:  # a repeated upload needs no room
            require_room(context, session, project.id, file.seek(0, os.SEEK_END))
    dataset = Dataset(
        project_id=project.id,
        name=name,
        read_options=options.model_dump(mode="json", exclude_defaults=True),
    )
    with admitted(file) as content:
        reading = read_table(content, name=name, options=options, compact=True)
        return store_dataset(context, dataset, reading, original=content)


def store_dataset(
    context: Context, dataset: Dataset, reading: Reading, *, original: bytes | None = None
) -> Dataset:
    """Complete a new row from its table, and save both. A derived table has no `original`."""
    dataset.id = new_id()
    dataset.columns = [column.model_dump(mode="json") for column in profile_columns(reading.table)]
    dataset.n_rows = len(reading.table)
    dataset.notes = [note.model_dump(mode="json") for note in reading.notes]
    files = {"table": to_stored(reading.table)}
    if original is not None:
        files["original"] = original
    dataset.file_hash = hashlib.sha256(original or files["table"]).hexdigest()
    dataset.stored_bytes = sum(map(len, files.values()))
    with context.database.writing() as session:
        sent = (dataset.project_id, dataset.name, dataset.file_hash, dataset.read_options)
        if earlier := create_once(context, session, dataset.id, *sent):
            return find_dataset(context, session, earlier)
        context.caller.project(session, dataset.project_id)  # reading may have taken a while
        require_room(context, session, dataset.project_id, dataset.stored_bytes)
        save_dataset(context.database, session, dataset, files)
    return dataset


def find_dataset(
    context: Context, session: Session, dataset_id: str, *, keep: bool = False
) -> Dataset:
    return context.caller.find(
        session, Dataset, dataset_id, _NOT_DELETED, noun="data set", keep=keep
    )


def get_dataset(context: Context, *, dataset_id: str) -> Dataset:
    with context.database.reading() as session:
        return find_dataset(context, session, dataset_id)


def may_edit(context: Context, *, project_id: str) -> bool:
    """Whether a page should offer the controls that change things."""
    with context.database.reading() as session:
        return context.caller.may_edit(session, project_id)


def list_datasets(
    context: Context, *, window: Window, project_id: str | None = None
) -> Page[DatasetSummary]:
    with context.database.reading() as session:
        filters = [_NOT_DELETED]
        if project_id is not None:
            filters.append(Dataset.project_id == context.caller.project(session, project_id).id)
        return context.caller.page(session, Dataset, *filters, window=window, schema=DatasetSummary)


def delete_dataset(context: Context, *, dataset_id: str) -> None:
    """Delete a data set with its bytes and every job computed from it."""
    with context.database.writing() as session:
        erased = erase_dataset(session, find_dataset(context, session, dataset_id).id)
    for job_id in erased:
        context.waiters.announce(job_id)
    finish_erasing(context.database)
