import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from tierfit.report.studies import power_tables, studies_tables
from tierfit.schemas.generators import BassiriGenerator
from tierfit.schemas.power import PowerRequest
from tierfit.simulation.power.trials import trial_power
from tierfit.simulation.studies.chunks import run_chunk
from tierfit.simulation.studies.merge import merge
from tierfit.simulation.studies.plan import next_chunks, plan_study
from tierfit.simulation.studies.run import run_study

THREE = {"subgroups": 4, "size": 6, "icc_subgroups": 0.15}


def generator_of(trial):
    """The same trial as a formula, with a covariate at each level that has an R²."""
    own = {"groups": "g", "subgroups": "h", "members": None}
    shares = {"groups": trial.icc, "subgroups": trial.icc_subgroups}
    shares["members"] = 1 - sum(shares.values())
    predictors = {"t": {"kind": "arms", "level": own[trial.randomised], "share": trial.allocation}}
    coefficients, left = {"t": trial.effect_size}, {}
    for level, share in shares.items():
        r2 = getattr(trial, f"r2_{level}")
        left[level] = share * (1 - r2)
        if r2:
            predictors[level], coefficients[level] = {"level": own[level]}, math.sqrt(share * r2)
    terms, variances = list(predictors), {}
    slopes = {"groups": trial.effect_variance, "subgroups": trial.effect_variance_subgroups}
    for level in ["groups", "subgroups"][: 1 + bool(trial.subgroups)]:
        terms.append(f"({'t' if slopes[level] else 1} | {own[level]})")
        variances[own[level]] = [left[level], slopes[level]] if slopes[level] else left[level]
    return {
        "formula": f"y ~ {' + '.join(terms)}",
        "groups": trial.groups,
        "subgroups": trial.subgroups and int(trial.subgroups),
        "size": int(trial.size),
        "predictors": predictors,
        "coefficients": coefficients,
        "variances": variances,
        "residual_variance": left["members"],
    }


@pytest.mark.parametrize(
    "keys",
    [
        {"groups": 12, "allocation": 0.25},
        {"groups": 60, "r2_groups": 0.6, "r2_members": 0.4},
        {"r2_subgroups": 0.5, **THREE},
        {"randomised": "members", "effect_variance": 0.15, "r2_members": 0.3},
        {"randomised": "subgroups", "effect_variance": 0.3, **THREE},
        {
            "randomised": "members",
            "effect_variance": 0.2,
            "effect_variance_subgroups": 0.3,
            **THREE,
        },
    ],
)
def test_the_closed_form_agrees_with_the_simulator(keys):
    keys = {"groups": 24, "size": 12, "icc": 0.2, "power": 0.6} | keys
    trial = PowerRequest(**keys, effect_size=trial_power(PowerRequest(**keys)).mdes)
    result = run_study({"generator": generator_of(trial), "replicates": 400, "seed": 5})
    found = result.cells[0].estimators[0].parameters[1]
    assert found.power.value == pytest.approx(0.6, abs=3 * found.power.mc_se)
    assert found.mean_se.value == pytest.approx(trial_power(trial).se, rel=0.03)


def test_groups_of_one_are_a_two_sample_t_test():
    # R: power.t.test(n = 20, delta = 1, strict = TRUE), and n = 63.77 for delta = .5, power = .8.
    keys = {"groups": 40, "size": 1, "icc": 0}
    assert trial_power(PowerRequest(**keys, effect_size=1)).power == pytest.approx(0.868953, 1e-5)
    result = trial_power(PowerRequest(**keys, effect_size=-0.5, sides=1))
    assert result.power == pytest.approx(stats.nct.sf(stats.t.ppf(0.95, 38), 38, 0.5 * 10**0.5))
    result = trial_power(PowerRequest(**keys, effect_size=0.5))
    assert power_tables(result)[0].rows[-1] == ["Groups needed for power 0.8", "128"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(3, 5000),
    st.floats(0, 0.99),
    st.sampled_from([1e-6, 0.01, 0.05, 0.4]),
    st.floats(0.5, 0.999),
    st.floats(0, 100),
)
def test_power_passes_the_target_at_the_detectable_effect(groups, icc, alpha, target, effect):
    keys = {"groups": groups, "size": 20, "icc": icc, "alpha": alpha, "power": target}
    result = trial_power(PowerRequest(**keys, effect_size=effect))
    assert alpha * 0.999 <= result.power <= 1
    assert (result.power >= target) == (effect >= result.mdes)
    assert (result.power >= target) == ((result.groups_needed or math.inf) <= groups)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": 2}, "at least 3 groups"),
        ({"icc_subgroups": 0.1}, "needs 'subgroups'"),
        ({"subgroups": 3, "icc_subgroups": 0.9}, "sum to less than 1"),
        ({"effect_variance": 0.1}, "multisite"),
    ],
)
def test_an_impossible_trial_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        PowerRequest(**{"groups": 20, "size": 10, "icc": 0.2} | keys)


def test_bassiris_terms_mean_what_they_say():
    model = BassiriGenerator(
        kind="bassiri", icc=0.25, slope_ratio=0.5, rho_xy=0.75, rho_intercept=0.25, rho_slope=0.6
    )
    gamma, (intercepts, slopes) = model.in_natural_terms()
    intercepts, slopes = intercepts + gamma["w"] ** 2, slopes + gamma["x:w"] ** 2
    within = gamma["x"] ** 2 + slopes + 1
    assert intercepts / (intercepts + within) == pytest.approx(0.25)
    assert slopes / intercepts == pytest.approx(0.5)
    assert gamma["x"] / math.sqrt(within) == pytest.approx(0.75)
    assert gamma["x:w"] / math.sqrt(slopes) == pytest.approx(0.6)


def test_nominal_power_agrees_with_the_simulator_in_large_samples():
    generator = {"kind": "bassiri", "groups": 100, "size": 40, "icc": 0.25, "slope_ratio": 0.5}
    result = run_study({"generator": generator, "replicates": 300, "seed": 1})
    for found in result.cells[0].estimators[0].parameters[:4]:
        assert found.mean_se.value == pytest.approx(found.cramer_rao_se, rel=0.03)
        assert found.power.value == pytest.approx(found.nominal_power, abs=0.075)


def test_the_search_finds_the_closed_forms_design_in_any_order():
    keys = {"groups": 20, "icc": 0.1, "effect_size": 0.55}
    search = {"term": "t", "group_cost": 20, "sizes": [2, 12], "max_groups": 200}
    generator = generator_of(PowerRequest(**keys, size=2))
    plan = plan_study({"generator": generator, "search": search, "replicates": 150, "seed": 2})
    finished = []
    while chunks := next_chunks(plan, finished):
        finished.append(run_chunk(plan, chunks[-1]))
    result = merge(plan, finished)
    assert result == merge(plan, finished[::-1])
    for candidate in result.search.candidates:
        needed = trial_power(PowerRequest(**keys, size=candidate.size)).groups_needed
        assert candidate.groups == pytest.approx(needed, rel=0.25)
        assert candidate.cost == candidate.groups * (20 + candidate.size)
    assert studies_tables(result)[0].rows[1][0] == "12 (cheapest)"


def test_a_search_that_cannot_succeed_says_so():
    generator = generator_of(PowerRequest(groups=20, size=5, icc=0.2, effect_size=0))
    search = {"term": "t", "group_cost": 1, "sizes": [5], "max_groups": 40}
    result = run_study({"generator": generator, "search": search, "replicates": 20, "seed": 1})
    assert result.search.cheapest is None
    assert result.notes[-1].code == "target_not_reached"
