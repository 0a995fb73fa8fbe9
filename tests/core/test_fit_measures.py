"""Fit measures against published values, closed forms and fits made by hand."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multilevel_tables import OUTCOMES, fit_case, schools
from pytest import approx
from scipy import special, stats

import tierfit
from references import case_id, cases_with
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.objective import (
    group_effects,
    objective_of,
)
from tierfit.families import FAMILIES
from tierfit.inference.comparisons.chi_bar import chi_bar_p_value
from tierfit.inference.measures.latent import mckelvey_zavoina
from tierfit.inference.measures.pseudo_r2 import likelihood_r2, reference_probabilities
from tierfit.inference.summary.result import summarise
from tierfit.result import FitResult

EXTRAS = (
    "r2_marginal",
    "r2_conditional",
    "icc_adjusted",
    "r2_mckelvey_zavoina",
    "null_log_likelihood",
)
TABLE = schools()
LOGISTIC = math.pi**2 / 3


def full(formula, table=TABLE, **keys):
    return tierfit.fit(table, formula, null_models=True, **keys).result


def test_langers_published_values():
    """From Langer (2017)."""
    against = [likelihood_r2(-7410.712, null, 11168) for null in (-9033.234, -9326.802)]
    assert [each["r2_mcfadden"] for each in against] == approx([0.1796, 0.2054], abs=5e-5)
    gains = [11168 / (1 / each["r2_aldrich_nelson"] - 1) for each in against]
    assert gains == approx([3245.04, 3832.18], abs=5e-3)
    chances = reference_probabilities([-0.4269461, 0.6715688, 1.857033], "logit")
    assert chances[:3] == approx([0.3949, 0.2670, 0.2031], abs=5e-5)
    # Printed as 13.51%, which is 13.505% rounded once more: the four add up to 100.01%.
    assert chances[3] == approx(0.13505, abs=5e-6)
    fit = tierfit.fit(pd.DataFrame({"y": np.arange(11168.0)}), "y ~ 1")
    his = summarise(fit.design, replace(fit.estimates, log_likelihood=-7410.712, n_parameters=18))
    assert (round(his.aic, 2), round(his.bic, 1)) == (14857.42, 14989.2)


@pytest.mark.parametrize("case", cases_with(*EXTRAS), ids=case_id)
def test_reference_measures(case):
    extras = case["expect"]["extras"]
    fit = fit_case(case, null_models="null_log_likelihood" in extras)
    measures = fit.result.measures.model_dump()
    for key in set(EXTRAS) & set(extras):
        tolerance = case["tolerance"]["log_likelihood"] if key.startswith("null") else 1e-3
        assert measures[key] == approx(extras[key], abs=tolerance, rel=0), key


def test_chi_bar_critical_values():
    assert chi_bar_p_value(2.7055, 1) == approx(0.05, abs=1e-5)
    assert chi_bar_p_value(5.138, 2) == approx(0.05, abs=1e-4)
    assert chi_bar_p_value(0.0, 1) == 1.0


def test_a_two_by_two_table_has_closed_forms():
    table = pd.DataFrame({"x": [0] * 40 + [1] * 40, "y": [1] * 10 + [0] * 40 + [1] * 30})
    result = full("y ~ x", table, family="binomial")
    measures, se = result.measures, math.sqrt(2 / 10 + 2 / 30)
    model, null = 20 * math.log(0.25) + 60 * math.log(0.75), 80 * math.log(0.5)
    gain = 2 * (model - null)
    (odds,) = result.ratios
    limits = [9 * math.exp(side * 1.959964 * se) for side in (0, -1, 1)]
    assert [odds.estimate, odds.lower, odds.upper] == approx(limits, rel=1e-4)
    assert measures.wald.statistic == approx((math.log(9) / se) ** 2, rel=1e-4)
    assert measures.likelihood_ratio.fixed_intercept_only.statistic == approx(gain)
    assert measures.null_log_likelihood.random_intercept_only is None
    expected = {
        "r2_mcfadden": 1 - model / null,
        "r2_cox_snell": 1 - math.exp(-gain / 80),
        "r2_nagelkerke": (1 - math.exp(-gain / 80)) / 0.75,
        "r2_aldrich_nelson": gain / (gain + 80),
        "r2_veall_zimmermann": gain / (gain + 80) / (math.log(4) / (1 + math.log(4))),
    }
    assert {k: getattr(measures, k).fixed_intercept_only for k in expected} == approx(expected)
    assert measures.r2_efron.fixed == approx(0.25)
    variance = math.log(3) ** 2
    assert measures.r2_mckelvey_zavoina.fixed == approx(variance / (variance + LOGISTIC), rel=1e-5)


@pytest.mark.parametrize("family", OUTCOMES)
def test_null_models_are_those_a_user_would_fit_to_the_same_rows(family):
    table = TABLE.assign(x=TABLE.x.where(TABLE.index % 7 > 0))
    keys = {"family": family, "method": "ml" if family == "gaussian" else "laplace"}
    left = f"{OUTCOMES[family]} ~ offset(z / 10)"
    result = full(f"{left} + x + (1 | school)", table, **keys)
    measures, tests = result.measures, result.measures.likelihood_ratio
    for key, right in (
        ("random_intercept_only", "+ (1 | school)"),
        ("fixed_intercept_only", "+ 1"),
        ("single_level", "+ x"),
    ):
        other, test = tierfit.fit(table.dropna(), left + right, **keys).result, getattr(tests, key)
        assert test.statistic == approx(2 * (result.log_likelihood - other.log_likelihood))
        assert test.df == result.n_parameters - other.n_parameters
        assert test.chi_bar == (key != "random_intercept_only")
    assert (measures.r2_mcfadden is None) == FAMILIES[family].is_continuous
    assert measures.wald.df == (2 if family == "multinomial" else 1)
    assert len(result.ratios) == (0 if family == "gaussian" else measures.wald.df)
    assert FitResult.model_validate_json(result.model_dump_json()) == result


def test_a_reml_fit_is_tested_by_ml_and_explained_by_reml():
    result, formula = full("y ~ x + w + (1 | school)"), "y ~ x + w + (1 | school)"
    by_ml, null = full(formula, method="ml"), full("y ~ 1 + (1 | school)")
    assert result.measures.likelihood_ratio == by_ml.measures.likelihood_ratio
    assert result.measures.icc_null == approx(null.measures.icc_adjusted)
    between, within = (level.explained for level in result.measures.null_levels)
    assert between == approx(
        1 - result.random[0].covariance[0][0] / null.random[0].covariance[0][0]
    )
    assert within == approx(1 - result.residual_variance / null.residual_variance)
    assert null.measures.likelihood_ratio.random_intercept_only is None
    kinds = [(each.kind, each.group) for each in result.components]
    assert kinds == [("variance", "school"), ("sd", "school"), ("variance", None), ("sd", None)]
    assert all(each.lower < each.estimate < each.upper for each in result.components)


def test_three_levels():
    result = full("passed ~ x + (1 | school/class)", family="binomial", method="laplace")
    top, middle = (effects.covariance[0][0] for effects in result.random)
    total, levels = top + middle + LOGISTIC, result.measures.levels
    assert [level.vpc for level in levels] == approx(np.divide([top, middle, LOGISTIC], total))
    assert [level.icc for level in levels[:2]] == approx([top / total, (top + middle) / total])
    assert levels[0].median_ratio == approx(math.exp(math.sqrt(2 * top) * stats.norm.ppf(0.75)))
    assert result.measures.design_effect == approx(1 + (23 * top + 5 * middle) / total)


def test_a_crossed_factor_is_above_no_other():
    rater, school, classes, _ = full("y ~ (1 | school/class) + (1 | rater)").measures.levels
    assert (rater.icc, school.icc) == (rater.vpc, school.vpc)
    assert classes.icc == approx(classes.vpc + school.vpc)


def test_the_vpc_curve_moves_a_variable_with_its_square():
    result = full("y ~ x + (x + I(x^2) | school)")
    (curve,) = result.measures.vpc_curves
    z = np.vander(curve.at, 3, increasing=True)
    between = (z @ result.random[0].covariance * z).sum(axis=1)
    assert curve.vpc == approx(between / (between + result.residual_variance))
    assert (curve.at[0], curve.at[-1]) == (TABLE.x.min(), TABLE.x.max())
    assert full("y ~ f + (f | school)").measures.vpc_curves[0].at == ["a", "b", "c"]


@pytest.mark.parametrize("family", ["binomial", "ordinal"])
def test_mckelvey_zavoina_whatever_was_last_evaluated(family):
    fit = tierfit.fit(TABLE, f"{OUTCOMES[family]} ~ x + (x | school)", family=family)
    design, estimates = fit.design, fit.estimates
    variance = linear_predictor(design, estimates, group_effects(design, estimates)).var()
    expected = approx(variance / (variance + LOGISTIC), abs=1e-4)
    assert fit.result.measures.r2_mckelvey_zavoina.fixed_and_random == expected
    objective = objective_of(design, estimates)
    objective.evaluate(estimates.parameters.values * 1.5)
    assert mckelvey_zavoina(objective, LOGISTIC).fixed_and_random == expected


@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 1000))
def test_counts_of_successes_and_single_rows_give_the_same_measures(seed):
    rows = schools(seed).assign(high=lambda t: t.x > 0)
    counts = rows.groupby(["high", "school"]).passed.agg(["sum", "size"]).reset_index()
    right = " ~ high + (1 | school)"
    ours = full("cbind(sum, size - sum)" + right, counts, family="binomial", method="laplace")
    theirs = full("passed" + right, rows, family="binomial", method="laplace")
    for key in ("r2_mckelvey_zavoina", "r2_efron", "r2_mcfadden", "r2_nagelkerke"):
        expected = dict(getattr(theirs.measures, key))
        assert dict(getattr(ours.measures, key)) == approx(expected, abs=1e-4), key
    assert ours.measures.design_effect == approx(theirs.measures.design_effect, rel=1e-4)


def test_reference_probabilities_follow_from_the_thresholds():
    result = full("grade ~ x + (1 | school)", family="ordinal")
    low, high = special.expit([each.estimate for each in result.thresholds])
    assert result.measures.reference_probabilities == approx(
        {"0": low, "1": high - low, "2": 1 - high}
    )


def test_a_singular_fit_keeps_its_measures():
    table = TABLE.assign(y=TABLE.y - TABLE.groupby("school").y.transform("mean"))
    result = full("y ~ 1 + (1 | school)", table)
    measures = result.measures
    assert result.singular
    assert (measures.icc_adjusted, measures.icc_null, measures.design_effect) == (0, 0, 1)
    assert measures.likelihood_ratio.single_level.p_value >= 0.5 - 1e-4


def test_a_null_model_that_fails_leaves_the_fit():
    # Without x the outcome is its offset, so no variance is left.
    table = TABLE.assign(base=TABLE.y - 1)
    result = full("y ~ 0 + x + offset(base)", table)
    assert result.converged and result.measures.null_log_likelihood.fixed_intercept_only is None
    assert [note.code for note in result.notes] == ["no_null_model"]


def test_no_test_without_a_likelihood_or_without_nesting():
    quasi = full("passed ~ x + (1 | school)", family="binomial", method="pql")
    assert quasi.measures.null_log_likelihood is None and quasi.ratios
    through_zero = full("passed ~ 0 + x + (1 | school)", family="binomial")
    assert through_zero.measures.likelihood_ratio.fixed_intercept_only is None
    for result in (quasi, through_zero):
        assert "no_null_model" in [note.code for note in result.notes]
    assert full("y ~ 0 + f + (1 | school)").measures.likelihood_ratio.random_intercept_only.df == 2
