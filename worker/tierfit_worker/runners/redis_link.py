"""How Redis is reached. Celery and tierfit's own client are given the same TLS options."""

import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from tierfit.errors import InputError
from tierfit_worker.settings import Settings

_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_CHECKS = {"required": ssl.CERT_REQUIRED, "optional": ssl.CERT_OPTIONAL, "none": ssl.CERT_NONE}


def broker_address(settings: Settings) -> tuple[str, dict[str, Any]]:
    """Return the URL without its TLS options, and those. A certificate is checked by default."""
    url = urlsplit(str(settings.broker_url))
    query = dict(parse_qsl(url.query))
    tls: dict[str, Any] = {key: query.pop(key) for key in list(query) if key.startswith("ssl_")}
    if url.scheme != "rediss":
        if tls:
            raise InputError("TIERFIT_BROKER_URL has TLS options, so it must start with rediss://.")
        return url.geturl(), {}
    check = tls.pop("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    checks_name = tls.pop("ssl_check_hostname", "true").lower() not in ("false", "no", "0")
    if check not in _CHECKS or set(tls) - set(_FILES):
        raise InputError(
            f"The TLS options of TIERFIT_BROKER_URL are {', '.join(_FILES)}, ssl_check_hostname, "
            f"and ssl_cert_reqs, which is one of {', '.join(_CHECKS)}."
        )
    tls |= {"ssl_cert_reqs": _CHECKS[check], "ssl_check_hostname": checks_name and check != "none"}
    return url._replace(query=urlencode(query)).geturl(), tls


def timeouts(seconds: float = 2) -> dict[str, Any]:
    """Return the client's options that limit connecting and each answer to so many seconds."""
    return {"socket_connect_timeout": seconds, "socket_timeout": seconds}


def redis_client(settings: Settings, *, seconds: float = 2) -> Redis:
    """Return a client that gives up after one try."""
    url, tls = broker_address(settings)
    once = Retry(NoBackoff(), 0)
    return Redis.from_url(url, decode_responses=True, retry=once, **timeouts(seconds), **tls)


def broker_trouble(client: Redis) -> str | None:
    """Return why Redis cannot be used, or None if it answers."""
    try:
        client.ping()
    except RedisError as error:
        if isinstance(error.__context__, ssl.SSLCertVerificationError):
            return "The certificate of the broker (Redis) is not trusted, or names another host."
        return "The broker (Redis) does not answer."
    finally:
        client.connection_pool.disconnect()  # a kept one would fail once after each restart
    return None
