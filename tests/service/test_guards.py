"""With no login, only the user's own pages and programs may reach the service."""

import re
import socket
import stat

import pytest

from servers import local_service
from tierfit.errors import InputError
from tierfit_backend.server import listening_address
from tierfit_worker.settings import Settings

FILE = {"file": ("data.csv", b"a,b\n1,2\n3,4\n")}


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.example"])
def test_another_host_name_is_refused(local, host):
    for url in (local.url, "/datasets"):
        assert local.api.get(url, headers={"host": host}).status_code == 403


@pytest.mark.parametrize("host", ["localhost", "localhost:9000", "[::1]:8000"])
def test_loopback_names_work_on_any_port_as_tunnels_need(local, host):
    headers = {"host": host, "origin": f"http://{host}"}
    assert local.api.post("/datasets", files=FILE, headers=headers).status_code == 201


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
    ],
)
def test_another_sites_page_cannot_write(local, headers):
    before = local.api.get("/datasets").json()["total"]
    for url in ("/datasets", f"{local.url}/datasets", f"{local.url}/example"):
        assert local.api.post(url, files=FILE, headers=headers).status_code == 403
    assert local.api.get("/datasets").json()["total"] == before


def test_another_site_may_link_to_a_page_but_not_load_or_frame_it(local):
    def get(mode):
        headers = {"sec-fetch-site": "cross-site", "sec-fetch-mode": mode}
        return local.api.get(local.url, headers=headers)

    assert (get("navigate").status_code, get("no-cors").status_code) == (200, 403)
    assert "frame-ancestors 'none'" in get("navigate").headers["content-security-policy"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_an_address_on_the_network_needs_login(host):
    with pytest.raises(InputError, match="no login"):
        listening_address(host, Settings(login=False))
    assert str(listening_address(host, Settings(login=True))) == host


def test_a_large_upload_is_refused_before_any_of_it_is_sent(local):
    with socket.create_connection(("127.0.0.1", local.api.base_url.port), timeout=30) as connection:
        connection.sendall(
            b"POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_upload_of_unstated_length_is_refused(local):
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\na\n'
    body = iter([head, *[b"1\n" * 100_000] * 15, b"\r\n--x--\r\n"])
    headers = {"content-type": "multipart/form-data; boundary=x"}
    answer = local.api.post("/datasets", content=body, headers=headers)
    assert (answer.status_code, "2 MB" in answer.json()["detail"]) == (413, True)


def test_other_bodies_are_limited_to_a_megabyte(local):
    assert local.api.post("/fits", json={"dataset_id": "a" * 1_100_000}).status_code == 413


def test_the_api_docs_load_nothing_from_elsewhere(local):
    page = local.api.get(f"{local.url}/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert assets and all(asset.startswith("/") for asset in assets)
    assert {local.api.get(local.url + asset).status_code for asset in assets} == {200}


def test_the_store_is_private_and_deleting_erases(tmp_path, compiled_core):
    secret, folder = b"a-patients-name", tmp_path / "data"

    def is_on_disk():
        return any(secret in path.read_bytes() for path in folder.iterdir())

    with local_service(folder, workers=1) as service:
        dataset = service.upload(b"name,y\n" + secret + b",1\nother,2\n")
        assert is_on_disk()
        assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
        service.api.delete(f"/datasets/{dataset['id']}")
        assert not is_on_disk()
