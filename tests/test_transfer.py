"""Export and import."""

import json
import shutil

import pytest

from tests.conftest import commit_file, git, make_repository
from tests.conversations import OTHER_RULE, RULE

OLD = "The upload limit is 10 MB for every account."
NEW = "The upload limit is now 50 MB for every account, not 10 MB."


def everything(machine, project):
    """All that a person can see, apart from where it lies."""
    with machine.memory(project) as memory:
        shown = [memory.show(cell.id).to_json() for cell in memory.cells(history=True)]
        topics = sorted((each.topic, each.text, each.cells) for each in memory.topics())
        notes = [
            (each.name, each.updated_at, memory.read_note(each.name).text)
            for each in memory.notes()
        ]
        found = [each.text for each in memory.search("giraffe upload", history=True)]
        text = json.dumps([shown, topics, notes, found, memory.brief().text])
    for folder in machine.home.projects.iterdir():
        text = text.replace(str(folder), "")
    return json.loads(text.replace(str(project), ""))


def move_to_a_new_machine(machine):
    config = machine.home.config.read_bytes()
    shutil.rmtree(machine.home.path)
    machine.home.path.mkdir()
    machine.home.config.write_bytes(config)


def clone(machine, name):
    git(machine.root, "clone", "-q", str(machine.repo), name)
    return machine.root / name


def test_all_survives_the_way_to_another_checkout_on_another_machine(plain):
    commit_file(plain.repo, "a.txt", "a")
    plain.say(OLD)
    plain.say(NEW, "two", day="2026-04-01")
    plain.index(
        plain.conversation("three")
        .user(f"{RULE}\n\n{OTHER_RULE}")
        .assistant("The giraffe job is next.")
    )
    plain.say("In all my projects, always use tabs for whitespace style.", "four")
    with plain.memory() as memory:
        by_word = {
            word: next(each.id for each in memory.cells() if word in each.text)
            for word in ("pnpm", "UTC")
        }
        memory.pin(memory.edit(by_word["pnpm"], "We use yarn.").id)
        first = memory.remember("Invoices are exported as CSV.")
        memory.remember("Billing files use Parquet.", replaces=first.id, said_by="assistant")
        memory.write_note("- Never deploy on Fridays.\n- Never squash merges.", "rules")
        memory.retire(next(each.id for each in memory.cells() if "squash" in each.text))
        memory.write_note("Always answer in British English.", "style", everywhere=True)
    plain.run("forget", by_word["UTC"])
    plain.run("consolidate")
    before = everything(plain, plain.repo)
    plain.run("export", file := plain.root / "all.jsonl", "--all-projects")
    elsewhere = clone(plain, "elsewhere")
    shutil.rmtree(plain.repo.parent)
    move_to_a_new_machine(plain)
    file.write_bytes(file.read_text().replace("\n", "\r\n\r\n").encode("utf-16"))

    plain.run("import", file, cwd=elsewhere)

    assert everything(plain, elsewhere) == before
    again = plain.json("import", file, cwd=elsewhere)["projects"]
    assert {(each["cells"], each["passages"], each["notes"]) for each in again} == {(0, 0, 0)}
    plain.run("index", plain.root / ".claude", "--project", elsewhere, cwd=elsewhere)
    assert everything(plain, elsewhere) == before


def test_memory_waits_for_the_clone_and_goes_to_no_other_repository(plain):
    git(plain.repo, "remote", "add", "origin", "git@example.com:team/shop.git")
    plain.say(RULE)
    exported = plain.run("export").stdout
    other = clone(plain, "template")
    git(other, "remote", "set-url", "origin", "https://example.com/team/other")
    shutil.rmtree(plain.repo)
    move_to_a_new_machine(plain)

    assert "A clone of its repository" in plain.run("import", given=exported, cwd=other).stdout

    later = make_repository(plain.root / "later")
    git(later, "remote", "add", "origin", "https://example.com/team/shop")
    assert (plain.texts(other), plain.texts(later)) == ([], [RULE])


def test_an_import_merges_and_keeps_both_versions_of_a_note(plain):
    other = make_repository(plain.root / "blog")
    plain.say(OLD)
    plain.say(NEW, "two", day="2026-04-01", cwd=other)
    for project in (plain.repo, other):
        plain.run("note", "write", f"From {project.name}.", "--file", "a", cwd=project)

    plain.run("import", "--project", other, given=plain.run("export").stdout)

    assert [cell.status for cell in plain.cells(other, history=True) if "MB" in cell.text] == [
        "current",
        "superseded",
    ]
    with plain.memory(other) as memory:
        notes = {each.name: memory.read_note(each.name).text for each in memory.notes()}
    assert notes == {"a.md": "From blog.", "a (imported 1).md": "From shop."}


def test_an_older_export_does_not_bring_back_what_was_forgotten(plain):
    plain.say(RULE)
    plain.remember("Run pnpm dedupe weekly.")
    plain.run("note", "write", "Never run pnpm as root.\n\nZebras first.")
    exported = plain.run("export").stdout
    plain.run("forget", "pnpm", "--yes")

    assert "2 passages that you had forgotten" in plain.run("import", given=exported).stdout
    assert b"pnpm" not in plain.stored_bytes()


def test_markdown_is_for_reading(plain):
    plain.say(OLD)
    plain.say(NEW, "two", day="2026-04-01")
    plain.remember("Indent with tabs.", everywhere=True)
    plain.run("note", "write", "# Zebras first", "--global")

    own = plain.run("export", "--format", "markdown").stdout
    plain.run("export", file := plain.root / "all.md", "--all-projects")

    assert (
        own.index("## Upload limit")
        < own.index(NEW)
        < own.index("## No longer current")
        < own.index(OLD)
    )
    assert "tabs" not in own
    assert "Indent with tabs." in file.read_text()
    assert "> # Zebras first" in file.read_text()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.rindex("{")], "cut short"),
        (lambda text: "# Notes\n", "line 1: this is no line of an export"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer hookmem"),
        (lambda text: text.replace('"preference"', '"whim"'), "line 4"),
        (lambda text: text.replace("2026-03-02T", "March"), "line 4"),
        (lambda text: text.replace('"a.md"', '"../a.md"'), "leads out"),
    ],
)
def test_a_spoiled_export_is_refused_whole(plain, spoil, message):
    plain.say(RULE)
    with plain.memory() as memory:
        memory.write_note("Zebras first.", "a")
    exported = plain.run("export").stdout
    move_to_a_new_machine(plain)

    assert message in plain.run("import", given=spoil(exported), status=1).stderr
    assert plain.search("pnpm zebras") == []


def test_an_import_does_not_undo_forgetting_a_project(plain):
    plain.run("note", "write", RULE)
    exported = plain.run("export").stdout
    plain.run("forget", "--all", "--yes")

    plain.run("import", given=exported)

    assert b"pnpm" not in plain.stored_bytes()


def test_an_import_names_what_the_other_machine_forgot(plain):
    cell = plain.remember(RULE)
    before = plain.run("export").stdout
    plain.run("forget", cell.id)
    after = plain.run("export").stdout
    move_to_a_new_machine(plain)
    plain.run("import", given=before)

    assert f"hookmem forget {cell.short_id}" in plain.run("import", given=after).stdout
