"""Analyses and comparisons through REST, held against the library's own answers."""

import pytest

import tierfit
from analysed_models import SPECS, assert_same, outcome_of, pupils_csv
from servers import ENDLESS_FIT, local_service
from tierfit.analyses import ANALYSES


def analyse(service, fit, name, **options):
    answer = post(service, fit, name, **options)
    assert answer.status_code == 202, answer.text
    assert answer.headers["location"] == f"/api/v1/analyses/{answer.json()['id']}"
    return answer.json()


def post(service, fit, name, **options):
    path = f"/fits/{fit['id']}/analyses/{name}"
    return service.api.post(path, params={"wait": 240}, json=options or None)


def compare(service, *fits):
    body = {"fit_ids": [fit["id"] for fit in fits]}
    return service.api.post("/comparisons", params={"wait": 240}, json=body)


def assert_refused(answer, named, status=422):
    assert answer.status_code == status, answer.text
    assert named in answer.json()["detail"]


@pytest.fixture(scope="module")
def pupils_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("pupils") / "pupils.csv"
    path.write_bytes(pupils_csv())
    return path


@pytest.fixture(scope="module")
def pupils(local):
    return local.upload(pupils_csv())


@pytest.mark.parametrize("model", SPECS)
def test_every_analysis_gives_the_librarys_result_or_a_reason(local, pupils, pupils_file, model):
    job, fit = local.fit(pupils, SPECS[model]), tierfit.fit(pupils_file, **SPECS[model])
    for name in ANALYSES:
        answer, expected = post(local, job, name), outcome_of(fit, name)
        if answer.status_code == 422:
            assert isinstance(expected, str), name
            assert_refused(answer, name)
        elif isinstance(expected, str):
            assert (answer.json()["status"], answer.json()["error"]) == ("failed", expected)
        else:
            assert answer.json()["status"] == "succeeded", answer.text
            assert_same(answer.json()["result"], expected, name)


def test_an_analysis_is_read_listed_and_deleted(service):
    dataset = service.upload(pupils_csv())
    fit, other = (service.fit(dataset, SPECS["gaussian"]) for _ in range(2))
    job = analyse(service, fit, "profile_intervals", level=0.9, parameters=["ses"])
    assert (job["kind"], job["fit_id"]) == ("profile_intervals", fit["id"])
    assert job["options"] == {"level": 0.9, "parameters": ["ses"]}
    assert (job["result"]["level"], len(job["result"]["intervals"])) == (0.9, 1)
    assert service.api.get(f"/analyses/{job['id']}").json() == job
    later = analyse(service, fit, "collinearity")
    analyse(service, other, "collinearity")

    def listed(**query):
        return service.api.get("/analyses", params={"fit_id": fit["id"], **query}).json()["items"]

    assert [each["id"] for each in listed()] == [later["id"], job["id"]]
    assert listed(kind="profile_intervals") == [{k: v for k, v in job.items() if k != "result"}]
    assert service.api.delete(f"/analyses/{fit['id']}").status_code == 404
    assert service.api.delete(f"/analyses/{job['id']}").status_code == 204
    assert [each["id"] for each in listed()] == [later["id"]]


def test_a_restarted_worker_refits_to_the_same_result(tmp_path, compiled_core):
    with local_service(tmp_path, workers=1) as service:
        fit = service.fit(service.upload(pupils_csv()), SPECS["binomial"])
        remembered = analyse(service, fit, "groups")["result"]
    with local_service(tmp_path, workers=1) as service:
        assert remembered and analyse(service, fit, "groups")["result"] == remembered


def test_another_data_sets_rows_are_predicted(local, pupils, pupils_file, tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("school,sex,ses\nS01,girl,0.5\nnew,boy,-1\nS02,boy,\n")
    fit, new = local.fit(pupils, SPECS["poisson"]), local.upload(path.read_bytes())
    job = analyse(local, fit, "predictions", dataset_id=new["id"], scale="link")
    expected = tierfit.fit(pupils_file, **SPECS["poisson"]).predict(path, scale="link")
    assert_same(job["result"], expected.model_dump(mode="json"))
    assert job["new_dataset_id"] == new["id"]
    assert [x is None for x in job["result"]["predicted"][0]["estimate"]] == [False, False, True]

    lacking = local.upload(b"school,sex\nS01,girl\nS02,boy\n")
    assert_refused(post(local, fit, "predictions", dataset_id=lacking["id"]), "'ses'")
    assert_refused(post(local, fit, "predictions", dataset_id="none"), "data set", 404)
    assert_refused(post(local, fit, "predictions", dataset_id=new["id"], rows={}), "once")


def test_a_bad_request_is_refused_at_once(local, pupils, example_file):
    fit = local.fit(pupils, SPECS["binomial"])
    assert_refused(post(local, fit, "groups", grop="school"), "'grop'")
    assert_refused(post(local, fit, "groups", group="class"), "It has: 'school'")
    assert_refused(post(local, fit, "random_term_tests", groups=["class"]), "It has: 'school'")
    assert_refused(post(local, fit, "profile_intervals", level=2), "level")
    assert_refused(post(local, fit, "type3_tests", errors="kenward_roger"), "binomial")
    assert_refused(post(local, {"id": "none"}, "groups"), "no fit", 404)
    path, headers = (
        f"/fits/{fit['id']}/analyses/cluster_robust",
        {"content-type": "application/json"},
    )
    assert (
        local.api.post(path, content=rb'{"cluster": "\ud800"}', headers=headers).status_code == 422
    )
    assert local.api.get("/analyses", params={"fit_id": fit["id"]}).json()["total"] == 0
    assert_refused(local.api.get("/analyses", params={"kind": "grups"}), "groups")

    cancelled = local.fit(local.upload(example_file.read_bytes()), ENDLESS_FIT, wait=0)
    local.api.post(f"/jobs/{cancelled['id']}/cancel")
    assert_refused(post(local, cancelled, "groups"), "cancelled")


@pytest.mark.parametrize(
    ("random", "options", "named"),
    [
        ("(1 + ses + I(ses^2) | class) + (1 | rater)", {"quadrature_points": 99}, "too much work"),
        ("(1 + ses | school) + (1 + ses | class)", {"quadrature_points": 99}, "too much work"),
    ],
)
def test_impossible_quadrature_is_refused_at_once(
    local, pupils, pupils_file, random, options, named
):
    spec = {"formula": f"passed ~ ses + {random}", "family": "binomial", **options}
    with pytest.raises(tierfit.InputError, match=named) as refusal:
        tierfit.fit(pupils_file, **spec)
    answer = local.api.post("/fits", json={"dataset_id": pupils["id"], "spec": spec})
    assert_refused(answer, str(refusal.value))


def test_fits_are_compared(local, pupils, pupils_file):
    specs = [{"formula": "score ~ sex + (1 | school)"}, SPECS["gaussian"]]
    fits = [local.fit(pupils, spec) for spec in specs]
    answer = compare(local, *fits)
    job = answer.json()
    assert (answer.status_code, job["fit_ids"]) == (202, [fit["id"] for fit in fits])
    expected = tierfit.compare([tierfit.fit(pupils_file, **spec) for spec in specs])
    assert_same(job["result"], expected.model_dump(mode="json"))
    assert {note.code for note in expected.notes} >= {"refitted_rows", "refitted_method"}
    assert local.api.get(f"/comparisons/{job['id']}").json() == job
    assert local.api.get("/comparisons").json()["items"][0]["id"] == job["id"]
    assert local.api.delete(f"/comparisons/{job['id']}").status_code == 204

    assert_refused(compare(local, fits[0]), "fit_ids")
    assert_refused(compare(local, fits[0], {"id": "none"}), "no fit", 404)
    assert_refused(compare(local, fits[0], local.fit(pupils, SPECS["poisson"])), "gaussian")
    other = local.fit(pupils, {"formula": "absences ~ ses"})
    assert "outcomes" in compare(local, fits[0], other).json()["error"]


def test_deleting_removes_what_depends_on_it_and_no_more(service):
    first, second = (service.upload(pupils_csv()) for _ in range(2))
    a, b, c = (service.fit(data, SPECS["gaussian"]) for data in (first, first, second))
    jobs = {
        "a": a,
        "b": b,
        "c": c,
        "of a": analyse(service, a, "collinearity"),
        "of b": analyse(service, b, "collinearity"),
        "a predicts second": analyse(service, a, "predictions", dataset_id=second["id"]),
        "a with b": compare(service, a, b).json(),
        "a with c": compare(service, a, c).json(),
    }
    assert {job["status"] for job in jobs.values()} == {"succeeded"}

    def left_after(path):
        assert service.api.delete(path).status_code == 204
        return {k for k, job in jobs.items() if service.api.get(f"/jobs/{job['id']}").is_success}

    assert left_after(f"/fits/{b['id']}") == set(jobs) - {"b", "of b", "a with b"}
    assert left_after(f"/datasets/{second['id']}") == {"a", "of a"}
    assert left_after(f"/datasets/{first['id']}") == set()


def test_each_route_is_typed(local):
    paths = local.api.get(f"{local.url}/openapi.json").json()["paths"]
    assert [kind["name"] for kind in local.api.get("/analysis-kinds").json()] == list(ANALYSES)
    for name, analysis in ANALYSES.items():
        route = paths[f"/api/v1/fits/{{fit_id}}/analyses/{name}"]["post"]
        assert analysis.result.__name__ in str(route["responses"]["202"])
        assert analysis.request.__name__.removesuffix("Request") in str(route["requestBody"])
