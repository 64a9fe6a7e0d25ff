"""Which folders are one project."""

import shutil

import pytest

from hook_plugin import HookmemError
from tests.conftest import commit_file, git, make_repository
from tests.conversations import RULE


def test_subfolders_worktrees_and_links_are_one_project(plain):
    (plain.repo / "src").mkdir()
    git(plain.repo, "worktree", "add", "-q", plain.root / "feature")
    (plain.root / "link").symlink_to(plain.repo)
    plain.say(RULE, cwd=plain.root / "feature")

    for folder in (plain.repo, plain.repo / "src", plain.root / "link"):
        assert plain.texts(folder) == [RULE]


@pytest.mark.parametrize("folder", [".claude/worktrees/gone", "src/gone"])
def test_a_folder_that_is_gone_belongs_to_the_repository_above_it(plain, folder):
    plain.say(RULE, cwd=plain.repo / folder)

    assert plain.texts() == [RULE]


def test_a_removed_worktree_still_belongs_to_its_repository(plain):
    worktree = plain.root / "feature"
    git(plain.repo, "worktree", "add", "-q", worktree)
    plain.say("hello there", cwd=worktree)
    git(plain.repo, "worktree", "remove", worktree)
    plain.say(RULE, "two", cwd=worktree)

    assert plain.texts() == [RULE]


def test_a_moved_checkout_keeps_its_memory(plain):
    plain.say(RULE)
    moved = plain.repo.rename(plain.root / "moved")

    assert [(cell.text, cell.project) for cell in plain.cells(moved)] == [(RULE, str(moved))]


def test_clones_of_one_remote_are_one_project_and_its_credentials_are_not_stored(plain):
    clone = make_repository(plain.root / "clone")
    git(plain.repo, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(clone, "remote", "add", "origin", "https://dev:hunter2@example.com/acme/shop")
    plain.say(RULE)

    assert plain.texts(clone) == [RULE]
    assert b"hunter2" not in plain.stored_bytes()


def test_a_shared_name_or_a_templates_first_commit_makes_no_project(plain):
    namesake = make_repository(plain.root / "elsewhere" / "shop")
    siblings = [shutil.copytree(plain.repo, plain.root / name) for name in ("one", "two")]
    commit_file(plain.repo, "own.txt", "own")
    plain.say(RULE)

    assert plain.texts(namesake) == plain.texts(siblings[0]) == []
    shutil.rmtree(plain.repo)
    assert plain.texts(siblings[1]) == []


def test_another_repository_in_the_same_place_starts_afresh(plain):
    plain.say(RULE)
    shutil.rmtree(plain.repo)
    make_repository(plain.root / "new").rename(plain.repo)

    assert plain.texts() == []


def test_a_plain_folder_keeps_its_memory_when_it_becomes_a_repository(plain):
    folder = plain.root / "sketch"
    folder.mkdir()
    plain.say(RULE, cwd=folder)
    git(folder, "init", "-q")
    assert plain.texts(folder) == [RULE]

    commit_file(folder, "a.txt", "a")
    assert plain.texts(folder) == [RULE]


def test_a_dotfiles_repository_does_not_join_all_folders_in_the_home(plain):
    git(plain.root, "init", "-q")
    for name in ("one", "two"):
        (plain.root / name).mkdir()
    plain.say(RULE, cwd=plain.root / "one")

    assert plain.texts(plain.root / "two") == []


def test_a_project_from_another_machine_is_named_by_its_path_or_the_end_of_it(plain):
    plain.say(RULE, cwd="/nowhere/work/atlas")

    assert plain.texts("/nowhere/work/atlas") == plain.texts("atlas") == [RULE]
    with pytest.raises(HookmemError, match="neither a folder nor a known project"):
        plain.texts("atlsa")


def test_going_into_a_subfolder_outside_git_stays_in_the_project(plain):
    rule = "Never commit the generated client."
    folder = plain.root / "sketch"
    (folder / "src").mkdir(parents=True)
    chat = plain.conversation(cwd=folder).user("Look around.").assistant("Looked.")
    chat.cwd = str(folder / "src")
    plain.index(chat.user(rule))

    assert plain.texts(folder) == [rule]
