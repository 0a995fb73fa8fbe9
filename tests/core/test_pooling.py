"""Plausible values and imputations, against a hand calculation and mitml 0.4."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tierfit
from imputed_tables import COUNT, MATH, READ, assessment, stacked
from tierfit import InputError
from tierfit.analyses import ANALYSES
from tierfit.fitting import SingleFit
from tierfit.inference.pooling import fit as pooling
from tierfit.inference.pooling.rules import joint_reference, pool
from tierfit.model.imputations import build_imputations
from tierfit.model.spec import Spec
from tierfit.report.exports.methods import methods_paragraph
from tierfit.result import FitResult

TABLE = assessment()
SLOPES = "math ~ ses + track + (ses | school)"
BOTH = "math ~ read + track + (1 | school)"
WEIGHTS = {"sampling_weights": {"observation": "w"}}
RESIDUALS = {"variance": "~ track", "ar1": "wave"}
POOLED = {name for name, each in ANALYSES.items() if "plausible_values" in each.all_extensions}


def singly(formula, table=TABLE, **keys):
    return [
        tierfit.fit(table.assign(math=table[math], read=table[read]), formula, **keys)
        for math, read in zip(MATH, READ, strict=True)
    ]


def coefficients(fit):
    return [*fit.result.thresholds, *fit.result.fixed]


def by_hand(rows):
    """Rubin (1987) with Barnard and Rubin (1999), in their own notation."""
    m, q = len(rows), [row.estimate for row in rows]
    mean, u = sum(q) / m, sum(row.se**2 for row in rows) / m
    b = sum((each - mean) ** 2 for each in q) / (m - 1)
    t, r = u + b + b / m, (b + b / m) / u
    df = (m - 1) * (1 + 1 / r) ** 2
    if rows[0].df:
        complete = sum(row.df for row in rows) / m
        observed = (complete + 1) / (complete + 3) * complete / (1 + r)
        df = df * observed / (df + observed)
    return mean, t**0.5, df, (r + 2 / (df + 3)) / (r + 1)


def assert_pooled(found, each):
    assert found
    for row, rows in zip(found, zip(*each, strict=True), strict=True):
        assert (row.estimate, row.se, row.df) == pytest.approx(by_hand(rows)[:3], rel=1e-5)


def categorised(cuts):
    return TABLE.assign(**{name: np.digitize(TABLE[name], cuts) for name in MATH})


@pytest.fixture(scope="module")
def pooled():
    return tierfit.fit(TABLE, SLOPES, plausible_values={"math": MATH}, null_models=True)


@pytest.fixture(scope="module")
def each(pooled):
    return [SingleFit(**vars(fit), request=fit.spec) for fit in pooled.imputations]


@pytest.mark.parametrize(
    ("table", "formula", "keys"),
    [
        (TABLE, SLOPES, {}),
        (TABLE, "exp(math) ~ center(ses, school) + (1 | school)", {}),
        (TABLE.assign(ses=TABLE.ses.where(TABLE.index % 7 > 0)), SLOPES, {}),
        (categorised([0]), "math ~ ses + (1 | school)", {"family": "binomial"}),
        (TABLE, SLOPES, WEIGHTS),
        (TABLE, SLOPES, RESIDUALS),
        (categorised([0]), "math ~ ses + (1 | school)", {"family": "binomial"} | WEIGHTS),
        (categorised([0]), "math ~ ses", {"family": "binomial"}),
        (categorised([-1, 1]), "math ~ ses + (1 | school)", {"family": "ordinal"}),
        (categorised([-1, 1]), "math ~ ses + (1 | school)", {"family": "multinomial"}),
        (categorised([-1, 0, 1, 2]), "math ~ ses + (1 | school)", {"family": "poisson"}),
    ],
)
def test_coefficients_agree_with_a_hand_calculation(table, formula, keys):
    fit = tierfit.fit(table, formula, plausible_values={"math": MATH}, **keys)
    result, rows, singles = fit.result, coefficients(fit), [*map(coefficients, fit.imputations)]
    for ours, alone in zip(singles, singly(formula, table, **keys), strict=True):
        for a, b in zip(ours, coefficients(alone), strict=True):
            assert (a.estimate, a.se) == pytest.approx((b.estimate, b.se), rel=1e-5)
            assert (a.df or np.inf) == pytest.approx(b.df or np.inf, rel=1e-5)
    assert_pooled(rows, singles)
    for row, share, *same in zip(rows, result.pooling.coefficients, *singles, strict=True):
        mean, se, df, fmi = by_hand(same)
        assert share.fmi == pytest.approx(fmi, rel=1e-5)
        assert row.upper == pytest.approx(mean + stats.t.ppf(0.975, df) * se, rel=1e-5)
        assert row.p_value == pytest.approx(2 * stats.t.sf(abs(mean / se), df), rel=1e-4)
    assert FitResult.model_validate_json(result.model_dump_json()) == result


def test_stacked_imputations_agree_with_mitml():
    fit = tierfit.fit(stacked(TABLE), BOTH, imputation="imp", errors="model")
    result, read = fit.result, fit.result.fixed[1]
    assert (read.estimate, read.se, read.df) == pytest.approx((0.831553, 0.0834652, 40.7998), 1e-5)
    assert result.pooling.coefficients[1].fmi == pytest.approx(0.313831, 1e-5)
    assert result.random[0].covariance[0][0] == pytest.approx(0.159204, 1e-4)
    assert result.residual_variance == pytest.approx(1.512905, 1e-5)
    assert result.measures.icc_adjusted == pytest.approx(0.0953994, 1e-4)
    wald = result.pooling.wald
    assert (wald.f, wald.df_num) == pytest.approx((30.06758, 3), 1e-5)
    assert fit.contrasts().joint.f == pytest.approx(wald.f)
    assert (result.n_obs, result.n_dropped, result.notes[0].code) == (300, 0, "original_left_out")

    values = np.array([own.estimates.coefficients[1:] for own in fit.imputations])
    within = np.mean([own.estimates.covariance[1:, 1:] for own in fit.imputations], axis=0)
    assert joint_reference(values, within, 30.0)[1] == pytest.approx(14.39624, 1e-5)
    assert joint_reference(values, within, np.inf)[1] == pytest.approx(52.20049, 1e-5)
    complete = np.mean([own.result.measures.wald.df_den for own in fit.imputations])
    assert wald.df_den == pytest.approx(joint_reference(values, within, complete)[1])


def test_every_layout_of_the_same_imputations_gives_the_same_fit(tmp_path):
    expected = tierfit.fit(TABLE, BOTH, plausible_values={"math": MATH, "read": READ}).result
    long = stacked(TABLE)
    long.to_csv(tmp_path / "long.csv", index=False)
    long.to_stata(tmp_path / "long.dta", value_labels={"imp": {0: "Originaldaten"}})
    layouts = [
        stacked(TABLE, original=False),
        long.sample(frac=1, random_state=1),
        long.assign(imp=long.imp.astype(str).replace("0", "Original data")),
        long.assign(imp=long.imp.astype(float)),
        tmp_path / "long.csv",
        tmp_path / "long.dta",
    ]
    for table in layouts:
        result = tierfit.fit(table, BOTH, imputation="imp").result
        assert result.pooling.count == COUNT
        for ours, theirs in zip(result.fixed, expected.fixed, strict=True):
            assert (ours.estimate, ours.se) == pytest.approx((theirs.estimate, theirs.se), 1e-6)


def test_variances_and_measures_are_pooled_and_likelihoods_withheld(pooled, each):
    result, found = pooled.result, pooled.variance_components()
    singles = [fit.variance_components() for fit in each]
    for k, variance in enumerate(found.variances):
        rows = [own.variances[k] for own in singles]
        values = np.array([row.variance for row in rows])
        u, b = np.mean([row.se**2 for row in rows]), 1.2 * values.var(ddof=1)
        margin = stats.t.ppf(0.975, 4 * (1 + u / b) ** 2) * (u + b) ** 0.5 / values.mean()
        assert variance.se == pytest.approx((u + b) ** 0.5)
        assert variance.lower == pytest.approx(values.mean() * np.exp(-margin))
        assert result.components[2 * k].lower == variance.lower
    (a, c), (_, d) = result.random[0].covariance
    (correlation,) = found.correlations
    assert correlation.correlation == pytest.approx(c / (a * d) ** 0.5)
    assert correlation.se > np.mean([own.correlations[0].se for own in singles])
    for key in ("icc_adjusted", "icc_null", "r2_marginal", "r2_conditional"):
        mean = np.mean([getattr(fit.result.measures, key) for fit in each])
        assert getattr(result.measures, key) == pytest.approx(mean)
    measures = result.measures
    withheld = [result.log_likelihood, result.aic, result.bic, measures.likelihood_ratio]
    assert {*withheld, measures.null_log_likelihood, measures.wald} == {None}
    assert "no_likelihood" in [note.code for note in result.notes]


@pytest.mark.parametrize(
    ("name", "options", "key"),
    [
        ("contrasts", {"contrasts": [{"weights": {"track[b]": 1, "ses": -2}}]}, "contrasts"),
        ("contrasts", {"errors": "cr2"}, "contrasts"),
        ("kenward_roger", {}, "coefficients"),
        ("cluster_robust", {}, "coefficients"),
        ("marginal_means", {}, "means"),
        ("marginal_means", {}, "contrasts"),
        ("marginal_effects", {}, "effects"),
        ("simple_slopes", {"predictor": "track", "moderator": "ses"}, "slopes"),
    ],
)
def test_further_analyses_are_pooled(pooled, each, name, options, key):
    found, *singles = (getattr(getattr(fit, name)(**options), key) for fit in (pooled, *each))
    assert_pooled(found, singles)


def test_a_residual_structure_is_pooled_and_tested_without_likelihoods():
    formula = "math ~ ses + (1 | school)"
    result = tierfit.fit(TABLE, formula, plausible_values={"math": MATH}, **RESIDUALS).result
    model, singles = result.residual_model, singly(formula, **RESIDUALS)
    assert_pooled(model.variance, [fit.result.residual_model.variance for fit in singles])
    series = [SimpleNamespace(**dict(fit.result.residual_model.ar1), df=None) for fit in singles]
    mean, se, df, _ = by_hand(series)
    assert (model.ar1.estimate, model.ar1.se) == pytest.approx((mean, se), rel=1e-5)
    test = result.pooling.ar1_test
    assert (test.f, test.df_den) == pytest.approx(((mean / se) ** 2, df), rel=1e-4)
    assert (model.variance_test, model.ar1_test) == (None, None)

    keys = {"plausible_values": {"math": MATH, "read": READ}, "variance": "~ read"}
    result = tierfit.fit(TABLE, formula, **keys).result
    slope = result.residual_model.variance[1]
    assert result.pooling.variance_test.p_value == pytest.approx(slope.p_value)
    singles = singly(formula, variance="~ read")
    assert_pooled([slope], [fit.result.residual_model.variance[1:] for fit in singles])


@pytest.mark.parametrize("keys", [WEIGHTS, RESIDUALS])
def test_variances_keep_each_fits_own_kind_of_error(keys):
    fit = tierfit.fit(TABLE, SLOPES, plausible_values={"math": MATH}, null_models=True, **keys)
    singles = [own.variance_components().variances for own in singly(SLOPES, **keys)]
    for found, *rows in zip(fit.variance_components().variances, *singles, strict=True):
        rows = [SimpleNamespace(estimate=row.variance, se=row.se, df=None) for row in rows]
        assert (found.variance, found.se) == pytest.approx(by_hand(rows)[:2], rel=1e-4)
    assert fit.result.log_likelihood is None and fit.result.measures.icc_null
    singles = [SingleFit(**vars(own), request=own.spec) for own in fit.imputations]
    assert_pooled(fit.contrasts().contrasts, [own.contrasts().contrasts for own in singles])
    assert_pooled(fit.marginal_means().means, [own.marginal_means().means for own in singles])


def test_a_term_with_one_coefficient_is_tested_as_that_coefficient(pooled):
    test, row = pooled.type3_tests().tests[0], pooled.result.fixed[1]
    expected = (row.statistic**2, row.df, row.p_value)
    assert (test.f, test.df_den, test.p_value) == pytest.approx(expected)


def test_pooled_probabilities_stay_in_range_and_imputed_moderators_are_averaged():
    sets = {"math": MATH, "read": READ}
    formula = "math ~ read * track + (1 | school)"
    fit = tierfit.fit(categorised([2.6]), formula, family="binomial", plausible_values=sets)
    means = fit.marginal_means()
    assert all(0 < mean.lower < mean.estimate < mean.upper < 1 for mean in means.means)
    assert means.held["read"] == pytest.approx(TABLE[READ].to_numpy().mean())
    slopes = fit.simple_slopes()
    assert (slopes.johnson_neyman, slopes.notes[-1].code) == ([], "no_johnson_neyman")


def test_nothing_else_runs_on_one_imputation(pooled, each, tmp_path):
    methods = {"predict" if name == "predictions" else name for name in ANALYSES.keys() - POOLED}
    calls = [getattr(pooled, name) for name in (*methods, "bootstrap")]
    calls += [
        lambda: tierfit.compare(each[0], pooled),
        lambda: tierfit.study({"generator": {"kind": "fitted"}}, pooled, replicates=2),
        lambda: pooled.plot("caterpillar"),
        lambda: pooled.export(tmp_path / "p.csv", kind="predictions"),
    ]
    for call in calls:
        with pytest.raises(InputError, match=r"plausible values|not defined for"):
            call()


def test_outcomes_share_one_design_and_the_tables_memory():
    found = build_imputations(TABLE, Spec(formula=SLOPES, plausible_values={"math": MATH}))
    for design, column in zip(found.designs, MATH, strict=True):
        assert design.fixed is found.designs[0].fixed
        assert np.shares_memory(design.outcome.values, TABLE[column].to_numpy())
    assert "math" not in TABLE and found.tables[2]["math"].equals(TABLE[MATH[2]])


@pytest.fixture(scope="module")
def large():
    random, group = np.random.default_rng(0), np.arange(600).repeat(20)
    x = random.normal(size=group.size)
    a = x + random.normal(size=600)[group] + random.normal(size=group.size)
    b = a + random.normal(0, 0.3, group.size)
    return pd.DataFrame({"g": group, "x": x, "a": a, "b": b, "w": random.uniform(1, 3, x.size)})


@pytest.mark.parametrize("weights", [{}, {"observation": "w"}])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-8, 0), (1e-5, 0), (0.3, 0), (1e8, 0), (1, 5), (1, 1e6), (1, 1e8)]
)
def test_an_outcome_unlike_the_first_keeps_its_digits(large, weights, scale, shift):
    table, keys = large.assign(b=large.b * scale + shift), {"sampling_weights": weights}
    pooled = tierfit.fit(table, "m ~ x + (1 | g)", plausible_values={"m": ["a", "b"]}, **keys)
    shared, alone = (
        pooled.imputations[1].result,
        tierfit.fit(table, "b ~ x + (1 | g)", **keys).result,
    )
    assert shared.converged
    assert shared.residual_variance == pytest.approx(alone.residual_variance, rel=1e-6, abs=0)
    assert shared.fixed[1].se == pytest.approx(alone.fixed[1].se, rel=1e-5, abs=0)


@pytest.mark.parametrize("n_rows", [400, 12_000])
@pytest.mark.parametrize("columns", [["a", "exact"], ["exact", "a"]])
def test_an_outcome_that_is_fitted_exactly_is_named(large, n_rows, columns):
    table = large.assign(exact=2 * large.x)[:n_rows]
    with pytest.raises(InputError, match="With 'm' = 'exact': The fixed terms predict 'm' exactly"):
        tierfit.fit(table, "m ~ x + (1 | g)", plausible_values={"m": columns})


def test_one_fit_that_fails_to_converge_marks_the_whole(monkeypatch):
    def second_fails(imputations, usual=pooling._estimate_each):
        for k, (estimates, objective) in enumerate(usual(imputations)):
            yield replace(estimates, converged=k != 1), objective

    monkeypatch.setattr(pooling, "_estimate_each", second_fails)
    fit = tierfit.fit(TABLE, SLOPES, plausible_values={"math": MATH})
    assert not fit.result.converged and "Do not report" in str(fit)
    assert fit.contrasts().notes[0].message.startswith("In 1 of the 5 fits (plausible value 2)")


def test_separation_in_one_imputation_leaves_no_estimate():
    table = categorised([0])
    table.loc[table.track == "c", MATH[2]] = 1
    sets = {"math": MATH}
    fit = tierfit.fit(table, "math ~ track + (1|school)", family="binomial", plausible_values=sets)
    assert [row.estimate is None for row in fit.result.fixed] == [False, False, True]
    assert fit.contrasts().contrasts[1].estimate is None
    assert any("plausible value 3" in note.message for note in fit.result.notes)


def changed(table, row, column, value):
    table = table.copy()
    table.loc[row, column] = value
    return table


LONG = stacked(TABLE)
SETS = {"plausible_values": {"math": MATH, "read": READ}}
OUTCOME = {"formula": SLOPES, "plausible_values": {"math": MATH}}
STACK = {"imputation": "imp"}


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (TABLE, {"plausible_values": {"math": MATH[:1]}}, "from 2 to 200 columns, not 1"),
        (TABLE, {"plausible_values": {"math": MATH, "read": READ[:3]}}, "equally long"),
        (TABLE, {"plausible_values": {"math": MATH[:1] * 2}}, "each column once"),
        (TABLE, SETS | STACK, "cannot be combined"),
        (TABLE, SETS | {"formula": SLOPES}, "does not use the plausible values 'read'"),
        (TABLE.drop(columns=MATH[3]), SETS, "no column 'pv4math'"),
        (changed(TABLE, 6, MATH[2], np.nan), OUTCOME, "row 7 with plausible value 1 but not .* 3"),
        (changed(TABLE, 6, MATH[2], np.inf), OUTCOME, "'pv3math': 'math' is infinite in row 7"),
        (changed(categorised([-1, 1]), 0, MATH[1], 3), OUTCOME | {"family": "ordinal"}, "has '3'"),
        (changed(LONG, 700, "read", np.inf), STACK, "imputation 2: 'read' is infinite in row 701"),
        (changed(LONG, 700, "read", np.nan), STACK, "300 rows of imputation 1 but 299"),
        (changed(LONG, 700, "track", "d"), STACK, "categories of 'track' differ .* 'd'"),
        (changed(LONG, 700, "imp", np.nan), STACK, "missing in row 701"),
        (LONG[(LONG.imp == 0) | (LONG.index % 3 == 0)], STACK, "mi convert flong"),
        (LONG[LONG.imp < 2], STACK, "marks 1 imputation,"),
        (LONG, {"imputation": "ses"}, "300 values; the limit is 201"),
        (LONG, {"imputation": "school"}, "so the model cannot use it"),
        (TABLE.assign(pv2read=1.0 * (TABLE.track == "b")), SETS, "estimated with only one of"),
    ],
)
def test_what_cannot_be_pooled_is_refused(table, keys, message):
    with pytest.raises(InputError, match=message):
        tierfit.fit(table, **{"formula": BOTH} | keys)


def test_a_lacking_reference_category_is_refused_though_the_terms_agree():
    long = LONG[LONG.imp > 0].copy()
    long.loc[(long.imp == 2) & (long.track == "a"), "track"] = "aa"
    with pytest.raises(InputError, match="only one has"):
        tierfit.fit(long, BOTH, imputation="imp")


def test_exports_say_how_the_fit_was_pooled(pooled, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)
    for suffix in ("py", "R", "sh", "html", "csv", "tex", "docx", "xlsx"):
        pooled.export(f"fit.{suffix}")
    exec((tmp_path / "fit.py").read_text(), {})
    assert capsys.readouterr().out == f"{pooled}\n"
    texts = {suffix: (tmp_path / f"fit.{suffix}").read_text() for suffix in ("R", "sh", "html")}
    assert "mitml::testEstimates" in texts["R"] and "in each of 5 tables" in texts["R"]
    assert MATH[-1] in texts["sh"]
    assert "each of 5 plausible values of math" in texts["html"] and "FMI" in texts["html"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(1, 5), st.floats(1, 1e5))
def test_pooling_only_adds_uncertainty(seed, m, k, complete_df):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(m, k)) * 10.0 ** rng.integers(-4, 2)
    found = pool(values, np.ones((m, k)), complete_df)
    assert (found.se >= 1).all() and ((found.df > 0) & (found.df < complete_df)).all()
    assert ((found.fmi > 0) & (found.fmi < 1)).all()
    factor, df = joint_reference(values, np.eye(k), complete_df)
    assert 0 < factor <= 1 and 0 < df < complete_df


def test_identical_imputations_give_the_ordinary_errors():
    table = pd.concat([TABLE.assign(imp=k) for k in (1, 2, 3)])
    formula = "pv1math ~ ses + track"
    once, thrice = tierfit.fit(TABLE, formula), tierfit.fit(table, formula, imputation="imp")
    assert [r.se for r in thrice.result.fixed] == pytest.approx([r.se for r in once.result.fixed])
    assert thrice.type3_tests().tests[1].f == pytest.approx(once.type3_tests().tests[1].f)


@pytest.mark.parametrize(
    ("random", "averaged"),
    [("", "R² values"), (" + (1 | school)", "Variance components, ICCs and R² values")],
)
def test_the_methods_paragraph_names_only_figures_that_the_fit_has(random, averaged):
    fit = tierfit.fit(TABLE, f"math ~ ses{random}", plausible_values={"math": MATH})
    assert f"(Rubin 1987). {averaged} were averaged." in methods_paragraph(fit.result)


@pytest.mark.parametrize("spread", [0.0, 1.0])
def test_overdispersed_counts_get_their_note_once(spread):
    random = np.random.default_rng(3)
    counts = random.poisson(5 * np.exp(spread * random.normal(size=len(TABLE))))
    keys = {"family": "poisson", "plausible_values": {"read": READ}}
    result = tierfit.fit(TABLE.assign(n=counts), "n ~ read + (1 | school)", **keys).result
    assert [note.code for note in result.notes].count("overdispersion") == bool(spread)


def test_an_imputed_moderator_is_held_at_its_mean_over_the_imputations():
    fit = tierfit.fit(stacked(TABLE), "math ~ track * read + (1 | school)", imputation="imp")
    assert fit.type3_tests().held == {"read": pytest.approx(TABLE[READ].to_numpy().mean())}
