"""A fitted line is the mean over all of its rows, whatever the predictor interacts with."""

import numpy as np
import pandas as pd
import pytest

import tierfit


def table():
    generator = np.random.default_rng(2)
    school = np.arange(8).repeat(90)
    rows = pd.DataFrame({"school": school, "sector": np.where(school < 3, "private", "public")})
    rows["x"], rows["z"] = generator.normal(size=(2, 720))
    rows["w"] = generator.uniform(0.5, 2.0, 720)
    slopes = 1 + 2 * (school < 3) + rows.z + 0.3 * generator.normal(size=8)[school]
    rows["y"] = slopes * rows.x + generator.normal(size=8)[school] + generator.normal(size=720)
    return rows


@pytest.mark.parametrize(
    "fixed", ["x * sector", "x * z", "x * z * sector + I(x^2)", "x + I(x * z) + offset(x * w)"]
)
def test_a_line_is_the_mean_of_its_rows_predictions(fixed):
    rows = table()
    fit = tierfit.fit(rows, f"y ~ {fixed} + (1 + x | school)")
    (lines,) = fit.group_lines(predictor="x").sets
    for line, members, groups in (
        (lines.typical, rows, "typical"),
        (lines.lines[4], rows[rows.school == 4], "own"),
    ):
        for point in (0, 7, -1):
            (predicted,) = fit.predict(members.assign(x=line.x[point]), groups=groups).predicted
            assert line.y[point] == pytest.approx(np.mean(predicted.estimate))


@pytest.mark.parametrize("options", [{}, {"sampling_weights": {"observation": "w"}}])
def test_the_typical_line_has_the_average_slope(options):
    fit = tierfit.fit(table(), "y ~ center(x, school) * sector + (1 | school)", **options)
    line = fit.group_lines().sets[0].typical
    slope = (line.y[-1] - line.y[0]) / (line.x[-1] - line.x[0])
    assert slope == pytest.approx(fit.marginal_effects().effects[0].estimate)
