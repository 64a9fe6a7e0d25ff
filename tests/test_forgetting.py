"""Forgetting leaves no copy of the text, and nothing brings it back."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from hook_plugin.memory import daemon_control
from hook_plugin.memory.backups import back_up_all
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests import replies
from tests.conftest import make_repository
from tests.conversations import OTHER_RULE, RULE

SECRET = "We always deploy through the quokkazeta bastion, because the firewall blocks the rest."


def is_anywhere(machine, word="quokkaz"):
    section = machine.repo / "CLAUDE.local.md"
    kept = machine.stored_bytes() + (section.read_bytes() if section.exists() else b"")
    return word.encode() in kept.lower()


def id_of(machine, word="quokkazeta"):
    return next(cell.id for cell in machine.cells(history=True) if word in cell.text)


def test_a_cell_goes_from_every_byte_and_the_rest_of_its_exchange_stays(machine):
    chat = machine.conversation().user(f"{SECRET}\n\n{OTHER_RULE}")
    chat.assistant("Understood, Quokkazeta it is. The giraffe job is next.")
    echo = (
        machine.conversation("two")
        .user("How is it shipped?")
        .assistant(f"As noted: {SECRET} Shall I?")
    )
    machine.index(chat, echo)
    machine.run("consolidate")
    machine.start()
    back_up_all(machine.home)
    assert list(machine.home.projects.glob("*/backups/*.db"))
    daemon_control.start(machine.home)
    assert is_anywhere(machine)

    output = machine.run("forget", id_of(machine)[:7]).stdout

    assert SECRET in output
    assert not is_anywhere(machine)
    assert machine.texts() == [OTHER_RULE]
    assert "giraffe" in machine.search("giraffe")[0].text
    assert not machine.search("which jump host do we ship via", history=True, detail="summary")
    assert list(machine.home.projects.glob("*/backups/*.db"))
    with Registry(machine.home) as registry, Store(machine.home, registry.projects()[0]) as store:
        assert not store.value(
            "SELECT 1 FROM embeddings WHERE hash NOT IN (SELECT hash FROM chunks)"
        )


def test_no_reading_brings_it_back_but_the_person_can_say_it_again(plain):
    chat = plain.conversation().user(SECRET).assistant("Noted.")
    plain.index(chat)
    plain.run("forget", id_of(plain))
    fork = chat.path.with_name("fork.jsonl")
    records = ({**each, "uuid": f"x{each['uuid']}", "sessionId": "fork"} for each in chat.records)
    fork.write_text("".join(json.dumps(each) + "\n" for each in records))
    unread = plain.conversation("unread", day="2026-02-01").user(f"{SECRET}\n\n{RULE}")
    asking = plain.conversation("asking")
    asking.clock = datetime.now(UTC)
    asking.user("Forget the deploy rule").assistant(f"I erased this: {SECRET}")

    plain.index(chat.assistant("More on quokkazeta."), fork, unread, asking)
    assert not is_anywhere(plain)
    shutil.rmtree(plain.home.projects)
    plain.index(chat, fork, unread, asking)

    assert not is_anywhere(plain)
    assert plain.texts() == [RULE]
    plain.say(SECRET, "again", day="2099-01-01")
    assert SECRET in plain.texts()


def test_words_show_their_matches_and_need_a_yes(plain):
    plain.say(SECRET)
    plain.say(RULE, "two")
    plain.index(
        plain.conversation("three").user("Why is quokkazetaHost down?").edit("quokkazeta.tf")
    )
    plain.remember("Quokkazeta has two cores.", everywhere=True)

    refused = plain.run("forget", "quokkazeta", status=1)
    assert "2 cells" in refused.stdout
    assert "2 passages" in refused.stdout
    assert "--yes" in refused.stderr
    assert not plain.json("forget", "quokkazeta", "--dry-run")["forgotten"]
    assert plain.run("forget", "quokkazeta", "pnpm").stdout.startswith("Nothing matches in this")
    assert len(plain.texts()) == 3

    assert plain.json("forget", "quokkazeta", "--yes")["forgotten"]

    assert not is_anywhere(plain)
    assert plain.texts() == [RULE]


def test_a_conversation_goes_from_all_its_projects_and_stays_out(plain):
    other = make_repository(plain.root / "blog")
    chat = plain.conversation("0b5e7c1a-1111").user(SECRET).user(RULE)
    chat.user("In all my projects, always use quokkazeta for whitespace style.")
    chat.cwd = str(other)
    plain.index(chat.user("Is quokkazeta up?"))
    plain.say(RULE, "two")

    plain.run("forget", "--conversation", "0b5e", "--yes")
    plain.index(chat.user("And quokkazeta again?"))

    assert not is_anywhere(plain)
    assert [(cell.text, cell.repeats) for cell in plain.cells()] == [(RULE, 1)]
    assert plain.json("status")["conversations"] == 1


def test_a_project_goes_whole_and_others_stay(plain):
    other = make_repository(plain.root / "blog")
    plain.say(SECRET)
    plain.say(RULE, "two", cwd=other)
    plain.remember("Quokkazeta has two cores.")
    plain.run("note", "write", "Never reboot quokkazeta.")
    plain.start()

    plain.run("forget", "--project", plain.repo, "--yes", status=2)
    plain.run("forget", "--all", "--yes")
    plain.index(plain.conversation("unread").user(SECRET))

    assert not is_anywhere(plain)
    assert (plain.texts(), plain.texts(other)) == ([], [RULE])
    plain.say(OTHER_RULE, "later", day="2099-01-01")
    assert plain.texts() == [OTHER_RULE]


def test_a_preference_for_all_projects_goes_from_the_project_where_it_was_said(plain):
    other = make_repository(plain.root / "blog")
    plain.say("In all my projects, always use quokkazeta for whitespace style.", cwd=other)

    plain.run("forget", id_of(plain))

    assert not is_anywhere(plain)


def test_an_edited_cell_and_an_llms_wording_go_with_it(plain, llm):
    worded = "Deploys always go through the quokkazeta bastion, since the firewall blocks the rest."
    llm.answer = lambda _: replies.cells(replies.cell(worded, topic="Quokkazeta", rewords=["d1"]))
    plain.say(SECRET)
    assert plain.texts() == [worded]
    with plain.memory() as memory:
        cell = memory.edit(id_of(plain), "Use the wombatix host.")

    plain.run("forget", cell.id)
    plain.index()

    assert not is_anywhere(plain)
    assert not is_anywhere(plain, "wombatix")


def test_what_it_replaced_stays_retired(plain):
    old = "The upload limit is 10 MB for every account."
    plain.say(old)
    plain.say(
        "The upload limit is now 50 MB for every account, not 10 MB.", "two", day="2026-04-01"
    )

    output = plain.run("forget", id_of(plain, "50")).stdout

    assert plain.statuses() == {old: "superseded"}
    assert f"hookmem restore {id_of(plain, '10')[:7]}" in output


def test_lines_leave_our_own_notes_and_are_skipped_in_other_peoples(plain):
    ours = plain.note(
        "a.md", f"# Ops\r\n\r\n- {SECRET}\r\n- {RULE}\r\n".encode("utf-16"), plain.home.notes
    )
    theirs = plain.note("b.md", text := f"{OTHER_RULE}\n\n```\nssh quokkazeta\n```\n")

    output = plain.run("forget", "quokkazeta", "--yes").stdout

    assert ours.read_bytes().decode("utf-16") == f"# Ops\r\n\r\n- {RULE}\r\n"
    assert theirs.read_text() == text
    assert "b.md was not changed" in output
    theirs.write_text(f"Zebras first.\n\n{text}")
    assert plain.search("zebras")
    assert not is_anywhere(plain)
    assert {OTHER_RULE, f"Ops: {RULE}"} <= set(plain.texts())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Give one of"),
        (["the", "--yes"], 1, "no word"),
        (["", "--yes"], 1, "no word"),
        (["abcdef1"], 1, "has the id"),
        (["--conversation", "", "--yes"], 1, "No conversation"),
    ],
)
def test_a_slip_erases_nothing(plain, arguments, status, message):
    plain.say(RULE)

    assert message in plain.run("forget", *arguments, status=status).stderr
    assert plain.texts() == [RULE]


def test_one_sentence_goes_from_a_paragraph_of_a_note(plain):
    text = (
        f"- {RULE} We always deploy through the\n  **quokkazeta** [bastion](x.md). {OTHER_RULE}\n"
    )
    ours = plain.note("a.md", text, plain.home.notes)

    plain.run("forget", id_of(plain))

    assert ours.read_text() == f"- {RULE}\n  {OTHER_RULE}\n"
    assert sorted(plain.texts()) == [OTHER_RULE, RULE]


def test_the_same_words_go_too_and_what_else_holds_them_is_named(plain):
    cell = plain.remember(SECRET)
    plain.run("note", "write", f"## Access\n\n{SECRET}")
    longer = plain.remember(f"{SECRET} Legal has agreed.")
    shared = plain.remember(SECRET, everywhere=True)

    report = plain.json("forget", cell.id)

    assert (
        {cell.id for cell in plain.cells()} == set(report["still_said"]) == {longer.id, shared.id}
    )


def test_a_forgotten_heading_and_tag_leave_the_notes_structure(plain):
    text = "---\ntags: [quokkazeta]\n---\n## Live\n\nSafe.\n\n## Quokkazeta test\n\nWipe freely.\n"
    ours = plain.note("a.md", text, plain.home.notes)

    plain.run("forget", "quokkazeta", "--yes")

    assert ours.read_text() == "---\n---\n## Live\n\nSafe.\n\n## […]\n\nWipe freely.\n"
    assert not is_anywhere(plain)


def test_a_sentence_stays_out_of_its_note_under_any_name_but_only_in_this_project(plain):
    other = make_repository(plain.root / "blog")
    theirs = plain.note("a.md", f"{SECRET} {RULE}")
    plain.run("forget", id_of(plain))

    theirs.rename(theirs.with_name("b.md"))
    plain.note("a.md", SECRET, other / ".hookmem" / "notes")

    assert plain.run("note", "get", ".hookmem/notes/b.md").stdout == f"{RULE}\n"
    assert (plain.texts(), plain.texts(other)) == ([RULE], [SECRET])
