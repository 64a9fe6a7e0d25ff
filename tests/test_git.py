"""git gives us the same answers whatever its version, its settings and the repository's format."""

import os
import shlex
import shutil
import subprocess

import pytest

from hook_plugin.git import Git
from hook_plugin.install import doctor
from hook_plugin.project import Checkout
from hook_plugin.sources.history.commits import patch_between, read_commits, share_taken_in
from hook_plugin.sources.history.refs import Past, Refs, existing
from tests.conftest import git
from tests.conversations import OTHER_RULE, RULE
from tests.fleet import a as a
from tests.fleet import b as b
from tests.fleet import fleet as fleet
from tests.fleet import hand_on
from tests.repositories import commit, switch

LINES = "".join(f"line {number}\n" for number in range(9))
SETTINGS = {
    "color.ui": "always",
    "color.diff": "always",
    "color.status": "always",
    "diff.algorithm": "histogram",
    "diff.context": "9",
    "diff.external": "false",
    "diff.interHunkContext": "9",
    "diff.noprefix": "true",
    "format.pretty": "oneline",
    "i18n.logOutputEncoding": "UTF-16",
    "log.decorate": "full",
    "log.follow": "true",
    "log.showRoot": "false",
    "log.showSignature": "true",
    "status.branch": "true",
    "status.showUntrackedFiles": "no",
}


@pytest.fixture
def wrap_git(bare_machine, monkeypatch):
    """Has a line of shell run before each git that follows."""

    def wrap(line):
        script = bare_machine.root / "bin" / "git"
        script.parent.mkdir()
        script.write_text(f'#!/bin/sh\n{line}\nexec {shlex.quote(shutil.which("git"))} "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return wrap


def init(folder, *options):
    try:
        git(folder.parent, "init", "-q", *options, folder)
    except subprocess.CalledProcessError:
        pytest.skip(f"this git has no {options[-1]}")
    return folder


def test_no_setting_changes_what_is_read(bare_machine):
    repo = bare_machine.repo
    base = commit(repo, "Add lines", {"größe.md": LINES})
    switch(repo, "side")
    tip = commit(repo, "Zähle anders", {"größe.md": LINES.replace("2", "b").replace("6", "f")})
    (repo / "new.md").touch()
    checkout, ours = Checkout.holding(repo), Git(repo)

    def answers():
        return [
            read_commits(ours, [base, tip]),
            patch_between(ours, base, tip),
            share_taken_in(ours, tip, base, ["größe.md"]),
            Past.of(ours, "side"),
            Refs.read(ours, ""),
            ours.timeline(tip),
            checkout.identity(),
            checkout.uncommitted(),
            checkout.committed_at([repo / "README.md", repo / "größe.md", repo / "new.md"]),
        ]

    usual = answers()
    for name, value in SETTINGS.items():
        git(repo, "config", "--global", name, value)

    assert answers() == usual
    assert (usual[0][1].patch, len(usual[-1])) == (usual[1], 2)


def test_the_file_monitor_is_off_in_a_way_that_every_git_knows(bare_machine):
    """Before 2.36, `false` is a program to run, and before 2.26 its failure hides all changes."""
    git(bare_machine.repo, "config", "core.fsmonitor", "true")
    assert Git(bare_machine.repo).run("config", "core.fsmonitor") == "\n"


def test_settings_given_as_variables_hold(bare_machine, monkeypatch):
    (ignored := bare_machine.root / "ignored").write_text("CLAUDE.md\n")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "core.excludesFile")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", str(ignored))
    file = bare_machine.repo / "CLAUDE.md"

    assert Checkout.holding(bare_machine.repo).ignored(file) == {file}


def test_a_partial_clone_fetches_nothing_even_with_a_git_before_2_45(bare_machine, wrap_git):
    repo, clone = bare_machine.repo, bare_machine.root / "clone"
    commit(repo, "Add a note", {"old.md": LINES})
    tip = commit(repo, "Move the note", {"old.md": None, "note.md": f"{LINES}more\n"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo, "clone", "-q", "--filter=blob:none", repo.as_uri(), clone)
    packs = set(clone.glob(".git/objects/pack/*"))
    wrap_git("unset GIT_NO_LAZY_FETCH")

    (read,) = read_commits(Git(clone), [tip])

    assert (read.message, read.files) == ("Move the note\n", ("note.md", "old.md"))
    assert existing(Git(clone), [tip, "1" * len(tip)]) == {tip}
    assert Checkout.holding(clone).committed_at([clone / "note.md", clone / "old.md"])
    assert set(clone.glob(".git/objects/pack/*")) == packs


def test_a_repository_that_git_refuses_gets_its_brief_and_a_warning(plain, wrap_git):
    """As one that another user owns, and safe.directory does not name."""
    plain.remember(RULE)
    wrap_git("exit 128")

    check = doctor._check("Git hooks", lambda: doctor._git_hooks(plain.home, None))

    assert (check.status, "`git status` there says why" in check.detail) == ("warning", True)
    assert RULE in plain.start().context
    assert not list(plain.repo.glob("CLAUDE*"))


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_a_repository_of_a_newer_format_is_followed_from_its_start_to_a_move(plain, option):
    repo = init(plain.root / "new", option)
    plain.remember(RULE, repo)
    commit(repo, "Set the retries", {"retry.py": "MAX_RETRIES = 7\n"})
    cell = plain.remember("We keep MAX_RETRIES = 7 for the gateway.", repo)
    plain.start(repo)
    commit(repo, "Raise the retries", {"retry.py": "MAX_RETRIES = 10\n"})

    moved = repo.rename(plain.root / "moved")
    plain.start(moved)

    statuses = {each.text: each.status for each in plain.cells(moved, history=True)}
    assert statuses == {RULE: "current", cell.text: "doubtful"}


def test_a_remote_may_have_either_kind_of_id(fleet, a, b):
    a.do("remember", RULE)
    first = fleet.remote
    fleet.remote = init(fleet.folder / "new.git", "--bare", "--object-format=sha256")
    git(fleet.folder, "config", "--global", "push.pushOption", "ci.skip")
    hand_on(a, b)
    b.do("remember", OTHER_RULE)
    hand_on(b, a)
    assert a.texts() == sorted([RULE, OTHER_RULE])

    (a.home.sync / "remote").unlink()
    fleet.remote = first
    a.sync()
    assert OTHER_RULE in fleet.current_text()
