"""The commands' output, and the plugin hooks: what other programs rely on."""

import json

import pytest

from tests.conversations import RULE

ITEM_KEYS = {"id", "kind", "text", "said_at", "source", "project"}
CELL_KEYS = ITEM_KEYS | {"type", "status", "topic", "said_by", "salience", "repeats", "pinned"}

PLUGIN = """
import re
from hook_plugin import Turn, TurnKind, hookimpl

@hookimpl
def hookmem_transcript_reader(head):
    return read if head and "speaker" in head[0] else None

def read(record, state):
    kind = TurnKind.PROMPT if record["speaker"] == "me" else TurnKind.REPLY
    return [Turn(kind=kind, id=record["id"], text=record["words"])]

@hookimpl
def hookmem_scrub_rules():
    return [re.compile(r"badge (?P<secret>\\d{6})")]
"""


def test_index_list_search_and_show(plain):
    chat = plain.conversation().user(f"Add a footer. {RULE}").assistant("Added.")
    folder = chat.save().parent.parent
    assert "1 new passage and 1 new cell in 1 project" in plain.run("index", folder).stdout
    assert "nothing new" in plain.run("index", folder).stdout

    [cell] = plain.json("list", "--limit", "0")["results"]
    assert cell.keys() == CELL_KEYS
    assert (cell["text"], cell["status"], cell["said_by"]) == (RULE, "current", "user")
    assert cell["said_at"] == "2026-03-02T09:00:07Z"
    assert cell["source"] == {
        "kind": "conversation",
        "path": str(chat.path),
        "session": "one",
        "branch": "main",
    }
    assert plain.json("list", "--type", "task") == {"results": []}

    best, passage = plain.json("search", "pnpm")["results"]
    assert (best.keys(), passage.keys()) == (CELL_KEYS | {"score"}, ITEM_KEYS | {"score"})
    assert "User: Add a footer." in plain.run("show", cell["id"][:5]).stdout
    assert plain.json("show", cell["id"])["passage"]["id"] == passage["id"]
    assert plain.json("pin", cell["id"])["pinned"]
    assert not plain.json("pin", cell["id"], "--off")["pinned"]
    assert f"{RULE} [{cell['id'][:7]}]" in plain.run("brief").stdout


def test_project_overrides_the_folder_in_the_transcript(plain):
    path = plain.conversation(cwd="/nowhere/else").user(RULE).save()
    plain.run("index", path, "--project", plain.repo, cwd=plain.root)

    assert plain.texts() == [RULE]


def test_an_empty_result_is_a_success(plain):
    assert plain.json("search", '"') == plain.json("list") == {"results": []}
    assert "Nothing has been learned" in plain.run("brief").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["index", "missing.jsonl"], 1, "does not exist"),
        (["index", "README.md"], 1, "None of these could be read"),
        (["show", "abcdef0"], 1, "hookmem list"),
        (["brief", "--project", "missing"], 1, "neither a folder nor a known project"),
        (["search", "x", "--source", "mail"], 2, "mail"),
        (["install", "--embedder", "magic"], 2, "embedder.provider must be"),
    ],
)
def test_errors_go_to_stderr_with_the_right_status(plain, arguments, status, message):
    assert message in plain.run(*arguments, status=status).stderr


def test_a_separate_package_adds_a_reader_and_a_scrub_rule(plain, tmp_path, monkeypatch):
    (tmp_path / "diary_plugin.py").write_text(PLUGIN)
    metadata = tmp_path / "diary_plugin-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: diary-plugin\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[hookmem]\ndiary = diary_plugin\nbad = missing\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    diary = tmp_path / "diary.jsonl"
    diary.write_text(json.dumps({"id": "1", "speaker": "me", "words": "find badge 123456"}) + "\n")

    assert "Plugin bad was not loaded" in plain.run("index", diary).stderr
    assert [hit.text for hit in plain.search("badge")] == ["User: find badge [redacted]"]
