"""What happens to a job when it is cancelled, or when processes and messages are lost."""

import signal

import pytest
import redis

from servers import ENDLESS_FIT, celery_service, eventually, local_service
from troubles import has_ended

QUICK = {"formula": "score ~ ses + (1 | school)"}
needs_celery = pytest.mark.needs("postgres", "redis-server")


@pytest.fixture(scope="module")
def lone(start_service):
    """A service with one worker process, so that a quick fit shows that the worker is free."""
    with start_service(workers=1, lease_seconds=3) as service:
        yield service


def start(service, example_file, spec=ENDLESS_FIT):
    dataset = service.upload(example_file.read_bytes())
    fit = service.fit(dataset, spec, wait=0)
    eventually(lambda: service.read(fit)["status"] == "running")
    return dataset, fit


def kill_worker_and_see_restart(service, fit):
    started = service.read(fit)["started_at"]
    (worker,) = service.worker_processes()
    worker.kill()

    def moved_on():
        now = service.read(fit)
        return now["status"] == "failed" or now["started_at"] not in (None, started)

    eventually(moved_on)


def test_cancelling_frees_the_worker(lone, example_file):
    dataset, fit = start(lone, example_file)
    waiting = lone.fit(dataset, QUICK, wait=0.3)
    assert waiting["status"] == "queued"
    assert lone.api.post(f"/jobs/{fit['id']}/cancel").json()["status"] == "cancelled"
    assert lone.read(waiting, wait=30)["status"] == "succeeded"
    assert (lone.read(fit)["status"], lone.read(fit)["result"]) == ("cancelled", None)


def test_deleting_the_data_set_frees_the_worker(lone, example_file):
    dataset, _ = start(lone, example_file)
    assert lone.api.delete(f"/datasets/{dataset['id']}").status_code == 204
    assert lone.fit(lone.upload(example_file.read_bytes()), QUICK, wait=30)["status"] == "succeeded"


def test_a_job_survives_two_killed_workers_and_fails_with_the_third(lone, example_file):
    dataset, fit = start(lone, example_file)
    for status in ("running", "running", "failed"):
        kill_worker_and_see_restart(lone, fit)
        assert lone.read(fit)["status"] == status
    assert "died 3 times" in lone.read(fit)["error"]
    assert lone.fit(dataset, QUICK, wait=60)["status"] == "succeeded"


def test_a_job_past_the_time_limit_fails_with_the_reason(start_service, example_file):
    with start_service(workers=1, job_seconds=1) as service:
        _, fit = start(service, example_file)
        assert "time limit of 1 seconds" in service.read(fit, wait=30)["error"]


def test_a_job_past_the_memory_limit_fails_with_the_reason(start_service):
    large = {"generator": {"kind": "bassiri", "groups": 2000, "size": 1000}, "replicates": 20}
    with start_service(workers=1, job_memory_mb=20) as service:
        assert "memory limit of 20 MB" in service.queue("/studies", large, wait=120)["error"]


def test_workers_end_with_a_killed_parent(start_service, example_file):
    with start_service(workers=2) as service:
        start(service, example_file)
        workers = eventually(lambda: len(found := service.worker_processes()) == 2 and found)
        getattr(service, "worker", service.server).kill()
        eventually(lambda: all(map(has_ended, workers)), seconds=10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_jobs_go_on_after_a_restart(tmp_path, example_file, compiled_core, stop):
    with local_service(tmp_path, workers=1, lease_seconds=3) as service:
        dataset, endless = start(service, example_file)
        waiting = service.fit(dataset, QUICK, wait=0)
        started = service.read(endless)["started_at"]
        service.server.send_signal(stop)
        service.server.wait(15)
        assert "Traceback" not in service.server.output()
    with local_service(tmp_path, workers=2) as service:
        assert service.read(waiting, wait=60)["status"] == "succeeded"
        eventually(lambda: service.read(endless)["started_at"] not in (None, started))


@needs_celery
def test_a_flushed_broker_loses_no_job(create_database, example_file, compiled_core):
    with celery_service(create_database(), workers=1) as service:
        service.worker.terminate()
        service.worker.wait(30)
        dataset = service.upload(example_file.read_bytes())
        fits = [service.fit(dataset, QUICK, wait=0) for _ in range(3)]
        with redis.Redis.from_url(service.broker.url) as broker:
            eventually(lambda: broker.llen("tierfit") >= 3)
            broker.flushall()
        service.start_worker()
        assert [service.read(fit, wait=60)["status"] for fit in fits] == ["succeeded"] * 3

        service.broker.terminate()
        service.broker.wait(30)
        assert service.api.get("/health").status_code == 503
        assert service.fit(dataset, QUICK, wait=60)["status"] == "succeeded"
