"""Many transcripts share a unit of reading, and each still fares as it would alone."""

import ast
import inspect
import shutil
from dataclasses import replace

import pytest

from hook_plugin.errors import StoreError
from hook_plugin.learn.whereabouts import Whereabouts
from hook_plugin.project import Checkout
from hook_plugin.sources import claude_code, claude_code_fields
from hook_plugin.store.database import Database
from hook_plugin.store.registry import Registry
from tests.conftest import commit_file, git, make_repository


def said(machine, project=None):
    return sorted(hit.text for hit in machine.search("walrus", project))


def test_turns_that_cannot_be_stored_cost_no_other_transcript_its_own(plain, monkeypatch):
    def faulty(record, state, read=claude_code.read_record):
        turns = read(record, state)
        return [replace(turn, session=7) for turn in turns] if "two" in str(turns) else turns

    monkeypatch.setattr(claude_code, "read_record", faulty)
    chats = [plain.conversation(name).user(f"walrus {name}") for name in ("one", "two", "six")]
    report = plain.index(*chats)

    assert (report.transcripts, report.passages) == (2, 2)
    assert list(report.skipped) == [str(chats[1].path)]
    assert said(plain) == ["User: walrus one", "User: walrus six"]


def test_a_store_that_fails_at_the_commit_leaves_only_its_transcripts_unseen(plain, monkeypatch):
    def full_for_one(database, sql, *values, insert=Database.insert):
        if "User: walrus one" in values:
            raise StoreError("The disk is full.")
        return insert(database, sql, *values)

    other = make_repository(plain.root / "code" / "other")
    one = plain.conversation("one").user("walrus one")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Database, "insert", full_for_one)
        plain.index(one, plain.conversation("two", other).user("walrus two"))

    assert (said(plain), said(plain, other)) == ([], ["User: walrus two"])
    assert plain.index().transcripts == 1
    assert said(plain) == ["User: walrus one"]


def test_a_long_transcript_is_stored_in_parts_behind_a_short_one(plain):
    long = plain.conversation("long")
    for number in range(450):
        long.user(f"step {number}").assistant("done")

    assert plain.index(plain.conversation().user("walrus"), long).passages == 451
    assert plain.index(long.user("one more")).passages == 1


def test_a_later_unit_sees_a_later_commit(plain):
    with Registry(plain.home) as registry:
        whereabouts, checkout = Whereabouts(registry), Checkout.holding(plain.repo)
        whereabouts.commit_at(checkout, "main", 2**40)
        commit_file(plain.repo, "a.txt", "a")
        whereabouts.look_again()

        head = git(plain.repo, "rev-parse", "HEAD")
        assert whereabouts.commit_at(checkout, "main", 2**40) == head


def test_a_new_database_takes_nothing_from_the_journal_of_one_moved_aside(tmp_path):
    migrations = ["CREATE TABLE rows (value)"]
    with Database(tmp_path / "old.db", migrations) as old:
        old.run("INSERT INTO rows VALUES (1)")
        assert old.value("PRAGMA journal_mode") == "wal"
        shutil.copy(tmp_path / "old.db-wal", tmp_path / "new.db-wal")

    with Database(tmp_path / "new.db", migrations) as new:
        assert new.run("SELECT * FROM rows") == []


def test_the_parser_keeps_every_field_that_the_reader_asks_for():
    holders = {
        "record": claude_code_fields.Fields,
        "message": claude_code_fields.Message,
        "block": claude_code_fields.Block,
        "details": claude_code_fields.Details,
    }
    asked = {("record", name) for name in claude_code._OWN_FIELDS}
    for node in ast.walk(ast.parse(inspect.getsource(claude_code))):
        match node:
            case ast.Call(ast.Attribute(ast.Name(holder), "get"), [ast.Constant(name), *_]):
                asked.add((holder, name))
            case ast.Call(
                ast.Name("_text" | "_name" | "_mapping"), [ast.Name(holder), ast.Constant(name)]
            ):
                asked.add((holder, name))
    listed = {(holder, name) for holder, shape in holders.items() for name in shape.__annotations__}

    assert {each for each in asked if each[0] in holders} == listed
