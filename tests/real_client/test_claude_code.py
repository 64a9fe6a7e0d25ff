"""What the model is really sent by Claude Code with hookmem installed. `run.sh` runs these.

They show that the brief, prompt and file recall, and what is restored after `/compact` reach the
model once; that the tools are listed and answer; that the plugin validates and loads beside the
installer's hooks; and that the `claude-cli` provider fires no hook and leaves no transcript. The
plugin's own first set-up is not covered, nor is the interactive mode.
"""

import json
import os
import re
import socket
import subprocess

import pytest

from hook_plugin.memory import daemon_control
from tests.conftest import CHECKOUT, commit_file, eventually
from tests.real_client.messages import Messages

DECISION = "We decided to export invoices as Parquet, because CSV loses the column types."
PROGRAM = os.environ["HOOKMEM_REAL_CLIENT"]
KEY = "sk-ant-made-up"


class Claude:
    def __init__(self, machine, api):
        self.machine, self.api = machine, api

    def run(self, *arguments):
        self.machine.ran_a_hook = True
        variables = {
            "HOME": str(self.machine.root),
            "PATH": "/usr/bin:/bin",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.machine.repo,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, prompt, *options, replies=()):
        """Gives each request that the model got."""
        self.api.script, self.api.requests = list(replies), []
        result = json.loads(self.run("-p", prompt, "--output-format", "json", *options))
        self.session = result["session_id"]
        return self.api.requests


def words_of(request):
    return json.dumps([request.get("system"), request["messages"]], ensure_ascii=False)


@pytest.fixture
def claude(machine):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run these through run.sh."
    with Messages() as api:
        yield Claude(machine, api)
        api.shutdown()


@pytest.fixture
def installed(claude):
    claude.machine.run("install", "--yes")
    return claude.machine


def test_a_decision_reaches_the_first_request_of_the_next_conversation(claude, installed):
    claude.ask(DECISION, replies=["Noted."])
    eventually(lambda: DECISION in installed.texts())

    for _ in range(2):  # first by the hook's context, then by the file
        (request,) = claude.ask("What does the README say?")
        assert DECISION in words_of(request)
    assert "CLAUDE.local.md" in words_of(request)
    assert words_of(request).count(f"the user said: {DECISION}") == 1
    assert installed.texts() == [DECISION]


def test_prompt_and_file_recall_arrive_and_are_not_learned_again(claude, installed):
    risk = "Editing billing.py during the month-end run corrupts the ledger."
    commit_file(installed.repo, "billing.py", "TOTAL = 1\n")
    installed.configure("brief.max_items", 0)
    installed.remember(DECISION)
    installed.remember(risk, type="risk")
    read = ("Read", {"file_path": str(installed.repo / "billing.py")})

    first, second, third = claude.ask("Export the invoices as CSV.", replies=[read, read, "Done."])

    assert DECISION in words_of(first) and risk not in words_of(first)
    assert words_of(second).count(risk) == words_of(third).count(risk) == 1
    installed.index()
    assert installed.search("Export the invoices", source="conversation")
    assert {cell.text: cell.repeats for cell in installed.cells()} == {DECISION: 1, risk: 1}


def test_a_compaction_is_followed_by_the_conversations_decisions(claude, installed):
    installed.configure("memory_file", "none")
    claude.ask(DECISION, replies=["Noted."])
    claude.ask("/compact", "--resume", claude.session, replies=["<summary>Some work.</summary>"])

    (request,) = claude.ask("Go on.", "--resume", claude.session)

    assert "Some work." in words_of(request)
    assert f"the user said: {DECISION}" in words_of(request)


def test_the_tools_are_listed_and_answer(claude, installed):
    installed.configure("brief.max_items", 0)
    installed.remember(DECISION)
    search = "mcp__hookmem__memory_search"

    # The server connects in the background, and a search for tools waits for it.
    replies = [("ToolSearch", {"query": f"select:{search}"}), (search, {"query": "CSV"})]

    _, first, second = claude.ask("Hi", "--allowedTools", search, replies=replies)

    # By name: their descriptions are loaded when the model looks for one.
    assert len(set(re.findall(r"mcp__hookmem__memory_[a-z]+", json.dumps(first)))) == 6
    assert DECISION in words_of(second) and DECISION not in words_of(first)


def test_the_plugin_validates_and_loads_and_beside_the_installer_fires_nothing_twice(
    claude, installed
):
    installed.configure("memory_file", "none")
    installed.remember(DECISION)
    for manifest in ("plugin.json", "marketplace.json"):
        assert "passed" in claude.run("plugin", "validate", CHECKOUT / ".claude-plugin" / manifest)

    options = ("--plugin-dir", CHECKOUT, "--output-format", "stream-json", "--verbose")
    events = [json.loads(line) for line in claude.run("-p", "Hi", *options).splitlines()]

    start = next(each for each in events if each.get("subtype") == "init")
    assert "hookmem" in [plugin["name"] for plugin in start["plugins"]]
    assert {"hookmem:search", "hookmem:forget"} <= set(start["slash_commands"])
    started = [each for each in events if each.get("subtype") == "hook_response"]
    assert [each["outcome"] for each in started] == ["success"] * 2
    assert words_of(claude.api.requests[0]).count(DECISION) == 1


def test_the_claude_cli_provider_fires_no_hook_and_leaves_no_transcript(
    claude, installed, monkeypatch
):
    settings = json.loads(installed.settings.read_text())
    witness = {"type": "command", "command": f"touch '{installed.root}/fired'"}
    for groups in settings["hooks"].values():
        groups.append({"hooks": [witness]})
    installed.settings.write_text(json.dumps(settings))
    monkeypatch.setenv("MADE_UP_KEY", KEY)
    daemon_control.stop(installed.home)
    installed.configure("llm.provider", "claude-cli")
    installed.configure("llm.claude_command", PROGRAM)
    installed.configure("llm.base_url", claude.api.url)
    installed.configure("llm.api_key_env", "MADE_UP_KEY")
    claude.api.script = [("StructuredOutput", {"cells": [], "finished": []})]
    chat = installed.conversation().user(f"{DECISION} See @README.md").assistant("Noted.")

    report = installed.index(chat)

    assert (report.llm_passages, report.waiting) == (1, {})
    request = claude.api.requests[0]
    assert DECISION in words_of(request) and str(installed.repo) not in words_of(request)
    assert [tool["name"] for tool in request["tools"]] == ["StructuredOutput"]
    assert not (installed.root / "fired").exists()
    assert list(installed.root.glob(".claude/projects/*/*.jsonl")) == [chat.path]
