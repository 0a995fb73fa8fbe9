"""Analyses of a fit with sampling weights, held against copied rows and figures worked by hand."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from weighted_tables import LEVELS, copied, weighted

import tierfit
from tierfit.analyses import ANALYSES
from tierfit.errors import InputError
from tierfit.estimation.objective import (
    objective_of,
)
from tierfit.estimation.sandwich import marginal_sandwich
from tierfit.inference.predictions.parameters import Parameters
from tierfit.report.exports.methods import methods_paragraph

FORMULA = "y ~ x * w + (1 | g) + (1 | h)"
TWO = {"sampling_weights": {"observation": "w1", "g": "w3"}}
BOTH = pytest.mark.parametrize("family", ["gaussian", "binomial"])


@cache
def pair(family):
    """A weighted fit, and the plain fit to as many copies as the weights say."""
    table = weighted(family)
    keys = {"family": family, "method": "ml" if family == "gaussian" else "laplace"}
    ours = tierfit.fit(table, FORMULA, sampling_weights=LEVELS, weight_scaling="none", **keys)
    return ours, tierfit.fit(copied(table, LEVELS), FORMULA, **keys)


@cache
def survey():
    table = weighted("gaussian", n_groups=30)
    return table.assign(k=np.array(list("abc"))[table.c % 3])


def column(records, key="estimate"):
    return np.array([getattr(each, key) for each in records], float)


def close(values, tolerance=2e-4):
    return pytest.approx(np.array(values, float), abs=tolerance, nan_ok=True)


def correction(fit):
    return np.sqrt(fit.result.n_obs / (fit.result.n_obs - 1))


@BOTH
def test_averages_are_those_over_the_copies(family):
    ours, copies = pair(family)
    for ask in (
        lambda fit: column(fit.marginal_effects().effects),
        lambda fit: column(fit.marginal_effects().baseline),
        lambda fit: column(fit.marginal_means(at={"x": [0, 1]}).means),
        lambda fit: fit.prediction_curves().sets[-1].curves[0].estimate,
    ):
        assert ask(ours) == close(ask(copies))
    lines = [fit.group_lines(group="g", predictor="w").sets[0] for fit in (ours, copies)]
    own = next(line for line in lines[0].lines if line.label == "3")
    assert own.y == close(next(line for line in lines[1].lines if line.label == "3/0").y)


def test_simple_slopes_stand_at_the_weighted_mean_and_sd():
    ours, copies = pair("gaussian")
    found, w = ours.simple_slopes(predictor="x"), copies.table.w.to_numpy()
    at = w.mean() + w.std() * correction(ours) * np.array([-1, 0, 1])
    rows = np.column_stack([0 * at, 1 + 0 * at, 0 * at, at])
    assert [each.at["w"] for each in found.slopes] == close(at, 1e-9)
    assert column(found.slopes) == close(rows @ copies.estimates.coefficients)
    assert column(found.slopes, "se") ** 2 == close(
        np.diag(rows @ ours.estimates.covariance @ rows.T), 1e-9
    )
    regions = found.johnson_neyman[0].regions
    assert len(regions) > 1
    for region in regions:
        assert region.share_of_rows == pytest.approx(
            np.mean((w >= region.lower) & (w <= region.upper))
        )


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal"])
def test_predictions_for_own_groups_are_those_of_the_copies(family):
    ours, copies = pair(family)
    rows = ours.table.iloc[:25]
    renamed = rows.assign(g=rows.g.astype(str) + "/0", h=rows.h.astype(str) + "/0/0")
    # With the same error of the coefficients, what is left is the posterior of the effects.
    same = replace(
        copies, estimates=replace(copies.estimates, covariance=ours.estimates.covariance)
    )
    for change in ({}, {"h": "new"}, {"g": "new", "h": "new"}):
        found = ours.predict(rows.assign(**change)).predicted[0]
        expected = same.predict(renamed.assign(**change)).predicted[0]
        assert found.estimate == close(expected.estimate) and found.se == close(expected.se)
    assert ours.predict().predicted[0].se[:25] == close(ours.predict(rows).predicted[0].se, 1e-7)
    with pytest.raises(InputError, match="within its own higher group"):
        ours.predict(rows.assign(g=(rows.g + 1) % 14))


def test_population_averages_take_their_errors_from_the_sandwich():
    fit = tierfit.fit(weighted("poisson"), "y ~ x + (1 | g)", family="poisson", **TWO)
    mean = fit.marginal_means(at={"x": [0]}, groups="population").means[0]
    parameters = Parameters(fit)
    joint, tau = parameters.joint_covariance, fit.result.random[0].covariance[0][0]
    likelihood = objective_of(fit.design, fit.estimates).likelihood
    robust = marginal_sandwich(likelihood, fit.estimates.restart())
    slopes = np.array([1.0, 0.0, tau / parameters.entries[0]])
    assert joint[2, 2] == pytest.approx(robust[2, 2])
    assert np.sqrt(joint[2, 2]) * 2 * abs(slopes[2]) == pytest.approx(
        fit.variance_components().variances[0].se
    )
    assert mean.estimate == pytest.approx(np.exp(fit.result.fixed[0].estimate + tau / 2))
    assert mean.se == pytest.approx(mean.estimate * np.sqrt(slopes @ joint @ slopes), rel=1e-4)


@BOTH
def test_groups_and_residuals_are_those_of_the_copies(family):
    ours, copies = pair(family)
    levels = zip(ours.groups().groupings, copies.groups().groupings, ["/0", "/0/0"], strict=True)
    for found, expected, suffix in levels:
        at = [expected.labels.index(label + suffix) for label in found.labels]
        keys = ["mode", "sd", "empirical_bayes", "reliability", *["ols"] * (family == "gaussian")]
        for key in keys:
            assert getattr(found.terms[0], key) == close(
                np.array(getattr(expected.terms[0], key))[at]
            )
        assert found.terms[0].mean_reliability == close(expected.terms[0].mean_reliability)
    by_x = dict(zip(copies.table.x, copies.residuals().pearson, strict=True))
    assert ours.residuals().pearson == close([by_x[x] for x in ours.table.x], 1e-3)
    assert "weighted_effects" in [note.code for note in ours.groups().notes]


def test_residual_patterns_describe_the_population():
    ours, _ = pair("gaussian")
    pattern, residuals = ours.residual_patterns().patterns[0], np.array(ours.residuals().quantile)
    weights = ours.table[list(LEVELS.values())].prod(axis=1).to_numpy()
    below = [
        weights @ ((residuals < y - 1e-9) + (abs(residuals - y) < 1e-9) / 2)
        for y in pattern.normal.y
    ]
    assert pattern.normal.x == close(special.ndtri(below / weights.sum()), 1e-9)
    fitted = np.array(ours.residuals().fitted)
    halves = [fitted <= np.median(fitted), fitted > np.median(fitted)]
    assert pattern.trend.y == close(
        [np.average(residuals[k], weights=weights[k]) for k in halves], 1e-9
    )


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal"])
def test_collinearity_is_that_of_the_copies(family):
    found, expected = (column(fit.collinearity().terms, "gvif") for fit in pair(family))
    assert found == close(expected)


def test_descriptives_and_standardised_coefficients_are_weighted():
    ours, copies = pair("gaussian")
    found, rows = ours.descriptives(), copies.table[["y", "x", "w"]]
    sds = rows.std(ddof=0).to_numpy() * correction(ours)
    assert column(found.variables, "mean") == close(rows.mean(), 1e-9)
    assert column(found.variables, "sd") == close(sds, 1e-9)
    assert np.array(found.correlations) == close(rows.corr(), 1e-9)
    for level, name in zip(found.groupings, "gh", strict=True):
        by_group, count, n = rows.groupby(copies.table[name]), level.n_groups, found.n_obs
        means, within = by_group.mean(), rows - by_group.transform("mean")
        assert level.mean_between == close(means.mean(), 1e-9)
        assert level.sd_between == close(means.std(ddof=0) * np.sqrt(count / (count - 1)), 1e-9)
        assert level.sd_within == close(within.std(ddof=0) * np.sqrt(n / (n - count)), 1e-9)
    sizes = np.array([sds[1], sds[2], sds[1] * sds[2]]) / sds[0]
    _, x, w, both = copies.estimates.coefficients
    at_means = [x + both * rows.w.mean(), w + both * rows.x.mean(), both]
    assert column(ours.standardised_coefficients().coefficients) == close(sizes * at_means)


def test_dropped_rows_are_not_held_against_weighted_means():
    table = survey().assign(x=survey().x.mask(survey().index < 20))
    first = tierfit.fit(table, "y ~ x + (1 | g)", **TWO).descriptives().variables[0]
    assert (first.n_dropped, first.mean_dropped, first.difference) == (20, None, None)


@pytest.mark.parametrize("group", ["g", "h"])
def test_influence_is_weighted_least_squares_without_the_group(group):
    ours, copies = pair("gaussian")
    table, result = copies.table, copies.result
    x = np.column_stack([np.ones(len(table)), table.x, table.w, table.x * table.w])

    def estimate(kept):
        sums = np.zeros((4, 5))
        for _, rows in table[kept].groupby("g"):
            rooms = pd.factorize(rows.h)[0]
            v = result.residual_variance * np.eye(len(rows)) + result.random[0].covariance[0][0]
            v += result.random[1].covariance[0][0] * (rooms == rooms[:, None])
            own = x[rows.index]
            sums += own.T @ np.linalg.solve(v, np.column_stack([own, rows.y]))
        return np.linalg.solve(sums[:, :4], sums[:, 4])

    found = ours.influence(group=group)
    kept = ~table[group].str.startswith(f"{found.labels[2]}/")
    assert [c.change[2] for c in found.coefficients] == close(
        estimate(kept) - copies.estimates.coefficients, 1e-5
    )


def wald(fit, rows, values=0.0):
    """Hotelling's T² for 30 groups, as an F."""
    gap = rows @ fit.estimates.coefficients - values
    return (
        gap
        @ np.linalg.solve(rows @ fit.estimates.covariance @ rows.T, gap)
        * (30 - len(rows))
        / (29 * len(rows))
    )


def test_joint_tests_use_the_sandwich_on_the_groups_df():
    fit = tierfit.fit(survey(), "y ~ x + k + (1 | g)", method="ml", **TWO)
    f, test = wald(fit, np.eye(4)[2:]), fit.type3_tests().tests[1]
    assert (test.f, test.df_den, test.p_value) == pytest.approx((f, 28, stats.f.sf(f, 2, 28)))
    contrast = fit.contrasts(contrasts=[{"weights": {"k[b]": 1, "k[c]": -1}}]).contrasts[0]
    assert contrast.statistic**2 == pytest.approx(wald(fit, np.array([[0, 0, 1, -1]])))


@pytest.mark.parametrize(
    ("small", "large", "rows", "values"),
    [
        ("x", "x + k", [[0, 0, 1, 0], [0, 0, 0, 1]], 0.0),
        ("x", "center(x, g) + mean(x, g)", [[0, 1, -1]], 0.0),
        ("w + offset(x / 2)", "w + x", [[0, 0, 1]], 0.5),
    ],
)
def test_a_comparison_tests_what_the_larger_model_adds(small, large, rows, values):
    fits = [
        tierfit.fit(survey(), f"y ~ {side} + (1 | g)", errors="model", **TWO)
        for side in (large, small)
    ]
    found = tierfit.compare(fits)
    (test,) = found.wald_tests
    assert (test.larger, test.smaller, test.df_num) == (0, 1, len(rows))
    assert test.f == pytest.approx(wald(fits[0], np.array(rows, float), values))
    assert not found.tests and not any(m.refitted or m.delta_aic is not None for m in found.models)
    assert "Wald tests of the added" in str(found) and "Pseudo-log-likelihood" in str(found)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_a_comparison_of_categories_agrees_with_the_terms_test(family):
    table, keys = weighted(family), {"family": family, "method": "laplace", **TWO}
    fits = [tierfit.fit(table, f"y ~ {side} + (1 | g)", **keys) for side in ("w", "w + x")]
    (found,), expected = tierfit.compare(fits).wald_tests, fits[1].type3_tests().tests[1]
    assert (found.f, found.p_value) == pytest.approx((expected.f, expected.p_value))


def test_a_sandwich_cannot_test_as_many_coefficients_as_it_has_groups():
    fit = tierfit.fit(weighted("gaussian", n_groups=6), "y ~ factor(c) + (1 | g)", **TWO)
    test = fit.type3_tests().tests[0]
    assert (test.df_num, test.f, test.p_value, fit.result.measures.wald) == (6, None, None, None)


def test_models_that_are_weighted_differently_get_no_test():
    small = tierfit.fit(survey(), "y ~ 1 + (1 | g)", sampling_weights={"g": "w3"})
    large = tierfit.fit(survey(), "y ~ x + (1 | g)", **TWO)
    found = tierfit.compare(small, large)
    assert not found.wald_tests and "weights differ" in found.notes[-1].message
    with pytest.raises(InputError, match="same weights"):
        tierfit.compare(large, tierfit.fit(survey(), "y ~ x + (1 | g)"))


def test_the_build_up_tests_the_steps_that_add_coefficients():
    fit = tierfit.fit(survey(), "y ~ x * w + (x | g)", **TWO)
    found = fit.build_up()
    assert [model.name for model in found.models][:3] == [
        "Null",
        "Fixed predictors",
        "Random slopes",
    ]
    assert [(test.smaller, test.larger) for test in found.wald_tests] == [(0, 1), (2, 3)]
    assert found.wald_tests[1].p_value == pytest.approx(fit.result.fixed[3].p_value)


@pytest.mark.parametrize("kind", ["auto", "wild"])
def test_the_bootstrap_keeps_the_weights(kind):
    table = survey()
    # Groups with high outcomes are rare in the sample, so the weights matter.
    table = table.assign(w3=np.where(table.groupby("g").y.transform("mean") > 0, 4.0, 1.0))
    fit = tierfit.fit(table, "y ~ x + (1 | g)", **TWO)
    found = fit.bootstrap(kind=kind, replicates=200, seed=1)
    own, plain = fit.result.fixed[0], tierfit.fit(table, "y ~ x + (1 | g)").result.fixed[0]
    assert found.kind == kind.replace("auto", "case")
    assert (
        abs(found.fixed[0].bias) < 0.3 * own.se and abs(plain.estimate - own.estimate) > 2 * own.se
    )
    assert found.fixed[0].se == pytest.approx(own.se, rel=0.2)


def test_the_bootstrap_of_counts_starts_from_the_fits_own_icc():
    fit = tierfit.fit(weighted("poisson"), "y ~ x + (1 | g)", family="poisson", **TWO)
    found = fit.bootstrap(replicates=2, seed=1, component_interval="percentile")
    assert found.measures[0].estimate == pytest.approx(fit.result.measures.icc_adjusted)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        *(({"kind": kind}, "Use the kind 'case'") for kind in ("residual", "parametric", "wang")),
        ({"null_formula": "y ~ 1 + (1 | g) + (1 | h)"}, "Wald test"),
    ],
)
def test_bootstraps_that_weights_make_wrong_are_refused(options, advice):
    with pytest.raises(InputError, match=advice):
        pair("gaussian")[0].bootstrap(**options)


def test_every_refusal_says_what_to_use():
    fits = {family: pair(family)[0] for family in ("gaussian", "binomial", "ordinal")}
    refused = [each for each in ANALYSES.values() if "sampling_weights" not in each.extensions]
    assert len(refused) == 6
    for analysis in refused:
        with pytest.raises(InputError, match=r"with sampling weights\. \w+"):
            getattr(fits[analysis.families[0]], analysis.name)()


@pytest.mark.parametrize("name", ["contrasts", "type3_tests"])
def test_kenward_roger_errors_are_refused(name):
    fit, analysis = pair("gaussian")[0], ANALYSES[name]
    with pytest.raises(InputError, match="own errors"):
        analysis.check(fit.design.spec, analysis.request(errors="kenward_roger"))
    with pytest.raises(InputError, match="own errors"):
        getattr(fit, name)(errors="kenward_roger")


def test_a_study_does_not_drop_the_weights():
    fit = pair("gaussian")[0]
    subsample = {"kind": "subsample", "groups": 8}
    for generator, source in (
        ({"kind": "fitted"}, fit),
        (subsample, fit),
        (subsample | {"model": fit.design.spec.model_dump()}, fit.table),
    ):
        with pytest.raises(InputError, match="without `sampling_weights`"):
            tierfit.study({"generator": generator, "replicates": 2}, source)


def test_reports_say_how_the_fit_is_weighted(tmp_path):
    keys = TWO | {"weight_scaling": "effective"}
    fit = tierfit.fit(survey(), "y ~ center(x) + (1 | g)", **keys)
    assert (
        "weighted pseudo-maximum" in str(fit)
        and "w1 for the rows; w3 for the groups of g" in fit._repr_html_()
    )
    methods = methods_paragraph(fit.result)
    assert "effective size" in methods and "clustered by g" in methods
    assert "Kauermann and Carroll" in methods and "means were weighted" in methods
    for name, parts in {
        "a.md": ["Pseudo-log-likelihood", "effective size"],
        "a.py": ["sampling_weights={'observation': 'w1', 'g': 'w3'}", "weight_scaling='effective'"],
        "a.sh": ['"sampling_weights": {"observation": "w1", "g": "w3"}', '"effective"'],
        "a.R": ["mix(", "sum(w) / sum(w^2)", "weighted.mean(x, population)"],
    }.items():
        fit.export(tmp_path / name)
        assert all(part in (tmp_path / name).read_text() for part in parts)
    pair("ordinal")[0].export(tmp_path / "b.R")
    assert "WeMix cannot fit the ordinal family" in (tmp_path / "b.R").read_text()
