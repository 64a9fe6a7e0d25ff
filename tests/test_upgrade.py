"""Each file in homes/ was written by a release, and must open whole in every later one."""

import tarfile
from pathlib import Path

import apsw

PROJECT = "/tmp/example/shop"
OLD, NEW = "40950e08098e0895c042", "33286fe0d609313c1f41"
SHARED, PINNED = "3be762e028a1082b9ee7", "8651518229ec75795601"


def unpack(machine, name):
    with tarfile.open(Path(__file__).with_name("homes") / f"{name}.tar.xz") as archive:
        archive.extractall(machine.home.path, filter="data")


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
