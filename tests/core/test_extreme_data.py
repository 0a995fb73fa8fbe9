"""Degenerate or extremely scaled data give right figures or an InputError, and nothing else."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from every_figure import every_result, numbers_of

import tierfit
from tierfit.estimation.optimiser import Objective, Point, maximise

FORMULA = "y ~ x * a + w + (1 + x | g)"
UNITLESS = ("statistic", "df", "correlation", "reliability", "cooks_distance", "r2_marginal", "g")


def table():
    generator = np.random.default_rng(1)
    g = np.arange(10).repeat(8)
    w, intercepts, slopes = generator.normal(size=(3, 10))[:, g]
    x, noise = generator.normal(size=(2, 80))
    y = 1 + intercepts + (0.5 + slopes) * x + noise
    return pd.DataFrame({"g": g, "x": x, "w": w, "a": np.tile(["p", "q"], 40), "y": y})


@cache
def figures_with(column, unit):
    rows = table()
    fit = tierfit.fit(rows.assign(**{column: rows[column] * unit}), FORMULA, null_models=True)
    results = {name: result.model_dump() for name, result in every_result(fit).items()}
    return list(numbers_of(results))


@pytest.mark.parametrize(("column", "unit"), [("y", 1e59), ("y", 1e-59), ("x", 1e-59)])
def test_extreme_units_lose_no_figure_and_change_no_test(column, unit):
    usual, scaled = figures_with("y", 1.0), figures_with(column, unit)
    assert [path for path, _ in scaled] == [path for path, _ in usual]
    for (path, expected), (_, value) in zip(usual, scaled, strict=True):
        if path.rpartition(".")[2] in UNITLESS:
            assert value == pytest.approx(expected, rel=1e-3, abs=1e-5), path


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ({"y": 1e80}, "'y' are too large"),
        ({"y": 1e-160}, "'y' are too small"),
        ({"x": 1e-80}, "'x' are too small"),
        ({"w": 1e-200}, "'w' are too small"),
        ({"y": 1e40, "x": 1e-40}, "'x' and of 'y' lie 80 powers of ten apart"),
    ],
)
def test_units_whose_figures_could_not_be_held_are_refused(units, cause):
    rows = table()
    rows = rows.assign(**{name: rows[name] * unit for name, unit in units.items()})
    with pytest.raises(tierfit.InputError, match=cause):
        tierfit.fit(rows, FORMULA)


def test_counts_that_cannot_be_held_are_refused():
    rows = table().assign(y=lambda rows: np.round(1e19 * np.exp(rows.y)))
    with pytest.raises(tierfit.InputError, match="counts of 'y' reach"):
        tierfit.fit(rows, "y ~ x + (1 | g)", family="negative_binomial")


def test_replicates_whose_counts_cannot_be_drawn_have_failed():
    rows = pd.DataFrame({"g": np.arange(2000) // 4, "y": 0})
    rows.loc[:1, "y"] = [2, 1]
    fit = tierfit.fit(rows, "y ~ 1 + (1 | g)", family="poisson", method="laplace")
    result = fit.bootstrap(replicates=4, seed=1)
    assert result.n_failed == 4 and "too large to draw" in result.notes[0].message


def test_a_search_converges_where_rounding_hides_its_last_gains():
    start = np.array([0.05, -0.03])

    class Rounded(Objective):
        """A parabola with an exact gradient, whose value is rounded up at the start."""

        def evaluate(self, x):
            value = -x.dot(x) / 2 - 0.01 * (x != start).any()
            return Point(x, float(value), -x, np.empty(0))

        def difference_steps(self, x):
            return np.full(x.size, 1e-5)

    optimum = maximise(Rounded(), Rounded().evaluate(start), np.eye(2))
    assert optimum.converged and optimum.point.x == pytest.approx([0.0, 0.0], abs=1e-8)


@pytest.mark.parametrize("size", [1e9, 1e10])
def test_huge_poisson_counts_are_not_called_overdispersed(size):
    generator = np.random.default_rng(0)
    g, x = np.arange(20).repeat(10), generator.normal(size=200)
    means = size * np.exp(0.3 * x + 0.5 * generator.normal(size=20)[g])
    rows = pd.DataFrame({"g": g, "x": x, "y": generator.poisson(means)})
    fit = tierfit.fit(rows, "y ~ x + (1 | g)", family="poisson")
    assert not fit.result.notes
    assert fit.overdispersion().statistic == 0.0

    noisy = rows.assign(y=np.round(means + 2 * (rows.y - means)))
    fit = tierfit.fit(noisy, "y ~ x + (1 | g)", family="poisson")
    (note,) = fit.result.notes
    bound = fit.overdispersion().pearson / 198
    assert f"at least {np.floor(10 * bound) / 10} times" in note.message
