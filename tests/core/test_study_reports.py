"""What a study leads with, and how it says what was simulated."""

import io

import docx
import numpy as np
import pandas as pd
import pytest

import tierfit
from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import EXPORTS
from tierfit.report.studies import studies_tables
from tierfit.report.study_power import verdicts
from tierfit.schemas.studies import StudyResult

TRIAL = {
    "formula": "y ~ treated + (1 | school)",
    "groups": 20,
    "size": 10,
    "predictors": {"treated": {"kind": "arms", "level": "school"}},
    "coefficients": {"(Intercept)": -0.9, "treated": 0.8},
    "variances": {"school": 0.25},
}


def study(generator=(), **keys):
    request = {"generator": TRIAL | dict(generator), "replicates": 20, "seed": 4711}
    return tierfit.study(request | keys)


def lead(result):
    table = studies_tables(result)[0]
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


def setup(result):
    return dict(studies_tables(result)[1].rows)


@pytest.mark.parametrize(("target", "answer"), [(0.5, "Yes"), (0.8, "Probably"), (0.99, "No")])
def test_one_design_leads_with_its_power_its_interval_and_the_target(target, answer):
    result = study(replicates=100, target_power=target)
    power = result.cells[0].estimators[0].parameters[1].power
    (row,) = lead(result)
    assert row["Design"] == "20 groups of 10" and row["Power"].startswith(f"{power.value:.1%}")
    assert row["95% MC interval"] == f"{power.lower:.1%} to {power.upper:.1%}"
    assert row[f"Reaches {target:.0%}"] == answer
    (verdict,) = verdicts(result)
    assert f"treated is {power.value:.1%}" in verdict
    assert ("falls short" in verdict) == (answer == "No")


def test_each_estimator_has_a_row_for_each_size_and_the_first_gives_the_verdict():
    estimators = [{}, {"single_level": True}]
    result = study({"family": "binomial"}, grid={"groups": [200, 6, 120]}, estimators=estimators)
    assert studies_tables(result)[0].title == "Power for treated"
    assert [(row["Estimator"], row["Design"]) for row in lead(result)] == [
        (name, f"{groups} groups of 10")
        for name in ("default", "single-level")
        for groups in (200, 6, 120)
    ]
    assert verdicts(result)[0].startswith("With 120 groups of 10, the power for treated")


def test_failed_fits_count_against_the_power_in_the_table_and_in_the_curve():
    ordinal = {"family": "ordinal", "thresholds": [0, 6.5], "coefficients": {"treated": 2}}
    result = study(ordinal, grid={"groups": [16, 20]})
    run = result.cells[0].estimators[0]
    treated = run.parameters[2]
    assert run.n_failed and treated.power_of_all.value < treated.power.value
    assert lead(result)[0]["Power"].startswith(f"{treated.power_of_all.value:.1%}")
    assert [c.power[0] for c in result.curves if c.term == "treated"] == [treated.power_of_all]


def test_a_term_of_interest_must_be_in_the_model():
    assert studies_tables(study(term="(Intercept)"))[0].title == "Power for (Intercept)"
    with pytest.raises(tierfit.InputError, match="no term 'dose'"):
        study(term="dose")


@pytest.mark.parametrize(
    "change",
    [
        {"generator": {"predictors": {"treated": {"kind": "arms"}}}},
        {"generator": {"predictors": {"treated": {"kind": "binary", "level": "school"}}}},
        {"generator": {"coefficients": {"(Intercept)": -0.9, "treated": 0.7}}},
        {"generator": {"variances": {"school": 0.3}}},
        {"generator": {"residual_variance": 2}},
        {"generator": {"family": "poisson"}},
        {"generator": {"size": [10, 5]}},
        {"generator": {"size_cv": 0.5}},
        {"generator": {"effects": "t"}},
        {"generator": {"keep_predictors": True}},
        {"grid": {"variances.school": [0.25, 0.5]}},
        {"estimators": [{"name": "default", "z_tests": True}]},
        {"alpha": 0.01},
        {"seed": 2},
    ],
    ids=str,
)
def test_studies_that_differ_do_not_read_alike(change):
    assert setup(study(replicates=2, **change)) != setup(study(replicates=2))


def test_the_effects_of_categories_are_named_in_the_true_variances():
    arms = {
        "formula": "y ~ arm + (arm | school)",
        "predictors": {"arm": {"kind": "arms", "arms": 3}},
        "coefficients": {"arm[1]": 0.2, "arm[2]": 0.4},
        "variances": {"school": [0.3, 0.2, 0.1]},
    }
    facts = setup(study(arms, replicates=2))
    terms = ("(Intercept)", "arm[1]", "arm[2]")
    assert [facts[f"True var({term} | school)"] for term in terms] == ["0.3", "0.2", "0.1"]


def test_a_trial_has_its_icc_and_rates_unless_a_covariate_would_change_them():
    assert setup(study(replicates=2))["ICC where treated is 0"] == "0.2"
    coefficients = {"(Intercept)": np.log(0.2 / 0.8), "treated": np.log(4)}
    binary = {"family": "binomial", "coefficients": coefficients}
    facts = setup(study(binary | {"variances": {"school": np.pi**2 / 9}}, replicates=2))
    assert facts["ICC where treated is 0, on the logit scale"] == "0.25"
    rates = [facts[f"Rate where treated is {arm}, in a typical group"] for arm in (0, 1)]
    assert rates == ["0.2", "0.5"]
    adjusted = binary | {
        "formula": "y ~ treated + x + (1 | school)",
        "predictors": TRIAL["predictors"] | {"x": {}},
        "coefficients": coefficients | {"x": 1},
    }
    assert not any("where treated" in label for label in setup(study(adjusted, replicates=2)))


def exported(result, name):
    content = EXPORTS[name].write(document_of(result))
    if name == "word":
        tables = docx.Document(io.BytesIO(content)).tables
        return " ".join(cell.text for table in tables for row in table.rows for cell in row.cells)
    if name == "excel":
        sheets = pd.read_excel(io.BytesIO(content), sheet_name=None, header=None, engine="openpyxl")
        return " ".join(sheet.to_csv() for sheet in sheets.values())
    return content.decode()


@pytest.mark.parametrize("name", [name for name, export in EXPORTS.items() if not export.needs])
def test_every_export_says_what_was_simulated_or_assumed(name):
    text = exported(study(replicates=2, alpha=0.025), name)
    for said in ("Nested, with two levels", "between school only", "True treated", "0.025", "4711"):
        assert said in text
    text = exported(tierfit.power(groups=44, size=25, icc=0.125, alpha=0.025, sides=1), name)
    for said in ("Cluster trial", "44", "0.125", "0.025, one-sided"):
        assert said in text


@pytest.fixture(scope="module")
def from_fit():
    random, school = np.random.default_rng(1), np.arange(200) // 10
    table = pd.DataFrame({"school": school, "x": random.normal(size=200), "w": school % 2})
    table["y"] = table.x + random.normal(size=20)[school] + random.normal(size=200)
    table.loc[0, "x"] = np.nan
    fit = tierfit.fit(table, "y ~ x + w + (1 | school)")
    request = {"generator": {"kind": "fitted", "coefficients": {"w": 0.5}}, "replicates": 3}
    return fit, tierfit.study(request | {"grid": {"groups": [10, 40]}}, fit)


def test_a_study_of_a_fit_states_its_model_rows_levels_and_true_values(from_fit):
    fit, result = from_fit
    facts = setup(result)
    assert facts["Model"] == "y ~ x + w + (1 | school)"
    assert facts["Fitted rows"] == "199 (1 left out for missing values)"
    assert (facts["Terms that are constant within school"], facts["True w"]) == ("w", "0.5")
    assert float(facts["True x"]) == pytest.approx(fit.result.fixed[1].estimate, rel=1e-5)
    assert float(facts["True var(Residual)"]) == pytest.approx(fit.result.residual_variance, 1e-5)
    assert studies_tables(result)[0].title == "Power for w"


def test_a_study_stored_without_the_newer_fields_opens_and_warns_of_its_averages(from_fit):
    result = from_fit[1]
    newer = {"source": True, "request": {"term", "target_power"}}
    newer |= {"cells": {"__all__": {"truth"}}, "pooled": {"__all__": {"n"}}}
    stored = StudyResult.model_validate(result.model_dump(exclude=newer))
    assert lead(stored) == lead(result) and setup(stored)["True x"] == setup(result)["True x"]
    assert "averaged over the conditions" in str(stored)
    assert "averaged over the conditions" not in str(result)
