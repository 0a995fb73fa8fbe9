"""Groups' modes, coefficients and reliabilities against dense formulas and other programs."""

import numpy as np
import pytest
from multilevel_tables import OUTCOMES, fit_case, schools
from pytest import approx
from scipy import special

import tierfit
from references import case_id, cases_with
from tierfit.errors import InputError
from tierfit.inference.groups.effects import groups
from tierfit.report.groups import groups_tables

TABLE = schools().sample(frac=1, random_state=1)


def estimates(fit):
    return {each.term: each.estimate for each in fit.result.fixed}


def test_the_modes_of_balanced_groups_are_the_closed_form():
    fit = tierfit.fit(TABLE, "y ~ 1 + (1 | school)")
    (term,), means = groups(fit).groupings[0].terms, TABLE.groupby("school").y.mean()
    between = fit.result.random[0].covariance[0][0]
    share = between / (between + fit.result.residual_variance / 24)
    assert term.mode == approx(list(share * (means - means.mean())), rel=1e-5)
    assert term.sd == approx([np.sqrt(between * (1 - share))] * 30)
    assert (term.ols, term.mean_reliability) == (approx(list(means)), approx(share))


@pytest.mark.parametrize("case", cases_with("conditional_modes"), ids=case_id)
def test_conditional_modes(case):
    found = {each.group: each for each in groups(fit_case(case)).groupings}
    for row in case["expect"]["extras"]["conditional_modes"]:
        grouping = found[row["group"]]
        term = next(term for term in grouping.terms if term.term == row["term"])
        k = grouping.labels.index(row["label"])
        assert abs(term.mode[k] - row["mode"]) <= case["tolerance"]["estimate"] * row["sd"]
        assert term.sd[k] == approx(row["sd"], rel=case["tolerance"]["se"])


@pytest.mark.parametrize("fixed", ["x * w", "scale(x) * w"])
def test_the_two_stage_model(fixed):
    gamma = estimates(tierfit.fit(TABLE, "y ~ x * w + z + (x | school)"))
    fit = tierfit.fit(TABLE, f"y ~ {fixed} + z + (x | school)")
    terms, g = groups(fit).groupings[0].terms, np.array(fit.result.random[0].covariance)
    for k, rows in TABLE.groupby("school"):
        z, w = np.vander(rows.x, 2, increasing=True), rows.w.iloc[0]
        ols = np.linalg.lstsq(z, rows.y - gamma["z"] * rows.z)[0]
        sampling = fit.result.residual_variance * np.linalg.inv(z.T @ z)
        prior = np.array([gamma["(Intercept)"] + gamma["w"] * w, gamma["x"] + gamma["x:w"] * w])
        shrunken = prior + g @ np.linalg.solve(g + sampling, ols - prior)
        assert [term.ols[k] for term in terms] == approx(ols, abs=1e-5)
        assert [term.empirical_bayes[k] for term in terms] == approx(shrunken, abs=1e-5)
        assert [term.reliability[k] for term in terms] == approx(np.diag(g) / np.diag(g + sampling))


def test_three_levels():
    fit = tierfit.fit(TABLE, "y ~ 1 + (1 | school/class)")
    (school,), (room,) = (each.terms for each in groups(fit).groupings)
    top, middle = (each.covariance[0][0] for each in fit.result.random)
    within = fit.result.residual_variance
    assert school.mean_reliability == approx(top / (top + middle / 4 + within / 24))
    assert room.mean_reliability == approx(middle / (middle + within / 6))
    assert school.ols == approx(list(TABLE.groupby("school").y.mean()))
    assert sorted(room.ols) == approx(sorted(TABLE.groupby("class").y.mean()))
    assert room.empirical_bayes[0] == approx(school.empirical_bayes[0] + room.mode[0])


@pytest.mark.parametrize("family", OUTCOMES)
def test_every_family(family):
    fit = tierfit.fit(TABLE, f"{OUTCOMES[family]} ~ w + (1 | school)", family=family)
    result, gamma = groups(fit), estimates(fit)
    w = TABLE.groupby("school").w.first()
    for k, term in enumerate(result.groupings[0].terms):
        expected = gamma.get(term.term, 0) + gamma[term.term.replace("(Intercept)", "w")] * w
        assert term.empirical_bayes == approx(list(expected + term.mode))
        if family != "multinomial":
            left = np.square(term.sd) / fit.result.random[0].covariance[k][k]
            assert term.reliability == approx(1 - left, rel=1e-5)
    if family == "binomial":  # at the mode, the score equals the prior's pull
        excess = TABLE.groupby("school").passed.sum() - 24 * special.expit(term.empirical_bayes)
        assert term.mode == approx(list(excess * fit.result.random[0].covariance[0][0]), abs=1e-5)
    assert ("OLS" in groups_tables(result)[-1].header) == (family == "gaussian")


def test_a_group_of_one_row_has_no_slope_of_its_own():
    table = TABLE[(TABLE.school > 0) | (TABLE.index == 0)]
    result = groups(tierfit.fit(table, "y ~ x + (x | school)"))
    slope = result.groupings[0].terms[1]
    assert (slope.ols[0], slope.reliability[0]) == (None, None) and None not in slope.ols[1:]
    assert [note.code for note in result.notes] == ["groups_without_own_fit"]


def test_groups_in_one_arm_only():
    table = TABLE.assign(
        treated=1.0 * (TABLE.school < 15), tutor=TABLE.school.where(TABLE.school < 15)
    )
    fit = tierfit.fit(table, "y ~ treated + (0 + treated | tutor)")
    (grouping,) = groups(fit).groupings
    control = table.y[table.treated == 0].mean()
    assert grouping.terms[0].ols == approx(list(table.groupby("tutor").y.mean() - control))
    assert grouping.terms[0].empirical_bayes[0] == approx(
        estimates(fit)["treated"] + grouping.terms[0].mode[0]
    )


def test_refusals():
    with pytest.raises(InputError, match="no random term"):
        tierfit.fit(TABLE, "y ~ x").groups()
    with pytest.raises(InputError, match="It has: 'school'"):
        tierfit.fit(TABLE, "y ~ (1 | school)").groups(group="class")
