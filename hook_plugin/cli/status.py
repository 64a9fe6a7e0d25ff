"""`hookmem status`."""

from typing import Any

from hook_plugin.cli import daemon, sync
from hook_plugin.cli.common import JsonOption, ProjectOption, print_json
from hook_plugin.display import counted, tilde
from hook_plugin.home import Home
from hook_plugin.memory.status import status_of
from hook_plugin.memory.workspace import Workspace

_MOST_LISTED = 15


def status(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Say what has been learned, and whether anything is stuck."""
    with Workspace.named(Home.locate(), project) as workspace:
        report = status_of(workspace)
    if as_json:
        print_json(report)
        return
    installed = "" if report["installed"] else " (no hooks yet: run `hookmem install`)"
    held = [counted(report[f"{noun}s"], noun) for noun in ("cell", "passage", "conversation")]
    held[0] += f" ({report['retired']:,} retired)" if report["retired"] else ""
    held += [counted(report[f"{noun}s"], noun) for noun in ("note", "commit") if report[f"{noun}s"]]
    doubtful = f"{counted(report['doubtful'], 'cell')}; `hookmem check` lists them"
    section = report["memory_file"]
    rows = {
        "hookmem": [f"{report['version']} in {tilde(report['home'])}{installed}"],
        "Project": [tilde(report["project"]) + (" (excluded)" if report["excluded"] else "")],
        "Memory": [", ".join(held)],
        "Doubtful": [doubtful] if report["doubtful"] else [],
        "Section": [tilde(section) if section else "in no file; the brief goes as hook context"],
        "Search": [_search_line(report["search"])],
        "LLM": _llm_lines(report["llm"]),
        "Embedder": _service_lines(report["embedder"]),
        "Daemon": [daemon.state_line(report["daemon"])],
        "Sync": sync.status_lines(report["sync"]),
        "Queue": [_queue_line(report["queue"])],
        "Transcripts": [_transcripts_line(report["transcripts"])],
        "Stalled": [report["last_error"]] if report["last_error"] else [],
        "Set aside": _problem_lines(report["set_aside"]),
        "Notes": _problem_lines(report["note_problems"]),
        "Projects": [tilde(root) for root in report["projects"]],
    }
    for label, lines in rows.items():
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED} more (see --json)"]
        for at, line in enumerate(lines):
            print(f"{'' if at else label:<12} {line}")


def _problem_lines(problems: list[dict[str, str]]) -> list[str]:
    return [f"{tilde(each['path'])}: {each['reason']}" for each in problems]


def _search_line(search: dict[str, Any]) -> str:
    if search["mode"] == "keywords":
        return f"keywords only. {search['problem'] or 'embedder.provider is none.'}"
    pending = search["vectors_pending"]
    waiting = f"; vectors for {counted(pending, 'item')} are still to come" if pending else ""
    return f"keywords and meaning ({search['model']}){waiting}"


def _llm_lines(llm: dict[str, Any]) -> list[str]:
    if llm["provider"] == "none":
        return ["none; no tokens are spent"]
    first, *rest = _service_lines(llm)
    lines = [first, f"backlog: {counted(llm['backlog'], 'passage')}", *rest]
    if llm["needs_consent"]:
        older = counted(llm["needs_consent"], "older passage")
        lines.append(f"not sent: {older} of this project; `hookmem index` offers them")
    for reason, count in llm["set_aside"].items():
        lines.append(f"set aside: {counted(count, 'passage')}, since {reason}")
    return lines


def _service_lines(service: dict[str, Any]) -> list[str]:
    if service["provider"] in ("none", "local"):
        return []
    lines = [
        f"{service['provider']} ({service['model'] or 'no model'}): {service['tokens_used']:,} of "
        f"{service['daily_tokens']:,} tokens used in the last 24 hours",
        f"last success: {service['last_success_at'] or 'none yet'}",
    ]
    if service["stalled_since"]:
        lines.append(f"waiting since {service['stalled_since']}")
    if service["problem"]:
        lines.append(f"problem: {service['problem']}")
    if service["last_error"] and service["last_error"] not in (service["problem"] or ""):
        lines.append(f"last error, at {service['last_error_at']}: {service['last_error']}")
    return lines


def _queue_line(queue: dict[str, int]) -> str:
    if not queue["waiting"]:
        return "empty"
    return f"{counted(queue['waiting'], 'job')}, the oldest for {queue['oldest_seconds']:,} s"


def _transcripts_line(totals: dict[str, Any]) -> str:
    if not totals["read"]:
        return "none read yet"
    line = f"{totals['read']:,} read, last at {totals['last_read_at']}"
    if totals["broken_lines"] or totals["unknown_records"]:
        line += f"; {counted(totals['broken_lines'], 'broken or oversized line')} and"
        line += f" {counted(totals['unknown_records'], 'unknown record')} skipped"
    return line
