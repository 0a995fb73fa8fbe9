"""An empty request gives a result that survives JSON and shows its figures."""

import pytest
from dense_models import schools

import tierfit
from tierfit.inference.fixed.cluster_robust import cluster_robust
from tierfit.inference.fixed.contrasts import contrasts
from tierfit.inference.fixed.hedges import hedges_g
from tierfit.inference.fixed.kenward_roger import kenward_roger
from tierfit.inference.fixed.standardised import standardised_coefficients
from tierfit.inference.fixed.type3 import type3_tests
from tierfit.inference.profile.intervals import profile_intervals
from tierfit.inference.variances.components import variance_components
from tierfit.inference.variances.random_tests import random_term_tests
from tierfit.report import tests_and_intervals
from tierfit.report.numbers import UNDEFINED
from tierfit.schemas import coefficient_tests, effect_sizes, likelihood_inference
from tierfit.schemas.variance_components import VarianceComponentsRequest


@pytest.mark.parametrize(
    ("analysis", "request_type", "labels"),
    [
        (kenward_roger, coefficient_tests.KenwardRogerRequest, ["(Intercept)", "x", "treated"]),
        (cluster_robust, coefficient_tests.ClusterRobustRequest, ["(Intercept)", "x", "treated"]),
        (type3_tests, coefficient_tests.Type3Request, ["x", "treated"]),
        (contrasts, coefficient_tests.ContrastsRequest, ["x", "treated"]),
        (standardised_coefficients, effect_sizes.StandardisedRequest, ["x", "treated"]),
        (hedges_g, effect_sizes.HedgesRequest, ["treated"]),
        (variance_components, VarianceComponentsRequest, ["school", "school", "Residual"]),
        (random_term_tests, likelihood_inference.RandomTestsRequest, ["school"] * 3),
        (profile_intervals, likelihood_inference.ProfileRequest, ["(Intercept)", "x", "treated"]),
    ],
)
def test_the_usual_analysis_is_shown(analysis, request_type, labels):
    result = analysis(tierfit.fit(schools(), "y ~ x + treated + (x | school)"), request_type())
    assert type(result).model_validate_json(result.model_dump_json()) == result
    tables = getattr(tests_and_intervals, f"{analysis.__name__}_tables")(result)
    assert [row[0] for row in tables[0].rows[:3]] == labels
    for table in tables:
        assert all(len(row) == len(table.header) and UNDEFINED not in row for row in table.rows)
