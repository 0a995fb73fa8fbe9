"""What rounding leaves of a zero is shown nowhere, while a value that is truly small stays."""

import re

import numpy as np
import pandas as pd
import pytest
from every_figure import every_result, numbers_of

import tierfit
from tierfit.report.plots.registry import plots_of


def table():
    generator = np.random.default_rng(1)
    g = np.arange(12).repeat(12)
    raw, w = 50 + generator.normal(size=144), generator.normal(size=12)
    rows = pd.DataFrame({"g": g, "raw": raw, "x": raw - raw.mean(), "w": (w - w.mean())[g]})
    rows["a"], rows["t"] = np.tile(["p", "q"], 72), np.tile(0.1 * np.arange(12) - 0.55, 12)
    y = 0.3 * rows.x + generator.normal(size=12)[g] + generator.normal(size=144)
    rows["y"], rows["passed"] = y - y.mean(), y > y.median()
    rows["even"] = y - y.groupby(rows.a).transform("mean")
    rows["within"] = y - y.groupby(g).transform("mean")
    return rows


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x * w + t + (1 | g)", "gaussian"),
        ("scale(y) ~ scale(raw) + (1 | g)", "gaussian"),
        ("even ~ a + (1 | g)", "gaussian"),
        ("within ~ w + center(raw, g) * mean(raw, g) + (1 | g)", "gaussian"),
        ("passed ~ x * t + (1 | g)", "binomial"),
    ],
)
def test_no_figure_is_rounding_noise(formula, family):
    fit = tierfit.fit(table(), formula, family=family, null_models=True)
    for name, result in every_result(fit, ["wild"]).items():
        noise = {
            path
            for path, value in numbers_of(result.model_dump())
            if 0.0 < abs(value) < 1e-12 and not re.search("p_value|p_adjusted", path)
        }
        assert not noise, name
        assert not [plot.alt for plot in plots_of(result) if re.search(r"\de-[1-9]\d", plot.alt)]


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_a_centred_moderator_is_set_to_zero(precision):
    rows = table()
    fit = tierfit.fit(rows.assign(w=rows.w.astype(precision)), "y ~ x * w + (1 | g)")
    slopes = fit.simple_slopes(predictor="x")
    assert slopes.slopes[1].at == {"w": 0.0} and "w = 0 " in str(slopes)
    assert ">0</text>" in fit.plot("interaction", predictor="x").render().decode()


def test_a_predictor_in_tiny_units_keeps_its_values():
    rows = table()
    fit = tierfit.fit(rows.assign(tiny=(rows.w + 3) * 1e-18), "y ~ x * tiny + (1 | g)")
    slopes = fit.simple_slopes(predictor="x")
    assert slopes.slopes[1].at["tiny"] == pytest.approx(3e-18, rel=1e-9, abs=0)
    assert "tiny = 3.000e-18" in str(slopes)
    assert fit.descriptives().variables[2].mean == pytest.approx(3e-18, rel=1e-9, abs=0)
