import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prediction_models import OUTCOMES, model, note_codes, survey
from pydantic import ValidationError
from scipy import special, stats

import tierfit
from tierfit.errors import InputError
from tierfit.inference.fixed.cluster_robust import cluster_robust
from tierfit.report.bootstrap import bootstrap_tables, replicate_table
from tierfit.result import Coefficient
from tierfit.runtime import interruptible
from tierfit.schemas.bootstrap import BootstrapChunk, BootstrapRequest, BootstrapResult
from tierfit.schemas.coefficient_tests import ClusterRobustRequest
from tierfit.simulation.bootstrap import bootstrap, chunk_size, merge, plan, run_chunk
from tierfit.simulation.bootstrap.cases import Units
from tierfit.simulation.bootstrap.intervals import (
    bca,
    expanded,
    guarded,
    plain_intervals,
    studentised,
)
from tierfit.simulation.bootstrap.outcomes import OutcomeSampler
from tierfit.simulation.seeds import generator

SLOPE, NESTED = "x + (1 + x | school)", "x + (1 | school/room)"
CROSSED = "x + (1 | school) + (1 | rater)"
TAILS = np.array([0.025, 0.975])


def run(fit, **keys):
    return bootstrap(fit, BootstrapRequest(**{"replicates": 60, "seed": 1, **keys}))


def streams(count):
    return [generator(1, 0, k) for k in range(count)]


def one_way(groups=10, size=8, sd=2.0, seed=3):
    rng, g = np.random.default_rng(seed), np.arange(groups).repeat(size)
    return pd.DataFrame({"y": rng.normal(0, sd, groups)[g] + rng.normal(size=g.size), "g": g})


def assert_centred_with_the_models_errors(fit, result):
    own = [*fit.result.thresholds, *fit.result.fixed]
    for ours, theirs in zip([*result.thresholds, *result.fixed], own, strict=True):
        assert (ours.term, ours.estimate) == (theirs.term, theirs.estimate)
        assert abs(ours.bias) < 0.6 * theirs.se
        assert 0.6 < ours.se / theirs.se < 1.6
        assert ours.lower < ours.estimate < ours.upper
    for each in result.measures:
        # A share near zero can err only upwards.
        assert each.bias > -each.se and (each.bias < each.se or each.estimate < 0.05)


@pytest.mark.parametrize("kind", ["residual", "parametric", "case"])
@pytest.mark.parametrize("family", OUTCOMES)
def test_every_family(family, kind):
    fit = model(family, "w + z + (1 | school)")
    result = run(fit, kind=kind)
    assert result.n_failed == 0
    assert_centred_with_the_models_errors(fit, result)
    assert result.random[0].covariance == fit.result.random[0].covariance
    assert len(result.measures) == (0 if family == "multinomial" else 3)
    for each in result.measures:
        assert each.estimate == pytest.approx(getattr(fit.result.measures, each.term))
    assert BootstrapResult.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(
    ("family", "right", "kind", "options"),
    [
        ("gaussian", NESTED, "residual", {}),
        ("gaussian", "z + (1 | school/room)", "case", {}),
        ("gaussian", "z + (1 | school/room)", "wild", {}),
        ("gaussian", SLOPE, "wang", {"method": "ml"}),
        ("gaussian", "x + (1 + x || school)", "residual", {"method": "em"}),
        ("gaussian", CROSSED, "parametric", {}),
        ("gaussian", "x", "wild", {}),
        ("gaussian", "x", "residual", {}),
        ("binomial", "x", "case", {}),
        ("binomial", NESTED, "residual", {"method": "laplace"}),
        ("binomial", "x + (1 | school)", "parametric", {"method": "pql"}),
        ("poisson", CROSSED, "residual", {}),
    ],
)
def test_structures_and_methods(family, right, kind, options):
    fit = model(family, right, **options)
    assert_centred_with_the_models_errors(fit, run(fit, kind=kind, replicates=100))


@pytest.mark.parametrize("kind", ["case", "wild"])
def test_whole_groups_show_a_random_slope_that_the_model_lacks(kind):
    fit = model("gaussian", "x + (1 | school)")
    robust = cluster_robust(fit, ClusterRobustRequest()).coefficients[1]
    assert robust.se > 2 * fit.result.fixed[1].se
    assert run(fit, kind=kind, replicates=200).fixed[1].se == pytest.approx(robust.se, rel=0.15)


def test_each_level_has_its_icc():
    fit = model("gaussian", NESTED)
    found = {each.term: each.estimate for each in run(fit).measures}
    for level in fit.result.measures.levels[:-1]:
        assert found[f"icc({level.group})"] == pytest.approx(level.icc)


def test_the_studentised_interval_of_a_balanced_mean_is_students():
    fit = tierfit.fit(one_way(), "y ~ 1 + (1 | g)")
    ours, exact = run(fit, kind="parametric", replicates=4000).fixed[0], fit.result.fixed[0]
    pivotal = ours.intervals["studentised"]
    assert ours.lower <= exact.lower < exact.upper <= ours.upper
    assert (pivotal.lower, pivotal.upper) == pytest.approx(
        (exact.lower, exact.upper), abs=0.15 * exact.se
    )
    short = ours.intervals["percentile"]
    assert (short.upper - short.lower) / exact.se == pytest.approx(2 * 1.96, rel=0.04)


def test_the_studentised_interval_of_a_residual_variance_is_chi_squares():
    fit = tierfit.fit(one_way(size=4), "y ~ 1 + (1 | g)")
    result = run(fit, kind="parametric", replicates=400, component_interval="studentised")
    exact = fit.result.residual_variance * 30 / stats.chi2.ppf(TAILS[::-1], 30)
    residual = result.components[-1]
    assert (residual.lower, residual.upper) == pytest.approx(tuple(exact), rel=0.12)
    assert all(0 <= each.lower <= each.upper <= 1 for each in result.measures)


def test_the_default_interval_of_a_large_variance_and_its_icc_is_the_exact_one():
    table = one_way(size=30).assign(w=lambda t: t.g % 3, v=lambda t: t.g % 2)
    fit = tierfit.fit(table, "y ~ w + v + (1 | g)")
    result, within = run(fit, replicates=2000), fit.result.residual_variance
    between, residual = result.components
    factors = 7 / stats.chi2.ppf(TAILS[::-1], 7)
    lower, upper = (between.estimate + within / 30) * factors - within / 30
    assert 0.7 * lower < between.lower < 1.02 * lower
    assert between.upper == pytest.approx(upper, rel=0.1)
    assert result.measures[0].upper == pytest.approx(upper / (upper + within), rel=0.01)
    exact = within * 290 / stats.chi2.ppf(TAILS[::-1], 290)
    assert (residual.lower, residual.upper) == pytest.approx(tuple(exact), rel=0.03)


def test_default_intervals_of_a_variance_and_its_icc_cover_with_ten_groups():
    found = [
        run(tierfit.fit(one_way(sd=1.0, seed=k), "y ~ 1 + (1 | g)"), replicates=99, seed=k)
        for k in range(150)
    ]
    assert np.mean([r.components[0].lower < 1 < r.components[0].upper for r in found]) > 0.92
    assert np.mean([r.measures[0].lower < 0.5 < r.measures[0].upper for r in found]) > 0.92


def test_an_icc_that_rests_on_many_subgroups_stays_sharp_beside_few_groups():
    table = one_way(groups=400, size=5, sd=1.0).assign(top=lambda t: t.g % 8)
    icc = run(tierfit.fit(table, "y ~ 1 + (1 | top/g)"), replicates=200).measures[0]
    assert 0.4 < icc.lower < 0.5 < icc.upper < 0.65


def test_expanded_percentiles_are_students_interval():
    draws = stats.norm.ppf(np.arange(1, 20_000) / 20_000, scale=0.9**0.5)
    assert expanded(draws, 9, TAILS) == pytest.approx(stats.t.ppf(TAILS, 9), rel=1e-3)


def test_intervals_by_their_definitions():
    draws = np.arange(1.0, 1000.0)
    found = plain_intervals(400.0, draws, TAILS)
    assert found["percentile"] == pytest.approx([25, 975])
    assert found["basic"] == pytest.approx([-175, 775])
    assert found["normal"] == pytest.approx(stats.norm.ppf(TAILS, 300, draws.std(ddof=1)))
    assert studentised(400.0, 3.0, draws, np.full(999, 6.0), TAILS) == pytest.approx([112.5, 587.5])


def test_the_guard_takes_the_larger_error_and_only_widens():
    own = Coefficient(term="x", estimate=0, se=1, df=8, statistic=0, p_value=1, lower=-2, upper=2)
    t, pivotal = stats.t.ppf(0.975, 8), np.array([-1.0, 3.0])
    assert guarded(pivotal, own, 0.5, TAILS) == pytest.approx([-t, 3.0])
    assert guarded(pivotal, own, 2.0, TAILS) == pytest.approx([-2 * t, 2 * t])


def test_bca_agrees_with_scipy():
    sample = np.random.default_rng(1).exponential(size=15)
    theirs = stats.bootstrap([sample], np.var, n_resamples=20_000, rng=1)
    jackknife = np.array([np.delete(sample, k).var() for k in range(15)])
    ours = bca(sample.var(), np.sort(theirs.bootstrap_distribution), jackknife, TAILS)
    assert ours == pytest.approx(np.array(theirs.confidence_interval), rel=0.01)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_resampled_effects_are_centred_and_have_the_fitted_covariance(family):
    fit = model(family, SLOPE)
    sampler = OutcomeSampler(fit, "residual")
    assert sampler.pools[0].mean(axis=1) == pytest.approx([0, 0], abs=1e-12)
    assert np.cov(sampler.pools[0], ddof=0) == pytest.approx(fit.estimates.random[0].covariance)
    if family == "gaussian":
        assert sampler.row_pool.mean() == pytest.approx(0, abs=1e-12)
        assert sampler.row_pool.var() == pytest.approx(fit.result.residual_variance)


def test_wangs_noise_shrinks_a_logits_coefficients():
    fit = model("binomial", "x + (1 | school)", method="laplace")
    wang, residual = (run(fit, kind=kind, replicates=600) for kind in ("wang", "residual"))
    assert 0.9 < wang.fixed[1].mean / residual.fixed[1].mean < 0.99
    assert "wang_shrinks" in note_codes(wang)


@pytest.mark.parametrize("kind", ["residual", "parametric", "case"])
@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x + offset(z) + (1 | school)", "gaussian"),
        ("count ~ x + offset(log(z)) + (1 | school)", "poisson"),
        ("cbind(hits, misses) ~ x + offset(z) + (1 | school)", "binomial"),
    ],
)
def test_replicates_keep_offsets_and_trials(formula, family, kind):
    rng, table = np.random.default_rng(2), survey()
    eta, trials = table.x / 2 + rng.normal(0, 0.5, 24)[table.school], rng.integers(1, 30, 360)
    table["y"], table["count"] = rng.normal(eta + table.z), rng.poisson(table.z * np.exp(eta))
    table["hits"] = rng.binomial(trials, special.expit(eta + table.z - 2))
    table["misses"] = trials - table.hits
    fit = tierfit.fit(table, formula, family=family)
    assert_centred_with_the_models_errors(fit, run(fit, kind=kind))


def test_a_group_drawn_twice_is_two_groups():
    fit = model("gaussian", NESTED)
    design = Units(fit.design).resample(generator(1, 0, 0))
    schools, rooms = design.groupings
    assert np.unique(design.outcome.values).size < design.n_obs
    assert np.bincount(schools.group_of_each_row()).tolist() == [15] * 24
    table = pd.DataFrame(
        {
            "y": design.outcome.values,
            "copy": schools.group_of_each_row(),
            "room": rooms.group_of_each_row(),
        }
    )
    assert (table.groupby("room")["copy"].nunique() == 1).all()
    drawn = table.drop(columns="room").merge(survey(), on="y")
    by_hand = tierfit.fit(drawn, "y ~ x + (1 | copy/room)").result
    first = replicate_table(run(fit, kind="case", replicates=2)).iloc[0]
    assert first["x"] == pytest.approx(by_hand.fixed[1].estimate, rel=1e-5)
    assert first["var(Residual)"] == pytest.approx(by_hand.residual_variance, rel=1e-4)


def test_an_arm_without_groups_is_resampled_by_rows():
    table = survey().assign(treated=lambda t: (t.school < 12).astype(float))
    table["school"] = table.school.where(table.treated == 1)
    fit = tierfit.fit(table, "y ~ treated + (0 + treated | school)")
    design = Units(fit.design).resample(generator(1, 0, 0))
    assert (design.groupings[0].n_groups, design.fixed.values[1].sum()) == (12, 180)
    for kind in ("residual", "case", "wild"):
        assert_centred_with_the_models_errors(fit, run(fit, kind=kind))


def test_singular_replicates_are_kept():
    fit = tierfit.fit(
        one_way(sd=0.0, seed=4).assign(y=lambda t: t.y - t.groupby("g").y.transform("mean") / 2),
        "y ~ 1 + (1 | g)",
    )
    result = run(fit, replicates=200)
    table = replicate_table(result)
    assert fit.result.singular and result.n_failed == 0
    assert 80 < result.n_singular == (table["var((Intercept) | g)"] == 0).sum() < 160
    assert result.fixed[0].se == pytest.approx(table["(Intercept)"].std())
    assert result.components[0].lower == 0 < result.components[0].upper


@pytest.mark.parametrize("kind", ["residual", "case"])
def test_a_replicate_that_loses_a_category_is_counted(kind):
    table = survey()
    table["grade"] *= 2
    table.loc[0, "grade"] = 1
    fit = tierfit.fit(table, "grade ~ x + (1 | school)", family="ordinal", method="laplace")
    if kind == "case":
        outcomes = [Units(fit.design).resample(g).outcome.values for g in streams(60)]
    else:
        outcomes = list(OutcomeSampler(fit, kind).draw(streams(60)))
    result = run(fit, kind=kind)
    draws = replicate_table(result)
    assert draws.converged.tolist() == [1 in values for values in outcomes]
    assert 10 < result.n_failed == (~draws.converged).sum()
    assert draws[~draws.converged].iloc[:, 3:].isna().all(axis=None)
    gaps = (draws["1|2"] - draws["0|1"]).dropna()
    assert gaps.between(0, 0.3).all() and gaps.size == 60 - result.n_failed
    assert "failed_replicates" in note_codes(result)
    assert bootstrap_tables(result)[0].rows[0][2] == str(result.n_failed)


def test_a_case_replicate_that_loses_a_coefficient_is_counted():
    fit = tierfit.fit(survey().assign(rare=lambda t: t.school < 2), "y ~ rare + x + (1 | school)")
    kept = [Units(fit.design).resample(g).fixed.values[1].any() for g in streams(60)]
    assert run(fit, kind="case").draws.converged == kept and not all(kept)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    cuts=st.sets(st.integers(1, 11), max_size=4),
    case=st.sampled_from(
        [("gaussian", kind) for kind in ("residual", "parametric", "case", "wild")]
        + [("binomial", "wang"), ("negative_binomial", "residual"), ("ordinal", "parametric")]
    ),
    seed=st.integers(0, 2**63 - 1),
)
def test_any_chunking_gives_the_same_numbers(cuts, case, seed):
    fit = model(case[0], SLOPE if case[0] == "gaussian" else "x + (1 | school)")
    null = f"{OUTCOMES[case[0]]} ~ x"
    request = BootstrapRequest(kind=case[1], replicates=12, seed=seed, null_formula=null)
    ranges = list(pairwise([0, *sorted(cuts), 12]))[::-1]
    sent = [run_chunk(fit, request, *each).model_dump_json() for each in ranges]
    chunks = [BootstrapChunk.model_validate_json(text) for text in sent]
    assert merge(fit, request, chunks) == bootstrap(fit, request)


def test_a_seed_is_chosen_and_recorded():
    fit, request = model(), BootstrapRequest(replicates=5)
    first = bootstrap(fit, request)
    assert run(fit, replicates=5, seed=first.seed) == first != bootstrap(fit, request)
    assert "too_few_replicates" in note_codes(first)
    assert 1 <= chunk_size(fit, plan(fit, request)) <= 5
    with pytest.raises(ValueError, match="seed"):
        run_chunk(fit, request, 0, 5)


def test_merging_refuses_gaps_repeats_and_other_seeds():
    fit, request = model(), BootstrapRequest(replicates=4, seed=1)
    head, tail = run_chunk(fit, request, 0, 2), run_chunk(fit, request, 2, 4)
    other = run_chunk(fit, BootstrapRequest(replicates=4, seed=2), 2, 4)
    for chunks in ([], [head], [tail], [head, head, tail], [head, other]):
        with pytest.raises(ValueError, match="chunks"):
            merge(fit, request, chunks)


def test_progress_and_interruption():
    seen = []
    bootstrap(model(), BootstrapRequest(replicates=600), lambda *done: seen.append(done))
    assert len(seen) > 1 and seen == sorted(seen) and seen[-1] == (600, 600)

    def stop():
        raise TimeoutError

    with interruptible(stop), pytest.raises(TimeoutError):
        run(model())


def test_the_likelihood_ratio_test_of_a_balanced_variance_is_the_f_test():
    table = one_way(sd=0.35, seed=1)
    exact = stats.f_oneway(*table.y.to_numpy().reshape(10, 8)).pvalue
    fit = tierfit.fit(table, "y ~ 1 + (1 | g)")
    test = run(fit, null_formula="y ~ 1", replicates=2000).likelihood_ratio
    assert 0.01 < exact < 0.4 and (test.df, test.n_failed) == (1, 0)
    assert test.p_value == pytest.approx(exact, abs=3 * test.p_value_se)


def test_a_coefficient_is_tested_by_ml_on_the_models_own_rows():
    table = survey()
    table.loc[:20, "w"] = np.nan
    formulas = "y ~ x + (1 | school)", "y ~ x + w + (1 | school)"
    small, large = (tierfit.fit(table.dropna(), f, method="ml").result for f in formulas)
    test = run(tierfit.fit(table, formulas[1]), null_formula=formulas[0]).likelihood_ratio
    assert test.statistic == pytest.approx(2 * (large.log_likelihood - small.log_likelihood))


@pytest.mark.parametrize(
    ("family", "right", "keys", "cause"),
    [
        ("binomial", SLOPE, {"kind": "wild"}, "linear models"),
        ("poisson", SLOPE, {"kind": "wang"}, "linear and binomial"),
        ("gaussian", CROSSED, {"kind": "case"}, "'rater' and 'school' are crossed"),
        ("gaussian", CROSSED, {"kind": "wild"}, "crossed"),
        ("gaussian", SLOPE, {"null_formula": "y ~ w"}, "not a special case"),
        ("gaussian", SLOPE, {"null_formula": f"y ~ {SLOPE}"}, "same model"),
        ("gaussian", SLOPE, {"null_formula": "z ~ x"}, "own outcome"),
        ("gaussian", "x * w * f * z + (1 | school)", {"replicates": 100_000}, "or fewer"),
    ],
)
def test_what_cannot_work_is_refused_by_the_plan(family, right, keys, cause):
    with pytest.raises(InputError, match=cause):
        plan(model(family, right), BootstrapRequest(**keys))


def test_a_separated_fit_is_refused():
    fit = tierfit.fit(survey().assign(s=lambda t: t.x > 0), "s ~ x", family="binomial")
    with pytest.raises(InputError, match="did not converge"):
        run(fit)


@pytest.mark.parametrize("keys", [{"replicates": 100_001}, {"seed": -1}, {"level": 1}, {"n": 5}])
def test_requests_are_bounded(keys):
    with pytest.raises(ValidationError):
        BootstrapRequest(**keys)


def test_tables_and_matrices():
    result = run(model("gaussian", "x + (1 + x || school)"), null_formula="y ~ x", level=0.9)
    assert [table.title for table in bootstrap_tables(result)][1:] == [
        "Coefficients (90% guarded intervals)",
        "Variance components (90% guarded intervals)",
        "ICC and R² (90% guarded intervals)",
        "Bootstrap likelihood-ratio test",
    ]
    first, second, _ = result.components
    assert result.random[0].upper == [[first.upper, None], [None, second.upper]]


def test_the_schemas_and_tables_load_without_numpy():
    code = "import sys, tierfit.report.bootstrap; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
