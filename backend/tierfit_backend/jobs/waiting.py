"""Lets requests sleep until a job ends, holding neither a thread nor a connection."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Waiters:
    """Made on the event loop. Only `announce` may be called from other threads."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.closed = False

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        self._events[job_id].add(event)
        try:
            yield event
        finally:
            self._events[job_id].remove(event)
            if not self._events[job_id]:
                del self._events[job_id]

    def announce(self, job_id: str) -> None:
        self._loop.call_soon_threadsafe(self._wake, job_id)

    def close(self) -> None:
        """Answer every waiting request now, so that none holds up a shutdown."""
        self.closed = True
        for job_id in self._events:
            self._wake(job_id)

    def _wake(self, job_id: str) -> None:
        for event in self._events.get(job_id, ()):
            event.set()
