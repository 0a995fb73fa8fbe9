"""Celery and tierfit's own client both check the certificate of a `rediss://` broker."""

import subprocess

import pytest
from kombu import pools
from kombu.exceptions import OperationalError

from servers import redis_server
from tierfit.errors import InputError
from tierfit_worker.runners.broker import WAKE_TASK, sending_app
from tierfit_worker.runners.redis_link import broker_trouble, redis_client
from tierfit_worker.settings import Settings

pytestmark = pytest.mark.needs("redis-server", "openssl")


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    files = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -days 2"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", files[0], "-keyout", files[1]], check=True)
    with redis_server(tls=files) as server:
        server.certificate = files[0]
        yield server


def settings_for(broker, query, host="127.0.0.1"):
    pools.reset()  # Kombu would reuse a connection with other TLS options
    url = f"rediss://{host}:{broker.port}/0{query.format(ca=broker.certificate)}"
    return Settings(broker_url=url, database_url="sqlite:///unused")


@pytest.mark.parametrize(
    "query",
    [
        "?ssl_ca_certs={ca}",
        "?ssl_ca_certs={ca}&ssl_cert_reqs=CERT_REQUIRED",
        "?ssl_ca_certs={ca}&ssl_cert_reqs=required",
        "?ssl_cert_reqs=CERT_NONE",
    ],
)
def test_a_trusted_broker_is_reached(broker, query):
    settings = settings_for(broker, query)
    client = redis_client(settings)
    client.flushall()
    sending_app(settings).send_task(WAKE_TASK)
    assert broker_trouble(client) is None and client.llen("tierfit") == 1


@pytest.mark.parametrize(
    ("query", "host"),
    [
        ("", "127.0.0.1"),
        ("?ssl_cert_reqs=CERT_REQUIRED", "127.0.0.1"),
        ("?ssl_ca_certs={ca}", "localhost"),
    ],
)
def test_any_other_is_refused(broker, query, host):
    settings = settings_for(broker, query, host)
    assert "not trusted" in broker_trouble(redis_client(settings))
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        sending_app(settings).send_task(WAKE_TASK)


def test_a_misspelt_option_is_refused(broker):
    with pytest.raises(InputError, match="ssl_cert_reqs, which is one of"):
        redis_client(settings_for(broker, "?ssl_cert_reqs=yes"))
