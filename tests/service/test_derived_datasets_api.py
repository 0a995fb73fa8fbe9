import pytest

WIDE = b"id,school,y1,y2,y3\n" + b"".join(
    b"%d,%d,%d,%d,%d\n" % (k, k // 4, k % 7, k % 7 + k % 3, k % 7 + k % 5) for k in range(40)
)
SCHOOLS = b"school,sector\n" + b"".join(b"%d,%c\n" % (k, b"ab"[k % 2]) for k in range(9))


def derive(service, dataset, *steps, **keys):
    return service.api.post(f"/datasets/{dataset['id']}/derived", json={"steps": steps, **keys})


def test_a_derived_data_set_records_its_making_and_outlives_its_source(service):
    wide, schools = service.upload(WIDE, "wide.csv"), service.upload(SCHOOLS)
    answer = derive(
        service,
        wide,
        {"op": "wide_to_long", "measures": {"y": ["y1", "y2", "y3"]}, "occasion": "time"},
        {"op": "join", "table": schools["id"], "on": ["school"]},
        {"op": "edit", "column": "sector", "reference": "b", "label": "Sector"},
    )
    assert answer.status_code == 201, answer.text
    long = answer.json()
    assert (long["name"], long["n_rows"]) == ("wide.csv (prepared)", 120)
    assert long["derivation"]["source_id"] == wide["id"] and wide["derivation"] is None
    assert "unmatched_ids" in [note["code"] for note in long["notes"]]
    assert derive(service, wide, *long["derivation"]["steps"]).json()["sha256"] == long["sha256"]
    assert service.api.get(f"/datasets/{wide['id']}").json() == wide

    service.api.delete(f"/datasets/{wide['id']}")
    result = service.fit(long, {"formula": "y ~ time + sector + (1 | id)"})["result"]
    assert (result["fixed"][2]["term"], result["n_dropped"]) == ("sector[a]", 12)
    assert result["variable_labels"] == {"sector": "Sector"}
    overview = service.api.get(f"/datasets/{long['id']}/overview?preview_rows=1").json()
    assert overview["preview"] == [["0", "0", "1", "0", "a"]]
    assert [each["level"] for each in overview["columns"]] == ["id", "school", None, None, "school"]


@pytest.mark.parametrize(
    ("step", "status", "cause"),
    [
        ({"op": "filter", "condition": "y4 > 1"}, 422, "no column 'y4'"),
        ({"op": "filter"}, 422, "condition"),
        ({"op": "join", "table": "absent", "on": ["school"]}, 404, "no data set"),
    ],
)
def test_a_faulty_step_stores_nothing(local, step, status, cause):
    wide = local.upload(WIDE)
    before = local.api.get("/datasets").json()["total"]
    answer = derive(local, wide, step)
    assert answer.status_code == status and cause in answer.json()["detail"]
    assert local.api.get("/datasets").json()["total"] == before
