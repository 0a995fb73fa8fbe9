"""Child processes that end with their parent, and the one that compiles the core."""

import atexit
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Thread
from typing import Any

from tierfit.warmup import compile_core, is_compiled

# A fork would copy the server's threads' locks and its database connections.
spawning = multiprocessing.get_context("spawn")


def spawn(work: Callable[..., None], *arguments: Any) -> BaseProcess:
    """Start `work(*arguments)` in a child process that ends with this one, and return that."""
    process = spawning.Process(target=_as_child, args=(work, *arguments), daemon=True)
    process.start()
    atexit.register(process.kill)  # or Python would send it SIGTERM, and wait for good
    return process


def exit_with_parent() -> None:
    """End this process soon after its parent, even one that was killed."""
    parent = os.getppid()
    spawner = multiprocessing.parent_process()

    def watch() -> None:
        # A forked child has only the first sign, and a child on Windows only the second.
        while os.getppid() == parent and (spawner is None or spawner.is_alive()):
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def give_way() -> None:
    """When processors or memory run short, the web process and the database come before a job."""
    if hasattr(os, "nice"):
        os.nice(5)
    with suppress(OSError):  # only Linux has it
        Path("/proc/self/oom_score_adj").write_text("800")


def start_compiler() -> BaseProcess | None:
    """Fill the compile cache in the background, unless it is full."""
    return None if is_compiled() else spawn(_compile_politely)


def load_core_when_compiled() -> None:
    """Load the kernels in the background, so that no job pays for it. Never compiles them."""

    def load() -> None:
        while not is_compiled():
            time.sleep(1)
        compile_core()

    Thread(target=load, daemon=True).start()


def _as_child(work: Callable[..., None], *arguments: Any) -> None:
    # Ctrl-C and systemd signal every process. The parent stops its children, and counts no death.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    exit_with_parent()
    work(*arguments)


def _compile_politely() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # a fit that somebody waits for comes first
    compile_core()
