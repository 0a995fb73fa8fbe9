import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import tierfit
from servers import TIERFIT, environment

FORMULA = "score ~ ses + sex + (1 | school)"


def run(*arguments, **settings):
    command = [TIERFIT, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=environment(**settings), timeout=300
    )


def test_fit_prints_the_librarys_table(example_file, compiled_core):
    done = run("fit", example_file, FORMULA)
    assert (done.returncode, done.stdout) == (0, f"{tierfit.fit(example_file, FORMULA)}\n")
    assert "comma-separated" in done.stderr


def test_fit_passes_on_every_option(example_file, compiled_core):
    options = ["--family", "ordinal", "--link", "probit", "--json"]
    options += ["--method", "agq", "--quadrature-points", "5"]
    options += ["--levels", "motivation=low, medium, high", "--levels", "sex=girl,boy"]
    options += ["--read", "footer_rows=10"]
    done = run("fit", example_file, "motivation ~ sex + (1 | school)", *options)
    result = json.loads(done.stdout)
    assert (result["link"], result["method"], result["quadrature_points"]) == ("probit", "agq", 5)
    assert [row["term"] for row in result["thresholds"]] == ["low|medium", "medium|high"]
    assert [row["term"] for row in result["fixed"]] == ["sex[boy]"]
    assert result["n_obs"] == len(example_file.read_text().splitlines()) - 11


def test_fit_adds_analyses(example_file, compiled_core):
    fit = tierfit.fit(example_file, FORMULA)
    asked = ["--analysis", "kenward_roger", "--analysis", 'variance_components={"level": 0.8}']
    done = run("fit", example_file, FORMULA, *asked)
    assert done.returncode == 0
    for shown in (fit, fit.kenward_roger(), fit.variance_components(level=0.8)):
        assert str(shown) in done.stdout

    done = run("fit", example_file, FORMULA, "--analysis", "simple_slopes", *asked, "--json")
    failed, _, last = json.loads(done.stdout)["analyses"]
    assert (done.returncode, failed["result"]) == (1, None) and failed["error"] in done.stderr
    assert (last["kind"], last["options"]) == ("variance_components", {"level": 0.8})
    assert last["result"]["level"] == 0.8
    assert "kenward_roger: " in run("analyses").stdout


def test_fit_shows_the_notes_of_the_columns_it_uses(example_file, tmp_path, compiled_core):
    table = pd.read_csv(example_file)
    table.loc[:20, ["ses", "absences"]] = -99
    table.to_csv(tmp_path / "coded.csv", index=False)
    notes = run("fit", tmp_path / "coded.csv", FORMULA).stderr
    assert re.search("^ses: .*99", notes, re.M) and "absences" not in notes


def test_example_prints_the_example(example_file):
    assert run("example").stdout == example_file.read_text()


def assert_refused(done, named):
    assert (done.returncode, done.stdout) == (1, "")
    assert named in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["score ~ sess"], "'ses'"),
        ([FORMULA, "--method", "agq"], "does not suit"),
        ([FORMULA, "--levels", "sex"], "NAME=VALUE"),
        ([FORMULA, "--read", "seperator=tab"], "seperator"),
        ([FORMULA, "--analysis", "kenward"], "kenward_roger"),
        ([FORMULA, "--analysis", "groups=school"], "JSON object"),
        ([FORMULA, "--analysis", 'groups={"grop": 1}'], "'grop'"),
        ([FORMULA, "--analysis", "proportional_odds"], "ordinal"),
    ],
)
def test_a_bad_fit_gets_a_message(example_file, arguments, named):
    assert_refused(run("fit", example_file, *arguments), named)


def test_bad_settings_get_a_message(tmp_path, local):
    serve = ["serve", "--data-dir", tmp_path, "--port"]
    assert_refused(run("worker"), "TIERFIT_BROKER_URL")
    assert_refused(run(*serve, 0, workers="many"), "TIERFIT_WORKERS")
    assert_refused(run(*serve, local.api.base_url.port), "--port")
    nowhere = f"postgresql:///tierfit?host={tmp_path}"
    assert_refused(run(*serve, 0, database_url=nowhere), "Cannot open the database")


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli", {"fastapi", "sqlalchemy", "pandas", "numba"}),
        ("server", {"numba", "celery"}),
        ("app", {"scipy", "numba", "matplotlib"}),
    ],
)
def test_start_up_imports_only_what_it_needs(module, unwanted):
    code = f"import sys, tierfit_backend.{module}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not unwanted & set(imported)
