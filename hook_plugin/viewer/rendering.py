"""The templates, which escape every value, and the words that they share."""

from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from hook_plugin.display import counted, local_time, tilde
from hook_plugin.records import EVERYWHERE, SHORT_ID_LENGTH, CellType
from hook_plugin.viewer import prose


def render(template: str, status: int = 200, **values: object) -> HTMLResponse:
    page = _TEMPLATES.get_template(f"{template}.html").render(values)
    return HTMLResponse(page.encode(errors="replace"), status)  # a path may not be Unicode


def _day_and_month(day: date) -> str:
    return f"{day.day} {day:%b}"


_TEMPLATES = Environment(
    loader=PackageLoader("hook_plugin.viewer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    EVERYWHERE=EVERYWHERE.root,
    TYPES={kind: kind.replace("_ref", " reference").capitalize() for kind in CellType},
)
_TEMPLATES.filters.update(
    counted=counted,
    day_and_month=_day_and_month,
    file_name=lambda path: Path(path).name or str(path),
    lines=prose.lines,
    local=local_time,
    number="{:,}".format,
    short=lambda item_id: item_id[:SHORT_ID_LENGTH],
    spans=prose.spans,
    tilde=tilde,
    turns=prose.turns,
    without_rules=prose.without_rules,
)
