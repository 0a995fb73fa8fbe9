"""A refit's further analyses keep to the errors and df of the stored summary."""

import numpy as np
import pytest
from dense_models import figures, schools

import tierfit
from imputed_tables import assessment, stacked
from tierfit.errors import InputError
from tierfit.fitting import fit_spec
from tierfit.inference.pooling.rules import barnard_rubin_df, complete_df_from
from tierfit.inference.stored_summary import as_stored
from tierfit.model.spec import Spec
from tierfit.model.stored_estimator import has_same_estimator, with_stored_estimator

MODELS = {
    "linear": (schools, "y ~ x + w + b + (x | school)", {}),
    "binary": (schools, "passed ~ x + w + b + (1 | school)", {"family": "binomial"}),
    "ordinal": (schools, "grade ~ x + w + b + (1 | school)", {"family": "ordinal"}),
    "single level": (schools, "passed ~ x + w + b", {"family": "binomial"}),
    "imputed": (
        lambda: stacked(assessment(schools=12)),
        "math ~ ses + mean(ses, school) + track + (ses | school)",
        {"imputation": "imp"},
    ),
}
EVERY_MODEL = pytest.mark.parametrize("model", MODELS)


def fit_of(model, **more):
    table, formula, keys = MODELS[model]
    return tierfit.fit(table(), formula, **keys, **more)


def assert_contrasts_match(fit, stored):
    rows, keys = [*stored.thresholds, *stored.fixed], ("se", "df")
    found = fit.contrasts(contrasts=[{"weights": {row.term: 1}} for row in rows]).contrasts
    assert figures(found, *keys) == pytest.approx(figures(rows, *keys), rel=1e-6, nan_ok=True)


@EVERY_MODEL
def test_a_summary_by_todays_rules_changes_nothing(model):
    fit = fit_of(model)
    recalled = as_stored(fit_of(model), fit.result)
    assert recalled.type3_tests() == fit.type3_tests()
    assert recalled.marginal_means() == fit.marginal_means()


@pytest.mark.parametrize("model", ["linear", "binary", "ordinal", "imputed"])
def test_a_summary_under_an_earlier_default_gives_the_analyses_of_its_time(model):
    today = fit_of(model)
    earlier = fit_of(model, method="reml" if today.result.family == "gaussian" else "ml")
    assert figures(today.result.fixed, "se") != pytest.approx(figures(earlier.result.fixed, "se"))
    stored = earlier.result.model_copy(update={"errors": None, "df": None})
    assert not has_same_estimator(today.result, stored)
    table, formula, keys = MODELS[model]
    spec = with_stored_estimator(Spec(formula=formula, **keys), stored)
    recalled, keys = as_stored(fit_spec(table(), spec), stored), ("estimate", "se", "df")
    found, expected = (figures(fit.marginal_means().means, *keys) for fit in (recalled, earlier))
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("model", ["linear", "binary", "ordinal", "single level"])
def test_any_stored_errors_and_df_are_kept(model):
    fit = fit_of(model)
    rows = [
        row.model_copy(update={"se": row.se * (1 + k / 10), "df": 4.5 + k})
        for k, row in enumerate(fit.result.fixed)
    ]
    stored = fit.result.model_copy(update={"fixed": rows})
    recalled = as_stored(fit, stored)
    assert_contrasts_match(recalled, stored)
    (difference,) = recalled.marginal_means(scale="link").contrasts
    assert (difference.se, difference.df) == pytest.approx((rows[-1].se, rows[-1].df))
    assert recalled.type3_tests().tests[-1].df_den == rows[-1].df


def test_any_pooled_errors_and_df_are_kept():
    fit = fit_of("imputed")
    rows, shares = [], []
    for k, (row, share) in enumerate(
        zip(fit.result.fixed, fit.result.pooling.coefficients, strict=True)
    ):
        added = share.within * k / 10
        rows.append(row.model_copy(update={"se": np.sqrt(row.se**2 + added), "df": row.df * 0.8}))
        shares.append(share.model_copy(update={"within": share.within + added}))
    pooling = fit.result.pooling.model_copy(update={"coefficients": shares})
    stored = fit.result.model_copy(update={"fixed": rows, "pooling": pooling})
    assert_contrasts_match(as_stored(fit, stored), stored)


def test_complete_data_df_are_recovered_from_pooled_ones():
    complete, shares = np.array([1.0, 7.0, 1500.0, np.inf, np.inf]), np.array([0.9, 0, 0.2, 0.3, 0])
    with np.errstate(divide="ignore"):
        pooled = barnard_rubin_df(shares, 4, complete)
    assert complete_df_from(pooled, shares, 4) == pytest.approx(complete)


@pytest.mark.parametrize(
    "formula", ["y ~ x + w + (x | school)", "count ~ x + w + b + (x | school)"]
)
def test_a_summary_of_other_coefficients_is_refused(formula):
    with pytest.raises(InputError, match="Fit the model again"):
        as_stored(fit_of("linear"), tierfit.fit(schools(), formula).result)
