"""The fields that `claude_code.py` reads. The parser skips the rest, which is most of the bytes."""

from typing import Any, TypedDict


class Block(TypedDict, total=False):
    type: Any
    text: Any
    id: Any
    name: Any
    input: Any
    tool_use_id: Any
    content: Any
    is_error: Any


class Message(TypedDict, total=False):
    model: Any
    content: str | list[Block]


class Details(TypedDict, total=False):
    plan: Any
    questions: Any
    answers: Any


class Fields(TypedDict, total=False):
    type: Any
    subtype: Any
    uuid: Any
    parentUuid: Any
    sessionId: Any
    leafUuid: Any
    messageId: Any
    agentId: Any
    timestamp: Any
    cwd: Any
    gitBranch: Any
    origin: Any
    isSidechain: Any
    isMeta: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    attachment: Any
    message: Message
    toolUseResult: Details | str | list[Any] | None
