"""`tierfit fit --export` and `--plot`, and the exported curl commands."""

import json
import subprocess

import docx
import pandas as pd
import pytest
from typer.testing import CliRunner

import tierfit
from tierfit.report.exports.document import Recipe, document_of
from tierfit.report.exports.registry import EXPORTS
from tierfit.tables.options import ReadOptions
from tierfit_backend.cli import app

FORMULA = "score ~ ses + (1 | school)"


def run(data, *options):
    return CliRunner().invoke(app, ["fit", str(data), FORMULA, *options])


def test_files_are_written_and_one_that_fails_costs_no_other(example_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = run(
        example_file,
        *("--analysis", "kenward_roger", "--export", "a.docx", "--export", "groups=b.csv"),
        *("--export", "d.R"),
        *("--plot", "interaction.svg", "--plot", "caterpillar.svg", "--plot", "residuals-2=c.png"),
    )
    assert ran.exit_code == 1 and "Error in interaction.svg" in ran.stderr
    assert {path.name for path in tmp_path.iterdir()} == {
        "a.docx",
        "b.csv",
        "caterpillar.svg",
        "c.png",
        "d.R",
        "d-data.rds",
    }
    assert any("Kenward" in paragraph.text for paragraph in docx.Document("a.docx").paragraphs)
    assert len(pd.read_csv("b.csv")) == 40


def test_a_bad_name_is_refused_before_fitting(example_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for options, named in [
        (("--export", str(example_file)), "would replace the data"),
        (("--export", "a.pdf"), ".docx"),
        (("--export", "none/a.md"), "folder"),
        (("--export", "a.csv", "--export", "groups=a.csv"), "twice"),
        (("--plot", "pie.svg"), "caterpillar"),
    ]:
        ran = run(example_file, *options)
        assert isinstance(ran.exception, tierfit.InputError) and named in str(ran.exception)
        assert not ran.stdout


@pytest.mark.needs("curl")
def test_the_curl_commands_repeat_the_fit(local, example_file, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    name, data = 'it\'s "$(x)" \\ Größe', tmp_path / 'a,b;"c" $(d).csv'
    pd.read_csv(example_file).rename(columns={"ses": name}).to_csv(data, index=False)
    fit = tierfit.fit(data, FORMULA.replace("ses", f"`{name}`"), method="ml")
    recipe = Recipe(fit.design.spec, str(data), ReadOptions(missing="@x"), local.url)
    script = EXPORTS["curl"].write(document_of(fit.result, recipe=recipe))
    answer = subprocess.run(["sh"], input=script, capture_output=True, check=True).stdout
    slope = json.loads(answer)["result"]["fixed"][1]
    assert (slope["term"], slope["se"]) == (name, pytest.approx(fit.result.fixed[1].se))
