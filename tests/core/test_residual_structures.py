"""Variance formulas and AR(1) residuals, against nlme and against the likelihood written out."""

import numpy as np
import pandas as pd
import pytest
from repeated_tables import waves
from simulated_models import simulate

import tierfit
from references import PUBLISHED_DATA
from tierfit.errors import InputError

SLEEP, EXAM = (
    "Reaction ~ Days + (Days | Subject)",
    "normexam ~ standLRT + sex + (standLRT | school)",
)
# From nlme 3.1-170. Its varExp and varIdent describe the SD; `variance` is on the variance's scale.
NLME = {
    "varExp": (
        ("sleepstudy", SLEEP, {"variance": "~ Days"}),
        (-865.82572, [252.86193, 10.084182], [6.7556371, 1.5949832]),
        ([695.16961, -5.9923605, 38.430915], [np.log(275.88981), 2 * 0.085025833], None),
    ),
    "varIdent": (
        ("sleepstudy", SLEEP, {"variance": "~ I(Days >= 5)", "method": "ml"}),
        (-867.63055, [251.90497, 10.206412], [6.6125398, 1.519938]),
        ([657.5711, -1.8149485, 34.125486], np.log([335.16772, 1.7206331**2]), None),
    ),
    "corCAR1 and varExp": (
        ("sleepstudy", SLEEP, {"variance": "~ Days", "ar1": "Days"}),
        (-855.76501, [254.21354, 9.9439535], [6.7284043, 1.5249467]),
        ([448.91584, 36.27859, 21.285973], [np.log(437.17107), 2 * 0.081608421], 0.5272441),
    ),
    "corCAR1, missed and uneven": (
        ("uneven", "Reaction ~ Days + (1 | Subject)", {"ar1": "Time", "method": "ml"}),
        (-753.14549, [251.6527, 10.829442], [11.266807, 1.2694702]),
        ([1240.5223], [np.log(1200.02)], 0.7435631),
    ),
    "varIdent on exam": (
        ("exam", EXAM, {"variance": "~ sex"}),
        (-4648.6103, [0.063602656, 0.55273001, -0.17524313], [0.041552619, 0.020254278, 0.032452]),
        ([0.087994081, 0.019357933, 0.015326193], np.log([0.52521433, 1.0577565**2]), None),
    ),
    "varComb on exam": (
        ("exam", EXAM, {"variance": "~ sex + standLRT", "method": "ml"}),
        (-4638.4913, [0.063731923, 0.55430343, -0.17577636], [0.04127053, 0.019950966, 0.03236106]),
        (
            [0.086547857, 0.019612194, 0.014563557],
            [*np.log([0.52690811, 1.052234**2]), 2 * -0.024540351],
            None,
        ),
    ),
    "corCAR1 on exam": (
        ("exam", "normexam ~ standLRT + (1 | school)", {"ar1": "order"}),
        (-4680.9364, [0.0025761485, 0.56347452], [0.040273703, 0.012460476]),
        ([0.092499186], [np.log(0.56668415)], 0.042212026),
    ),
}


def reference_table(name):
    if name == "exam":
        table = pd.read_csv(PUBLISHED_DATA / "exam.csv")
        return table.assign(order=table.groupby("school").cumcount())
    table = pd.read_csv(PUBLISHED_DATA / "sleepstudy.csv")
    return table[table.index % 7 != 3].assign(Time=table.Days**1.3) if name == "uneven" else table


@pytest.mark.published_data
@pytest.mark.parametrize("name", NLME)
def test_agrees_with_nlme(name):
    (data, formula, keys), (value, estimates, errors), (random, logs, rho) = NLME[name]
    result = tierfit.fit(reference_table(data), formula, **keys).result
    model = result.residual_model
    assert result.converged
    assert result.log_likelihood == pytest.approx(value, abs=1e-4)
    found = np.array([(c.estimate, c.se) for c in result.fixed])
    assert np.abs((found[:, 0] - estimates) / errors).max() < 1e-4
    assert found[:, 1] == pytest.approx(errors, rel=1e-4)
    covariance = np.array(result.random[0].covariance)
    assert covariance[np.tril_indices(len(covariance))] == pytest.approx(random, rel=5e-4)
    ours = [c.estimate for c in model.variance] or [np.log(result.residual_variance)]
    assert ours == pytest.approx(logs, abs=1e-4)
    assert (model.ar1 and model.ar1.estimate) == (rho and pytest.approx(rho, abs=1e-4))


def dense(table, x, reml):
    """x holds the log variance's two coefficients, artanh ρ, and the sites' and people's log τ."""
    sd, t = np.exp((x[0] + x[1] * table.x.to_numpy()) / 2), table.t.to_numpy()
    person, site = (table[key].to_numpy()[:, None] == table[key].to_numpy() for key in "ps")
    v = person * np.outer(sd, sd) * np.tanh(x[2]) ** np.abs(t[:, None] - t)
    v += site * np.exp(x[3]) + person * np.exp(x[4])
    columns, inverse = np.column_stack([np.ones(t.size), t]), np.linalg.inv(v)
    information = columns.T @ inverse @ columns
    r = table.y.to_numpy() - columns @ np.linalg.solve(information, columns.T @ inverse @ table.y)
    total = np.linalg.slogdet(v)[1] + r @ inverse @ r + (t.size - 2 * reml) * np.log(2 * np.pi)
    return -(total + reml * np.linalg.slogdet(information)[1]) / 2


def check_against_the_dense_likelihood(table, method):
    fit = tierfit.fit(table, "y ~ t + (1 | s/p)", variance="~ x", ar1="t", method=method)
    result, reml, steps = fit.result, method == "reml", 1e-3 * np.eye(5)
    model = result.residual_model
    x = [*(c.estimate for c in model.variance), np.arctanh(model.ar1.estimate)]
    x = np.array([*x, *(np.log(block.covariance[0][0]) for block in result.random)])

    def gradient(at):
        return (
            np.array([dense(table, at + h, reml) - dense(table, at - h, reml) for h in steps])
            / 2e-3
        )

    assert result.log_likelihood == pytest.approx(dense(table, x, reml), abs=1e-6)
    assert np.abs(gradient(x)).max() < 1e-3
    hessian = [(gradient(x - h) - gradient(x + h)) / 2e-3 for h in steps]
    errors = np.sqrt(np.linalg.inv(hessian).diagonal())
    found = [*(c.se for c in model.variance), model.ar1.se / (1 - model.ar1.estimate**2)]
    found += [v.se / v.variance for v in fit.variance_components().variances[:2]]
    assert found == pytest.approx(errors, rel=2e-3)
    variances = np.exp(x[0] + x[1] * table.x)
    assert result.residual_variance == pytest.approx(variances.mean())


def test_three_levels_by_reml():
    check_against_the_dense_likelihood(waves(), "reml")


def test_negative_autocorrelation_by_ml_in_blocks(monkeypatch):
    monkeypatch.setattr("tierfit.estimation.cross_products._BLOCK_ROWS", 50)
    check_against_the_dense_likelihood(waves(1, rho=-0.4), "ml")


def test_the_one_start_of_a_large_table_reaches_the_maximum(monkeypatch):
    monkeypatch.setattr("tierfit.estimation.residual_structure._CLEAR_ROWS", 0)
    check_against_the_dense_likelihood(waves(), "reml")


def test_each_part_is_tested_against_the_model_without_it():
    table, formula = waves(), "y ~ t + (1 | p)"
    both, unequal, correlated, plain = (
        tierfit.fit(table, formula, variance=variance, ar1=time).result
        for variance, time in (("x", "t"), ("x", None), (None, "t"), (None, None))
    )
    for test, large, small in (
        (both.residual_model.ar1_test, both, unequal),
        (both.residual_model.variance_test, both, correlated),
        (correlated.residual_model.ar1_test, correlated, plain),
    ):
        assert test.statistic == pytest.approx(2 * (large.log_likelihood - small.log_likelihood))
        assert test.df == large.n_parameters - small.n_parameters == 1
    assert plain.residual_model is None


def test_the_unit_of_time_changes_only_the_lag():
    table = waves()
    days = table.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(7 * table.t, "D"))
    weeks, dated = (
        tierfit.fit(days, "y ~ t + (1 | p)", ar1=time).result.residual_model.ar1
        for time in ("t", "day")
    )
    assert (weeks.lag, dated.lag) == (1.0, 7.0)
    assert dated.estimate == pytest.approx(weeks.estimate)


def test_irregular_times_without_a_positive_correlation_give_the_plain_model():
    table = waves(2, rho=-0.5)
    table["t"] += np.random.default_rng(0).uniform(0, 0.2, len(table))
    result, plain = (tierfit.fit(table, "y ~ t + (1 | p)", ar1=t).result for t in ("t", None))
    model = result.residual_model
    assert result.converged and model.ar1.estimate < 1e-4 and model.ar1_test.p_value == 1.0
    assert result.fixed[1].se == pytest.approx(plain.fixed[1].se, rel=1e-3)
    assert "no_autocorrelation_error" in [note.code for note in result.notes]


def test_without_groups_each_category_gets_its_own_variance():
    table = simulate("gaussian").assign(kind=lambda t: np.where(t.x > 0, "b", "a"))
    result = tierfit.fit(table, "y ~ kind", variance="kind").result
    low, high = np.log(table.groupby("kind").y.var())
    assert [c.estimate for c in result.residual_model.variance] == pytest.approx([low, high - low])


def test_null_models_are_plain():
    table, formula = waves(), "y ~ 1 + (1 | p)"
    ours = tierfit.fit(table, formula, ar1="t", method="ml", null_models=True).result
    test = ours.measures.likelihood_ratio.random_intercept_only
    assert test.statistic == pytest.approx(ours.residual_model.ar1_test.statistic)


@pytest.mark.parametrize(
    ("random", "keys", "message"),
    [
        ("(1 | s)", {"ar1": "t"}, r"one row a time.* of 's' has 't' = \d in row \d+ and row"),
        ("x", {"ar1": "t"}, "belong to a series"),
        ("(1 | p) + (1 | t)", {"variance": "x"}, "Crossed groups"),
        ("(1 | p)", {"variance": "y ~ x"}, "predictors alone"),
        ("(1 | p)", {"variance": "~ x +"}, "In the variance formula"),
        ("(1 | p)", {"variance": "~ (1 | s)"}, "no random term"),
        ("(1 | p)", {"variance": "~ abs(y)"}, "outcome's own column"),
        ("(1 | p)", {"variance": "~ x + I(2 * x)"}, "follows from the others"),
        ("(1 | p)", {"variance": "~ z"}, "'z'"),
        ("(1 | p)", {"variance": "x", "family": "poisson"}, "Only the gaussian"),
        ("(1 | p)", {"ar1": "t", "method": "em"}, "'em' cannot"),
    ],
)
def test_refusals_name_the_cause(random, keys, message):
    with pytest.raises(InputError, match=message):
        tierfit.fit(waves(), f"y ~ t + {random}", **keys)


def test_two_waves_are_too_few():
    with pytest.raises(InputError, match="more than two times"):
        tierfit.fit(waves(times=[0, 1]), "y ~ t + (1 | p)", ar1="t")


def test_dates_in_a_file_count_in_days(tmp_path):
    table, path = waves(), tmp_path / "waves.csv"
    table["day"] = (pd.Timestamp("2020-02-10") + pd.to_timedelta(7 * table.t, "D")).astype(str)

    def fit(ar1):
        table.to_csv(path, index=False)
        return tierfit.fit(path, "y ~ x + (1 | p)", ar1=ar1).result.residual_model.ar1

    assert (fit("day").lag, fit("day").estimate) == (7, pytest.approx(fit("t").estimate))
    table.loc[table.p == table.p[0], "day"] = "2020-03-01"
    with pytest.raises(InputError, match="'day' = 2020-03-01 in row"):
        fit("day")
    table.loc[4, "day"] = "2020-02-30"
    with pytest.raises(InputError, match="'2020-02-30' in row 5 is not a date"):
        fit("day")
