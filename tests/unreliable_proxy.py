"""A proxy before a real server. The first part of a request's path names the trouble it meets.

lost           the server acts on a POST, but its first answer never arrives
429, 502, ...  a POST gets that status at first; 429 until its Retry-After has passed
down, silent   every request gets 502, or no answer
moved          every request is redirected
impatient      a POST is answered without waiting for its job
interrupt-PID  that process gets SIGINT while it waits for its first answer to a POST
plain          none
"""

import os
import signal
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

_PASSED_ON = ("authorization", "content-type", "idempotency-key")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, trouble, path = self.path.split("/", 2)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        key = self.headers.get("idempotency-key")
        is_first = key is not None and key not in self.server.first_seen
        age = time.monotonic() - self.server.first_seen.setdefault(key, time.monotonic())

        if trouble == "moved":
            self._answer(307, location=f"/plain/{path}")
        elif trouble == "down":
            self._answer(502, b"<h1>Bad Gateway</h1>")
        elif trouble == "429" and key and age < 0.9:
            self._answer(429, **{"retry-after": "1"})
        elif trouble.isdigit() and is_first:
            self._answer(int(trouble))
        elif trouble == "lost" and is_first:
            self._pass_on(path, body)
        elif trouble.startswith("interrupt-") and is_first and not path.endswith("/cancel"):
            self._pass_on(path.partition("?")[0], body)
            os.kill(int(trouble.removeprefix("interrupt-")), signal.SIGINT)
            self.rfile.read()  # until the client hangs up
        elif trouble != "silent":
            if trouble == "impatient" and key:
                path = path.partition("?")[0]
            answer = self._pass_on(path, body)
            self._answer(answer.status_code, answer.content)

    do_POST = do_GET

    def _pass_on(self, path, body):
        headers = {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        return self.server.client.request(self.command, path, content=body, headers=headers)

    def _answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in {"content-length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def unreliable_proxy(url):
    """Yields the address of a proxy before the server at `url`."""
    with (
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy,
    ):
        proxy.client, proxy.first_seen = client, {}
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
