"""Whatever befalls hookmem, the prompt and the commit go through, and nothing said is lost."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from hook_plugin import client
from hook_plugin.errors import StoreError
from hook_plugin.home import Home
from hook_plugin.learn import learner
from hook_plugin.learn.stores import Stores
from hook_plugin.memory import daemon_control
from hook_plugin.memory.backups import back_up_all
from hook_plugin.sources.code.anchors import Code
from hook_plugin.store.registry import Registry
from tests.conftest import CHECKOUT, eventually, make_repository
from tests.conversations import OTHER_RULE, RULE
from tests.damage import database_of, spoil
from tests.killing import contents
from tests.repositories import commit
from tests.using import EVENTS, daemon_pid, finished

STATEMENTS = [
    "The {0} limit is {1} MB.",
    "We always run the {0} job on port 80{1}, because the proxy expects it.",
    "In all my projects, I prefer {1} lines of context in {0} diffs.",
    "Never change the {0} settings in app.py without a migration.",
    "Can you look at the {0} test?",
]
# Root may write anywhere unless it gives up that right.
AS_ANY_USER = [shutil.which("setpriv"), "--bounding-set=-dac_override"] * (os.geteuid() == 0)


def give_work(machine, chance):
    other = make_repository(machine.root / "other")
    commit(machine.repo, "Use a queue for uploads\n\nThe web workers timed out.", {"app.py": "A=1"})
    machine.note("rules.md", "- Releases are always cut from the stable branch.\n")
    for number in range(14):
        chat = machine.conversation(f"c{number}", day=f"2026-03-{chance.randint(1, 28):02}")
        for _ in range(4):
            chat.cwd = str(chance.choice([machine.repo] * 4 + [other]))
            subject = chance.choice(["upload", "export", "invoice"])
            said, before = chance.choice(STATEMENTS), chat.tip
            chat.user(said.format(subject, chance.randint(10, 13))).assistant("Noted.")
            chat.tip = before if chance.random() < 0.1 else chat.tip  # a rewind
        chat.save()
        if number % 4 == 0:
            client.enqueue(str(machine.home.path), "capture", transcript=str(chat.path))
    client.enqueue(str(machine.home.path), "sweep", cwd=str(machine.repo))


def test_a_daemon_that_is_killed_again_and_again_stores_what_an_unbroken_one_does(plain):
    def learned(kills):
        command = [sys.executable, "-m", "tests.killing", "0", str(kills)]
        assert int(subprocess.check_output(command, cwd=CHECKOUT)) == kills
        return contents(plain.home)

    give_work(plain, random.Random(0))
    shutil.copytree(plain.home.path, plain.root / "unlearned")
    unbroken = learned(0)
    shutil.rmtree(plain.home.path)
    (plain.root / "unlearned").rename(plain.home.path)

    assert any("superseded" in row for row in unbroken[str(plain.repo), "cells"])
    assert learned(40) == unbroken


def test_fifty_hooks_at_once_start_one_daemon_and_lose_no_capture(installed):
    installed.run("daemon", "stop")
    log = installed.home.logs / "daemon.log"
    log.unlink(missing_ok=True)
    chats = [finished(installed, f"look at ticket {number}", f"c{number}") for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda chat: installed.hook("Stop", chat), chats))

    eventually(lambda: len(installed.search("ticket", limit=0)) == 50)
    assert log.read_text().count("Started") == 1


@contextmanager
def stale_socket(machine):
    with socket.socket(socket.AF_UNIX) as dead:
        path = Path(client.socket_path(str(machine.home.path)))
        path.parent.mkdir(exist_ok=True, mode=0o700)
        dead.bind(str(path))
    yield []


@contextmanager
def full_disk(machine):
    yield ["/bin/sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]


@contextmanager
def read_only_home(machine):
    subprocess.run(["chmod", "-R", "a-w", machine.home.path], check=True)
    yield AS_ANY_USER
    subprocess.run(["chmod", "-R", "u+w", machine.home.path], check=True)


@contextmanager
def deleted_python(machine):
    files = [machine.settings, *machine.home.path.rglob("*.sh")]
    before = {file: file.read_text() for file in files}
    for file, text in before.items():
        assert sys.executable in text
        file.write_text(text.replace(sys.executable, "/gone/bin/python"))
    yield []
    for file, text in before.items():
        file.write_text(text)


def run_git_hook(machine, wrapper):
    """Git itself is spared the fault, since the repository may lie on another disk."""
    command = [*wrapper, machine.repo / ".git" / "hooks" / "post-commit"]
    done = subprocess.run(command, cwd=machine.repo, capture_output=True, timeout=30)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("fault", [stale_socket, full_disk, read_only_home, deleted_python])
def test_no_hook_fails_and_what_was_missed_is_learned_afterwards(installed, fault):
    installed.say(RULE)
    commit(installed.repo, "Keep the kiln warm overnight", {"kiln.py": ""})
    installed.run("git", "install", "--yes")
    daemon_control.stop(installed.home)
    chat = finished(installed, OTHER_RULE, "two")

    with fault(installed) as wrapper:
        for event in EVENTS:
            reply = installed.hook(event, chat, wrapper=wrapper, prompt="add lodash with npm")
            assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
        run_git_hook(installed, wrapper)
    daemon_control.start(installed.home)
    installed.hook("SessionStart")

    eventually(lambda: OTHER_RULE in installed.texts() and installed.search("kiln"))


def test_a_sweep_that_meets_an_unusable_store_is_made_again(plain):
    plain.say(RULE)
    finished(plain, OTHER_RULE, "two")
    database = database_of(plain)
    aside = database.rename(plain.root / "aside.db")
    database.write_bytes(b"not a database" * 100)
    client.enqueue(str(plain.home.path), "sweep")
    daemon_control.start(plain.home)
    eventually(plain.home.stall.exists)

    aside.replace(database)
    client.wake(str(plain.home.path))

    eventually(lambda: OTHER_RULE in plain.texts())


def test_a_passage_that_raises_an_error_is_set_aside_alone_and_tried_again(plain, monkeypatch):
    examine = learner.examine
    chat = plain.conversation().user(RULE).assistant("Noted.").user(OTHER_RULE).assistant("Noted.")
    with monkeypatch.context() as patch:
        patch.setattr(
            learner,
            "examine",
            lambda own, *rest: 1 / 0 if RULE in own.text else examine(own, *rest),
        )
        plain.index(chat)

    assert plain.texts() == [OTHER_RULE]
    assert plain.search("lockfile")
    assert [each["path"] for each in plain.json("status")["set_aside"]] == [str(chat.path)]
    plain.index()
    assert set(plain.texts()) == {RULE, OTHER_RULE}


@pytest.mark.parametrize("method", ["anchors_in", "check"])
def test_an_error_in_reading_the_code_stops_no_command(plain, monkeypatch, method):
    commit(plain.repo, "Add retries", {"retry.py": "MAX_RETRIES = 7\n"})
    monkeypatch.setattr(Code, method, lambda *_: 1 / 0)
    plain.remember("`MAX_RETRIES` in retry.py is 7.")
    commit(plain.repo, "Tune", {"retry.py": "MAX_RETRIES = 8\n"})

    assert plain.statuses()["`MAX_RETRIES` in retry.py is 7."] == "current"


def test_an_error_in_one_project_holds_up_no_other(plain, monkeypatch):
    other, organise = make_repository(plain.root / "other"), learner.Learner.organise
    monkeypatch.setattr(
        learner.Learner,
        "organise",
        lambda self, project: 1 / 0 if project.root == str(other) else organise(self, project),
    )
    with pytest.raises(StoreError, match="ZeroDivisionError"):
        plain.index(plain.conversation("two", other).user(OTHER_RULE), finished(plain))

    assert [cell.topic is not None for cell in plain.cells()] == [True]


def test_a_frozen_daemon_holds_up_no_hook_and_is_replaced(installed):
    installed.say(RULE)
    installed.run("git", "install", "--yes")
    pid = daemon_control.start(installed.home)["pid"]
    os.kill(pid, signal.SIGSTOP)

    assert installed.hook("Stop", finished(installed, OTHER_RULE, "two")) == {}
    run_git_hook(installed, [])
    assert RULE in installed.hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
    eventually(installed.home.unanswered.exists)
    os.utime(installed.home.unanswered, (0, 0))
    installed.hook("UserPromptSubmit", prompt="go on")

    eventually(lambda: OTHER_RULE in installed.texts())
    assert daemon_pid(installed) != pid


def test_a_daemon_that_was_only_slow_is_spared(plain):
    pid = daemon_control.start(plain.home)["pid"]
    daemon_control.end_if_frozen(plain.home)
    os.utime(plain.home.unanswered, (0, 0))
    client.request(str(plain.home.path), "wake")
    daemon_control.end_if_frozen(plain.home)

    assert daemon_pid(plain) == pid


def test_a_frozen_daemon_can_be_stopped(plain, monkeypatch):
    monkeypatch.setattr(daemon_control, "_STOP_SECONDS", 1)
    os.kill(daemon_control.start(plain.home)["pid"], signal.SIGSTOP)

    assert daemon_control.stop(plain.home)
    assert not daemon_pid(plain)


def test_a_daemon_that_hangs_ends_itself(plain):
    plain.configure("daemon.idle_seconds", 1)
    client.enqueue(str(plain.home.path), "capture", transcript=str(finished(plain).path))
    code = (
        "import sys; from hook_plugin.daemon import main, worker;"
        "worker._HANGING_SECONDS = 1; main.main(sys.argv[1])"
    )
    with Registry(plain.home) as registry, Stores(plain.home, registry).unit():
        done = subprocess.run([sys.executable, "-c", code, plain.home.path], timeout=60)

    assert done.returncode == -signal.SIGALRM


def test_all_works_in_a_very_long_home(plain, monkeypatch):
    folder = plain.root / ("long " * 30) / "é"
    while len(os.fsencode(folder)) < 399:
        folder /= "x" * min(399 - len(os.fsencode(folder)), 200)
    folder.parent.mkdir(parents=True)
    plain.home = Home(plain.home.path.rename(folder))
    monkeypatch.setenv("HOOKMEM_HOME", str(folder))
    plain.run("install", "--yes")
    plain.hook("Stop", finished(plain))
    eventually(plain.texts)
    back_up_all(plain.home)

    assert RULE in plain.hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert list(plain.home.projects.glob("*/backups/*.db"))


def test_a_home_too_long_for_sqlite_is_refused_with_the_fix(plain, monkeypatch):
    monkeypatch.setenv("HOOKMEM_HOME", str(plain.root.joinpath(*["x" * 200] * 3)))

    assert "Set HOOKMEM_HOME" in plain.run("install", "--yes", status=1).stderr
    assert not plain.settings.exists()


def test_damage_that_no_query_has_met_is_found_at_the_backup_and_told(plain):
    plain.say(RULE)
    spoil(database_of(plain), "reverts")
    back_up_all(plain.home)

    assert "doctor --repair" in plain.start().notice
    assert "is damaged" in plain.json("status")["last_error"]
    plain.run("doctor", "--repair", status=1)  # since it is not installed
    assert not plain.start().notice
