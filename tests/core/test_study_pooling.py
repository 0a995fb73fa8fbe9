"""Figures over many conditions, from made-up fits whose right answers are known."""

import numpy as np
import pytest

from tierfit.schemas.studies import ChunkResult, EstimatorDraws, ParameterDraws, StudyRequest
from tierfit.simulation.studies.pooling import pool
from tierfit.simulation.studies.run import run_study
from tierfit.simulation.studies.summaries import summarise_cell

REQUEST = StudyRequest(generator={"kind": "fitted"})
FIGURES = ("mean", "bias", "relative_bias", "se_bias", "coverage", "width", "type_i_error", "power")


def fits(random, count, true=0.5, sd=0.3, bias=0.0):
    """Normal estimates with honest standard errors on 20 degrees of freedom."""
    estimates = random.normal(true + bias, sd, count)
    errors = sd * np.sqrt(random.chisquare(20, count) / 20)
    margins = 2.086 * errors
    return np.c_[estimates, errors, np.full(count, 20), estimates - margins, estimates + margins]


def cell(rows, true=0.5):
    term = ParameterDraws(kind="coefficient", term="x", true=true, figures=rows.tolist())
    draws = EstimatorDraws(n_fitted=len(rows), n_singular=0, failures={}, parameters=[term])
    return [ChunkResult(cell=0, first=0, count=len(rows), estimators=[draws])]


def pooled(cells):
    (figures,) = pool(REQUEST, cells)
    return figures


@pytest.mark.parametrize("conditions", [400, 20])
def test_many_small_conditions_give_what_one_large_one_does(conditions):
    rows = fits(np.random.default_rng(1), 2000, bias=0.05)
    whole = summarise_cell(REQUEST, {}, cell(rows)).estimators[0].parameters[0]
    parts = pooled([cell(part) for part in np.split(rows, conditions)])
    assert (parts.n, parts.true) == (2000, 0.5)
    for key in FIGURES:
        expected, figure = getattr(whole, key), getattr(parts, key)
        # Each condition's own mean costs its variance a degree of freedom.
        slack = expected.mc_se if key == "se_bias" else 1e-12
        assert figure.value == pytest.approx(expected.value, abs=slack), key
        assert figure.mc_se == pytest.approx(expected.mc_se, rel=0.2 if key == "se_bias" else 0.04)


@pytest.mark.parametrize("counts", [[2], [3], [5], [1, 4, 12]], ids=str)
def test_a_monte_carlo_error_is_the_spread_over_repeated_studies(counts):
    random = np.random.default_rng(2)
    designs = list(
        zip(np.resize(counts, 60), np.linspace(0.1, 1, 60), np.linspace(0.4, 0.2, 60), strict=True)
    )
    studies = [
        pooled([cell(fits(random, count, true, sd), true) for count, true, sd in designs])
        for _ in range(250)
    ]
    for key in FIGURES:
        values, errors = np.array([list(dict(getattr(s, key)).values()) for s in studies]).T
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.13), key
    assert np.mean([study.se_bias.value for study in studies]) == pytest.approx(0, abs=0.025)


def test_a_relative_bias_agrees_with_the_mean_and_truth_beside_it():
    random = np.random.default_rng(3)
    designs = [(5, 0.001), (9, 0.0), (3, 0.4)]
    figures = pooled([cell(fits(random, count, true), true) for count, true in designs])
    assert figures.true == pytest.approx((5 * 0.001 + 3 * 0.4) / 17)
    assert figures.bias.value == pytest.approx(figures.mean.value - figures.true)
    assert figures.relative_bias.value == pytest.approx(figures.mean.value / figures.true - 1)


def test_true_values_that_cancel_have_no_relative_bias():
    random = np.random.default_rng(4)
    figures = pooled([cell(fits(random, 5, true), true) for true in (-0.3, 0.1, 0.2)])
    assert figures.bias and figures.relative_bias is None


def test_honest_errors_show_no_bias_in_a_study_of_many_small_conditions():
    generator = {
        "formula": "y ~ x + (1 | g)",
        "groups": 20,
        "size": 5,
        "predictors": {"x": {}},
        "variances": {"g": 0.5},
    }
    grid = {"coefficients.x": np.linspace(0.01, 1, 100).tolist()}
    result = run_study({"generator": generator, "grid": grid, "replicates": 5, "seed": 1})
    for figures in result.pooled:
        assert abs(figures.se_bias.value) < 0.1 and 0.02 < figures.se_bias.mc_se < 0.06
