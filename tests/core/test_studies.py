import json
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tierfit
from tierfit.errors import InputError
from tierfit.report.studies import studies_tables
from tierfit.schemas.generators import FormulaGenerator
from tierfit.schemas.studies import Chunk, ChunkResult, StudyPlan
from tierfit.simulation import seeds
from tierfit.simulation.studies.chunks import run_chunk
from tierfit.simulation.studies.merge import merge
from tierfit.simulation.studies.plan import next_chunks, plan_study
from tierfit.simulation.studies.presets import PRESETS, preset
from tierfit.simulation.studies.rows import draw_rows
from tierfit.simulation.studies.run import run_study
from tierfit.simulation.studies.samples import sampler_of

SIMPLE = {
    "formula": "y ~ x + (1 | g)",
    "groups": 12,
    "size": 6,
    "predictors": {"x": {}},
    "coefficients": {"x": 0.4},
    "variances": {"g": 0.5},
}


def study(generator=(), **keys):
    return {"generator": SIMPLE | dict(generator), "replicates": 12, "seed": 3} | keys


def parameters(result, estimator=0):
    return {(p.group, p.term): p for p in result.cells[0].estimators[estimator].parameters}


def first_design(request, fit=None):
    plan = plan_study(request, *((fit.table, fit.design.spec) if fit else ()))
    return sampler_of(plan, 0, fit).draw(np.random.default_rng(1))[0]


@pytest.fixture(scope="module")
def counts_fit():
    random = np.random.default_rng(2)
    school = random.integers(0, 15, 400)
    table = pd.DataFrame({"school": school, "x": random.normal(5, 2, 400)})
    table["days"] = 1.0 + school % 4
    table["y"] = random.poisson(
        table.days * np.exp(0.1 * table.x + random.normal(0, 0.5, 15)[school])
    )
    table.loc[3, "x"] = np.nan
    return tierfit.fit(table, "y ~ scale(x) + offset(log(days)) + (1 | school)", family="poisson")


@pytest.mark.parametrize(
    "generator",
    [
        {"residual_variance": 2.0, "effects": "skewed", "size_cv": 0.5},
        {"formula": "y ~ x + (x | g)", "variances": {"g": [[0.5, -0.2], [-0.2, 0.3]]}},
        {"formula": "y ~ x + (1 | g/h)", "subgroups": 3, "variances": {"g": 0.5, "h": 0.2}},
        {"family": "binomial", "link": "probit", "keep_predictors": True},
        {"family": "binomial", "formula": "cbind(s, f) ~ x + (1 | g)", "trials": 5},
        {"family": "ordinal", "thresholds": [-1, 0.2, 1]},
        {"family": "poisson", "formula": "y ~ x + offset(x) + (1 | g)"},
        {"family": "negative_binomial", "dispersion": 2.0},
        {"family": "gamma", "dispersion": 2.0},
        {
            "family": "multinomial",
            "categories": 3,
            "coefficients": {"2/x": 0.5, "3/x": -0.7, "3/(Intercept)": 0.4},
            "variances": {"g": [0.3, 0.8]},
        },
    ],
    ids=lambda generator: "-".join(map(str, generator.values()))[:30],
)
def test_large_data_sets_give_back_the_true_values(generator):
    result = run_study(study({"groups": 150, "size": 12} | generator, replicates=16))
    assert result.cells[0].estimators[0].n_failed == 0
    for parameter in parameters(result).values():
        assert abs(parameter.bias.value) < min(4 * parameter.bias.mc_se, 0.1), parameter.term
    assert all(len(row) == len(t.header) for t in studies_tables(result) for row in t.rows)


def test_the_figures_follow_their_definitions():
    plan = plan_study(study(replicates=60, alpha=0.2, other_alphas=[0.2]))
    chunk = run_chunk(plan, Chunk(cell=0, first=0, count=60))
    values, errors, df, _, _ = np.array(chunk.estimators[0].parameters[1].figures).T
    found = parameters(merge(plan, [chunk]))[None, "x"]
    critical = stats.t.ppf(0.9, df)
    assert found.bias.value == pytest.approx(values.mean() - 0.4)
    assert found.bias.mc_se == pytest.approx(stats.sem(values))
    assert found.mse.value == pytest.approx(np.mean((values - 0.4) ** 2))
    assert found.se_bias.value == pytest.approx(
        np.sqrt(np.mean(errors**2)) / values.std(ddof=1) - 1
    )
    assert found.type_i_error.value == np.mean(abs(values - 0.4) / errors > critical)
    assert found.coverage.value == pytest.approx(1 - found.type_i_error.value)
    hits = int(np.sum(abs(values) / errors > critical))
    assert found.power.value == hits / 60 == found.other_powers[0].simulated.value
    wilson = stats.binomtest(hits, 60).proportion_ci(method="wilson")
    assert (found.power.lower, found.power.upper) == pytest.approx(tuple(wilson))


def test_a_replicate_is_the_fit_that_a_user_would_get():
    plan = plan_study(study())
    random = seeds.generator(3, 0, 5)
    random.integers(2**53)
    (design,) = sampler_of(plan, 0, None).draw(random)
    columns = {"y": design.outcome.values, "x": design.fixed.values[1]}
    table = pd.DataFrame(columns | {"g": design.groupings[0].group_of_each_row()})
    x = tierfit.fit(table, SIMPLE["formula"]).result.fixed[1]
    (found,) = run_chunk(plan, Chunk(cell=0, first=5, count=1)).estimators[0].parameters[1].figures
    assert found == pytest.approx((x.estimate, x.se, x.df, x.lower, x.upper))


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.sets(st.integers(1, 11)), st.booleans())
def test_any_chunking_and_json_give_the_same_numbers(cuts, kept):
    estimators = [{}, {"method": "pql", "replicates": 5}]
    request = study({"family": "binomial", "keep_predictors": kept}, estimators=estimators)
    plan = StudyPlan.model_validate_json(plan_study(request).model_dump_json())
    chunks = [
        run_chunk(plan, Chunk(cell=0, first=first, count=stop - first)).model_dump_json()
        for first, stop in pairwise([0, *sorted(cuts), 12])
    ]
    assert merge(plan, map(ChunkResult.model_validate_json, chunks[::-1])) == run_study(request)


def test_workers_change_nothing(counts_fit):
    request = {"generator": {"kind": "fitted"}, "grid": {"groups": [8, 20]}, "replicates": 4}
    seen = []
    result = run_study(request, counts_fit, progress=lambda *counts: seen.append(counts))
    assert seen == [(4, 8), (8, 8)]
    assert run_study(result.request, counts_fit, workers=2) == result


def test_merging_refuses_missing_and_repeated_chunks():
    plan = plan_study(study(grid={"size": [4, 5]}))
    first, second = (run_chunk(plan, chunk) for chunk in next_chunks(plan, []))
    assert [chunk.cell for chunk in next_chunks(plan, [first])] == [1]
    for chunks in ([first], [first, second, second]):
        with pytest.raises(ValueError, match="overlap or leave a gap"):
            merge(plan, chunks)


def test_conditions_cross_with_the_grid_and_pool():
    conditions = [{"coefficients.x": 0.2, "predictors.x.sd": 2}, {"coefficients.x": 0.6}]
    result = run_study(study(conditions=conditions, grid={"groups": [8, 16]}))
    found = [cell.estimators[0].parameters[1] for cell in result.cells]
    assert [parameter.true for parameter in found] == [0.2, 0.2, 0.6, 0.6]
    assert result.pooled[1].bias.value == pytest.approx(np.mean([p.bias.value for p in found]))
    assert [(curve.at, curve.held) for curve in result.curves] == [([8, 16], c) for c in conditions]


def test_a_lost_category_is_a_failure_that_is_reported_apart():
    generator = {"family": "ordinal", "thresholds": [0, 4.5], "coefficients": {"x": 1.0}}
    result = run_study(study(generator, replicates=30))
    run, x = result.cells[0].estimators[0], parameters(result)[None, "x"]
    assert 0 < run.failures["A category of the outcome does not occur."] <= run.n_failed < 30
    assert x.power.n == 30 - run.n_failed and x.power_of_all.n == 30
    assert x.power_of_all.value < x.power.value
    assert "failed_fits" in [note.code for note in result.notes]


def test_singular_fits_are_kept():
    result = run_study(study({"variances": {"g": 0}}))
    assert result.cells[0].estimators[0].n_singular > 0
    assert parameters(result)["g", "(Intercept)"].n == 12


def test_other_models_get_true_values_only_where_the_generator_gives_them():
    estimators = [{"formula": "y ~ x + w + (x || g)"}, {"formula": "y ~ center(x, g) + (1 | g)"}]
    result = run_study(study({"predictors": {"x": {}, "w": {}}}, estimators=estimators))
    assert parameters(result)[None, "w"].true == parameters(result)["g", "x"].true == 0
    assert parameters(result, 1)[None, "center(x, g)"].bias is None


def test_a_bootstrap_gives_the_errors_and_intervals():
    bootstrap = {"kind": "parametric", "replicates": 99}
    estimators = [{}, {"bootstrap": bootstrap}, {"bootstrap": bootstrap, "bootstrap_mean": True}]
    result = run_study(study(estimators=estimators, replicates=4))
    plain, booted, by_mean = (parameters(result, k)[None, "x"] for k in range(3))
    assert plain.mean == booted.mean != by_mean.mean
    assert booted.width != plain.width
    assert booted.mean_se.value == pytest.approx(plain.mean_se.value, rel=0.2)


def test_predictors_have_their_levels_shares_and_times():
    predictors = {
        "arm": {"kind": "arms", "level": "h", "share": 0.25},
        "three": {"kind": "arms", "level": "g", "arms": 3},
        "t": {"kind": "time", "times": [0, 1, 6]},
        "x": {"mean": 3, "sd": 2, "icc": 0.5},
    }
    keys = {"formula": "y ~ x + (1 | g/h)", "groups": 600, "subgroups": 4, "size": [3, 3, 3, 2]}
    model = FormulaGenerator(**SIMPLE | keys | {"predictors": predictors})
    table = draw_rows(model, np.random.default_rng(0))
    units = table.groupby("h").first()
    assert (table.groupby("h").arm.nunique() == 1).all() and units.arm[::4].nunique() == 2
    assert (units.groupby("g").arm.sum() == 1).all()
    assert table.groupby("g").three.first().value_counts().tolist() == [200] * 3
    assert table.t[:11].tolist() == [0, 1, 6] * 3 + [0, 1]
    assert (table.x.mean(), table.x.std()) == pytest.approx((3, 2), abs=0.1)
    assert table.groupby("h").x.var().mean() == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("kept", [False, True])
def test_predictors_are_redrawn_unless_kept(kept):
    draw = sampler_of(plan_study(study({"keep_predictors": kept})), 0, None).draw
    one, other = (draw(np.random.default_rng(k))[0] for k in range(2))
    assert np.array_equal(one.fixed.values[1], other.fixed.values[1]) == kept
    assert not np.array_equal(one.outcome.values, other.outcome.values)


@pytest.mark.parametrize(
    ("effects", "law"),
    [("t", stats.t(4, 0, 0.5**0.5)), ("skewed", stats.chi2(4, -(2**0.5), 8**-0.5))],
)
def test_effects_have_their_distribution(effects, law):
    generator = {"groups": 4000, "size": 2, "effects": effects, "residual_variance": 1e-9}
    design = first_design(study(generator | {"coefficients": {"x": 0}, "variances": {"g": 1}}))
    assert stats.kstest(design.outcome.values[::2], law.cdf).pvalue > 0.01


def test_copies_of_a_fit_keep_its_offset_and_coding(counts_fit):
    request = {"generator": {"kind": "fitted", "groups": 30, "size": 40}, "seed": 1}
    design = first_design(request, counts_fit)
    assert np.bincount(design.groupings[0].group_of_each_row()).tolist() == [40] * 30
    assert np.isin(design.fixed.values[1], counts_fit.design.fixed.values[1]).all()
    assert np.isin(design.offset, counts_fit.design.offset).all()
    request["generator"]["coefficients"] = {"scale(x)": -0.3}
    found = parameters(run_study(request | {"replicates": 20}, counts_fit))
    assert found[None, "scale(x)"].true == -0.3
    assert all(abs(p.bias.value) < 4 * p.bias.mc_se for p in found.values())


def test_a_subsample_has_whole_groups_and_the_whole_fit_as_its_truth(counts_fit):
    whole, model = counts_fit.design, counts_fit.design.spec
    request = {"generator": {"kind": "subsample", "groups": 6, "model": model}, "replicates": 3}
    part = first_design(request, counts_fit)
    totals = [
        np.bincount(d.groupings[0].group_of_each_row(), d.fixed.values[1]).round(9)
        for d in (part, whole)
    ]
    assert np.intersect1d(*totals).size == 6
    found = parameters(run_study(request, counts_fit.table))
    assert found[None, "scale(x)"].true == counts_fit.result.fixed[1].estimate
    request["generator"] |= {"groups": 40}
    with pytest.raises(InputError, match="population's 15 groups"):
        run_study(request, counts_fit)
    request["generator"] |= {"replace": True}
    assert first_design(request, counts_fit).groupings[0].n_groups == 40


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (study({"predictors": {}}), "how to draw 'x'"),
        (study({"size": 0}), "generator.size: Input should be greater"),
        (study({"sise": 9}), "'generator.sise' is not a known key"),
        (study({"coefficients": {}}), "no true value for 'x'"),
        (study({"coefficients": {"x": 1, "z": 1}}), "no term 'z'"),
        (study({"variances": {"g": -1}}), "impossible"),
        (study({"variances": {"g": [1, 2]}}), "a list of 1"),
        (study({"variances": {"h": 1}}), "entry for 'g'"),
        (study({"formula": "y ~ x + (x | g)", "variances": {"g": [[1, 2], [2, 1]]}}), "impossible"),
        (study({"formula": "y ~ x"}), "needs one grouping"),
        (study({"formula": "log(y) ~ x + (1 | g)"}), "plain name"),
        (study({"subgroups": 3}), "'subgroups'"),
        (study({"family": "ordinal"}), "needs 'thresholds'"),
        (study({"link": "logit"}), "does not suit"),
        (study({"predictors": {"x": {"level": "h"}}}), "level of 'x'"),
        (study({"predictors": {"x": {"share": 0.3}}}), "'share' does not apply"),
        (study({"predictors": {"x": {"kind": "time", "times": [0, 1]}}}), "has 2 times"),
        (study({"effects": "t", "effects_df": 2}), "above 2"),
        (study(grid={"size": [5, 1]}), "With size = 1"),
        (study(grid={"gruops": [5]}), "'gruops' is not a known key"),
        (study(grid={"groups": [5] * 30, "size": [5] * 30}), "900 conditions"),
        (study({"groups": 10**6, "size": 10**6}), "the limit is 5,000,000"),
        (study(grid={"groups": [5] * 30}, replicates=10**5), "estimates, over the limit"),
        (study(estimators=[{"bootstrap": {}}], replicates=10**5), "fits, over the limit"),
        (study(estimators=[{"method": "mql"}]), "The estimator 'mql'"),
        (study(estimators=[{}, {}]), "Two estimators"),
        (study(estimators=[{"formula": "x ~ 1 + (1 | g)"}]), "generator's outcome"),
        (study(search={"term": "z", "group_cost": 1}), "no term 'z'"),
        ({"generator": {"kind": "fitted"}}, "needs a fit"),
        ({"generator": {"kind": "other"}}, "kind must be"),
        ({"generator": {"kind": "bassiri", "icc": 0.9, "slope_ratio": 1}}, "No model has"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_study_is_refused_with_its_cause(request_, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_study(request_)


def test_planning_and_merging_need_no_compiled_code():
    code = (
        "import sys, tierfit.simulation.studies.merge, tierfit.simulation.studies.plan as plan;"
        f"plan.next_chunks(plan.plan_study({json.dumps(study())}), []);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_runs(name):
    estimators = [estimator for estimator in preset(name).estimators if not estimator.bootstrap]
    assert len({c.cell for c in next_chunks(plan_study(preset(name)), [])}) in (3, 6, 128)
    plan = plan_study(preset(name, estimators=estimators))
    for run in run_chunk(plan, Chunk(cell=2, first=0, count=2)).estimators[-1:]:
        assert run.parameters and all(p.true is not None for p in run.parameters)
