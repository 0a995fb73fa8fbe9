"""Every example in the API's description works as it stands, and touches nobody's own work."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

import lab
import servers
from tierfit_backend.examples.requests import BODIES
from tierfit_backend.web.problems import API
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import IdempotencyKey, now


@pytest.fixture(scope="module")
def lab_server(tmp_path_factory, compiled_core):
    with servers.local_service(tmp_path_factory.mktemp("data"), login=True, workers=1) as service:
        service.admin = lab.first_admin(service)
        yield service


@pytest.fixture
def newcomer(lab_server, request):
    """A client with the token of an account that has done nothing yet."""
    person = lab.invite(lab_server, lab_server.admin, request.node.name[:50])
    return lab.bearer(lab_server, lab.new_token(person))


def examples(client):
    """Return by operation id the request that Swagger UI sends if nothing is edited."""
    requests = {}
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            values = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", []):
                value = parameter.get("example", parameter["schema"].get("default"))
                if value is not None:
                    values[parameter["in"]][parameter["name"]] = value
            bodies = list(operation.get("requestBody", {}).get("content", {}).values())
            requests[operation["operationId"]] = {
                "method": method,
                "url": path.format(**values["path"]),
                "params": values["query"],
                "json": bodies[0].get("example") if bodies else None,
            }
    return requests


def faults_of(client, requests):
    faults = {}
    for name, request in requests:
        answer = client.request(**request)
        if not answer.is_success:
            faults[name] = answer.json()["detail"]
        elif answer.status_code == 202 and answer.json()["status"] != "succeeded":
            faults[name] = answer.json()["error"]
    return faults


def read(client, path, **params):
    return lab.created(client.get(f"{API}{path}", params=params))


def test_every_example_works_in_any_order_and_spares_own_work(newcomer):
    project = lab.new_project(newcomer, "API examples")
    upload = lab.upload(newcomer, lab.small_table(), "example", project_id=project["id"])
    dataset = lab.created(upload)
    fit = lab.created(lab.fit(newcomer, dataset))
    own = [f"/projects/{project['id']}", f"/datasets/{dataset['id']}/report", f"/fits/{fit['id']}"]
    own.append(f"/datasets/{dataset['id']}")
    before = [read(newcomer, path) for path in own]

    requests = list(examples(newcomer).items())
    assert set(BODIES) <= set(dict(requests))
    random.Random(1).shuffle(requests)
    # Its description says that it needs the name of a second account.
    expected = {"share_project": "There is no active account named 'name of a user'."}
    assert faults_of(newcomer, requests) == expected
    assert [read(newcomer, path) for path in own] == before


def test_examples_work_without_login_also_after_their_project_is_deleted(site):
    requests = examples(site)
    names = ["read_plot", "replace_report", "delete_fit", "delete_fit", "download_replicates"]
    for _ in range(2):
        assert faults_of(site, [(name, requests[name]) for name in names]) == {}
        assert site.delete(f"{API}/projects/example").status_code == 204


def test_each_user_has_one_lasting_copy(lab_server, newcomer):
    with ThreadPoolExecutor(4) as threads:
        ids = set(threads.map(lambda _: read(newcomer, "/fits/example")["id"], range(4)))
    assert len(ids) == read(newcomer, "/datasets")["total"] == 1

    database = Database(Settings(data_dir=lab_server.settings["data_dir"]))
    with database.writing() as session:
        session.execute(update(IdempotencyKey).values(created_at=now() - timedelta(days=2)))
    database.engine.dispose()
    # A request with a key removes those that have expired.
    newcomer.post(f"{API}/projects", json={"name": "New"}, headers={"Idempotency-Key": "1"})
    assert {fit["id"] for fit in read(newcomer, "/fits", dataset_id="example")["items"]} == ids
    assert read(lab_server.admin, "/jobs/example")["id"] not in ids
    assert lab.client(lab_server).get(f"{API}/fits/example").status_code == 401


def test_a_copy_that_was_moved_is_no_longer_the_example(newcomer):
    fit, project = read(newcomer, "/fits/example"), lab.new_project(newcomer)
    lab.created(newcomer.post(f"{API}/datasets/example/move", json={"project_id": project["id"]}))
    assert newcomer.delete(f"{API}/fits/example").status_code == 204
    assert newcomer.delete(f"{API}/datasets/example").status_code == 204
    assert read(newcomer, f"/fits/{fit['id']}")["project_id"] == project["id"]


def test_a_spare_that_has_been_used_is_never_deleted_by_an_example(newcomer):
    project = read(newcomer, "/projects/example-spare")
    dataset = lab.created(lab.upload(newcomer, lab.small_table(), project_id=project["id"]))
    spare = read(newcomer, "/datasets/example-spare")
    for collection in ("projects", "datasets"):
        assert newcomer.delete(f"{API}/{collection}/example-spare").status_code == 204
    left = read(newcomer, "/datasets")["items"]
    assert {row["id"] for row in left} == {dataset["id"], spare["id"]}


def test_the_example_of_sharing_needs_only_a_name_and_gives_nothing_away(lab_server, newcomer):
    requests = examples(newcomer)
    share = requests["share_project"]
    share["url"] = share["url"].replace("name of a user", lab_server.admin.name)
    before = read(lab_server.admin, "/datasets")["total"]
    names = ["upload_dataset", "move_dataset", "share_project"]
    assert faults_of(newcomer, [(name, requests[name]) for name in names]) == {}
    assert read(lab_server.admin, "/datasets")["total"] == before


def test_a_link_from_another_site_creates_nothing(newcomer):
    link = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}
    assert newcomer.get(f"{API}/fits/example", headers=link).status_code == 403
    assert read(newcomer, "/projects")["total"] == 1


def test_a_copy_needs_room_in_the_quota(lab_server):
    person = lab.invite(lab_server, lab_server.admin, "cramped")
    lab.send(lab_server.admin, f"/admin/users/{person.id}/storage", quota_mb=0)
    answer = person.get(f"{API}/datasets/example")
    assert (answer.status_code, "storage quota" in answer.text) == (413, True)


def test_only_ids_are_replaced_and_lenient_bodies_pass(newcomer):
    renamed = lab.created(newcomer.patch(f"{API}/jobs/example", json={"name": "example"}))
    assert renamed["name"] == "example"
    analyses = f"{API}/fits/example/analyses"
    rows = {"ses": 0, "sex": "girl", "school": "S01", "fit_id": "example"}
    job = lab.created(newcomer.post(f"{analyses}/predictions?wait=60", json={"rows": rows}))
    assert (job["status"], job["options"]["rows"]["fit_id"]) == ("succeeded", ["example"])
    assert lab.created(newcomer.post(f"{analyses}/marginal_means", json=[]))["options"] == {}
    assert newcomer.get(f"{API}/fits/example-3").status_code == 404


def test_a_deeply_nested_body_with_a_reserved_id_is_refused(newcomer):
    for depth in (100, *range(950, 980)):  # near Python's limit of recursion
        body = f'{{"dataset_id": "example", "spec": {"[" * depth}{"]" * depth}}}'
        answer = newcomer.post(
            f"{API}/fits", content=body, headers={"content-type": "application/json"}
        )
        assert answer.status_code in (400, 422)
