"""Marginal means, simple slopes and marginal effects."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from prediction_models import OUTCOMES, model, note_codes, numbers, survey
from scipy import special

import tierfit
from references import case_id, cases_with, data_path
from tierfit.errors import InputError
from tierfit.inference.predictions.marginal_effects import marginal_effects
from tierfit.inference.predictions.means import marginal_means
from tierfit.inference.predictions.rows import predictions
from tierfit.inference.predictions.slopes import simple_slopes
from tierfit.report.predictions import (
    marginal_effects_tables,
    marginal_means_tables,
    simple_slopes_tables,
)
from tierfit.schemas.predictions import (
    MarginalEffectsRequest,
    MarginalMeansRequest,
    PredictionsRequest,
    SimpleSlopesRequest,
)


def means(fit, **keys):
    return marginal_means(fit, MarginalMeansRequest(**keys))


def slopes(fit, **keys):
    return simple_slopes(fit, SimpleSlopesRequest(**keys))


def effects(fit, **keys):
    return marginal_effects(fit, MarginalEffectsRequest(**keys))


def predicted(fit, table, **keys):
    return numbers(
        [p.estimate for p in predictions(fit, PredictionsRequest(**keys), table).predicted]
    )


def coefficient(fit, term):
    return next(row for row in fit.result.fixed if row.term == term)


def assert_same_test(ours, theirs):
    for key in ("estimate", "se", "df", "p_value", "lower", "upper"):
        assert getattr(ours, key) == pytest.approx(getattr(theirs, key), rel=1e-5), key


def test_means_are_predictions_averaged_over_a_balanced_grid():
    table = survey()
    fit = model("gaussian", "f * h + h * factor(rater) + x * f + log(z) + offset(z) + (1 | school)")
    grid = pd.DataFrame(product("abc", [False, True], range(8)), columns=["f", "h", "rater"])
    grid = grid.assign(x=table.x.mean(), z=table.z.mean())
    expected = predicted(fit, grid, groups="typical").reshape(3, -1).mean(axis=1)
    result = means(fit, factors=["f"])
    assert [mean.estimate for mean in result.means] == pytest.approx(expected)
    assert (result.averaged_over, list(result.held)) == (["h", "rater"], ["z", "x"])


@pytest.mark.parametrize("case", cases_with("marginal_means"), ids=case_id)
def test_reference_means(case):
    rows, tolerance = case["expect"]["extras"]["marginal_means"], case["tolerance"]
    found = means(tierfit.fit(data_path(case), **case["spec"]), factors=[rows[0]["factor"]])
    for ours, row in zip(found.means, rows, strict=True):
        assert (ours.factor, ours.level) == (row["factor"], row["level"])
        assert abs(ours.estimate - row["estimate"]) <= tolerance["estimate"] * row["se"]
        assert ours.se == pytest.approx(row["se"], rel=tolerance["se"])
        assert ours.df == pytest.approx(row["df"], rel=tolerance["df"])


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal", "poisson"])
def test_contrasts_and_slopes_on_the_link_scale_are_coefficients(family):
    fit = model(family)
    contrasts = means(fit, scale="link").contrasts
    assert [c.term for c in contrasts] == ["b − a", "c − a", "c − b"]
    assert_same_test(contrasts[0], coefficient(fit, "f[b]"))
    least = min(contrasts, key=lambda contrast: contrast.p_value)
    assert least.p_adjusted == pytest.approx(min(1, 3 * least.p_value))
    assert_same_test(slopes(fit, predictor="x", at={"w": [0]}).slopes[0], coefficient(fit, "x"))


def test_contrasts_within_each_category_of_another_factor():
    fit = model("gaussian", "f * h + (1 | school)")
    result = means(fit, factors=["h"], by=["f"], adjustment="benjamini_hochberg")
    assert [c.at for c in result.contrasts] == [{"f": label} for label in "abc"]
    assert_same_test(result.contrasts[0], coefficient(fit, "h[TRUE]"))
    assert max(c.p_adjusted for c in result.contrasts) == max(c.p_value for c in result.contrasts)


def test_a_mean_over_an_empty_cell_is_not_estimable():
    table = survey().query("not (f == 'b' and h)")
    fit = tierfit.fit(table, "y ~ f * h + x + (1 | school)")
    result = means(fit, factors=["f"])
    assert [mean.estimate is None for mean in result.means] == [False, True, False]
    assert [c.p_adjusted is None for c in result.contrasts] == [True, False, True]
    assert note_codes(result) == ["not_estimable"]
    assert_same_test(
        effects(fit, predictors=["x"], others="means").effects[0], coefficient(fit, "x")
    )
    twins = tierfit.fit(table.assign(twice=2 * table.x), "y ~ x + twice + z")
    assert [effect.estimate is None for effect in effects(twins).effects] == [True, True, False]


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_the_slope_is_just_significant_at_a_region_s_edge(family):
    fit = model(family)
    result = slopes(fit, predictor="x", confidence=0.9)
    division = result.johnson_neyman[-1]
    regions, w = division.regions, survey().w
    assert regions[-1].effect == "positive"
    assert (regions[0].lower, regions[-1].upper) == (w.min(), w.max())
    assert regions[-1].share_of_rows == pytest.approx(np.mean(w > regions[-1].lower))
    at_edge = slopes(fit, predictor="x", at={"w": [regions[-1].lower]}).slopes[-1]
    assert at_edge.p_value == pytest.approx(0.1, abs=1e-6)
    assert simple_slopes_tables(result)[1].rows[-1][-4] == "positive"


def test_a_slope_follows_the_predictor_through_every_term():
    fit = model(
        "gaussian", "log(z) * f + I(z^2) + center(x, school) + mean(x, school) + (1 | school)"
    )
    b = {row.term.replace(" ", ""): row.estimate for row in fit.result.fixed}
    slope = slopes(fit, predictor="z", at={"z": [2], "f": ["b"]}).slopes[0]
    assert slope.estimate == pytest.approx((b["log(z)"] + b["log(z):f[b]"]) / 2 + 4 * b["I(z^2)"])
    between = effects(fit, predictors=["mean(x, school)"]).effects[0]
    assert_same_test(between, coefficient(fit, "mean(x, school)"))


@pytest.mark.parametrize("family", OUTCOMES)
def test_average_effects_are_differences_of_average_predictions(family):
    fit, table = model(family), survey()
    result = effects(fit, predictors=["x", "f"])

    def average(**changed):
        return predicted(fit, table.assign(**changed), groups="population").mean(axis=1)

    expected = [(average(x=table.x + 1e-3) - average(x=table.x - 1e-3)) / 2e-3]
    expected += [average(f=label) - average(f="a") for label in "bc"]
    assert [e.estimate for e in result.effects] == pytest.approx(np.ravel(expected), abs=2e-5)
    assert [b.estimate for b in result.baseline] == pytest.approx(average())
    assert len(marginal_effects_tables(result)[1].rows) == len(result.effects)
    assert len(marginal_means_tables(means(fit))[0].rows) == 3 * len(result.baseline)


def test_the_error_of_an_effect_follows_the_delta_method():
    fit = model("ordinal", "x + f + (1 | school)")

    def middle(b):
        density = special.expit(b[:2] - b[2]) * special.expit(b[2] - b[:2])
        return b[2] * (density[0] - density[1])

    b = fit.estimates.coefficients
    gradient = np.array([middle(b + step) - middle(b - step) for step in 1e-6 * np.eye(5)]) / 2e-6
    found = effects(fit, others="reference", at={"x": [1]}).effects[1]
    assert (found.term, found.category, found.estimate) == ("x", "1", pytest.approx(middle(b)))
    assert found.se == pytest.approx(
        np.sqrt(gradient @ fit.estimates.covariance @ gradient), rel=1e-4
    )


def test_langer_s_reference_group():
    table = survey()
    table["y"] = np.digitize(table.y, [-1, 0, 1])
    fit = tierfit.fit(table, "y ~ x + center(z) + f + passed + (1 | school)", family="ordinal")
    coefficients = np.append([-0.4269461, 0.6715688, 1.857033], fit.estimates.coefficients[3:])
    result = effects(
        replace(fit, estimates=replace(fit.estimates, coefficients=coefficients)),
        others="reference",
    )
    # The last is 13.5049, which he rounds by way of 13.505; his four add up to 100.01.
    published = pytest.approx([39.49, 26.70, 20.31, 13.51], abs=0.0055)
    assert [100 * b.estimate for b in result.baseline] == published
    assert result.held == {"f": "a", "x": 0, "z": pytest.approx(table.z.mean()), "passed": 0}
    assert result.effects[-1].term == "passed[1 − 0]"


@pytest.mark.parametrize(
    ("analysis", "keys", "cause"),
    [
        (means, {"factors": ["school"]}, "'school' is not a predictor"),
        (means, {"at": {"f": ["d"]}}, "'f' cannot be set to 'd'"),
        (means, {"at": {"x": [*range(200)], "w": [*range(200)]}}, "combinations"),
        (effects, {"at": {"x": ["high"]}}, "not a number"),
        (slopes, {"predictor": "f"}, "no interaction with 'f'"),
    ],
)
def test_requests_that_cannot_work_are_refused(analysis, keys, cause):
    with pytest.raises(InputError, match=cause):
        analysis(model(), **keys)


@pytest.mark.parametrize("family", ["gaussian", "ordinal", "poisson"])
@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0.0), (1e6, 0.0), (1.0, 1e6)])
def test_other_units_of_a_predictor_change_nothing(family, unit, shift):
    fit, table = model(family, "x + f + (x | school)", method="ml"), survey()
    moved = tierfit.fit(
        table.assign(x=table.x * unit + shift), fit.result.formula, family=family, method="ml"
    )
    for ours, theirs in zip(effects(moved).effects, effects(fit).effects, strict=True):
        factor = unit if ours.term == "x" else 1.0
        assert ours.estimate * factor == pytest.approx(theirs.estimate, abs=0.002 * theirs.se)
        assert ours.se * factor == pytest.approx(theirs.se, rel=0.005)
    ours, theirs = (predictions(f, PredictionsRequest()).predicted[0] for f in (moved, fit))
    assert ours.se == pytest.approx(theirs.se, rel=0.005)
