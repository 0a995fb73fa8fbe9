"""Every result as tidy tables."""

import csv
import io
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tierfit
from analysed_models import SPECS, pupils_csv
from imputed_tables import MATH, assessment
from tierfit.analyses import ANALYSES
from tierfit.frames import file_frame_of, frame_of
from tierfit.frames.columns import cells_in
from tierfit.frames.registry import tables_of_type
from tierfit.report.exports.csv_files import frame_csv
from tierfit.result import Coefficient, FitResult, Note, Printable
from tierfit.schemas.batches import BatchResult
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.comparisons import ComparisonResult
from tierfit.schemas.overview import TableOverview
from tierfit.schemas.power import PowerResult
from tierfit.schemas.predictions import Predicted
from tierfit.schemas.studies import StudyResult

PUPILS = pd.read_csv(io.BytesIO(pupils_csv()))
MODELS = ["gaussian", "ordinal", "multinomial", "poisson", "single level", "pooled"]
TYPES = {
    "fit": FitResult,
    "comparison": ComparisonResult,
    "batch": BatchResult,
    "bootstrap": BootstrapResult,
    "study": StudyResult,
    "power": PowerResult,
    "describe_table": TableOverview,
    **{name: analysis.result for name, analysis in ANALYSES.items()},
}
# These refit many times, and their tables do not depend on the family.
SLOW = ("profile_intervals", "build_up", "random_term_tests", "influence")


@cache
def fitted(model):
    if model == "pooled":
        formula = "math ~ ses + (1 | school)"
        return tierfit.fit(assessment(), formula, plausible_values={"math": MATH}, null_models=True)
    return tierfit.fit(PUPILS, **SPECS[model], null_models=model == "gaussian")


@cache
def results_of(kind):
    """Results of one kind. An analysis gives one for each model that it suits."""
    simple = "score ~ ses + (1 | school)"
    if kind in ANALYSES:
        return list(analysed(ANALYSES[kind]))
    if kind == "fit":
        return [fitted(model).result for model in MODELS]
    if kind == "comparison":
        return [tierfit.compare(tierfit.fit(PUPILS, simple), fitted("gaussian"))]
    if kind == "batch":
        table = PUPILS.assign(part=np.where(PUPILS.index == 1, "tiny", PUPILS.sex))
        return [tierfit.fit_each(table, simple, by="part").result]
    if kind == "bootstrap":
        return [fitted("gaussian").bootstrap(replicates=20, seed=1)]
    if kind == "study":
        return [tierfit.study("kamali", replicates=2, seed=1)]
    if kind == "power":
        return [tierfit.power(groups=40, size=25, icc=0.15, effect_size=0.3, power=0.9)]
    return [tierfit.describe_table(PUPILS)]


def analysed(analysis):
    for model in MODELS[:1] if analysis.name in SLOW else MODELS:
        try:
            yield analysis.run(fitted(model), analysis.request())
        except tierfit.InputError:
            continue


@pytest.mark.parametrize("kind", TYPES)
def test_every_result_has_a_main_table_and_all_its_tables_are_tidy(kind):
    results = results_of(kind)
    assert any(len(result.to_frame()) for result in results)
    dtypes = {}
    for result in results:
        main, *_ = result.frame_names
        assert main != "notes" and (main != "summary" or kind in ("power", "overdispersion"))
        pd.testing.assert_frame_equal(result.to_frame(), result.to_frame(main))
        for name in result.frame_names:
            frame = result.to_frame(name)
            assert frame.columns.is_unique
            for column, dtype in frame.dtypes.items():
                assert str(dtype) in ("float64", "int64", "Int64", "bool", "boolean", "str")
                # A column has one type in every model, also where it is empty or all null.
                assert dtypes.setdefault((name, column), dtype) == dtype, (name, column)


@pytest.mark.parametrize("kind", TYPES)
def test_editing_a_table_leaves_the_result_alone(kind):
    result = results_of(kind)[0]
    for name in result.frame_names:
        frame = result.to_frame(name)
        before = frame.copy()
        frame.iloc[:] = before.iloc[::-1].set_axis(before.index)
        frame.index.name = "edited"
        pd.testing.assert_frame_equal(result.to_frame(name), before)


def test_the_manual_lists_each_results_tables():
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text("utf-8")
    rows = re.findall(r"^\| (`\w+`.*?) \|(.*)\|$", page.partition("## Tables by")[2], re.MULTILINE)
    listed = {
        kind: re.findall(r"`(\w+)`", names)
        for kinds, names in rows
        for kind in re.findall(r"`(\w+)`", kinds)
    }
    assert listed == {
        kind: [table.name for table in tables_of_type(result) if table.name != "notes"]
        for kind, result in TYPES.items()
    }


def test_a_result_of_flat_records_needs_no_description():
    class NewResult(Printable):
        notes: list[Note]
        steps: int | None
        effects: list[Coefficient]

    result = NewResult(notes=[], steps=None, effects=fitted("gaussian").result.fixed)
    assert result.frame_names == ["effects", "summary", "notes"]
    pd.testing.assert_frame_equal(result.to_frame(), fitted("gaussian").result.to_frame())
    assert result.to_frame("summary").dtypes.to_dict() == {"steps": "Int64"}


def test_an_unknown_name_is_refused_with_the_names():
    with pytest.raises(
        tierfit.InputError, match=r"no table 'fixed'\. It has: coefficients, thresh"
    ):
        fitted("gaussian").result.to_frame("fixed")


def test_coefficients_are_unrounded_and_an_empty_table_keeps_its_columns():
    result = fitted("poisson").result
    frame = result.to_frame()
    assert list(frame.columns) == list(Coefficient.model_fields)
    for column in frame:
        assert cells_in(frame[column]) == [getattr(row, column) for row in result.fixed]
    pd.testing.assert_frame_equal(result.to_frame("thresholds"), frame.iloc[:0])
    assert list(fitted("ordinal").result.to_frame("thresholds").term) == [
        "low|medium",
        "medium|high",
    ]


def test_the_random_part_is_the_same_with_and_without_its_intervals():
    full = fitted("gaussian").result
    frame = full.to_frame("random")
    bare = full.model_copy(update={"components": []}).to_frame("random")
    (first, both), (_, second) = full.random[0].covariance
    variances = [first, first**0.5, second, second**0.5, both, both / (first * second) ** 0.5]
    expected = [*variances, full.residual_variance, full.residual_variance**0.5]
    assert list(frame.estimate) == pytest.approx(expected, rel=1e-9)
    assert list(bare.estimate) == pytest.approx(expected, rel=1e-12)
    assert list(frame.group.isna()) == [False] * 6 + [True] * 2
    assert list(frame.se.isna()) == list(frame.kind == "covariance")
    assert bare.se.isna().all()


@pytest.mark.parametrize(("part", "family"), [("variance", "gaussian"), ("dispersion", "gamma")])
def test_a_further_formula_has_its_coefficients_under_parts(part, family):
    fit = tierfit.fit(PUPILS, "score ~ ses + (1 | school)", family=family, **{part: "~ sex"})
    frame = fit.result.to_frame("parts")
    assert list(frame.part) == [part] * 2 and frame.estimate.notna().all()


def test_a_summary_is_one_row():
    result = fitted("gaussian").result
    (row,) = result.to_frame("summary").to_dict("records")
    assert (row["n_obs"], row["aic"]) == (result.n_obs, result.aic)
    assert row["n_groups[school]"] == result.n_groups["school"]
    assert row["r2_marginal"] == result.measures.r2_marginal


@pytest.mark.parametrize("kind", ["predictions", "residuals"])
def test_row_wise_tables_have_a_row_for_each_row_of_the_data(kind):
    index = pd.Index([f"pupil {k}" for k in PUPILS.index], name="pupil")
    for result in results_of(kind)[:4]:
        frame = frame_of(result, None, index)
        assert frame.index.equals(index)
        assert list(frame.isna().all(axis=1)) == list(PUPILS.ses.isna())
        frame.index.name = "edited"
        assert index.name == "pupil"
        assert frame_of(result).index.equals(PUPILS.index)
        assert list(file_frame_of(result).row) == list(PUPILS.index + 1)
        assert len(frame_of(result, "summary", index)) == 1


def test_a_categorical_prediction_is_wide():
    frame = fitted("ordinal").predict().to_frame()
    assert list(frame.columns[3:5]) == ["upper[low]", "estimate[medium]"]
    np.testing.assert_allclose(frame.filter(like="estimate").dropna().sum(axis=1), 1.0)


def test_a_predictor_never_takes_the_place_of_another_column():
    table = PUPILS.rename(columns={"ses": "estimate", "rater": "term", "absences": "converged"})
    fit = tierfit.fit(table, "score ~ sex * estimate + term + converged + (1 | school)")
    means = fit.marginal_means(factors=["sex"], at={"estimate": [-1, 1]})
    frame = means.to_frame()
    assert list(frame.estimate_) == [mean.at["estimate"] for mean in means.means]
    assert list(frame.estimate) == [mean.estimate for mean in means.means]
    covariance = file_frame_of(fit.result, "covariance")
    assert list(covariance.term) == fit.result.covariance.terms
    assert list(covariance.term_) == list(fit.result.to_frame("covariance").term)
    replicates = fit.bootstrap(replicates=20, seed=1).to_frame("replicates")
    assert (replicates.converged.dtype, replicates.converged_.dtype) == (bool, float)


def test_a_batch_stacks_its_fits_and_lists_those_that_failed():
    (batch,) = results_of("batch")
    assert list(batch.to_frame().subgroup) == ["boy", "boy", "girl", "girl"]
    assert list(batch.to_frame().estimate[2:]) == [r.estimate for r in batch.fits[1].result.fixed]
    fits = batch.to_frame("fits")
    assert list(fits.error.notna()) == list(fits.n_obs.isna()) == [False, False, True]


def test_a_comparison_names_the_models_of_each_test():
    (comparison,) = results_of("comparison")
    (test,) = comparison.to_frame("tests").itertuples()
    assert [test.smaller, test.larger] == list(comparison.to_frame().model)
    assert test.p_value == comparison.tests[0].p_value


def test_a_study_has_a_row_for_each_cell_estimator_and_parameter():
    (study,) = results_of("study")
    expected = [
        (cell.condition["size"], estimator.name, parameter.mean.value, parameter.mean.mc_se)
        for cell in study.cells
        for estimator in cell.estimators
        for parameter in estimator.parameters
    ]
    frame = study.to_frame()
    columns = [cells_in(frame[name]) for name in ("size", "estimator", "mean", "mean_mc_se")]
    assert list(zip(*columns, strict=True)) == expected


def test_power_keeps_its_target_apart():
    (power,) = results_of("power")
    assert power.to_frame().loc[0, ["target_power", "power"]].tolist() == [0.9, power.power]


def test_correlations_of_the_data_are_pandas_own():
    frame = fitted("gaussian").descriptives().to_frame("correlations")
    total = frame.query("kind == 'total' and name == 'score' and other_name == 'ses'")
    assert total.correlation.item() == pytest.approx(PUPILS.score.corr(PUPILS.ses))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), max_size=8))
def test_csv_keeps_every_digit(values):
    predicted = Predicted(category=None, estimate=values, se=values, lower=values, upper=values)
    result = results_of("predictions")[0].model_copy(update={"predicted": [predicted]})
    _, *lines = csv.reader(io.StringIO(frame_csv(file_frame_of(result))))
    assert [float(line[1]) if line[1] else None for line in lines] == values


def test_tables_need_no_numba():
    script = "import sys, tierfit.frames; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
