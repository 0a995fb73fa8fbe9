"""The scripts of generated specifications run in R, and agree or name the difference."""

import os

import pytest
from generated_models import Case, generate, plain_cases

import tierfit
from r_scripts import OTHER_ESTIMATOR, assert_same_fit, run_in_r
from tierfit.families import FAMILIES

pytestmark = pytest.mark.needs("Rscript")

SEED = int(os.environ.get("TIERFIT_TEST_SEED", "1"))


LINKS = {name: family.links for name, family in FAMILIES.items()}


def cases(family, groups, *extras, links=None):
    return [Case(family, link, groups, extras) for link in links or LINKS[family]]


SAME_ESTIMATOR = [
    *plain_cases(),
    *(
        Case(family, links[0], groups, ("offset",))
        for family, links in LINKS.items()
        for groups in ("none", "intercept")
    ),
    *cases("binomial", "intercept", "agq"),
    *cases("ordinal", "intercept", "agq"),
    *cases("poisson", "intercept", "agq", "offset"),
    *cases("binomial", "intercept", "few_points", links=["logit"]),
    *cases("poisson", "slope_alone", "agq"),
    *cases("binomial", "none", "trials"),
    *cases("binomial", "slope", "trials"),
    *cases("binomial", "intercept", "trials", "agq"),
    *cases("gaussian", "slope", "em"),
    *cases("gaussian", "none", "variance"),
    *cases("gaussian", "slope", "variance", "offset"),
    *cases("gaussian", "uncorrelated_factor", "variance"),
    *cases("gaussian", "three_levels", "ar1"),
    *cases("gaussian", "three_levels", "ar1", "variance"),
    *(case for family in LINKS for case in cases(family, "none", "weights")),
    *cases("binomial", "none", "weights", "trials", links=["logit"]),
    *cases("gaussian", "intercept", "weights", "offset"),
    *cases("gaussian", "slope", "weights"),
    *cases("gaussian", "uncorrelated", "weights"),
    *cases("gaussian", "three_levels", "weights"),
    *cases("binomial", "intercept", "weights", "agq", links=["probit"]),
    *cases("poisson", "intercept", "weights", "agq"),
    *(
        Case(family, links[0], groups, ("pooled",))
        for family, links in LINKS.items()
        for groups in ("none", "intercept")
    ),
    *cases("gaussian", "intercept", "pooled", "weights"),
    *cases("gaussian", "intercept", "pooled", "variance"),
]
# Each with the words that must name the difference.
OTHER_ESTIMATORS = {
    Case("binomial", "logit", "slope", ("auto",)): "R uses the Laplace approximation",
    Case("binomial", "logit", "intercept", ("reml",)): "tierfit restricted the likelihood",
    Case("binomial", "logit", "crossed", ("auto",)): "tierfit restricted the likelihood",
    Case("poisson", "log", "crossed", ("agq",)): "Laplace approximation for every crossed factor",
    Case("ordinal", "logit", "crossed", ("agq",)): "tierfit used 11 quadrature points for",
    Case("poisson", "log", "three_levels", ("agq",)): "tierfit used 11 quadrature points",
    Case("ordinal", "cloglog", "slope", ("agq",)): "tierfit used 11 quadrature points",
    Case("negative_binomial", "log", "intercept", ("agq",)): "R uses the Laplace approximation",
    Case("multinomial", "logit", "intercept", ("agq",)): "R uses the Laplace approximation",
    Case("binomial", "cloglog", "intercept", ("few_points",)): "the expected information",
    Case("binomial", "cloglog", "intercept", ("weights",)): "R uses 7 quadrature points",
    Case("binomial", "logit", "slope", ("weights",)): "several random effects",
    Case("poisson", "log", "three_levels", ("weights",)): "several random effects",
    Case("binomial", "probit", "intercept", ("pql",)): "tierfit used PQL",
    Case("poisson", "log", "slope", ("mql",)): "tierfit used MQL",
    Case("ordinal", "logit", "intercept", ("weights",)): "WITHOUT its sampling weights",
    Case("multinomial", "logit", "intercept", ("weights",)): "the multinomial family",
    Case("negative_binomial", "log", "intercept", ("weights",)): "the negative binomial family",
    Case("binomial", "logit", "intercept", ("weights", "trials")): "numbers of trials",
    Case("poisson", "log", "intercept", ("weights", "offset")): "an offset",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """By case, tierfit's result and the run of its script. Half run in a locale without UTF-8."""
    folder, results, scripts = tmp_path_factory.mktemp("generated"), {}, {}
    for case in (*SAME_ESTIMATOR, *OTHER_ESTIMATORS):
        table, keys = generate(case, SEED)
        fit = tierfit.fit(table, **keys)
        results[case], scripts[case] = fit.result, folder / f"{case}.R"
        fit.export(scripts[case])
    runs = {}
    for start, locale in enumerate(["C", "C.UTF-8"]):
        half = list(scripts)[(start + SEED) % 2 :: 2]
        runs |= zip(half, run_in_r([scripts[case] for case in half], locale), strict=True)
    return {case: (runs[case], results[case]) for case in results}


@pytest.mark.parametrize("case", SAME_ESTIMATOR, ids=str)
def test_r_finds_the_same_fit(outcomes, case):
    assert_same_fit(*outcomes[case])


@pytest.mark.parametrize("case", OTHER_ESTIMATORS, ids=str)
def test_the_script_runs_and_names_the_difference(outcomes, case):
    run, result = outcomes[case]
    assert run.error is None
    assert OTHER_ESTIMATOR in run.messages and OTHER_ESTIMATORS[case] in run.messages
    assert len(run.estimates) == len(result.thresholds) + len(result.fixed)
