"""Each server or `tierfit worker` records here, every few seconds, that its workers can work."""

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Pulse

NO_WORKER = "No worker is able to take jobs, so they wait until one runs again."


def record_pulse(database: Database, name: str, seconds: float, trouble: str | None) -> None:
    """Record that these workers are alive for so many `seconds`, and drop expired pulses."""
    with database.writing() as session:
        replaced = select(Pulse.name).where(
            (Pulse.name == name) | (Pulse.alive_until < database.clock)
        )
        session.execute(
            delete(Pulse).where(Pulse.name.in_(replaced.with_for_update(skip_locked=True)))
        )
        alive_until = database.clock + seconds
        session.execute(insert(Pulse).values(name=name, alive_until=alive_until, trouble=trouble))


def end_pulse(database: Database, name: str) -> None:
    """Record that these workers have been stopped."""
    with database.writing() as session:
        session.execute(delete(Pulse).where(Pulse.name == name))


def workers_trouble(database: Database, session: Session) -> str | None:
    """Return why the workers cannot finish a job, or None if they can."""
    alive = session.scalars(select(Pulse.trouble).where(Pulse.alive_until > database.clock)).all()
    return next(filter(None, alive), None) if alive else NO_WORKER
