"""The one place where providers touch the network: a POST with a deadline."""

import json
import math
import socket
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from typing import Any

import httpx

from hook_plugin.calls import ProviderError, TryAgain
from hook_plugin.providers.failures import quoted

_CONNECT_SECONDS = 10
_MAX_REPLY_BYTES = 32 * 2**20
_MAX_WAIT_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Address:
    """A base URL. Its text has no password and no query, either of which may be a secret."""

    url: httpx.URL

    @classmethod
    def parse(cls, typed: str, service: str) -> "Address":
        typed = typed.strip()
        with suppress(httpx.InvalidURL, ValueError):
            url = httpx.URL(typed if "://" in typed else f"http://{typed}")
            address = cls(url)
            # Guessing http for another machine would send the key in the clear.
            clear = "://" in typed or address.is_loopback
            # An @ further on is the rest of a password that holds a / ? or #.
            whole = "@" not in str(url.copy_with(userinfo=b"")).replace("/@", "/")
            valid = url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16
            if clear and whole and valid:
                return address
        raise ProviderError(
            f"{service}.base_url is not a web address. Write it like https://host/path."
        )

    def __str__(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}"

    @property
    def path(self) -> str:
        return self.url.raw_path.decode().partition("?")[0].rstrip("/")

    @property
    def secrets(self) -> list[str]:
        return [self.url.password or self.url.username, *self.url.params.values()]

    @property
    def is_loopback(self) -> bool:
        try:
            number = ip_address(self.url.host)
        except ValueError:
            return f".{self.url.host}".rstrip(".").endswith(".localhost")
        return number.is_loopback or number.is_unspecified

    def at(self, path: str) -> "Address":
        return Address(self.url.copy_with(path=path))


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def should_retry(self) -> bool | None:
        return {"true": True, "false": False}.get(self.headers.get("x-should-retry", "").lower())

    @property
    def retry_after(self) -> float | None:
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                return bounded_wait(float(self.headers[name]) * unit)
        with suppress(ValueError, OverflowError):
            if date := parsedate_tz(self.headers.get("retry-after", "")):
                return bounded_wait(mktime_tz(date) - time.time())
        return None


def bounded_wait(seconds: float) -> float | None:
    return min(max(seconds, 0), _MAX_WAIT_SECONDS) if math.isfinite(seconds) else None


def post(
    address: Address, headers: Mapping[str, str], body: object, seconds: float, service: str
) -> Response:
    """One attempt. Any status is a response; the lack of one is a ProviderError."""
    exchange = _Exchange(_client(address, seconds))
    fix = f"Check that it is running and that {service}.base_url is right."
    try:
        return exchange.within(seconds, address, headers, body)
    except (TimeoutError, httpx.TimeoutException):
        message = f"{address} did not answer in time (the limit is {seconds:g} s). {fix}"
    except _TooLarge:
        message = f"{address} sent over {_MAX_REPLY_BYTES // 2**20} MB in one reply. {fix}"
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise ProviderError(
                f"The certificate of {address} is not trusted. Check {service}.base_url, or name "
                "your authority's file in SSL_CERT_FILE and run `hookmem daemon stop`."
            ) from None
        # A protocol error quotes what was on the wire, which may be the key.
        reason = type(error).__name__ if exchange.sent else quoted(str(error))
        cause = "broke off its reply" if exchange.sent else "cannot be reached"
        message = f"{address} {cause} ({reason}). {fix}"
    raise TryAgain(message, billed=exchange.sent)


def _client(address: Address, seconds: float) -> httpx.Client:
    # Loading the authorities takes longer than a whole call to a local server.
    verify = address.url.scheme == "https"
    try:
        return httpx.Client(
            # With a transport of its own, a client ignores the proxy variables.
            transport=httpx.HTTPTransport(verify=verify) if address.is_loopback else None,
            verify=verify,
            timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            follow_redirects=False,
            # A compressed reply could pass the size limit many times over in one chunk.
            headers={"accept-encoding": "identity", "content-type": "application/json"},
        )
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        raise ProviderError(
            "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY or SSL_CERT_FILE holds a value that "
            "cannot be used, such as a SOCKS proxy. Correct it and run `hookmem daemon stop`."
        ) from None


class _TooLarge(Exception):
    pass


class _Exchange:
    """Runs on a thread: httpx limits each read, but not their sum, nor the look-up of a name."""

    def __init__(self, client: httpx.Client) -> None:
        self.sent = False
        self._client = client
        self._abandoned = False
        self._socket: socket.socket | None = None

    def within(
        self, seconds: float, address: Address, headers: Mapping[str, str], body: object
    ) -> Response:
        outcome: Future[Response] = Future()

        def run() -> None:
            try:
                outcome.set_result(self._fetch(address, headers, body))
            except Exception as error:  # raised again on the caller's thread
                outcome.set_exception(error)

        threading.Thread(target=run, name="hookmem-post", daemon=True).start()
        try:
            return outcome.result(seconds)
        finally:
            self._abandoned = True
            if self._socket and not outcome.done():
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)

    def _fetch(self, address: Address, headers: Mapping[str, str], body: object) -> Response:
        with (
            self._client,
            self._client.stream(
                "POST",
                address.url,
                headers=headers,
                content=json.dumps(body).encode(),
                extensions={"trace": self._trace},
            ) as response,
        ):
            received = bytearray()
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > _MAX_REPLY_BYTES:
                    raise _TooLarge
            return Response(response.status_code, response.headers, bytes(received))

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_headers.started"):
            # A CONNECT goes only as far as the proxy.
            self.sent = details["request"].method == b"POST"
            # The caller may already have told the ledger that nothing was sent.
            if self._abandoned:
                raise TimeoutError
