"""A mixed load of jobs on a throwaway service whose processes are killed and restarted meanwhile.

Triggers record each change of a job's status, so "ended once" is the database's own account.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import cycle, islice
from typing import NamedTuple

import httpx
import psutil
import redis
from sqlalchemy import text

import servers
import tierfit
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
_SETTINGS = {"workers": 2, "lease_seconds": 3, "threads": 1}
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


def _common_faults(service):
    def restart_server():
        service.server.kill()
        service.server.wait()
        service.start_server()

    return {
        "kill the worker processes": lambda: _kill(service.worker_processes()),
        "kill and restart the API": restart_server,
    }


@contextmanager
def default_runner(data_dir):
    """Yields a service, the settings of its database, and what can be done to it."""
    with servers.local_service(data_dir, **_SETTINGS) as service:
        yield service, Settings(data_dir=data_dir, database_url=None), _common_faults(service)


@contextmanager
def celery_runner():
    with ExitStack() as stack:
        postgres = stack.enter_context(servers.postgres())
        url = postgres()
        service = stack.enter_context(servers.celery_service(url, **_SETTINGS))

        def replace_worker():
            _kill([*service.worker_processes(), service.worker])
            service.worker = service.start_worker()

        def flush_redis():
            with redis.Redis.from_url(service.broker.url) as broker:
                broker.flushall()

        def restart_redis():
            service.broker.kill()
            service.broker.wait()
            service.broker = stack.enter_context(servers.redis_server(service.broker.port))

        faults = _common_faults(service) | {
            "flush Redis": flush_redis,
            "kill and restart Redis": restart_redis,
            "abort and restart Postgres": postgres.restart,
            "kill and restart `tierfit worker`": replace_worker,
        }
        yield service, Settings(database_url=url), faults


def run(service, settings, faults, *, jobs, rounds):
    """Each fault strikes `rounds` times, while one batch of jobs runs and the next is sent."""
    database = Database(settings)
    with database.writing() as session:
        session.execute(text("CREATE TABLE changes (job_id text, status text)"))
        for statement in _TRIGGERS[database.engine.dialect.name]:
            session.execute(text(statement))
    dataset = service.upload(example_csv())
    fits = [service.fit(dataset, spec)["id"] for spec in SPECS]
    struck = list(islice(cycle(faults), rounds * len(faults)))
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
            faults[fault]()
            sending.result()
            # The third loss of its worker rightly fails a job, so none meets more than two faults.
            await_ends(ids[: bounds[batch]])
    ended = await_ends(ids)

    with database.reading() as session:
        changes = Counter(map(tuple, session.execute(text("SELECT * FROM changes"))))
        stored = set(session.scalars(text("SELECT id FROM jobs")))
    database.engine.dispose()
    problems = [f"job {each} was never accepted" for each in stored - {*ids, *fits}]
    for number, job in enumerate(ended):
        ends = sum(changes[job["id"], status] for status in ("succeeded", "failed", "cancelled"))
        if (job["status"], ends) != ("succeeded", 1):
            problems.append(f"{job['kind']} {number}: {job['status']}, {ends} ends, {job['error']}")
        elif job["result"] != _expected(*_variant(number)):
            problems.append(f"{job['kind']} {number} differs from the library's result")
    interrupted = sum(count for (_, status), count in changes.items() if status == "queued")
    return Outcome(Counter(struck), interrupted, problems)


def _is_busy(database):
    with database.reading() as session:
        return session.scalar(text("SELECT count(worker) FROM jobs WHERE priority = 2"))


def _insist(service, method, path, **options):
    """As a careful client would: again, with the same key, until the service answers."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            answer = service.api.request(method, path, **options)
            if answer.status_code != 503:
                assert answer.is_success, answer.text
                return answer.json()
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
