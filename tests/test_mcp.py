"""`hookmem mcp`, driven over stdio by the SDK's own client."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from hook_plugin.mcp.results import PAGE_CHARS, SNIPPET_CHARS
from hook_plugin.memory import daemon_control
from tests.conftest import eventually, git, make_repository
from tests.conversations import RULE

CSV, PARQUET = "Invoices are exported as CSV.", "Invoices are exported as Parquet."
# The shell notes its process id, which `exec` hands on to the server.
LAUNCH = 'echo $$ >"$HOME/server.pid"; exec "$0" mcp "$@"'
HOOKMEM = str(Path(sys.executable).with_name("hookmem"))


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, f"memory_{tool}", arguments)
        [content] = result.content
        assert result.is_error == fails, content.text
        return content.text


@contextmanager
def connected(machine, *arguments, **variables):
    launch = ["-c", LAUNCH, HOOKMEM, *arguments]
    server = StdioServerParameters(
        command="/bin/sh", args=launch, env=os.environ | variables, cwd=machine.root
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Agent(portal, client)


@pytest.fixture
def agent(plain):
    with connected(plain, CLAUDE_PROJECT_DIR=str(plain.repo)) as agent:
        yield agent


def ids_in(answer):
    return re.findall(r"^\[(\w{7})\]", answer, re.MULTILINE)


def test_the_tools_their_arguments_and_what_is_said_to_bad_ones(plain, agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert {tool.name: " ".join(tool.input_schema.get("properties", {})) for tool in tools} == {
        "memory_search": "query source_type detail_level limit max_results",
        "memory_get": "path from lines",
        "memory_list": "",
        "memory_write": "content file scope",
        "memory_remember": "content type replaces scope",
        "memory_retire": "id",
    }
    assert len(agent.client.instructions.encode()) < 2000

    (plain.root / "private.md").write_text("zebra")
    for tool, arguments, message in [
        ("search", {}, "query"),
        ("search", {"query": " "}, "query is empty"),
        ("search", {"query": "a", "limit": 0}, "greater than or equal to 1"),
        ("search", {"query": "a", "source_type": "web"}, "'conversation', 'file'"),
        ("get", {"path": "missing.md"}, "missing.md"),
        ("get", {"path": "abcdef0"}, "has the id abcdef0"),
        ("get", {"path": "a.md", "from": 0}, "greater than or equal to 1"),
        ("get", {"path": str(plain.root / "private.md")}, "private.md"),
        ("write", {"content": "Text.", "file": "../out.md"}, "../out.md"),
        ("write", {"content": "Text.", "scope": "team"}, "'project' or 'global'"),
        ("remember", {"content": CSV, "type": "rumour"}, "'fact'"),
        ("remember", {"content": CSV, "replaces": "abcdef0"}, "has the id abcdef0"),
        ("retire", {"id": "not an id"}, "is not an id"),
        ("nothing", {}, "Unknown tool"),
    ]:
        assert message in agent.call(tool, fails=True, **arguments)
    assert agent.call("search", query="invoices").startswith("Nothing found")
    assert agent.call("list").startswith("There are no notes")

    plain.home.config.write_text("exclud: [/x]\n")
    assert "line 1: exclud" in agent.call("list", fails=True)


def test_a_wrong_memory_is_put_right_and_each_step_can_be_undone(plain, agent):
    [old] = ids_in(agent.call("remember", content=CSV, type="decision"))
    answer = agent.call("remember", content=PARQUET, type="decision", replaces=old)
    [new] = ids_in(answer)
    assert f"`hookmem restore {old}`" in answer
    assert [(cell.text, cell.said_by) for cell in plain.cells()] == [(PARQUET, "assistant")]
    assert CSV not in agent.call("search", query="invoices", detail_level="summary")
    assert agent.call("get", path=old).partition("\n")[0].endswith(f"RETIRED, see [{new}]")

    assert f"`hookmem restore {new}`" in agent.call("retire", id=new)
    assert PARQUET not in plain.texts()
    agent.call("remember", content=PARQUET)
    assert plain.texts() == [PARQUET]

    agent.call("remember", content="Indent with tabs.", scope="global")
    assert plain.texts(make_repository(plain.root / "other")) == ["Indent with tabs."]


def test_notes_are_written_found_listed_and_read_in_pages(plain, agent):
    agent.call("write", content="# Deploy\n\nDrain the kiln queue first.", file="deploy.md")
    agent.call("write", content="# Editor\n\nHelix, mostly.", file="beef", scope="global")
    [path] = plain.home.projects.glob("*/notes/deploy.md")

    assert f"file {path}, lines 1-3" in agent.call("search", query="kiln", source_type="file")
    assert agent.call("search", query="kiln", source_type="conversation").startswith("Nothing")
    listed = agent.call("list")
    assert f"deploy.md (project, {path.stat().st_size} bytes, 1 chunk," in listed
    assert "beef.md (global" in listed
    assert "Helix" in agent.call("get", path="beef")  # though it looks like an id
    assert agent.call("get", path=str(path), lines=1, **{"from": 3}) == (
        f"{path}, from line 3 of 3\nDrain the kiln queue first."
    )

    path.write_text("".join(f"Line {number} {'.' * 200}\n" for number in range(1, 121)))
    page = agent.call("get", path="deploy.md")
    following = int(re.search(r"from=(\d+)", page)[1])
    assert len(page) < PAGE_CHARS + 300
    assert f"Line {following - 1} " in page
    assert f"\nLine {following} " in agent.call("get", path="deploy.md", **{"from": following})


def test_search_is_bounded_and_a_result_can_be_read_whole(plain):
    long = f"{'The weather was mild. ' * 90}The kiln cracked. {'Nothing else happened. ' * 90}"
    chat = plain.conversation().user(RULE).assistant(long)
    for number in range(30):
        chat.user(f"look at ticket {number}").assistant("Done.")
    plain.index(chat)

    with connected(plain, "--project", str(plain.repo), CLAUDE_PROJECT_DIR="/") as agent:
        search = partial(agent.call, "search", query="ticket")
        asked = [{}, {"limit": 99}, {"max_results": 3}]
        assert [len(ids_in(search(**each))) for each in asked] == [10, 25, 3]
        heading, text = agent.call("search", query="kiln").split("\n", 1)
        [found] = ids_in(heading)

        assert heading == f"[{found}] 2026-03-02 | excerpt | conversation"
        assert len(text) <= SNIPPET_CHARS
        assert "The kiln cracked." in text
        assert long.strip() in agent.call("get", path=found)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
def test_the_model_is_the_daemons_and_the_server_loads_none(machine):
    with connected(machine, CLAUDE_PROJECT_DIR=str(machine.repo)) as agent:
        assert not daemon_control.daemon_status(machine.home)["running"]
        agent.call("remember", content="Customers are billed on the first day of each month.")
        agent.call("write", content="The kiln is fired on Tuesdays.")
        query = "when do invoices go out to clients"
        eventually(lambda: "billed" in agent.call("search", query=query))

        server = int((machine.root / "server.pid").read_text())
        daemon = daemon_control.daemon_status(machine.home)["pid"]
        assert "onnxruntime" not in Path(f"/proc/{server}/maps").read_text()
        assert "onnxruntime" in Path(f"/proc/{daemon}/maps").read_text()


def test_from_a_worktree_in_an_ascii_locale_text_is_kept_whole_and_secrets_are_not(plain):
    token, fact = "ghp_" + "a1B2" * 9, "The café bills 東京 in ¥"
    worktree = plain.root / "worktree"
    git(plain.repo, "worktree", "add", "-q", "--detach", worktree)
    (worktree / "deep").mkdir()
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    with connected(plain, CLAUDE_PROJECT_DIR=str(worktree / "deep"), **locale) as agent:
        assert fact in agent.call("remember", content=f"{fact} with {token}.")
        agent.call("write", content=f"Log in with {token}. <private>zebra</private>")

    assert f"{fact} with [redacted]." in plain.texts()
    assert not any(each.encode() in plain.stored_bytes() for each in (token, "zebra"))


def test_the_server_ends_quietly_when_stdin_closes(plain):
    done = subprocess.run([HOOKMEM, "mcp"], input=b"", capture_output=True, timeout=60)

    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
