"""Notes as the index has them: where they come from, their cells, and how both follow the files."""

import os
import random
import re
import shutil

import pytest

from hook_plugin import HookmemError
from hook_plugin.config import set_value
from hook_plugin.memory import daemon_control
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import EVERYWHERE
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests.conftest import commit_file, eventually, git, make_repository
from tests.conversations import OTHER_RULE, RULE
from tests.services import Service

DEPLOY = f"""# Deploy

{RULE}

## Staging

```sh
# not a heading
make stage
```

The database runs on port 5433.
"""


def index_of(machine, kind="passage"):
    """Read behind the facade, which would look at the files itself."""
    with Registry(machine.home) as registry:
        projects = [each for each in registry.projects() if each != EVERYWHERE]
    found = set()
    for project in filter(lambda each: machine.home.database(each.id).exists(), projects):
        with Store(machine.home, project) as store:
            numbers = store.column("SELECT number FROM items WHERE kind = ?", kind)
            items = store.items(numbers).values()
            found |= {(item.source.path, item.source.lines, item.text) for item in items}
    return found


def passages(machine, query, project=None):
    return [item for item in machine.search(query, project) if item.kind == "passage"]


def test_a_result_has_its_heading_trail_path_and_lines(plain):
    path = plain.note("deploy.md", DEPLOY)

    (found,) = passages(plain, "make stage")

    assert found.text.startswith("Deploy > Staging\n\n```sh\n# not a heading")
    assert found.to_json()["source"] == {"kind": "file", "path": str(path), "lines": [5, 12]}
    assert not plain.search("make stage", source="conversation")


def test_a_cell_keeps_its_heading_and_reaches_the_brief(plain):
    plain.note("deploy.md", DEPLOY)

    (cell,) = (cell for cell in plain.cells() if "5433" in cell.text)

    assert (cell.text, cell.source.lines) == ("Staging: The database runs on port 5433.", (12, 12))
    assert f"noted in deploy.md: {cell.text} [{cell.short_id}]" in plain.start().context


def test_cells_follow_edits_renames_and_deletion(plain):
    path = plain.note("deploy.md", DEPLOY)
    rule = next(cell for cell in plain.cells() if "pnpm" in cell.text)
    with plain.memory() as memory:
        memory.pin(rule.id)
    plain.start()

    path.write_text("Some words first.\n\n" + DEPLOY.replace("5433", "6543"))

    moved = next(cell for cell in plain.cells() if "pnpm" in cell.text)
    assert (moved.id, moved.said_at, moved.source.lines) == (rule.id, rule.said_at, (5, 5))
    assert "6543" in " ".join(plain.texts())
    assert "5433" not in " ".join(plain.statuses()) + (plain.repo / "CLAUDE.local.md").read_text()

    path = path.rename(path.with_name("release.md"))

    (renamed,) = (cell for cell in plain.cells() if "pnpm" in cell.text)
    assert (renamed.pinned, renamed.repeats, renamed.source.path) == (True, 1, str(path))

    path.unlink()

    assert (plain.statuses(), plain.search("pnpm", history=True), plain.topics()) == ({}, [], [])
    assert not (plain.repo / "CLAUDE.local.md").exists()


def test_front_matter_sets_type_topic_tags_and_pin(plain):
    front = "---\ntype: risk\ntopic: Payments\ntags: [stripe]\npinned: true\n---\n"
    path = plain.note("a.md", f"{front}Hello there.\n\n- refunds\n- chargebacks\n")
    plain.note("b.md", "---\ntype: fact\ntopic: Refund desk\n---\nHello there, refunds.\n")

    # The very first conversation has it, with no daemon and no model.
    lines = re.findall(r"pinned: (.*) \[", plain.start().context)

    assert lines == ["Hello there.", "refunds", "chargebacks"]
    plain.index()
    assert {(cell.type, cell.topic, cell.pinned) for cell in plain.cells()} == {
        ("risk", "Payments", True),
        ("fact", "Refund desk", False),
    }
    assert passages(plain, "stripe")[0].source.path == str(path)

    path.write_text(path.read_text().replace("pinned: true", "pinned: false"))

    assert not any(cell.pinned for cell in plain.cells())


def test_each_kind_of_folder_serves_the_right_projects(plain):
    other = make_repository(plain.root / "code" / "blog")
    claudes = plain.root / ".claude" / "projects"
    plain.note("a.md", "aardvark", plain.home.notes)
    plain.note("b.md", "badger", plain.root / "vault" / "deep")
    plain.note("c.md", "cheetah", plain.repo / "docs" / "adr")
    plain.note("d.md", "dingo", plain.repo / "docs")
    plain.note(
        "e.md", "echidna", claudes / re.sub(r"[^A-Za-z0-9]", "-", str(plain.repo)) / "memory"
    )
    plain.note("f.md", "ferret", plain.root / "specs")
    plain.configure("notes.paths", ["~/vault", "docs/adr/*.md", "~/.claude/projects/*/memory"])
    plain.run("config", "set", "notes.paths", "~/specs", "--project", other)

    def found(project):
        animals = "aardvark badger cheetah dingo echidna ferret"
        return " ".join(each for each in animals.split() if plain.search(each, project))

    assert found(plain.repo) == "aardvark badger cheetah echidna"
    assert found(other) == "aardvark badger ferret"

    plain.configure("notes.paths", [])

    assert found(plain.repo) == "aardvark"


def test_a_repository_cannot_link_to_notes_outside_it_and_exclusions_hold(plain):
    diary = plain.note("diary.md", "badger", plain.root / "private").parent
    (plain.repo / ".hookmem").mkdir()
    (plain.repo / ".hookmem" / "notes").symlink_to(diary)
    plain.note("a.md", "dingo", plain.root / "vault" / "clients")
    plain.configure("notes.paths", ["~/vault"])
    plain.configure("exclude", ["~/vault/clients"])

    assert plain.search("badger dingo") == []


def test_our_section_and_secrets_are_never_indexed(plain):
    plain.configure("notes.paths", ["*.md"])
    plain.configure("memory_file", "CLAUDE.md")
    plain.note("CLAUDE.md", "Zebras first.\n\napi_key = 'zq81Lm4Xv09TbR2k'\n", plain.repo)
    plain.say(RULE)
    plain.start()

    assert RULE in (plain.repo / "CLAUDE.md").read_text()
    assert plain.search("pnpm", source="file") == []
    assert plain.search("zebras", source="file")
    assert b"zq81Lm4Xv09TbR2k" not in plain.stored_bytes()


def test_status_names_what_was_skipped_or_warned_about(plain):
    plain.note("broken.md", "---\ntags: [unclosed\n---\nbadger\n")
    plain.note("image.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(0).randbytes(500))
    large = plain.note("large.md", "dingo " * 400_000)

    problems = {
        os.path.basename(each["path"]): each["reason"]
        for each in plain.json("status")["note_problems"]
    }

    assert sorted(problems) == ["broken.md", "image.md", "large.md"]
    assert "binary" in problems["image.md"]
    assert "2 MB" in problems["large.md"]
    assert "large.md: skipped" in plain.run("status").stdout
    assert passages(plain, "unclosed badger")
    assert not plain.search("dingo")

    large.write_text("dingo")

    assert len(plain.json("status")["note_problems"]) == 2


def test_a_conversation_retires_a_notes_cell_and_a_checkout_does_not_turn_that_around(plain):
    (plain.repo / ".hookmem" / "notes").mkdir(parents=True)
    name, old = ".hookmem/notes/limits.md", "The upload limit is 10 MB for every account."
    commit_file(plain.repo, name, old)
    git(plain.repo, "commit", "-q", "--amend", "--no-edit", "--date", "2026-01-05T10:00:00Z")
    new = "The upload limit is now 50 MB for every account, not 10 MB."

    plain.say(new)

    assert plain.statuses() == {new: "current", old: "superseded"}
    assert plain.cells(history=True)[1].said_at.startswith("2026-01-05T10:00")
    (plain.repo / name).write_text(f"{old}\n\n{OTHER_RULE}\n")
    assert plain.statuses()[old] == "superseded"
    assert plain.search("upload limit")[0].text == new


def test_many_notes_leave_room_in_the_brief_for_what_was_said(plain):
    plain.say(RULE)
    plain.note("a.md", "\n".join(f"- Never deploy service{n} on Fridays." for n in range(60)))

    with plain.memory() as memory:
        kinds = [cell.source.kind for cell in memory.brief().cells]

    assert (kinds.count("conversation"), kinds.count("file")) == (1, 8)


def test_only_changed_chunks_are_embedded_again(plain):
    sections = [f"# Part {number}\n\nWords of part {number}.\n\n" for number in range(5)]
    path = plain.note("a.md", "".join(sections))
    plain.search("part")
    with Service("openai") as service:
        plain.use("embedder", service)
        plain.index()
        del service.requests[:]

        sections[2] = sections[2].replace("Words", "Other words")
        path.unlink()
        plain.note("b.md", "\n\n" + "".join(sections))
        plain.index()

        sent = [text for request in service.requests for text in request.body["input"]]
    assert sent
    assert all("ther words of part 2" in text for text in sent)


def test_notes_are_never_sent_to_the_llm(plain, llm):
    plain.note("a.md", "We always use pnpm in the zebra repo.")
    plain.search("pnpm")

    plain.say(RULE)

    assert llm.requests
    assert "zebra" not in str([request.body for request in llm.requests])


def test_any_run_of_changes_ends_as_a_fresh_scan_does(plain):
    chance = random.Random(4)
    folder = plain.repo / ".hookmem" / "notes"
    pieces = [RULE, OTHER_RULE, "# One", "## Two", "- Never deploy on Fridays.", "word " * 170]
    for _ in range(40):
        path = folder / chance.choice(["a.md", "b.md", "sub/c.md", "sub/d.md"])
        action = chance.random()
        if action < 0.6 or not path.exists():
            plain.note(path, "\n\n".join(chance.choices(pieces, k=chance.randrange(7))))
        elif action < 0.8:
            path.replace(folder / chance.choice(["a.md", "e.md"]))
        elif path.parent != folder:
            shutil.rmtree(path.parent)
        plain.search("word")
    plain.index()
    followed = index_of(plain), sorted((cell.text, cell.repeats) for cell in plain.cells())

    shutil.rmtree(plain.home.projects)

    assert sorted((cell.text, cell.repeats) for cell in plain.cells()) == followed[1]
    assert index_of(plain) == followed[0] != set()


def test_the_daemon_follows_saves_by_keyword_and_meaning_with_no_command(machine):
    path = machine.note("pets.md", "The office cat sleeps on the printer.")
    machine.search("cat")
    path.write_text("Written while the daemon was down.")
    daemon_control.start(machine.home)
    eventually(lambda: "was down" in str(index_of(machine)))

    draft = machine.note("pets.md.tmp", "Our automobile needs new tyres before winter.")
    draft.replace(path)

    def is_embedded():
        with Workspace.at(machine.home, machine.repo) as workspace:
            store = workspace.own_stores()[0]
            return store.value(
                "SELECT embedded FROM items WHERE text LIKE '%tyres%' AND kind = 'passage'"
            )

    eventually(is_embedded)
    for query in ("tyres", "car wheels"):
        assert machine.search(query)[0].source.path == str(path)

    shutil.rmtree(machine.repo / ".hookmem")

    eventually(lambda: not index_of(machine))
    assert machine.search("tyres") == machine.search("car wheels") == []


def test_the_daemon_follows_a_checkout_of_a_thousand_files_and_a_new_setting(plain):
    git(plain.repo, "checkout", "-qb", "docs")
    for number in range(1000):
        plain.note(f"{number % 10}/{number}.md", f"# n{number}", plain.repo / "docs")
    git(plain.repo, "add", "-A")
    git(plain.repo, "commit", "-qm", "Add docs")
    git(plain.repo, "checkout", "-q", "main")
    plain.say(RULE)
    daemon_control.start(plain.home)
    plain.run("config", "set", "notes.paths", "docs")

    def count():
        return sum(lines is not None for _, lines, _ in index_of(plain))

    git(plain.repo, "checkout", "-q", "docs")
    eventually(lambda: count() == 1000)
    git(plain.repo, "checkout", "-q", "main")
    eventually(lambda: count() == 0)


def test_note_write_appends_and_get_and_list_read_it(plain):
    first = plain.json("note", "write", "- The badger bites.")
    plain.run("note", "write", given="Second.\npassword = 'zq81Lm4Xv09TbR2k'\n")
    plain.run("note", "write", "Everywhere.", "--file", "team/rules", "--global")

    assert re.fullmatch(r"\d{4}-\d\d-\d\d\.md", first["name"])
    assert "badger" in str(index_of(plain))
    assert plain.run("note", "get", first["name"], "--from", 3, "--lines", 1).stdout == "Second.\n"
    assert plain.json("note", "get", "team/rules.md")["text"] == "Everywhere."
    listed = plain.json("note", "list")["results"]
    assert {(each["name"], each["scope"], each["chunks"]) for each in listed} == {
        (first["name"], "project", 1),
        ("team/rules.md", "global", 1),
    }
    assert all(each["size"] == os.path.getsize(each["path"]) for each in listed)
    assert b"zq81Lm4Xv09TbR2k" not in plain.stored_bytes()
    assert "ends at line 4" in plain.run("note", "get", first["name"], "--from", 9, status=1).stderr
    assert git(plain.repo, "status", "--porcelain") == ""


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_appending_suits_the_file_as_it_was_saved(plain, encoding):
    plain.note("a.md", "Café first.\r\nMore".encode(encoding), plain.home.notes)

    with plain.memory() as memory:
        note = memory.write_note("Then 日本語.", "a", everywhere=True)
        assert memory.read_note("a").text == "Café first.\nMore\n\nThen 日本語."

    with open(note.path, encoding=encoding.replace("cp1252", "utf-8"), newline="") as stream:
        assert stream.read().endswith("More\r\n\r\nThen 日本語.\r\n")


@pytest.mark.parametrize(
    "name",
    ["../x.md", "a/../../x.md", "{outside}/x.md", "~/x.md", "link.md", "folder/x.md", ".x", "a\0"],
)
def test_a_name_cannot_leave_the_notes_folder(plain, name):
    outside = plain.note("x.md", "untouched", plain.root / "outside")
    plain.home.notes.mkdir()
    (plain.home.notes / "link.md").symlink_to(outside)
    (plain.home.notes / "folder").symlink_to(outside.parent)
    name = name.format(outside=outside.parent)

    with plain.memory() as memory:
        with pytest.raises(HookmemError, match="name"):
            memory.write_note("text", name, everywhere=True)
        with pytest.raises(HookmemError, match="name"):
            memory.read_note(name, everywhere=True)

    assert outside.read_text() == "untouched"
    assert sorted(plain.root.rglob("x.md")) == [outside]


def test_a_mistake_in_one_projects_paths_is_named(plain):
    with Workspace.at(plain.home, plain.repo) as workspace:
        set_value(plain.home.project_config(workspace.place.project.id), "notes.paths", ["../up"])

    assert "without `..`" in plain.run("search", "x", status=1).stderr


def test_a_change_that_is_appended_retires_what_the_note_said_before(plain):
    old, new = (
        "The API rate limit is 100 requests.",
        "We changed the API rate limit to 500 requests.",
    )
    with plain.memory() as memory:
        memory.write_note(old)
        memory.write_note(new)

    assert plain.statuses() == {new: "current", old: "superseded"}


def test_a_corrected_cell_goes_with_its_note(plain):
    path = plain.note("a.md", RULE)
    with plain.memory() as memory:
        memory.edit(memory.cells()[0].id, "We always use yarn.")

    path.unlink()

    assert plain.statuses() == {}


def test_a_conversations_start_leaves_a_large_note_to_the_daemon(plain):
    plain.note("large.md", "# Zebras\n\n" + "word " * 40_000)
    plain.note("small.md", f"---\npinned: true\n---\n{RULE}")
    plain.ran_a_hook = True

    assert RULE in plain.start().context
    eventually(lambda: "Zebras" in str(index_of(plain)))


def test_a_folder_with_an_accent_is_read_in_an_ascii_locale(plain, monkeypatch):
    plain.note("a.md", RULE, plain.repo / "café")
    plain.configure("notes.paths", ["café"])
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)

    assert plain.json("search", "pnpm")["results"]


def test_decomposed_accents_read_as_composed_ones(plain):
    plain.note("a.md", "Never close the cafe\u0301 early.")

    assert plain.texts() == ["Never close the café early."]
