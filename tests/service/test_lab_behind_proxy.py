"""A lab server as the manual sets it up: Caddy with TLS, then login, Postgres, Redis and Celery."""

import re
import socket
import ssl
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

import lab
import servers
from programs import find

pytestmark = pytest.mark.needs("caddy", "postgres", "redis-server")

MANUAL = Path(__file__).parents[2] / "docs" / "lab-server.md"
# Caddy signs its own certificate, listens on one loopback port, and leaves the machine as it is.
CADDY_OPTIONS = """{
    admin off
    auto_https disable_redirects
    default_bind 127.0.0.1
    local_certs
    skip_install_trust
}
"""


@contextmanager
def caddy(folder, site, upstream):
    """Run the manual's configuration. Yields a TLS context that trusts only Caddy's certificate."""
    configuration = re.search(r"^tierfit\.example\.org {.*?^}", MANUAL.read_text(), re.M | re.S)[0]
    configuration = configuration.replace("127.0.0.1:8000", upstream)
    configuration = configuration.replace("tierfit.example.org", site)
    (folder / "Caddyfile").write_text(CADDY_OPTIONS + configuration)
    places = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with servers.running([find("caddy"), "run"], "certificate obtained", cwd=folder, env=places):
        yield ssl.create_default_context(cafile=folder / "caddy/pki/authorities/local/root.crt")


@pytest.fixture(scope="module")
def server(create_database, compiled_core, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        site = f"https://127.0.0.1:{probe.getsockname()[1]}"
    settings = {"login": True, "workers": 1, "public_url": site, "trusted_proxies": "127.0.0.1"}
    with (
        servers.celery_service(create_database(), **settings) as service,
        caddy(tmp_path_factory.mktemp("caddy"), site, service.url) as tls,
    ):
        service.direct_url, service.url, service.tls = service.url, site, tls
        servers.eventually(lambda: answers(service))
        service.admin = lab.first_admin(service)
        yield service


def answers(server):
    """Caddy loads a certificate a moment after it has announced it."""
    try:
        return visitor(server).get("/login").is_success
    except httpx.ConnectError:
        return False


def visitor(server, address="127.0.0.1", url=None):
    """A browser's stand-in that checks the certificate, at one of the loopback addresses."""
    transport = httpx.HTTPTransport(verify=server.tls, local_address=address)
    options = {"headers": {"origin": server.url}, "timeout": 120, "trust_env": False}
    return httpx.Client(base_url=url or server.url, transport=transport, **options)


def sign_in(browser, name="root", password=lab.PASSWORD):
    return browser.post("/login", data={"name": name, "password": password})


def test_cookies_are_secure_and_every_answer_demands_tls(server):
    browser = visitor(server)
    forms = [sign_in(browser), browser.post("/account/tokens", data={"label": "script"})]
    for answer in forms:
        assert {"Secure", "HttpOnly"} <= set(answer.headers["set-cookie"].split("; "))
    others = [browser.get(path) for path in ("/account", "/static/style.css", "/nothing")]
    others.append(visitor(server).get("/api/v1/fits"))
    assert [answer.status_code for answer in others] == [200, 200, 404, 401]
    for answer in forms + others:
        assert answer.headers["strict-transport-security"] == "max-age=31536000"


def test_links_and_redirects_lead_to_the_proxy(server):
    assert f"{server.url}/welcome?key=" in server.server.output()
    assert f"{server.url}/welcome?key=" in lab.send(server.admin, "/admin/users", name="ana").text
    assert server.admin.get("/projects/", follow_redirects=True).url == f"{server.url}/projects"


@pytest.mark.parametrize("is_direct", [False, True], ids=["by the proxy", "past the proxy"])
def test_a_session_has_the_visitors_address_whatever_they_claim(server, is_direct):
    browser = visitor(server, "127.0.0.2", server.direct_url if is_direct else None)
    browser.headers.update({"x-forwarded-for": "127.0.0.9", "user-agent": f"direct={is_direct}"})
    assert sign_in(browser).status_code == 303
    assert f"127.0.0.2 · direct={is_direct}" in server.admin.get("/account").text


def test_visitors_do_not_share_an_allowance_of_wrong_passwords(server):
    forgetful = visitor(server, "127.0.0.3")
    statuses = [sign_in(forgetful, password="wrong").status_code for _ in range(11)]
    assert statuses == [422] * 10 + [429]
    assert sign_in(visitor(server, "127.0.0.4")).status_code == 303


def test_celery_runs_a_members_jobs_and_only_members_see_them(server):
    names = ("editor", "viewer", "stranger")
    editor, viewer, stranger = (lab.invite(server, server.admin, name) for name in names)
    project = lab.new_project(server.admin, editor="editor", viewer="viewer")
    script = lab.bearer(server, lab.new_token(editor))
    assert script.get("/api/v1/health").json()["runner"] == "celery"
    dataset = lab.created(lab.upload(script, lab.small_table(), project_id=project["id"]))
    fit = lab.created(lab.fit(script, dataset))
    path = f"/api/v1/fits/{fit['id']}/bootstraps"
    bootstrap = lab.created(script.post(path, params={"wait": 100}, json={"replicates": 200}))
    for job in (fit, bootstrap):
        assert job["status"] == "succeeded"
        assert viewer.get(f"/api/v1/jobs/{job['id']}").json()["result"] == job["result"]
        assert viewer.get(f"/jobs/{job['id']}", follow_redirects=True).status_code == 200
        assert stranger.get(f"/api/v1/jobs/{job['id']}").status_code == 404
    assert lab.fit(viewer, dataset).status_code == 403
