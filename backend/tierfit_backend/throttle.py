"""Counts events in fixed windows of time, in this process's memory."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass
from threading import Lock

from cachetools import TTLCache

from tierfit_backend.errors import TooOftenError


@dataclass
class _Window:
    ends: float
    count: int = 0


class Throttle:
    """Allows each key `limit` events in the `seconds` after its first."""

    def __init__(self, limit: int, seconds: int, refusal: str) -> None:
        self._limit, self._seconds, self._refusal = limit, seconds, refusal
        self._windows: TTLCache[Hashable, _Window] = TTLCache(100_000, seconds)
        self._lock = Lock()

    def count(self, key: Hashable) -> None:
        with self._lock:
            window = self._windows.setdefault(key, _Window(time.monotonic() + self._seconds))
            if window.count >= self._limit:
                raise TooOftenError(
                    self._refusal, max(1, math.ceil(window.ends - time.monotonic()))
                )
            window.count += 1

    def refund(self, key: Hashable) -> None:
        with self._lock:
            if window := self._windows.get(key):
                window.count -= 1
