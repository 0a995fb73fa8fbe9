"""Real, throwaway servers for the tests and benchmarks: Postgres, Redis and tierfit itself."""

import os
import pty
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg

from programs import find

TIERFIT = Path(sys.executable).with_name("tierfit")
# Takes minutes on the example, so that it is still running whenever a test looks.
ENDLESS_FIT = {
    "formula": "absences ~ ses + (1 + ses | school) + (1 | class)",
    "family": "negative_binomial",
    "method": "agq",
    "quadrature_points": 99,
}


def eventually(check, seconds=60):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {check}"
        time.sleep(0.02)
    return value


def environment(**settings):
    """This environment with the given settings, and never the developer's own database."""
    shared = ("TIERFIT_CACHE_DIR", "TIERFIT_THREADS")
    kept = {k: v for k, v in os.environ.items() if not k.startswith("TIERFIT_") or k in shared}
    return kept | {f"TIERFIT_{name.upper()}": str(value) for name, value in settings.items()}


def tierfit(*arguments, **settings):
    """A command that has run to its end, with its output as text."""
    env = environment(**settings)
    return subprocess.run([TIERFIT, *arguments], env=env, capture_output=True, text=True)


def shown_on_a_terminal(command):
    """What a command writes to standard error, if that is a terminal."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment()):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports a closed terminal as an error
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return shown


@contextmanager
def running(command, ready, stop=subprocess.Popen.terminate, **options):
    """A process, once its output matches `ready`. It gains `match`, and `output()`."""
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        process.output = Path(log.name).read_text
        try:
            eventually(lambda: re.search(ready, process.output()) or process.poll() is not None)
            process.match = re.search(ready, process.output())
            assert process.match, process.output()
            yield process
        finally:
            stop(process)
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def postgres(within="/tmp"):
    """Yields a function that makes an empty database and returns its URL.

    Its `restart` aborts the server, which then starts again and recovers from its log.
    """
    with tempfile.TemporaryDirectory(dir=within) as folder:  # a socket's path must be short
        options = {"cwd": folder, "env": os.environ | {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        program, data = Path(find("postgres")), f"{folder}/data"
        initdb = [program.with_name("initdb"), "-NA", "trust", "-U", "tierfit", "-E", "UTF8", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)

        def create_database():
            name = f"test_{secrets.token_hex(4)}"
            with psycopg.connect(host=folder, user="tierfit", dbname="postgres") as connection:
                connection.autocommit = True
                connection.execute(f"CREATE DATABASE {name}")
            return f"postgresql://tierfit@/{name}?host={folder}"

        command = [program, "-D", data, "-k", folder, "-h", ""]
        with ExitStack() as stack:

            def restart():
                stack.close()
                server = running(command, "ready to accept", _abort, **options)
                create_database.process = stack.enter_context(server)

            create_database.restart = restart
            restart()
            yield create_database


def _abort(process):
    process.send_signal(signal.SIGQUIT)


@contextmanager
def redis_server(port=0, tls=None):
    """Yields the process, with its `port` and `url`. `tls` is a certificate's and a key's file."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [find("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    if tls:
        command += ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
        command += ["--tls-cert-file", tls[0], "--tls-key-file", tls[1]]
    with running(command, "Ready to accept") as process:
        process.port, process.url = port, f"{'rediss' if tls else 'redis'}://127.0.0.1:{port}/0"
        yield process


class Service:
    """`tierfit serve` on a free port, and a client of its API."""

    def __init__(self, stack, program, **settings):
        self._stack, self._program, self.settings = stack, program, settings
        self.headers = {}
        self.start_server()

    def start_server(self):
        self.server = self._start("serve", "--port", "0", ready=r"running at (\S+)")
        self.url = self.server.match[1]
        client = httpx.Client(base_url=f"{self.url}/api/v1", timeout=300, trust_env=False)
        client.headers.update(self.headers)
        self.api = self._stack.enter_context(client)

    def start_worker(self):
        return self._start("worker", ready="running jobs")

    def replace_redis(self, *, after_seconds=0):
        self.broker.kill()
        self.broker.wait()
        time.sleep(after_seconds)
        self.broker = self._stack.enter_context(redis_server(self.broker.port))

    def trouble(self):
        """Why the service says that a job would not run, or None."""
        answer = self.api.get("/health")
        return None if answer.status_code == 200 else answer.json()["detail"]

    def command(self, *arguments, **variables):
        """Run a `tierfit` command with the service's settings."""
        env = environment(**self.settings) | variables
        return subprocess.run([TIERFIT, *arguments], env=env, text=True, capture_output=True)

    def worker_processes(self):
        children = psutil.Process(getattr(self, "worker", self.server).pid).children()
        found = []
        for child in children:
            with suppress(psutil.NoSuchProcess):  # one that was just killed may not be reaped yet
                if "resource_tracker" not in " ".join(child.cmdline()):
                    found.append(child)
        return found

    def queue(self, path, body, wait=0):
        answer = self.api.post(path, params={"wait": wait}, json=body)
        assert answer.status_code == 202, answer.text
        return answer.json()

    def job(self, job, wait=0):
        return self.api.get(f"/jobs/{job['id']}", params={"wait": wait}).json()

    def upload(self, content, name="data.csv", **options):
        answer = self.api.post("/datasets", files={"file": (name, content)}, data=options)
        assert answer.status_code == 201, answer.text
        return answer.json()

    @contextmanager
    def unfinished_upload(self):
        """An upload that the server is waiting for."""
        head = (
            "POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nExpect: 100-continue\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", httpx.URL(self.url).port)) as connection:
            connection.sendall(head.encode())
            assert b"100 Continue" in connection.recv(100)
            yield

    def fit(self, dataset, spec, wait=240):
        return self.queue("/fits", {"dataset_id": dataset["id"], "spec": spec}, wait)

    def read(self, fit, wait=0):
        return self.api.get(f"/fits/{fit['id']}", params={"wait": wait}).json()

    def _start(self, *arguments, ready):
        command, env = [self._program, *arguments], environment(**self.settings)
        return self._stack.enter_context(
            running(command, ready, env=env, cwd=tempfile.gettempdir())
        )


@contextmanager
def local_service(data_dir, program=TIERFIT, **settings):
    with ExitStack() as stack:
        yield Service(stack, program, data_dir=data_dir, **settings)


@contextmanager
def celery_service(database_url, **settings):
    """The service with a Redis of its own, as `broker`, and one `worker`."""
    with ExitStack() as stack:
        broker = stack.enter_context(redis_server())
        service = Service(
            stack, TIERFIT, database_url=database_url, broker_url=broker.url, **settings
        )
        service.broker, service.worker = broker, service.start_worker()
        yield service
