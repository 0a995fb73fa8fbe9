"""A group's interval allows for the uncertainty of the variances."""

import numpy as np
import pandas as pd
import pytest
from prediction_models import OUTCOMES, model, survey
from scipy import stats

import tierfit
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.posterior import Posterior
from tierfit.inference.predictions.raised_variances import raised_entries


def binary(seed, groups, size, sd):
    rng, g = np.random.default_rng(seed), np.arange(groups * size) // size
    eta = rng.normal(0, sd, groups)[g]
    return pd.DataFrame({"g": g, "eta": eta, "y": eta + rng.logistic(size=g.size) > 0})


def raised(fit):
    parameters = Parameters(fit)
    posterior = Posterior(parameters)
    return parameters, posterior, raised_entries(parameters, posterior.z, posterior.weights)


def half_widths(fit, rows=None):
    (found,) = fit.predict(rows, scale="link").predicted
    return np.subtract(found.upper, found.estimate)


def test_binary_intervals_cover_with_few_groups():
    shares = []
    for seed in range(150):
        table = binary(seed, 12, 20, 0.4)
        fit = tierfit.fit(table, "y ~ 1 + (1 | g)", family="binomial")
        rows = pd.concat([table[::20], binary(1000 + seed, 12, 1, 0.4).assign(g=-1)])
        (found,) = fit.predict(rows, scale="link").predicted
        shares.append(rows.eta.between(found.lower, found.upper).to_numpy().reshape(2, -1))
    assert np.mean(shares, axis=(0, 2)) == pytest.approx([0.95, 0.95], abs=0.025)


def test_a_singular_fit_allows_one_standard_error_of_variance():
    table = pd.DataFrame({"g": np.arange(200) // 20, "y": np.arange(200) % 2})
    fit = tierfit.fit(table, "y ~ 1 + (1 | g)", family="binomial")
    sampling = 1 / (20 * 0.25)
    variance = sampling / 10 + sampling * np.sqrt(2 / 10)
    assert fit.estimates.random[0].singular
    assert half_widths(fit, table[:1].assign(g=-1)) == pytest.approx(
        stats.t.ppf(0.975, 9) * np.sqrt(variance), rel=1e-3
    )


def test_an_outer_variance_is_as_uncertain_as_the_groups_within_make_it():
    fit = model("gaussian", "x + (1 | school/room)")
    school, room = (each.covariance[0][0] for each in fit.result.random)
    sampling = (fit.result.residual_variance * 24 / 360) + room * 24 / survey().room.nunique()
    parameters, _, entries = raised(fit)
    tau = parameters.factors(entries)[0].item() ** 2
    assert tau * (tau - school) == pytest.approx(2 * (school + sampling) ** 2 / 24)


@pytest.mark.parametrize("random", ["(x | school)", "(x || school)", "(x | school) + (1 | rater)"])
def test_the_posterior_is_that_of_the_raised_variances(random):
    fit, table = model("gaussian", f"x + {random}"), survey()
    parameters, posterior, entries = raised(fit)
    moves, x = posterior.assume(entries), np.column_stack([np.ones(360), table.x])
    between, effects = np.zeros((360, 360)), np.zeros(360)
    for g, grouping in enumerate(fit.design.groupings):
        z, codes = posterior.z[g], grouping.group_of_each_row()
        root = parameters.random.to_original(parameters.levels[g]) @ parameters.factors(entries)[g]
        assert np.linalg.eigvalsh(root @ root.T - fit.estimates.random[g].covariance).min() > 0
        between += z.T @ root @ root.T @ z * (codes[:, None] == codes)
        effects += (z * (posterior.modes[g] + moves[g])[:, codes]).sum(axis=0)
    pull = between @ np.linalg.inv(between + fit.result.residual_variance * np.eye(360))
    assert effects == pytest.approx(pull @ (table.y - x @ fit.estimates.coefficients), abs=1e-5)
    assert posterior.variances().ravel() == pytest.approx(np.diag(between - pull @ between))


@pytest.mark.parametrize("family", OUTCOMES)
def test_the_fitted_variances_leave_the_modes_where_they_are(family):
    fit = model(family, "x + (1 | school/room)", method="ml" if family == "gaussian" else "laplace")
    parameters, posterior, _ = raised(fit)
    assert np.abs(np.hstack(posterior.assume(parameters.entries))).max() < 1e-4


def test_intervals_do_not_depend_on_a_slopes_origin_or_units():
    moved = survey().assign(x=2000 + 50 * survey().x)
    ours, theirs = (tierfit.fit(t, "y ~ x + (x | school/room)") for t in (survey(), moved))
    assert half_widths(ours) == pytest.approx(half_widths(theirs), rel=1e-3)


def test_a_separated_random_slope_leaves_the_other_rows_their_intervals():
    table = survey().assign(passed=survey().passed | survey().h)
    fit = tierfit.fit(table, "passed ~ h + (h | school)", family="binomial")
    rest = tierfit.fit(table[~table.h], "passed ~ 1 + (1 | school)", family="binomial")
    rows = table[~table.h]
    assert half_widths(fit, rows) == pytest.approx(half_widths(rest, rows), rel=0.1)


def test_thousands_of_groups_need_no_allowance():
    fit = tierfit.fit(binary(1, 2000, 10, 0.7), "y ~ 1 + (1 | g)", family="binomial")
    assert raised(fit)[2] is None
