"""The rules of the job row, on both databases."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from servers import eventually
from tierfit.errors import InputError
from tierfit_worker.jobs import chunking, lifecycle
from tierfit_worker.jobs.kinds import KINDS
from tierfit_worker.jobs.limits import Allowance, memory_ceiling
from tierfit_worker.jobs.run import Worker
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import this_revision
from tierfit_worker.store.faults import AwayError
from tierfit_worker.store.migrations import open_migrated
from tierfit_worker.store.results import encode
from tierfit_worker.store.tables import FIRST_USER, Base, Job, Project


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def settings(request, tmp_path):
    url = request.getfixturevalue("create_database")() if request.param == "postgres" else None
    return Settings(data_dir=tmp_path, database_url=url, broker_url=None)


@pytest.fixture
def database(settings):
    opened = open_migrated(settings)
    yield opened
    opened.engine.dispose()


def add(database, priority=0, project=FIRST_USER, owner="ann"):
    with database.writing() as session:
        session.merge(Project(id=project, name=project))
        session.flush()
        job = Job(project_id=project, owner_id=owner, kind="unknown", request={}, priority=priority)
        session.add(job)
    return job.id


def claim(database, lease=60, worker="w", quota=None):
    return lifecycle.claim(database, worker=worker, lease_seconds=lease, quota=quota)


def split(database, chunks):
    """A long job whose chunks are numbered."""
    job_id = add(database, priority=2)
    parts = [chunking.Part({"number": k}, 1 / chunks) for k in range(chunks)]
    chunking.split(database, claim(database), parts)
    return job_id


def do_chunk(database, chunk, seconds_allowed=60):
    chunking.queue_next(database, chunk)
    work = chunk.request["work"]
    return chunking.finish_chunk(database, chunk, encode(work), seconds_allowed=seconds_allowed)


def count_jobs(database):
    with database.reading() as session:
        return session.scalar(text("SELECT count(*) FROM jobs"))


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
    lifecycle.succeed(database, stalled, encode({"by": "stalled"}))
    assert row(database, job_id).status == "running"
    lifecycle.succeed(database, successor, encode({"by": "successor"}))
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
    lifecycle.succeed(database, running, encode({}))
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


def test_owners_take_turns_even_on_one_worker(database):
    anns = [add(database) for _ in range(3)]
    bobs = [add(database, owner="bob") for _ in range(2)]
    order = []
    while job := claim(database):
        lifecycle.succeed(database, job, encode({}))
        order.append(job.id)
    assert order == [anns[0], bobs[0], anns[1], bobs[1], anns[2]]


def test_racing_claims_keep_to_the_quota_which_never_blocks_a_more_urgent_job(database):
    for _ in range(8):
        add(database, priority=1)
    with ThreadPoolExecutor(8) as pool:
        claimed = list(filter(None, pool.map(lambda _: claim(database, quota=2), range(8))))
    assert len(claimed) == 2
    others = {add(database), add(database, priority=1, owner="bob")}
    assert {job.id for job in iter(lambda: claim(database, quota=2), None)} == others


def test_racing_workers_run_each_chunk_once_and_queue_one_merge(database):
    job_id = split(database, 40)

    def drain(_):
        for job in iter(lambda: claim(database), None):
            if job.kind == chunking.MERGE:
                return job
            do_chunk(database, job)
        return None

    with ThreadPoolExecutor(6) as pool:
        (merge,) = filter(None, pool.map(drain, range(6)))
    finished = chunking.finished_chunks(database, row(database, job_id))
    assert sorted(each["number"] for each in finished) == list(range(40))
    chunking.finish_whole(database, merge, encode({"whole": True}))
    assert (row(database, job_id).result, count_jobs(database)) == ({"whole": True}, 1)


def test_long_jobs_take_turns(database):
    jobs = [add(database, priority=2) for _ in range(2)]
    for job in [claim(database) for _ in jobs]:
        chunking.split(database, job, [chunking.Part({}, 0.25)] * 4)
    order = []
    for _ in range(4):
        do_chunk(database, chunk := claim(database))
        order.append(chunk.parent_id)
    assert order == jobs * 2
    assert row(database, jobs[0]).progress == 0.5


def test_a_split_job_holds_no_lease_and_a_stalled_chunk_counts_once(database):
    add(database)
    job = claim(database, lease=-1)
    chunking.split(database, job, [chunking.Part({}, 0.5)] * 2)
    assert not lifecycle.heartbeat(database, job, lease_seconds=-1, compiling=False)
    stalled = claim(database, lease=-1)
    assert lifecycle.sweep(database) == 1
    do_chunk(database, claim(database))
    do_chunk(database, stalled)
    assert (row(database, job.id).status, row(database, job.id).progress) == ("running", 0.5)


@pytest.mark.parametrize("cause", ["its own", "died 3 times", "limit of 0 seconds"])
def test_a_chunks_failure_ends_the_whole_and_leaves_nothing(database, cause):
    job_id = split(database, 3)
    if cause == "its own":
        lifecycle.fail(database, claim(database), cause)
    elif cause == "died 3 times":
        for _ in range(3):
            claim(database)
            lifecycle.recover(database, worker="w")
    else:
        do_chunk(database, claim(database), seconds_allowed=0)
    assert row(database, job_id).status == "failed" and cause in row(database, job_id).error
    assert count_jobs(database) == 1


def test_memory_counts_against_the_job_that_took_it():
    allowance, taken = Allowance(Settings(job_memory_mb=30)), [b"x" * (60 << 20)]
    assert allowance.overrun(shared=True) is None
    assert allowance.overrun(shared=False) is None
    taken.append(b"y" * len(taken[0]))
    assert "memory limit of 30 MB" in allowance.overrun(shared=False)


def test_one_huge_allocation_fails_its_job_before_it_is_made(database, settings, monkeypatch):
    if sys.platform != "linux":  # elsewhere only the polled limit holds
        return
    small, granted = settings.model_copy(update={"job_memory_mb": 100}), []
    huge = 2**31 + os.cpu_count() * 2**26  # never touched, so harmless should it be granted
    monkeypatch.setitem(KINDS, "unknown", lambda *_: granted.append(np.empty(huge, np.uint8)))
    job_id = add(database)
    Worker(database, small, lambda: None, lambda _: None).run_next_job()
    assert not granted and "memory limit of 100 MB" in row(database, job_id).error
    with memory_ceiling(small):
        with memory_ceiling(settings.model_copy(update={"job_memory_mb": huge >> 20})):
            granted.append(np.empty(huge, np.uint8))
        granted.append(np.empty(90 << 20, np.uint8))  # what the inner job kept is excused
        with pytest.raises(MemoryError):
            np.empty(huge, np.uint8)
    granted.append(np.empty(huge, np.uint8))


def test_a_worker_that_tidies_up_after_its_result_is_not_ended(database):
    add(database), add(database)
    stored, cancelled = claim(database), claim(database)
    lifecycle.succeed(database, stored, encode({}))
    lifecycle.cancel(database, cancelled.id)
    attempts = {(stored.id, 1), (stored.id, 0), (cancelled.id, 1)}
    assert lifecycle.in_vain(database, attempts) == attempts - {(stored.id, 1)}


def test_a_job_that_begins_again_no_longer_reports_the_fault(database, settings, monkeypatch):
    worker, seen = Worker(database, settings, lambda: None, lambda _: None), []

    def compute(*_):
        seen.append(worker.signs.state.trouble)
        raise AwayError if len(seen) == 1 else InputError("Enough.")

    monkeypatch.setitem(KINDS, "unknown", compute)
    add(database)
    worker.run_next_job()
    assert seen == [None, None]


def test_a_worker_that_cannot_take_a_job_shows_why_until_it_can(database, settings):
    def set_revision(revision):
        with database.writing(migrating=True) as session:
            session.execute(text("UPDATE alembic_version SET version_num = :it"), {"it": revision})

    worker = Worker(database, settings, lambda: None, lambda _: None)
    set_revision("9999")
    with ThreadPoolExecutor() as pool:
        looking = pool.submit(worker.run_next_job)
        try:
            assert "Another release" in eventually(lambda: worker.signs.state.trouble, seconds=10)
        finally:
            set_revision(this_revision())
    assert (looking.result(), worker.signs.state.trouble) == (False, None)
