"""The wheel, and an install from git, work outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import lab
import programs
from notebooks import check_notebook
from servers import environment, local_service
from typed_script import check_script

ROOT = Path(__file__).parents[2]
# The dependencies come from this environment, so that the test needs no network.
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def repository(folder):
    """The working tree as a commit, whether or not the checkout has one for it."""
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "commit.gpgsign=false"]
    git += ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        subprocess.run([*git, *step], check=True, cwd=ROOT)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Both installs take the same place in turn, so that only the first has to compile."""
    return tmp_path_factory.mktemp("install")


def install(source, home):
    """Return the interpreter of a new environment that holds tierfit."""
    venv.create(home, symlinks=True, clear=True)
    python, packages = home / "bin/python", next(home.glob("lib/python*/site-packages"))
    # Python reads no .pth file in a folder added this way, so the editable install stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    command = [python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", source]
    subprocess.run(command, check=True)
    where = [python, "-c", "import tierfit_backend.web.templates as t; print(t.FRONTEND)"]
    assert subprocess.check_output(where, text=True).startswith(str(packages))
    return python


@pytest.mark.parametrize(
    "source", [wheel, pytest.param(repository, marks=pytest.mark.needs("git"))]
)
def test_an_install_serves_pages_runs_the_notebook_and_is_typed(shared, tmp_path, source):
    python, cache = install(source(tmp_path / "source"), shared / "venv"), shared / "cache"
    is_first = not cache.exists()
    settings = {"cache_dir": cache, "workers": 1, "login": True}
    with local_service(tmp_path / "data", python.with_name("tierfit"), **settings) as service:
        person = lab.first_admin(service)
        if is_first:
            assert "is compiling" in person.get("/").text
        assert person.get("/static/style.css").status_code == 200
        check_notebook(python, service, person, tmp_path, cache_dir=cache)
    check_script(python, shared)


@pytest.mark.needs("git", "Rscript")
def test_the_r_package_installs_from_a_git_url(tmp_path, local):
    url = repository(tmp_path / "source").removeprefix("git+")
    script = f"""
        remotes::install_git("{url}", "clients/r", git = "external", dependencies = FALSE)
        fit <- tierfit::tierfit(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
        cat(find.package("tierfit"), round(coef(fit), 2), file = "found.txt")
    """
    env = environment(url=local.url) | {"R_LIBS": str(tmp_path), "no_proxy": "*"}
    subprocess.run([programs.find("Rscript"), "-e", script], cwd=tmp_path, env=env, check=True)
    assert (tmp_path / "found.txt").read_text() == f"{tmp_path / 'tierfit'} 251.41 10.47"
