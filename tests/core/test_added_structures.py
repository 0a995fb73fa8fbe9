"""A residual structure is one file and its registration: two new ones, against dense matrices."""

import json
import os
import subprocess
import sys
from pathlib import Path

import added_structures_run
import numpy as np
import pytest
from added_structures_run import VALUES, table
from scipy import stats

from r_scripts import run_in_r
from tierfit.analyses import ANALYSES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("added_structures")


@pytest.fixture(scope="module")
def results(folder):
    command = [sys.executable, added_structures_run.__file__, folder]
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def column(name):
    return table()[name].to_numpy()


def fixed_columns():
    return np.column_stack([np.ones(len(table())), column("t"), column("x")])


def parameters_of(result):
    """Return ρ, log σ², the log τ of sites and of people, and the log variance's slope in t."""
    model = result["residual_model"]
    rho = model["ma1"][0]["estimate"] if model["ma1"] else 0.0
    log_variance, slope = np.log(result["residual_variance"]), 0.0
    if model["variance"]:
        log_variance, slope = (row["estimate"] for row in model["variance"])
    log_taus = [np.log(level["covariance"][0][0]) for level in result["random"]]
    return np.array([rho, log_variance, *log_taus, slope])


def covariances(parameters):
    """Return the covariance of the residuals, and that of the outcome."""
    rho, log_variance, log_site, log_person, slope = parameters
    site, person = (column(name) == column(name)[:, None] for name in "sp")
    t, ratios = column("t"), 1.0 / column("w")
    sd = np.sqrt(np.exp(log_variance + slope * t) * ratios / ratios.mean())
    correlations = np.eye(t.size) + rho * person * (np.abs(t - t[:, None]) == 1)
    r = correlations * np.outer(sd, sd)
    return r, r + np.exp(log_site) * site + np.exp(log_person) * person


def gls(parameters):
    """Return β and its covariance."""
    weights = np.linalg.solve(covariances(parameters)[1], fixed_columns()).T
    covariance = np.linalg.inv(weights @ fixed_columns())
    return covariance @ weights @ column("y"), covariance


def log_likelihood(parameters, reml):
    v, (beta, covariance) = covariances(parameters)[1], gls(parameters)
    residuals = column("y") - fixed_columns() @ beta
    deviance = np.linalg.slogdet(2 * np.pi * v)[1] + residuals @ np.linalg.solve(v, residuals)
    if reml:
        deviance -= np.linalg.slogdet(2 * np.pi * covariance)[1]
    return -deviance / 2


@pytest.mark.parametrize(
    ("name", "free"),
    [
        ("reml", [0, 1, 2, 3]),
        ("ml", [0, 1, 2, 3]),
        ("precisions_alone", [1, 2, 3]),
        ("with_variance_formula", [0, 1, 2, 3, 4]),
    ],
)
def test_the_fit_is_the_maximum_of_the_dense_likelihood(results, name, free):
    result, step = results[name], 1e-3
    x, reml, steps = parameters_of(result), name != "ml", step * np.eye(5)[free]

    def gradient(at):
        changes = [log_likelihood(at + h, reml) - log_likelihood(at - h, reml) for h in steps]
        return np.array(changes) / (2 * step)

    assert result["converged"] and result["n_parameters"] == 3 + len(free)
    assert result["log_likelihood"] == pytest.approx(log_likelihood(x, reml), abs=1e-6)
    assert np.abs(gradient(x)).max() < 2e-3
    beta, covariance = gls(x)
    assert [row["estimate"] for row in result["fixed"]] == pytest.approx(beta, abs=1e-6)
    assert [row["se"] for row in result["fixed"]] == pytest.approx(np.diag(covariance) ** 0.5)
    if name != "precisions_alone":
        information = [(gradient(x - h) - gradient(x + h)) / (2 * step) for h in steps]
        error = np.linalg.inv(information)[0, 0] ** 0.5
        assert result["residual_model"]["ma1"][0]["se"] == pytest.approx(error, rel=2e-3)


def test_the_structure_is_tested_against_the_model_without_it(results):
    model = results["reml"]["residual_model"]
    gain = results["reml"]["log_likelihood"] - results["precisions_alone"]["log_likelihood"]
    for test in (model["ma1_test"], results["comparison"]["tests"][0]):
        assert test["df"] == 1
        assert test["p_value"] == pytest.approx(stats.chi2.sf(2 * gain, 1), rel=1e-4)
    assert model["precisions_test"] is None


def test_the_analyses_that_take_ar1_take_it_and_the_others_refuse(results):
    # The model has no interaction for simple slopes.
    for name in ANALYSES.keys() - {"simple_slopes"}:
        analysis, outcome = ANALYSES[name], results["analyses"][name]
        if "gaussian" not in analysis.families:
            continue
        if "ar1" in analysis.extensions:
            assert isinstance(outcome, dict), outcome
        else:
            assert "is not offered for a model with MA(1) residuals" in outcome


def test_residuals_are_normalised_by_the_dense_factor(results):
    r = covariances(parameters_of(results["reml"]))[0]
    residuals, order = results["analyses"]["residuals"], np.lexsort((column("t"), column("p")))
    raw = np.array(residuals["raw"])
    normalised = np.linalg.solve(np.linalg.cholesky(r[np.ix_(order, order)]), raw[order])
    assert residuals["pearson"] == pytest.approx(raw / np.sqrt(np.diag(r)), abs=1e-6)
    assert np.array(residuals["quantile"])[order] == pytest.approx(normalised, abs=1e-6)
    assert results["unpickled"] == residuals


def test_draws_have_the_fitted_covariance(results, folder):
    v = covariances(parameters_of(results["reml"]))[1]
    white = np.linalg.solve(np.linalg.cholesky(v), np.load(folder / "draws.npy").T)
    assert np.abs(np.cov(white) - np.eye(len(v))).max() < 0.13


@pytest.mark.parametrize("kind", ["parametric", "case"])
def test_the_bootstrap_follows_the_structures_figure(results, kind):
    (rho,) = results["reml"]["residual_model"]["ma1"]
    (figure,) = [row for row in results[kind]["components"] if row["term"] == "ma1"]
    assert (results[kind]["kind"], results[kind]["n_failed"]) == (kind, 0)
    assert figure["estimate"] == pytest.approx(rho["estimate"])
    # Resampling ten sites estimates what their jackknife does, which need not be the model's error.
    left_out = results["without_each_site"]
    error = np.sqrt((len(left_out) - 1) * np.var(left_out)) if kind == "case" else rho["se"]
    assert abs(figure["bias"]) < error and 0.6 < figure["se"] / error < 1.6


def test_the_figure_is_pooled_by_rubins_rules(results):
    separate = [results[name]["residual_model"]["ma1"][0] for name in VALUES]
    estimates, errors = np.array([(row["estimate"], row["se"]) for row in separate]).T
    total = np.mean(errors**2) + (1 + 1 / len(VALUES)) * estimates.var(ddof=1)
    model, pooling = results["pooled"]["residual_model"], results["pooled"]["pooling"]
    (rho,) = model["ma1"]
    assert [rho["estimate"], rho["se"]] == pytest.approx([estimates.mean(), total**0.5])
    assert pooling["ma1_test"]["p_value"] == pytest.approx(rho["p_value"])
    assert (model["precisions"], model["ma1_test"], pooling["precisions_test"]) == ("w", None, None)


def test_reports_show_the_structures(results, folder):
    rho = results["reml"]["residual_model"]["ma1"][0]["estimate"]
    exports = [(folder / f"model.{kind}").read_text("utf-8") for kind in ("md", "tex", "html")]
    for text in (results["text"], results["html"], *exports):
        assert "Moving average" in text and f"{rho:.3f}"[:-1] in text
    for text in (results["text"], results["pooled_text"]):
        assert "a moving average; precisions in w" in text and "No moving average" in text
    assert "Correlation of neighbours" in results["comparison_text"]
    assert "moving average. The rows' precisions were proportional to w." in results["methods"]
    assert results["equations"][1:] == ["Corr(e_ijk, e_hjk) = ρ", "σ_ijk^2 ∝ 1 / w"]


def test_refusals_name_the_structure(results):
    expected = [
        "cannot have both AR(1) residuals and MA(1) residuals",
        "Only the gaussian family can have MA(1) residuals",
        "MA(1) residuals need one row a time in each group",
        "Precisions must be positive",
        "not offered for a model with MA(1) residuals",
        "not offered with precisions",
    ]
    for part, message in zip(expected, results["refusals"], strict=True):
        assert part in message


@pytest.mark.needs("Rscript")
def test_nlme_finds_the_same_fit_from_the_exported_script(results, folder):
    (run,) = run_in_r([folder / "model.R"])
    assert run.error is None
    assert run.log_likelihood == pytest.approx(results["reml"]["log_likelihood"], abs=1e-4)
