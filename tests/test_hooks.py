"""The installed hook commands, the queue and the daemon, as real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hook_plugin import client
from hook_plugin.home import make_private_folder
from hook_plugin.memory import daemon_control
from hook_plugin.memory.jobs import reasons_set_aside, waiting_jobs
from hook_plugin.memory.status import status_of
from hook_plugin.memory.workspace import Workspace
from tests.conftest import CHECKOUT, eventually
from tests.conversations import RULE
from tests.using import EVENTS, daemon_pid, finished


@pytest.mark.parametrize("event", EVENTS[3:])
def test_a_capture_prints_nothing_and_gets_learned(installed, event):
    assert installed.hook(event, finished(installed)) == {}

    assert eventually(installed.texts) == [RULE]


def test_a_capture_is_on_disk_as_a_pointer_alone(installed):
    with daemon_control.daemon_lock(installed.home):
        chat = finished(installed)
        installed.hook("Stop", chat, last_assistant_message='zebra "transcript_path": "/x"')
        [job] = waiting_jobs(installed.home)

        pointer = {"transcript": str(chat.path), "cwd": chat.cwd, "event": "Stop"}
        assert job.read() == ("capture", pointer)
        assert b"zebra" not in installed.stored_bytes()


def test_a_reply_that_lands_after_stop_is_learned(installed):
    chat = finished(installed)
    installed.hook("Stop", chat)
    eventually(installed.texts)
    chat.assistant("The kiln is hot.").save()

    assert eventually(lambda: installed.search("kiln"))


def test_session_start_sweeps_for_missed_conversations(installed):
    finished(installed)
    installed.hook("SessionStart")

    assert eventually(installed.texts) == [RULE]


def test_the_answer_is_the_same_with_and_without_the_daemon(installed):
    installed.configure("memory_file", "none")
    installed.say(RULE)
    alone = installed.hook("SessionStart")
    eventually(lambda: daemon_pid(installed))

    assert RULE in alone["hookSpecificOutput"]["additionalContext"]
    assert alone["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "Learned 1 new thing" in alone.pop("systemMessage")
    assert installed.hook("SessionStart") == alone


def test_bad_jobs_are_set_aside_with_their_reasons_and_the_rest_go_on(installed):
    installed.home.queue.mkdir(exist_ok=True)
    (installed.home.queue / "1-1.capture").write_bytes(b"\xff garbage")
    os.mkfifo(installed.root / "pipe.jsonl")
    for path in ("pipe.jsonl", "never written.jsonl"):
        client.enqueue(str(installed.home.path), "capture", transcript=str(installed.root / path))
    installed.hook("Stop", finished(installed))
    eventually(lambda: installed.texts() and not waiting_jobs(installed.home))

    reasons = {
        Path(each["path"]).name: each["reason"] for each in installed.json("status")["set_aside"]
    }
    assert reasons == {
        "1-1.capture": "it is not a job that this version of hookmem knows",
        "pipe.jsonl": "it is not a regular file",
    }
    os.utime(installed.home.set_aside / "1-1.capture.reason", (0, 0))
    assert reasons_set_aside(installed.home) == {}


def test_the_backlogs_age_is_shown_and_a_days_stall_is_told_at_the_start(plain):
    client.enqueue(str(plain.home.path), "capture", transcript="/x.jsonl")
    [job] = waiting_jobs(plain.home)
    make_private_folder(plain.home.run)
    plain.home.stall.write_text("The disk is full. Make room.")
    assert not plain.start().notice

    for file in (job.file, plain.home.stall):
        os.utime(file, (0, 0))
    with Workspace.at(plain.home, plain.repo) as workspace:
        report = status_of(workspace)

    assert report["queue"]["oldest_seconds"] > 24 * 3600
    assert report["last_error"] == "The disk is full. Make room."
    assert "stalled for over a day: The disk is full." in plain.start().notice


def test_with_a_broken_config_captures_wait_and_the_user_is_told(installed):
    good = installed.home.config.read_text()
    installed.home.config.write_text("exclud: [/x]\n")
    installed.hook("Stop", finished(installed))
    eventually(installed.home.stall.exists)
    assert "line 1: exclud" in installed.hook("SessionStart")["systemMessage"]

    installed.home.config.write_text(good)
    installed.hook("SessionStart")

    assert eventually(installed.texts) == [RULE]
    eventually(lambda: not installed.home.stall.exists())


def test_hooks_exit_quietly_on_any_input_and_when_our_files_are_gone(installed):
    for event in EVENTS:
        for payload in (b"", b"not json", b"[]", b'{"cwd": 7, "transcript_path": null}', b"\xff"):
            assert installed.hook(event, payload=payload) == {}
    installed.settings.write_text(installed.settings.read_text().replace("/hooks/", "/gone/"))

    assert [installed.hook(event) for event in EVENTS] == [{}] * len(EVENTS)


def test_a_hook_whose_stdin_stays_open_ends_itself():
    code = "import hookmem_courier as it; it.DEADLINE_SECONDS = 1; it.main()"
    command = [sys.executable, "-BSc", code]
    with subprocess.Popen(command, cwd=CHECKOUT / "hooks", stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == -signal.SIGALRM


def test_hookmem_disable_turns_every_hook_off(installed):
    installed.say(RULE)

    for event in EVENTS:
        assert installed.hook(event, variables={"HOOKMEM_DISABLE": "1"}) == {}
    assert waiting_jobs(installed.home) == []


def test_a_killed_daemon_is_replaced_by_the_next_hook(installed):
    os.kill(daemon_control.start(installed.home)["pid"], signal.SIGKILL)
    eventually(lambda: not daemon_pid(installed))
    installed.hook("Stop", finished(installed))

    assert eventually(installed.texts) == [RULE]


@pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs /proc")
def test_the_daemon_inherits_settings_and_no_secret(installed):
    variables = {"ANTHROPIC_API_KEY": "made-up", "GIT_DIR": "/x"}
    settings = dict.fromkeys(["GIT_CONFIG_GLOBAL", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"], "/x")
    settings["TZ"] = "Asia/Tokyo"
    installed.hook("Stop", finished(installed), variables=variables | settings)
    pid = eventually(lambda: daemon_pid(installed))

    names = {entry.split("=")[0] for entry in Path(f"/proc/{pid}/environ").read_text().split("\0")}
    assert not names & variables.keys()
    assert names >= {"HOOKMEM_DISABLE", *settings}


def test_the_daemon_keeps_no_copy_of_its_starters_pipes(installed):
    reading, writing = os.pipe()
    os.set_inheritable(writing, True)
    daemon_control.start(installed.home)
    os.close(writing)
    os.set_blocking(reading, False)

    assert os.read(reading, 1) == b""
    os.close(reading)


def test_an_idle_daemon_backs_up_and_exits(installed):
    installed.say(RULE)
    installed.configure("daemon.idle_seconds", 1)
    daemon_control.start(installed.home)

    eventually(lambda: not (installed.home.run / "daemon.pid").exists())
    assert list(installed.home.projects.glob("*/backups/memory-daily-*.db"))


def test_only_a_newer_version_replaces_the_daemon(installed, monkeypatch):
    home = str(installed.home.path)
    daemon_control.start(installed.home)
    monkeypatch.setattr(client, "__version__", "0.0.1")
    assert client.request(home, "ping")

    monkeypatch.setattr(client, "__version__", "99.0")
    assert client.request(home, "ping") is None
    eventually(lambda: not (installed.home.run / "daemon.pid").exists())


def test_search_and_index_work_beside_a_daemon_with_a_warm_model(machine):
    pid = daemon_control.start(machine.home)["pid"]
    machine.say("Customers are billed on the first day of each month.")

    assert len(client.request(str(machine.home.path), "embed", b"words", seconds=30)) == 384 * 4
    assert machine.json("search", "when do invoices go out to clients")["results"]
    assert daemon_pid(machine) == pid
