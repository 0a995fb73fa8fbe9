"""An outcome that the formula transforms is reported in its own units, and named for what it is."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special

import tierfit
from tierfit.report.exports.document import document_of
from tierfit.report.plots.registry import plots_of

RIGHT = " ~ cond * x + (1 | subject)"


@cache
def table():
    generator = np.random.default_rng(4)
    subject = np.arange(12).repeat(12)
    rows = pd.DataFrame({"subject": subject, "cond": np.tile(list("abc"), 48)})
    rows["x"] = generator.normal(size=144)
    eta = 0.3 * (rows.cond == "b") + 0.1 * rows.x + 0.2 * generator.normal(size=12)[subject]
    rows["rt"] = np.exp(eta - 0.5 + 0.2 * generator.normal(size=144))
    rows["p"] = rows.rt / (1 + rows.rt)
    rows["gain"] = np.log(rows.rt) + 0.4
    rows["days"] = generator.integers(1, 3, 144)
    return rows


@cache
def fit_of(outcome):
    return tierfit.fit(table(), outcome + RIGHT)


def numbers(figures, key):
    return np.array([getattr(figure, key) for figure in figures])


def titles(result):
    return [table.title for table in document_of(result).tables]


def unscaled(values, column):
    return column.mean() + column.std() * values


# An outcome, the way back from it, and what that gives.
CASES = [
    ("log(rt)", np.exp, "geometric mean of rt"),
    ("log2(rt)", np.exp2, "geometric mean of rt"),
    ("log10(1000 * rt)", lambda v: 10**v / 1000, "geometric mean of rt"),
    ("I(-log(rt))", lambda v: np.exp(-v), "geometric mean of rt"),
    ("log(rt + 1)", np.expm1, "median of rt"),
    ("log(10 - rt)", lambda v: 10 - np.exp(v), "median of rt"),
    ("sqrt(rt)", np.square, "median of rt"),
    ("I(1/rt)", np.reciprocal, "harmonic mean of rt"),
    ("I(-1000 / rt)", lambda v: -1000 / v, "harmonic mean of rt"),
    ("I((rt^0.25 - 1) / 0.25)", lambda v: (1 + v / 4) ** 4, "median of rt"),
    ("exp(p)", np.log, "median of p"),
    ("scale(rt)", lambda v: unscaled(v, table().rt), "mean of rt"),
    ("scale(log(rt))", lambda v: np.exp(unscaled(v, np.log(table().rt))), "geometric mean of rt"),
    ("log(p / (1 - p))", special.expit, "median of p"),
    ("I(log(1 - p) - log(p))", lambda v: special.expit(-v), "median of p"),
    ("log(gain + sqrt(gain^2 + 1))", np.sinh, "median of gain"),
    ("I(gain^3 + gain^3)", lambda v: np.cbrt(v / 2), "median of gain"),
    ("log(rt / days)", np.exp, "geometric mean of rt/days"),
]


@pytest.mark.parametrize(("outcome", "back", "name"), CASES, ids=[case[0] for case in CASES])
def test_means_and_predictions_are_turned_back_and_named(outcome, back, name):
    fit = fit_of(outcome)
    link, response = fit.marginal_means(scale="link"), fit.marginal_means()
    estimates = numbers(link.means, "estimate")
    assert numbers(response.means, "estimate") == pytest.approx(back(estimates), rel=1e-9)
    limits = np.sort([back(numbers(link.means, key)) for key in ("lower", "upper")], axis=0)
    assert numbers(response.means, "lower") == pytest.approx(limits[0], rel=1e-9)
    assert numbers(response.means, "upper") == pytest.approx(limits[1], rel=1e-9)
    slopes = np.abs(back(estimates + 1e-7) - back(estimates - 1e-7)) / 2e-7
    errors = slopes * numbers(link.means, "se")
    assert numbers(response.means, "se") == pytest.approx(errors, rel=1e-4)
    assert response.contrasts[0].estimate == pytest.approx(np.diff(back(estimates))[0], rel=1e-8)
    assert titles(response)[0].replace(" ", "").endswith(f"scale:{name})".replace(" ", ""))
    assert titles(link)[0].endswith(f"(link scale: {fit.result.outcome})")

    rows = {"cond": ["a", "b"], "x": [0.0, 1.0], "subject": [0, 1]}
    (on_link,), (predicted,) = (
        fit.predict(rows=rows, scale=scale).predicted for scale in ("link", "response")
    )
    assert predicted.estimate == pytest.approx(back(np.array(on_link.estimate)), rel=1e-9)


def test_ratios_and_differences_are_those_of_emmeans():
    # From emmeans with Satterthwaite's df: pairs(type = "response"), and the same after regrid().
    result = fit_of("log(rt)").marginal_means()
    ratio, difference = result.ratios[0], result.contrasts[0]
    assert (ratio.term, difference.term) == ("b / a", "b − a")
    assert (ratio.estimate, ratio.se, ratio.statistic, ratio.lower) == pytest.approx(
        (1.2031437, 0.04976177, 4.4714401, 1.1085963), rel=1e-4
    )
    assert (difference.estimate, difference.se) == pytest.approx((0.13298418, 0.03035614), rel=1e-4)
    assert "Contrasts as ratios of rt" in titles(result)


@pytest.mark.parametrize("outcome", ["log2(rt)", "I(-log10(rt))", "scale(log(60 * rt))"])
def test_ratios_do_not_depend_on_the_logarithms_base_or_sign(outcome):
    for analysis in ("marginal_means", "simple_slopes"):
        usual, other = (getattr(fit_of(name), analysis)().ratios for name in ("log(rt)", outcome))
        for key in ("estimate", "se", "lower", "upper", "statistic"):
            assert numbers(other, key) == pytest.approx(numbers(usual, key), rel=1e-4)
    assert not fit_of("sqrt(rt)").marginal_means().ratios


def test_a_prediction_interval_is_turned_back_as_a_whole():
    fit = fit_of("log(rt)")
    (link,), (seconds,) = (
        fit.predict(interval="prediction", scale=scale).predicted for scale in ("link", "response")
    )
    assert seconds.lower == pytest.approx(np.exp(link.lower))
    assert seconds.upper == pytest.approx(np.exp(link.upper))


def test_marginal_effects_are_changes_in_the_outcomes_own_units():
    fit = fit_of("log(rt)")

    def mean_prediction(**changes):
        rows = table().assign(**changes)
        return np.mean(fit.predict(rows, groups="typical").predicted[0].estimate)

    result = fit.marginal_effects()
    effects = {effect.term: effect.estimate for effect in result.effects}
    assert result.baseline[0].estimate == pytest.approx(mean_prediction())
    assert effects["cond[b − a]"] == pytest.approx(
        mean_prediction(cond="b") - mean_prediction(cond="a")
    )
    rise = mean_prediction(x=table().x + 1e-5) - mean_prediction(x=table().x - 1e-5)
    assert effects["x"] == pytest.approx(rise / 2e-5, rel=1e-6)
    assert "Change in geometric mean of rt" in plots_of(result)[0].render("svg").decode()


def test_a_change_of_units_in_the_formula_changes_no_figure():
    plain, scaled = fit_of("rt"), fit_of("I(3 - scale(rt))")
    for analysis, key in (("marginal_means", "contrasts"), ("marginal_effects", "effects")):
        ours, theirs = (getattr(getattr(fit, analysis)(), key) for fit in (scaled, plain))
        for field in ("estimate", "se", "df", "lower"):
            assert numbers(ours, field) == pytest.approx(numbers(theirs, field), rel=1e-4)


def test_curves_and_lines_are_turned_back():
    fit = fit_of("log(rt)")
    logs, seconds = (fit.prediction_curves(scale=scale) for scale in ("link", "response"))
    assert (logs.quantity, seconds.quantity) == ("Expected log(rt)", "Geometric mean of rt")
    assert seconds.sets[0].curves[0].upper == pytest.approx(np.exp(logs.sets[0].curves[0].upper))
    logs, seconds = (fit.group_lines(scale=scale).sets[0] for scale in ("link", "response"))
    assert (logs.quantity, seconds.quantity) == ("Expected log(rt)", "Geometric mean of rt")
    assert seconds.lines[3].y == pytest.approx(np.exp(logs.lines[3].y))


@pytest.mark.parametrize(
    "outcome",
    ["abs(gain)", "I(gain^2)", "I(rt - p)", "center(rt, subject)", "pmin(rt, 0.6)", "I(rt > 0.6)"],
)
def test_what_cannot_be_undone_is_named(outcome):
    fit = fit_of(outcome)
    link, response = fit.marginal_means(scale="link"), fit.marginal_means()
    assert response.means == link.means
    for result in (response, fit.predict(), fit.marginal_effects()):
        assert f"(scale of {fit.result.outcome})" in titles(result)[0]


def test_a_figure_beyond_the_outcomes_range_is_never_turned_into_a_wrong_one():
    far = {"cond": ["a"], "x": [-60.0]}
    root = fit_of("sqrt(rt)").predict(rows=far, groups="typical")
    assert (root.predicted[0].estimate, root.predicted[0].lower) == ([0.0], [0.0])
    far = {"cond": ["a"], "x": [60.0]}
    speed = fit_of("I(1/rt)").predict(rows=far, groups="typical")
    assert (speed.predicted[0].estimate, speed.predicted[0].upper) == ([None], [None])
    assert [note.code for note in (*root.notes, *speed.notes)] == ["out_of_range"] * 2


def test_plausible_values_are_pooled_before_they_are_turned_back():
    noise = np.random.default_rng(1).normal(0, 0.2, (3, 144))
    values = {f"pv{k}": table().rt * np.exp(noise[k]) for k in range(3)}
    fit = tierfit.fit(
        table().assign(**values), "log(time)" + RIGHT, plausible_values={"time": list(values)}
    )
    link, response = fit.marginal_means(scale="link"), fit.marginal_means()
    for key in ("estimate", "lower", "upper"):
        assert numbers(response.means, key) == pytest.approx(np.exp(numbers(link.means, key)))
        assert numbers(response.ratios, key) == pytest.approx(np.exp(numbers(link.contrasts, key)))
    assert numbers(response.ratios, "p_adjusted") == pytest.approx(
        numbers(link.contrasts, "p_adjusted")
    )
    slopes = fit.simple_slopes()
    assert numbers(slopes.ratios, "upper") == pytest.approx(np.exp(numbers(slopes.slopes, "upper")))


def test_a_result_of_an_earlier_release_does_not_claim_the_response_scale():
    logarithms = fit_of("log(rt)").marginal_means(scale="link")
    stored = logarithms.model_dump(exclude={"outcome", "ratios"}) | {"scale": "response"}
    title = titles(type(logarithms).model_validate(stored))[0]
    assert title.endswith("(scale of the outcome as the formula writes it)")
