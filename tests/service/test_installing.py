"""The wheel, and an install from git, serve a fit from outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from servers import local_service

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


@pytest.mark.parametrize(
    "source", [wheel, pytest.param(repository, marks=pytest.mark.needs("git"))]
)
def test_an_install_serves_pages_an_upload_and_a_first_fit(tmp_path, example_file, source):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python, packages = home / "bin/python", next(home.glob("lib/python*/site-packages"))
    # Python reads no .pth file in a folder added this way, so the editable install stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = [python, "-m", "pip", "install", *OFFLINE, "--ignore-installed"]
    subprocess.run([*install, source(tmp_path / "source")], check=True)
    where = [python, "-c", "import tierfit_backend.web.templates as t; print(t.FRONTEND)"]
    assert subprocess.check_output(where, text=True).startswith(str(packages))

    settings = {"cache_dir": tmp_path / "cache", "workers": 1}
    with local_service(tmp_path / "data", home / "bin/tierfit", **settings) as service:
        assert "is compiling" in service.api.get(service.url).text
        assert service.api.get(f"{service.url}/static/style.css").status_code == 200
        dataset = service.upload(example_file.read_bytes())
        fit = service.fit(dataset, {"formula": "score ~ ses + (1 | school)"})
        assert fit["result"]["n_groups"] == {"school": 40}
        assert "Fixed effects" in service.api.get(f"{service.url}/fits/{fit['id']}").text
