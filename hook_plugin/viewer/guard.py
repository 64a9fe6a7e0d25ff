"""What every request must pass, and the headers on every answer.

There is no cookie: a browser would send it to every other port of this machine too.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hook_plugin.viewer.address import Address
from hook_plugin.viewer.rendering import render

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._address = address
        self._ticket_is_spent = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._instead(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        if request.headers.get("host", "").lower() not in self._address.hosts:
            return PlainTextResponse("Use the address that `hookmem ui` printed.", 403)
        if not _has_our_origin(request):
            return PlainTextResponse("Refused: this did not come from the viewer's own page.", 403)
        if _carries(request, "token", self._address.token):
            return None
        if request.scope["path"].startswith("/static/"):  # no memory, and the page below needs it
            return None
        if not self._ticket_is_spent and _carries(request, "ticket", self._address.ticket):
            self._ticket_is_spent = True
            return RedirectResponse(self._address.url, 303)
        return render("locked", 403)


def _has_our_origin(request: Request) -> bool:
    origin = request.headers.get("origin")
    if origin is None:
        return request.method in ("GET", "HEAD")
    if origin == "null":  # as our own forms send, since they send no referrer
        return request.headers.get("sec-fetch-site") == "same-origin"
    return origin == f"http://{request.headers['host']}"


def _carries(request: Request, name: str, secret: str) -> bool:
    given = request.query_params.get(name, "").encode(errors="replace")
    return secrets.compare_digest(given, secret.encode())
