"""Cells follow the code. `test_anchors.py` covers which changes count."""

import pytest

from hook_plugin.learn.code import anchoring
from tests.conftest import git
from tests.repositories import commit, switch

FACT = "The client gives up after `MAX_RETRIES = 7` attempts."


@pytest.fixture
def cell(plain):
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    return plain.remember(FACT)


def status(machine, cell, folder=None):
    with machine.memory(folder) as memory:
        return memory.show(cell.id).item.status


def test_a_changed_value_makes_a_cell_doubtful_until_the_code_recovers(plain):
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    plain.say(
        rule := "We always keep `MAX_RETRIES = 7`, because the gateway bans more.", day="2099-01-01"
    )
    plain.run("consolidate")
    assert rule in plain.start().context

    changed = commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 10\n"})

    context = plain.start().context
    assert context.index("no longer hold") < context.index(rule)
    assert not (plain.repo / "CLAUDE.local.md").exists()
    reason = f"said 7; `retry.py` has had 10 since {changed[:7]}"
    (listed,) = plain.json("check")["results"]
    assert (listed["status"], listed["doubt"]) == (
        "doubtful",
        {"reason": reason, "commit": changed},
    )
    found = plain.search("gateway retries")
    assert [(item.kind, item.doubt.reason) for item in found] == [
        ("cell", reason),
        ("passage", reason),
    ]
    assert reason in plain.run("search", "gateway").stdout
    assert plain.json("status")["doubtful"] == 1

    git(plain.repo, "revert", "--no-edit", "HEAD")

    assert rule in plain.start().context
    assert plain.run("check").stdout == "No cell is doubtful.\n"


def test_the_anchor_follows_a_rename_and_not_what_is_uncommitted(plain, cell):
    commit(plain.repo, "wip", {"retry.py": None, "net wörk/again.py": "MAX_RETRIES = 7\n"})
    (plain.repo / "net wörk" / "again.py").write_text("MAX_RETRIES = 1\n")

    assert status(plain, cell) == "current"
    assert "MAX_RETRIES = 7 in net wörk/again.py" in plain.run("show", cell.id).stdout


def test_each_worktree_has_its_own_doubts(plain, cell):
    tree = plain.root / "tree"
    git(plain.repo, "worktree", "add", "-q", "-b", "work", str(tree))

    commit(tree, "wip", {"retry.py": None})

    assert (status(plain, cell, tree), status(plain, cell)) == ("doubtful", "current")
    assert ("MAX_RETRIES = 7` att" in plain.start(tree).context, FACT in plain.start().context) == (
        False,
        True,
    )


def test_a_person_settles_a_doubt_by_editing_restoring_or_retiring(plain, cell):
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 10\n"})
    with plain.memory() as memory:
        assert memory.edit(cell.id, FACT.replace("7", "10")).status == "current"

        commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 11\n"})
        assert "said 10" in memory.show(cell.id).item.doubt.reason
        assert memory.restore(cell.id).status == "current"

        commit(plain.repo, "wip", {"retry.py": None})
        assert status(plain, cell) == "doubtful"
        assert memory.retire(cell.id).status == "superseded"


def test_what_did_not_exist_and_what_is_to_be_changed_is_no_anchor(plain):
    commit(plain.repo, "wip", {"old.py": "a = 1\n"})
    plain.remember("The parser will live in `parser.py`.")
    plain.remember("Tidy up `old.py`.", type="task")

    commit(plain.repo, "wip", {"parser.py": "a = 1\n"})
    assert plain.texts()
    commit(plain.repo, "wip", {"parser.py": None, "old.py": None})

    assert set(plain.statuses().values()) == {"current"}


def test_notes_and_commits_are_anchored_too(plain):
    message = "Cap the pool\n\nPOOL_SIZE must stay 20, because the database allows no more."
    commit(plain.repo, message, {"pool.go": "const POOL_SIZE = 20\n"})
    plain.note(
        "a.md",
        "Never bypass the checks in `pool.go` for a worker.\n\nThe pool lives in `pool.go`.",
    )
    assert len(plain.texts()) == 3

    commit(plain.repo, "wip", {"pool.go": None})

    assert {cell.source.kind for cell in plain.cells() if cell.doubt} == {"file", "commit"}


def test_a_branchs_cell_is_not_held_against_the_trunk(plain):
    switch(plain.repo, "work")
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    cell = plain.remember(FACT)

    switch(plain.repo, "main")

    assert status(plain, cell) == "current"
    assert plain.json("check")["results"] == []


def test_what_is_said_while_editing_is_about_the_next_commit(plain):
    rule = "We always keep `MAX_RETRIES = 7`, because the gateway bans more."
    plain.index(plain.conversation(day="2099-01-01").user(rule).edit("retry.py"))
    commit(plain.repo, "wip", {"other.py": "a = 1\n"})
    assert plain.texts() == [rule]

    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 10\n"})

    assert plain.statuses() == {rule: "doubtful"}


def test_an_old_conversation_is_held_against_the_commit_of_its_day(plain, monkeypatch):
    for day, value in (("2026-01-01", 5), ("2026-02-01", 7), ("2026-04-01", 10)):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00Z")
        commit(plain.repo, "wip", {"retry.py": f"MAX_RETRIES = {value}\n"})

    plain.say("We always keep `MAX_RETRIES = 7`, because the gateway bans more.", day="2026-03-01")

    assert plain.cells()[0].doubt.reason.startswith("said 7; `retry.py` has had 10")


def test_what_is_remembered_before_its_code_is_committed_is_anchored_then(plain):
    (plain.repo / "retry.py").write_text("MAX_RETRIES = 7\n")
    cell = plain.remember(FACT)

    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 10\n"})

    assert status(plain, cell) == "doubtful"


def test_a_backlog_of_anchors_is_done_in_turns_and_to_its_end(plain, monkeypatch):
    monkeypatch.setattr(anchoring, "_SECONDS_AT_ONCE", 0.02)
    monkeypatch.setattr(anchoring, "_CELLS_PER_COMMIT", 1)
    commit(plain.repo, "wip", {f"job{n}.py": f"a = {n}\n" for n in range(15)})
    plain.note(
        "a.md", "---\npinned: true\n---\n" + "".join(f"- See `job{n}.py`.\n" for n in range(15))
    )
    assert len(plain.texts()) == 15
    plain.index()

    commit(plain.repo, "wip", {f"job{n}.py": None for n in range(15)})

    with plain.memory() as memory:
        assert len(memory.doubtful()) == 15
