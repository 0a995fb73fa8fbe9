"""A batch says of each model which rows and groups it left out."""

import numpy as np
import pandas as pd
import pytest
from exported_text import FORMATS, read_back

import tierfit
from tierfit.report.batches import batch_tables
from tierfit.report.exports.document import document_of
from tierfit.schemas.batches import BatchResult, LeftOut

FORMULA = "y ~ x + (1 | school)"


def table():
    """Country A loses a whole school and 3 more rows, and 4 rows have no country."""
    generator = np.random.default_rng(3)
    school = np.arange(18).repeat(10)
    rows = pd.DataFrame({"school": school, "country": np.array(list("ABC"))[school // 6]})
    rows["x"], noise = generator.normal(size=(2, 180))
    rows["y"] = rows.x + generator.normal(size=18)[school] + noise
    rows.loc[:12, "x"] = np.nan
    rows.loc[176:, "country"] = None
    return rows


def cells(result, name):
    models = batch_tables(result)[1]
    return [row[models.header.index(name)] for row in models.rows]


def test_rows_and_groups_are_counted_whatever_the_cause():
    rows = table().assign(w=1.0)
    rows.loc[60:69, "w"] = 0.0
    rows.loc[70:71, "w"] = np.nan
    result = tierfit.fit_each(
        rows, FORMULA, by="country", sampling_weights={"observation": "w"}
    ).result
    assert [fit.left_out for fit in result.fits] == [
        LeftOut(rows=13, groups={"school": 1}),
        LeftOut(rows=12, groups={"school": 1}),
        LeftOut(rows=0, groups={"school": 0}),
    ]
    assert result.n_without_subgroup == 4
    assert cells(result, "Rows") == ["47", "48", "56"]
    assert cells(result, "Rows left out") == ["13", "12", "0"]
    assert cells(result, "Groups (school)") == ["5", "5", "6"]
    assert cells(result, "Groups left out (school)") == ["1", "1", "0"]


@pytest.mark.parametrize("kind", ["plausible_values", "imputation"])
def test_a_pooled_model_counts_each_row_once(kind):
    rows = table()
    if kind == "imputation":
        rows = pd.concat([rows.assign(m=m, y=rows.y * m) for m in (1, 2)], ignore_index=True)
        options = {"imputation": "m"}
    else:
        rows = rows.assign(y1=rows.y, y2=rows.y + rows.school / 9).drop(columns="y")
        options = {"plausible_values": {"y": ["y1", "y2"]}}
    result = tierfit.fit_each(rows, FORMULA, by="country", **options).result
    assert result.fits[0].left_out == LeftOut(rows=13, groups={"school": 1})


@pytest.mark.parametrize("name", FORMATS)
def test_every_export_states_them(name):
    text = read_back(name, document_of(tierfit.fit_each(table(), FORMULA, by="country").result))
    for passage in ("Rows left out", "13 for A", "Groups left out whole", "is missing: 4."):
        assert passage in text


def test_a_result_of_an_earlier_release_shows_the_rows_that_it_recorded():
    stored = tierfit.fit_each(table(), FORMULA, by="country").result.model_dump(
        exclude={"n_without_subgroup": True, "fits": {"__all__": {"left_out"}}}
    )
    assert cells(BatchResult.model_validate(stored), "Rows left out") == ["13", "0", "0"]
