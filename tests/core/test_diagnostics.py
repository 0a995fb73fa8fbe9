import numpy as np
import pandas as pd
import pytest
from prediction_models import OUTCOMES, model, note_codes, numbers, survey
from scipy import optimize, special, stats

import tierfit
from tierfit.errors import InputError
from tierfit.inference.diagnostics.collinearity import collinearity
from tierfit.inference.diagnostics.influence import influence
from tierfit.inference.diagnostics.overdispersion import overdispersion
from tierfit.inference.diagnostics.proportional_odds import proportional_odds
from tierfit.inference.diagnostics.residuals import residuals
from tierfit.report import diagnostics as report
from tierfit.schemas.diagnostics import (
    CollinearityRequest,
    InfluenceRequest,
    OverdispersionRequest,
    ProportionalOddsRequest,
    ResidualsRequest,
)


def changes(fit, **keys):
    result = influence(fit, InfluenceRequest(**keys))
    return numbers([each.change for each in result.coefficients]).T


@pytest.mark.parametrize("family", OUTCOMES)
def test_quantile_residuals_are_normal_seeded_and_in_their_rows(family):
    table = survey(schools=20, size=60)
    table.loc[5, "x"] = np.nan
    formula = f"{OUTCOMES[family]} ~ x * w + f + (x | school) + (1 | room) + (1 | rater)"
    real = {"spread": [98]} if family == "negative_binomial" else {}
    fit = tierfit.fit(table, formula, family=family, not_missing=real)
    result = residuals(fit, ResidualsRequest())
    quantile = numbers(result.quantile)
    assert np.isnan(quantile).nonzero()[0].tolist() == [5]
    assert stats.kstest(np.delete(quantile, 5), "norm").statistic < 0.04
    assert result == residuals(fit, ResidualsRequest())
    assert (result.quantile == residuals(fit, ResidualsRequest(seed=2)).quantile) == (
        fit.design.family.is_continuous
    )
    if result.raw:
        outcome = table[OUTCOMES[family]].to_numpy()
        assert (numbers(result.raw) + numbers(result.fitted))[6:] == pytest.approx(outcome[6:])
    assert report.residuals_tables(result)[0].rows


def test_standardised_group_residuals_have_their_closed_form():
    fit, table = model("gaussian", "1 + (1 | school)"), survey()
    (level,) = residuals(fit, ResidualsRequest()).levels
    spread = fit.result.random[0].covariance[0][0] + fit.result.residual_variance / 15
    gaps = (table.groupby("school").y.mean() - table.y.mean())[list(map(int, level.labels))]
    assert level.effects[0].standardised == pytest.approx(list(gaps / np.sqrt(spread)), abs=1e-6)


@pytest.mark.parametrize("group", ["school", "room"])
def test_one_step_influence_is_exact_deletion_for_known_variances(group):
    fit, table = model("gaussian", "x + w + (1 | school) + (1 | room)"), survey()
    covariance = fit.result.residual_variance * np.eye(360)
    for effects in fit.result.random:
        codes = table[effects.group].to_numpy()
        covariance += effects.covariance[0][0] * (codes == codes[:, None])
    x = np.column_stack([np.ones(360), table.x, table.w])
    result = influence(fit, InfluenceRequest(group=group))
    for code in (0, 7):
        kept = (table[group] != int(result.labels[code])).to_numpy()
        weighted = np.linalg.solve(covariance[np.ix_(kept, kept)], x[kept]).T
        change = (
            np.linalg.solve(weighted @ x[kept], weighted @ table.y[kept])
            - fit.estimates.coefficients
        )
        assert changes(fit, group=group)[code] == pytest.approx(change, abs=1e-6)
        distance = change @ np.linalg.solve(fit.estimates.usual.covariance, change) / 3
        assert result.cooks_distance[code] == pytest.approx(distance, rel=1e-4)
    refit = tierfit.fit(table[kept], fit.result.formula).estimates.coefficients
    assert changes(fit, group=group, method="refit")[7] == pytest.approx(
        refit - fit.estimates.coefficients, abs=1e-6
    )
    assert (
        report.influence_tables(result)[0].rows[0][0]
        == result.labels[np.argmax(result.cooks_distance)]
    )


@pytest.mark.parametrize(
    ("family", "group"),
    [(family, "school") for family in OUTCOMES] + [("gaussian", "room"), ("poisson", "rater")],
)
def test_one_step_is_close_to_refitting(family, group):
    fit = model(family, "x + w + (1 | school)" + f" + (1 | {group})" * (group != "school"))
    quick, exact = changes(fit, group=group), changes(fit, group=group, method="refit")
    assert np.linalg.norm(quick - exact) < 0.2 * np.linalg.norm(exact)


@pytest.mark.parametrize("method", ["one_step", "refit"])
def test_a_group_that_alone_informs_a_coefficient_is_named(method):
    table = survey()
    fit = tierfit.fit(table.assign(odd=table.school == 4), "y ~ odd + (1 | school)")
    result = influence(fit, InfluenceRequest(method=method))
    assert [d is None for d in result.cooks_distance] == [label == "4" for label in result.labels]
    assert note_codes(result) == ["indispensable_group"]


def test_inflation_is_that_of_the_predictors_correlations():
    table = survey()
    table["near"] = table.x + (table.f == "b") + table.z
    result = collinearity(tierfit.fit(table, "y ~ near + x + f"), CollinearityRequest())
    r = np.corrcoef([table.near, table.x, table.f == "b", table.f == "c"])
    of_f = np.linalg.det(r[:2, :2]) * np.linalg.det(r[2:, 2:]) / np.linalg.det(r)
    assert [t.gvif for t in result.terms] == pytest.approx([*np.linalg.inv(r).diagonal()[:2], of_f])
    assert result.terms[2].se_factor == pytest.approx(of_f**0.25)
    assert report.collinearity_tables(result)[0].rows[2][:2] == ["f", "2"]
    aliased = collinearity(model("multinomial", "x + I(2 * x) + f"), CollinearityRequest())
    assert [(t.df, t.gvif is None) for t in aliased.terms] == [(2, False), (0, True), (4, False)]


@pytest.mark.parametrize(
    ("outcome", "family", "excess"),
    [
        ("count", "poisson", False),
        ("spread", "poisson", True),
        ("cbind(hits, 12 - hits)", "binomial", False),
    ],
)
def test_overdispersion_is_found_where_it_is(outcome, family, excess):
    formula = f"{outcome} ~ x * w + f + (x | school) + (1 | room) + (1 | rater)"
    result = overdispersion(tierfit.fit(survey(), formula, family=family), OverdispersionRequest())
    assert (result.p_value < 0.01) == excess
    assert result.ratio > 1.5 if excess else result.ratio == pytest.approx(1, abs=0.2)
    assert report.overdispersion_tables(result)[0].rows


def test_overdispersion_of_single_level_proportions():
    fit = tierfit.fit(survey(), "cbind(hits, 12 - hits) ~ x", family="binomial")
    result = overdispersion(fit, OverdispersionRequest())
    assert result.df == pytest.approx(358, abs=1e-3)
    assert result.p_value < 1e-6
    assert note_codes(overdispersion(model("negative_binomial"), OverdispersionRequest())) == [
        "no_test"
    ]


@pytest.mark.parametrize("random", [" + (1 | school)", ""])
def test_the_score_statistic_agrees_with_brute_force_integration(random):
    table = survey(schools=10)
    fit = tierfit.fit(table, "grade ~ x" + random, family="ordinal", quadrature_points=21)
    nodes, weights = special.roots_hermitenorm(81)
    x, y, members = table.x.to_numpy(), table.grade.to_numpy(), np.eye(10)[table.school]
    sd = [np.sqrt(effects.covariance[0][0]) for effects in fit.result.random]
    at = np.array([0.0, *fit.estimates.coefficients, *sd])

    def by_school(p):
        edges = np.array([0 * x - np.inf, p[1] + 0 * x, p[2] + p[0] * x, 0 * x + np.inf])
        eta = p[3] * x + p[4:].sum() * nodes[:, None]
        lower, upper = (special.expit(edges[y + k, range(150)] - eta) for k in (0, 1))
        return np.log(weights @ np.exp(np.log(upper - lower) @ members))

    def scores(p):
        return np.array([by_school(p + h) - by_school(p - h) for h in 1e-4 * np.eye(p.size)]) / 2e-4

    inverse = np.linalg.inv(-optimize.approx_fprime(at, lambda p: scores(p).sum(axis=1), 1e-5))
    pulls = inverse[0] @ scores(at)
    expected = pulls.sum() ** 2 / (pulls @ pulls if random else inverse[0, 0])
    result = proportional_odds(fit, ProportionalOddsRequest())
    assert result.method == ("cluster_robust" if random else "model_based")
    assert result.overall.statistic == pytest.approx(expected, rel=2e-3)


def test_a_test_needs_more_groups_than_degrees_of_freedom():
    fit = tierfit.fit(survey(schools=3, size=60), "grade ~ x + f + (1 | school)", family="ordinal")
    result = proportional_odds(fit, ProportionalOddsRequest())
    assert (result.overall.p_value, note_codes(result)) == (None, ["no_test"])
    assert 0 < result.terms[0].p_value < 1
    crossed = model("ordinal", "x + (1 | school) + (1 | rater)")
    assert note_codes(proportional_odds(crossed, ProportionalOddsRequest())) == ["model_based"]


def graded(seed, spacing_by_x):
    """60 schools that differ in how they space the categories."""
    rng = np.random.default_rng(seed)
    school, x = np.arange(900) // 15, rng.uniform(-1, 1, 900)
    w, u, spacing = rng.normal(size=(3, 60))[:, school]
    latent = x + w / 2 + u + rng.logistic(size=900)
    half = np.exp(0.6 * spacing + spacing_by_x * x)
    table = pd.DataFrame({"y": 1 * (latent > -half) + (latent > half), "x": x, "w": w, "g": school})
    return tierfit.fit(table, "y ~ x + w + (1 | g)", family="ordinal", quadrature_points=5)


def test_the_robust_test_keeps_its_size_and_finds_the_term():
    p_values = [
        proportional_odds(graded(seed, 0), ProportionalOddsRequest()).overall.p_value
        for seed in range(100)
    ]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    result = proportional_odds(graded(1, 0.8), ProportionalOddsRequest())
    assert result.method == "cluster_robust"
    assert [term.p_value < 0.001 for term in result.terms] == [True, False]
    assert len(report.proportional_odds_tables(result)[0].rows) == 3


@pytest.mark.parametrize(
    ("analysis", "options", "right", "cause"),
    [
        ("overdispersion", {}, "x", "needs counts"),
        ("proportional_odds", {}, "x", "only for: ordinal"),
        ("influence", {}, "x", "needs groups"),
        ("influence", {"group": "town"}, "x + (1 | school)", "It has: 'school'"),
        ("collinearity", {}, "1 + (1 | school)", "no predictors"),
    ],
)
def test_an_undefined_check_says_why(analysis, options, right, cause):
    with pytest.raises(InputError, match=cause):
        getattr(model("binomial", right), analysis)(**options)


def counts(seed, excess, mean=3.0, groups=30, size=8):
    rng, g = np.random.default_rng(seed), np.arange(groups * size) // size
    x, noise = rng.normal(size=(2, g.size))
    days = rng.integers(1, 4, g.size)
    eta = 0.3 * x + rng.normal(0, 0.5, groups)[g] + excess * noise
    outcomes = {
        "count": rng.poisson(mean * days * np.exp(eta)),
        "hits": rng.binomial(20, special.expit(eta)),
    }
    return pd.DataFrame({**outcomes, "x": x, "g": g, "days": days, "row": range(g.size)})


@pytest.mark.parametrize("groups", ["", " + (1 | g)", " + (1 | g) + (1 | days)"])
@pytest.mark.parametrize(
    ("fixed", "keys", "remedy"),
    [
        ("count ~ x + offset(log(days))", {"family": "poisson"}, "negative_binomial"),
        ("cbind(hits, 20 - hits) ~ x", {"family": "binomial"}, "numbers the rows"),
        ("cbind(hits, 20 - hits) ~ x", {"family": "binomial", "link": "probit"}, "the rows"),
    ],
)
def test_a_plain_fit_notes_clear_overdispersion(fixed, keys, remedy, groups):
    fit = tierfit.fit(counts(1, 0.8), fixed + groups, **keys)
    (note,) = [note for note in fit.result.notes if note.code == "overdispersion"]
    named, check = float(note.message.split()[5]), fit.overdispersion()
    assert named == np.floor(10 * check.pearson / 238) / 10
    assert named <= check.ratio and check.p_value < 1e-3
    assert remedy in note.message and "Pearson's" in str(fit)


def test_the_remedies_end_the_note_on_overdispersion():
    for formula, family in (
        ("count ~ x + (1 | g)", "negative_binomial"),
        ("cbind(hits, 20 - hits) ~ x + (1 | g) + (1 | row)", "binomial"),
    ):
        fit = tierfit.fit(counts(1, 0.8), formula, family=family)
        assert fit.result.converged and "overdispersion" not in note_codes(fit.result)


@pytest.mark.parametrize("mean", [0.02, 0.5, 50.0])
def test_true_poisson_counts_get_no_note_on_overdispersion(mean):
    for seed in range(20):
        table = counts(seed, 0.0, mean)
        fit = tierfit.fit(table, "count ~ x + offset(log(days)) + (1 | g)", family="poisson")
        assert "overdispersion" not in note_codes(fit.result)
