"""Bootstraps, studies and power in Python and on the command line."""

import json

import pytest
from typer.testing import CliRunner

import tierfit
from servers import TIERFIT, shown_on_a_terminal
from tierfit_backend.cli import app

FORMULA = "score ~ ses + (1 | school)"
STUDY = {"generator": {"kind": "bassiri", "groups": 10, "size": 5}, "replicates": 5, "seed": 1}


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def fit(example_file):
    return tierfit.fit(example_file, FORMULA)


@pytest.fixture
def study_file(tmp_path):
    (path := tmp_path / "study.json").write_text(json.dumps(STUDY), encoding="utf-8-sig")
    return path


def test_a_fit_is_bootstrapped(fit, example_file, tmp_path):
    told = []
    result = fit.bootstrap(kind="wild", replicates=20, seed=1, progress=lambda *a: told.append(a))
    assert told[-1] == (20, 20) and "<table" in result._repr_html_()
    assert "Coefficients (95% guarded intervals)" in str(result)

    options = ["--bootstrap", "--replicates", 20, "--seed", 1, "--bootstrap-option", "kind=wild"]
    options += ["--export", f"replicates={tmp_path / 'draws.csv'}"]
    assert str(result) in run("fit", example_file, FORMULA, *options)
    assert len((tmp_path / "draws.csv").read_text().splitlines()) == 21
    (added,) = json.loads(run("fit", example_file, FORMULA, *options, "--json"))["analyses"]
    assert added["result"] == result.model_dump()


def test_a_study_comes_from_a_file_or_from_keywords(study_file):
    result = tierfit.study(**STUDY | {"seed": 2})
    assert "Coverage" in str(result)
    assert run("study", study_file, "--seed", 2) == f"{result}\n"


def test_a_study_draws_on_a_model_of_a_file(fit, example_file, study_file):
    request = STUDY | {"generator": {"kind": "fitted"}}
    study_file.write_text(json.dumps(request))
    printed = run("study", study_file, "--data", example_file, "--model", FORMULA, "--json")
    assert json.loads(printed) == tierfit.study(request, fit).model_dump(mode="json")


def test_power_takes_its_keys_as_options():
    result = tierfit.power(groups=40, size=25, icc=0.15, effect_size=0.3, sides=1)
    options = ["--groups", 40, "--size", 25, "--icc", 0.15, "--effect-size", 0.3, "--sides", 1]
    assert run("power", *options) == f"{result}\n"
    assert f"{result.power:.3f}" in str(result)


def test_a_terminal_gets_a_progress_bar(study_file, compiled_core):
    shown = shown_on_a_terminal([TIERFIT, "study", study_file])
    assert b"Data sets" in shown and b"5/5" in shown


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda fit: fit.bootstrap(replicate=5), "replicates"),
        (lambda fit: tierfit.study("kamala"), "kamali"),
        (lambda fit: tierfit.study("kamali", replicates=1), "replicates"),
        (lambda fit: tierfit.study(fit), "goes second"),
        (lambda fit: tierfit.study(STUDY, fit), "its own data"),
        (lambda fit: tierfit.power(groups=40, size=25), "icc"),
        (lambda fit: run("study", "absent.json"), "presets are"),
        (lambda fit: run("study", __file__), "not valid JSON"),
        (lambda fit: run("study", "wang", "--model", FORMULA), "needs --data"),
    ],
)
def test_bad_input_names_its_cause(fit, call, cause):
    with pytest.raises(tierfit.InputError, match=cause):
        call(fit)
