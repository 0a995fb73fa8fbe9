"""The reference cases' further tests and intervals."""

import pytest

import tierfit
from references import CASES, PUBLISHED_DATA, data_path, term_key
from tierfit.inference.fixed.cluster_robust import cluster_robust
from tierfit.inference.fixed.kenward_roger import kenward_roger
from tierfit.inference.fixed.type3 import type3_tests
from tierfit.inference.profile.intervals import profile_intervals
from tierfit.schemas.coefficient_tests import (
    ClusterRobustRequest,
    KenwardRogerRequest,
    Type3Request,
)
from tierfit.schemas.likelihood_inference import ProfileRequest


def paired(ours, expected):
    found = {term_key(row.term): row for row in ours}
    assert len(found) == len(expected)
    return [(found[term_key(row["term"])], row) for row in expected]


def check_errors(coefficients, expected, tolerance):
    for ours, row in paired(coefficients, expected):
        assert ours.se == pytest.approx(row["se"], rel=tolerance["se"])
        assert ours.df == pytest.approx(row["df"], rel=tolerance["df"])


def check_kenward_roger(fit, expected, tolerance):
    check_errors(kenward_roger(fit, KenwardRogerRequest()).coefficients, expected, tolerance)


def check_cr2(fit, expected, tolerance):
    result = cluster_robust(fit, ClusterRobustRequest())
    assert result.cluster == expected[0]["cluster"]
    check_errors(result.coefficients, expected, tolerance)


def check_type3(fit, expected, tolerance):
    for ours, row in paired(type3_tests(fit, Type3Request()).tests, expected):
        assert ours.df_num == row["df_num"]
        assert ours.f == pytest.approx(row["f"], rel=tolerance["se"])
        assert ours.df_den == pytest.approx(row["df_den"], rel=tolerance["df"])
        assert ours.p_value == pytest.approx(row["p"], rel=tolerance["df"], abs=0)


def check_profile(fit, expected, tolerance):
    intervals = profile_intervals(fit, ProfileRequest(level=expected[0]["level"])).intervals
    for ours, row in zip(intervals, expected, strict=True):
        limits, se = (row["lower"], row["upper"]), (row["upper"] - row["lower"]) / 4
        assert ours.parameter == row["parameter"]
        assert (ours.lower, ours.upper) == pytest.approx(limits, abs=tolerance["estimate"] * se)


CHECKS = {
    "kenward_roger": check_kenward_roger,
    "cr2": check_cr2,
    "type3_tests": check_type3,
    "profile_intervals": check_profile,
}
ENTRIES = [(case, key) for case in CASES for key in CHECKS if key in case["expect"]["extras"]]


@pytest.mark.parametrize(
    ("case", "key"), ENTRIES, ids=[f"{case['id']}-{key}" for case, key in ENTRIES]
)
def test_reference_entry(case, key):
    fit = tierfit.fit(data_path(case), **case["spec"])
    CHECKS[key](fit, case["expect"]["extras"][key], case["tolerance"])


@pytest.mark.published_data
def test_a_slope_is_standardised_at_the_mean_of_its_moderator():
    formula = "math ~ year * lowinc + (year | schoolid/childid)"
    fit = tierfit.fit(PUBLISHED_DATA / "egsingle.csv", formula)
    for moderators, expected in (("mean", 0.688), ("zero", 0.795)):
        year = fit.standardised_coefficients(moderators=moderators).coefficients[0]
        assert year.estimate == pytest.approx(expected, abs=5e-4)


@pytest.mark.published_data
def test_a_treatment_is_tested_at_a_time_when_owls_arrive():
    formula = "SiblingNegotiation ~ FoodTreatment * ArrivalTime + (1 | Nest)"
    fit = tierfit.fit(PUBLISHED_DATA / "owls.csv", formula, family="negative_binomial")
    assert fit.type3_tests().held == {"ArrivalTime": pytest.approx(24.76, abs=0.005)}
    assert fit.type3_tests().tests[0].p_value < 1e-4
    assert fit.type3_tests(moderators="zero").tests[0].p_value > 0.4
