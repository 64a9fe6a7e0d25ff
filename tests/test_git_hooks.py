"""`hookmem git`, with real git and real hook managers."""

import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hook_plugin import HookmemError, client
from hook_plugin.cli.app import app
from hook_plugin.home import Home
from hook_plugin.install import doctor, git_script
from hook_plugin.install.hook_blocks import HOOKS
from hook_plugin.memory import daemon_control
from hook_plugin.memory.jobs import waiting_jobs
from tests.conftest import commit_file, eventually, git, make_repository
from tests.conversations import OTHER_RULE, RULE
from tests.using import install_at_a_terminal

NEEDS_TOOLS = "HOOKMEM_TESTS_NEED_TOOLS" in os.environ
AWKWARD_NAME = 'it\'s "bücher" $x @HOME@'
# Each logs its name, what it finds beside itself, its arguments and its stdin, and exits 3.
SHELL = 'echo "${0##*/} $(cat "$(dirname "$0")/beside") [$*] $(cat)" >>"$HOME/log"\nexit 3\n'
PYTHON = """\
import os, sys
folder, name = os.path.split(sys.argv[0])
assert "README.md" in os.listdir(os.path.dirname(os.path.dirname(folder)) or ".")
beside = open(f"{folder}/beside").read()
with open(os.environ["HOME"] + "/log", "a") as log:
    print(name, beside, f"[{' '.join(sys.argv[1:])}]", sys.stdin.read().strip(), file=log)
sys.exit(3)
"""
THEIR_HOOKS = {
    "sh": f"#!/bin/sh -eu\n{SHELL}",
    "bash with exec": f'#!/usr/bin/env bash\nexec sh -c \'{SHELL}\' "${{BASH_SOURCE}}" "$@"',
    "no shebang": SHELL,
    "python": f"#!/usr/bin/env python3\n{PYTHON}",
    "both sh and python": f"#!/bin/sh\n'''exec' python3 -IS \"$0\" \"$@\"\n' '''\n{PYTHON}",
}


@pytest.fixture
def dev(plain, monkeypatch):
    """A machine on which jobs stay queued: a socket that nobody reads stands in for the daemon."""
    folders = [Path(sys.prefix, "bin"), Path(sys.prefix, "npm", "node_modules", ".bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    address = Path(client.socket_path(str(plain.home.path)))
    address.parent.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        listener.listen(128)
        yield plain
    shutil.rmtree(address.parent, ignore_errors=True)


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if NEEDS_TOOLS else pytest.skip)(f"needs {program}")


def hookmem(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def install(*options):
    return hookmem("git", "install", "--yes", *options)


def uninstall(*options):
    return hookmem("git", "uninstall", "--yes", *options)


def shell(command, status=0):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def commit():
    return shell("git commit -q --allow-empty -m Change")


def jobs(machine):
    """The folders of those that were queued since the last call."""
    found = []
    for job in waiting_jobs(machine.home):
        kind, fields = job.read()
        assert (kind, list(fields)) == ("git", ["cwd"])
        found.append(Path(fields["cwd"]))
        job.finish()
    return found


def tree(folder):
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else content(path))
        for path in folder.rglob("*")
    }


def content(path):
    return path.read_bytes() if path.is_file() else None


def hook_files(repository):
    entries = tree(repository / ".git").items()
    return {path: entry for path, entry in entries if "/.git/hooks" in str(path)}


def write_hook(path, text, mode=0o750):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def diverge(repository, commits=3):
    """Leaves the branch `topic` checked out, and one commit on `main` that it lacks."""
    git(repository, "branch", "topic")
    commit_file(repository, "on main", "x")
    git(repository, "checkout", "-q", "topic")
    for number in range(commits):
        commit_file(repository, f"file {number}", "x")


def printed_lines(output):
    return textwrap.dedent("".join(re.findall(r"(?m)^    .*\n", output)))


def check(machine):
    return doctor._check("Git hooks", lambda: doctor._git_hooks(machine.home, None))


def test_each_way_of_moving_a_ref_queues_one_job_and_prints_nothing(dev):
    diverge(dev.repo)
    git(dev.repo, "tag", "forked")
    git(dev.repo, "config", "advice.skippedCherryPicks", "false")
    install()

    for command, expected in [
        ("commit -q --allow-empty -m One", 1),
        ("commit -q --allow-empty --amend -m Two", 1),
        ("checkout -q -- README.md", 0),
        ("checkout -q -B topic forked", 1),
        ("rebase -q --merge main", 1),
        ("reset -q --hard main~", 0),
        ("rebase -q --merge main", 1),  # with nothing to pick
        ("cherry-pick main..forked >/dev/null", 1),
        ("revert --no-edit HEAD~2..HEAD >/dev/null", 1),
        ("reset -q --hard forked", 0),
        ("rebase -q --apply main", 1),
        ("reset -q --hard && touch -t 202001010000 .git/ORIG_HEAD", 0),  # as after a stash
        ("checkout -q --detach main", 1),
        ("format-patch --stdout main..forked | git am -q", 0),
        ("merge -q --no-edit forked", 1),
    ]:
        assert shell(f"git {command}") == ""
        assert jobs(dev) == [dev.repo] * expected, command


def test_worktrees_submodules_shallow_clones_and_empty_repositories(dev):
    worktree, shallow, empty = (dev.root / f"{AWKWARD_NAME} {number}" for number in range(3))
    diverge(dev.repo)
    git(dev.repo, "worktree", "add", "-q", "--detach", worktree)
    git(dev.root, "clone", "-q", "--depth=1", dev.repo.as_uri(), shallow)
    git(dev.root, "init", "-q", "--template=", empty)
    git(shallow, "-c", "protocol.file.allow=always", "submodule", "add", "-q", dev.repo, "ü b")
    (worktree / "deep").mkdir()

    for folder in (worktree / "deep", shallow / "ü b", shallow, empty):
        install("--project", folder)
        git(folder, "commit", "--allow-empty", "-qm", "Change")
    assert jobs(dev) == [worktree, shallow / "ü b", shallow, empty]
    for folder in (worktree, shallow / "ü b"):
        git(folder, "fetch", "-q", dev.repo, "main", "topic")
        git(folder, "rebase", "-q", git(dev.repo, "rev-parse", "main"))
        assert jobs(dev) == [folder]
    assert "already installed" in install()
    uninstall("--project", empty)
    assert hook_files(empty) == {}


@pytest.mark.parametrize("kind", [*THEIR_HOOKS, "links to a dispatcher", "links to each other"])
def test_existing_hooks_keep_their_name_folder_arguments_stdin_and_status(dev, kind):
    hooks = dev.repo / ".git" / "hooks"
    for name in HOOKS:
        if kind == "links to a dispatcher":
            write_hook(dev.repo / "dispatch", THEIR_HOOKS["sh"])
            (hooks / name).symlink_to("../../dispatch")
        elif kind == "links to each other" and name != "post-merge":
            (hooks / name).symlink_to("post-merge")
        else:
            write_hook(hooks / name, THEIR_HOOKS.get(kind, THEIR_HOOKS["python"]))
    before = hook_files(dev.repo)
    install()
    installed = hook_files(dev.repo)
    assert "already installed" in install()
    assert hook_files(dev.repo) == installed
    (hooks / "beside").write_text("here")
    old = git(dev.repo, "rev-parse", "HEAD")

    assert shell("git commit -q --amend -m Other") == ""
    assert shell("git checkout -q -b other", status=1) == ""

    new = git(dev.repo, "rev-parse", "HEAD")
    assert (dev.root / "log").read_text().splitlines() == [
        "post-commit here [] ",
        f"post-rewrite here [amend] {old} {new}",
        f"post-checkout here [{new} {new} 1] ",
    ]
    assert jobs(dev) == [dev.repo] * 2
    shell(".git/hooks/post-checkout a b 1 </dev/null", status=3)
    (hooks / "beside").unlink()
    uninstall()
    assert hook_files(dev.repo) == before
    assert not dev.home.install.exists()


def test_binaries_run_and_what_git_ignored_stays_ignored(dev):
    hooks = dev.repo / ".git" / "hooks"
    shutil.copy(shutil.which("false"), hooks / "post-checkout")
    write_hook(hooks / "post-commit", "#!/bin/sh\necho ran\n", mode=0o640)
    (hooks / "post-merge").symlink_to("nowhere")
    write_hook(hooks / "post-rewrite", "#!/bin/sh\n")
    before = hook_files(dev.repo)
    install()

    assert commit() == ""
    shell("git checkout -q -b other", status=1)
    assert jobs(dev) == [dev.repo] * 2
    uninstall()
    assert hook_files(dev.repo) == before


def test_a_hook_that_another_name_links_to_is_not_moved(dev):
    hooks = dev.repo / ".git" / "hooks"
    write_hook(hooks / "post-commit", THEIR_HOOKS["python"])
    (hooks / "pre-push").symlink_to("post-commit")
    before = hook_files(dev.repo)

    assert "pre-push is a link" in install()
    assert hook_files(dev.repo) == before


def test_uninstalling_loses_nothing_that_was_written_since(dev):
    hooks = dev.repo / ".git" / "hooks"
    for name in ("post-merge", "post-rewrite"):
        write_hook(hooks / name, f"#!/usr/bin/env python3\n# {name}\n")
    install()
    for name in ("post-commit", "post-rewrite"):
        with (hooks / name).open("a") as stream:
            stream.write("echo added\n")
    (hooks / "post-merge").write_text("newer")
    (hooks.with_name("hooks.hookmem") / "state").write_text("a hook's own")
    assert commit() == "added\n"

    output = uninstall()

    assert "post-merge.before-hookmem" in output
    assert "post-rewrite.edited" in output
    assert {
        path.name: path.read_text() for path in hooks.iterdir() if path.suffix != ".sample"
    } == {
        "post-commit": "#!/bin/sh\necho added\n",
        "post-merge": "newer",
        "post-merge.before-hookmem": "#!/usr/bin/env python3\n# post-merge\n",
        "post-rewrite": "#!/usr/bin/env python3\n# post-rewrite\n",
        "post-rewrite.edited": "#!/bin/sh\necho added\n",
        "state": "a hook's own",
    }


@pytest.mark.parametrize("fault", ["disabled", "home", "python", "script", "queue"])
def test_a_broken_or_disabled_hookmem_goes_unnoticed(dev, monkeypatch, fault):
    write_hook(dev.repo / ".git" / "hooks" / "post-commit", "#!/bin/sh -eu\necho ran\n")
    install()
    script = git_script.path_in(dev.home)
    if fault == "disabled":
        monkeypatch.setenv("HOOKMEM_DISABLE", "1")
    elif fault == "home":
        shutil.rmtree(dev.home.path)
    elif fault == "python":
        script.write_text(script.read_text().replace(sys.executable, "/gone/python"))
    elif fault == "script":
        script.write_text(script.read_text().partition("esac")[0])
    else:
        dev.home.queue.touch()  # unlike a mode, this stops root too

    assert commit() == "ran\n"
    assert shell("git checkout -q -b other") == ""
    assert not dev.home.queue.is_dir()
    assert dev.home.path.exists() == (fault != "home")


@pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs /proc")
def test_a_hook_starts_a_daemon_that_has_none_of_gits_variables_or_pipes(plain):
    worktree = plain.root / "worktree"
    git(plain.repo, "worktree", "add", "-q", worktree)
    install()
    plain.ran_a_hook = True

    git(worktree, "commit", "--allow-empty", "-qm", "Change")  # waits for its pipes to close

    process = Path(
        "/proc", str(eventually(lambda: daemon_control.daemon_status(plain.home)["pid"]))
    )
    variables = (process / "environ").read_text().split("\0")
    assert not [each for each in variables if each.startswith("GIT_")]
    assert f"PATH={os.environ['PATH']}" in variables
    assert {os.readlink(process / "fd" / stream) for stream in "012"} == {os.devnull}
    assert os.readlink(process / "cwd") == "/"


def test_an_awkward_home_works_and_another_home_takes_over(dev, monkeypatch):
    install()
    first, dev.home = dev.home, Home(dev.root / AWKWARD_NAME)
    monkeypatch.setenv("HOOKMEM_HOME", str(dev.home.path))
    dev.home.path.mkdir()
    address = Path(client.socket_path(str(dev.home.path)))
    address.parent.mkdir()
    address.symlink_to(client.socket_path(str(first.path)))

    assert "point its lines in post-commit at this installation" in install()
    commit()

    shutil.rmtree(address.parent)
    assert jobs(dev) == [dev.repo]
    assert not first.queue.exists()


def test_what_cannot_have_hooks_is_refused_with_the_reason(dev):
    git(dev.root, "init", "-q", "--bare", "bare")
    before = hook_files(dev.repo)
    for folder, message in [
        (dev.root, "no repository"),
        (dev.root / "bare", "bare repository"),
        (dev.root / "missing", "missing"),
    ]:
        with pytest.raises(HookmemError, match=message):
            install("--project", folder)
    with pytest.raises(HookmemError, match="Add --yes"):
        hookmem("git", "install")
    git(dev.repo, "config", "core.hooksPath", os.devnull)
    with pytest.raises(HookmemError, match="runs no hooks"):
        install()
    dev.configure("exclude", [str(dev.repo)])
    with pytest.raises(HookmemError, match="is excluded"):
        install()

    assert "has no git hooks" in uninstall()
    assert hook_files(dev.repo) == before


def test_a_hooks_path_inside_the_git_folder_is_followed(dev):
    git(dev.repo, "config", "core.hooksPath", ".git/hooks 2")
    write_hook(dev.repo / ".git" / "hooks 2" / "post-commit", "#!/usr/bin/env python3\nprint(1)")
    before = hook_files(dev.repo)
    install()

    assert (commit(), jobs(dev)) == ("1\n", [dev.repo])
    git(dev.repo, "config", "--unset", "core.hooksPath")
    uninstall()
    assert hook_files(dev.repo) == before


def follow_advice(machine, add_lines):
    """Nothing is changed, the printed lines work, and they are harmless without hookmem."""
    before = tree(machine.repo)
    output = install()
    assert tree(machine.repo) == before
    assert str(machine.root) not in printed_lines(output)
    add_lines(printed_lines(output))
    commit_on_both_branches(machine.repo)
    for command in re.findall(r"Then run `(.*)`", output):
        shell(command)

    assert "in place" in install()
    shell("git checkout -q topic")
    assert jobs(machine) == [machine.repo]
    shell("git rebase -q main")
    assert jobs(machine) == [machine.repo]
    assert "reach hookmem" in check(machine).detail
    assert "by hand" in uninstall()
    shutil.rmtree(machine.home.path)
    shell("git checkout -q -b teammate")
    assert not machine.home.path.exists()


@pytest.mark.parametrize("place", ["tracked", "global", "linked"])
def test_a_shared_hooks_folder_gets_a_line_to_add(dev, place):
    diverge(dev.repo, commits=2)
    folder = dev.root / "shared" if place == "global" else dev.repo / "githooks"
    write_hook(folder / "pre-push", "#!/bin/sh\n")
    if place == "linked":
        shutil.rmtree(dev.repo / ".git" / "hooks")
        (dev.repo / ".git" / "hooks").symlink_to("../githooks")
    elif place == "global":
        git(dev.repo, "config", "--global", "core.hooksPath", "~/shared")
    else:
        git(dev.repo, "config", "core.hooksPath", "githooks")

    def add_lines(lines):
        assert [path.name for path in folder.iterdir()] == ["pre-push"]
        for name in HOOKS:
            write_hook(folder / name, f"#!/bin/sh\n{lines}")

    follow_advice(dev, add_lines)


def commit_on_both_branches(repository):
    """As when a team has adopted the lines."""
    quiet = ("-c", "core.hooksPath=/dev/null")
    git(repository, *quiet, "checkout", "-q", "main")
    git(repository, "add", "-A")
    git(repository, *quiet, "commit", "--allow-empty", "-qm", "Add hooks")
    git(repository, *quiet, "rebase", "-q", "main", "topic")
    git(repository, *quiet, "checkout", "-q", "main")
    git(repository, *quiet, "commit", "--allow-empty", "-qm", "Move on")


def test_husky_gets_a_line_to_add(dev):
    require("node", "husky")
    diverge(dev.repo, commits=2)
    shell("husky")

    def add_lines(lines):
        for name in HOOKS:
            (dev.repo / ".husky" / name).write_text(f'{lines}echo {name} >>"$HOME/log"\n')

    follow_advice(dev, add_lines)
    assert (dev.root / "log").read_text().split().count("post-commit") == 2


def test_lefthook_gets_lines_to_add(dev):
    require("node", "lefthook")
    diverge(dev.repo, commits=1)
    set_up_lefthook(dev.repo)

    def add_lines(lines):
        (dev.repo / "lefthook-local.yml").write_text(lines)

    follow_advice(dev, add_lines)
    assert (dev.root / "log").read_text() == "theirs\n"


def test_pre_commit_gets_lines_to_add(dev):
    diverge(dev.repo, commits=1)
    config = set_up_pre_commit(dev.repo)

    def add_lines(lines):
        config.write_text(config.read_text() + lines)

    follow_advice(dev, add_lines)
    assert (dev.root / "log").read_text() == "theirs\n"


def set_up_lefthook(repository):
    config = 'post-commit:\n  commands:\n    theirs:\n      run: echo theirs >>"$HOME/log"\n'
    (repository / "lefthook.yml").write_text(config)
    shell("lefthook install")


def set_up_pre_commit(repository):
    config = repository / ".pre-commit-config.yaml"
    config.write_text("""\
repos:
- repo: local
  hooks:
    - {id: theirs, name: theirs, language: system, stages: [post-commit], always_run: true,
       entry: sh -c 'echo theirs >>"$HOME/log"'}
""")
    git(repository, "add", "-A")
    shell("pre-commit install -t post-commit")
    return config


@pytest.mark.parametrize("had_a_hook", [False, True])
def test_pre_commit_can_come_after_us(dev, had_a_hook):
    hook = dev.repo / ".git" / "hooks" / "post-commit"
    if had_a_hook:
        write_hook(hook, "#!/usr/bin/env python3\nprint('older')\n")
    before = hook_files(dev.repo)
    install()
    set_up_pre_commit(dev.repo)

    assert ("older" in commit()) == had_a_hook
    assert jobs(dev) == [dev.repo]
    assert "already installed" in install()
    uninstall()
    assert ("older" in commit()) == had_a_hook
    assert jobs(dev) == []
    assert (dev.root / "log").read_text() == "theirs\n" * 2
    shell("pre-commit uninstall -t post-commit")
    assert hook_files(dev.repo) == before


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
def test_doctor_notices_a_manager_that_displaced_us_and_uninstalling_copes(dev, manager):
    require("node", manager)
    install()
    set_up_lefthook(dev.repo) if manager == "lefthook" else shell("husky")

    assert check(dev).status == "warning"
    assert f"{manager} manages" in check(dev).detail
    uninstall()
    assert not any(b"hookmem" in (data or b"") for _, data in hook_files(dev.repo).values())
    assert check(dev).status == "ok"


@pytest.mark.parametrize("first", ["git-lfs", "hookmem"])
def test_git_lfs_keeps_locking_files_whichever_came_first(dev, first):
    require("git-lfs")
    if first == "git-lfs":
        shell("git lfs install --local")
        before = hook_files(dev.repo)
        install()
        shell("git lfs install --local")
    else:
        install()
        assert "hookmem git uninstall" in shell("git lfs install --local", status=2)
    shell("git lfs track --lockable '*.psd' && echo art >a.psd && git add -A")
    commit()

    assert jobs(dev) == [dev.repo]
    assert not (dev.repo / "a.psd").stat().st_mode & 0o200  # done by its post-commit
    uninstall()
    shell("git lfs install --local")
    assert first == "hookmem" or hook_files(dev.repo) == before


def test_doctor_follows_the_hooks_and_an_upgrade_repairs_them(dev):
    assert (check(dev).status, check(dev).detail[:4]) == ("ok", "none")
    install()
    assert (check(dev).status, jobs(dev)) == ("ok", [dev.repo])
    (dev.repo / ".git" / "hooks" / "post-merge").unlink()
    assert check(dev).detail.startswith("post-merge: git does not reach hookmem")
    install()
    before, script = hook_files(dev.repo), git_script.path_in(dev.home)
    script.write_text(script.read_text().replace("/hooks/hookmem_courier", "/old/hookmem_courier"))
    assert check(dev).status == "failed"

    hookmem("install", "--yes")

    assert check(dev).status == "ok"
    assert hook_files(dev.repo) == before


def test_the_installer_offers_known_repositories_and_uninstalling_clears_them_all(dev):
    others = [make_repository(dev.root / "code" / name) for name in ("blog", "husky", "moved")]
    git(others[1], "config", "core.hooksPath", ".husky/_")
    dev.conversation().user(RULE).save()
    for repository in others[:2]:
        dev.conversation(repository.name, repository).user(OTHER_RULE).save()
    before = [hook_files(each) for each in (dev.repo, others[0])]
    assert hookmem("install", "--yes").count("hookmem git install") == 1
    assert [hook_files(each) for each in (dev.repo, others[0])] == before

    output = install_at_a_terminal(dev, "3", "1").stdout

    assert "1  ~/code/blog\n   2  ~/code/shop\nAdd them?" in output
    assert (hook_files(dev.repo), hook_files(others[0]) != before[1]) == (before[0], True)
    install("--project", others[2])
    os.chdir(moved := others[2].rename(dev.root / "elsewhere"))
    assert "remove its git hooks from ~/code/blog/.git/hooks" in hookmem("uninstall", "--yes")
    assert hook_files(others[0]) == before[1]
    assert not (moved / ".git" / "hooks" / "post-commit").exists()
