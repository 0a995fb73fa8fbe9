"""One model over many subgroups or outcomes."""

import csv
import re

import numpy as np
import pytest

import tierfit
from imputed_tables import MATH, READ, assessment, stacked
from tierfit import InputError
from tierfit.report.plots.registry import plots_of

TABLE = assessment(countries=4, schools=12, size=8).sample(frac=1, random_state=1)
TABLE = TABLE.reset_index(drop=True)
COUNTRIES = ["C00", "C01", "C02", "C03"]
FORMULA = "pv1math ~ ses + track + (1 | school)"
ANY = "y ~ ses + (1 | school)"


def in_batch(fit):
    """The fit's result as a batch holds it."""
    return fit.result.model_copy(update={"covariance": None})


def test_each_fit_is_that_of_its_own_rows_and_outcome():
    sets, told = {"math": MATH, "read": READ}, []
    batch = tierfit.fit_each(
        TABLE,
        ANY,
        by="country",
        outcomes=["read", "w", "math"],
        plausible_values=sets,
        method="ml",
        progress=lambda *counts: told.append(counts),
    )
    names = [(outcome, country) for outcome in ("read", "w", "math") for country in COUNTRIES]
    assert [(fit.outcome, fit.subgroup) for fit in batch.result.fits] == names
    for fit in batch.result.fits:
        own = {name: columns for name, columns in sets.items() if name == fit.outcome}
        rows, formula = TABLE[TABLE.country == fit.subgroup], fit.outcome + ANY[1:]
        assert fit.result == in_batch(tierfit.fit(rows, formula, plausible_values=own, method="ml"))
    assert told[-1] == (12, 12)


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ({"sampling_weights": {"observation": "w"}}, "weighted"),
        ({"variance": "~ track", "ar1": "wave"}, "(?s)log variance: track.*Autocorrelation"),
    ],
)
def test_weights_and_residual_structures_hold_in_each_subgroup(keys, shown):
    keys = keys | {"plausible_values": {"y": MATH}}
    batch = tierfit.fit_each(TABLE, ANY, by="country", **keys)
    alone = tierfit.fit(TABLE[TABLE.country == "C02"], ANY, **keys)
    assert batch.result.fits[2].result == in_batch(alone)
    assert re.search(shown, str(batch))


def test_stacked_imputations_are_pooled_within_each_subgroup():
    long = stacked(TABLE)
    fits = tierfit.fit_each(long, "math ~ read", by="country", imputation="imp").result.fits
    alone = tierfit.fit(long[long.country == "C02"], "math ~ read", imputation="imp")
    assert fits[2].result == in_batch(alone)


def test_a_subgroup_that_fails_has_its_reason_and_the_rest_are_fitted():
    table = TABLE.copy()
    row = table.index[table.country == "C01"][40]
    table.loc[row, "ses"] = np.inf
    table.loc[(table.country == "C00") & (table.track == "a"), "track"] = "b"
    table.loc[(table.country == "C02") & (table.track == "c"), "track"] = "b"
    table.loc[table.index[table.country == "C03"][:3], "country"] = None
    batch = tierfit.fit_each(table, FORMULA, by="country")
    lacking, infinite, fewer, whole = batch.result.fits
    assert "'a', the reference category of 'track'" in lacking.error and lacking.result is None
    assert f"'ses' is infinite in row {row + 1}." in infinite.error
    assert (len(fewer.result.fixed), len(whole.result.fixed), whole.result.n_obs) == (3, 4, 93)
    assert [note.code for note in batch.result.notes[:2]] == ["no_subgroup", "not_fitted"]
    assert re.search(r"^C01 .*is infinite", str(batch), re.M)


def test_the_reference_of_a_variance_predictor_is_the_same_in_every_subgroup():
    table = TABLE[(TABLE.country != "C01") | (TABLE.track != "a")]
    fits = tierfit.fit_each(table, "pv1math ~ ses", by="country", variance="~ track").result.fits
    assert [fit.subgroup for fit in fits if fit.result is None] == ["C01"]
    assert "'a', the reference category of 'track'" in fits[1].error


def test_the_event_is_the_same_in_every_subgroup():
    table = TABLE[TABLE.track != np.where(TABLE.country == "C00", "b", "c")]
    fits = tierfit.fit_each(table, "track ~ ses", by="country", family="binomial").result.fits
    assert [fit.result and fit.result.event for fit in fits] == [None, "b", "b", "b"]
    assert "would be 'c' here but is 'b' in other subgroups" in fits[0].error


def test_levels_order_the_subgroups_and_apply_to_every_outcome():
    table = TABLE.assign(**{name: np.where(TABLE[name] > 0, "yes", "no") for name in MATH})
    table = table.rename(columns={MATH[1]: "odd ~ `name`"})
    levels = {"y": ["yes", "no"], "country": COUNTRIES[::-1]}
    outcomes = [MATH[0], "odd ~ `name`"]
    batch = tierfit.fit_each(
        table, "y ~ ses", by="country", outcomes=outcomes, family="binomial", levels=levels
    )
    assert [fit.subgroup for fit in batch.result.fits] == COUNTRIES[::-1] * 2
    assert {fit.result.event for fit in batch.result.fits} == {"no"}


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        (FORMULA, {}, "Name the column of subgroups"),
        (FORMULA, {"by": "contry"}, "Did you mean 'country'"),
        (FORMULA, {"by": "school"}, "cannot use it as well"),
        (FORMULA, {"by": "country", "reml": True, "method": "ml"}, "contradicts reml"),
        (FORMULA, {"by": "country", "famly": "binomial"}, "'famly' is not a known key"),
        (FORMULA, {"by": "country", "family": "poisson"}, "None of the models .* in 'C00'"),
        (FORMULA, {"by": "country", "plausible_values": {"read": READ}}, "No model uses"),
        (ANY, {"by": "w", "outcomes": MATH}, "limit of 1,000 fits"),
        (ANY, {"outcomes": ["pv1math", "pv9math"]}, "no column 'pv9math'"),
        (ANY, {"outcomes": ["w", "w"]}, "each outcome once"),
        (ANY, {"outcomes": {"w": 1}}, "outcomes"),
        (ANY, {"outcomes": ["ses"]}, "the outcome 'ses' is a predictor"),
        ("log(w) ~ ses", {"outcomes": MATH}, "must be a plain name"),
    ],
)
def test_a_batch_that_cannot_work_is_refused(formula, keys, message):
    with pytest.raises(InputError, match=message):
        tierfit.fit_each(TABLE, formula, **keys)


def test_the_tables_are_exported(tmp_path):
    batch = tierfit.fit_each(TABLE, FORMULA, by="country")
    for suffix in ("docx", "xlsx", "tex", "md", "csv"):
        batch.export(tmp_path / f"all.{suffix}")
    with open(tmp_path / "all.csv", encoding="utf-8-sig") as file:
        (row,) = (row for row in csv.reader(file) if row[:2] == ["C02", "ses"])
    expected = batch.result.fits[2].result.fixed[1].estimate
    assert float(row[2]) == pytest.approx(expected, rel=1e-3)
    with pytest.raises(InputError, match="no export 'r'"):
        batch.export(tmp_path / "all.R")


def test_the_forest_plot_has_every_subgroup_and_term():
    table = assessment(countries=80, schools=3, size=8)
    batch = tierfit.fit_each(table, "pv1math ~ ses + track + w", by="country")
    first, second = (plot.render().decode() for plot in plots_of(batch.result))
    assert all(f">{name}<" in first for name in (*table.country.unique(), "ses", "track[c]"))
    assert ">w<" in second
    assert float(re.search(r'height="([\d.]+)pt"', first)[1]) > 80 * 12
