"""One call of a server's REST API, repeated if that may help."""

import os
import uuid
from typing import Any, Self

import httpx
from pydantic_core import from_json
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_before_delay

from tierfit.errors import InputError, ServerError

DEFAULT_URL = "http://127.0.0.1:8000"

_API = "/api/v1"
_LONGEST_PAUSE_SECONDS = 5.0
# Reading a large upload keeps a server silent for minutes.
_TIMEOUT = httpx.Timeout(600.0, connect=10.0)
_PASSING = (429, 502, 503, 504)

# The token that each server last accepted. A pickle holds none, and finds its own here.
_tokens: dict[str, str] = {}


class _PassingError(ServerError):
    """A failure that may be gone soon. The server may have said after how many seconds."""

    def __init__(self, message: str, status: int | None = None, seconds: int = 0) -> None:
        super().__init__(message, status)
        self.seconds = seconds


class Api:
    """A server's address, with the token to use there.

    `patience` is the number of seconds for which a call is repeated after a passing failure.
    """

    def __init__(self, url: str, token: str | None, patience: float) -> None:
        self.url = server_address(url)
        self.patience = patience
        self._token = _checked(token or _token_in_environment(self.url))
        # By process, since a fork that shared its parent's sockets would read its answers.
        self._clients: dict[int, httpx.Client] = {}

    def lend_token(self) -> None:
        """Let this server's pickled fits use the token, once the server has accepted it."""
        if self._token:
            _tokens[self.url] = self._token

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_token": "", "_clients": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._token = _checked(_tokens.get(self.url) or _token_in_environment(self.url))

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of a fit keeps its own token, which a pickle would not."""
        return self

    def close(self) -> None:
        """Close the network connections. A later call opens another."""
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def get(self, path: str, **query: Any) -> Any:
        """Return the JSON at a path. Parameters that are None are left out."""
        params = {name: value for name, value in query.items() if value is not None}
        return self._json(self.send("GET", path, params=params))

    def post(self, path: str, key: str | None = None, **request: Any) -> Any:
        """Return the answer's JSON. The idempotency `key` keeps a repeat from creating anything."""
        headers = {"Idempotency-Key": key or new_key()}
        return self._json(self.send("POST", path, headers=headers, **request))

    def send(
        self, method: str, path: str, *, patience: float | None = None, **request: Any
    ) -> httpx.Response:
        """Return the answer. Input that cannot work raises `InputError`, as in this process."""
        retrying = Retrying(
            retry=retry_if_exception_type(_PassingError),
            wait=_pause,
            stop=stop_before_delay(self.patience if patience is None else patience),
            retry_error_callback=_give_up,
        )
        return retrying(self._send_once, method, path, request)

    def _client(self) -> httpx.Client:
        process = os.getpid()
        if process not in self._clients:
            self._clients[process] = httpx.Client(
                base_url=self.url + _API,
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                timeout=_TIMEOUT,
                # Certificates take longer to load than a small fit, and plain HTTP needs none.
                verify=self.url.startswith("https"),
            )
        return self._clients[process]

    def _send_once(self, method: str, path: str, request: dict[str, Any]) -> httpx.Response:
        try:
            answer = self._client().request(method, path, **request)
        except httpx.TransportError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise _PassingError(f"Cannot reach the server at {self.url}: {cause}.") from None
        if answer.is_success:
            return answer
        detail = self._detail(answer)
        if answer.status_code == 422:
            raise InputError(detail)
        if answer.status_code not in _PASSING:
            raise ServerError(detail, answer.status_code)
        seconds = answer.headers.get("Retry-After", "")
        raise _PassingError(detail, answer.status_code, int(seconds) if seconds.isdecimal() else 0)

    def _detail(self, answer: httpx.Response) -> str:
        if answer.status_code == 401:
            return (
                f"The server at {self.url} needs a valid API token. Make one on your account's "
                "page, and give it to tierfit.connect or set TIERFIT_TOKEN."
            )
        if answer.headers.get("Content-Type") == "application/problem+json":
            return str(self._json(answer)["detail"])
        # Redirects are not followed, since the token and the data would go with them.
        moved = (
            f" It points to {answer.headers['Location']}." if answer.has_redirect_location else ""
        )
        return f"{self.url} answered {answer.status_code} {answer.reason_phrase}.{moved}"

    def _json(self, answer: httpx.Response) -> Any:
        try:
            return from_json(answer.content)
        except ValueError:
            raise ServerError(f"What answers at {self.url} is not a tierfit server.") from None


def new_key() -> str:
    """Return an idempotency key that no request has had."""
    return str(uuid.uuid4())


def server_address(url: str) -> str:
    """Return the address of a server's start page, from that or from the address of its API."""
    try:
        parts = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host or parts.userinfo or parts.query:
        raise InputError(f"A server's address looks like {DEFAULT_URL} or https://HOST.")
    return str(parts.copy_with(fragment=None)).rstrip("/").removesuffix(_API)


def _checked(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("The API token has characters that no token has. Copy it again.")
    return token


def _token_in_environment(url: str) -> str:
    """It belongs to the server in TIERFIT_URL, if that is set, and goes to no other."""
    is_its_server = server_address(os.environ.get("TIERFIT_URL") or url) == url
    return os.environ.get("TIERFIT_TOKEN", "") if is_its_server else ""


def _failure(state: RetryCallState) -> _PassingError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, _PassingError)
    return error


def _pause(state: RetryCallState) -> float:
    doubling = min(0.05 * 2.0 ** min(state.attempt_number, 10), _LONGEST_PAUSE_SECONDS)
    return max(doubling, _failure(state).seconds)


def _give_up(state: RetryCallState) -> None:
    error = _failure(state)
    raise ServerError(str(error), error.status)
