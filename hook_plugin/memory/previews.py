"""What the hooks would tell a new conversation, worked out without telling one."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from hook_plugin.memory import recalling
from hook_plugin.memory.catching_up import catch_up
from hook_plugin.memory.meaning import meaning_of_a_prompt
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall import brief, recalled
from hook_plugin.records import Cell, Conversation, Item


@dataclass(frozen=True, slots=True)
class Brief:
    """What the next conversation will be told, and what has a line in it."""

    text: str
    cells: list[Cell]
    conversations: list[Conversation]

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "results": [cell.to_json() for cell in self.cells]}


@dataclass(frozen=True, slots=True)
class Recall:
    """What a prompt would be given. Each result's text is the part of it that is told."""

    text: str
    results: list[Item]


def next_brief(workspace: Workspace) -> brief.Brief:
    catch_up(workspace)
    return workspace.brief()


def recall_for(workspace: Workspace, prompt: str) -> recalled.Recall:
    catch_up(workspace)
    meaning_of = partial(meaning_of_a_prompt, home=workspace.home, config=workspace.config)
    return recalling.recall(workspace, prompt, recalling.known_at_the_start(workspace), meaning_of)
