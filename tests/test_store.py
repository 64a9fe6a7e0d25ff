import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin import client
from hook_plugin.errors import StoreError
from hook_plugin.learn.chunking import chunk_spans
from hook_plugin.memory.jobs import waiting_jobs
from hook_plugin.memory.learning import Learning
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model
from hook_plugin.providers.local import LocalEmbedder
from hook_plugin.store.database import Database
from hook_plugin.store.registry import Registry
from tests import replies
from tests.conftest import make_repository

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');"
SECOND = "ALTER TABLE notes ADD COLUMN size"


def test_a_migration_keeps_the_data_and_makes_a_backup_first(tmp_path):
    Database(tmp_path / "a.db", [FIRST]).close()

    with Database(tmp_path / "a.db", [FIRST, SECOND]) as database:
        assert database.run("SELECT * FROM notes") == [("kept", None)]
        assert database.value("PRAGMA journal_mode") == "wal"
    with Database(tmp_path / "backups" / "a-schema-1.db", [FIRST]) as backup:
        assert backup.run("SELECT * FROM notes") == [("kept",)]


def test_a_migration_that_fails_changes_nothing(tmp_path):
    Database(tmp_path / "a.db", [FIRST]).close()
    with pytest.raises(Exception, match="no such table"):
        Database(tmp_path / "a.db", [FIRST, "DELETE FROM notes; DROP TABLE missing"])

    with Database(tmp_path / "a.db", [FIRST]) as database:
        assert database.column("SELECT text FROM notes") == ["kept"]


def test_a_newer_schema_is_refused_untouched(tmp_path):
    path = tmp_path / "a.db"
    Database(path, [FIRST, SECOND]).close()
    before = path.read_bytes()

    with pytest.raises(StoreError, match="newer hookmem"):
        Database(path, [FIRST])
    assert path.read_bytes() == before


def test_racing_first_opens_make_one_schema(tmp_path):
    def rows(_):
        with Database(tmp_path / "a.db", [FIRST]) as database:
            return database.value("SELECT count(*) FROM notes")

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(rows, range(8))) == {1}


def test_daily_backups_rotate(tmp_path):
    Database(tmp_path / "a.db", [FIRST]).close()
    (tmp_path / "backups").mkdir()
    for day in range(1, 5):
        (tmp_path / "backups" / f"a-daily-2001-01-0{day}.db").touch()
    with Database(tmp_path / "a.db", [FIRST]) as database:
        database.back_up_daily()

    *old, newest = sorted((tmp_path / "backups").iterdir())
    assert [path.name for path in old] == ["a-daily-2001-01-03.db", "a-daily-2001-01-04.db"]
    with Database(newest, [FIRST]) as backup:
        assert backup.column("SELECT text FROM notes") == ["kept"]


def test_a_damaged_store_is_reported_and_kept_while_other_projects_go_on(plain):
    plain.say("is the kiln hot?")
    [database] = plain.home.projects.glob("*/memory.db")
    database.write_bytes(b"not a database" * 100)
    other = make_repository(plain.root / "other")
    chats = [
        plain.conversation("two").user("more"),
        plain.conversation("three", other).user("oven"),
    ]

    with pytest.raises(StoreError, match="is damaged"):
        plain.index(*chats)
    assert database.read_bytes() == b"not a database" * 100
    assert plain.search("oven", other)


def test_a_locked_store_can_be_read_and_a_capture_waits_for_it(plain, monkeypatch):
    monkeypatch.setattr("hook_plugin.store.database._BUSY_SECONDS", 0)
    plain.say("is the kiln hot?")
    [database] = plain.home.projects.glob("*/memory.db")
    transcript = plain.conversation("two").user("is the oven cold?").save()
    client.enqueue(str(plain.home.path), "capture", transcript=str(transcript))

    def take_jobs():
        with Registry(plain.home) as registry:
            list(Learning(plain.home, registry).take_jobs())

    with closing(apsw.Connection(str(database))) as other:
        other.execute("BEGIN IMMEDIATE")
        take_jobs()
        assert plain.search("kiln")
        assert len(waiting_jobs(plain.home)) == 1
    take_jobs()

    assert plain.search("oven")


def test_no_database_is_locked_while_an_llm_is_asked(plain, llm):
    free = []

    def answer(request):
        for file in (plain.home.registry, *plain.home.projects.glob("*/memory.db")):
            with closing(apsw.Connection(str(file))) as other:
                other.execute("BEGIN IMMEDIATE")
                free.append(file.name)
        return replies.nothing(request)

    llm.answer = answer
    plain.say("is the kiln hot?")

    assert (free, len(llm.requests)) == (["registry.db", "memory.db"], 1)


def test_everything_stored_is_for_its_owner_alone(plain):
    plain.say("is the kiln hot?")

    for path in [plain.home.path, *plain.home.path.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_text_that_was_embedded_is_not_embedded_again(machine, monkeypatch):
    chat = machine.conversation().user("ok").assistant("alpha beta gamma delta. " * 300)
    machine.index(chat)
    embedded = []
    embed = LocalEmbedder.embed
    monkeypatch.setattr(
        LocalEmbedder, "embed", lambda self, text: embedded.append(text) or embed(self, text)
    )
    machine.index(chat.assistant("The end."))

    chunks = [text for text in embedded if "alpha" in text]
    assert len(chunks) == 1
    assert chunks[0].endswith("The end.")


@given(st.lists(st.booleans(), max_size=80), st.integers(1, 20), st.integers(0, 30))
def test_chunks_hold_every_token_within_the_size(spaces, size, overlap):
    tokens, at = [], 0
    for space in spaces:
        tokens.append((at + space, at + space + 2))
        at = tokens[-1][1]
    chunks = [
        {token for token in tokens if start <= token[0] and token[1] <= end}
        for start, end in chunk_spans(tokens, size, overlap)
    ]

    assert set().union(*chunks) == set(tokens)
    assert all(0 < len(chunk) <= size for chunk in chunks)
    assert all(len(one & other) <= overlap for one, other in pairwise(chunks))


def test_the_model_reads_past_the_128_tokens_that_its_tokenizer_file_asks_for(model_folder):
    embedder = Model(DEFAULT_MODEL, model_folder).load()
    opening = "word " * 150

    assert len(embedder.token_spans(opening)) == 150
    assert embedder.embed(f"{opening}cats") != embedder.embed(f"{opening}taxes")
