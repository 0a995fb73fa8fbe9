"""The R package passes `R CMD check`, whose tests call a real server with a login."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import lab
import programs
import servers
from tierfit_worker.jobs.lifecycle import VERSION
from unreliable_proxy import unreliable_proxy

pytestmark = pytest.mark.needs("Rscript")

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with (
        servers.local_service(tmp_path_factory.mktemp("data"), login=True, workers=1) as service,
        unreliable_proxy(service.url) as proxy,
    ):
        person = lab.first_admin(service)
        lab.new_project(person, "Sleep study")
        settings = {"url": service.url, "token": lab.new_token(person), "test_proxy": proxy}
        yield servers.environment(**settings) | {"no_proxy": "*", "LC_ALL": "C.UTF-8"}


def run(program, *arguments, folder, environment):
    command = [Path(programs.find("Rscript")).with_name(program), *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_package_is_clean_and_its_manual_and_benchmark_run(environment, example_file, tmp_path):
    # One test, so that several pytest processes do not each start a server and check the package.
    place = {"folder": tmp_path, "environment": environment}
    built = run("R", "CMD", "build", ROOT / "clients" / "r", **place)
    assert built.returncode == 0, built.stderr

    # The check asks the repositories about circular dependencies, so it gets an empty local one.
    (tmp_path / "src" / "contrib").mkdir(parents=True)
    (tmp_path / "src" / "contrib" / "PACKAGES").touch()
    (tmp_path / "profile.R").write_text(f'options(repos = c(CRAN = "{tmp_path.as_uri()}"))\n')
    library = tmp_path / "tierfit.Rcheck"
    environment |= {"R_PROFILE_USER": str(tmp_path / "profile.R")}
    checked = run("R", "CMD", "check", "--no-manual", f"tierfit_{VERSION}.tar.gz", **place)
    tests = "".join(log.read_text() for log in library.glob("tests/testthat.Rout*"))
    assert "Status: OK" in checked.stdout, checked.stdout + checked.stderr + tests
    assert re.search(r"FAIL 0 \| WARN 0 \| SKIP 0 \| PASS [1-9]", tests), tests

    environment |= {"R_LIBS": str(library)}
    shutil.copy(example_file, tmp_path / "schools.csv")
    blocks = re.findall(r"```r\n(.*?)```", (ROOT / "docs" / "r.md").read_text(), re.DOTALL)
    examples = [block for block in blocks if "install_git" not in block]
    (tmp_path / "manual.R").write_text("\n".join(["options(warn = 2)", *examples]))
    manual = run("Rscript", "manual.R", **place)
    assert manual.returncode == 0, manual.stderr
    assert (tmp_path / "tables.docx").read_bytes().startswith(b"PK")

    script = ROOT / "benchmarks" / "client_speed.R"
    timed = run("Rscript", script, "schools.csv", "score ~ ses + (1 | school)", "1", **place)
    assert timed.returncode == 0, timed.stderr
    names = ["bare", "client", "bare_with_upload", "client_with_upload"]
    assert list(json.loads(timed.stdout)) == names
