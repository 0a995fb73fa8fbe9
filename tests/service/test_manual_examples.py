"""The manual's Python and shell examples run as they stand."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import servers
import tierfit

ROOT = Path(__file__).parents[2]
# Commands that install, start servers or measure for minutes have tests of their own.
NOT_RUN = re.compile(r"^(make |docker |tierfit serve|python benchmarks/|# \.env)", re.MULTILINE)


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    return "\n".join(code for code in found if not NOT_RUN.search(code))


PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if page.name != "tutorial.md" and (examples(page, "python") or examples(page, "sh"))
]


@pytest.fixture(scope="module")
def files(tmp_path_factory, example_file):
    """The example, and stand-ins for the files that a reader would bring."""
    folder, random = tmp_path_factory.mktemp("manual"), np.random.default_rng(1)
    schools = pd.read_csv(shutil.copy(example_file, folder))

    def noisy(column):
        return column + random.normal(0, 3, len(column))

    values = {
        f"pv{k}{test}": noisy(schools.score) for test in ("math", "read") for k in range(1, 11)
    }
    pupils = schools.assign(country=schools.sector, escs=schools.ses, age=12, **values)
    pupils["w_pupil"] = random.uniform(1, 3, len(pupils))
    pupils["w_school"] = 1 + pupils.groupby("school").ngroup() % 4
    pupils.to_csv(folder / "pupils.csv", index=False)
    imputed = [schools.assign(score=noisy(schools.score), **{".imp": k}) for k in (1, 2, 3)]
    pd.concat(imputed).to_csv(folder / "stacked.csv", index=False)
    children = schools.head(200)
    waves = [children.assign(year=k, reading=noisy(children.score + k)) for k in range(4)]
    pd.concat(waves).to_csv(folder / "waves.csv", index_label="child")
    wide = pupils[["school", "age"]].assign(score1=pupils.pv1math, score2=pupils.pv2math)
    pyreadstat.write_sav(wide.reset_index(names="pupil"), folder / "pupils.sav")
    schools[["school", "sector"]].drop_duplicates().to_excel(folder / "schools.xlsx", index=False)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_run(page, files, local, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIERFIT_API", api := f"{local.url}/api/v1")
    monkeypatch.setenv("TIERFIT_URL", local.url)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PATH", f"{servers.TIERFIT.parent}{os.pathsep}{os.environ['PATH']}")
    # A page about what follows a fit may start from one.
    exec(examples(page, "python"), {"fit": tierfit.fit("schools.csv", "score ~ ses + (1|school)")})
    script = 'curl() { command curl --fail --show-error "$@"; }\n' + examples(page, "sh")
    env = servers.environment(api=api)
    ran = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert (ran.returncode, '"status":"failed"' in ran.stdout) == (0, False), ran.stderr
