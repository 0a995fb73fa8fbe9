"""The server's side of Celery, and the names that it shares with the workers."""

import logging
from collections.abc import Callable
from threading import Semaphore

from celery import Celery
from kombu.exceptions import KombuError
from redis import RedisError

from tierfit_worker.runners.base import Runner
from tierfit_worker.runners.redis_link import broker_address, redis_client, timeouts
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database

logger = logging.getLogger(__name__)

QUEUE = "tierfit"
WAKE_TASK = "tierfit.wake"
ENDED_CHANNEL = "tierfit.ended"


def celery_app(settings: Settings) -> Celery:
    """Messages only wake workers and may be lost, so Redis need not track or restore any."""
    url, tls = broker_address(settings)
    app = Celery("tierfit", broker=url, set_as_current=False)
    app.conf.update(
        broker_use_ssl=tls or None,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,  # the sweep sends again
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,  # a busy worker leaves messages to the others
        worker_proc_alive_timeout=60,  # a process that is spawned imports the whole core
        worker_enable_remote_control=False,
        broker_transport_options=timeouts() | {"ack_emulation": False},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    return app


def sending_app(settings: Settings) -> Celery:
    """Gives up at once on a broker that is away."""
    app = celery_app(settings)
    app.conf.broker_transport_options |= {"max_retries": 0}
    return app


class CeleryRunner(Runner):
    """Sends one empty message a job. Whichever worker gets it claims the best waiting rows."""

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
