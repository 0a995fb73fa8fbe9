"""One process of Celery's pool. It may be spawned, so it takes all from its environment."""

import logging
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock, Thread

import psutil
from celery import shared_task
from celery.signals import worker_process_init
from kombu.exceptions import KombuError
from redis import RedisError

from tierfit_worker.jobs.run import Worker
from tierfit_worker.jobs.signs import Signs
from tierfit_worker.runners.broker import ENDED_CHANNEL, WAKE_TASK, sending_app
from tierfit_worker.runners.processes import exit_with_parent, give_way, load_core_when_compiled
from tierfit_worker.runners.redis_link import redis_client
from tierfit_worker.settings import load_settings
from tierfit_worker.store.database import Database

logger = logging.getLogger(__name__)

SIGNS_FOLDER = "_TIERFIT_SIGNS_FOLDER"

_UNASKED_LOOK_SECONDS = 2
_one_job_at_a_time = Lock()


@worker_process_init.connect
def prepare(**_: object) -> None:
    """Set up a new process of the pool, before it takes its first message."""
    give_way()
    _drop_inherited_connections()
    exit_with_parent()
    _this_worker()
    load_core_when_compiled()
    Thread(target=_look_unasked, daemon=True).start()


@shared_task(name=WAKE_TASK)
def wake() -> None:
    """Run jobs until none waits. The message says nothing of which ones."""
    _run_waiting_jobs()


def _look_unasked() -> None:
    """Jobs run even if no message arrives, whatever has become of Redis or of the link to it."""
    while True:
        _run_waiting_jobs()
        time.sleep(_UNASKED_LOOK_SECONDS)


def _run_waiting_jobs() -> None:
    # Waiting here keeps Celery from giving this process more messages while it is busy.
    with _one_job_at_a_time:
        try:
            while _this_worker().run_next_job():
                pass
        except Exception:
            logger.exception("The worker could not take a job")


@cache
def _this_worker() -> Worker:
    settings = load_settings()
    sender = sending_app(settings)
    redis = redis_client(settings)

    def wake_another() -> None:
        with suppress(KombuError, RedisError):  # the sweep sends again
            sender.send_task(WAKE_TASK, ignore_result=True)

    def announce(job_id: str) -> None:
        with suppress(RedisError):  # whoever waits also looks at the row
            redis.publish(ENDED_CHANNEL, job_id)

    signs = Signs(Path(os.environ[SIGNS_FOLDER]))
    return Worker(Database(settings), settings, wake_another, announce, signs)


def _drop_inherited_connections() -> None:
    """A process that is forked has copies of its parent's connections.

    While the one to Redis is open, the parent's epoll goes on reporting it after Redis has
    restarted. The parent then waits for a reply that it never asked for, and takes no more jobs.
    """
    with open(os.devnull) as nothing:
        for connection in psutil.Process().net_connections("tcp"):
            if connection.fd >= 0:  # Windows gives none, and never forks
                os.dup2(nothing.fileno(), connection.fd)  # its owner may still close the number
