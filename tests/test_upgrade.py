"""Each file in homes/ was written by a release, and must open whole in every later one."""

import json
import shutil
import tarfile
from pathlib import Path

import apsw
import pytest

from hook_plugin.memory.jobs import waiting_jobs
from hook_plugin.memory.repair.running import repair_all
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.registry import Registry
from tests.conftest import git
from tests.homes import write

HOMES = Path(__file__).with_name("homes")

PROJECT = "/tmp/example/shop"
OLD, NEW = "40950e08098e0895c042", "33286fe0d609313c1f41"
SHARED, PINNED = "3be762e028a1082b9ee7", "8651518229ec75795601"


def unpack(machine, name):
    with tarfile.open(HOMES / f"{name}.tar.xz") as archive:
        archive.extractall(machine.home.path, filter="data")


@pytest.fixture(params=sorted(HOMES.glob("[0-9]*.tar.xz")), ids=lambda path: path.name)
def release(request, bare_machine):
    """The folder of what `tests.homes.write` kept."""
    with tarfile.open(request.param) as archive:
        archive.extractall(folder := bare_machine.root / "release", filter="data")
    return folder


def move_in(release, machine):
    shutil.copytree(release / ".hookmem", machine.home.path, dirs_exist_ok=True)
    said = (release / "said.json").read_text()
    # Transcripts keep the path that they were read at.
    for old, new in ((".hookmem", machine.home.path), ("code", release / "code")):
        said = said.replace(str(write.ROOT / old), str(new))
    return json.loads(said)


def known_part(now, then):
    """Without the keys that were added since."""
    if isinstance(then, dict):
        return {key: known_part(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [known_part(*pair) for pair in zip(now, then, strict=True)]
    return now


def gist(cells):
    """A note in the repository is left out, since it travels with that."""
    own = (each for each in cells if "/code/shop/" not in each["source"].get("path", ""))
    return sorted(
        (each["id"], each["text"], each.get("successor", ""), each["pinned"], each["said_at"])
        for each in own
    )


def gist_in(machine, project):
    return gist(cell.to_json() for cell in machine.cells(project, history=True))


def test_a_release_s_home_opens_whole(release, machine):
    said, project = move_in(release, machine), release / "code" / "shop"

    assert known_part(write.said_by(machine, project), said) == said
    assert "UTC" in machine.search("timezone of dates", project)[0].text
    assert machine.json("config", "get", "git.trunk", "--project", project) == "main"
    assert "pnpm" in machine.run("log", "--project", project).stdout
    assert [job.read()[0] for job in waiting_jobs(machine.home)] == ["capture"]
    with Registry(machine.home) as registry:
        assert sum(Ledger(registry, "llm").by_day(36_500).values())
    assert repair_all(machine.home) == []


def test_a_release_s_home_goes_on_learning_and_keeps_forgetting(release, machine):
    said, project = move_in(release, machine), release / "code" / "shop"
    transcripts = sorted(release.glob(".claude/projects/*/*.jsonl"))
    machine.run("index", *transcripts, "--project", project)

    assert set(machine.texts(project)) == {write.QUEUED} | {
        cell["text"] for cell in said["cells"] if cell["status"] != "superseded"
    }
    assert b"password" not in machine.stored_bytes()


def test_a_release_s_backups_serve_a_repair(release, machine):
    said = move_in(release, machine)
    for database in [machine.home.registry, *machine.home.projects.glob("*/memory.db")]:
        database.unlink()
    repair_all(machine.home)

    assert gist_in(machine, write.PROJECT) == gist(said["cells"])


@pytest.mark.parametrize("route", ["import", "sync"])
def test_a_release_s_export_and_remote_are_read_whole(release, plain, route):
    said = json.loads((release / "said.json").read_text())
    git(plain.repo, "remote", "add", "origin", "https://example.com/me/shop.git")
    plain.index()
    if route == "import":
        plain.run("import", release / "export.jsonl")
    else:
        plain.run("sync", "--remote", release / "remote.git", "--yes")

    assert gist_in(plain, plain.repo) == gist(said["cells"])


def test_a_home_of_schema_2_keeps_all_and_can_be_corrected(plain):
    unpack(plain, "schema-2")

    cells = plain.cells(PROJECT, history=True)
    assert [(cell.short_id, cell.status, cell.pinned, cell.topic) for cell in cells] == [
        ("e733c34", "current", False, "Upload limit"),
        ("15e08c5", "current", False, "Whitespace style"),
        ("18733ad", "current", True, "Pnpm"),
        ("04f0a15", "superseded", False, "Upload limit"),
    ]
    with plain.memory(PROJECT) as memory:
        assert memory.edit("18733ad", "We use yarn.").pinned

    plain.run("forget", "18733ad", "--project", PROJECT)

    assert b"pnpm" not in plain.stored_bytes()


def test_a_home_of_schema_1_keeps_all_and_gains_topics_and_supersession(machine):
    unpack(machine, "schema-1")

    before = machine.cells(PROJECT)
    assert [cell.id for cell in before] == [NEW, SHARED, PINNED, OLD]
    assert machine.search("whitespace style", PROJECT)[0].id == SHARED

    machine.index()

    after = machine.cells(PROJECT, history=True)
    assert [(cell.id, cell.text, cell.pinned) for cell in after] == [
        (cell.id, cell.text, cell.id == PINNED) for cell in before
    ]
    assert [cell.successor for cell in after] == [None, None, None, NEW]
    assert all(cell.topic for cell in after)
    backups = machine.home.path.rglob("*-schema-1.db")
    assert [apsw.Connection(str(each)).pragma("user_version") for each in backups] == [1, 1, 1]
