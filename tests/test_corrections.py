"""Remembering, editing and retiring: by command, and in the memory section."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin import HookmemError
from hook_plugin.recall.brief import HEADING, defused
from hook_plugin.recall.section_edits import edits_in, with_version
from tests.conftest import git, make_repository
from tests.conversations import OTHER_RULE, RULE

CSV, PARQUET = "Invoices are exported as CSV.", "Billing files use Parquet."
YARN = "We always use yarn in this repo."


@pytest.fixture
def section(plain):
    """Of two cells, the newer first."""
    plain.say(RULE)
    plain.say(OTHER_RULE, "two", day="2026-03-03")
    plain.start()
    return plain.repo / "CLAUDE.local.md"


def change(file, pattern, replacement=""):
    text, count = re.subn(pattern, replacement, file.read_text())
    assert count
    file.write_text(text)


def test_remember_keeps_the_very_words_in_their_scope(plain):
    other = make_repository(plain.root / "blog")
    plain.remember("The limit is 10 for admins.")

    cell = plain.json("remember", "The limit is 10.", "--type", "decision")
    plain.run("remember", "--global", given="Answer in\nBritish English.\n")

    assert (cell["type"], cell["said_by"], cell["source"]["kind"]) == (
        "decision",
        "user",
        "remembered",
    )
    assert plain.remember("the limit is 10").id == cell["id"]
    assert len(plain.texts()) == 3
    assert plain.texts(other) == ["Answer in British English."]


@pytest.mark.parametrize("said_by", ["user", "assistant"])
def test_a_replacement_retires_the_old_cell_and_can_be_undone(plain, said_by):
    old = plain.remember(CSV, type="decision")
    with plain.memory() as memory:
        memory.pin(old.id)

        new = memory.remember(PARQUET, replaces=old.short_id, said_by=said_by)

        assert (new.type, new.pinned) == ("decision", True)
        assert [hit.id for hit in memory.search("invoices")] == [new.id]
        assert [each.id for each in memory.show(new.id).chain] == [old.id, new.id]
        assert "CSV" not in memory.brief().text

        memory.remember(CSV, replaces=new.id, said_by=said_by)
        assert plain.statuses() == {CSV: "current", PARQUET: "superseded"}
        memory.restore(new.id)
        assert set(plain.statuses().values()) == {"current"}


def test_a_replacement_stays_in_the_scope_of_a_preference_for_all_projects(plain):
    old = plain.remember("Indent with tabs.", everywhere=True)

    with pytest.raises(HookmemError, match="holds in all projects"):
        plain.remember("Two spaces, please.", replaces=old.id, everywhere=False)
    plain.remember("Two spaces, please.", replaces=old.id)

    assert plain.texts(make_repository(plain.root / "blog")) == ["Two spaces, please."]


def test_a_remembered_change_retires_what_it_contradicts(plain):
    plain.say(old := "The upload limit is 10 MB for every account.")

    output = plain.run("remember", "The upload limit is now 50 MB for every account.").stdout

    assert plain.statuses()[old] == "superseded"
    assert old in output.partition("It replaces this")[2]


def test_an_edit_keeps_the_id_and_the_original_words_and_outranks_them(plain):
    plain.say(RULE)
    (cell,) = plain.cells()

    edited = plain.json("edit", cell.short_id, YARN)

    assert (edited["id"], edited["text"], edited["repeats"]) == (cell.id, YARN, 1)
    first, passage = plain.search("pnpm lockfile")
    assert (first.text, passage.successor) == (YARN, cell.id)
    assert RULE in plain.run("show", cell.short_id).stdout
    assert "pnpm" not in plain.start().context

    plain.say(RULE, "older", day="2026-01-01")
    assert plain.texts() == [YARN]
    plain.say(RULE, "later", day="2099-01-01")
    assert plain.texts()[0] == RULE


def test_edit_opens_the_editor_or_changes_only_the_type(plain, monkeypatch):
    cell = plain.remember(CSV)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "perl -pi -e s/CSV/TSV/")

    plain.run("edit", cell.id)
    edited = plain.json("edit", cell.id, "--type", "risk")

    assert (edited["text"], edited["type"]) == ("Invoices are exported as TSV.", "risk")


def test_a_retired_cell_and_its_passage_are_history_until_restored_or_said_again(plain):
    plain.say(RULE)
    (cell,) = plain.cells()
    for _ in range(2):
        with plain.memory() as memory:
            assert memory.retire(cell.id).status == "superseded"
            assert memory.search("pnpm") == []
            assert {each.kind for each in memory.search("pnpm", history=True)} >= {"cell"}
            with pytest.raises(HookmemError, match="hookmem restore"):
                memory.edit(cell.id, YARN)
            assert memory.restore(cell.id).status == "current"

    assert "retired" in plain.run("retire", cell.id).stdout
    plain.say(RULE, "older", day="2026-01-01")
    assert plain.texts() == []
    plain.say(RULE, "later", day="2099-01-01")
    assert plain.texts() == [RULE]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "empty"),
        ("<private>my plans</private>", {}, "private"),
        ("word " * 300, {}, "as a note"),
        (CSV, {"type": "rule"}, "must be one of"),
        (CSV, {"replaces": "abcdef1"}, "has the id"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(plain, text, options, message):
    with pytest.raises(HookmemError, match=message):
        plain.remember(text, **options)

    assert plain.statuses() == {}


def test_a_command_shows_in_the_section_at_once(plain, section):
    plain.remember(CSV)

    assert CSV in section.read_text()


def test_deleting_a_line_retires_its_cell(plain, section):
    change(section, r"- .*user said: .*pnpm.*\n")

    notice = plain.start().notice

    assert plain.statuses() == {OTHER_RULE: "current", RULE: "superseded"}
    assert f"retired {plain.cells(history=True)[1].short_id}" in notice
    assert "pnpm" not in section.read_text()


@pytest.mark.parametrize(
    "pattern", [r"(?<=user said: )We always.*lockfile\.", r"(?<=- ).*user said: We always.*"]
)
def test_editing_a_line_corrects_its_cell_with_or_without_its_id(plain, section, pattern):
    before = plain.cells()[1]
    change(section, pattern, YARN)

    assert (plain.cells()[0].id, plain.texts()[0]) == (before.id, YARN)
    assert f"{YARN} [{before.short_id}]" in section.read_text()
    assert len(plain.statuses()) == 2


@pytest.mark.parametrize("line", [f"- {CSV}", f"- 2026-03-09: {CSV}", f"{CSV}\n"])
def test_a_new_line_is_remembered(plain, section, line):
    change(section, r"holds\.\n\n", f"holds.\n\n{line}\n")

    assert plain.texts() == [line.strip("- \n"), OTHER_RULE, RULE]


def test_the_smallest_edit_counts_and_so_does_taking_it_back(plain, section):
    for old, new in [
        ("lockfile", "lock_file"),
        ("lock_file", "Lock_file"),
        ("Lock_file", "lockfile"),
    ]:
        change(section, old, new)

        assert RULE.replace("lockfile", new) in plain.texts()


@pytest.mark.parametrize("pattern", [r"(?<=user said: )We.*file\.", r"(?<=- ).*user said: We.*"])
def test_striking_a_line_out_retires_its_cell(plain, section, pattern):
    change(section, pattern, r"~~\g<0>~~")

    assert plain.statuses() == {OTHER_RULE: "current", RULE: "superseded"}


def test_numbering_the_list_changes_nothing(plain, section):
    change(section, r"(?m)^- ", "1. ")

    assert plain.statuses() == {OTHER_RULE: "current", RULE: "current"}


def test_an_edit_is_read_before_a_capture_rewrites_the_section(plain, section):
    change(section, "UTC", "TAI")

    plain.say("We now use bun in this repo instead of pnpm.", "three", day="2026-03-04")

    assert "TAI" in section.read_text()


@pytest.mark.parametrize("pattern", [r"(?s).+", r"(?s)(?<=start -->\n).*(?=<!-- hookmem:end)"])
def test_deleting_or_emptying_the_section_changes_nothing(plain, section, pattern):
    written = section.read_text()
    change(section, pattern)

    plain.start()

    assert section.read_text() == written


def test_a_formatter_or_a_stale_editor_changes_nothing(plain, section):
    stale = section.read_text()
    lines = (
        textwrap.fill(line, 50, subsequent_indent="  ") if line[:1] == "-" else line
        for line in stale.split("\n")
    )
    section.write_bytes(
        "\r\n".join(lines).replace("\n- ", "\n* ").replace("[", "\\[").encode("utf-16")
    )
    assert plain.texts() == [OTHER_RULE, RULE]
    with plain.memory() as memory:
        memory.edit(plain.cells()[1].id, YARN)
        memory.remember(CSV)

    section.write_text(stale)

    assert plain.texts() == [CSV, YARN, OTHER_RULE]


def test_a_tracked_section_is_not_read_for_edits(plain, section):
    plain.configure("memory_file", "CLAUDE.md")
    plain.start()
    git(plain.repo, "add", "CLAUDE.md")
    change(plain.repo / "CLAUDE.md", r"- .*user said: .*pnpm.*\n")

    assert plain.texts() == [OTHER_RULE, RULE]


@given(
    st.lists(st.text(min_size=1).map(defused).filter(str.strip), min_size=1, max_size=4), st.data()
)
def test_whatever_cells_say_only_a_deleted_line_counts_as_an_edit(texts, data):
    lines = [f"- 2026-03-02, the user said: {text} [{at:07x}]" for at, text in enumerate(texts)]
    versions = with_version((), "\n".join([HEADING, "", *lines]))
    gone = data.draw(st.integers(0, len(lines) - 1))

    edits = edits_in("\n".join([HEADING, "", *lines[:gone], *lines[gone + 1 :]]), versions)

    assert (edits.deleted, edits.reworded, edits.added) == ([f"{gone:07x}"], {}, [])
