"""Rows that are uploaded as JSON, and finding an earlier upload by its hash."""

import hashlib
import json
import uuid

import pandas as pd
import pytest

from tierfit.tables.given import as_upload

DATASETS = "/api/v1/datasets"
AS_JSON = {"content-type": "application/json"}
RECORDS = [
    {"y": 1.5, "dose": "low", "day": "2020-03-01", "id": 2**60 + 1, "seen": True},
    {"y": float("nan"), "dose": "high", "day": None, "id": 2**60 + 2, "seen": False},
    {"dose": "low", "day": "2020-03-02T12:00:00", "id": 5, "late": 2},
]


def post(site, body, **headers):
    return site.post(DATASETS, content=json.dumps(body), headers=AS_JSON | headers)


def created(answer):
    assert answer.status_code == 201, answer.text
    return answer.json()


def test_records_and_columns_give_the_same_table(site):
    declared = {"name": "Trial", "levels": {"dose": ["low", "mid", "high"]}, "dates": "day"}
    names = ["y", "dose", "day", "id", "seen", "late"]
    columns = {name: [record.get(name) for record in RECORDS] for name in names}
    one, other = (created(post(site, declared | {"rows": rows})) for rows in (RECORDS, columns))
    assert (one["name"], one["n_rows"], one["columns"]) == ("Trial", 3, other["columns"])
    assert [(c["name"], c["kind"], c["levels"], c["n_missing"]) for c in one["columns"]] == [
        ("y", "number", ["1.5"], 2),
        ("dose", "text", ["low", "mid", "high"], 0),
        ("day", "date", ["2020-03-01", "2020-03-02T12:00"], 1),
        ("id", "text", ["5", str(2**60 + 1), str(2**60 + 2)], 0),
        ("seen", "text", ["FALSE", "TRUE"], 1),
        ("late", "number", ["2"], 2),
    ]


def test_the_rows_of_a_file_give_its_fit(site, example_file):
    rows = pd.read_csv(example_file).to_dict("records")
    uploads = [
        post(site, {"rows": rows}),
        site.post(DATASETS, files={"file": example_file.read_bytes()}),
    ]
    spec = {"formula": "score ~ ses * sex + (1 | school)"}
    bodies = [{"dataset_id": created(upload)["id"], "spec": spec} for upload in uploads]
    one, other = (site.post("/api/v1/fits?wait=60", json=body).json() for body in bodies)
    assert one["result"]["fixed"] == other["result"]["fixed"]


@pytest.mark.parametrize(
    "body, message",
    [
        ([{"x": 1}], "must be an object"),
        ({}, "rows"),
        ({"rows": [{"x": 1}], "level": {}}, "level"),
        ({"rows": []}, "no rows"),
        ({"rows": {"x": []}, "levels": {"x": "a"}}, "no rows"),
        ({"rows": "x"}, "list of records"),
        ({"rows": [{"x": 1}, [2]]}, "Row 2 is not a record"),
        ({"rows": [{"x": 1}, {"x": [2]}]}, "In row 2, 'x' holds a list"),
        ({"rows": {"x": {"0": 1}}}, "'x' is an object"),
        ({"rows": {"x": [1, 2], "y": [1]}}, "'y' has 1 value, but another has 2"),
        ({"rows": {"x": ["a", "b"]}, "levels": {"x": "a"}}, "'b' in row 2"),
        ({"rows": {"x": ["a"]}, "levels": {"x": ["a", "a"]}}, "each of its values once"),
        ({"rows": {"day": [1]}, "dates": ["dai"]}, "Did you mean 'day'"),
        ({"rows": {"x": ["2020-01-01", None, "soon"]}, "dates": "x"}, "'soon' in row 3"),
        ({"rows": {"x": ["01/02/2020"]}, "dates": "x"}, "'01/02/2020' in row 1"),
        ({"rows": {"x": [18000]}, "dates": "x"}, "'18000' in row 1"),
        ({"rows": {"x": [1]}, "dates": "x", "levels": {"x": 1}}, "in both"),
        ({"rows": [{str(n): 1} for n in range(5001)]}, "5,001 columns"),
        ({"rows": [{str(n % 5000): 1} for n in range(5001)]}, "limit for JSON"),
        ({"rows": [{"x": "\ud800"}]}, "not valid JSON"),
    ],
)
def test_faulty_rows_are_refused_with_their_place(site, body, message):
    answer = post(site, body)
    assert (answer.status_code, message in answer.json()["detail"]) == (422, True), answer.text


def test_a_body_past_the_limit_is_refused(site):
    answer = site.post(DATASETS, content=bytes(3 << 20), headers=AS_JSON)
    assert (answer.status_code, "2 MB for JSON" in answer.text) == (413, True)


def test_a_repeated_request_creates_nothing_and_the_project_is_kept(site):
    project = created(site.post("/api/v1/projects", json={"name": "Rows"}))["id"]
    body, key = {"rows": RECORDS, "project_id": project}, {"idempotency-key": uuid.uuid4().hex}
    first, second = (created(post(site, body, **key)) for _ in range(2))
    assert (first["id"], first["project_id"]) == (second["id"], project)
    assert post(site, body | {"name": "Other"}, **key).status_code == 409


def test_pages_show_and_read_again_what_came_without_a_file(site):
    frame = pd.DataFrame(
        {"y": [1, 2, 77], "g": ["b", "NA", "a"], "two\nlines": [True, False, True]}
    )
    frame["at"] = pd.to_datetime(["2020-01-01", None, "2021-01-01"]).as_unit("ns")
    as_rows = post(site, {"rows": {"y": [1, 2, 77]}, "name": "rows.rds"})
    for upload in (as_rows, site.post(DATASETS, files={"file": as_upload(frame)})):
        page = f"/datasets/{created(upload)['id']}"
        for path in (page, f"{page}/reading", f"{page}/model", f"/api/v1{page}/table"):
            assert site.get(path).status_code == 200
        again = site.post(f"{page}/reading", data={"missing": "77"}, follow_redirects=False)
        column, *_ = site.get(f"/api/v1{again.headers['location']}").json()["columns"]
        assert column["n_missing"] == 1


def test_a_hash_finds_only_plain_uploads_of_those_bytes(service):
    api = service.api
    content = f"x,{uuid.uuid4().hex}\n1,2\n3,4\n".encode()
    project = created(api.post("/projects", json={"name": "Hashes"}))["id"]

    def upload(**fields):
        return created(api.post("/datasets", files={"file": content}, data=fields))["id"]

    def found(sha256, **query):
        items = api.get("/datasets", params={"sha256": sha256, **query}).json()["items"]
        return {item["id"] for item in items}

    personal, in_project, _ = upload(), upload(project_id=project), upload(missing="3")
    steps = {"steps": [{"op": "filter", "condition": "x > 1"}]}
    derived = created(api.post(f"/datasets/{personal}/derived", json=steps))
    sha256 = hashlib.sha256(content).hexdigest()
    assert found(sha256) == {personal, in_project}
    assert found(sha256.upper(), project_id=project) == {in_project}
    assert found(derived["sha256"]) == set()
    api.delete(f"/datasets/{in_project}")
    assert found(sha256) == {personal}
    assert api.get("/datasets", params={"sha256": "abc"}).status_code == 422
