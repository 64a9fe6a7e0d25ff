"""The routes, and the pages that errors become."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from hook_plugin.errors import HookmemError, StoreError
from hook_plugin.memory.browsing import NotFound
from hook_plugin.viewer import actions, pages
from hook_plugin.viewer.rendering import render
from hook_plugin.viewer.visit import Site, Visit

_Handler = Callable[[Visit], Response]

_PAGES: dict[str, _Handler] = {
    "/": pages.front,
    "/projects": pages.projects,
    "/cells": pages.cells,
    "/topics": pages.topics,
    "/doubtful": pages.doubtful,
    "/search": pages.search,
    "/brief": pages.brief,
    "/injections": pages.injections,
    "/spending": pages.spending,
    "/item/{id}": pages.item,
    "/item/{id}/edit": actions.ask_for_edit,
    "/item/{id}/forget": actions.ask_to_forget,
}
_ACTIONS: dict[str, _Handler] = {
    "/item/{id}/edit": actions.edit,
    "/item/{id}/pin": actions.pin,
    "/item/{id}/unpin": actions.unpin,
    "/item/{id}/retire": actions.retire,
    "/item/{id}/restore": actions.restore,
    "/item/{id}/share": actions.share,
    "/item/{id}/forget": actions.forget,
}


def build_app(site: Site) -> Starlette:
    def route(path: str, handler: _Handler, method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            form = parse_qsl((await request.body()).decode(errors="replace"))
            fields = {**request.query_params, **dict(form), **request.path_params}
            # Each in a thread with its own connections, so a slow one holds up no other.
            return await run_in_threadpool(_answer, handler, Visit(site, fields))

        return Route(path, endpoint, methods=[method])

    def unrouted(request: Request, error: Exception) -> Response:
        if request.scope["path"].startswith("/static/"):  # asked without the token, so told none
            return render("locked", 404)
        with closing(Visit(site, request.query_params)) as visit:
            if isinstance(error, HTTPException):
                return _problem(visit, error.status_code, "No such page", "Check the address.")
            cause = "This is a fault in hookmem. The terminal of `hookmem ui` has the details."
            return _problem(visit, 500, "Something went wrong", cause)

    return Starlette(
        routes=[
            *(route(path, handler, "GET") for path, handler in _PAGES.items()),
            *(route(path, handler, "POST") for path, handler in _ACTIONS.items()),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        exception_handlers={HTTPException: unrouted, Exception: unrouted},
    )


def _answer(handler: _Handler, visit: Visit) -> Response:
    with closing(visit):
        try:
            return handler(visit)
        except NotFound as error:
            return _problem(visit, 404, "Not found", str(error))
        except StoreError as error:
            return _problem(visit, 503, "This memory cannot be opened", str(error))
        except HookmemError as error:
            return _problem(visit, 400, "That did not work", str(error))
        except OSError as error:
            cause = f"{error.filename or 'A file'}: {error.strerror or error}."
            return _problem(visit, 503, "A file cannot be used", f"{cause} Check its permissions.")


def _problem(visit: Visit, status: int, title: str, cause: str) -> Response:
    return visit.show_without_memory("problem", status, title=title, cause=cause)
