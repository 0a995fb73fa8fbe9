"""Workers that are frozen, stopped, spawned, cut off from Redis or deaf to a cancel."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
import redis
from sqlalchemy import text

import servers
from servers import ENDLESS_FIT, celery_service, eventually, local_service
from tierfit_worker.jobs.signs import Signs, read_signs
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from troubles import freeze_a_writing_worker, frozen, has_ended

QUICK = {"formula": "score ~ ses + (1 | school)"}
needs_celery = pytest.mark.needs("postgres", "redis-server")


def settings_of(service):
    return Settings(**{"database_url": None} | service.settings)


def deaths(service):
    database = Database(settings_of(service))
    with database.reading() as session:
        count = session.scalar(text("SELECT sum(deaths) FROM jobs"))
    database.engine.dispose()
    return count


def running(service, dataset, spec=ENDLESS_FIT):
    fit = service.fit(dataset, spec, wait=0)
    return eventually(lambda: (job := service.read(fit))["status"] == "running" and job)


def cancel(service, job):
    assert service.api.post(f"/jobs/{job['id']}/cancel").json()["status"] == "cancelled"


def test_a_worker_frozen_in_a_transaction_is_replaced(start_service, example_file):
    with start_service(workers=2, lease_seconds=3) as service, ThreadPoolExecutor() as pool:
        dataset = service.upload(example_file.read_bytes())
        fits = [running(service, dataset) for _ in range(2)]
        worker = freeze_a_writing_worker(service, settings_of(service))
        list(pool.map(lambda fit: cancel(service, fit), fits))
        eventually(lambda: has_ended(worker))
        assert service.fit(dataset, QUICK)["status"] == "succeeded"
        assert deaths(service) <= 1  # the other worker could not renew its lease, but kept its job
        eventually(lambda: len(service.worker_processes()) == 2 and not service.trouble())


def test_a_job_that_does_not_stop_loses_its_process(start_service, example_file):
    with start_service(workers=1) as service:
        dataset = service.upload(example_file.read_bytes())
        fit = running(service, dataset)
        (worker,) = service.worker_processes()
        store = Database(settings_of(service))
        with store.engine.connect() as connection:
            first = connection.scalar(lease := text("SELECT lease_until FROM jobs"))
            eventually(lambda: connection.rollback() or connection.scalar(lease) != first)
        with ExitStack() as stack:
            with store.writing():  # so that it is not frozen with SQLite's lock
                stack.enter_context(frozen([worker]))  # as deaf as a long call into compiled code
            store.engine.dispose()
            cancel(service, fit)
            eventually(lambda: has_ended(worker), seconds=20)  # before it could count as frozen
        assert service.fit(dataset, QUICK)["status"] == "succeeded"
        assert deaths(service) == 0


def test_health_fails_while_no_worker_can_work(tmp_path, compiled_core):
    with local_service(tmp_path, workers=1, lease_seconds=3) as service:
        assert service.command("check").returncode == 0
        with frozen([psutil.Process(service.server.pid)]):
            assert "No worker" in eventually(lambda: service.command("check").stderr)
        eventually(lambda: not service.trouble())
        with frozen(service.worker_processes()):
            assert "No worker" in eventually(service.trouble)
            eventually(lambda: not service.trouble())  # it was replaced
    assert "No worker" in service.command("check").stderr


@needs_celery
def test_a_stopped_worker_hands_its_job_back_at_once(create_database, example_file, compiled_core):
    with celery_service(create_database(), workers=1) as service:
        fit = running(service, service.upload(example_file.read_bytes()))
        (process,) = service.worker_processes()
        service.worker.terminate()
        assert service.worker.wait(20) == 0
        assert (service.read(fit)["status"], deaths(service)) == ("queued", 0)
        assert "No worker" in service.trouble() and "No worker" in service.command("check").stderr
        eventually(lambda: has_ended(process))


@needs_celery
def test_busy_workers_take_messages_again_after_redis_restarts(
    create_database, example_file, compiled_core
):
    with celery_service(create_database(), workers=2) as service:
        dataset = service.upload(example_file.read_bytes())
        busy = [running(service, dataset) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            restarting = pool.submit(service.replace_redis, after_seconds=4)
            assert "Redis" in eventually(service.trouble)
            for fit in busy:
                cancel(service, fit)
            restarting.result()
        fits = [service.fit(dataset, QUICK, wait=0) for _ in range(6)]
        assert [service.read(fit, wait=60)["status"] for fit in fits] == ["succeeded"] * 6
        with redis.Redis.from_url(service.broker.url) as broker:
            eventually(lambda: broker.llen("tierfit") == 0)
        assert service.trouble() is None


@needs_celery
def test_spawned_processes_take_messages(create_database, example_file, compiled_core):
    as_on_macos = (
        "import billiard; billiard.set_start_method('spawn'); "
        "from tierfit_backend.cli import main; main()"
    )
    with celery_service(create_database(), workers=1) as service:
        service.worker.terminate()
        service.worker.wait(20)
        command, env = [sys.executable, "-c", as_on_macos, "worker"], service.settings
        with servers.running(command, "running jobs", env=servers.environment(**env)) as worker:
            fit = service.fit(service.upload(example_file.read_bytes()), QUICK)
            assert fit["status"] == "succeeded"
            with redis.Redis.from_url(service.broker.url) as broker:
                eventually(lambda: broker.llen("tierfit") == 0)
            children = psutil.Process(worker.pid).children()
            assert any("billiard.spawn" in " ".join(child.cmdline()) for child in children)
            assert service.fit({"id": fit["dataset_id"]}, QUICK)["status"] == "succeeded"
            assert "ERROR" not in worker.output(), worker.output()


def test_a_stop_of_the_server_and_its_workers_together_counts_no_death(
    tmp_path, example_file, compiled_core
):
    with local_service(tmp_path, workers=1) as service:
        running(service, service.upload(example_file.read_bytes()))
        # As systemd stops a service, while a request keeps the server a little longer.
        with service.unfinished_upload():
            for process in [service.server, *service.worker_processes()]:
                process.terminate()
            time.sleep(1)
        service.server.wait(20)
        assert deaths(service) == 0


def test_a_worker_still_shows_signs_after_temporary_files_are_cleared(tmp_path):
    signs = Signs(folder := tmp_path / "signs")
    eventually(lambda: read_signs(folder))
    folder.rename(tmp_path / "cleared")
    assert eventually(lambda: read_signs(folder), seconds=10)[os.getpid()].name == signs.state.name
