"""The rules of the job row, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tierfit.errors import InputError
from tierfit_worker.jobs import lifecycle
from tierfit_worker.jobs.run import Worker
from tierfit_worker.settings import Settings
from tierfit_worker.store.migrations import open_migrated
from tierfit_worker.store.tables import DEFAULT_PROJECT, Base, Job, Project


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def settings(request, tmp_path):
    url = request.getfixturevalue("create_database")() if request.param == "postgres" else None
    return Settings(data_dir=tmp_path, database_url=url, broker_url=None)


@pytest.fixture
def database(settings):
    opened = open_migrated(settings)
    yield opened
    opened.engine.dispose()


def add(database, priority=0, project=DEFAULT_PROJECT):
    with database.writing() as session:
        session.merge(Project(id=project, name=project))
        session.flush()
        session.add(job := Job(project_id=project, kind="unknown", request={}, priority=priority))
    return job.id


def claim(database, lease=60, worker="w"):
    return lifecycle.claim(database, worker=worker, lease_seconds=lease)


def row(database, job_id):
    with database.reading() as session:
        return session.get_one(Job, job_id)


def test_the_migrations_match_the_tables(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_of_a_newer_release_is_left_alone(database, settings):
    with database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer release"):
        open_migrated(settings)


def test_racing_workers_claim_each_job_once(database):
    jobs = [add(database) for _ in range(40)]

    def drain(_):
        return [job.id for job in iter(lambda: claim(database), None)]

    with ThreadPoolExecutor(6) as pool:
        claimed = [job_id for share in pool.map(drain, range(6)) for job_id in share]
    assert sorted(claimed) == sorted(jobs)


def test_jobs_go_by_priority_then_by_the_least_busy_project_then_by_age(database):
    slow, first, second = add(database, priority=5), add(database), add(database)
    other = add(database, project="other")
    assert [claim(database).id for _ in range(4)] == [first, other, second, slow]


def test_a_stalled_worker_cannot_overwrite_its_successor(database):
    job_id = add(database)
    stalled = claim(database, lease=-1)
    assert lifecycle.sweep(database) == 1
    successor = claim(database)

    assert not lifecycle.heartbeat(database, stalled, lease_seconds=60, compiling=False)
    lifecycle.succeed(database, stalled, {"by": "stalled"})
    assert row(database, job_id).status == "running"
    lifecycle.succeed(database, successor, {"by": "successor"})
    lifecycle.fail(database, stalled, "late")
    assert (row(database, job_id).result, row(database, job_id).error) == (
        {"by": "successor"},
        None,
    )


def test_a_heartbeat_keeps_the_sweep_away(database):
    job_id = add(database)
    assert lifecycle.heartbeat(database, claim(database, -1), lease_seconds=60, compiling=False)
    assert lifecycle.sweep(database) == 0
    assert row(database, job_id).status == "running"


def test_the_third_death_fails_a_job_and_shutdowns_do_not_count(database):
    job_id = add(database)
    for _ in range(4):
        claim(database)
        lifecycle.hand_back(database, worker="w")
    for status in ("queued", "queued", "failed"):
        claim(database)
        lifecycle.recover(database, worker="somebody else")
        assert row(database, job_id).status == "running"
        lifecycle.recover(database, worker="w")
        assert row(database, job_id).status == status
    assert "died 3 times" in row(database, job_id).error


def test_a_cancelled_job_is_neither_claimed_nor_finished(database):
    jobs = add(database), add(database)
    running = claim(database)
    for job_id in jobs:
        lifecycle.cancel(database, job_id)
    lifecycle.succeed(database, running, {})
    assert claim(database) is None
    assert [row(database, job_id).status for job_id in jobs] == ["cancelled"] * 2


def test_an_unforeseen_error_fails_the_job_without_a_traceback(database, settings, caplog):
    job_id = add(database)
    announced = []
    assert Worker(database, settings, lambda: None, announced.append).run_next_job()
    assert announced == [job_id]
    assert row(database, job_id).status == "failed"
    assert "fault of its own" in row(database, job_id).error
    assert job_id in caplog.text
