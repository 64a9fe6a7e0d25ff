"""Machines that sync through a bare repository end with the same memory."""

import shutil
from datetime import timedelta

import pytest

from hook_plugin.config import set_value
from hook_plugin.memory.configuring import choose
from hook_plugin.memory.forgetting import choosing
from hook_plugin.memory.indexing import Indexing
from hook_plugin.memory.meaning import configured_model
from hook_plugin.memory.syncing import outgoing, running
from hook_plugin.memory.workspace import Workspace
from hook_plugin.store.registry import Registry
from hook_plugin.sync.merging import checksums, merge, shareable
from tests.conftest import git
from tests.conversations import OTHER_RULE, RULE
from tests.fleet import Story, hand_on, settle
from tests.fleet import a as a
from tests.fleet import b as b
from tests.fleet import fleet as fleet
from tests.repositories import commit, switch
from tests.services import Service

OLD = "The upload limit is 10 MB for every account."
NEW = "The upload limit is now 50 MB for every account, not 10 MB."
SECRET = "The codename of the merger is zebrafish, says legal."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.mark.parametrize("seed", [12])
def test_three_homes_that_change_at_random_end_the_same(fleet, seed):
    story = Story(fleet, seed)
    story.play(30)
    story.check()


def test_what_two_machines_said_apart_is_compared_once_for_both(a, b):
    a.index(a.conversation("one").user(OLD).assistant("Noted."))
    b.index(b.conversation("two", day="2026-04-01").user(NEW).assistant("Noted."))
    for each in (a, b):
        each.do("remember", RULE)

    settle(a, b)

    assert a.texts() == [NEW, RULE]
    assert a.view("upload limit") == b.view("upload limit")


def test_a_machine_with_a_model_agrees_with_one_without(a, b, model_folder):
    b.use_model(model_folder)
    a.index(a.conversation("one").user(RULE).assistant("Noted."))
    a.do("write_note", OTHER_RULE, "time.md")

    settle(a, b)

    assert a.view() == b.view()
    with b.in_use(), Workspace.at(b.home, b.repo) as workspace:
        model = configured_model(b.home, workspace.registry, workspace.config)
        assert workspace.own_stores()[0].vectors.of(model.key, [b.cells()[-1].id])
    assert "vector" not in a.fleet.current_text()


def test_a_later_change_wins_though_its_clock_is_behind(fleet, a):
    late = fleet.add("late", skew=timedelta(days=-400))
    cell = a.do("remember", "We deploy on Mondays.")
    a.do("edit", cell.id, "We deploy on Tuesdays.")
    a.do("pin", cell.id)
    a.do("remember", OLD)
    hand_on(a, late)

    late.do("edit", cell.id, "We deploy on Fridays.")
    late.do("pin", cell.id, False)
    late.do("remember", NEW)
    hand_on(late, a)

    assert a.texts() == [NEW, "We deploy on Fridays."]
    assert not any(each.pinned for each in a.cells())


def test_a_conversation_may_grow_and_be_rewound_after_it_was_synced(a, b):
    chat = a.conversation("one").user(RULE).assistant("Noted.")
    before = chat.tip
    a.index(chat.user(OTHER_RULE))
    hand_on(a, b)
    a.index(chat.assistant("I will convert them in the formatter."))
    hand_on(a, b)
    assert b.do("search", "formatter")

    chat.tip = before
    a.index(chat.user("Show me the cart."))
    hand_on(a, b)

    assert b.texts() == [RULE]
    assert not b.do("search", "formatter")


def test_received_history_needs_consent_before_an_llm_sees_it(a, b):
    with Service("openai") as service:
        with b.in_use():
            choose(b.home, "llm.base_url", service.url)
            choose(b.home, "llm.provider", "openai")
        a.index(a.conversation("one", day="2099-01-01").user(RULE).assistant("Noted."))
        hand_on(a, b)
        with b.in_use(), Registry(b.home) as registry:
            work = Indexing(b.home, registry)
            work.learn(None)
            work.ask_llm()
            assert work.older_history()
        assert not service.requests


def test_forgetting_reaches_all_that_another_machine_made_of_it(fleet, a, b):
    cell = b.do("remember", SECRET)
    b.do("remember", RULE)
    settle(b, a)
    b.do("edit", cell.id, "The codename is really stickleback.")
    b.index(b.conversation("one", day="2099-01-01").user("Hi, what now?").assistant(SECRET))
    with b.in_use(), Workspace.at(b.home, b.repo) as workspace:
        workspace.own_stores()[0].back_up_daily()
        workspace.memory_file().write(workspace.brief().text)

    a.forget(cell.id)
    assert b"zebrafish" not in a.stored_bytes()
    settle(a, b)

    for word in ("zebrafish", "stickleback"):
        assert word not in fleet.current_text() + (b.repo / "CLAUDE.local.md").read_text()
        assert word.encode() not in a.stored_bytes() + b.stored_bytes()
    assert a.texts() == b.texts() == [RULE]
    assert [path.name for path in sorted(a.home.sync.rglob("*"))] == ["outline", "remote"]

    b.do("remember", SECRET)
    settle(b, a)
    assert SECRET in a.texts()


@pytest.mark.parametrize("days", [-400, 0, 400])
def test_forgetting_words_spares_what_it_did_not_show(fleet, a, days):
    other = fleet.add("other", skew=timedelta(days=days))
    kept = ["Kafka must keep seven days of events.", "We never run kafka on a laptop."]
    a.do("remember", "Try kafka for the toy queue.")
    hand_on(a, other)
    other.do("remember", kept[0])
    other.sync()
    other.do("write_note", kept[1], "ops.md")

    a.forget("kafka", by=choosing.for_words)
    settle(a, other)

    assert a.texts() == other.texts() == kept
    assert b"toy queue" not in other.stored_bytes() + fleet.current_text().encode()


def test_forgetting_reaches_notes_that_were_not_sent(fleet, a, b):
    for each in (a, b):
        (each.repo / ".hookmem" / "notes").mkdir(parents=True)
        (each.repo / ".hookmem" / "notes" / "team.md").write_text(f"{SECRET}\n")
        each.do("remember", SECRET)
    settle(a, b)
    b.do("write_note", f"{SECRET}\n\n{RULE}", "ops.md")

    a.forget(a.cells()[0].id)
    settle(a, b)

    assert a.texts() == b.texts() == [RULE]
    assert b"zebrafish" not in a.stored_bytes() + b.stored_bytes() + fleet.current_text().encode()


def test_an_edit_outlives_a_sentence_that_was_deleted_without_knowing_of_it(a, b):
    a.do("write_note", RULE, "ops.md")
    hand_on(a, b)
    a.do("edit", a.cells()[0].id, OTHER_RULE)
    b.notes()["ops.md"].unlink()

    settle(a, b)

    assert a.texts() == b.texts() == [OTHER_RULE]


def test_forgetting_a_project_spares_what_is_said_afterwards(fleet, a):
    late = fleet.add("late", skew=timedelta(days=-400))
    a.do("remember", SECRET)
    a.do("write_note", SECRET)
    hand_on(a, late)
    a.forget(by=choosing.for_project)
    hand_on(a, late)

    late.do("remember", RULE)
    hand_on(late, a)

    assert a.texts() == late.texts() == [RULE]
    assert b"zebrafish" not in late.stored_bytes()


def test_clearing_the_history_removes_the_text_and_the_others_carry_on(fleet, a, b):
    cell = b.do("remember", SECRET)
    b.do("remember", RULE)
    settle(b, a)
    b.do("remember", OTHER_RULE)
    a.forget(cell.id)
    assert a.sync().still_with
    assert b"zebrafish" in fleet.all_objects()

    a.sync(clear_history=True)
    git(fleet.remote, "reflog", "expire", "--expire=now", "--all")
    git(fleet.remote, "gc", "-q", "--prune=now")
    settle(b, a)

    assert b"zebrafish" not in fleet.all_objects()
    assert a.texts() == b.texts() == [OTHER_RULE, RULE]


def test_a_remote_that_is_made_anew_is_filled_again(fleet, a, b):
    a.do("write_note", RULE, "ops.md")
    settle(a, b)
    a.do("write_note", OLD, "ops.md")
    a.sync()
    b.do("write_note", OTHER_RULE, "ops.md")
    shutil.rmtree(fleet.remote)
    git(fleet.folder, "init", "-q", "--bare", fleet.remote)

    settle(b, a)

    assert a.view() == b.view()
    assert a.texts() == [OTHER_RULE, OLD, RULE]


def test_only_our_notes_leave_and_without_secrets(fleet, a, b):
    (a.repo / ".hookmem" / "notes").mkdir(parents=True)
    (a.repo / ".hookmem" / "notes" / "team.md").write_text("We always bill in zloty.\n")
    a.do("write_note", RULE, "ops.md")
    mine = f"{RULE}\n\nThe token is {TOKEN}\n<private>\nmy salary\n</private>\n"
    a.notes()["ops.md"].write_text(mine)
    hand_on(a, b)
    b.do("write_note", OTHER_RULE, "ops.md")
    hand_on(b, a)

    assert not any(word in fleet.all_objects() for word in (b"zloty", b"salary", TOKEN.encode()))
    assert all(each in a.notes()["ops.md"].read_text() for each in (OTHER_RULE, TOKEN, "salary"))

    assert OTHER_RULE in a.texts()
    b.do("write_note", OLD, "short.md", everywhere=True)
    hand_on(b, a)
    a.notes()["short.md"].unlink()
    hand_on(a, b)
    assert list(b.notes()) == ["ops.md"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\n", "a\n\nb\n", "a\n\nc\n", "a\n\nc\n\nb\n"),
        ("a\nb\nc\n", "A\nb\nc\n", "a\nb\n", "A\nb\n"),
        ("a\n", "ours\n", "theirs\n", "theirs\nours\n"),
        ("a\n", "a\nb\n", "", "b\n"),
        ("a\n", "a\nb\n", "a\nb\nc\n", "a\nb\nc\n"),
        ("", "# t\nb\n", "# t\nc\n", "# t\nc\nb\n"),
        ("", "```\nb\n```\n", "```\nc\n```\n", "```\nc\n```\n```\nb\n```\n"),
        (
            "a\n\n\n\n",
            "a\n<private>\nx\n</private>\n",
            "a\n\nb\n",
            "a\nb\n<private>\nx\n</private>\n",
        ),
        ("a\n\n", "a\n<private>x\n", "a\n\nb\n", "a\nb\n<private>x\n"),
    ],
)
def test_two_versions_of_a_note_are_merged(base, ours, theirs, merged):
    assert merge(checksums(base), ours, theirs) == merged
    assert "x" not in shareable(merged)


def test_an_excluded_project_stays_home(fleet, a, b):
    a.do("remember", SECRET)
    a.index(a.conversation("one").user("In all my projects, always answer in Klingon."))
    a.do("remember", RULE, everywhere=True)
    set_value(a.home.config, "exclude", [str(a.repo)])

    hand_on(a, b)

    assert b.texts() == [RULE]
    assert not any(word in fleet.all_objects() for word in (b"zebrafish", b"Klingon", b"shop"))


@pytest.mark.parametrize("origin", ["git@example.com:me/shop.git", None])
def test_a_project_that_arrives_first_attaches_to_its_clone(fleet, a, origin):
    new = fleet.add("new", clone=False)
    if not origin:
        git(a.repo, "remote", "rm", "origin")
    a.do("remember", RULE)
    a.sync()
    assert new.sync().without_clone

    new.clone(origin)
    new.do("remember", OTHER_RULE)
    assert not origin or RULE in new.texts()
    settle(new, a)

    assert a.texts() == new.texts() == [OTHER_RULE, RULE]
    assert len(list(new.home.projects.glob("*/memory.db"))) == 1


def test_two_projects_from_one_template_stay_two(fleet, a):
    new = fleet.add("new", clone=False)
    for name, text in (("one", RULE), ("two", OTHER_RULE)):
        a.repo = a.root / name
        a.clone(origin=None)
        a.do("remember", text)
    a.sync()

    assert len(new.sync().without_clone) == 2


def test_a_branch_and_a_doubt_are_seen_from_each_checkout(a, b):
    commit(a.repo, "Retry", {"retry.py": "MAX_RETRIES = 7\n"})
    git(b.repo, "pull", "-q", a.repo, "main")
    a.do("remember", "We keep `MAX_RETRIES = 7`, because the gateway bans more.")
    commit(a.repo, "More", {"retry.py": "MAX_RETRIES = 10\n"})
    switch(a.repo, "bigger")
    commit(a.repo, "Raise", {"limit.txt": "50\n"})
    a.do("remember", NEW)

    hand_on(a, b)

    assert [(cell.status, cell.elsewhere) for cell in a.cells()] == [
        ("current", False),
        ("doubtful", False),
    ]
    assert [(cell.status, cell.elsewhere) for cell in b.cells()] == [
        ("current", True),
        ("current", False),
    ]
    git(b.repo, "pull", "-q", a.repo, "bigger")
    assert not b.cells()[0].unmerged


@pytest.mark.parametrize("is_a_disk_image", [False, True])
def test_a_copied_home_writes_under_a_name_of_its_own(fleet, a, b, is_a_disk_image):
    a.do("remember", RULE)
    first = a.sync().machine
    shutil.copytree(a.home.path, b.home.path, dirs_exist_ok=True)
    if is_a_disk_image:
        with b.in_use(), Workspace.at(b.home, b.repo) as workspace:
            sql = "UPDATE sync SET value = ? WHERE key = 'inode'"
            workspace.registry.run(sql, b.home.path.stat().st_ino)
    a.do("remember", OLD)
    b.do("remember", OTHER_RULE)

    assert a.sync().machine == first != b.sync().machine
    a.sync()
    assert a.texts() == b.texts() == [OTHER_RULE, OLD, RULE]


def test_small_files_are_rewritten_as_one(fleet, a, b, monkeypatch):
    monkeypatch.setattr(outgoing, "_SMALL_FILES", 1)
    for text in (RULE, OLD, OTHER_RULE):
        a.do("remember", text)
        a.sync()

    b.sync()

    assert len(fleet.paths()) == 1
    assert a.view() == b.view()


def test_what_changed_while_syncing_was_stopped_is_sent_later(a, b):
    cell = a.do("remember", SECRET)
    hand_on(a, b)
    assert running.stop(a.home)
    a.forget(cell.id)
    a.do("remember", RULE)

    hand_on(a, b)

    assert b.texts() == [RULE]
