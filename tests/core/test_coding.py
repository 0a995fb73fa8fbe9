"""A factor's coding changes what its coefficients mean, and nothing else."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from every_figure import every_result, numbers_of

import programs
import tierfit
from core.designs import note_codes
from experiment_tables import ORDER, experiment
from r_scripts import assert_same_fit, run_in_r
from tierfit.model.coding_registry import CODINGS
from tierfit.model.factor_coding import CodedFactor
from tierfit.report.exports.methods import methods_paragraph

TABLE = experiment()
NAMED = {"early": [1, 1, -1, -1], "first": [1, -1, 0, 0], "last": [0, 0, 1, -1]}


def estimates(fit):
    return {row.term: row.estimate for row in fit.result.fixed}


@pytest.mark.needs("Rscript")
def test_the_matrices_are_those_of_r():
    cases = [(name, k) for name in CODINGS for k in (2, 3, 4, 7, 12)]
    calls = ", ".join(f"unname({CODINGS[name].in_r}({k}))" for name, k in cases)
    code = f"cat(jsonlite::toJSON(list({calls}), digits = NA))"
    matrices = json.loads(subprocess.check_output([programs.find("Rscript"), "-e", code]))
    for (name, k), theirs in zip(cases, matrices, strict=True):
        ours = CodedFactor.of("f", "f", [f"c{j}" for j in range(k)], name).matrix
        assert ours == pytest.approx(np.array(theirs), abs=1e-11), (name, k)


def test_the_coefficients_are_what_their_names_say():
    none, low, mid, high = means = TABLE.groupby("dose").y.mean()[ORDER["dose"]].to_numpy()
    mean = means.mean()
    trends = np.array([[-3, -1, 1, 3], [1, -1, -1, 1], [-1, 3, -3, 1]])
    linear, quadratic, cubic = trends @ means / np.linalg.norm(trends, axis=1)
    cases = [
        (
            "sum",
            {"none vs mean": none - mean, "low vs mean": low - mean, "mid vs mean": mid - mean},
        ),
        (
            "successive",
            {"low vs none": low - none, "mid vs low": mid - low, "high vs mid": high - mid},
        ),
        (
            "helmert",
            {
                "helmert low": (low - none) / 2,
                "helmert mid": (mid - means[:2].mean()) / 3,
                "helmert high": (high - means[:3].mean()) / 4,
            },
        ),
        ("polynomial", {"linear": linear, "quadratic": quadratic, "cubic": cubic}),
        (
            pd.DataFrame(NAMED),
            {
                "early": (none + low - mid - high) / 4,
                "first": (none - low) / 2,
                "last": (mid - high) / 2,
            },
        ),
    ]
    for coding, expected in cases:
        fit = tierfit.fit(TABLE, "y ~ dose", levels=ORDER, coding={"dose": coding})
        named = {f"dose[{name}]": value for name, value in expected.items()}
        assert estimates(fit) == pytest.approx({"(Intercept)": mean} | named)


def test_random_terms_and_one_sided_formulas_have_the_coding_too():
    coding = {"task": "sum", "week": np.array([[-1, 0], [1, -1], [0, 1]])}
    formula = "y ~ factor(week) + (1 + task || subject)"
    result = tierfit.fit(TABLE, formula, variance="~ task", coding=coding).result
    tasks = ["(Intercept)", "task[read vs mean]", "task[say vs mean]"]
    assert result.random[0].terms == tasks
    assert [row.term for row in result.residual_model.variance] == tasks
    assert result.fixed[2].term == "factor(week)[contrast 2]"


# A restricted likelihood shifts by a constant with the scale of the columns, as it does in lme4.
ML = {"method": "ml"}
MODELS = [
    ("y ~ task * arm + dose * x + (1 + task | subject)", ML),
    ("y ~ 0 + dose + task:x + dose:task + (1 | subject)", {"variance": "~ task", **ML}),
    ("y ~ kind/therapy + task + (1 | subject) + (1 | subject:task)", ML),
    ("passed ~ task * arm + x + (1 + task | subject)", {"family": "binomial", "method": "laplace"}),
    ("count ~ task * x + arm + (1 | subject)", {"family": "poisson", "reml": False}),
    ("grade ~ task * dose + arm + (1 | subject)", {"family": "ordinal", "reml": False}),
]
# These describe the coefficients or the random effects one by one, as the columns are coded.
OF_COEFFICIENTS = {
    *("kenward_roger", "cluster_robust", "standardised_coefficients", "collinearity"),
    *("variance_components", "profile_intervals", "groups", "influence", "residual_patterns"),
    "hedges_g",
}


def random_coding(random, table, formula):
    coding = {}
    for name in ("task", "arm", "dose", "kind", "therapy"):
        if name in formula:
            k = table[name].nunique()
            choices = [*list(CODINGS)[1:], random.normal(size=(k, k - 1))]
            coding[name] = choices[random.integers(len(choices))]
    return coding


def unchanging_figures(fit):
    results = every_result(fit, kinds=())
    results["contrasts"] = results["contrasts"].joint
    results["new rows"] = fit.predict(experiment(99).iloc[:30])
    # Whether effects are uncorrelated, and what a term is beside its interactions, depend on it.
    tests = results["random_term_tests"].tests
    results["random_term_tests"] = results["random_term_tests"].model_copy(
        update={"tests": [test for test in tests if test.dropped != "correlations"]}
    )
    if "proportional_odds" in results:
        odds = results["proportional_odds"]
        (alone,) = (test for test in odds.terms if test.term == "arm")
        results["proportional_odds"] = odds.model_copy(update={"terms": [alone]})
        # The latent scale has no intercept, so its origin moves with the coding.
        for line_set in results["group_lines"].sets:
            origin = line_set.typical.y[0]
            for line in (*line_set.lines, line_set.typical):
                line.y[:] = [y - origin for y in line.y]
    changing = re.compile(
        r"\.(coding|fixed|thresholds|random|components|residual_model|levels\.effects)\."
        r"|^\.covariance\."  # of the coefficients
        r"|\.reference_probabilities\."  # where every coded column is zero
    )
    figures = {}
    for name in results.keys() - OF_COEFFICIENTS:
        dumped = results[name].model_dump(exclude={"ratios"} if name == "fit" else None)
        numbers = [row for row in numbers_of(dumped) if not changing.search(row[0])]
        figures[name] = [row for row in numbers if ".result.ratios." not in row[0]]
    return figures


@pytest.mark.parametrize("seed", range(len(MODELS)))
def test_no_other_figure_depends_on_the_coding(seed):
    formula, keys = MODELS[seed]
    table = experiment(seed + 1, n_subjects=20, n_rows=700)
    coding = random_coding(np.random.default_rng(seed), table, formula)
    expected = unchanging_figures(tierfit.fit(table, formula, **keys))
    actual = unchanging_figures(tierfit.fit(table, formula, coding=coding, **keys))
    assert actual.keys() == expected.keys() >= {"type3_tests", "marginal_means", "build_up"}
    for name, figures in expected.items():
        assert [path for path, _ in actual[name]] == [path for path, _ in figures], name
        for (path, ours), (_, theirs) in zip(actual[name], figures, strict=True):
            # Each search stops within 0.001 standard errors of the maximum.
            assert ours == pytest.approx(theirs, rel=5e-3, abs=2e-3), (name, path, coding)


def test_a_group_s_line_has_no_points_that_the_nesting_rules_out():
    fit = tierfit.fit(TABLE, "y ~ kind/therapy + task + (1 | subject)")
    assert fit.group_lines().sets[0].predictor == "task"
    result = fit.group_lines(predictor="kind")
    assert result.sets[0].typical.y == [None] * 3
    assert note_codes(result) == ["not_estimable"]


def test_restricted_fits_agree_too_and_are_compared_fairly():
    formula = "y ~ task * arm + (1 + task | subject)"
    plain = tierfit.fit(TABLE, formula)
    matrices = np.random.default_rng(0).normal(size=(2, 3, 2))
    fits = [tierfit.fit(TABLE, formula, coding={"task": matrix}) for matrix in matrices]
    for errors in ("model", "kenward_roger", "cr2"):
        tables = [fit.type3_tests(errors=errors).model_dump() for fit in (plain, fits[0])]
        expected, actual = ([value for _, value in numbers_of(table)] for table in tables)
        assert actual == pytest.approx(expected, rel=5e-3, abs=1e-6)
    first, second = (model.result.log_likelihood for model in tierfit.compare(fits).models)
    assert first == pytest.approx(second, abs=1e-4)


def test_hedges_g_compares_each_arm_with_the_first_under_any_coding():
    formula = "y ~ arm + x + (1 | subject)"
    expected = tierfit.fit(TABLE, formula).hedges_g().effects
    effects = tierfit.fit(TABLE, formula, coding={"arm": "polynomial"}).hedges_g().effects
    assert [effect.term for effect in effects] == ["arm[b]", "arm[c]"]
    for effect, theirs in zip(effects, expected, strict=True):
        actual, wanted = (dict(numbers_of(arm.model_dump())) for arm in (effect, theirs))
        assert actual == pytest.approx(wanted, rel=1e-3)


def test_standardised_coefficients_are_those_of_standardised_columns():
    coding = {"task": "sum", "dose": "successive"}
    for fixed in ("task * dose * {x}", "task + dose + task:{x}"):
        fit = tierfit.fit(TABLE, f"y ~ {fixed.format(x='x')}", coding=coding)
        scaled = tierfit.fit(TABLE, f"scale(y) ~ {fixed.format(x='scale(x)')}", coding=coding)
        ours = [row.estimate for row in fit.standardised_coefficients().coefficients]
        assert ours == pytest.approx(list(estimates(scaled).values())[1:])


def test_imputations_and_studies_keep_the_coding():
    coding = {"task": "successive"}
    stacked = pd.concat([TABLE.assign(m=m, x=TABLE.x + experiment(m).x / 5) for m in (1, 2, 3)])
    formula = "y ~ task * x + (1 | subject)"
    pooled = tierfit.fit(stacked, formula, imputation="m", coding=coding)
    plain = tierfit.fit(stacked, formula, imputation="m")
    assert pooled.result.coding == coding
    step = estimates(plain)["task[write]"] - estimates(plain)["task[say]"]
    assert estimates(pooled)["task[write vs say]"] == pytest.approx(step, rel=1e-4)
    f_values = [[test.f for test in fit.type3_tests().tests] for fit in (pooled, plain)]
    assert f_values[0] == pytest.approx(f_values[1], rel=1e-4)


def test_a_smaller_model_drops_the_codings_that_it_has_no_use_for():
    fit = tierfit.fit(TABLE, "y ~ factor(week) + (1 | subject)", coding={"week": "polynomial"})
    result = fit.bootstrap(replicates=5, seed=1, null_formula="y ~ week + (1 | subject)")
    assert result.likelihood_ratio.df == 1


def test_a_subgroup_that_lacks_a_coded_category_is_refused():
    table = TABLE[(TABLE.arm != "c") | (TABLE.task != "write")]
    batch = tierfit.fit_each(table, "y ~ task + (1 | subject)", by="arm", coding={"task": "sum"})
    errors = [fit.error for fit in batch.result.fits]
    assert errors[:2] == [None, None] and "No row used has 'write' in 'task'" in errors[2]


def test_aliased_contrasts_come_with_a_warning():
    table = TABLE[(TABLE.arm != "c") | (TABLE.task != "write")]
    fit = tierfit.fit(table, "y ~ task * arm", coding={"task": "sum"})
    assert "coding_with_aliases" in note_codes(fit.result)


@pytest.mark.parametrize(
    ("coding", "message"),
    [
        ({"task": "deviation"}, "'deviation' is not a coding. Choose from treatment, sum,"),
        ({"task": [1, 2, 3]}, "needs a row of numbers for each category"),
        ({"task": ["12", "34", "56"]}, "needs a row of numbers for each category"),
        ({"task": [[1, 0], [0], [1, 1]]}, "must be equally long"),
        ({"task": [[1, 0], [0, np.nan], [1, 1]]}, "no number may be beyond"),
        ({"task": [[1], [0], [-1]]}, "needs 3 rows and 2 columns, not 3 and 1"),
        ({"task": [[1, 0], [1, 1], [1, 2]]}, "a column is constant or follows from the others"),
        ({"task": {"say": [0, 1, 0], "b": [0, 0, 1]}}, "'say' has the name of a category"),
        ({"x": "sum"}, r"'x' is taken as numbers, so it has no coding. .* factor\(x\)"),
        ({"tasks": "sum"}, "'tasks', which is not a categorical predictor .* It has: 'task'"),
        ({"subject": "sum"}, "'subject', which is not a categorical predictor"),
    ],
)
def test_a_coding_that_cannot_work_is_refused(coding, message):
    with pytest.raises(tierfit.InputError, match=message):
        tierfit.fit(TABLE, "y ~ task + x + (1 | subject)", coding=coding)


def test_reports_and_code_say_the_coding(tmp_path):
    coding = {"task": "sum", "dose": NAMED}
    TABLE.to_csv(path := tmp_path / "rows.csv", index=False)
    fit = tierfit.fit(path, "y ~ task + dose + (1 | subject)", levels=ORDER, coding=coding)
    assert "task: sum contrasts (each category but the last against the mean of all)" in str(fit)
    paragraph = "dose had contrasts with the codes (1, 1, -1, -1), (1, -1, 0, 0) and (0, 0, 1, -1)."
    assert paragraph in methods_paragraph(fit.result)
    fit.export(tmp_path / "fit.py")
    names = {}
    exec((tmp_path / "fit.py").read_text(), names)
    assert estimates(names["fit"]) == estimates(fit)


@pytest.mark.needs("Rscript")
def test_exported_r_scripts_have_the_same_contrasts(tmp_path):
    coding = {"task": "successive", "dose": NAMED, "week": "polynomial"}
    fixed = "task + dose + factor(week)"
    models = [
        (f"y ~ {fixed} + task:x + x + (1 + task | subject)", {}),
        (f"y ~ {fixed} + (1 + task || subject)", {}),
        (f"y ~ {fixed} + (1 | subject)", {"variance": "~ task"}),
        (f"grade ~ {fixed} + (1 | subject)", {"family": "ordinal"}),
        (f"y ~ 0 + {fixed} + (1 | subject)", {}),
    ]
    fits = [tierfit.fit(TABLE, f, levels=ORDER, coding=coding, **keys) for f, keys in models]
    scripts = [tmp_path / f"fit{k}.R" for k in range(len(fits))]
    for fit, script in zip(fits, scripts, strict=True):
        fit.export(script)
    for fit, run in zip(fits, run_in_r(scripts), strict=True):
        assert_same_fit(run, fit.result)
