"""The server's side of Celery, and the names that it shares with the workers."""

import logging
from collections.abc import Callable
from threading import Semaphore

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from tierfit_worker.runners.base import Runner
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database

logger = logging.getLogger(__name__)

QUEUE = "tierfit"
WAKE_TASK = "tierfit.wake"
ENDED_CHANNEL = "tierfit.ended"

_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 2}


def celery_app(settings: Settings) -> Celery:
    app = Celery("tierfit", broker=settings.broker_url)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_acks_late=True,
        task_publish_retry=False,  # the sweep sends again
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_transport_options=_TIMEOUTS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    return app


def sending_app(settings: Settings) -> Celery:
    """Gives up at once on a broker that is away."""
    app = celery_app(settings)
    app.conf.broker_transport_options = _TIMEOUTS | {"max_retries": 0}
    return app


def redis_client(settings: Settings) -> Redis:
    return Redis.from_url(str(settings.broker_url), decode_responses=True, **_TIMEOUTS)


class CeleryRunner(Runner):
    """Sends one empty message a job. Whichever worker gets it claims the best waiting row."""

    name = "celery"

    def __init__(
        self, settings: Settings, database: Database, on_end: Callable[[str], None]
    ) -> None:
        super().__init__(settings, database, on_end)
        self._celery = sending_app(settings)
        self._redis = redis_client(settings)
        self._unsent = Semaphore(0)

    def start(self) -> None:
        self._in_thread(self._send)
        self._in_thread(self._listen)
        super().start()

    def wake(self) -> None:
        self._unsent.release()  # so that no request waits for a broker that is away

    def fault(self) -> str | None:
        try:
            self._redis.ping()
        except RedisError:
            return "The broker (Redis) does not answer."
        return None

    def is_compiling(self) -> bool:
        return False  # each worker compiles for itself, and says so on its jobs

    def _remind(self, waiting: int) -> None:
        try:
            missing = waiting - self._redis.llen(QUEUE)
        except RedisError:
            return  # `_listen` reports it
        if missing > 0:
            self._unsent.release(missing)

    def _send(self) -> None:
        while not self._stopping.is_set():
            if self._unsent.acquire(timeout=0.25):
                try:
                    self._celery.send_task(WAKE_TASK, ignore_result=True)
                except (KombuError, RedisError) as error:
                    logger.warning("A job waits until the broker is back: %s", error)

    def _listen(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._redis.pubsub(ignore_subscribe_messages=True) as channel:
                    channel.subscribe(ENDED_CHANNEL)
                    while not self._stopping.is_set():
                        if message := channel.get_message(timeout=0.25):
                            self._on_end(message["data"])
            except RedisError as error:
                logger.warning("The broker does not answer: %s", error)
                self._stopping.wait(2)
