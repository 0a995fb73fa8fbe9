import hashlib
import os
from io import BytesIO
from pathlib import PureWindowsPath
from typing import Any, BinaryIO

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Text, cast, func, select
from sqlalchemy.orm import Session, defer

from tierfit.errors import InputError
from tierfit.model.spec import describe_faults
from tierfit.tables.formats.json_rows import parse_json
from tierfit.tables.profile import profile_columns
from tierfit.tables.read import Reading, ReadOptions, read_table
from tierfit.tables.stored import to_stored
from tierfit.wording import printable
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.intake import admitted
from tierfit_backend.datasets.schemas import (
    DatasetListed,
    DatasetRows,
    DatasetSummary,
    DatasetUpload,
)
from tierfit_backend.idempotency import create_once
from tierfit_backend.quotas import require_room
from tierfit_worker.store.files import save_dataset
from tierfit_worker.store.tables import Dataset, Member, Project, User, new_id

# These are made once, so that their queries are kept.
_NOT_DELETED: ColumnElement[bool] = ~Dataset.is_deleted
_IS_CURRENT: ColumnElement[bool] = Dataset.is_current.expression
# Postgres cannot compare JSON, so these go by its text.
_IS_PLAIN_UPLOAD: ColumnElement[bool] = (cast(Dataset.read_options, Text) == "{}") & (
    func.coalesce(cast(Dataset.derivation, Text), "null") == "null"
)
_SUMMARY_ONLY = (defer(Dataset.columns), defer(Dataset.notes), defer(Dataset.derivation))
_PROJECTS_AND_OWNERS = (
    select(Project.id, Project.name, User.name)
    .select_from(Project)
    .join(Member)
    .join(User)
    .where(Member.role == "owner")
)


def upload_dataset(context: Context, *, upload: DatasetUpload) -> Dataset:
    # A Windows path splits at both kinds of slash.
    name = _printable_only(PureWindowsPath(upload.file.filename or "").name)
    return create_dataset(
        context,
        name=name[-200:] or "data.csv",
        file=upload.file.file,
        options=upload.read_options(),
        project_id=upload.project_id,
    )


def upload_rows(context: Context, *, body: bytes) -> Dataset:
    """Store the table in a JSON body. The body is its file, and can be read again like any."""
    with admitted(BytesIO(body)) as content:
        name, project_id = _name_and_project(content)
    return create_dataset(
        context, name=name, file=BytesIO(body), options=ReadOptions(), project_id=project_id
    )


def _name_and_project(body: bytes) -> tuple[str, str | None]:
    document = parse_json(body)
    if not isinstance(document, dict):
        raise InputError('The body must be an object, such as {"rows": [{"x": 1}, {"x": 2}]}.')
    try:
        given = DatasetRows.model_validate(document)
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None
    return _printable_only(given.name).strip() or "data.json", given.project_id


def _printable_only(name: str) -> str:
    return "".join(filter(str.isprintable, name))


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
        project_id=project.id, name=name, file_name=name, read_options=stored_options(options)
    )
    with admitted(file) as content:
        reading = read_table(content, name=name, options=options, compact=True)
        return store_dataset(context, dataset, reading, original=content)


def stored_options(options: ReadOptions) -> dict[str, Any]:
    """Return the options that were set, as a row holds them."""
    return options.model_dump(mode="json", exclude_defaults=True)


def fill_dataset(
    dataset: Dataset, reading: Reading, original: bytes | None = None
) -> dict[str, bytes]:
    """Complete a new row from its table, and return its files. A derived one has no `original`."""
    dataset.id = new_id()
    dataset.columns = [column.model_dump(mode="json") for column in profile_columns(reading.table)]
    dataset.n_rows = len(reading.table)
    dataset.notes = [note.model_dump(mode="json") for note in reading.notes]
    files = {"table": to_stored(reading.table)}
    if original is not None:
        files["original"] = original
    dataset.file_hash = hashlib.sha256(original or files["table"]).hexdigest()
    dataset.stored_bytes = sum(map(len, files.values()))
    return files


def store_dataset(
    context: Context, dataset: Dataset, reading: Reading, *, original: bytes | None = None
) -> Dataset:
    """Save a new row and its table, as the first version of a data set."""
    files = fill_dataset(dataset, reading, original)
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


def current_id_of(context: Context, version: Dataset | DatasetSummary) -> str:
    """Return the id of the current version in this version's history."""
    if version.is_current:
        return version.id
    query = select(Dataset.id).where(Dataset.history_id == version.history_id, _NOT_DELETED)
    with context.database.reading() as session:
        return session.scalar(query.where(Dataset.is_current)) or version.id


def list_datasets(
    context: Context,
    *,
    window: Window,
    project_id: str | None = None,
    search: str = "",
    sha256: str | None = None,
    all_versions: bool = False,
) -> Page[DatasetListed]:
    """List the current version of each data set that the caller may read, newest first."""
    with context.database.reading() as session:
        filters = [_NOT_DELETED] if all_versions else [_NOT_DELETED, _IS_CURRENT]
        if project_id is not None:
            filters.append(Dataset.project_id == context.caller.project(session, project_id).id)
        if sha256 is not None:
            filters += [Dataset.file_hash == sha256.lower(), _IS_PLAIN_UPLOAD]
        filters += [_mentions(word) for word in printable(search).split()]
        page = context.caller.page(
            session, Dataset, *filters, window=window, schema=DatasetSummary, options=_SUMMARY_ONLY
        )
        items = _with_projects(context, session, page.items)
    return Page[DatasetListed](items=items, **page.model_dump(exclude={"items"}))


def _mentions(word: str) -> ColumnElement[bool]:
    named = Project.name.icontains(word, autoescape=True) | User.name.icontains(
        word, autoescape=True
    )
    projects = _PROJECTS_AND_OWNERS.with_only_columns(Project.id).where(named)
    return Dataset.name.icontains(word, autoescape=True) | Dataset.project_id.in_(projects)


def _with_projects(
    context: Context, session: Session, datasets: list[DatasetSummary]
) -> list[DatasetListed]:
    owned = _PROJECTS_AND_OWNERS.where(Project.id.in_({row.project_id for row in datasets}))
    projects = {
        project_id: {
            "project_name": name,
            "owner": owner,
            "may_edit": context.caller.may_edit(session, project_id),
        }
        for project_id, name, owner in session.execute(owned).all()
    }
    versions = select(Dataset.history_id, func.count()).where(
        Dataset.history_id.in_({row.history_id for row in datasets}), _NOT_DELETED
    )
    counts = dict(session.execute(versions.group_by(Dataset.history_id)).all())
    return [
        DatasetListed(**dict(row), **projects[row.project_id], n_versions=counts[row.history_id])
        for row in datasets
        if row.project_id in projects and row.history_id in counts  # unless just deleted
    ]
