"""A loopback server that holds its clients to one service's rules."""

import json
import re
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from tests.services.dialects import DIALECTS
from tests.services.wire import Refuse, Request, count

# The model runs, so these are billed.
ENDINGS = ("cut_off", "refusal", "blocked")
DELIVERIES = ("hang", "drip", "drip_headers", "dropped", "cut_body", "cut_json", "wrong_shape")


def word_vector(text):
    """Texts that share words are close."""
    vector = [0.01] + [0.0] * 63
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


class Service:
    """`requests` holds the well-formed ones, each of which takes a fault; `rejected` the rest.

    A fault is a name from ENDINGS, DELIVERIES or the dialect's `faults`, or a
    `(status, body, headers)` to send as it is. None lets a request through.
    """

    def __init__(self, name):
        self.dialect = DIALECTS[name]()
        self.requests, self.rejected = [], []
        self.answer = lambda request: "{}"
        self.embed = word_vector
        self.key = None
        self.faults, self.outage = [], None
        self.closing = threading.Event()
        self._crashes = []

    def __enter__(self):
        self._server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._crashes:  # such as a failed assertion in `answer`
            raise self._crashes[0]

    def respond(self, request):
        """The status, body and headers, and what is to go wrong in sending them."""
        try:
            self._check(request)
            self.requests.append(request)
            fault = self.outage or (self.faults.pop(0) if self.faults else None)
            if self.key is not None and self.dialect.key(request) != self.key:
                fault = "bad_key"
            if isinstance(fault, tuple):
                raise Refuse(*fault)
            if fault not in (None, *ENDINGS, *DELIVERIES):
                raise self.dialect.faults(request)[fault]
            return 200, self._work(request, fault), {}, fault
        except Refuse as refusal:
            return refusal.status, refusal.body, refusal.headers, None
        except BaseException as error:
            self._crashes.append(error)
            raise

    def _check(self, request):
        try:
            try:
                content_type = request.headers.get("content-type")
                self.dialect.require(content_type == "application/json", "Send JSON.")
                self.dialect.read(request)
            except (LookupError, TypeError, ValueError) as error:
                raise self.dialect.error(400, f"Malformed request: {error!r}") from None
        except Refuse:
            self.rejected.append(request)
            raise

    def _work(self, request, fault):
        if request.kind == "embed":
            return self.dialect.vectors(request, [self.embed(text) for text in request.texts])
        text = "" if fault in ("refusal", "blocked") else self.answer(request)
        if fault == "cut_off":
            text = text[: len(text) // 2]
        elif request.limit and count(text) > request.limit:
            text, fault = (
                text.encode()[: (request.limit - 1) * 4].decode(errors="ignore"),
                "cut_off",
            )
        return self.dialect.chat(request, text, fault)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.service.respond(Request(self.path, headers, body))
        with suppress(OSError):  # the client has given up
            self.deliver(*answer)

    def deliver(self, status, body, headers, fault):
        closing = self.server.service.closing
        if fault == "hang":
            closing.wait()
        if fault in ("hang", "dropped"):
            return
        if fault == "wrong_shape":
            body = {"hello": "world"}
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if fault == "cut_json":
            data = data[: len(data) // 2]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if fault != "drip":
            self.send_header("content-length", str(len(data)))
        self.flush_headers() if fault == "drip_headers" else self.end_headers()
        while fault in ("drip", "drip_headers") and not closing.wait(0.01):
            self.wfile.write(b" ")
        self.wfile.write(data[: len(data) // 2] if fault == "cut_body" else data)

    def log_message(self, *_):
        pass
