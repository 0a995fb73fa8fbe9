"""What is particular to the gamma family. The tests of every family cover the rest."""

import json

import numpy as np
import pandas as pd
import pytest
from prediction_models import model, numbers, survey
from scipy import stats

import tierfit
from references import PUBLISHED, assert_same_estimates, data_path
from tierfit import InputError

FORMULA = "cost ~ x + (1 | school)"


def amounts(shape, slope=0.5, sd=0.5, n_groups=40, size=25):
    rng = np.random.default_rng(4)
    school, x = np.arange(n_groups).repeat(size), rng.normal(size=n_groups * size)
    mean = np.exp(slope * x + rng.normal(0, sd, n_groups)[school])
    return pd.DataFrame({"cost": rng.gamma(shape, mean / shape), "x": x, "school": school})


@pytest.mark.published_data
def test_the_fit_is_glmmtmbs():
    case = json.loads((PUBLISHED / "further/cases/families_sleepstudy_gamma.json").read_text())
    assert_same_estimates(tierfit.fit(data_path(case), **case["spec"]).result.model_dump(), case)


@pytest.mark.parametrize("shape", [0.05, 3.0, 90.0, 110.0, 1e5])
def test_without_predictors_the_fit_is_scipys(shape):
    table = amounts(shape, slope=0.0, sd=0.0)
    result = tierfit.fit(table, "cost ~ 1", family="gamma").result
    found, _, scale = stats.gamma.fit(table.cost, floc=0)
    assert result.dispersion == pytest.approx(found, rel=1e-4)
    expected = stats.gamma.logpdf(table.cost, found, scale=scale).sum()
    assert result.log_likelihood == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("shape", [0.1, 2.0, 200.0, 1e6])
@pytest.mark.parametrize(("slope", "sd"), [(0.0, 0.0), (0.5, 0.5), (3.0, 2.0)])
def test_the_truth_is_found_whatever_the_spread(shape, slope, sd):
    result = tierfit.fit(amounts(shape, slope, sd), FORMULA, family="gamma").result
    assert result.converged
    assert result.dispersion == pytest.approx(shape, rel=0.15)
    assert abs(result.fixed[1].estimate - slope) < 4 * result.fixed[1].se


@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_the_outcomes_unit_moves_only_the_intercept(unit):
    table = amounts(2.0)
    usual = tierfit.fit(table, FORMULA, family="gamma").result
    other = tierfit.fit(table.assign(cost=table.cost * unit), FORMULA, family="gamma").result
    shift = [a.estimate - b.estimate for a, b in zip(other.fixed, usual.fixed, strict=True)]
    assert shift == pytest.approx([np.log(unit), 0.0], abs=1e-4)
    assert other.dispersion == pytest.approx(usual.dispersion, rel=1e-4)


@pytest.mark.parametrize("value", [0, -2])
def test_an_outcome_that_is_not_positive_is_refused_by_its_row(value):
    table = amounts(2.0)
    table.loc[6, "cost"] = value
    with pytest.raises(InputError, match=f"above 0, but 'cost' is {value} in row 7"):
        tierfit.fit(table, FORMULA, family="gamma")


def test_quantile_residuals_are_those_of_the_fitted_distribution():
    fit = model("gamma")
    shape, residuals = fit.result.dispersion, fit.residuals()
    shares = stats.gamma.cdf(survey().cost, shape, scale=numbers(residuals.fitted) / shape)
    assert numbers(residuals.quantile) == pytest.approx(stats.norm.ppf(shares), abs=1e-8)


@pytest.mark.parametrize("shape", [0.3, 50.0])
@pytest.mark.parametrize("groups", ["own", "population"])
def test_prediction_intervals_leave_out_each_tail(shape, groups):
    table = amounts(shape, n_groups=200, size=20)
    fit = tierfit.fit(table, FORMULA, family="gamma")
    (found,) = fit.predict(interval="prediction", groups=groups, confidence=0.8).predicted
    tails = [np.mean(table.cost < numbers(found.lower)), np.mean(table.cost > numbers(found.upper))]
    assert tails == pytest.approx([0.1, 0.1], abs=0.025)


def test_it_compares_with_a_linear_model_by_maximum_likelihood():
    linear, gamma = (tierfit.fit(survey(), FORMULA, family=each) for each in ("gaussian", "gamma"))
    comparison = tierfit.compare(linear, gamma)
    assert [each.result.method for each in comparison.models] == ["ml", gamma.result.method]
    assert comparison.models[1].delta_aic == 0 and not comparison.tests


def test_it_is_reported_in_its_own_terms():
    fit = model("gamma")
    assert "Mean ratios" in str(fit) and "ate ratio" not in str(fit)
    within = fit.result.measures.levels[-1].variance
    assert within == pytest.approx(np.log1p(1 / fit.result.dispersion))
