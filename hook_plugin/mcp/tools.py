"""The tools. Their docstrings and argument descriptions are what the model reads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from hook_plugin.errors import HookmemError, explained
from hook_plugin.home import Home
from hook_plugin.mcp import results
from hook_plugin.memory import daemon_control
from hook_plugin.memory.facade import Memory

MAX_RESULTS = 25

_ID = re.compile(r"\[?[0-9a-fA-F]{3,}\]?")

Scope = Annotated[
    Literal["project", "global"],
    Field(description="global is for what holds in all of the user's projects."),
]


class Tools:
    def __init__(self, project: str | None) -> None:
        self._project = project

    def memory_search(
        self,
        query: Annotated[str, Field(description="Words, a name or a question.")],
        source_type: Annotated[
            Literal["conversation", "file", "commit", "all"], Field(description="file is notes.")
        ] = "all",
        detail_level: Annotated[
            Literal["full", "summary"],
            Field(description="summary gives topic summaries or short statements only."),
        ] = "full",
        limit: Annotated[int, Field(ge=1, description=f"At most {MAX_RESULTS}.")] = 10,
        max_results: Annotated[int | None, Field(ge=1, description="Same as limit.")] = None,
    ) -> str:
        """Search earlier conversations, decisions and notes, by keyword and by meaning.

        Gives dated snippets, best first. memory_get gives the whole of one.
        """
        if not query.strip():
            raise ToolError("query is empty. Give words, a name or a question.")
        limit = min(max_results or limit, MAX_RESULTS)
        with self._memory(needs_model=True) as memory:
            found = memory.search(
                query,
                limit=limit,
                source=source_type,
                detail=detail_level,
                max_chars=results.SNIPPET_CHARS,
            )
        return results.found(found)

    def memory_get(
        self,
        path: Annotated[str, Field(description="A note's name or path, or a result's id.")],
        first: Annotated[int, Field(alias="from", ge=1, description="The first line.")] = 1,
        lines: Annotated[int, Field(ge=0, description="How many lines; 0 is all that fit.")] = 0,
    ) -> str:
        """Read a note, or a search result in full with the words that it came from."""
        with self._memory() as memory:
            is_id = _ID.fullmatch(path.strip()) and not any(
                note.name == f"{path}.md" for note in memory.notes()
            )
            if is_id:
                return results.explanation(memory.show(path), first, lines)
            return results.note_lines(memory.read_note(path, first, lines))

    def memory_list(self) -> str:
        """List the notes of this project and those for all projects."""
        with self._memory() as memory:
            return results.notes(memory.notes())

    def memory_write(
        self,
        content: Annotated[str, Field(description="Markdown. Headings help search.")],
        file: Annotated[
            str | None, Field(description="A name such as deploy.md; by default today's date.")
        ] = None,
        scope: Scope = "project",
    ) -> str:
        """Append to a markdown note, searchable at once. For more than a sentence or two."""
        # A file's clock ticks more coarsely than ours.
        started = (datetime.now(UTC) - timedelta(seconds=0.05)).isoformat()
        with self._memory(needs_model=True) as memory:
            note = memory.write_note(content, file, everywhere=scope == "global")
            own = (
                each for each in memory.cells(limit=MAX_RESULTS) if each.source.path == note.path
            )
            chains = (memory.show(each.id).chain for each in own if each.said_at >= started)
            return results.written(note, [cell for chain in chains for cell in chain[:-1]])

    def memory_remember(
        self,
        content: Annotated[str, Field(description="One or two sentences that stand alone.")],
        type: Literal["fact", "decision", "preference", "task", "risk", "code_ref"] | None = None,
        replaces: Annotated[
            str | None, Field(description="The id of a memory that this one corrects.")
        ] = None,
        scope: Scope | None = None,
    ) -> str:
        """Remember one lasting statement for later conversations, or correct a wrong memory."""
        with self._memory(needs_model=True) as memory:
            cell = memory.remember(
                content,
                type=type,
                everywhere=scope and scope == "global",
                replaces=replaces or None,
                said_by="assistant",
            )
            replaced = memory.show(replaces).item if replaces else None
        return results.remembered(cell, replaced)

    def memory_retire(
        self, id: Annotated[str, Field(description="From a search result or the brief.")]
    ) -> str:
        """Stop serving a memory that is wrong or no longer holds. It stays in the history."""
        with self._memory() as memory:
            return results.retired(memory.retire(id))

    @contextmanager
    def _memory(self, needs_model: bool = False) -> Iterator[Memory]:
        """Opened for each call, since calls run on any thread and the settings may change."""
        try:
            if needs_model:
                # One warm model serves every conversation. Without a daemon, `Memory` makes do.
                with suppress(HookmemError):
                    daemon_control.start(Home.locate())
            with Memory.open(self._project) as memory:
                yield memory
        except HookmemError as error:
            raise ToolError(str(error)) from None
        except OSError as error:
            raise ToolError(explained(error)) from None
