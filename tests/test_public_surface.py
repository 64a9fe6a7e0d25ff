"""All that programs may rely on is pinned in surface.txt, and is in the manual."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hook_plugin import client
from hook_plugin.cli.app import app
from hook_plugin.config import SETTINGS
from hook_plugin.memory import jobs
from hook_plugin.memory.transfer import lines as export_format
from tests import surface
from tests.conftest import CHECKOUT, commit_file, git
from tests.conversations import RULE
from tests.memories import PORTS, file_under

PINNED = Path(__file__).with_name("surface.txt")
# The manual explains these once, above its table.
COMMON_FLAGS = {"--project", "--json", "--version"}
RETRIES = "We always keep `MAX_RETRIES = 7`, because the gateway bans more."
# Maps whose keys are data, and what an export carries only for hookmem itself.
OPAQUE = {"skipped", "waiting", "llm.set_aside", "findings", "extraction", "progress"}
# What a command adds to an item. The item's own keys are pinned once, under its kind.
ADDED = {"score", "covers", "passed", "reason", "words", "cosine"}
ADDED |= {"passage", "evidence", "chain", "anchors", "members", "record", "reworded"}


def is_output(line):
    return line.startswith(("json ", "export "))


def assert_pinned(found, outputs):
    lines = PINNED.read_text().splitlines()
    pinned = {line for line in lines if line and line[0] != "#" and is_output(line) == outputs}
    problems = []
    if gone := sorted(pinned - found):
        problems += ["This breaks a promise: programs may rely on these, so put them back.", *gone]
    if new := sorted(found - pinned):
        problems += [f"These are new. Make them private, or pin them in {PINNED.name}.", *new]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.fixture(scope="module")
def declared():
    return {
        *surface.command_lines(),
        *surface.tool_lines(),
        *surface.hookspec_lines(),
        *surface.setting_lines(),
        *surface.python_lines(),
    }


def test_commands_tools_hookspecs_settings_and_python_names_are_as_pinned(declared):
    assert_pinned(declared, outputs=False)


def test_the_manual_names_every_setting_tool_hookspec_and_python_name(declared):
    pages = (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"))
    manual = "\n".join(page.read_text() for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    names = set()
    for kind, name, *rest in map(str.split, declared):
        if kind == "python":
            names |= set(re.findall(r"\b[^\W_]\w*", name))
        elif kind == "marker" or name == "install.sh":
            names |= set(rest[:1])
        else:
            names |= {name, *(word[:-1] for word in rest[:1] if kind == "tool" and word[-1] == ":")}
    assert not {name for name in names if not is_named(name, code)}


def test_the_table_of_commands_has_each_with_all_its_flags():
    page = (CHECKOUT / "docs" / "configuration.md").read_text()
    usages = re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\| (`.*?`) \|", page)))
    missing = set()
    for name, parameters in surface.commands():
        words = name.split()[1:]
        usage = " ".join(each for each in usages if each.split()[: len(words)] == words)
        flags = {flag for each in parameters for flag in each.opts if flag.startswith("--")}
        missing |= {f"{name} {flag}" for flag in flags - COMMON_FLAGS if not is_named(flag, usage)}
        missing |= set() if usage else {name}
    assert not missing
    assert all(is_named(flag, page) for flag in COMMON_FLAGS)


def is_named(name, text):
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)


class Outputs:
    """Runs commands in this process, and keeps the key paths of what they print."""

    def __init__(self):
        self.objects, self.keys, self.commands = Counter(), Counter(), set()

    def text(self, *words):
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert done.stdout, done.stderr
        return done.stdout

    def json(self, command, *arguments):
        """Flags in `command` change what it prints."""
        printed = json.loads(self.text(*command.split(), *arguments, "--json"))
        self.commands.add(f"hookmem {command.partition(' -')[0]}")
        self.take(f"json {command}:", "", printed)
        return printed

    def take(self, label, path, value):
        if isinstance(value, list):
            for each in value:
                self.take(label, f"{path}[]", each)
        elif isinstance(value, dict) and path not in OPAQUE:
            if value.get("kind") in ("cell", "passage", "topic"):
                own = {key: each for key, each in value.items() if key not in ADDED}
                self._take_keys(f"json <{value['kind']}>:", "", own)
                value = {"<item>": None} | {key: value[key] for key in value.keys() & ADDED}
            self._take_keys(label, path, value)

    def _take_keys(self, label, path, value):
        self.objects[label, path] += 1
        for key, each in value.items():
            self.keys[label, path, key] += 1
            self.take(label, f"{path}.{key}".lstrip("."), each)

    def lines(self):
        return {
            f"{label} {f'{path}.{key}'.lstrip('.')}" + "?" * (count < self.objects[label, path])
            for (label, path, key), count in self.keys.items()
        }


def fill(machine, run):
    """Memory in each state that gives an item or an export another key."""
    repo = machine.repo
    machine.configure("brief.max_items", 5)  # so that a summary is worth its room
    file_under(machine, "ports", PORTS)
    run.json("consolidate")
    run.json("brief")
    commit_file(repo, "retry.py", "MAX_RETRIES = 7\n")
    commit_file(repo, "upload.py", "CHUNK = 5\n")
    git(repo, "commit", "--amend", "-qm", "Upload in chunks, because the API rejects large bodies")
    machine.note("deploy.md", "# Deploying\n\nWe deploy on Tuesdays only.\n")
    machine.note("binary.md", b"\0\0\0\1")
    run.json("note write", "Staging runs on port 5433.")
    machine.remember(RETRIES)
    machine.remember("The size of an upload is set in `upload.py`.")
    machine.remember("We still need to add retries to the webhook sender.", type="task")
    chat = machine.conversation(day="2099-01-01").user(RULE).assistant("Noted.")
    chat.user(RETRIES).assistant("Noted.")
    chat.user("Do the next thing on the list.").edit("sender.py")
    chat.assistant("I added retries to the webhook sender, with tests.")
    chat.user("Add a CSV export to the orders page").edit("orders.py").assistant("It is in place.")
    run.json("index", chat.save())
    run.json("index")
    git(repo, "revert", "--no-edit", "HEAD")
    commit_file(repo, "retry.py", "MAX_RETRIES = 10\n")
    git(repo, "switch", "-qc", "search")
    commit_file(repo, "search.py", "")
    git(repo, "commit", "--amend", "-qm", "Search in Postgres, because it needs no extra service")
    run.json("index")
    git(repo, "switch", "-q", "main")


def test_the_keys_of_all_json_output_are_as_pinned(plain, monkeypatch):
    monkeypatch.setattr(client, "start_daemon", lambda home: None)
    run = Outputs()
    fill(plain, run)

    old = run.json("remember", "Invoices are exported as CSV.")["id"]
    new = run.json("remember", "Invoices are exported as Parquet.", "--replaces", old)["id"]
    run.json("edit", new, "Invoices are exported as Parquet files.")
    for command in ("pin", "retire", "restore", "share", "show"):
        run.json(command, new)
    for cell in run.json("check")["results"]:
        run.json("show", cell["id"])
    run.json("show", run.json("topics")["results"][0]["id"])
    run.json("search", "invoices gateway postgres tuesdays port chunks", "--history", "--limit", 0)
    run.json("list", "--history")
    run.json("brief")
    prompt = "Why does the gateway ban us when MAX_RETRIES goes up?"
    run.json("recall", prompt)
    run.json("recall --explain", prompt)
    plain.prompt(prompt)
    run.json("log")
    run.json("note get", run.json("note list")["results"][0]["path"])
    run.json("forget --dry-run", "staging")
    run.json("forget", "tuesdays", "--yes")
    run.json("forget", "unheard-of", "--yes")

    export = plain.root / "export.jsonl"
    export.write_text(run.text("export", "--all-projects"))
    records = list(map(json.loads, export.read_text().splitlines()))
    for record in records:
        run.take(f"export {record['record']}:", "", record)
    assert {record["record"] for record in records} == set(export_format._RECORDS)
    run.json("import", export)

    git(plain.root, "init", "-q", "--bare", "remote.git")
    run.json("sync", "--remote", plain.root / "remote.git", "--yes")
    run.json("sync --status")
    run.json("sync --stop")
    client.enqueue(str(plain.home.path), "bad")
    jobs.set_aside(plain.home, jobs.waiting_jobs(plain.home)[-1], "It is of no known kind.")
    for command in ("status", "daemon status", "doctor"):
        run.json(command)
    assert json.loads(run.text("config", "get", "--json")).keys() == SETTINGS.keys()

    reporting = {
        name for name, options in surface.commands() if ["--json"] in (o.opts for o in options)
    }
    assert reporting == run.commands | {"hookmem config get"}
    assert_pinned(run.lines(), outputs=True)
