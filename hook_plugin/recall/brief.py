"""The brief: the few cells worth knowing at the start, as text that is safe to put in CLAUDE.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from hook_plugin.records import (
    DETACHED,
    SHORT_ID_LENGTH,
    Cell,
    Conversation,
    Item,
    Origin,
    Speaker,
    Stop,
    Summary,
)

HEADING = "## Dated notes from earlier conversations (hookmem)"

_PREAMBLE = "Each was true when it was said. Where two disagree, the newer one holds."
_RECENT = "Recent conversations:"
_TOOLS = "hookmem's memory_search tool finds more, and memory_remember keeps or corrects a note."
FIXED_LINES = (_PREAMBLE, _RECENT, _TOOLS)
# The room that the text takes beside its lines, and what a list of conversations adds to that.
FRAME_CHARS = len(f"{HEADING}\n\n{_PREAMBLE}\n\n\n{_TOOLS}")
RECENT_CHARS = len(f"\n\n{_RECENT}\n")
SUMMARY_OF = "summary of "
SAID_BY = {
    Speaker.USER: "the user said",
    Speaker.AGREED: "the user agreed to",
    Speaker.ASSISTANT: "Claude found",
}
_FILES_SHOWN = 3
_CELL_LINE = re.compile(rf"- \d{{4}}-\d\d-\d\d, .*\[([0-9a-f]{{{SHORT_ID_LENGTH}}})\]")
_CODE_OR_IMPORT = re.compile(r"`[^`]+`|(?<![\w`])(?P<import>@[^\s`]*[^\s`.,;:!?)])|(?P<tick>`)")


@dataclass(frozen=True, slots=True)
class Budget:
    max_items: int
    max_chars: int


@dataclass(frozen=True, slots=True)
class Brief:
    cells: Sequence[Cell] = ()
    conversations: Sequence[Conversation] = ()  # the first may be a Stop
    summaries: Sequence[Summary] = ()

    @property
    def stop(self) -> Stop | None:
        return next((each for each in self.conversations if isinstance(each, Stop)), None)

    @property
    def served(self) -> list[Cell]:
        """The cells that have a line, and those that a summary states."""
        return [*self.cells, *(cell for summary in self.summaries for cell in summary.cells)]

    @property
    def text(self) -> str:
        dated = [(cell.pinned, cell.said_at, cell_line(cell)) for cell in self.cells]
        dated += [(False, _last_said(each), summary_line(each)) for each in self.summaries]
        lines = [line for *_, line in sorted(dated, key=lambda entry: entry[:2], reverse=True)]
        parts = [_PREAMBLE, "\n".join(lines)] if lines else []
        if self.stop:
            parts.append(stop_line(self.stop))
        if recent := [each for each in self.conversations if not isinstance(each, Stop)]:
            parts += [_RECENT, "\n".join(map(conversation_line, recent))]
        return "\n\n".join([HEADING, *parts, _TOOLS]) if parts else ""

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "results": [cell.to_json() for cell in self.cells],
            "summaries": [summary.to_json() for summary in self.summaries],
            "stop": self.stop and self.stop.to_json(),
        }


def cell_line(cell: Cell, remark: str = "") -> str:
    return dated_line(cell, SAID_BY[cell.said_by], "pinned" * cell.pinned, remark)


def dated_line(item: Item, said_by: str, *remarks: str) -> str:
    """`said_by` serves unless it comes from a note or a commit."""
    if item.source.kind == Origin.FILE:
        said_by = f"noted in {defused(PurePath(item.source.path or '').name.replace(':', ' '))}"
    elif item.source.kind == Origin.COMMIT:
        said_by = f"commit {(item.source.commit or '')[:SHORT_ID_LENGTH]} says"
    branch = f"on the branch {defused(item.unmerged)}" if item.unmerged else ""
    said = ", ".join(filter(None, (said_by, branch, *remarks)))
    return f"- {item.said_at[:10]}, {said}: {defused(item.text)} [{item.short_id}]"


def summary_line(summary: Summary) -> str:
    topic, first = summary.topic, min(cell.said_at for cell in summary.cells)[:10]
    last = _last_said(summary)[:10]
    about = f"{len(summary.cells)} notes on {defused(topic.topic.replace(':', ' '))}"
    since = f" since {first}" if first != last else ""
    return f"- {last}, {SUMMARY_OF}{about}{since}: {defused(topic.text)} [{topic.short_id}]"


def stop_line(stop: Stop) -> str:
    places = {None: "work", DETACHED: "work on this detached HEAD"}
    work = places.get(stop.branch, f"work on the branch {stop.branch}")
    text = f'{work} stopped at "{stop.subject}"'
    text += f', after "{stop.after}"' if stop.after else ""
    text += _edited(stop.files)
    text += "" if text.endswith(('."', '?"', '!"')) else "."
    text += f' Claude ended with: "{stop.ending}"' if stop.ending else ""
    text += f" Still to do: {stop.task.text}" if stop.task else ""
    return f"- {stop.last_at[:10]}, {defused(text)} [{stop.passage[:SHORT_ID_LENGTH]}]"


def conversation_line(conversation: Conversation) -> str:
    edited = _edited(conversation.files)
    return defused(f'- {conversation.last_at[:10]}: "{conversation.subject}"{edited}')


def cell_lines(text: str) -> dict[str, str]:
    """The lines in a brief's text that end in an id, by that short id."""
    matches = (_CELL_LINE.fullmatch(line.strip()) for line in text.splitlines())
    return {match[1]: match[0] for match in matches if match}


def is_a_summary(line: str) -> bool:
    return line.partition(", ")[2].startswith(SUMMARY_OF)


@lru_cache(maxsize=256)
def defused(text: str) -> str:
    """One line that can neither open or close a comment, nor import a file."""

    def quote(match: re.Match[str]) -> str:
        if match["import"]:
            return f"`{match['import']}`"
        return "'" if match["tick"] else match[0]  # a stray one would pair up with ours

    line = re.sub(r"`{2,}", "`", " ".join(text.split()))
    line = re.sub(r"<!-{2,}", "<!-", re.sub(r"(?<!-)-{2,}+!?>", "->", line))
    return _CODE_OR_IMPORT.sub(quote, line).replace("``", "` `")


def _last_said(summary: Summary) -> str:
    return max(cell.said_at for cell in summary.cells)


def _edited(files: Sequence[str]) -> str:
    more = f" and {len(files) - _FILES_SHOWN} more" if len(files) > _FILES_SHOWN else ""
    return f" (edited {', '.join(files[:_FILES_SHOWN])}{more})" if files else ""
