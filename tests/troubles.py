"""Ordinary trouble for a throwaway service: a small disk that fills, and a process that freezes."""

import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from servers import eventually
from tierfit_worker.store.database import database_url


@contextmanager
def small_disk(megabytes):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        subprocess.run(
            ["mount", "-t", "tmpfs", f"-osize={megabytes}m", "small", folder], check=True
        )
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, leaving=0):
    """Another program takes all of a small disk but so many bytes."""
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while (room := shutil.disk_usage(disk).free - leaving) > 0:
            file.write(bytes(min(room, 1 << 22)))
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def frozen(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # Postgres's own come and go
            process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def freeze_a_writing_worker(service, settings):
    """Stop a busy worker between a write and its commit, and return its process."""
    if settings.database_url:
        return eventually(lambda: _freeze_on_postgres(settings.database_url))
    with closing(sqlite3.connect(database_url(settings).database, timeout=0)) as connection:
        return eventually(lambda: _freeze_on_sqlite(service.worker_processes(), connection))


def _freeze_on_postgres(url):
    """The worker's heartbeat waits for a lock of ours, and gets it once the worker is stopped."""
    waiting = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
    with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as watcher:
        # Not the row of a worker that has died: the sweep passes over a row that is locked.
        job = (
            "SELECT worker FROM jobs WHERE lease_until > extract(epoch FROM clock_timestamp()) "
            "ORDER BY lease_until DESC LIMIT 1 FOR UPDATE"
        )
        if not (row := holder.execute(job).fetchone()):
            return None
        time.sleep(0.6)
        if not watcher.execute(waiting, [holder.info.backend_pid]).fetchone():
            return None
        process = psutil.Process(int(row[0].rpartition(":")[2]))
        process.suspend()
        return process


def _freeze_on_sqlite(workers, connection):
    def is_locked():
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
        connection.rollback()
        return False

    # A heartbeat's transaction is too short to hit, so for two seconds a trigger prolongs it.
    connection.execute("PRAGMA busy_timeout = 30000")
    until = connection.execute("SELECT julianday('now') + 2.0 / 86400").fetchone()[0]
    connection.execute("DROP TRIGGER IF EXISTS dawdle")
    connection.execute(
        "CREATE TRIGGER dawdle AFTER UPDATE OF lease_until ON jobs "
        f"WHEN julianday('now') < {until} BEGIN SELECT length(randomblob(20000000)); END"
    )
    connection.execute("PRAGMA busy_timeout = 0")
    for process in workers * 400:
        time.sleep(0.002)
        if is_locked():
            process.suspend()
            if all(time.sleep(0.05) or is_locked() for _ in range(12)):
                return process
            process.resume()
    return None
