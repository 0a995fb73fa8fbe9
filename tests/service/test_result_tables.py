"""A result's tidy tables over REST."""

import io

import numpy as np
import pandas as pd
import pytest

from analysed_models import pupils_csv
from tierfit.frames import file_frame_of
from tierfit.frames.columns import cells_in
from tierfit.report.exports.csv_files import frame_csv
from tierfit.result import FitResult
from tierfit_worker.store.results import MAX_INLINE_TERMS

PUPILS = pd.read_csv(io.BytesIO(pupils_csv()))
FORMULA_LIKE = "=1+1"


@pytest.fixture(scope="module")
def fit(local):
    table = PUPILS.assign(school=PUPILS.school.replace("S01", FORMULA_LIKE))
    dataset = local.upload(table.to_csv(index=False).encode())
    return local.fit(dataset, {"formula": "score ~ ses + sex + (1 | school)"})


def analyse(local, fit, name):
    return local.queue(f"/fits/{fit['id']}/analyses/{name}", {}, wait=60)


def download(service, job, name, format="csv"):
    answer = service.api.get(f"/jobs/{job['id']}/tables/{name}", params={"format": format})
    assert answer.status_code == 200, answer.text
    return answer


def test_each_listed_table_is_the_librarys_in_every_format(local, fit):
    result = FitResult.model_validate(fit["result"])
    listed = local.api.get(f"/jobs/{fit['id']}/tables").json()
    assert [table["name"] for table in listed] == result.frame_names
    assert all(table["description"] for table in listed)
    for name in result.frame_names:
        expected = file_frame_of(result, name)
        parquet = pd.read_parquet(io.BytesIO(download(local, fit, name, "parquet").content))
        pd.testing.assert_frame_equal(parquet, expected)
        content = io.BytesIO(download(local, fit, name).content)
        text = pd.read_csv(content, dtype=expected.dtypes.to_dict(), engine="pyarrow")
        pd.testing.assert_frame_equal(text, expected, check_exact=True)
        columns = download(local, fit, name, "json").json()["columns"]
        assert {column["name"]: column["values"] for column in columns} == {
            header: cells_in(values) for header, values in expected.items()
        }


def test_json_states_the_type_even_of_a_column_of_nulls(local, fit):
    table = download(local, fit, "summary", "json").json()
    types = {column["name"]: (column["type"], *column["values"]) for column in table["columns"]}
    assert table["name"] == "summary"
    assert types["n_obs"] == ("integer", fit["result"]["n_obs"])
    assert types["converged"] == ("boolean", True)
    assert types["event"] == ("text", None)
    assert types["dispersion"] == ("number", None)
    assert types["quadrature_points"] == ("integer", None)


def test_only_csv_guards_text_against_spreadsheets(local, fit):
    groups = analyse(local, fit, "groups")
    assert f'"\'{FORMULA_LIKE}"' in download(local, groups, "groups").text
    parquet = pd.read_parquet(io.BytesIO(download(local, groups, "groups", "parquet").content))
    assert FORMULA_LIKE in set(parquet.group)
    assert FORMULA_LIKE in download(local, groups, "groups", "json").json()["columns"][1]["values"]


def test_a_long_table_keeps_every_row_in_csv():
    frame = pd.DataFrame({"row": range(25_001), "group": FORMULA_LIKE})
    written = pd.read_csv(io.BytesIO(frame_csv(frame).encode()))
    pd.testing.assert_frame_equal(written, frame.assign(group=f"'{FORMULA_LIKE}"))


def test_predictions_are_numbered_from_one_and_offered_on_the_pages(local, site, fit):
    job = analyse(local, fit, "predictions")
    answer = download(local, job, "predictions", "parquet")
    assert 'filename="data-score-predictions.parquet"' in answer.headers["content-disposition"]
    frame = pd.read_parquet(io.BytesIO(answer.content))
    assert list(frame.row) == list(PUPILS.index + 1)
    assert list(frame.estimate.isna()) == list(PUPILS.ses.isna())
    for page in ("export", "analyses/predictions"):
        shown = site.get(f"/fits/{fit['id']}/{page}", follow_redirects=True).text
        assert f"/api/v1/jobs/{job['id']}/tables/predictions?format=parquet" in shown


def test_what_cannot_be_given_is_refused_with_the_reason(local, fit):
    tables = f"/jobs/{fit['id']}/tables"
    unknown = local.api.get(f"{tables}/nothing")
    assert unknown.status_code == 422 and "It has: coefficients," in unknown.json()["detail"]
    assert local.api.get(f"{tables}/coefficients?format=xlsx").status_code == 422
    assert local.api.get("/jobs/none/tables").status_code == 404
    failed = local.queue(f"/fits/{fit['id']}/analyses/hedges_g", {"terms": ["none"]}, wait=60)
    assert failed["status"] == "failed"
    assert local.api.get(f"/jobs/{failed['id']}/tables").status_code == 409


def test_a_large_covariance_comes_with_its_fit_but_not_in_a_list(service):
    table = PUPILS.assign(item=np.arange(len(PUPILS)) % (MAX_INLINE_TERMS + 1))
    dataset = service.upload(table.to_csv(index=False).encode())
    small = service.fit(dataset, {"formula": "score ~ ses + (1 | school)"})
    large = service.fit(dataset, {"formula": "score ~ factor(item) + (1 | school)"})
    result = large["result"]
    errors = np.array([row["se"] for row in result["fixed"]])
    np.testing.assert_allclose(np.diag(result["covariance"]["matrix"]), errors**2)
    assert service.job(large)["result"] == result
    assert service.api.post(f"/jobs/{large['id']}/cancel").json() == service.job(large)
    terms, first, *_ = download(service, large, "covariance", "json").json()["columns"]
    assert terms["values"] == result["covariance"]["terms"]
    assert first["values"] == result["covariance"]["matrix"][0]
    listed = service.api.get("/fits", params={"dataset_id": dataset["id"]}).json()["items"]
    assert [item["result"] for item in listed] == [result | {"covariance": None}, small["result"]]
    assert service.api.delete(f"/fits/{large['id']}").status_code == 204
