"""The registry, and the methods of a fit that are made from it."""

import inspect
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest
import test_fit_measures
import test_reference_inference

import tierfit
from analysed_models import SPECS, assert_same, outcome_of, pupils_csv
from references import CASES, SIMULATED_CASES
from tierfit.analyses import ANALYSES
from tierfit.families import FAMILIES
from tierfit.runtime import interruptible

TABLE = pd.read_csv(io.BytesIO(pupils_csv()))


def fitted(model):
    return tierfit.fit(TABLE, **SPECS[model])


@pytest.mark.parametrize("model", SPECS)
def test_a_result_does_not_depend_on_what_ran_before_or_runs_beside(model):
    alone = {name: outcome_of(fitted(model), name) for name in ANALYSES}
    fit = fitted(model)
    for name in ANALYSES:
        outcome_of(fit, "profile_intervals" if name != "profile_intervals" else "influence")
        assert_same(outcome_of(fit, name), alone[name], name)
    names = list(ANALYSES)[::-1]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: outcome_of(fit, name), names))
    assert_same(dict(zip(names, found, strict=True)), alone)


@pytest.mark.parametrize("family", FAMILIES)
def test_only_the_listed_families_are_refused(family):
    fit = fitted(family)
    for name, analysis in ANALYSES.items():
        outcome = outcome_of(fit, name)
        # A binary outcome, unlike successes out of trials, cannot be overdispersed.
        defined = family in analysis.families and (family, name) != ("binomial", "overdispersion")
        assert isinstance(outcome, dict) == defined, (name, outcome)
        if defined:
            result = analysis.result.model_validate(outcome)
            for table in analysis.tables(result):
                assert table.title in str(result) and str(result) == repr(result)
            assert "<table>" in result._repr_html_()


def test_an_interrupted_analysis_leaves_the_fit_usable():
    fit, calls = fitted("binomial"), count()

    def stop_midway():
        if next(calls) == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), interruptible(stop_midway):
        fit.profile_intervals()
    for name in ("groups", "cluster_robust", "profile_intervals"):
        assert_same(outcome_of(fit, name), outcome_of(fitted("binomial"), name))


def test_every_analysis_is_a_method_with_its_options():
    fit = fitted("gaussian")
    for name in ANALYSES.keys() - {"predictions"}:
        method, analysis = getattr(fit, name), ANALYSES[name]
        assert name in dir(fit) and analysis.help in method.__doc__
        assert list(inspect.signature(method).parameters) == list(analysis.request.model_fields)
    options = ANALYSES["predictions"].request.model_fields
    assert list(inspect.signature(fit.predict).parameters) == ["table", *options]
    assert fit.variance_components(level=0.8).level == 0.8
    own = fit.predict().predicted[0].estimate
    assert fit.predict(TABLE.iloc[1:4]).predicted[0].estimate == pytest.approx(own[1:4])


def test_bad_arguments_get_a_message():
    fit = fitted("gaussian")
    for call, named in [
        (lambda: tierfit.fit(fit.table, "y ~ 1", method="ml", reml=True), "contradicts reml"),
        (lambda: fit.marginal_means(factor=["sex"]), "'factor' is not a known key.*factors"),
        (lambda: fit.profile_intervals(level=95), "level"),
        (lambda: fit.predict([1, 2]), "DataFrame"),
        (lambda: tierfit.compare(fit), "from 2"),
        (lambda: tierfit.compare(fit, fit.result), "takes fits"),
    ]:
        with pytest.raises(tierfit.InputError, match=named):
            call()


def test_labels_stay_text():
    table = TABLE.rename(columns={"school": "<b>\x1b"})
    result = tierfit.fit(table, "score ~ (1 | `<b>\x1b`)").groups()
    assert "<b>" in str(result) and "\x1b" not in str(result)
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("analyses", "numpy"), ("local", "tierfit.analyses"), ("remote.connection", "numba")],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, tierfit.{module}; print(*sys.modules)"
    assert unwanted not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_every_extra_of_every_reference_case_is_matched_by_a_test():
    """Each of the tests below runs on all of CASES that have its keys."""
    matched = {
        *("n_parameters", "aic", "bic"),  # references.assert_matches
        "conditional_modes",  # test_group_effects.test_conditional_modes
        "marginal_means",  # test_marginal_means
        *test_fit_measures.EXTRAS,
        *test_reference_inference.CHECKS,
    }
    simulated = {key for case in SIMULATED_CASES for key in case["expect"]["extras"]}
    assert matched - simulated == {"cr2"}  # It comes from clubSandwich, which the tests' R lacks.
    for case in CASES:
        extras = set(case["expect"].get("extras", ()))
        assert extras <= matched, case["spec"]
        if extras & {"n_parameters", "aic", "bic"}:
            assert case["expect"]["log_likelihood"] is not None
