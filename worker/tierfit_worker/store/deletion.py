"""Deleting a row with every job computed from it. A foreign key would remove only the link.

Each row is locked before its dependants are sought, so that none can be added unseen.
"""

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from tierfit_worker.store.tables import Dataset, Input, Job

_IDS_A_STATEMENT = 500  # databases limit the parameters of one


def erase_dataset(session: Session, dataset_id: str) -> list[str]:
    """Returns the ids of the jobs that went with it."""
    session.execute(select(Dataset.id).where(Dataset.id == dataset_id).with_for_update())
    readers = select(Input.job_id).where(Input.dataset_id == dataset_id)
    erased = erase_jobs(session, (Job.dataset_id == dataset_id) | Job.id.in_(readers))
    session.execute(delete(Dataset).where(Dataset.id == dataset_id))
    return erased


def erase_jobs(session: Session, which: ColumnElement[bool]) -> list[str]:
    """Returns their ids, and those of their dependants."""
    found = session.scalars(select(Job.id).where(which).order_by(Job.id).with_for_update()).all()
    erased = list(found)
    for start in range(0, len(found), _IDS_A_STATEMENT):
        ids = found[start : start + _IDS_A_STATEMENT]
        dependants = select(Input.job_id).where(Input.source_job_id.in_(ids))
        erased += erase_jobs(session, Job.id.in_(dependants))
        session.connection().execute(delete(Job).where(Job.parent_id.in_(ids)))
        session.connection().execute(delete(Job).where(Job.id.in_(ids)))
    return erased
