"""Quadrature over the largest crossed factor: its likelihood, its points, and what follows it."""

import itertools
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from simulated_models import COMPILED_LINKS, simulate
from test_likelihoods import GRID, LOG_WEIGHTS, row_densities

import tierfit
from tierfit.errors import InputError
from tierfit.estimation import points
from tierfit.estimation.choice import estimate
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import start
from tierfit.estimation.refit import refit
from tierfit.model.build import build_design
from tierfit.model.checks import crossed
from tierfit.model.spec import Spec
from tierfit.report.exports.methods import methods_paragraph

CROSSED = "y ~ x + (1 | person) + (1 | item)"


def answers(n_persons=200, n_items=10, rows=3, family="binomial", seed=0):
    """Each person answers so many different items."""
    rng = np.random.default_rng(seed)
    person = np.arange(n_persons).repeat(rows)
    item = rng.random((n_persons, n_items)).argsort()[:, :rows].ravel()
    x = rng.normal(size=person.size)
    eta = 0.5 * x + rng.normal(0, 1.5, n_persons)[person] + np.linspace(-1, 1, n_items)[item]
    if family == "poisson":
        y = rng.poisson(np.exp(eta - 1))
    else:
        y = np.digitize(rng.logistic(eta), [0] if family == "binomial" else [-1, 1])
    return pd.DataFrame({"y": y, "x": x, "person": person, "item": item})


def fit(table, formula=CROSSED, family="binomial", **options):
    return tierfit.fit(table, formula, family=family, **options)


def notes(result):
    return {note.code: note.message for note in result.notes}


def sds(result):
    return {block.group: math.sqrt(block.covariance[0][0]) for block in result.random}


def log_integrand_of_items(result, table, v):
    """h(v), with each person's effect integrated on a grid. Persons have equally many rows."""
    sd = sds(result)
    effects = sd["person"] * GRID[:, None] + sd["item"] * np.asarray(v)[table.item]
    logs = row_densities(result, table, [effects])
    by_person = logs.reshape(GRID.size, table.person.nunique(), -1).sum(axis=2)
    return special.logsumexp(by_person + LOG_WEIGHTS[:, None], axis=0).sum() - np.dot(v, v) / 2


def mode_and_curvature(function, size):
    mode = optimize.minimize(lambda v: -function(v), np.zeros(size), jac="3-point", tol=1e-7).x
    steps = 2e-3 * np.eye(size)
    signs = list(itertools.product((1, -1), repeat=2))
    second = [
        [sum(s * t * function(mode + s * a + t * b) for s, t in signs) for a in steps]
        for b in steps
    ]
    return mode, -np.array(second) / 4e-3**2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("family", ["binomial", "ordinal"])
def test_the_likelihood_is_that_of_brute_force_integration(family):
    table = answers(n_persons=40, n_items=3, rows=2, family=family, seed=1)
    fitted = fit(table, family=family, quadrature_points=21, reml=False)
    result = fitted.result
    assert sds(result)["person"] > 1.0 and sds(result)["item"] > 0.3

    def height(v):
        return log_integrand_of_items(result, table, v)

    mode, curvature = mode_and_curvature(height, 3)
    half_log_determinant = np.linalg.slogdet(curvature)[1] / 2
    assert result.log_likelihood == pytest.approx(height(mode) - half_log_determinant, abs=1e-4)

    # All 43 effects integrated: the items' on a grid of 9³ points, one SD apart.
    root = np.linalg.inv(np.linalg.cholesky(curvature))
    heights = [height(mode + z @ root) for z in itertools.product(range(-4, 5), repeat=3)]
    exact = special.logsumexp(heights) + 3 * stats.norm.logpdf(0) - half_log_determinant
    likelihood = MarginalLikelihood(fitted.design)
    laplace = likelihood.evaluate(fitted.estimates.optimum.point.x).value
    assert result.log_likelihood == pytest.approx(exact, abs=0.02)
    assert abs(laplace - exact) > 0.3


@pytest.mark.parametrize(("family", "link"), COMPILED_LINKS)
def test_the_gradient_is_exact_and_smooth(family, link):
    formula = "y ~ x + (1 + x | g) + (1 + x | c)"
    spec = Spec(formula=formula, family=family, link=link)
    likelihood = MarginalLikelihood(build_design(simulate(family, n_groups=15, size=5), spec))
    x = start(likelihood).x
    x += np.random.default_rng(1).normal(0, 0.2, x.size)
    likelihood.points = 3
    gradient = likelihood.evaluate(x).gradient
    ends = [
        [likelihood.evaluate(x + side * step) for side in (1, -1)] for step in 1e-4 * np.eye(x.size)
    ]
    differences = [(up.value - down.value) / 2e-4 for up, down in ends]
    hessian = np.array([(up.gradient - down.gradient) / 2e-4 for up, down in ends])
    np.testing.assert_allclose(gradient, differences, atol=1e-4)
    np.testing.assert_allclose(hessian, hessian.T, atol=1e-3)


@pytest.mark.parametrize("random", ["(1 | person)", "(1 + x | person)"])
def test_without_the_other_variance_it_is_the_nested_likelihood(random):
    table, values = answers(), []
    for other in ("", "+ (1 | item)"):
        spec = Spec(formula=f"y ~ x + {random} {other}", family="binomial")
        likelihood = MarginalLikelihood(build_design(table, spec))
        likelihood.points = 5
        x = np.full(likelihood.fixed.n_parameters + likelihood.random.n_parameters, 0.7)
        x[-1] *= not other
        values.append(likelihood.evaluate(x).value)
    assert values[1] == pytest.approx(values[0], abs=1e-8)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_restricted_fit_maximises_the_adjusted_profile_of_the_quadrature(family):
    table = answers(family=family)
    restricted, plain = (
        fit(table, family=family, quadrature_points=9, reml=r) for r in (None, False)
    )
    result = restricted.result
    assert (result.reml, result.converged, result.quadrature_group) == (True, True, "person")
    likelihood = MarginalLikelihood(restricted.design)
    likelihood.points = 9

    def adjusted_profile(theta):
        def value(beta):
            return likelihood.evaluate(np.concatenate([beta, theta])).value

        beta, information = mode_and_curvature(value, 2)
        return value(beta) - np.linalg.slogdet(information)[1] / 2

    def gradient_at(fitted):
        theta = fitted.estimates.optimum.point.x[2:]
        steps = 0.005 * np.eye(2)
        return (
            np.array([adjusted_profile(theta + s) - adjusted_profile(theta - s) for s in steps])
            / 0.01
        )

    assert np.abs(gradient_at(restricted)).max() < 0.02
    assert np.abs(gradient_at(plain)).max() > 0.5


def test_a_nested_fit_needs_no_crossed_kernel():
    program = """
import numpy as np, pandas as pd, tierfit
from tierfit.algebra import crossed, sheared
from tierfit.estimation import crossed_gradient, crossed_nodes

def count_compiled():
    return sum(
        len(getattr(kernel, "signatures", ()))
        for module in (crossed, sheared, crossed_gradient, crossed_nodes)
        for kernel in vars(module).values()
        if getattr(kernel, "__module__", None) == module.__name__
    )

rows = np.arange(120)
y = np.random.default_rng(0).logistic(rows // 12 - 5) > 0
table = pd.DataFrame({"y": y, "g": rows // 12, "c": rows % 7})
for formula in ("y ~ (1 | g)", "y ~ (1 | g) + (1 | c)"):
    result = tierfit.fit(table, formula, family="binomial").result
    print(result.reml, result.method, count_compiled() > 0)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines() == ["True agq False", "True agq True"]


@pytest.mark.parametrize("reml", [False, True])
def test_the_default_takes_as_many_points_as_are_needed(reml):
    table = answers()
    default, many = (fit(table, quadrature_points=k, reml=reml).result for k in (None, 31))
    assert (default.method, default.quadrature_group, default.reml) == ("agq", "person", reml)
    assert default.converged and 3 < default.quadrature_points < 31
    assert not notes(default).keys() & {"crossed_laplace", "quadrature_limit"}
    assert sds(default) == pytest.approx(sds(many), abs=3e-3)
    assert default.fixed[1].se == pytest.approx(many.fixed[1].se, rel=1e-3)


@pytest.mark.parametrize(
    "options", [{"method": "laplace"}, {"method": "ml"}, {"quadrature_points": 1}]
)
def test_the_laplace_approximation_is_still_there_with_its_note(options):
    result = fit(answers(), **options).result
    assert (result.method, result.quadrature_group) == ("laplace", None)
    assert "can understate variances" in notes(result)["crossed_laplace"]
    assert sds(result)["person"] < 0.9 * sds(fit(answers()).result)["person"]


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("log_mean", [6, 16])
def test_the_default_stays_at_one_point_where_that_is_enough(log_mean, reml):
    table, rng = answers(n_persons=40, n_items=6, rows=4), np.random.default_rng(2)
    table["y"] = rng.poisson(np.exp(log_mean + rng.normal(size=40)[table.person] + table.item / 5))
    default, named = (
        fit(table, family="poisson", method=m, reml=reml).result for m in ("auto", "agq")
    )
    assert default.method == "laplace" and "crossed_laplace" not in notes(default)
    assert named.converged and named.quadrature_points == 3
    assert sds(named) == pytest.approx(sds(default), rel=1e-3)


def test_the_work_limit_is_reported(monkeypatch):
    monkeypatch.setattr(points, "AUTOMATIC_WORK", 5e4)
    result = fit(answers()).result
    assert result.method == "laplace"
    assert "only the Laplace approximation. More points" in notes(result)["quadrature_limit"]


def test_too_many_points_are_refused():
    with pytest.raises(InputError, match=r"for each of 3 random effects .* Use at most 2\d,"):
        fit(answers(), "y ~ x + (1 + x + I(x^2) | person) + (1 | item)", quadrature_points=50)


def test_a_second_factor_with_few_rows_is_noted():
    result = fit(answers(n_items=100)).result
    assert "The groups of 'item' have fewer than 10 rows" in notes(result)["crossed_laplace"]


def test_quadrature_takes_the_factor_with_the_most_groups(monkeypatch):
    def first(method):
        formula = "y ~ x + (1 | person) + (1 + x | item)"
        spec = Spec(formula=formula, family="binomial", method=method)
        design = build_design(answers(n_persons=30, n_items=20, rows=10), spec)
        return crossed.elimination_order(design)[0].name

    assert (first("auto"), first("laplace")) == ("person", "item")
    monkeypatch.setattr(crossed, "MAX_CROSSED_EFFECTS", 35)
    assert first("auto") == "item"


def test_likelihood_ratios_integrate_each_factor_alike():
    table = answers()
    both = fit(table)
    persons, items = (fit(table, f"y ~ x + (1 | {group})") for group in ("person", "item"))
    items_by_laplace = fit(table, "y ~ x + (1 | item)", method="laplace").result.log_likelihood
    expected = {"person": items_by_laplace, "item": persons.result.log_likelihood}
    reduced = {test.group: test.log_likelihood for test in both.random_term_tests().tests}
    assert reduced == pytest.approx(expected, abs=1e-6)

    compared = tierfit.compare(
        items, persons, both, fit(table, CROSSED + " + I(x^2)", method="laplace")
    )
    plain = [
        fit(table, f, reml=False).result.log_likelihood for f in (CROSSED, CROSSED + " + I(x^2)")
    ]
    assert sorted(model.result.log_likelihood for model in compared.models) == pytest.approx(
        sorted([*expected.values(), *plain]), abs=1e-6
    )


@pytest.mark.parametrize("method", ["auto", "laplace"])
def test_null_models_are_integrated_as_the_model_is(method):
    table = answers()
    measures = fit(table, method=method, null_models=True).result.measures
    null = fit(table, CROSSED.replace("x", "1"), method=method, reml=False).result
    assert measures.null_log_likelihood.random_intercept_only == pytest.approx(null.log_likelihood)


def test_equally_large_factors_do_not_change_places():
    table = answers(n_persons=40, n_items=40, rows=5, seed=3)
    assert table.item.nunique() == 40
    for formula in (CROSSED, "y ~ x + (1 | item) + (1 + x | person)"):
        assert fit(table, formula, quadrature_points=3).result.quadrature_group == "item"

    # Without item 0 the persons are more.
    fitted = fit(table, quadrature_points=7, reml=False)
    changes = fitted.influence(group="item", method="refit").coefficients[1].change
    rest = build_design(table[table.item > 0], fitted.spec)
    kept, swapped = (
        estimate(replace(rest, quadrature_group=group)).coefficients[1] for group in ("item", None)
    )
    assert abs(kept - swapped) > 1e-3
    assert abs(changes[0]) == pytest.approx(abs(fitted.result.fixed[1].estimate - kept), abs=1e-5)


@pytest.mark.parametrize("reml", [False, True])
def test_a_replicate_is_fitted_as_the_model_was(reml):
    table = answers()
    fitted = fit(table, reml=reml)
    y = np.random.default_rng(5).permutation(table.y.to_numpy().reshape(-1, 3)).ravel()
    y = np.where(table.person < 40, y, table.y)
    replicate = refit(fitted.design, fitted.estimates, [y.astype(float)], errors=True)
    count = fitted.result.quadrature_points
    fresh = fit(table.assign(y=y), reml=reml, quadrature_points=count).result
    variances = [block.covariance[0][0] for block in fresh.random]
    assert np.ravel(replicate.covariances) == pytest.approx(variances, rel=0.01)
    assert replicate.coefficients[0] == pytest.approx([c.estimate for c in fresh.fixed], abs=2e-3)
    assert replicate.errors[0] == pytest.approx([c.se for c in fresh.fixed], rel=0.02)


def test_a_bootstrap_test_integrates_each_factor_alike():
    table = answers()
    null = "y ~ x + (1 | item)"
    bootstrap = fit(table).bootstrap(replicates=20, seed=1, null_formula=null)
    large, small = fit(table, reml=False).result, fit(table, null, method="laplace").result
    test = bootstrap.likelihood_ratio
    assert test.statistic == pytest.approx(2 * (large.log_likelihood - small.log_likelihood))
    assert (bootstrap.n_failed, test.n_failed, test.p_value) == (0, 0, 1 / 21)


def test_a_study_shows_the_bias_that_quadrature_removes():
    fitted = fit(answers(n_persons=400, n_items=20, rows=3))
    estimators = [{"method": "auto"}, {"method": "laplace"}]
    study = tierfit.study(
        source=fitted, generator={"kind": "fitted"}, estimators=estimators, replicates=60, seed=1
    )
    default, laplace = (
        next(row for row in estimator.parameters if row.group == "person")
        for estimator in study.cells[0].estimators
    )
    assert default.true == pytest.approx(sds(fitted.result)["person"] ** 2)
    assert abs(default.relative_bias.value) < 0.1 and laplace.relative_bias.value < -0.2


def test_the_methods_paragraph_names_the_factor_as_it_is_spelt():
    table = answers().rename(columns={"person": "maximum"})
    fitted = fit(table, CROSSED.replace("person", "maximum"), quadrature_points=7)
    assert (
        "fitted by restricted maximum likelihood (adaptive quadrature, 7 points, for maximum; "
        "Laplace approximation for the other factors)"
    ) in methods_paragraph(fitted.result)


def test_reports_say_which_factor_had_quadrature(tmp_path):
    fitted = fit(answers(), quadrature_points=7)
    assert "7 points, for person; Laplace approximation for the other factors" in " ".join(
        str(fitted).split()
    )
    fitted.export(tmp_path / "model.R")
    script = " ".join((tmp_path / "model.R").read_text().replace("#", "").split())
    assert "7 quadrature points for person; R uses the Laplace approximation for every" in script
