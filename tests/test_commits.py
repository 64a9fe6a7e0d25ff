"""Learning from commits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin.learn.code import commits
from hook_plugin.memory.indexing import Indexing
from hook_plugin.sources.history.messages import cleaned, parts_of
from hook_plugin.store.places import place_of
from hook_plugin.store.registry import Registry
from tests.conftest import eventually, git
from tests.repositories import commit, switch

SUBJECT, REASON = (
    "Upload in small batches",
    "The storage API rejects large bodies, so we split them.",
)
MESSAGE, CELL = f"{SUBJECT}\n\n{REASON}", f"{SUBJECT}. {REASON}"
OTHER = "Sign the webhooks\n\nNever log the signing header, because it can be replayed."
FILES = {"upload.py": "batch = 1\n"}


def learn(machine, folder=None):
    """As `hookmem index` does in that folder."""
    with Registry(machine.home) as registry:
        Indexing(machine.home, registry).learn(None, place_of(registry, folder or machine.repo))
    return machine.cells(folder)


def passages(machine, query="batches"):
    found = machine.search(query, source="commit", history=True)
    return [item for item in found if item.kind == "passage"]


def test_a_message_becomes_a_passage_with_its_files_and_its_reason_a_cell(plain):
    trailers = "\n\nFixes #12\nSigned-off-by: Test <test@example.com>"
    own = commit(plain.repo, f"fix(io): {MESSAGE}{trailers}", {"src/größe ü.py": "a\n"})

    (cell,) = learn(plain)

    assert (cell.text, cell.source.kind, cell.source.commit) == (CELL, "commit", own)
    with plain.memory() as memory:
        assert memory.show(cell.id).passage.text == f"fix(io): {MESSAGE}\n\nFiles: src/größe ü.py"
    assert f"commit {own[:7]} says: {CELL}" in plain.start().context
    assert git(plain.repo, "status", "--porcelain") == ""


def test_routine_commits_yield_no_cell(plain):
    because = "\n\nWe must do this because the old one is broken."
    for message in ("wip", f"WIP: uploads{because}", f"Bump version to 1.2.0{because}", "v2.0.1"):
        commit(plain.repo, message)
    commit(plain.repo, "Add a footer\n\n- Add the links\n- Update the tests\n\nAll tests pass.")
    commit(plain.repo, f"Update lodash{because}", {}, "--author", "helper[bot] <bot@example.com>")
    switch(plain.repo, "side")
    commit(plain.repo, "Don't crash on empty input")
    switch(plain.repo, "main")
    git(plain.repo, "merge", "--no-ff", "--no-edit", "side")

    assert learn(plain) == []
    assert passages(plain, "footer")
    assert not passages(plain, "merge branch")


def test_secrets_in_a_message_are_not_stored(plain):
    commit(plain.repo, f"{MESSAGE}\n\nTested with password = 'zq81Lm4Xv09TbR2k'.")

    assert learn(plain)
    assert b"zq81Lm4Xv09TbR2k" not in plain.stored_bytes()


def test_first_use_reads_a_bounded_history(plain, monkeypatch):
    monkeypatch.setattr(commits, "FIRST_COMMITS", 2)
    for message in (OTHER, MESSAGE, "wip"):
        commit(plain.repo, message)

    assert [cell.text for cell in learn(plain)] == [CELL]


def test_amend_rebase_pick_and_merge_give_one_memory(plain):
    switch(plain.repo, "work")
    commit(plain.repo, MESSAGE, FILES)
    (first,) = learn(plain)
    with plain.memory() as memory:
        memory.pin(first.id)

    def assert_one():
        (cell,) = learn(plain)
        assert (cell.id, cell.repeats, cell.pinned) == (first.id, 1, True)
        assert plain.json("status")["commits"] == 1
        return cell

    amended = commit(plain.repo, MESSAGE, {"upload.py": "batch = 2\n"}, "--amend")
    assert assert_one().source.commit == amended
    switch(plain.repo, "main")
    commit(plain.repo, "wip", {"other.txt": "a\n"})
    git(plain.repo, "rebase", "-q", "main", "work")
    assert assert_one().unmerged == "work"
    switch(plain.repo, "main")
    git(plain.repo, "cherry-pick", "-x", "work")
    assert assert_one().unmerged is None


def test_a_reworded_or_dropped_commit_takes_its_memory_along(plain):
    commit(plain.repo, MESSAGE, FILES)
    learn(plain)

    commit(plain.repo, OTHER, {}, "--amend")
    assert ["signing" in cell.text for cell in learn(plain)] == [True]

    git(plain.repo, "reset", "-q", "--hard", "HEAD~")
    assert learn(plain) == passages(plain, "batches webhooks") == []


@pytest.mark.parametrize(
    "message", [None, f"Uploads (#7)\n\n* {MESSAGE}\n\n* {OTHER}", "Uploads and more (#7)"]
)
def test_a_squash_keeps_each_reason_once(plain, message):
    switch(plain.repo, "work")
    commit(plain.repo, MESSAGE, FILES)
    commit(plain.repo, OTHER, {"sign.py": "a\n"})
    before = [cell.text for cell in learn(plain)]
    switch(plain.repo, "main")
    git(plain.repo, "merge", "--squash", "work")
    git(plain.repo, "commit", "-q", *(["-m", message] if message else ["--no-edit"]))
    git(plain.repo, "branch", "-D", "work")

    after = learn(plain)

    assert len(before) == 2
    assert sorted((cell.text, cell.unmerged) for cell in after) == [
        (each, None) for each in sorted(before)
    ]


def test_a_revert_retires_what_the_commit_taught_until_it_is_reverted(plain):
    commit(plain.repo, MESSAGE, FILES)
    git(plain.repo, "revert", "--no-edit", "HEAD")

    assert learn(plain) == []
    first, second = plain.search("storage API rejects")
    assert first.text.startswith("Revert") and second.successor == first.id

    git(plain.repo, "revert", "--no-edit", "HEAD")
    assert [cell.text for cell in learn(plain)] == [CELL]


def test_a_revert_on_a_branch_holds_only_there(plain):
    commit(plain.repo, MESSAGE, FILES)
    switch(plain.repo, "work")
    git(plain.repo, "revert", "--no-edit", "HEAD")
    assert learn(plain) == []

    switch(plain.repo, "main")
    assert plain.texts() == [CELL]


def test_a_forgotten_message_is_not_learned_from_a_copy(plain):
    commit(plain.repo, MESSAGE, FILES)
    plain.run("forget", learn(plain)[0].id)

    commit(plain.repo, MESSAGE, {"upload.py": "batch = 2\n"}, "--amend", "--date", "2099-01-01")

    assert learn(plain) == []
    assert b"storage API" not in plain.stored_bytes()


def test_a_shallow_detached_clone_a_submodule_and_an_empty_repository(plain):
    commit(plain.repo, OTHER)
    commit(plain.repo, MESSAGE, FILES)
    shallow, empty = plain.root / "shallow clöne", plain.root / "empty"
    git(plain.root, "clone", "-q", "--depth", "1", plain.repo.as_uri(), str(shallow))
    git(shallow, "checkout", "-q", "--detach")
    git(plain.root, "init", "-q", str(empty))

    assert [(cell.text, cell.unmerged) for cell in learn(plain, shallow)] == [(CELL, None)]
    assert learn(plain, empty) == []
    assert plain.remember("Invoices are exported as CSV.", empty).status == "current"

    git(empty, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(plain.repo), "lib")
    commit(empty, "Add the library")
    assert CELL not in [cell.text for cell in learn(plain, empty)]
    assert CELL in [cell.text for cell in learn(plain, empty / "lib")]


def test_an_excluded_repository_is_not_read(plain):
    commit(plain.repo, MESSAGE)
    plain.configure("exclude", [str(plain.repo)])

    assert learn(plain) == []


def test_the_sweep_catches_up_without_git_hooks(installed):
    commit(installed.repo, MESSAGE, FILES)

    installed.hook("SessionStart")

    eventually(lambda: REASON.encode() in installed.stored_bytes())
    assert eventually(installed.texts) == [CELL]


@given(
    st.lists(
        st.sampled_from([*"ab *#:\n", "Merge branch ", "commit " + "a" * 40, "Author: x"])
    ).map("".join)
)
def test_any_message_can_be_taken_apart(message):
    assert all(part.subject or part.body for part in parts_of(cleaned(message)))


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize("is_seen", [False, True])
def test_reverting_a_merge_or_a_squash_retires_what_its_commits_taught(plain, how, is_seen):
    switch(plain.repo, "work")
    commit(plain.repo, MESSAGE, FILES)
    commit(plain.repo, OTHER, {"sign.py": "a\n"})
    assert len(learn(plain)) == 2
    switch(plain.repo, "main")
    git(plain.repo, "merge", "--no-commit", how, "work")
    git(plain.repo, "commit", "-q", "--no-edit")
    assert not is_seen or len(learn(plain)) == 2

    git(plain.repo, "revert", "--no-edit", "-m1", "HEAD")

    assert learn(plain) == []


def test_a_revert_that_names_no_commit_is_known_by_its_patch(plain):
    commit(plain.repo, MESSAGE, FILES)
    commit(plain.repo, f'Revert "{SUBJECT}" (#13)\n\nReverts team/shop#12', {"upload.py": None})

    assert learn(plain) == []


def test_a_reworded_commit_stays_retired(plain):
    commit(plain.repo, MESSAGE, FILES)
    with plain.memory() as memory:
        memory.retire(learn(plain)[0].id)

    commit(plain.repo, MESSAGE.replace("large", "big"), {}, "--amend")

    assert learn(plain) == []


def test_an_interactive_squash_keeps_the_reasons_apart(plain):
    commit(plain.repo, MESSAGE, FILES)
    commit(plain.repo, OTHER, {"sign.py": "a\n"})
    before = sorted(cell.text for cell in learn(plain))

    git(plain.repo, "reset", "-q", "--soft", "HEAD~2")
    commit(plain.repo, f"{MESSAGE}\n\n{OTHER}")

    assert sorted(cell.text for cell in learn(plain)) == before


def test_fetched_commits_outlast_a_local_one_and_a_shallow_fetch(plain):
    clone = plain.root / "clone"
    git(plain.root, "clone", "-q", "--depth", "1", plain.repo.as_uri(), str(clone))
    commit(plain.repo, MESSAGE, FILES)
    git(clone, "fetch", "-q")
    assert len(learn(plain, clone)) == 1

    commit(clone, "wip", {"a.txt": "a\n"})
    assert len(learn(plain, clone)) == 1

    commit(plain.repo, "wip")
    commit(plain.repo, "wip")
    git(clone, "fetch", "-q", "--depth", "1")
    assert len(learn(plain, clone)) == 1


def test_a_commit_that_was_reset_away_and_collected_goes(plain):
    commit(plain.repo, MESSAGE, FILES)
    learn(plain)

    git(plain.repo, "reset", "-q", "--hard", "HEAD~")
    git(plain.repo, "reflog", "expire", "--expire=now", "--all")
    git(plain.repo, "gc", "-q", "--prune=now")

    assert learn(plain) == []


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("Fix lint so that the checks pass again", None),
        ("Address review comments\n\nBecause the reviewer asked for smaller functions.", None),
        (
            "Update dependency resolution\n\nIt must stay lazy.",
            "Update dependency resolution. It must stay lazy.",
        ),
        (
            "Cap the pool\n\n* add a test\n* pools must stay small",
            "Cap the pool. pools must stay small.",
        ),
    ],
)
def test_which_messages_make_a_cell(plain, message, text):
    commit(plain.repo, message)

    assert [cell.text for cell in learn(plain)] == ([text] if text else [])


def test_a_commit_that_is_moved_from_the_trunk_to_a_new_branch_goes_along(plain):
    commit(plain.repo, MESSAGE, FILES)
    learn(plain)

    git(plain.repo, "branch", "work")
    git(plain.repo, "reset", "-q", "--hard", "HEAD~")

    assert [(cell.text, cell.unmerged) for cell in learn(plain)] == [(CELL, "work")]


def test_a_squash_that_quotes_a_forgotten_commit_teaches_only_the_others(plain):
    switch(plain.repo, "work")
    commit(plain.repo, MESSAGE, FILES)
    plain.run("forget", learn(plain)[0].id)
    commit(plain.repo, OTHER, {"sign.py": "a\n"})
    switch(plain.repo, "main")

    git(plain.repo, "merge", "--squash", "work")
    git(plain.repo, "commit", "-q", "--no-edit")

    assert [cell.text[:17] for cell in learn(plain)] == ["Sign the webhooks"]
