"""A data set's table as a file that can be uploaded again."""

import csv
import io
from urllib.parse import unquote

import numpy as np
import pytest

import lab
import servers
from assessment_tables import HOSTILE, as_csv, assessment
from r_scripts import assert_same_fit, run_in_r
from tierfit.model.formula.syntax import quote
from tierfit.result import FitResult


@pytest.fixture(scope="module")
def prepared(local):
    table = assessment().rename(columns={"size": "@size"})
    table["ESCS"] = np.where(table.index % 50, table["ESCS"] / 7, np.nan)
    table["id"] = [f"{k:03d}" if k % 9 else "" for k in table["school"]]
    source = local.upload(as_csv(table))
    steps = [{"op": "edit", "column": "sex", "order": ["girl", "boy"], "label": "Gender"}]
    answer = local.api.post(f"/datasets/{source['id']}/derived", json={"steps": steps})
    assert answer.status_code == 201, answer.text
    return answer.json()


def download(local, dataset, format):
    return local.api.get(f"/datasets/{dataset['id']}/table", params={"format": format})


@pytest.mark.parametrize(("format", "more"), [("csv", ""), ("parquet", "+ sex + CNT + `@size`")])
def test_the_file_gives_the_same_fit(local, prepared, format, more):
    again = local.upload(download(local, prepared, format).content, f"table.{format}")
    spec = {"formula": f"PV1MATH ~ ESCS + {quote(HOSTILE)} {more} + (1 | id)"}
    first, second = (local.fit(each, spec) for each in (prepared, again))
    assert first["status"] == "succeeded"
    assert first["result"] == second["result"]
    if format == "parquet":
        assert again["columns"] == prepared["columns"]


def test_text_stays_text_in_a_spreadsheet(local, prepared):
    rows = list(csv.DictReader(io.StringIO(download(local, prepared, "csv").content.decode())))
    assert len(rows) == prepared["n_rows"] and "'@size" in rows[0]
    assert {row['\ufeff"CNT"'] for row in rows} == {"AUT", "'=1+1", "<b>Größe</b>"}


def test_exported_code_names_the_downloaded_file(local, prepared):
    fit = local.fit(prepared, {"formula": "PV1MATH ~ ESCS"})
    for export in ("python", "curl"):
        name = download(local, prepared, "parquet").headers["content-disposition"].split('"')[1]
        assert name in local.api.get(f"/jobs/{fit['id']}/exports/{export}").text


@pytest.mark.needs("Rscript")
def test_the_r_script_of_a_prepared_table_runs_beside_its_download(local, prepared, tmp_path):
    fit = local.fit(prepared, {"formula": f"PV1MATH ~ {quote(HOSTILE)} + sex + CNT + (1 | id)"})
    for export in ("r_data", "r"):
        answer = local.api.get(f"/jobs/{fit['id']}/exports/{export}")
        path = tmp_path / answer.headers["content-disposition"].split('"')[1]
        path.write_bytes(answer.content)
    assert_same_fit(*run_in_r([path]), FitResult.model_validate(fit["result"]))


def test_only_editors_and_the_owner_may_download(tmp_path, compiled_core):
    with servers.local_service(tmp_path, login=True, workers=1) as service:
        owner = lab.first_admin(service)
        editor, viewer = (lab.invite(service, owner, name) for name in ("editor", "viewer"))
        project = lab.new_project(owner, editor="editor", viewer="viewer")
        dataset = lab.created(lab.upload(owner, lab.small_table(), project_id=project["id"]))
        page = f"/datasets/{dataset['id']}"
        fit = lab.created(lab.fit(owner, dataset))
        for person, status in ((owner, 200), (editor, 200), (viewer, 403)):
            exports = f"/api/v1/jobs/{fit['id']}/exports"
            assert person.get(f"{exports}/r").status_code == 200
            assert person.get(f"{exports}/r_data").status_code == status
            assert ("r_data" in person.get(f"/fits/{fit['id']}/export").text) == (status == 200)
            assert person.get(f"/api/v1{page}/table").status_code == status
            assert (f"{page}/table" in person.get(page).text) == (status == 200)


@pytest.mark.parametrize(
    ("name", "outcome", "start"),
    [
        ("pisa 2022.csv", "score", "pisa_2022-score"),
        ("Größe; v1.2.csv", '../a"; b=c', "Größe_v1_2-a_b_c"),
        ("学" * 100 + ".csv", "%", "学" * 20),
    ],
)
def test_downloads_are_named_from_the_data_and_the_outcome(local, name, outcome, start):
    dataset = local.upload(as_csv(assessment().rename(columns={"PV1MATH": outcome})), name)
    fit = local.fit(dataset, {"formula": f"{quote(outcome)} ~ ESCS + (1 | school)"})["id"]
    analysis = local.api.post(f"/fits/{fit}/analyses/groups?wait=60", json={}).json()["id"]
    for address, end in (
        (f"{fit}/exports/word", "fit.docx"),
        (f"{fit}/plots/coefficients", "coefficients.svg"),
        (f"{analysis}/exports/groups", "groups.csv"),
    ):
        header = local.api.get(f"/jobs/{address}").headers["content-disposition"]
        plain, _, whole = header.partition("; filename*=UTF-8''")
        assert header.isascii() and plain.count('"') == 2 and plain.count(";") == 1
        assert (unquote(whole) or plain.split('"')[1]) == f"{start}-{end}"


def test_a_prepared_table_is_named_from_its_source(local, prepared):
    header = download(local, prepared, "csv").headers["content-disposition"]
    assert header == f'attachment; filename="data_prepared-{prepared["id"][:6]}.csv"'
