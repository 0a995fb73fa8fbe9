"""The tutorial's commands run, and its figures are those of the example."""

import os
import re
import subprocess
from pathlib import Path

import docx

import servers

TEXT = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()


def test_the_tutorial_runs_and_its_figures_hold(local, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = f"{servers.TIERFIT.parent}{os.pathsep}{os.environ['PATH']}"
    env = servers.environment() | {"PATH": path, "API": f"{local.url}/api/v1", "no_proxy": "*"}
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", TEXT, re.S):
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["sh", "-ec", code], env=env, check=True, capture_output=True)

    result = names["fit"].result
    assert f"{result.n_obs:,} pupils in {result.n_groups['school']} schools" in TEXT
    assert f"goes with {result.fixed[1].estimate:.1f} more points" in TEXT
    assert f"an SD of {result.random[0].covariance[1][1] ** 0.5:.1f} over" in TEXT
    steps = names["steps"]
    assert steps.models[steps.tests[-1].larger].name == "Random slopes"
    assert steps.tests[-1].p_value < 0.0001
    assert docx.Document("tables.docx").tables[0].cell(2, 0).text == "ses"
    assert "<svg" in Path("group_lines.svg").read_text()
    assert "guarded intervals" in Path("report.html").read_text()
    assert f"{result.fixed[1].estimate:.3f}" in Path("tables.md").read_text()
