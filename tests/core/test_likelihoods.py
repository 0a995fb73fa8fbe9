"""The compiled likelihoods against differences, dense formulas and brute-force integration."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from simulated_models import COMPILED_LINKS, simulate

import tierfit
from tierfit.algebra import scalars
from tierfit.compiled import kernel
from tierfit.estimation.linear import linear_likelihood
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import start
from tierfit.model.build import build_design
from tierfit.model.spec import Spec
from tierfit.runtime import compiling_less

STRUCTURES = [
    ("", 1),
    ("+ (1 + x | g)", 1),
    ("+ (1 + x | g)", 3),
    ("+ (1 + x || g) + (1 | h)", 1),
    ("+ (1 | g) + (1 + x | h)", 2),
    ("+ (1 + x | g) + (1 | h)", 2),
    ("+ (1 | d) + (1 + x | g) + (1 | h)", 1),
    ("+ (1 | d) + (1 | g) + (1 | h)", 2),
    ("+ (1 + x | g) + (1 + x | c) + (1 | d)", 1),
    ("+ (1 + x | g) + (1 + x | c) + (1 | d)", 3),
    ("+ (1 | h) + (1 | c)", 2),
]
LATENT = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def assert_gradient(likelihood, x):
    steps = 1e-5 * np.eye(x.size)
    ends = [[likelihood.evaluate(x + side * step).value for side in (1, -1)] for step in steps]
    differences = np.subtract(*np.transpose(ends)) / 2e-5
    np.testing.assert_allclose(likelihood.evaluate(x).gradient, differences, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize(("family", "link"), COMPILED_LINKS)
@pytest.mark.parametrize(("random", "points"), STRUCTURES)
def test_the_gradient_is_that_of_the_approximation(family, link, random, points):
    spec = Spec(formula=f"y ~ x + w {random}", family=family, link=link, method="laplace")
    likelihood = MarginalLikelihood(build_design(simulate(family, n_groups=9, size=8), spec))
    x = start(likelihood).x
    likelihood.points = points
    assert_gradient(likelihood, x + np.random.default_rng(1).normal(0, 0.2, x.size))


@pytest.mark.parametrize("method", ["ml", "reml"])
@pytest.mark.parametrize("random", sorted({random for random, _ in STRUCTURES[1:]}))
def test_linear_fits_agree_with_dense_formulas(random, method):
    table = simulate("gaussian")
    fit = tierfit.fit(table, f"y ~ x + w {random}", method=method)
    result, x, y = fit.result, np.column_stack([np.ones(len(table)), table.x, table.w]), table.y
    v = result.residual_variance * np.eye(len(table))
    for block in result.random:
        z, codes = x[:, : len(block.terms)], table[block.group].to_numpy()
        v += (z @ block.covariance @ z.T) * (codes == codes[:, None])
    precision = x.T @ np.linalg.solve(v, x)
    beta = np.linalg.solve(precision, x.T @ np.linalg.solve(v, y))
    value = stats.multivariate_normal(x @ beta, v).logpdf(y)
    if method == "reml":
        value += (3 * math.log(2 * math.pi) - np.linalg.slogdet(precision)[1]) / 2
    assert result.log_likelihood == pytest.approx(value, abs=1e-6)
    assert [c.estimate for c in result.fixed] == pytest.approx(beta, abs=1e-6)
    errors = np.sqrt(np.linalg.inv(precision).diagonal())
    assert [c.se for c in result.fixed] == pytest.approx(errors, rel=1e-5)
    likelihood = linear_likelihood(fit.design)
    assert_gradient(
        likelihood, np.random.default_rng(2).normal(size=likelihood.random.n_parameters)
    )


def row_densities(result, table, effects):
    """log p(y | b) by SciPy, (..., n_rows), for additions to η of shape (M, ..., n_rows)."""
    beta = np.array([c.estimate for c in result.fixed]).reshape(len(effects), -1)
    x = np.array([np.ones(len(table)), table.x])[-beta.shape[1] :]
    eta, y = [fixed + own for fixed, own in zip(beta @ x, effects, strict=True)], table.y.to_numpy()
    if result.family == "multinomial":
        logs = special.log_softmax([0 * eta[0], *eta], axis=0)
        return sum(log * (y == k) for k, log in enumerate(logs))
    if result.family == "poisson":
        return stats.poisson.logpmf(y, np.exp(eta[0]))
    if result.family == "negative_binomial":
        size = result.dispersion
        return stats.nbinom.logpmf(y, size, size / (size + np.exp(eta[0])))
    if result.family == "gamma":
        return stats.gamma.logpdf(y, result.dispersion, scale=np.exp(eta[0]) / result.dispersion)
    latent = LATENT[result.link]
    if result.family == "binomial":
        return np.where(y == 1, latent.logcdf(eta[0]), latent.logsf(eta[0]))
    cuts = np.array([-np.inf, *(t.estimate for t in result.thresholds), np.inf])
    return np.log(latent.cdf(cuts[y + 1] - eta[0]) - latent.cdf(cuts[y] - eta[0]) + 1e-300)


def root_of(covariance):
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0))


GRID = np.linspace(-7, 7, 71)
LOG_WEIGHTS = stats.norm.logpdf(GRID) + np.log(GRID[1] - GRID[0])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("family", "link"), COMPILED_LINKS)
def test_quadrature_in_two_dimensions_is_the_integral(family, link):
    table, plain = simulate(family), family == "multinomial"
    formula = "y ~ x + (1 | g)" if plain else "y ~ x + (1 + x | g)"
    keys = {"family": family, "link": link, "method": "agq", "quadrature_points": 25}
    result = tierfit.fit(table, formula, **keys).result
    b = np.tensordot(root_of(result.random[0].covariance), np.meshgrid(GRID, GRID), 1)[..., None]
    total = 0.0
    for _, rows in table.groupby("g"):
        logs = row_densities(result, rows, b if plain else [b[0] + b[1] * rows.x.to_numpy()])
        total += special.logsumexp(logs.sum(axis=-1) + LOG_WEIGHTS + LOG_WEIGHTS[:, None])
    assert result.log_likelihood == pytest.approx(total, abs=1e-5)


@pytest.mark.parametrize("family", ["binomial", "ordinal", "poisson"])
def test_nested_quadrature_is_the_integral(family):
    table = simulate(family, seed=3)
    keys = {"family": family, "method": "agq", "quadrature_points": 21}
    result = tierfit.fit(table, "y ~ x + (1 | g/h)", **keys).result
    outer, inner = (math.sqrt(block.covariance[0][0]) for block in result.random)
    assert min(outer, inner) > 0.1
    b, total = (outer * GRID[:, None] + inner * GRID)[..., None], 0.0
    for _, school in table.groupby("g"):
        rooms = (row_densities(result, rows, [b]).sum(axis=-1) for _, rows in school.groupby("h"))
        given = sum(special.logsumexp(room + LOG_WEIGHTS, axis=1) for room in rooms)
        total += special.logsumexp(given + LOG_WEIGHTS)
    assert result.log_likelihood == pytest.approx(total, abs=1e-5)


@pytest.mark.parametrize("groups", [("d", "g", "h"), ("g", "c")])
def test_laplace_is_the_dense_formula(groups):
    table = simulate("binomial", seed=3)
    formula = "y ~ x" + "".join(f" + (1 | {group})" for group in groups)
    result = tierfit.fit(table, formula, family="binomial", method="laplace").result
    z = np.hstack(
        [pd.get_dummies(table[b.group]) * math.sqrt(b.covariance[0][0]) for b in result.random]
    )
    mode = optimize.minimize(
        lambda u: u @ u / 2 - row_densities(result, table, [z @ u]).sum(),
        np.zeros(z.shape[1]),
        tol=1e-9,
    )
    p = special.expit(result.fixed[0].estimate + result.fixed[1].estimate * table.x + z @ mode.x)
    curvature = np.eye(z.shape[1]) + z.T * np.asarray(p * (1 - p)) @ z
    value = -mode.fun - np.linalg.slogdet(curvature)[1] / 2
    assert result.log_likelihood == pytest.approx(value, abs=1e-5)


def test_one_huge_group_among_groups_of_one():
    rng = np.random.default_rng(4)
    g = np.concatenate([np.zeros(100_000, int), np.arange(1, 201)])
    x = rng.normal(size=g.size)
    y = rng.poisson(np.exp(0.3 * x + rng.normal(0, 0.8, 201)[g]))
    table = pd.DataFrame({"y": y, "x": x, "g": g})
    result = tierfit.fit(table, "y ~ x + (1 | g)", family="poisson", quadrature_points=31).result
    sd, total = math.sqrt(result.random[0].covariance[0][0]), 0.0
    for _, rows in table.groupby("g"):
        grid = np.linspace(-7, 7, 281)
        if len(rows) > 1:
            fixed = result.fixed[0].estimate + result.fixed[1].estimate * rows.x
            grid = math.log(rows.y.sum() / np.exp(fixed).sum()) + np.linspace(-0.04, 0.04, 41)
        logs = row_densities(result, rows, [grid[:, None]]).sum(axis=1)
        total += special.logsumexp(logs + stats.norm.logpdf(grid, 0, sd), b=grid[1] - grid[0])
    assert result.converged
    assert result.log_likelihood == pytest.approx(total, abs=1e-4)


def test_large_overdispersed_counts():
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"x": rng.normal(size=300)})
    table["y"] = rng.poisson(np.exp(9 + 2 * table.x) * rng.gamma(3.0, 1 / 3, 300))
    result = tierfit.fit(table, "y ~ x", family="negative_binomial").result
    assert result.converged
    assert result.log_likelihood == pytest.approx(row_densities(result, table, [0.0]).sum())
    assert result.dispersion == pytest.approx(3.0, rel=0.2)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_first_fit_that_compiles_less_gives_the_same(monkeypatch, family):
    usual = tierfit.fit(simulate(family), "y ~ x + (1 + x | g)", family=family)
    monkeypatch.delattr("tierfit.estimation.integral._FUSED")
    monkeypatch.delattr("tierfit.estimation.linear_likelihood._evaluate_fused")
    with compiling_less():
        first = tierfit.fit(simulate(family), "y ~ x + (1 + x | g)", family=family)
    np.testing.assert_allclose(first.estimates.coefficients, usual.estimates.coefficients)


@kernel
def exp_and_log(values, powers):
    return [(scalars.exp(values[k]), scalars.log(powers[k])) for k in range(values.size)]


def test_exp_and_log_are_accurate():
    values = np.concatenate([np.linspace(-700, 700, 4001), np.linspace(-1, 1, 1001)])
    found = np.array(exp_and_log(values, np.exp(values)))
    np.testing.assert_allclose(found[:, 0], np.exp(values), rtol=1e-15)
    np.testing.assert_allclose(found[:, 1], np.log(np.exp(values)), rtol=1e-15, atol=1e-18)
