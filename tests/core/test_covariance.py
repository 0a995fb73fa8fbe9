"""The covariance matrix in a fit's result."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest

import programs
import tierfit
from analysed_models import SPECS, pupils_csv
from imputed_tables import MATH, assessment
from tierfit.result import FitResult

PUPILS = pd.read_csv(io.BytesIO(pupils_csv()))
PUPILS["weight"] = 1.0 + np.arange(len(PUPILS)) % 3
LINEAR = "score ~ ses * sex + (1 | school)"
MODELS = {
    **SPECS,
    "kenward_roger": {"formula": LINEAR, "errors": "kenward_roger"},
    "cr2": {"formula": LINEAR, "errors": "cr2"},
    "weights": {"formula": LINEAR, "sampling_weights": {"observation": "weight"}},
    "variance formula": {"formula": LINEAR, "variance": "~ sex"},
    "dispersion formula": {"formula": LINEAR, "family": "gamma", "dispersion": "~ sex"},
    "aliased": {"formula": "score ~ ses + I(2 * ses) + sex + (1 | school)"},
}


def assert_matches_errors(result):
    rows = [*result.thresholds, *result.fixed]
    frame = result.to_frame("covariance")
    assert list(frame.index) == list(frame.columns) == [row.term for row in rows]
    errors = np.array([row.se for row in rows], dtype=float)
    np.testing.assert_allclose(np.diag(frame), errors**2, rtol=1e-12)
    np.testing.assert_array_equal(frame, frame.T)
    pd.testing.assert_frame_equal(result.covariance.to_frame(), frame)


@pytest.mark.parametrize("model", MODELS)
def test_the_diagonal_holds_the_squared_errors(model):
    assert_matches_errors(tierfit.fit(PUPILS, **MODELS[model]).result)


def test_a_coefficient_without_an_error_has_only_nulls():
    table = PUPILS.assign(rare=(PUPILS.passed == "yes") & (PUPILS.index % 9 == 0))
    result = tierfit.fit(table, "passed ~ ses + rare + (1 | school)", family="binomial").result
    assert [row.se is None for row in result.fixed] == [False, False, True]
    assert_matches_errors(result)
    nulls = [[cell is None for cell in row] for row in result.covariance.matrix]
    assert nulls == [[False, False, True], [False, False, True], [True, True, True]]


def test_a_pooled_fit_has_rubins_total_covariance():
    table = assessment()
    pooled = tierfit.fit(table, "math ~ ses + (1 | school)", plausible_values={"math": MATH}).result
    singles = [tierfit.fit(table, f"{name} ~ ses + (1 | school)").result for name in MATH]
    within = np.mean([single.covariance.matrix for single in singles], axis=0)
    between = np.cov([single.to_frame().estimate for single in singles], rowvar=False)
    total = within + (1 + 1 / len(MATH)) * between
    np.testing.assert_allclose(pooled.covariance.matrix, total, rtol=1e-4)
    assert_matches_errors(pooled)


@pytest.mark.needs("Rscript")
def test_it_is_lme4s_vcov():
    formula = "score ~ ses * sex + (1 + ses | school)"
    script = (
        f"pupils <- read.csv(file('stdin')); fit <- lme4::lmer({formula}, pupils);"
        "write.csv(as.matrix(vcov(fit)), row.names = FALSE)"
    )
    command = [programs.find("Rscript"), "-e", script]
    printed = subprocess.run(command, input=pupils_csv(), capture_output=True, check=True).stdout
    ours = tierfit.fit(PUPILS, formula, method="reml").result.covariance.matrix
    np.testing.assert_allclose(ours, pd.read_csv(io.BytesIO(printed)), rtol=2e-3)


def test_a_result_stored_without_it_opens_and_says_why_it_has_no_such_table():
    stored = tierfit.fit(PUPILS, LINEAR).result.model_dump(exclude={"covariance"})
    result = FitResult.model_validate(stored)
    assert result.covariance is None
    assert "covariance" not in result.frame_names
    with pytest.raises(tierfit.InputError, match="Fit the model again"):
        result.to_frame("covariance")


def test_the_fits_within_a_batch_or_a_comparison_have_none():
    fits = [tierfit.fit(PUPILS, formula) for formula in ("score ~ ses + (1 | school)", LINEAR)]
    batch = tierfit.fit_each(PUPILS, "score ~ ses + (1 | school)", by="sex").result
    inner = [*tierfit.compare(fits).models, *batch.fits]
    assert [fit.result.covariance for fit in inner] == [None] * 4
