"""Estimation fits a family with two predictors and a log-density that is not concave."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from test_likelihoods import GRID, LOG_WEIGHTS, assert_gradient
from two_part_family import INFLATED, inflated_design

from references import PUBLISHED, data_path
from tierfit.estimation.choice import estimate
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import start
from tierfit.families import FAMILIES


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(FAMILIES, INFLATED.name, INFLATED)


def counts(seed=1, n_groups=30, size=12):
    rng = np.random.default_rng(seed)
    g = np.arange(n_groups).repeat(size)
    x, w = rng.normal(size=(2, g.size))
    in_mean, in_zero = rng.normal(0, [[0.5], [0.9]], (2, n_groups))[:, g]
    is_zero = rng.random(g.size) < special.expit(-0.5 + 0.8 * w + in_zero)
    y = np.where(is_zero, 0, rng.poisson(np.exp(1.2 + 0.4 * x + in_mean)))
    crossed = rng.integers(7, size=g.size)
    return pd.DataFrame({"y": y, "x": x, "w": w, "g": g, "top": g // 5, "c": crossed})


def log_densities(y, eta, zeta):
    as_count = stats.poisson.logpmf(y, np.exp(eta)) + special.log_expit(-zeta)
    return np.logaddexp(as_count, np.where(y == 0, special.log_expit(zeta), -np.inf))


@pytest.mark.parametrize(
    ("random", "zero", "points"),
    [
        ("", "~ w", 1),
        ("+ (1 + x | g)", "~ w + offset(x)", 1),
        ("+ (1 | g)", "~ w + (1 | g)", 1),
        ("+ (1 | g)", "~ w + (1 | g)", 5),
        ("+ (1 | top) + (1 | g)", "~ 1 + (1 | top)", 3),
        ("+ (1 | g) + (1 | c)", "~ w + (1 | c) + (1 | g)", 1),
        ("+ (1 | g) + (1 | c)", "~ w + (1 | c) + (1 | g)", 3),
    ],
)
def test_the_gradient_is_that_of_the_approximation(random, zero, points):
    likelihood = MarginalLikelihood(inflated_design(counts(), f"y ~ x {random}", zero))
    x = start(likelihood).x
    likelihood.points = points
    assert_gradient(likelihood, x + np.random.default_rng(1).normal(0, 0.1, x.size))


def test_the_fit_maximises_the_integral_over_both_parts_effects():
    table = counts()
    design = inflated_design(table, "y ~ x + (1 | g)", "~ w + (1 | g)", quadrature_points=25)
    fit = estimate(design)
    variances = fit.random[0].covariance
    assert fit.converged and variances[0, 1] == 0.0 and variances.diagonal().min() > 0.1

    def integral(values):
        total = 0.0
        for _, rows in table.groupby("g"):
            eta = values[0] + values[1] * rows.x.to_numpy() + values[4] * GRID[:, None, None]
            zeta = values[2] + values[3] * rows.w.to_numpy() + values[5] * GRID[:, None]
            logs = log_densities(rows.y.to_numpy(), eta, zeta).sum(axis=-1)
            total += special.logsumexp(logs + LOG_WEIGHTS + LOG_WEIGHTS[:, None])
        return total

    values = np.concatenate(
        [fit.coefficients, fit.parts["zero"].coefficients, np.sqrt(variances.diagonal())]
    )
    assert fit.log_likelihood == pytest.approx(integral(values), abs=1e-3)
    assert np.abs(optimize.approx_fprime(values, integral, 1e-6)).max() < 0.02


@pytest.mark.parametrize("log_mean", [0.5, 1.0, 1.5])
def test_the_mode_is_found_from_where_the_curvature_is_negative(log_mean):
    table = counts()
    table.loc[table.g < 3, "y"] = 0
    likelihood = MarginalLikelihood(inflated_design(table, "y ~ 1 + (1 | g)", "~ 1"))
    zeta, sd = -1.0, 2.0

    def group_value(y):
        def height(u):
            return log_densities(y, log_mean + sd * u, zeta).sum() - u**2 / 2

        def curvature(u):
            return (2 * height(u) - height(u + 1e-4) - height(u - 1e-4)) / 1e-8

        nearest = max(GRID, key=height)
        top = optimize.minimize_scalar(
            lambda u: -height(u), (nearest - 0.2, nearest, nearest + 0.2)
        )
        return -top.fun - np.log(curvature(top.x)) / 2, curvature(0.0)

    values, at_start = zip(
        *(group_value(y.to_numpy()) for _, y in table.y.groupby(table.g)), strict=True
    )
    assert min(at_start) < 0.0
    point = likelihood.evaluate(np.array([log_mean, zeta, sd]))
    assert point.value == pytest.approx(sum(values), abs=1e-4)


@pytest.mark.published_data
def test_the_fit_is_glmmtmbs():
    path = PUBLISHED / "further/cases/families_salamanders_inflated_poisson.json"
    case = json.loads(path.read_text())
    spec, expect, tolerance = case["spec"], case["expect"], case["tolerance"]
    table = pd.read_csv(data_path(case))
    fit = estimate(
        inflated_design(table, spec["formula"], spec["zero_inflation"], method="laplace")
    )
    assert abs(fit.log_likelihood - expect["log_likelihood"]) <= tolerance["log_likelihood"]
    for ours, rows in ((fit, expect["fixed"]), (fit.parts["zero"], expect["parts"]["zero"])):
        values, errors = np.array([(row["estimate"], row["se"]) for row in rows]).T
        assert np.abs((ours.coefficients - values) / errors).max() <= tolerance["estimate"]
        assert ours.errors == pytest.approx(errors, rel=tolerance["se"])
