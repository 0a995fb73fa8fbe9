"""People on a running lab server, who do everything through its pages."""

import re

import httpx

PASSWORD = "quiet lantern orchard"


def client(service, headers=None):
    """A browser's stand-in: it keeps cookies and says where its forms come from."""
    headers = {"origin": service.url} | (headers or {})
    # Without TLS there are no certificates to load, which would take most of a test's time.
    options = {"timeout": 120, "trust_env": False, "verify": False}
    return httpx.Client(base_url=service.url, headers=headers, **options)


def follow_link(service, text, name, password=PASSWORD):
    """Use the one-time link in `text`, and return the signed-in person."""
    key = re.findall(r"/welcome\?key=([\w-]+)", text)[-1]
    person = client(service)
    form = {"key": key, "name": name, "password": password, "again": password}
    answer = person.post("/welcome", data=form)
    assert answer.status_code == 303, answer.text
    person.name, person.key = name, key
    person.id = person.get("/api/v1/projects").json()["items"][0]["id"]
    return person


def sign_in(service, name, password=PASSWORD):
    person = client(service)
    answer = person.post("/login", data={"name": name, "password": password})
    assert answer.status_code == 303, answer.text
    return person


def first_admin(service):
    return follow_link(service, service.server.output(), "root")


def send(person, path, /, **fields):
    """Send a form, and return the page that it leads to."""
    return person.post(path, data=fields, follow_redirects=True)


def invite(service, admin, name, **fields):
    return follow_link(service, send(admin, "/admin/users", name=name, **fields).text, name)


def new_token(person):
    page = send(person, "/account/tokens", label="script").text
    return re.search(r'id="token">(.*?)<', page)[1]


def bearer(service, token):
    return client(service, {"authorization": f"Bearer {token}"})


def created(answer):
    assert answer.status_code in (200, 201, 202), answer.text
    return answer.json()


def new_project(owner, name="Study", **roles):
    project = created(owner.post("/api/v1/projects", json={"name": name}))
    for member, role in roles.items():
        created(
            owner.put(f"/api/v1/projects/{project['id']}/members/{member}", json={"role": role})
        )
    return project


def upload(person, content, name="data.csv", headers=None, **fields):
    files = {"file": (name, content)}
    return person.post("/api/v1/datasets", files=files, data=fields, headers=headers)


def fit(person, dataset, formula="y ~ x + (1 | g)", wait=120, headers=None):
    body = {"dataset_id": dataset["id"], "spec": {"formula": formula}}
    return person.post("/api/v1/fits", params={"wait": wait}, json=body, headers=headers)


def small_table(x="x", label="g"):
    rows = (f"{i * 7 % 11 + i % 6 * 3},{i % 5},{label}{i % 6}" for i in range(60))
    return "\n".join([f"y,{x},g", *rows]).encode()
