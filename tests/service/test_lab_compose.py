"""The compose file's own commands and environment, run as local processes, serve the manual."""

import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
import yaml

import lab
import servers
from programs import find

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / "rest.md").read_text(), re.S)[1]


@pytest.fixture(scope="module")
def composed(create_database, compiled_core):
    """Only the addresses differ: containers have their own, and here all is on loopback."""
    url, web_port, redis_port = create_database(), free_port(), free_port()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE tierfit")
    places = {
        "/var/run/postgresql": url.partition("host=")[2],
        "redis:6379": f"127.0.0.1:{redis_port}",
        "0.0.0.0": "127.0.0.1",
        "8000": web_port,
    }

    def localised(text):
        for _ in range(2):  # defaults nest
            text = re.sub(r"\$\{\w+:-([^${}]*)\}", r"\1", text)
        return re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)

    def call(name, command):
        programs = {"tierfit": servers.TIERFIT, "python": sys.executable}
        settings = {key: localised(value) for key, value in SERVICES[name]["environment"].items()}
        return [
            programs[command[0]],
            *map(localised, command[1:]),
        ], servers.environment() | settings

    with ExitStack() as stack:
        program, *options = SERVICES["redis"]["command"]
        redis = [find(program), *options, "--bind", "127.0.0.1", "--port", redis_port]
        stack.enter_context(servers.running(redis, "Ready to accept"))
        started = {}
        for name in ("web", "worker"):
            command, env = call(name, SERVICES[name]["command"])
            started[name] = stack.enter_context(servers.running(command, "is running", env=env))
        service = SimpleNamespace(
            url=f"http://127.0.0.1:{web_port}", server=started["web"], call=call
        )
        assert f"{service.url}/welcome?key=" in service.server.output()
        service.token = lab.new_token(lab.first_admin(service))
        yield service


@pytest.mark.needs("postgres", "redis-server")
@pytest.mark.parametrize("name", ["web", "worker"])
def test_the_health_checks_pass(composed, name):
    command, env = composed.call(name, SERVICES[name]["healthcheck"]["test"][1:])
    subprocess.run(command, env=env, check=True)


@pytest.mark.needs("postgres", "redis-server", "curl")
def test_the_manuals_example_runs(composed, example_file):
    assert lab.client(composed).get("/api/v1/fits").status_code == 401
    env = servers.environment(api=f"{composed.url}/api/v1", token=composed.token)
    ran = subprocess.run(
        ["bash", "-ec", example("sh")],
        env=env,
        cwd=example_file.parent,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert "(Intercept)" in ran.stdout


def test_only_the_web_port_is_published_and_only_with_login():
    published = {name: each["ports"] for name, each in SERVICES.items() if "ports" in each}
    assert published == {"web": ["127.0.0.1:${PORT:-8000}:8000"]}
    assert SERVICES["web"]["environment"]["TIERFIT_LOGIN"] == "true"
    assert SERVICES["postgres"]["network_mode"] == "none"  # it trusts whoever reaches it
    assert all(
        "healthcheck" in each and ("user" in each or "build" in each) for each in SERVICES.values()
    )
    assert "\nUSER tierfit\n" in (ROOT / "Dockerfile").read_text()


def test_stops_and_the_databases_recovery_get_more_time_than_docker_gives():
    def seconds(duration):
        return int(duration[:-1]) * {"s": 1, "m": 60}[duration[-1]]

    assert all(seconds(each["stop_grace_period"]) >= 30 for each in SERVICES.values())
    assert seconds(SERVICES["postgres"]["healthcheck"]["start_period"]) >= 300
