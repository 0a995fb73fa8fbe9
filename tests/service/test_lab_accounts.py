"""Accounts, sharing and quotas, on both databases."""

import re
import secrets
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import lab
import servers

PROJECTS = "/api/v1/projects"


@pytest.fixture(scope="module")
def server(start_service):
    with start_service(login=True, workers=1, trusted_proxies="127.0.0.1") as service:
        service.admin = lab.first_admin(service)
        yield service


@pytest.fixture
def person(server):
    return lambda: lab.invite(server, server.admin, f"u{secrets.token_hex(4)}")


def sign_in(server, name, password=lab.PASSWORD, headers=None, **form):
    browser = lab.client(server, headers)
    return browser, browser.post("/login", data={"name": name, "password": password} | form)


def is_in(browser):
    return browser.get(PROJECTS).status_code == 200


def test_a_link_works_once_and_is_no_token(server):
    page = lab.send(server.admin, "/admin/users", name="Ana@Lab.example").text
    key = re.search(r"key=([\w-]+)", page)[1]
    assert not is_in(lab.bearer(server, key))
    form = {"key": key, "password": "too short", "again": "too short"}
    assert "12 to 256" in lab.client(server).post("/welcome", data=form).text
    lab.follow_link(server, page, "ignored")
    form |= {"password": "x" * 12, "again": "x" * 12}
    assert lab.client(server).post("/welcome", data=form).status_code == 404
    assert is_in(sign_in(server, " ANA@lab.example")[0])


def test_signing_in_sets_a_guarded_cookie_and_stays_on_the_site(server):
    origin = {"origin": server.url.replace("http:", "https:")}
    answer = sign_in(server, "root", headers=origin, back="//other.example/")[1]
    assert answer.headers["location"] == "/"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    assert sign_in(server, "root", back="/projects")[1].headers["location"] == "/projects"


def test_a_session_changes_nothing_from_another_site_or_from_nowhere(server, person):
    ana = person()
    foreign = ana.post(PROJECTS, json={"name": "p"}, headers={"origin": "https://other.example"})
    del ana.headers["origin"]
    assert (foreign.status_code, ana.post(PROJECTS, json={"name": "p"}).status_code) == (403, 403)
    assert ana.get(PROJECTS).json()["total"] == 1


def test_guessing_is_stopped_without_locking_the_owner_out(server, person):
    ana, elsewhere = person(), {"x-forwarded-for": "192.0.2.7"}
    statuses = [sign_in(server, ana.name, "wrong", elsewhere)[1].status_code for _ in range(11)]
    assert statuses == [422] * 10 + [429]
    assert sign_in(server, ana.name, headers=elsewhere)[1].status_code == 429
    assert is_in(sign_in(server, ana.name)[0])


def test_wrong_passwords_do_not_count_against_the_next_one(server, person):
    ana, place = person(), {"x-forwarded-for": "192.0.2.8"}
    statuses = [sign_in(server, ana.name, "wrong", place)[1].status_code for _ in range(11)]
    assert statuses[-1] == 429
    link = servers.tierfit("invite", ana.name, **server.settings).stdout
    lab.follow_link(server, link, ana.name, "a new password at last")
    assert is_in(sign_in(server, ana.name, "a new password at last", place)[0])


def test_signing_in_leads_back_to_the_page_with_its_query(server):
    def page_after(answer):
        back = httpx.URL(answer.headers["location"]).params.get("next", "/")
        return sign_in(server, "root", back=back)[1].headers["location"]

    stranger, page = lab.client(server), "/power?icc=0.1&name=a%20b%26c"
    assert page_after(stranger.get(page)) == page
    assert page_after(stranger.post("/projects", headers={"referer": server.url + page})) == page
    refused_form = {"referer": f"{server.url}/account/password"}
    assert page_after(stranger.post("/projects", headers=refused_form)) == "/"
    for elsewhere in ("/\\other.example", "https://other.example/power", "/power?a\r\nb: c", ""):
        assert sign_in(server, "root", back=elsewhere)[1].headers["location"] == "/"


@pytest.mark.parametrize("ending", ["revoked", "reset"])
def test_a_token_that_ends_during_a_wait_gets_no_answer(server, person, ending):
    ana = person()
    script = lab.bearer(server, lab.new_token(ana))
    fit = lab.created(lab.fit(ana, lab.created(lab.upload(ana, lab.small_table()))))
    path, endless = f"/api/v1/fits/{fit['id']}/bootstraps", {"replicates": 100_000}
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(script.post, path, params={"wait": 100}, json=endless)
        (job,) = servers.eventually(lambda: ana.get("/api/v1/bootstraps").json()["items"])
        if ending == "revoked":
            ana.post(re.search(r"/account/credentials/\w+/delete", ana.get("/account").text)[0])
        else:
            server.admin.post(f"/admin/users/{ana.id}/reset")
        server.admin.post(f"/admin/jobs/{job['id']}/cancel")
        assert waiting.result().status_code == 401


def test_changing_the_password_ends_the_other_sessions(server, person):
    ana = person()
    other = sign_in(server, ana.name)[0]
    form = {"password": "caf\u00e9 on the corner", "again": "caf\u00e9 on the corner"}
    assert ana.post("/account/password", data=form | {"old": "wrong"}).status_code == 422
    assert ana.post("/account/password", data=form | {"old": lab.PASSWORD}).status_code == 303
    assert (is_in(ana), is_in(other), is_in(sign_in(server, ana.name)[0])) == (True, False, False)
    assert is_in(sign_in(server, ana.name, "cafe\u0301 on the corner")[0])


def test_tokens_and_sessions_can_be_revoked(server, person):
    ana = person()
    script = lab.bearer(server, lab.new_token(ana))
    assert is_in(script)
    assert script.post("/account/tokens", data={"label": "more"}).status_code == 403
    (revoke,) = re.findall(r"/account/credentials/\w+/delete", ana.get("/account").text)
    ana.post(revoke)
    copy = lab.client(server)
    copy.cookies = ana.cookies
    assert (is_in(script), is_in(copy)) == (False, True)
    ana.post("/logout")
    assert not is_in(copy)


@pytest.mark.parametrize("action", ["reset", "active"])
def test_an_administrator_ends_every_way_in(server, person, action):
    ana = person()
    script = lab.bearer(server, lab.new_token(ana))
    page = lab.send(server.admin, f"/admin/users/{ana.id}/{action}", is_active=False)
    assert not any(map(is_in, [ana, script, sign_in(server, ana.name)[0]]))
    if action == "reset":
        assert lab.follow_link(server, page.text, ana.name).id == ana.id


def test_a_deactivated_account_gets_a_link_only_when_that_is_asked_for(server, person):
    ana = person()
    lab.send(server.admin, f"/admin/users/{ana.id}/active", is_active=False)
    assert "is deactivated" in lab.send(server.admin, f"/admin/users/{ana.id}/reset").text
    refused = servers.tierfit("invite", ana.name, **server.settings)
    assert refused.returncode != 0 and "is deactivated" in refused.stderr
    assert not is_in(sign_in(server, ana.name)[0])
    link = servers.tierfit("invite", ana.name, "--activate", **server.settings).stdout
    assert lab.follow_link(server, link, ana.name).id == ana.id


def test_a_deactivated_owners_projects_go_only_to_their_members(server, person):
    ana, ben, eve = person(), person(), person()
    shared = lab.new_project(ana, **{ben.name: "viewer"})["id"]
    private = lab.new_project(ana)["id"]
    lab.created(lab.upload(ana, lab.small_table(), project_id=shared))

    def hand_over(to):
        return lab.send(server.admin, f"/admin/users/{ana.id}/projects", name=to.name).text

    assert "is active, so it keeps" in hand_over(ben)
    lab.send(server.admin, f"/admin/users/{ana.id}/active", is_active=False)
    assert "can hand this project over" in ben.get(f"/projects/{shared}").text
    assert "member of no project" in hand_over(eve)
    lab.send(server.admin, f"/admin/users/{ben.id}/storage", quota_mb=0)
    assert "storage quota" in hand_over(ben)
    lab.send(server.admin, f"/admin/users/{ben.id}/storage", quota_mb="")
    assert "has taken over 1 project." in hand_over(ben)
    assert ben.get(f"{PROJECTS}/{shared}").json()["members"] == [
        {"name": ben.name, "role": "owner", "is_active": True},
        {"name": ana.name, "role": "editor", "is_active": False},
    ]
    assert {ben.get(f"{PROJECTS}/{each}").status_code for each in (private, ana.id)} == {404}


@pytest.mark.parametrize("action", ["active", "administrator"])
def test_an_administrator_cannot_lock_themselves_out(server, action):
    path = f"/admin/users/{server.admin.id}/{action}"
    answer = lab.send(server.admin, path, is_active=False, is_admin=False)
    assert (answer.status_code, server.admin.get("/admin").status_code) == (422, 200)


def test_an_editor_works_in_a_project_until_removed_but_cannot_give_it_away(person):
    ana, ben = person(), person()
    project = lab.new_project(ana, **{ben.name: "editor"})
    path = f"{PROJECTS}/{project['id']}"
    dataset = lab.created(lab.upload(ben, lab.small_table(), project_id=project["id"]))
    fit = lab.created(lab.fit(ben, dataset))
    assert ana.get(f"/api/v1/fits/{fit['id']}").json()["status"] == "succeeded"
    refused = [
        ben.put(f"{path}/members/root", json={"role": "viewer"}),
        ben.delete(f"{path}/members/{ana.name}"),
        ben.delete(path),
        ben.post(f"/api/v1/datasets/{dataset['id']}/move", json={"project_id": ben.id}),
    ]
    assert [each.status_code for each in refused] == [403] * 4
    ana.delete(f"{path}/members/{ben.name}")
    assert ben.get(f"/api/v1/fits/{fit['id']}").status_code == 404
    assert ana.delete(path).status_code == 204
    assert ana.get("/api/v1/fits").json()["total"] == 0


def test_private_data_reach_a_shared_project_only_by_moving(person):
    ana, ben = person(), person()
    shared = lab.new_project(ana, **{ben.name: "viewer"})
    sharing = ana.put(f"{PROJECTS}/{ana.id}/members/{ben.name}", json={"role": "viewer"})
    assert sharing.status_code == 422
    places = (shared["id"], ana.id)
    datasets = [lab.created(lab.upload(ana, lab.small_table(), project_id=p)) for p in places]
    fit_ids = [lab.created(lab.fit(ana, each))["id"] for each in datasets]
    new_rows = {"dataset_id": datasets[1]["id"]}
    for answer in (
        ana.post("/api/v1/comparisons", json={"fit_ids": fit_ids}),
        ana.post(f"/api/v1/fits/{fit_ids[0]}/analyses/predictions", json=new_rows),
    ):
        assert "same project" in answer.json()["detail"]

    move = f"/api/v1/datasets/{datasets[1]['id']}/move"
    lab.created(ana.post(move, json={"project_id": shared["id"]}))
    assert ben.get("/api/v1/fits").json()["total"] == 2
    lab.created(ana.post("/api/v1/comparisons", json={"fit_ids": fit_ids}))
    for dataset in datasets:
        back = ana.post(f"/api/v1/datasets/{dataset['id']}/move", json={"project_id": ana.id})
        assert "ties this data set" in back.json()["detail"]


def test_callers_at_the_same_moment_are_told_apart(server, person):
    ana, ben = person(), person()
    token, session = lab.new_token(ben), ana.cookies["tierfit_session"]
    callers = [(ana, ana.id), (lab.bearer(server, token), ben.id)]
    callers += [(lab.bearer(server, wrong), None) for wrong in (session, "tierfit_unknown")]

    def seen_as(caller):
        return caller[0].get(PROJECTS).json().get("items", [{"id": None}])[0]["id"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(seen_as, callers * 30)) == [own for _, own in callers] * 30


def test_anothers_ids_do_nothing_beside_ones_own_in_a_body(person):
    ana, ben = person(), person()
    viewed = lab.new_project(ben, **{ana.name: "viewer"})
    own = lab.created(lab.fit(ana, lab.created(lab.upload(ana, lab.small_table()))))
    for project_id, refusal in ((ben.id, 404), (viewed["id"], 403)):
        dataset = lab.created(lab.upload(ben, lab.small_table(), project_id=project_id))
        fit = lab.created(lab.fit(ben, dataset))
        study = {"generator": {"kind": "fitted"}, "replicates": 10}
        bodies = [
            ("comparisons", {"fit_ids": [own["id"], fit["id"]]}),
            (f"fits/{own['id']}/analyses/predictions", {"dataset_id": dataset["id"]}),
            ("studies", study | {"fit_id": fit["id"], "project_id": ana.id}),
            (f"datasets/{own['dataset_id']}/move", {"project_id": project_id}),
        ]
        for path, body in bodies:
            assert ana.post(f"/api/v1/{path}", json=body).status_code == refusal, path
        planted = study | {"fit_id": own["id"], "project_id": project_id}
        assert ana.post("/api/v1/studies", json=planted).status_code == 422
        export = ana.get(f"/api/v1/jobs/{own['id']}/exports/latex", params={"with": fit["id"]})
        assert export.status_code == (404 if refusal == 404 else 422)


def test_an_idempotency_key_is_ones_own_and_ends_with_the_share(person):
    ana, ben = person(), person()
    project, key = lab.new_project(ana, **{ben.name: "editor"}), {"idempotency-key": "same"}
    dataset = lab.created(lab.upload(ana, lab.small_table(), project_id=project["id"]))
    ids = [lab.created(lab.fit(each, dataset, headers=key))["id"] for each in (ana, ben, ana)]
    assert ids[0] == ids[2] != ids[1]
    ana.delete(f"{PROJECTS}/{project['id']}/members/{ben.name}")
    assert lab.fit(ben, dataset, headers=key).status_code == 404


def test_a_page_counts_all_rows_wherever_it_ends(person):
    ana = person()
    for _ in range(3):
        lab.created(lab.upload(ana, lab.small_table()))
    for limit, offset, shown in ((2, 0, 2), (2, 2, 1), (3, 0, 3), (5, 0, 3), (2, 3, 0), (2, 9, 0)):
        page = ana.get("/api/v1/datasets", params={"limit": limit, "offset": offset}).json()
        assert (len(page["items"]), page["total"]) == (shown, 3)


def test_storage_counts_against_the_projects_owner(server, person):
    ana, ben = person(), person()
    project = lab.new_project(ana, **{ben.name: "editor"})
    account = f"/admin/users/{ana.id}/storage"
    server.admin.post(account, data={"quota_mb": 1})
    content = b"y,x\n" + b"1,2\n3,5\n2,2\n" * 50_000
    first = lab.created(lab.upload(ben, content, project_id=project["id"]))
    refused = lab.upload(ana, content)
    assert (refused.status_code, "quota of 1 MB" in refused.text) == (413, True)
    lab.created(lab.upload(ben, content))
    ben.delete(f"/api/v1/datasets/{first['id']}")
    second = lab.created(lab.upload(ana, content))
    server.admin.post(account, data={"quota_mb": 0})
    assert lab.fit(ana, second, "y ~ x").status_code == 413


def test_metrics_are_for_an_administrator(server, person):
    assert person().get("/metrics").status_code == 403
    text = lab.bearer(server, lab.new_token(server.admin)).get("/metrics").text
    assert f'tierfit_requests_total{{method="GET",route="{PROJECTS}",status="200"}}' in text
    assert "tierfit_runner_up 1.0" in text
