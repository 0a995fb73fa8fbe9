import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prediction_models import OUTCOMES, model, note_codes, numbers, survey
from scipy import integrate, special, stats
from scipy.linalg import block_diag

import tierfit
from tierfit.errors import InputError
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.objective import group_effects
from tierfit.inference.predictions.rows import predictions
from tierfit.report.predictions import predictions_tables
from tierfit.schemas.predictions import PredictionsRequest

STRUCTURES = ["(x | school)", "(1 | school) + (1 | room)", "(x | school) + (1 | rater)"]
CODED = (
    "scale(x) * f + center(z, school) + mean(z, school) + h + offset(log(z)) + (1 | school/room)"
)


def predict(fit, table=None, **keys):
    return predictions(fit, PredictionsRequest(**keys), table)


def figures(fit, table=None, **keys):
    """Estimate, SE and both limits, of shape (4, categories, rows)."""
    found = predict(fit, table, **keys).predicted
    return numbers([[getattr(p, k) for p in found] for k in ("estimate", "se", "lower", "upper")])


@pytest.mark.parametrize("random", STRUCTURES)
def test_errors_are_those_of_the_mixed_model_equations(random):
    fit, old = model("gaussian", f"x + {random}", errors="model"), survey()
    # Known groups, a new class, a new school, a class in another school, and all new.
    new = old[:6].assign(x=2.0)
    new.loc[[1, 2, 5], "room"], new.loc[[2, 5], "school"], new.loc[[3, 5], "rater"] = 99, 99, 99
    new.loc[4, "school"] = (new.school[4] + 1) % 24
    both = pd.concat([old, new])
    columns, priors = [np.column_stack([np.ones(len(both)), both.x])], [np.zeros((2, 2))]
    for effects in fit.result.random:
        for label in both[effects.group].unique():
            inside = (both[effects.group] == label).to_numpy()[:, None]
            columns.append(columns[0][:, : len(effects.terms)] * inside)
            priors.append(np.linalg.inv(effects.covariance))
    rows, wanted = np.split(np.hstack(columns), [len(old)])
    inverse = np.linalg.inv(rows.T @ rows / fit.result.residual_variance + block_diag(*priors))
    solution = inverse @ rows.T @ old.y / fit.result.residual_variance
    for table, design in ((None, rows), (new, wanted), (new[:4], wanted[:4])):
        estimate, se, *_ = figures(fit, table)[:, 0]
        assert estimate == pytest.approx(design @ solution, abs=1e-5)
        assert se == pytest.approx(np.sqrt((design @ inverse * design).sum(axis=1)), rel=1e-5)


@pytest.mark.parametrize("family", OUTCOMES)
@pytest.mark.parametrize("random", ["", " + (1 | school/room)", " + (1 | school) + (1 | rater)"])
def test_every_family_predicts_from_its_modes(family, random):
    fit = model(family, "x + f" + random, method="ml" if family == "gaussian" else "laplace")
    eta = linear_predictor(fit.design, fit.estimates, group_effects(fit.design, fit.estimates))
    assert figures(fit, scale="link")[0] == pytest.approx(eta, abs=1e-6)
    for groups in ("own", "typical", "population"):
        estimate, se, lower, upper = found = figures(fit, survey()[:40], groups=groups)
        assert ((lower < estimate) & (estimate < upper) & (se > 0)).all()
        if family in ("ordinal", "multinomial"):
            assert estimate.sum(axis=0) == pytest.approx(1.0)
            assert lower.min() > 0 and upper.max() < 1
        if groups == "own":
            assert found == pytest.approx(figures(fit)[..., :40], rel=1e-6)


@pytest.mark.parametrize("method", ["mql", "pql", "em"])
def test_classical_methods_predict_like_the_others(method):
    family = "gaussian" if method == "em" else "binomial"
    for groups in ("own", "population"):
        found, usual = (figures(model(family, method=m), groups=groups) for m in (method, "auto"))
        assert np.abs(found - usual).mean() < 0.02


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 359), min_size=1, max_size=8))
def test_new_rows_reuse_the_fitted_coding(rows):
    fit = model("gaussian", CODED)
    as_json = json.loads(json.dumps(survey().iloc[rows].to_dict("list")))
    assert figures(fit, rows=as_json) == pytest.approx(figures(fit)[..., rows], rel=1e-6)


def test_rows_keep_their_positions():
    table = survey().set_axis(np.arange(360)[::-1])
    table.iloc[3, table.columns.get_loc("x")] = table.iloc[7, 0] = np.nan
    fit, clean = (tierfit.fit(t, f"y ~ {CODED}") for t in (table, table.dropna()))
    found = figures(fit)
    assert np.isnan(found[0, 0]).nonzero()[0].tolist() == [3, 7]
    assert np.delete(found, [3, 7], axis=2) == pytest.approx(figures(clean))
    new = table.assign(school=table.school.mask(np.arange(360) == 9))
    result = predict(fit, new)
    assert [row for row, v in enumerate(result.predicted[0].estimate) if v is None] == [3, 9]
    assert "(4, 10)" in result.notes[-1].message
    assert predictions_tables(result)[0].rows[3] == ["4", "–", "–", "–", "–"]
    assert predict(fit, table.assign(x=None)).predicted[0].estimate == [None] * 360


def test_a_new_group_has_the_population_value_and_the_group_variance():
    fit, row = model(), {"x": [1], "w": [0.5], "f": ["b"]}
    typical, new = (
        figures(fit, rows=row, groups="typical"),
        figures(fit, rows=row | {"school": ["x"]}),
    )
    between = fit.result.random[0].covariance[0][0]
    assert new[0] == pytest.approx(typical[0])
    assert new[1] ** 2 == pytest.approx(typical[1] ** 2 + between)
    assert note_codes(predict(fit, rows=row | {"school": [77]})) == ["new_group"]
    wide = figures(fit, rows=row, groups="population", interval="prediction").ravel()
    total = np.sqrt(new[1].item() ** 2 + fit.result.residual_variance)
    assert 1.96 < (wide[3] - wide[0]) / total < stats.t.ppf(0.975, 23)
    with pytest.raises(InputError, match="no column 'school'"):
        predict(fit, rows=row)


def test_labels_dates_and_blank_tutors_are_matched_as_in_the_fit():
    table = survey()
    table["id"] = table.school.astype(str).replace({"1": "007"})
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.rater, "D")
    table["tutor"] = table.room.where(table.h)
    fit = tierfit.fit(table, "y ~ day + factor(rater):h + (1 | id) + (0 + h | tutor)")
    assert fit.result.n_dropped == 0
    text = table.assign(day=table.day.astype(str), h=table.h.astype(str), rater=table.rater * 1.0)
    assert figures(fit, text) == pytest.approx(figures(fit), rel=1e-6)
    assert note_codes(predict(fit, table[:1].assign(id="07"))) == ["new_group"]
    assert np.isnan(figures(fit, table[:1].assign(h=True, tutor=None))).all()
    with pytest.raises(InputError, match="'soon' in row 1 is not a date"):
        predict(fit, text.assign(day="soon"))


def test_what_cannot_be_predicted_is_named():
    table = survey()
    with pytest.raises(InputError, match=r"'f' has 'd' \(first in row 2\)"):
        predict(model(), table[:2].assign(f=["a", "d"]))
    with pytest.raises(InputError, match=r"log\(z\) is undefined or infinite in row 2"):
        predict(model("gaussian", CODED), table[:2].assign(z=[1, -1]))
    empty = (table.f == "b") & table.h
    fit = tierfit.fit(table[~empty], "y ~ f * h + x + I(2 * x) + (1 | school)")
    result = predict(fit, table)
    assert np.array_equal(np.isnan(numbers(result.predicted[0].estimate)), empty)
    assert "f[b]:h[TRUE]" in result.notes[0].message
    sure = table.assign(passed=table.passed | (table.f == "c"))
    fit = tierfit.fit(sure, "passed ~ f + (1 | school)", family="binomial")
    assert np.array_equal(np.isnan(figures(fit)[0, 0]), table.f == "c")


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_the_population_average_is_the_integral(link):
    fit = model("binomial", "x + (x | school)", link=link)
    cdf = {"logit": special.expit, "probit": special.ndtr, "cloglog": stats.gumbel_l.cdf}[link]
    for x in (0.0, 12.0):
        z = np.array([1.0, x])
        normal = stats.norm(
            z @ fit.estimates.coefficients, np.sqrt(z @ fit.result.random[0].covariance @ z)
        )
        exact = integrate.quad(lambda e, n=normal: cdf(e) * n.pdf(e), *normal.interval(1 - 1e-12))[
            0
        ]
        assert figures(fit, rows={"x": [x]}, groups="population")[0] == pytest.approx(
            exact, abs=1e-6
        )


@pytest.mark.parametrize("cuts", [[-0.5, 0.8], [-1.0, 0.0, 1.0]])
def test_the_multinomial_average_is_the_integral(cuts):
    table = survey()
    fit = tierfit.fit(
        table.assign(y=np.digitize(table.y, cuts)),
        "y ~ 1 + (1 | school)",
        family="multinomial",
        method="laplace",
    )
    eta = np.random.default_rng(1).multivariate_normal(
        fit.estimates.coefficients, fit.result.random[0].covariance, 400_000
    )
    simulated = special.softmax(np.pad(eta, ((0, 0), (1, 0))), axis=1).mean(axis=0)
    assert figures(fit, table[:1], groups="population")[0, :, 0] == pytest.approx(
        simulated, abs=1.5e-3
    )


def test_the_average_count_carries_the_error_of_the_variance():
    fit = model("poisson", "1 + (1 | school)")
    (intercept, sd), covariance = fit.estimates.optimum.point.x, fit.estimates.optimum.covariance
    mean, slopes = np.exp(intercept + sd**2 / 2), np.array([1.0, sd])
    found = figures(fit, survey()[:1], groups="population")[:2].ravel()
    assert found == pytest.approx([mean, mean * np.sqrt(slopes @ covariance @ slopes)], rel=1e-5)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "binomial"])
def test_count_intervals_are_quantiles_of_a_further_observation(family):
    fit, rng = model(family), np.random.default_rng(1)
    keys = {"rows": {"x": [2], "w": [1], "f": ["b"], "school": [-1]}, "confidence": 0.9}
    eta, _, _, upper = figures(fit, scale="link", **keys).ravel()
    eta = rng.normal(eta, (upper - eta) / special.ndtri(0.95), 400_000)
    trials = 40 if family == "binomial" else None
    if trials:
        draws = rng.binomial(trials, special.expit(eta)) / trials
    else:
        size = fit.result.dispersion or 1e12
        draws = rng.poisson(np.exp(eta) * rng.gamma(size, 1 / size, eta.size))
    lower, upper = figures(fit, interval="prediction", trials=trials, **keys).ravel()[2:]
    assert np.mean(draws < lower) < 0.051 and np.mean(draws <= lower) > 0.049
    assert np.mean(draws > upper) < 0.051 and np.mean(draws >= upper) > 0.049


@pytest.mark.parametrize(("family", "cause"), [("ordinal", "Categories"), ("binomial", "trials")])
def test_some_outcomes_have_no_prediction_interval(family, cause):
    with pytest.raises(InputError, match=cause):
        predict(model(family), interval="prediction")


def test_an_ordinal_model_of_two_categories_predicts_as_a_binary_one():
    binary = model("binomial", "x + (1 | school)")
    ordinal = tierfit.fit(survey(), binary.result.formula, family="ordinal")
    for groups in ("own", "population"):
        found = figures(ordinal, groups=groups)[:, 1:]
        assert found == pytest.approx(figures(binary, groups=groups), rel=1e-3)
