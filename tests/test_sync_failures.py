"""Whatever goes wrong in a sync is said clearly, and local memory stays whole."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hook_plugin.cli import main
from hook_plugin.config import set_value
from hook_plugin.errors import SyncError
from hook_plugin.memory import daemon_control
from hook_plugin.memory.syncing import files, notes
from hook_plugin.memory.syncing.outgoing import Outgoing
from hook_plugin.project import Identity
from hook_plugin.store.receiving import Receiving
from hook_plugin.sync.remote import Remote
from tests.conftest import eventually, git
from tests.conversations import OTHER_RULE, RULE
from tests.fleet import a as a
from tests.fleet import b as b
from tests.fleet import fleet as fleet
from tests.fleet import hand_on, settle

# As format 1 has them. Every later version must read these lines.
FORMAT_1 = [
    '{"key":"passage:aaaaaaaaaaaaaaaaaaaa","clock":1,"value":{"id":"aaaaaaaaaaaaaaaaaaaa",'
    '"said_at":"2026-03-02T09:00:00.000Z","source":{"kind":"remembered"},"parent":null,'
    '"steps":[{"kind":"prompt","text":"Tabs, please."}],"findings":null,"extraction":null,'
    '"progress":{"fingerprint":null,"withdrawn":false,"sealed":false,"judged_by":"final",'
    '"subject":"","awaits_llm":false,"uncompared":false,"unmerged":null,"placed":false}}}',
    '{"key":"evidence:bbbbbbbbbbbbbbbbbbbb","clock":1,"value":{"said":{"id":"bbbbbbbbbbbbbbbbbbbb",'
    '"passage":"aaaaaaaaaaaaaaaaaaaa","said_at":"2026-03-02T09:00:00.000Z",'
    '"source":{"kind":"remembered"},"statement":{"text":"Tabs, please.","type":"preference",'
    '"said_by":"user","salience":1.0}},"reworded":false,"label":"bbbbbbbbbbbbbbbbbbbb"}}',
    '{"key":"change:bbbbbbbbbbbbbbbbbbbb 2026-03-03T09:00:00.000Z pinned 1","clock":2,'
    '"value":true}',
]


@pytest.fixture
def run(monkeypatch, capsys):
    """The command, in this process. Gives its exit status and all that it printed."""

    def run(computer, *arguments):
        monkeypatch.chdir(computer.repo)
        monkeypatch.setattr(sys, "argv", ["hookmem", *map(str, arguments)])
        with computer.in_use(), pytest.raises(SystemExit) as ended:
            main()
        code, printed = ended.value.code, capsys.readouterr()
        return (
            (1, printed.out + printed.err + code) if isinstance(code, str) else (code, printed.out)
        )

    return run


def plant(fleet, *lines, version=1):
    header = files.Header(version, None, Identity(), ())
    name, content = files.file_of(header, (f"{line}\n".encode() for line in lines))
    with fleet.tampering() as tree:
        (folder := tree / "0123456789ab" / "global").mkdir(parents=True)
        (folder / name).write_bytes(content)


def test_the_first_push_says_what_leaves_and_needs_consent(fleet, a, run):
    a.do("remember", RULE)
    assert run(a, "sync")[0] == 1

    status, said = run(a, "sync", "--remote", fleet.remote)
    assert (status, "stays in the remote's history" in said, "Add --yes" in said) == (1, True, True)
    assert not fleet.all_objects()
    assert "No remote is set" in run(a, "sync", "--yes")[1]

    assert json.loads(run(a, "sync", "--remote", fleet.remote, "--yes", "--json")[1])["sent"]
    assert run(a, "sync") == (0, f"In step with {fleet.remote}.\n")
    assert json.loads(run(a, "status", "--json")[1])["sync"]["synced_at"]
    assert "has stopped" in run(a, "sync", "--stop")[1]
    assert not a.home.sync.exists()


@pytest.mark.parametrize("address", ["git@example.com:me/shop", ".", ".git"])
def test_a_projects_own_repository_is_warned_of(fleet, a, run, address):
    assert "Warning" not in run(a, "sync", "--remote", fleet.remote)[1]

    status, said = run(a, "sync", "--remote", address)

    assert (status, "the repository of your project" in said) == (1, True)


def test_what_a_new_remote_is_sent_is_counted(fleet, a, run):
    a.do("remember", RULE)
    sent = a.sync().sent
    git(fleet.folder, "init", "-q", "--bare", second := fleet.folder / "second.git")

    assert json.loads(run(a, "sync", "--remote", second, "--yes", "--json")[1])["sent"] == sent > 0


def test_the_history_is_cleared_beside_a_file_that_is_not_ours(fleet, a):
    a.do("remember", RULE)
    a.sync()
    with fleet.tampering() as tree:
        (tree / "README.md").write_text("My memory.\n")
    a.sync()

    a.sync(clear_history=True)

    assert git(fleet.remote, "rev-list", "--count", "hookmem").strip() == "1"
    assert "README.md" in fleet.paths()


@pytest.mark.parametrize("everywhere", [False, True])
def test_the_words_of_a_deleted_note_can_be_forgotten(fleet, a, b, run, everywhere):
    b.do("write_note", "The door word is narwhalx.", "door.md", everywhere=everywhere)
    settle(b, a)
    b.notes()["door.md"].unlink()
    settle(b, a)

    assert "add --yes" in run(a, "forget", "narwhalx")[1]
    assert "was cleared" in run(a, "forget", "narwhalx", "--yes")[1]
    settle(a, b)

    assert b"narwhalx" not in a.stored_bytes() + b.stored_bytes() + fleet.current_text().encode()


def test_an_unreachable_remote_is_reported_and_nothing_is_lost(fleet, a, b, run):
    a.sync()
    a.do("remember", RULE)
    away = fleet.remote.rename(fleet.folder / "away")

    status, said = run(a, "sync")

    assert (status, "cannot be reached" in said) == (1, True)
    assert "cannot be reached" in run(a, "status")[1]
    away.rename(fleet.remote)
    hand_on(a, b)
    assert b.texts() == [RULE]
    assert "failed" not in run(a, "sync", "--status")[1]


@pytest.mark.parametrize("login", ["me:hunter2secret@", "hunter2secret@"])
def test_git_asks_for_no_password_and_none_is_shown(a, run, monkeypatch, login):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://{login}127.0.0.1:{server.server_port}/memory.git"
        status, said = run(a, "sync", "--remote", url, "--yes")
        server.shutdown()

    assert (status, "cannot be reached" in said, "hunter2" in said) == (1, True, False)
    assert b"hunter2" not in a.stored_bytes()


def test_a_rejected_push_gives_the_reason_and_is_sent_later(fleet, a, b, tmp_path):
    a.do("remember", RULE)
    git(fleet.remote, "config", "core.hooksPath", tmp_path)
    hook = tmp_path / "pre-receive"
    hook.write_text("#!/bin/sh\necho over quota; exit 1\n")
    hook.chmod(0o755)

    with pytest.raises(SyncError, match=r"refused the push .*over quota"):
        a.sync()

    hook.unlink()
    hand_on(a, b)
    assert a.texts() == b.texts() == [RULE]


def test_the_users_hooks_identity_and_repository_are_left_alone(fleet, a, monkeypatch, tmp_path):
    (hooks := tmp_path / "hooks").mkdir()
    (hooks / "pre-push").write_text("#!/bin/sh\nexit 1\n")
    (hooks / "pre-push").chmod(0o755)
    (a.root / ".gitconfig").write_text(
        f"[core]\nhooksPath={hooks}\nautocrlf=true\n[user]\nname=Ada\n[commit]\ngpgSign=true\n"
    )
    a.do("remember", RULE)
    before = git(a.repo, "count-objects")

    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(a.repo / ".git"))
        patch.setenv("GIT_OBJECT_DIRECTORY", str(a.repo / ".git" / "objects"))
        a.sync()

    assert git(fleet.remote, "log", "--format=%an %cn", "hookmem") == "hookmem hookmem"
    assert git(a.repo, "count-objects") == before


def test_two_machines_that_push_at_once_both_succeed(a, b, monkeypatch):
    a.do("write_note", RULE, "ops.md")
    b.do("write_note", OTHER_RULE, "ops.md")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        b.sync()
        push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    settle(a, b)

    assert a.texts() == [OTHER_RULE, RULE]
    assert a.view() == b.view()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(notes, "take_in"), (Receiving, "put"), (Remote, "push"), (Outgoing, "conclude")],
)
def test_a_sync_that_is_cut_short_loses_nothing(a, b, monkeypatch, owner, step):
    b.do("write_note", RULE, "ops.md")
    b.sync()
    a.do("write_note", OTHER_RULE, "ops.md")
    whole = getattr(owner, step)

    def cut_short(*arguments):
        whole(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, cut_short)
        a.sync()
    note = a.notes()["ops.md"]
    note.write_text(note.read_text().replace("UTC", "GMT"))
    hand_on(a, b)

    assert b.texts() == [OTHER_RULE.replace("UTC", "GMT"), RULE]
    assert a.view() == b.view()


def test_a_damaged_file_is_named_and_its_machine_writes_it_again(fleet, a, b):
    a.do("remember", RULE)
    machine = a.sync().machine
    b.do("remember", OTHER_RULE)
    (path,) = fleet.paths()
    with fleet.tampering() as tree:
        (tree / path).write_bytes((tree / path).read_bytes()[:-40])

    with pytest.raises(SyncError, match=f"{path} .* is damaged.* machine {machine}"):
        b.sync()

    assert b.texts() == [OTHER_RULE]
    assert a.sync().repaired == [path]
    settle(b, a)
    assert a.texts() == b.texts() == [OTHER_RULE, RULE]


def test_format_1_is_read_and_a_newer_one_is_refused_untouched(fleet, a, b):
    a.do("remember", RULE)
    a.sync()
    plant(fleet, *FORMAT_1)
    a.sync()
    assert [(cell.text, cell.pinned) for cell in a.cells()][-1] == ("Tabs, please.", True)

    with fleet.tampering() as tree:
        (tree / "0123456789ab" / "global" / f"{'c' * 20}.jsonl").write_text('{"format":2}\n')
    b.do("remember", OTHER_RULE)
    before = fleet.all_objects()
    with pytest.raises(SyncError, match="newer hookmem"):
        b.sync()

    assert (b.texts(), fleet.all_objects()) == ([OTHER_RULE], before)


def test_a_note_cannot_leave_its_folder(fleet, a):
    a.do("remember", RULE)
    a.sync()
    plant(fleet, FORMAT_1[1], '{"key":"note:../../out.md","clock":1,"value":"Out."}')

    with pytest.raises(SyncError, match="outside the notes folder"):
        a.sync()

    assert (list(fleet.folder.rglob("out.md")), a.texts()) == ([], [RULE])
    a.sync(clear_history=True)
    a.sync()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"clock":1', '"clock":"1"'),
        ("2026-03-02T09", "yesterday"),
        ('"kind":"remembered"', '"kind":"remembered","commit":"--output=x"'),
        ('"kind":"remembered"', '"kind":"conversation","path":"/a.md","lines":[1,2]'),
        ('"findings":null', '"findings":{"statements":1}'),
        ("passage:a", "passage:b"),
        ("passage:", "other:"),
    ],
)
def test_a_record_is_checked(old, new):
    with pytest.raises(files.Damaged, match="line 2"):
        files.lines_of(f"header\n{FORMAT_1[0].replace(old, new)}\n".encode())


def test_the_daemon_syncs_when_told_to(a, b):
    b.sync()
    a.do("remember", RULE)
    a.sync()
    set_value(b.home.config, "sync.auto", True)

    with b.in_use():
        try:
            daemon_control.start(b.home)
            assert eventually(b.texts) == [RULE]
        finally:
            daemon_control.stop(b.home)
