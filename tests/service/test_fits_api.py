"""Upload, fit and result, the same on the local runner and on Celery."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import tierfit
from tierfit_backend.datasets.example import MODELS

AS_JSON = {"content-type": "application/json"}
SCORE = {"formula": "score ~ ses + (1 | school)"}


@pytest.fixture(scope="module")
def schools(service, example_file):
    return service.upload(example_file.read_bytes(), "schools.csv")


def refusal(answer, status):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.json()["detail"]


def test_the_service_is_healthy(service):
    health = service.api.get("/health")
    assert health.status_code == 200
    assert health.json()["runner"] == ("celery" if hasattr(service, "broker") else "local")


def test_an_upload_describes_its_columns(service, schools, example_file):
    table = pd.read_csv(example_file)
    assert (schools["name"], schools["n_rows"]) == ("schools.csv", len(table))
    assert [column["name"] for column in schools["columns"]] == list(table)
    assert schools["columns"][0]["n_distinct"] == 40
    assert service.api.get(f"/datasets/{schools['id']}").json() == schools


def test_a_balanced_design_gives_the_anova_estimates(service):
    # Means 2, 6 and 10: MSB = 32 and MSW = 2, so the group variance is (32 - 2) / 2.
    dataset = service.upload(b"g,y\na,1\na,3\nb,5\nb,7\nc,9\nc,11\n")
    fit = service.fit(dataset, {"formula": "y ~ 1 + (1 | g)"})
    assert (fit["status"], fit["progress"], fit["error"]) == ("succeeded", 1, None)
    assert fit["result"]["fixed"][0]["estimate"] == pytest.approx(6)
    assert fit["result"]["random"][0]["covariance"][0][0] == pytest.approx(15, rel=1e-5)
    assert fit["result"]["residual_variance"] == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize("label", MODELS)
def test_each_example_model_gives_what_the_library_gives(service, schools, example_file, label):
    spec = MODELS[label].model_dump(exclude_unset=True)
    result = service.fit(schools, spec)["result"]
    expected = tierfit.fit(example_file, **spec).result.model_dump(mode="json")
    assert result["converged"] and not result["singular"]
    for key in ("fixed", "thresholds", "random", "log_likelihood", "n_groups"):
        assert result[key] == expected[key]


def test_a_fit_can_be_read_later_from_its_location(service, schools):
    queued = service.api.post("/fits", json={"dataset_id": schools["id"], "spec": SCORE})
    fit = service.api.get(service.url + queued.headers["location"], params={"wait": 60}).json()
    assert (fit["status"], fit["spec"]["formula"]) == ("succeeded", SCORE["formula"])
    assert service.api.get(f"/jobs/{fit['id']}").json()["result"] == fit["result"]
    assert service.api.post(f"/jobs/{fit['id']}/cancel").json()["status"] == "succeeded"


def test_fits_at_the_same_time_each_get_their_own_result(service, schools):
    def slope(k):
        fit = service.fit(schools, {"formula": f"I(score * {k}) ~ ses + (1 | school)"})
        return fit["result"]["fixed"][1]["estimate"] / k

    with ThreadPoolExecutor(12) as pool:
        slopes = list(pool.map(slope, range(1, 25)))
    assert slopes == pytest.approx([slopes[0]] * 24, rel=1e-5)


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ({"formula": "score ~ sess + (1 | school)"}, "'ses'"),
        ({"formula": "score ~ ses + (1 | school"}, ")"),
        ({"formula": "score ~ __import__('os').getcwd()"}, "formula"),
        ({"formula": "score ~ `a\x00b`"}, "column"),
        ({"formula": "motivation ~ ses + (1 | school)", "family": "binomial"}, "medium"),
        ({"formula": "motivation ~ ses + (1 | school)", "family": "ordinal"}, "order"),
        ({"formula": "score ~ ses", "family": "poisson"}, "score"),
        ({"formula": "score ~ ses", "link": "logit"}, "identity"),
        ({"formula": "score ~ ses", "family": "normal"}, "gaussian"),
        ({"formula": "score ~ ses", "weights": "w"}, "sampling_weights"),
        (
            {"formula": "score ~ ses + (1 | school)", "method": "ml", "reml": True},
            "contradicts reml",
        ),
        ({"formula": "score ~ sex", "levels": {"sex": ["boy", "girl", "\ud800"]}}, "Unicode"),
        ({}, "formula"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_it_is_queued(service, schools, spec, named):
    before = service.api.get("/fits").json()["total"]
    body = json.dumps({"dataset_id": schools["id"], "spec": spec})
    answer = service.api.post("/fits", content=body, headers=AS_JSON)
    assert named in refusal(answer, 422)
    assert service.api.get("/fits").json()["total"] == before


@pytest.mark.parametrize(
    ("content", "named"),
    [(b"", "empty"), (bytes(range(256)) * 4, "binary"), (b"a,b\n", "no rows")],
    ids=["empty", "binary", "header"],
)
def test_a_file_that_is_no_table_is_refused(service, content, named):
    answer = service.api.post("/datasets", files={"file": ("data.csv", content)})
    assert named in refusal(answer, 422)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "not valid JSON"),
        (b"[1]", "dictionary"),
        (b'{"dataset_id": "x", "spec": {"formula": "y ~ x", "\\ud800": 1}}', "spec"),
    ],
)
def test_a_malformed_body_is_refused(service, body, named):
    answer = service.api.post("/fits", content=body, headers=AS_JSON)
    assert named in refusal(answer, 422)


@pytest.mark.parametrize("missing", ["0123abc", "no-such-id", "a%00b", "Größe"])
def test_what_does_not_exist_is_not_found(service, missing):
    for collection in ("datasets", "fits"):
        assert "There is no" in refusal(service.api.get(f"/{collection}/{missing}"), 404)
        refusal(service.api.delete(f"/{collection}/{missing}"), 404)
    refusal(service.api.post(f"/jobs/{missing}/cancel"), 404)
    refusal(service.api.post("/fits", json={"dataset_id": missing, "spec": SCORE}), 404)


def test_reading_options_apply_and_empty_ones_do_not(service):
    dataset = service.upload(b"g;y\na;1,5\nb;-99\nc;2,5\n", missing="-99", separator="")
    assert (dataset["columns"][1]["n_missing"], dataset["columns"][1]["mean"]) == (1, 2)
    wrong = service.api.post("/datasets", files={"file": b"a\n1\n"}, data={"decimal": "dot"})
    assert "decimal" in refusal(wrong, 422)


def test_a_file_of_several_chunks_comes_back_whole(service):
    rows = "".join(f"{i % 50},{i * 7919 % 100003 / 7!r}\n" for i in range(700_000))
    dataset = service.upload(f"g,y\n{rows}".encode(), "C:\\data\\Größe.csv")
    result = service.fit(dataset, {"formula": "y ~ 1"})["result"]
    assert (dataset["name"], result["n_obs"]) == ("Größe.csv", 700_000)
    assert result["fixed"][0]["estimate"] == pytest.approx(dataset["columns"][1]["mean"], rel=1e-12)


def test_fits_are_listed_in_pages_and_go_with_their_data_set(service, example_file):
    dataset = service.upload(example_file.read_bytes())
    first, second, third = (service.fit(dataset, SCORE)["id"] for _ in range(3))

    def listed(**window):
        page = service.api.get("/fits", params={"dataset_id": dataset["id"], **window}).json()
        return page["total"], [fit["id"] for fit in page["items"]]

    assert listed(limit=2) == (3, [third, second])
    assert listed(limit=2, offset=2) == (3, [first])
    assert "limit" in refusal(service.api.get("/fits", params={"limit": 10_000}), 422)
    assert service.api.delete(f"/fits/{second}").status_code == 204
    assert listed() == (2, [third, first])

    assert service.api.get("/datasets").json()["items"][0]["id"] == dataset["id"]
    assert service.api.delete(f"/datasets/{dataset['id']}").status_code == 204
    refusal(service.api.get(f"/fits/{first}"), 404)
    assert dataset["id"] not in service.api.get("/datasets").text
