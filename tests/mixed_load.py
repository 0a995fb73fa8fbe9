"""A mixed load of jobs on a throwaway lab server, whose processes and disk are harmed meanwhile.

Triggers record each change of a job's status, so "ended once" is the database's own account.
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import NamedTuple

import httpx
import psutil
import redis
from sqlalchemy import text

import lab
import servers
import tierfit
import troubles
from tierfit.tables.read import read_table
from tierfit_backend.datasets.example import example_csv
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database

SPECS = (
    {"formula": "score ~ ses + (1 | school)"},
    {"formula": "score ~ ses + sex + (1 | school)"},
    {"formula": "passed ~ ses + (1 | school)", "family": "binomial"},
)
KINDS = ("study", "fit", "analysis", "bootstrap", "fit", "comparison", "fit")
_SETTINGS = {"workers": 2, "lease_seconds": 3, "threads": 1, "login": True}
_NOTE = "INSERT INTO changes VALUES (new.id, new.status);"
_ON_CHANGE = "CREATE TRIGGER note AFTER UPDATE OF status ON jobs FOR EACH ROW"
_TRIGGERS = {
    "sqlite": [f"{_ON_CHANGE} WHEN old.status != 'held' BEGIN {_NOTE} END"],
    "postgresql": [
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN {_NOTE} RETURN NULL; END $$",
        f"{_ON_CHANGE} WHEN (old.status != 'held') EXECUTE FUNCTION note()",
    ],
}


class Outcome(NamedTuple):
    """`interrupted` counts the times that a job or a chunk lost its worker."""

    faults: Counter
    interrupted: int
    problems: list[str]


def _kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _common_faults(service, settings, disk):
    """Each takes the run's random numbers, from which some draw how long they last."""

    def restart_server(_):
        service.server.kill()
        service.server.wait()
        service.start_server()

    def fill_disk(chance):
        with troubles.filled(disk):
            time.sleep(chance.uniform(1, 6))

    def freeze(_):
        """It is never thawed, so tierfit has to replace it."""
        # The batch may end at any moment, and a worker must be busy to be caught writing.
        filler = _insist(service, "POST", "/studies", json=_study(0) | {"replicates": 10_000})
        frozen = troubles.freeze_a_writing_worker(service, settings)
        _insist(service, "DELETE", f"/studies/{filler['id']}")
        servers.eventually(lambda: troubles.has_ended(frozen))

    return {
        "kill the worker processes": lambda _: _kill(service.worker_processes()),
        "kill and restart the API": restart_server,
        "fill the disk": fill_disk,
        "freeze a worker inside a transaction": freeze,
    }


@contextmanager
def default_runner():
    """Yields a service, the settings of its database, and what can be done to it."""
    with troubles.small_disk(300) as disk, servers.local_service(disk, **_SETTINGS) as service:
        settings = Settings(data_dir=disk, database_url=None)
        yield service, settings, _common_faults(service, settings, disk)


@contextmanager
def celery_runner():
    with ExitStack() as stack:
        disk = stack.enter_context(troubles.small_disk(600))
        postgres = stack.enter_context(servers.postgres(disk))
        settings = Settings(database_url=postgres())
        service = stack.enter_context(servers.celery_service(settings.database_url, **_SETTINGS))

        def replace_worker(_):
            _kill([*service.worker_processes(), service.worker])
            service.worker = service.start_worker()

        def flush_redis(_):
            with redis.Redis.from_url(service.broker.url) as broker:
                broker.flushall()

        faults = _common_faults(service, settings, disk) | {
            "flush Redis": flush_redis,
            "restart Redis": lambda chance: service.replace_redis(
                after_seconds=chance.uniform(0, 5)
            ),
            "abort and restart Postgres": lambda _: postgres.restart(),
            "kill and restart `tierfit worker`": replace_worker,
        }
        yield service, settings, faults


def run(service, settings, faults, *, jobs, rounds, seed=0):
    """Each fault strikes `rounds` times, while one batch of jobs runs and the next is sent.

    The seed gives their order, their moments and their lengths.
    """
    chance, database = random.Random(seed), Database(settings)
    with database.writing() as session:
        session.execute(text("CREATE TABLE changes (job_id text, status text)"))
        for statement in _TRIGGERS[database.engine.dialect.name]:
            session.execute(text(statement))
    service.headers["authorization"] = f"Bearer {lab.new_token(lab.first_admin(service))}"
    service.api.headers.update(service.headers)
    dataset = service.upload(example_csv())
    fits = [service.fit(dataset, spec)["id"] for spec in SPECS]
    struck = chance.sample([*faults] * rounds, rounds * len(faults))
    bounds = [jobs * k // (len(struck) + 1) for k in range(len(struck) + 2)]
    ids = []

    def send(batch):
        for number in range(bounds[batch], bounds[batch + 1]):
            path, body = _request(number, dataset["id"], fits)
            key = {"Idempotency-Key": str(number)}
            ids.append(_insist(service, "POST", path, json=body, headers=key)["id"])

    def await_ends(awaited):
        return [_insist(service, "GET", f"/jobs/{each}?wait=180") for each in awaited]

    with ThreadPoolExecutor(1) as pool:
        send(0)
        for batch, fault in enumerate(struck, start=1):
            sending = pool.submit(send, batch)
            servers.eventually(lambda sent=sending: _is_busy(database) or sent.done())
            time.sleep(chance.uniform(0, 0.5))
            faults[fault](chance)
            sending.result()
            # The third loss of its worker rightly fails a job, so none meets more than two faults.
            await_ends(ids[: bounds[batch]])
    ended = await_ends(ids)

    with database.reading() as session:
        changes = Counter(map(tuple, session.execute(text("SELECT * FROM changes"))))
        stored = set(session.scalars(text("SELECT id FROM jobs")))
    database.engine.dispose()
    problems = [f"job {each} was never accepted" for each in stored - {*ids, *fits}]
    with suppress(AssertionError):
        servers.eventually(lambda: not service.trouble() and _has_all_workers(service), seconds=30)
    if service.trouble() or not _has_all_workers(service):
        problems.append(f"the service has not recovered: {service.trouble() or 'a worker is gone'}")
    for number, job in enumerate(ended):
        ends = sum(changes[job["id"], status] for status in ("succeeded", "failed", "cancelled"))
        if (job["status"], ends) != ("succeeded", 1):
            problems.append(f"{job['kind']} {number}: {job['status']}, {ends} ends, {job['error']}")
        elif job["result"] != _expected(*_variant(number)):
            problems.append(f"{job['kind']} {number} differs from the library's result")
    interrupted = sum(count for (_, status), count in changes.items() if status == "queued")
    return Outcome(Counter(struck), interrupted, problems)


def _has_all_workers(service):
    states = [process.status() for process in service.worker_processes()]
    return len(states) == _SETTINGS["workers"] and psutil.STATUS_STOPPED not in states


def _is_busy(database):
    with database.reading() as session:
        return session.scalar(text("SELECT count(worker) FROM jobs WHERE priority = 2"))


def _insist(service, method, path, **options):
    """As a careful client would: again, with the same key, until the service answers."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            answer = service.api.request(method, path, **options)
            if answer.status_code not in (503, 507):
                assert answer.is_success, answer.text
                return answer.json() if answer.content else None
        time.sleep(0.1)
    raise TimeoutError(f"No answer to {method} {path}")


def _variant(number):
    return KINDS[number % len(KINDS)], number % len(SPECS)


def _study(seed):
    """Long enough to be still running when a fault strikes."""
    generator = {"kind": "bassiri", "size": 10}
    return {"generator": generator, "grid": {"groups": [10, 20]}, "replicates": 300, "seed": seed}


def _request(number, dataset_id, fits):
    kind, k = _variant(number)
    return {
        "fit": ("/fits", {"dataset_id": dataset_id, "spec": SPECS[k]}),
        "analysis": (f"/fits/{fits[k]}/analyses/type3_tests", {}),
        "comparison": ("/comparisons", {"fit_ids": fits[:2]}),
        "bootstrap": (f"/fits/{fits[k]}/bootstraps", {"replicates": 40, "seed": k}),
        "study": ("/studies", _study(k)),
    }[kind]


@cache
def _fit(k):
    return tierfit.fit(read_table(example_csv()).table, **SPECS[k], null_models=True)


@cache
def _expected(kind, k):
    return {
        "fit": lambda: _fit(k).result,
        "analysis": lambda: _fit(k).type3_tests(),
        "comparison": lambda: tierfit.compare(_fit(0), _fit(1)),
        "bootstrap": lambda: _fit(k).bootstrap(replicates=40, seed=k),
        "study": lambda: tierfit.study(_study(k)),
    }[kind]().model_dump(mode="json")
