"""What is learned on a branch stays there until it is merged."""

import random
import subprocess

import pytest

from tests.conftest import git
from tests.conversations import RULE
from tests.repositories import commit, switch

OLD = "The upload limit is 10 MB for every account."
NEW = "The upload limit is now 50 MB for every account, not 10 MB."


@pytest.fixture
def tree(plain):
    """A worktree whose branch has two commits, and has changed a fact."""
    tree = plain.root / "work tree ü"
    plain.say(OLD)
    git(plain.repo, "worktree", "add", "-q", "-b", "größer", str(tree))
    commit(tree, "Raise the upload limit", {"limit.txt": "50\n"})
    commit(tree, "Describe the new limit", {"limit.md": "fifty\n"})
    plain.say(NEW, "two", cwd=tree, branch="größer", day="2026-04-01")
    return tree


def current(machine, folder=None):
    return [cell.text for cell in machine.cells(folder) if not cell.elsewhere]


def test_two_worktrees_each_get_their_own_brief(plain, tree):
    plain.say(RULE, "three", cwd=tree, branch="größer", day="2026-04-02")

    main, branch = plain.start().context, plain.start(tree).context

    assert (OLD in main, "50 MB" in main, RULE in main) == (True, False, True)
    assert (OLD in branch, RULE in branch) == (False, True)
    assert f"on the branch größer: {NEW}" in branch
    assert f"user said: {NEW}" not in (tree / "CLAUDE.local.md").read_text()
    assert OLD in (plain.repo / "CLAUDE.local.md").read_text()


def test_elsewhere_it_is_labelled_and_ranked_lower(plain, tree):
    plain.run("consolidate")
    found = [item for item in plain.search("upload limit now") if item.kind == "cell"]

    assert [(cell.text, cell.to_json().get("unmerged")) for cell in found] == [
        (OLD, None),
        (NEW, "größer"),
    ]
    assert "on another, unmerged branch: größer" in plain.run("search", "upload").stdout
    assert "50" not in plain.topics()[0].text
    assert [item.text for item in plain.search("upload", tree) if item.kind == "cell"] == [NEW]


def fast_forward(repo, tree):
    git(repo, "merge", "-q", "größer")


def merge_commit(repo, tree):
    commit(repo, "wip", {"other.txt": "a\n"})
    git(repo, "merge", "-q", "--no-edit", "größer")


def rebase_and_merge(repo, tree):
    commit(repo, "wip", {"other.txt": "a\n"})
    git(tree, "rebase", "-q", "main")
    git(repo, "merge", "-q", "größer")


def pick_each(repo, tree):
    commit(repo, "wip", {"other.txt": "a\n"})
    git(repo, "cherry-pick", "main..größer")


def squash(repo, tree):
    commit(repo, "wip", {"other.txt": "a\n"})
    git(repo, "merge", "-q", "--squash", "größer")
    commit(repo, "Larger uploads (#3)")


def squash_and_delete(repo, tree):
    squash(repo, tree)
    git(repo, "worktree", "remove", "--force", str(tree))
    git(repo, "branch", "-D", "größer")


def squash_and_reset(repo, tree):
    squash(repo, tree)
    git(tree, "reset", "-q", "--hard", "main")


def squash_with_changes(repo, tree):
    git(repo, "merge", "-q", "--squash", "größer")
    commit(
        repo,
        "Larger uploads\n\n* Raise the upload limit\n\n* Describe the new limit",
        {"limit.md": "50\n"},
    )


def rename_and_squash(repo, tree):
    git(tree, "branch", "-m", "larger")
    commit(tree, "wip", {"more.txt": "a\n"})
    git(repo, "merge", "-q", "--squash", "larger")
    commit(repo, "Larger uploads (#3)")


@pytest.mark.parametrize(
    "merge",
    [
        *(fast_forward, merge_commit, rebase_and_merge, pick_each, squash, squash_and_delete),
        *(squash_and_reset, squash_with_changes, rename_and_squash),
    ],
)
def test_any_merge_lets_it_retire_the_trunks_fact(plain, tree, merge):
    plain.start()

    merge(plain.repo, tree)

    context = plain.start().context
    assert context.index("no longer hold") < context.index(OLD) < context.index(f"user said: {NEW}")
    assert plain.statuses() == {NEW: "current", OLD: "superseded"}


def test_a_merge_on_the_remote_counts_even_after_the_branch_was_deleted(plain, tree):
    remote = plain.root / "remote"
    git(plain.root, "clone", "-q", str(plain.repo), str(remote))
    git(remote, "merge", "-q", "--squash", "origin/größer")
    commit(remote, "Larger uploads (#3)")
    git(plain.repo, "worktree", "remove", "--force", str(tree))
    git(plain.repo, "branch", "-D", "größer")
    assert current(plain) == [OLD]

    git(plain.repo, "remote", "add", "origin", str(remote))
    git(plain.repo, "fetch", "-q")

    assert current(plain) == [NEW]


def test_an_abandoned_branch_changes_nothing(plain, tree):
    git(tree, "reset", "-q", "--hard", "main")
    commit(plain.repo, "wip", {"other.txt": "a\n"})

    assert current(plain) == [OLD]


def test_a_branch_with_no_commit_yet_is_not_merged(plain):
    plain.say(OLD)
    switch(plain.repo, "work")
    plain.say(NEW, "two", branch="work", day="2026-04-01")
    assert current(plain) == [NEW]

    switch(plain.repo, "main")
    assert current(plain) == [OLD]

    switch(plain.repo, "work")
    commit(plain.repo, "wip", {"a.txt": "a\n"})
    git(plain.repo, "checkout", "-q", "-B", "main")
    assert current(plain) == [NEW]


def test_a_branch_that_was_gone_before_it_was_seen_counts_as_merged(plain):
    plain.say(OLD)
    plain.say(NEW, "two", branch="long-gone", day="2026-04-01")

    assert current(plain) == [NEW]


@pytest.mark.parametrize("options", [["-b", "on-top"], ["--detach"]])
def test_a_checkout_that_holds_the_branchs_work_holds_its_memory(plain, tree, options):
    git(plain.repo, "checkout", "-q", *options, "größer")

    assert current(plain) == [NEW]


def test_a_replacement_that_is_remembered_on_a_branch_stays_there(plain, tree):
    old = plain.remember("Invoices are exported as CSV.")

    new = plain.remember("Billing files use Parquet.", tree, replaces=old.id)

    assert current(plain) == [old.text, OLD]
    assert current(plain, tree) == [new.text, NEW]


def test_a_branch_cannot_bring_back_for_all_what_the_trunk_replaced(plain, tree):
    fast_forward(plain.repo, tree)
    assert current(plain) == [NEW]
    switch(tree, "smaller")

    plain.say(OLD, "three", cwd=tree, branch="smaller", day="2026-05-01")

    assert current(plain) == [NEW]
    assert current(plain, tree)[0] == OLD


def test_a_worktree_inside_the_checkout_is_told_what_of_that_section_does_not_hold(plain, tree):
    plain.start()
    inside = plain.repo / ".claude" / "worktrees" / "a"
    inside.parent.mkdir(parents=True)
    git(plain.repo, "worktree", "move", str(tree), str(inside))

    context = plain.start(inside).context

    assert context.index("no longer hold") < context.index(OLD) < context.index(NEW)


CSV, PARQUET = "Invoices are exported as CSV.", "Billing files use Parquet."
LINES = "one\ntwo\nthree\n"


def replace_on(machine, branch, *commits):
    """Remember a replacement of the trunk's fact on a branch, which is left checked out."""
    old = machine.remember(CSV)
    switch(machine.repo, branch)
    for files in commits:
        commit(machine.repo, "wip", files)
    return machine.remember(PARQUET, replaces=old.id)


def leave(machine, branch, to="main"):
    switch(machine.repo, to)
    git(machine.repo, "branch", "-D", branch)


def test_a_merge_is_found_although_the_last_tip_was_never_seen(plain):
    replace_on(plain, "work", {"a.txt": "first\n"})
    commit(plain.repo, "wip", {"a.txt": "second\n"}, "--amend")
    switch(plain.repo, "main")
    git(plain.repo, "merge", "-q", "work")

    leave(plain, "work")

    assert current(plain) == [PARQUET]


def test_a_squash_that_a_review_changed_is_found_once_the_branch_is_deleted(plain):
    replace_on(plain, "work", {"a.txt": LINES})
    switch(plain.repo, "main")
    commit(plain.repo, "Exports (#4)", {"a.txt": LINES.replace("two", "2")})
    assert current(plain) == [CSV]

    leave(plain, "work")

    assert current(plain) == [PARQUET]


@pytest.mark.parametrize("is_reset", [False, True])
def test_a_discarded_experiment_stays_out_even_when_its_name_is_used_again(plain, is_reset):
    cell = replace_on(plain, "fix")
    commit(plain.repo, "wip", {"a.txt": LINES})
    if is_reset:
        git(plain.repo, "reset", "-q", "--hard", "main")
    leave(plain, "fix")
    assert current(plain) == [CSV]

    switch(plain.repo, "fix")
    commit(plain.repo, "wip", {"b.txt": "other\n"})
    assert current(plain) == [CSV]
    git(plain.repo, "checkout", "-q", "-B", "main")
    assert current(plain) == [CSV]

    with plain.memory() as memory:
        memory.restore(cell.id)
    assert current(plain) == [PARQUET]


def test_talk_on_a_branch_that_never_had_a_commit_holds_once_it_is_deleted(plain):
    for text in (CSV, OLD):
        switch(plain.repo, "talk")
        plain.remember(text)
        leave(plain, "talk")

        assert current(plain)[0] == text


def test_a_feature_has_develops_memory_and_gives_it_its_own_by_a_squash(plain):
    replace_on(plain, "develop", {"a.txt": LINES})
    switch(plain.repo, "feature")
    plain.remember(OLD)
    switch(plain.repo, "develop")
    assert current(plain) == [PARQUET]
    commit(plain.repo, "wip", {"b.txt": "moved on\n"})
    switch(plain.repo, "feature")
    commit(plain.repo, "wip", {"c.txt": "first\n"})
    commit(plain.repo, "wip", {"d.txt": "second\n"})
    assert current(plain) == [OLD, PARQUET]

    switch(plain.repo, "develop")
    git(plain.repo, "merge", "-q", "--squash", "feature")
    commit(plain.repo, "Feature (#5)")
    leave(plain, "feature", "develop")
    assert current(plain) == [OLD, PARQUET]
    switch(plain.repo, "main")
    assert current(plain) == [CSV]

    git(plain.repo, "merge", "-q", "develop")
    assert current(plain) == [OLD, PARQUET]


def test_the_trunk_can_be_chosen(plain):
    replace_on(plain, "release", {"a.txt": LINES})

    plain.run("config", "set", "git.trunk", "release", "--project", plain.repo)

    assert [(cell.text, cell.unmerged) for cell in plain.cells()] == [(PARQUET, None)]


def test_in_a_rebase_conflict_the_branch_is_still_ours(plain):
    replace_on(plain, "work", {"a.txt": "ours\n"})
    switch(plain.repo, "main")
    commit(plain.repo, "wip", {"a.txt": "theirs\n"})
    with pytest.raises(subprocess.CalledProcessError):
        git(plain.repo, "rebase", "main", "work")

    assert plain.remember(OLD).unmerged == "work"
    assert current(plain) == [OLD, PARQUET]


def test_an_export_keeps_a_branchs_work_unmerged_until_it_is_merged(plain):
    commit(plain.repo, "wip", {"start.txt": "a\n"})
    replace_on(plain, "work", {"a.txt": LINES})
    exported = plain.run("export").stdout
    clone = plain.root / "clone"
    git(plain.root, "clone", "-q", "--single-branch", "-b", "main", plain.repo.as_uri(), str(clone))

    plain.run("import", "--project", clone, given=exported)
    assert current(plain, clone) == [CSV]

    commit(clone, "Exports (#4)", {"a.txt": LINES})
    assert current(plain, clone) == [PARQUET]


@pytest.mark.parametrize("seed", range(2))
def test_after_any_workflow_merging_a_branch_brings_what_was_said_on_it(plain, seed):
    chance, repo = random.Random(seed), plain.repo
    said, here = {"main": []}, "main"

    def merge(name):
        switch(repo, name)
        commit(repo, "wip", {f"last{chance.random()}.txt": "the last change\n"})
        plain.cells()
        switch(repo, "main")
        git(repo, "merge", "--no-commit", chance.choice(["--squash", "--no-ff"]), name)
        commit(repo, "Merged (#1)")
        git(repo, "branch", "-D", name)
        said["main"] += said.pop(name)

    plain.remember("Begin here.")
    for step in range(25):
        action = chance.choice(
            ["say", "say", "commit", "commit", "switch", "amend", "rebase", "end"]
        )
        if action == "say":
            said[here].append(plain.remember(f"zebra{step} grazes{step}").text)
        elif action == "commit":
            commit(repo, f"Add file number {step}", {f"{step}.txt": f"line {step}\n"})
        elif action == "switch" or here == "main":
            here = chance.choice(["main", "a", "b"])
            switch(repo, "main")
            switch(repo, here)
            said.setdefault(here, [])
        elif action == "amend" and git(repo, "rev-list", "main..HEAD"):
            commit(repo, "Add another file", {f"{step}.txt": f"line {step}\n"}, "--amend")
        elif action == "rebase":
            git(repo, "rebase", "-q", "main")
        elif action == "end":
            merge(here)
            here = "main"
        if chance.random() < 0.4:
            assert set(current(plain)) == {"Begin here.", *said["main"], *said[here]}
    for name in sorted(set(said) - {"main"}):
        merge(name)

    assert not any(cell.unmerged for cell in plain.cells())
