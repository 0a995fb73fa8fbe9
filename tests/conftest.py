"""Fixtures for the service and browser tests, and the rule for missing programs and data."""

import os
import subprocess
import sys
from collections import Counter

import httpx
import pytest

import programs
import references
from tierfit.warmup import compile_core, is_compiled

pytest.register_assert_rewrite("notebooks", "r_scripts", "typed_script")

_LEFT_OUT = pytest.StashKey[Counter]()
RUNNERS = ["local", pytest.param("celery", marks=pytest.mark.needs("postgres", "redis-server"))]


def _reason_to_leave_out(item):
    """Return what keeps this test from running, or None."""
    if item.get_closest_marker("published_data") and not references.PUBLISHED_CASES:
        return "they read published data"
    needed = [program for mark in item.iter_markers("needs") for program in mark.args]
    absent = [programs.what_to_install(name) for name in needed if not programs.find(name)]
    if not absent:
        return None
    missing = " and ".join(absent)
    if os.environ.get("CI"):
        raise pytest.UsageError(f"CI leaves no test out, but cannot find {missing}.")
    return f"install {missing} to run them"


def pytest_collection_modifyitems(config, items):
    left_out = config.stash[_LEFT_OUT] = Counter()
    for item in list(items):
        if reason := _reason_to_leave_out(item):
            left_out[reason] += 1
            items.remove(item)
            config.hook.pytest_deselected(items=[item])


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["left_out"] = dict(session.config.stash.get(_LEFT_OUT, {}))


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """With several processes, only they collect the tests."""
    node.config.stash[_LEFT_OUT] = Counter(getattr(node, "workeroutput", {}).get("left_out"))


def pytest_terminal_summary(terminalreporter, config):
    for reason, count in config.stash.get(_LEFT_OUT, {}).items():
        terminalreporter.line(f"Left out {count} tests: {reason}.", yellow=True)
    if not references.PUBLISHED_CASES:
        terminalreporter.line(
            f"Left out the reference cases on published data: there are none in "
            f"{references.PUBLISHED}. That leaves the {len(references.CASES)} on simulated data.",
            yellow=True,
        )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    # In a process of its own, as a server does: freshly compiled kernels can round differently from
    # the cached ones that workers load, and tests compare the two to the last bit.
    if not session.config.option.collectonly and not is_compiled():
        command = "from tierfit.warmup import compile_core; compile_core()"
        subprocess.run([sys.executable, "-c", command], check=True)


@pytest.fixture(scope="session", autouse=True)
def compiled_core():
    """Loads the kernels in the same order as a worker."""
    compile_core()


@pytest.fixture(scope="session")
def create_database():
    import servers

    with servers.postgres() as create:
        yield create


@pytest.fixture(scope="session", params=RUNNERS)
def start_service(request, tmp_path_factory, compiled_core):
    """Starts a service with given settings, once for each way to run."""
    import servers

    if request.param == "local":
        return lambda **settings: servers.local_service(tmp_path_factory.mktemp("data"), **settings)
    create = request.getfixturevalue("create_database")
    return lambda **settings: servers.celery_service(create(), **settings)


@pytest.fixture(scope="session")
def service(start_service):
    """A service that the tests share, once for each way to run."""
    with start_service() as started:
        yield started


@pytest.fixture(scope="session")
def local(tmp_path_factory, compiled_core):
    """A shared service for what does not depend on the runner."""
    import servers

    with servers.local_service(tmp_path_factory.mktemp("data"), max_upload_mb=2) as started:
        yield started


@pytest.fixture(scope="module")
def site(local):
    """A client of the shared service's pages, which follows no redirect."""
    with httpx.Client(base_url=local.url, trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture(scope="session")
def example_file(tmp_path_factory):
    from tierfit_backend.datasets.example import example_csv

    path = tmp_path_factory.mktemp("example") / "schools.csv"
    path.write_bytes(example_csv())
    return path
