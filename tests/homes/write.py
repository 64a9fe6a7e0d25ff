"""`python -m tests.homes.write` keeps a well-used home of this version, for later ones to open.

Beside the home go its export, its sync remote, and what the commands said of it.
"""

import json
import os
import shutil
import tarfile
from pathlib import Path

from hook_plugin import __version__, client
from hook_plugin.memory import daemon_control
from hook_plugin.memory.backups import back_up_all
from tests import replies
from tests.conftest import Machine, fetched_model, git
from tests.conversations import OTHER_RULE, RULE
from tests.repositories import commit, switch
from tests.services import Service

ROOT = Path("/tmp/example")
PROJECT = ROOT / "code" / "shop"
FORGOTTEN = "The staging password rotates every Friday at noon."
QUEUED = "Releases are always tagged by the person on call."
_KEPT = (".hookmem", ".claude", "code", "remote.git", "export.jsonl", "said.json")
_LEFT_OUT = {"models", "run", "daemon.log", "hooks"}


def said_by(machine, project):
    """What must stay true. A later version may add keys."""
    with machine.memory(project) as memory:
        cells = memory.cells(history=True)
        return {
            "cells": [cell.to_json() for cell in cells],
            "words": [[each.text for each in memory.show(cell.id).evidence] for cell in cells],
            "topics": [topic.to_json() for topic in memory.topics()],
            "notes": {note.name: memory.read_note(note.name).text for note in memory.notes()},
        }


def _live_in(machine):
    repo = machine.repo
    git(repo, "remote", "add", "origin", "https://example.com/me/shop.git")
    commit(
        repo, "Retry uploads three times\n\nThe gateway drops one in fifty.", {"up.py": "N = 3\n"}
    )
    machine.configure("brief.max_items", 20)
    machine.run("config", "set", "git.trunk", "main", "--project", repo)
    machine.note("team.md", "---\npinned: true\n---\n- Invoices are numbered per country.\n")
    machine.run("note", "write", "Staging runs on port 5433.", "--file", "ports.md")
    machine.run("note", "write", "My editor is Helix.", "--file", "me.md", "--global")
    machine.say(RULE)
    machine.say("In all my projects, I prefer tabs over spaces.", "tabs")
    machine.say("The upload limit is 10 MB.", "old", day="2026-03-03")
    machine.say("The upload limit is now 25 MB.", "new", day="2026-04-20")
    machine.say(FORGOTTEN, "secret")
    machine.run("forget", "staging", "password", "--yes")
    with Service("openai") as service:
        reworded = replies.cell("Timestamps are kept in UTC.", rewords=["d1"], topic="Time")
        service.answer = lambda request: replies.cells(reworded)
        machine.use("llm", service)
        machine.say(OTHER_RULE, "time")
        machine.run("config", "set", "llm.provider", "none")
        machine.run("config", "set", "llm.base_url", "null")
    with machine.memory() as memory:
        memory.pin(memory.search("pnpm")[0].id)
        memory.edit(memory.remember("We deploy on Mondays.").id, "We deploy on Tuesdays.")
        memory.retire(memory.remember("The shop has no search.").id)
        memory.remember("`N` in up.py is 3.")
    machine.index()
    commit(repo, "Retry five times", {"up.py": "N = 5\n"})
    switch(repo, "search")
    commit(repo, "Search with Postgres, since it needs no extra service", {"search.py": ""})
    machine.remember("The search index is rebuilt every night.")
    machine.index()
    machine.event("SessionStart", source="startup")
    git(ROOT, "init", "-q", "--bare", "remote.git")
    machine.run("sync", "--remote", ROOT / "remote.git", "--yes")
    machine.run("export", ROOT / "export.jsonl", "--all-projects")
    daemon_control.stop(machine.home)
    machine.index()
    back_up_all(machine.home)
    chat = machine.conversation("queued").user(QUEUED).assistant("Noted.")
    client.enqueue(str(machine.home.path), "capture", transcript=str(chat.save()))


def _anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry if _LEFT_OUT.isdisjoint(Path(entry.name).parts) else None


def main():
    ROOT.mkdir()
    os.environ["HOME"] = str(ROOT)
    try:
        machine = Machine(ROOT, fetched_model())
        machine.add_model()
        _live_in(machine)
        (ROOT / "said.json").write_text(json.dumps(said_by(machine, PROJECT), indent=1))
        with tarfile.open(Path(__file__).with_name(f"{__version__}.tar.xz"), "x:xz") as archive:
            for name in _KEPT:
                archive.add(ROOT / name, name, filter=_anonymous)
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
