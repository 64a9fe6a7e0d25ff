"""One request: what it asks for, the project that it is about, and the ways to answer it."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.browsing import Browsing, open_project
from hook_plugin.memory.facade import Memory
from hook_plugin.memory.workspace import Workspace
from hook_plugin.store.places import Place
from hook_plugin.viewer.rendering import render

_MOST_DIGITS = 9


@dataclass(frozen=True, slots=True)
class Notice:
    """What an action did. It names items by id, so that it holds no text that may be forgotten."""

    text: str
    ids: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Site:
    home: Home
    start: Place
    token: str = field(repr=False)
    # Each waits for the page that its action leads to, and is shown once.
    notices: dict[str, Sequence[Notice]] = field(default_factory=dict)


class Visit:
    def __init__(self, site: Site, fields: Mapping[str, str]) -> None:
        """`fields` has those of the query, the form and the path."""
        self.site = site
        self.project_id = fields.get("project") or site.start.project.id
        self._fields = fields
        self._workspace: Workspace | None = None

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()

    def field(self, name: str) -> str:
        return self._fields.get(name, "")

    @property
    def page_number(self) -> int:
        typed = self.field("page")
        return int(typed[:_MOST_DIGITS]) if typed.isdecimal() else 1

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            self._workspace = open_project(self.site.home, self.project_id, self.site.start)
        return self._workspace

    @property
    def memory(self) -> Memory:
        return Memory(self.workspace)

    @property
    def browsing(self) -> Browsing:
        return Browsing(self.workspace)

    def query(self, **fields: object) -> dict[str, object]:
        """What every link and form must carry, with these."""
        every = {"project": self.project_id, **fields, "token": self.site.token}
        return {name: value for name, value in every.items() if value}

    def url(self, path: str, **fields: object) -> str:
        return f"{path}?{urlencode(self.query(**fields))}"

    def show(self, template: str, status: int = 200, **values: object) -> Response:
        """A page about the project."""
        doubtful = self.browsing.count_doubtful()
        return self.show_without_memory(template, status, doubtful=doubtful, **values)

    def show_without_memory(self, template: str, status: int = 200, **values: object) -> Response:
        """One that reads no store, and so can be shown when one is damaged."""
        place = None
        with suppress(HookmemError, OSError):
            place = self.workspace.place
        frame = {
            "visit": self,
            "url": self.url,
            "root": place and place.root,
            "is_gone": place and not place.root.is_dir(),
            "is_in_git": place and place.checkout,
            "doubtful": 0,
            "notices": self.site.notices.pop(self.field("notice"), ()),
        }
        return render(template, status, **frame | values)

    def redirect(self, path: str, *notices: Notice, **fields: object) -> Response:
        key = secrets.token_hex(4)
        self.site.notices[key] = notices
        return RedirectResponse(self.url(path, **fields, notice=key), 303)
