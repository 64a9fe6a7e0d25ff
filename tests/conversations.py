"""Write transcripts as Claude Code does."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

RULE = "We always use pnpm in this repo, because npm rewrites the lockfile."
OTHER_RULE = "All timestamps are stored in UTC and converted only for display."
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "The user provided the following reason for the rejection: "
)


class Conversation:
    def __init__(self, path, cwd, day="2026-03-02", branch="main"):
        self.path = Path(path)
        self.cwd = str(cwd)
        self.branch = branch
        self.session = self.path.stem
        self.tip = None
        self.records = []
        self.clock = datetime.fromisoformat(day).replace(hour=9, tzinfo=UTC)
        self._saved = 0

    def add(self, kind, **fields):
        self.clock += timedelta(seconds=7)
        own = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session}/{len(self.records)}"))
        self.records.append(
            {
                "parentUuid": self.tip,
                "isSidechain": False,
                "cwd": self.cwd,
                "sessionId": self.session,
                "gitBranch": self.branch,
                "type": kind,
                "uuid": own,
                "timestamp": self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                **fields,
            }
        )
        self.tip = own
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, content, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.add("assistant", message={"role": "assistant", "content": blocks}, **fields)

    def tool(self, name, given, result="ok", error=False, details=None):
        call = f"toolu_{self.session}_{len(self.records)}"
        self.assistant([{"type": "tool_use", "id": call, "name": name, "input": given}])
        block = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": error}
        return self.user([block], toolUseResult=details or result)

    def edit(self, file, old="the line as it was", new="the line as it is now", **outcome):
        given = {"file_path": f"{self.cwd}/{file}", "old_string": old, "new_string": new}
        return self.tool("Edit", given, **outcome)

    def text(self, first=0):
        return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in self.records[first:])

    def save(self):
        """Append the records that are not in the file yet."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as stream:
            stream.write(self.text(self._saved))
        self._saved = len(self.records)
        return self.path
