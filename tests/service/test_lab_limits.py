"""Each limit refuses under a cap on memory and time, and no input is answered with a 500."""

import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import lab
import past_limits
import servers
import tierfit
from tierfit.errors import InputError

MEGABYTE = 1 << 20
# To count a text file's rows it must be read, and these hold 80 and 500 MB.
ROOM_MB = {"rows": 500, "cells": 1500}


@pytest.fixture(scope="module")
def capped(tmp_path_factory, compiled_core):
    settings = {"workers": 1, "max_upload_mb": past_limits.MAX_UPLOAD_MB}
    with servers.local_service(tmp_path_factory.mktemp("data"), **settings) as service:
        yield service, past_limits.prepare(service)


@pytest.mark.parametrize("name", past_limits.CASES)
def test_input_past_a_limit_is_refused_cheaply(capped, name):
    (service, ids), (make, words) = capped, past_limits.CASES[name]
    path, options = make(ids)
    server = psutil.Process(service.server.pid)
    if sys.platform == "linux":  # elsewhere a running process cannot be capped
        room = server.memory_info().data + ROOM_MB.get(name, 250) * MEGABYTE
        server.rlimit(psutil.RLIMIT_DATA, (room, psutil.RLIM_INFINITY))
    answer = service.api.post(
        path, timeout=60 if name in (*ROOM_MB, "unpacked gzip") else 10, **options
    )
    assert answer.status_code in (400, 413, 422)
    assert words in answer.json()["detail"]


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
def test_the_server_refuses_crossed_effects_as_the_library_does(local, family):
    count = 12_001 if family == "gaussian" else 6_001
    rows = range(4 * count)
    table = pd.DataFrame(
        {"y": [i % 3 for i in rows], "a": [i % count for i in rows], "b": [i // 2 for i in rows]}
    )
    spec = {"formula": "y ~ (1 | a) + (1 | b)", "family": family}
    with pytest.raises(InputError, match="12,000") as library:
        tierfit.fit(table, **spec)
    dataset = local.upload(table.to_csv(index=False).encode())
    answer = local.api.post("/fits", json={"dataset_id": dataset["id"], "spec": spec})
    assert (answer.status_code, answer.json()["detail"]) == (422, str(library.value))


def test_headers_that_never_end_are_refused(local):
    address = ("127.0.0.1", local.api.base_url.port)
    with socket.create_connection(address, timeout=30) as connection:
        with suppress(ConnectionError):  # the answer may come first
            connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: " + b"a" * 66_000)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    cookie = {"cookie": "a" * 60_000}
    assert [local.api.get("/health", headers=cookie).status_code for _ in range(3)] == [200] * 3


def test_requests_are_limited_by_account_and_for_strangers_by_address(tmp_path, compiled_core):
    with servers.local_service(tmp_path, login=True, workers=1, requests_per_minute=20) as service:
        admin = lab.first_admin(service)
        ana = lab.invite(service, admin, "ana")
        answers = [ana.get("/api/v1/fits") for _ in range(20)]
        assert [each.status_code for each in answers] == [200] * 19 + [429]
        assert 0 < int(answers[-1].headers["retry-after"]) <= 60
        assert {service.api.get("/fits").status_code for _ in range(610)} == {401, 429}
        assert admin.get("/api/v1/fits").status_code == 200


def test_without_login_no_rate_or_quota_applies(tmp_path, compiled_core):
    with servers.local_service(tmp_path, workers=1, requests_per_minute=1, storage_mb=1) as service:
        service.upload(b"y,x\n" + b"1,2\n3,5\n2,2\n" * 100_000)
        assert {service.api.get("/fits").status_code for _ in range(5)} == {200}


@pytest.mark.needs("postgres", "redis-server")
def test_schemathesis_finds_no_server_error(create_database, compiled_core, tmp_path):
    with servers.celery_service(create_database(), login=True, workers=1) as service:
        admin = lab.first_admin(service)
        project = lab.new_project(admin)
        dataset = lab.created(lab.upload(admin, lab.small_table(), project_id=project["id"]))
        fit = lab.created(lab.fit(admin, dataset))
        service.worker.terminate()  # the API is under test, and random studies would run for long
        # Real ids take the requests past the access check. DELETE keeps made-up ones.
        (tmp_path / "schemathesis.toml").write_text(
            f"""
            [parameters]
            wait = 0
            [[operations]]
            exclude-method = "DELETE"
            [operations.parameters]
            wait = 0
            "path.project_id" = "{project["id"]}"
            "path.dataset_id" = "{dataset["id"]}"
            "path.fit_id" = "{fit["id"]}"
            """
        )
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{service.url}/openapi.json",
        ]
        command += ["--checks", "not_a_server_error", "--phases", "fuzzing", "--seed", "1"]
        command += ["--max-examples", "8", "--suppress-health-check", "all", "--no-color"]
        command += ["--exclude-path", "/api/v1/health"]  # it takes no input, and misses the worker
        command += ["--header", f"Authorization: Bearer {lab.new_token(admin)}"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        log = service.server.output()
    assert ran.returncode == 0, ran.stdout
    assert "status=500" not in log
    assert re.search(r"route=\S+/analyses/\w+ \S+ status=202", log)
