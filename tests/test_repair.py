"""`doctor --repair`, on files that are spoilt as disks and careless copies spoil them."""

import json
import random
import shutil
from pathlib import Path

import pytest

from hook_plugin.errors import DamagedStore
from hook_plugin.install import wiring
from hook_plugin.memory.backups import back_up_all
from hook_plugin.memory.repair import running
from hook_plugin.memory.repair.running import repair_all
from hook_plugin.memory.stalls import last_error
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests import replies
from tests.conftest import make_repository
from tests.conversations import OTHER_RULE, RULE
from tests.damage import PAGE, database_of, overwrite, spoil
from tests.fleet import Fleet

OLD, NEW = "The upload limit is 10 MB.", "The upload limit is 25 MB."
NOTE = "Releases are always cut from the stable branch."
SHARED = "In all my projects, I prefer tabs over spaces."


def back_up(machine):
    with Registry(machine.home) as registry:
        registry.back_up_daily()
        for project in registry.projects():
            with Store(machine.home, project) as store:
                store.back_up_daily()


def view(machine):
    return sorted(
        (cell.id, cell.text, cell.status, cell.successor or "", cell.pinned)
        for cell in machine.cells(history=True)
    )


@pytest.fixture
def lived_in(plain):
    """Some of it is in a backup, and some was said since."""
    with Registry(plain.home) as registry:
        registry.add_account(plain.settings.parent, False, [])
    plain.note("rules.md", f"- {NOTE}\n")
    plain.say(RULE)
    plain.say(SHARED, "shared")
    old = plain.remember(OLD)
    plain.remember(NEW, replaces=old.id)
    with plain.memory() as memory:
        memory.pin(plain.search("pnpm")[0].id)
    plain.index()
    back_up(plain)
    plain.say(OTHER_RULE, "two", day="2026-03-09")
    assert {RULE, OTHER_RULE, NEW, NOTE, SHARED} == set(plain.texts())
    return plain


def test_doctor_names_the_damage_and_repair_keeps_the_file(lived_in):
    lived_in.run("install", "--yes")
    lived_in.run("daemon", "stop")
    before, database = view(lived_in), database_of(lived_in)
    overwrite(database)
    spoilt = database.read_bytes()

    assert "doctor --repair" in lived_in.hook("SessionStart")["systemMessage"]
    assert f"{database} is damaged" in lived_in.run("doctor", status=1).stdout
    [repair] = lived_in.json("doctor", "--repair")["repairs"]

    assert [Path(each).read_bytes() for each in repair["kept"]] == [spoilt]
    assert (len(repair["backups"]), repair["whole"]) == (1, False)
    assert view(lived_in) == before
    assert "systemMessage" not in lived_in.hook("SessionStart")
    assert repair_all(lived_in.home) == []


def test_whichever_pages_are_hit_the_memory_comes_back(lived_in, tmp_path):
    before, home = view(lived_in), lived_in.home.path
    shutil.copytree(home, tmp_path / "sound")
    files = sorted([lived_in.home.registry, *lived_in.home.projects.glob("*/memory.db")])
    repairs = 0
    for seed in range(12):
        chance = random.Random(seed)
        for file in chance.sample(files, chance.randint(1, len(files))):
            size = file.stat().st_size
            if seed % 4 == 0:
                file.write_bytes(file.read_bytes()[: chance.randrange(size)])
            else:
                pages = chance.sample(range(size // PAGE), chance.randint(1, 8))
                overwrite(file, pages, chance.choice([bytes(PAGE), chance.randbytes(PAGE)]))

        repairs += len(repair_all(lived_in.home))

        assert view(lived_in) == before, seed
        assert lived_in.search("lockfile"), seed
        assert repair_all(lived_in.home) == []
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "sound", home)
    assert repairs >= 12


def test_with_only_an_index_hit_nothing_since_the_backup_is_lost(lived_in):
    lived_in.remember("Invoices are numbered per country.")
    before = view(lived_in)
    spoil(database_of(lived_in), "item_words_data")

    [repair] = repair_all(lived_in.home)

    assert (repair.whole, repair.backups) == (True, [])
    assert view(lived_in) == before
    assert lived_in.search("invoices")


def test_rows_beyond_a_hole_are_saved(plain):
    chat = plain.conversation()
    for number in range(60):
        chat.user(f"look at ticket {number}").assistant("It is closed. " * 20)
    plain.index(chat)
    chat.path.unlink()
    database = database_of(plain)
    content = database.read_bytes()
    overwrite(database, [content.index(b'"text":"look at ticket 30"') // PAGE])

    repair_all(plain.home)

    found = {hit.text.split("\n")[0].split()[-1] for hit in plain.search("ticket", limit=0)}
    assert {"0", "59"} <= found
    assert 50 <= len(found) < 60


@pytest.mark.parametrize("loss", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_a_lost_file_is_not_quietly_started_afresh(lived_in, loss):
    before = view(lived_in)
    loss(database_of(lived_in))

    back_up_all(lived_in.home)
    assert "missing or empty" in last_error(lived_in.home)
    with pytest.raises(Exception, match="missing or empty"):
        lived_in.say("is the kiln hot?", "three")
    repair_all(lived_in.home)

    assert view(lived_in) == before


def test_a_store_that_is_deleted_before_its_first_backup_is_rebuilt(plain):
    plain.say(RULE)
    database_of(plain).unlink()

    assert len(repair_all(plain.home)) == 1
    assert plain.texts() == [RULE]


def test_with_no_backup_the_notes_and_transcripts_serve(lived_in):
    for backups in list(lived_in.home.path.rglob("backups")):
        shutil.rmtree(backups)
    for database in lived_in.home.projects.glob("*/memory.db"):
        overwrite(database)

    repair_all(lived_in.home)

    assert set(lived_in.texts()) == {RULE, OTHER_RULE, NOTE, SHARED}


def test_a_conversation_that_came_from_another_project_is_read_again(plain):
    other = make_repository(plain.root / "other")
    chat = plain.conversation(cwd=other).user(OTHER_RULE).assistant("Noted.")
    chat.cwd = str(plain.repo)
    plain.index(chat.user(RULE).assistant("Noted."))
    overwrite(database_of(plain))

    repair_all(plain.home)

    assert (plain.texts(), plain.texts(other)) == ([RULE], [OTHER_RULE])


def test_what_was_forgotten_stays_so_though_an_old_backup_has_it(lived_in):
    database = database_of(lived_in)
    [backup] = database.parent.glob("backups/*")
    shutil.copy2(backup, lived_in.root / "old.db")
    lived_in.run("forget", lived_in.search("25 MB")[0].id, lived_in.search("pnpm")[0].id)
    shutil.copy2(lived_in.root / "old.db", backup)
    overwrite(database)

    [repair] = repair_all(lived_in.home)

    assert "forgotten" in repair.notes[0]
    assert OTHER_RULE in lived_in.texts()
    assert not any(words in database.read_bytes() for words in (b"pnpm", b"25 MB"))


def test_a_repair_that_is_cut_short_goes_on_from_the_damaged_file(lived_in, monkeypatch):
    lived_in.remember("Invoices are numbered per country.")
    before = view(lived_in)
    spoil(database_of(lived_in), "item_words_data")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hook_plugin.memory.repair.stores._restore", interrupt)
        repair_all(lived_in.home)

    with Registry(lived_in.home) as registry:
        [problem] = running.damaged_stores(lived_in.home, registry).values()
    assert "cut short" in problem
    assert "cut short" in lived_in.start().notice
    back_up_all(lived_in.home)
    assert "cut short" in lived_in.start().notice
    assert "cut short" in lived_in.run("forget", "Releases", "--yes", status=1).stderr
    repair_all(lived_in.home)
    assert view(lived_in) == before
    assert "cut short" not in lived_in.start().notice


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_damaged_store_never_takes_the_place_of_a_backup(lived_in):
    database = database_of(lived_in)
    [backup] = database.parent.glob("backups/*")
    older = backup.rename(backup.with_name("memory-daily-2001-01-01.db"))
    spoil(database, "changes")

    with pytest.raises(DamagedStore):
        back_up(lived_in)
    assert list(database.parent.glob("backups/*")) == [older]


def test_a_lost_registry_finds_its_projects_and_reads_no_declined_history(plain):
    plain.conversation("private").user(OTHER_RULE).assistant("Noted.").save()
    plain.run("install", "--yes", "--no-history")
    plain.run("daemon", "stop")
    plain.say(RULE)
    plain.home.registry.unlink()
    assert "doctor --repair" in plain.run("list", status=1).stderr

    repair_all(plain.home)
    plain.index()

    assert plain.texts() == [RULE]


def test_a_section_that_a_lost_registry_had_listed_can_still_be_taken_out(plain):
    plain.say(RULE)
    plain.start()
    plain.home.registry.unlink()

    repair_all(plain.home)
    wiring.unwire(plain.home)

    assert "hookmem" not in (plain.repo / "CLAUDE.local.md").read_text()


def test_a_repair_spends_nothing_and_keeps_what_the_llm_made(plain, llm):
    reworded = "The project uses pnpm, since npm would rewrite the lockfile."
    llm.answer = lambda request: (
        replies.cells(replies.cell(reworded, rewords=["d1"]))
        if "passages" in replies.given(request)
        else json.dumps({"summary": ""})
    )
    plain.say(RULE)
    before, calls = view(plain), len(llm.requests)
    spoil(database_of(plain), "evidence")
    spoil(plain.home.registry, "spending")

    repair_all(plain.home)

    assert reworded in plain.texts()
    assert (view(plain), len(llm.requests)) == (before, calls)
    with Registry(plain.home) as registry:
        assert Ledger(registry, "llm").used() == plain.json("status")["llm"]["daily_tokens"]


def test_a_repaired_machine_gets_the_rest_back_by_syncing(bare_machine, tmp_path):
    fleet = Fleet(tmp_path / "fleet")
    one, other = fleet.add("one"), fleet.add("other")
    one.do("remember", RULE)
    one.sync()
    other.sync()
    [database] = [
        each for each in one.home.projects.glob("*/memory.db") if "global" not in each.parts
    ]
    overwrite(database)

    with one.in_use():
        repair_all(one.home)
    one.do("remember", OTHER_RULE)
    one.sync()
    other.sync()

    assert one.texts() == other.texts() == sorted([RULE, OTHER_RULE])
