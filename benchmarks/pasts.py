"""Give a scratch project a past: chats as transcripts, and commits as commits."""

import json
import os
import subprocess
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.scratch import hookmem
from tests.conversations import Conversation


def json_lines(file: Path) -> list[Any]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line]


class Past:
    """Each chat or commit comes a day after the last."""

    def __init__(self, root: Path, name: str) -> None:
        self.project = root / name
        # What plain retrieval ranks: each turn and commit message.
        self.texts: list[str] = []
        self._transcripts = root / f"{name}-transcripts"
        self._day = date(2026, 1, 1)
        subprocess.run(["git", "init", "-q", "-b", "main", self.project], check=True)
        self._git("commit", "--allow-empty", "-qm", name)

    def chat(self, name: str, turns: Iterable[tuple[str, str]]) -> None:
        """A turn is `user`, `assistant` or `edit`, with its text or path."""
        chat = Conversation(self._transcripts / f"{name}.jsonl", self.project, self._next_day())
        for role, text in turns:
            getattr(chat, role)(text)
            self.texts += [text] * (role != "edit")
        chat.save()

    def commit(self, subject: str, body: str, path: str) -> str:
        self._next_day()
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.project / path).open("a") as stream:
            stream.write(f"change {len(self.texts)}\n")
        self.texts.append(f"{subject}\n\n{body}")
        self._git("add", "-A")
        self._git("commit", "-qm", self.texts[-1])
        return self._git("rev-parse", "HEAD")

    def learn(self) -> None:
        if self._transcripts.exists():
            hookmem("index", self._transcripts)
        hookmem("index", "--project", self.project)

    def _next_day(self) -> str:
        self._day += timedelta(days=1)
        return self._day.isoformat()

    def _git(self, *arguments: str) -> str:
        moment = f"{self._day}T09:00:00Z"
        variables = os.environ | {"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment}
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", str(self.project), *identity, *arguments]
        return subprocess.check_output(command, env=variables, text=True).strip()
