"""`hookmem install`, `uninstall` and `doctor`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin import mounts
from hook_plugin.install import doctor, servers
from hook_plugin.install.json_text import with_member, without_member
from tests.conftest import eventually, make_repository, snapshot
from tests.conversations import OTHER_RULE, RULE
from tests.using import install_at_a_terminal

AWKWARD_TEXT = st.text('{}[]",: \\ü', max_size=4)
THEIRS = {
    "model": "opüs",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []},
}


def write_settings(machine, data):
    machine.settings.parent.mkdir(exist_ok=True)
    machine.settings.write_bytes(data)


def test_without_a_terminal_or_yes_nothing_changes(bare_machine):
    before = snapshot(bare_machine.root)
    done = bare_machine.run("install", status=1)

    assert "add hooks for SessionStart" in done.stdout
    assert "add the MCP server hookmem to ~/.claude.json" in done.stdout
    assert "--yes" in done.stderr
    assert snapshot(bare_machine.root) == before


def test_answering_no_changes_nothing(bare_machine):
    before = snapshot(bare_machine.root)

    assert install_at_a_terminal(bare_machine, "n").returncode == 1
    assert snapshot(bare_machine.root) == before


def test_learns_from_history_and_ends_with_a_brief_and_a_second_run_changes_nothing(plain):
    plain.conversation().user(RULE).save()
    output = plain.run("install", "--yes").stdout
    assert "~/code/shop  (1 conversation)" in output
    assert f"the user said: {RULE}" in output
    before = snapshot(plain.root)

    assert "Already installed" in plain.run("install", "--yes").stdout
    assert snapshot(plain.root) == before


def test_at_a_terminal_projects_can_be_excluded_and_the_file_chosen(plain):
    client = make_repository(plain.root / "client")
    os.utime(plain.conversation().user(RULE).save(), (1, 1))
    plain.conversation("two", client).user(OTHER_RULE).save()
    done = install_at_a_terminal(plain, "y", "../x", "CLAUDE.md", "", "7", "1", "")

    assert done.returncode == 0, done.stderr
    assert plain.json("config", "get", "exclude") == [str(client)]
    assert plain.json("config", "get", "memory_file") == "CLAUDE.md"
    assert (plain.texts(), plain.texts(client)) == ([RULE], [])


def test_declined_history_is_read_only_when_named(plain):
    chat = plain.conversation().user(RULE).assistant("Noted.")
    chat.save()
    plain.run("install", "--yes", "--no-history")
    plain.run("install", "--yes")
    chat.user(OTHER_RULE).save()
    plain.hook("SessionStart")
    assert eventually(plain.texts) == [OTHER_RULE]
    plain.run("index")
    assert plain.texts() == [OTHER_RULE]

    plain.run("index", chat.path)

    assert plain.texts() == [OTHER_RULE, RULE]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_other_entries_are_kept_and_uninstalling_restores_the_very_bytes(plain, encoding):
    original = json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    write_settings(plain, original.encode(encoding))
    plain.run("install", "--yes")

    merged = json.loads(plain.settings.read_bytes().decode(encoding))
    [backup] = plain.home.install.glob("settings-*.json")
    assert backup.read_bytes() == original.encode(encoding)
    assert merged | {"hooks": {}} == THEIRS | {"hooks": {}}
    assert merged["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert len(merged["hooks"]["Stop"]) == 2
    plain.run("uninstall", "--yes")
    assert plain.settings.read_bytes() == original.encode(encoding)


def test_uninstalling_keeps_what_was_added_since_and_a_link_stays_a_link(plain):
    real = plain.root / "dotfiles.json"
    real.write_text("{}")
    plain.settings.parent.mkdir()
    plain.settings.symlink_to(real)
    plain.run("install", "--yes")
    settings = json.loads(real.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    real.write_text(json.dumps(settings))
    plain.run("uninstall", "--yes")

    assert plain.settings.is_symlink()
    assert json.loads(real.read_text()) == {"hooks": {"Stop": THEIRS["hooks"]["Stop"]}}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{\n"a": 1,\n}', "not valid JSON (line"), (b"[]", "object"), (b'{"hooks": [1]}', '"hooks"')],
)
def test_settings_that_do_not_parse_are_left_alone(bare_machine, content, message):
    write_settings(bare_machine, content)
    before = snapshot(bare_machine.root)

    assert message in bare_machine.run("install", "--yes", status=1).stderr
    assert snapshot(bare_machine.root) == before


def test_doctor_names_a_hook_that_has_moved_and_installing_again_repairs_it(installed):
    assert installed.json("doctor")["ok"]
    good = installed.settings.read_text()
    installed.settings.write_text(good.replace("/hooks/", "/old/"))
    assert "failed   Stop hook: It did not run" in installed.run("doctor", status=1).stdout

    installed.run("install", "--yes")

    assert installed.settings.read_text() == good


def test_doctor_finds_hooks_that_are_missing_or_switched_off(plain):
    assert "Run `hookmem install`" in plain.run("doctor", status=1).stdout
    write_settings(plain, b'{"disableAllHooks": true}')
    plain.run("install", "--yes")

    assert "disableAllHooks" in plain.run("doctor", status=1).stdout


def test_claude_config_dir_is_honoured(plain, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(plain.root / "work account"))
    plain.run("install", "--yes")
    assert (plain.root / "work account" / "settings.json").exists()
    assert (plain.root / "work account" / ".claude.json").exists()
    assert not plain.settings.exists()
    assert not (plain.root / ".claude.json").exists()

    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    plain.run("uninstall", "--yes")
    assert not (plain.root / "work account").exists()


def test_uninstalling_keeps_the_memories_and_purging_leaves_no_trace(bare_machine):
    machine = bare_machine
    machine.conversation().user(RULE).save()
    before = snapshot(machine.root)
    machine.run("install", "--yes", "--embedder", "none")
    machine.hook("SessionStart")
    eventually(lambda: machine.json("daemon", "status")["running"])
    machine.run("uninstall", status=1)
    assert machine.settings.exists()

    machine.home.notes.mkdir(exist_ok=True)
    kept = [machine.home.notes / "editor.md", machine.home.forgotten]
    for file in kept:
        file.touch()

    machine.run("uninstall", "--yes")
    assert not machine.json("daemon", "status")["running"]
    assert machine.texts() == [RULE]
    assert all(file.exists() for file in kept)

    assert "notes too" in machine.run("uninstall", "--yes", "--purge").stdout
    assert snapshot(machine.root) == before


def test_purging_spares_other_files_in_the_home(installed):
    (installed.home.path / "mine.txt").write_text("mine")
    installed.run("uninstall", "--yes", "--purge")

    assert [path.name for path in installed.home.path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("visited", [True, False])
def test_uninstall_clears_a_moved_checkout_or_says_that_it_cannot(installed, visited):
    installed.say("Never commit the generated client.")
    installed.hook("SessionStart")
    installed.run("daemon", "stop")
    moved = installed.repo.rename(installed.root / "moved")
    if visited:
        installed.hook("SessionStart", cwd=str(moved))

    output = installed.run("uninstall", "--yes", cwd=moved).stdout

    assert ("delete its section by hand" in output) != visited
    assert (moved / "CLAUDE.local.md").exists() != visited
    assert ("hookmem" in (moved / ".git" / "info" / "exclude").read_text()) != visited


def test_install_warns_when_hooks_are_switched_off(plain):
    plain.settings.parent.mkdir()
    plain.settings.write_text('{"disableAllHooks": true}')

    assert 'sets "disableAllHooks"' in plain.run("install", "--yes").stdout


@pytest.mark.parametrize(
    "original",
    [
        '{\r\n\t"userID": "\\u00fc ü \\ud83d",\r\n\t"cost": 1.50e3\r\n}',
        '{"projects": {"/a": {"mcpServers": {}}}, "mcpServers": { }}\n',
        '{\n  "mcpServers": {\n    "other": {"command": "}"}\n  },\n  "z": 1\n}\n',
    ],
)
def test_the_server_is_added_and_removed_with_every_other_byte_kept(plain, original):
    file = plain.root / ".claude.json"
    file.write_bytes(original.encode())
    plain.run("install", "--yes")

    merged, expected = json.loads(file.read_bytes()), json.loads(original)
    assert merged["mcpServers"].pop("hookmem") == {
        "type": "stdio",
        "command": str(Path(sys.executable).with_name("hookmem")),
        "args": ["mcp"],
        "env": {"HOOKMEM_HOME": str(plain.home.path)},
    }
    assert merged == {"mcpServers": {}} | expected
    assert b"userID" not in plain.stored_bytes()
    plain.run("uninstall", "--yes")
    assert file.read_bytes() == original.encode()


@given(
    st.dictionaries(AWKWARD_TEXT, AWKWARD_TEXT | st.lists(st.integers()), max_size=3),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_any_member_can_be_added_or_removed_in_place(values, indent):
    text = json.dumps(values, indent=indent)
    added = with_member(text, ["ours"], {"a": 1})

    assert json.loads(added) == values | {"ours": {"a": 1}}
    assert without_member(added, ["ours"]) == text
    for key in values:
        rest = {name: value for name, value in values.items() if name != key}
        assert json.loads(without_member(text, [key])) == rest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"userID": ', "is not valid JSON (line 1"),
        ('{"mcpServers": []}', '"mcpServers" entry that is not an object'),
        ('{"mcpServers": {"hookmem": {"command": "theirs"}}}', "that hookmem did not add"),
    ],
)
def test_a_broken_file_or_anothers_server_is_left_alone_and_hooks_go_in(plain, content, message):
    file = plain.root / ".claude.json"
    file.write_text(content)

    assert message in plain.run("install", "--yes").stdout
    assert plain.hook_command("Stop")
    plain.run("uninstall", "--yes")
    assert file.read_text() == content


def test_what_claude_code_writes_under_its_lock_is_not_lost(plain):
    file, lock = plain.root / ".claude.json", plain.root / ".claude.json.lock"
    lock.mkdir()
    with ThreadPoolExecutor(1) as pool:
        registering = pool.submit(servers.register, file, servers.wanted_server(plain.home))
        eventually(registering.running)
        file.write_text('{"numStartups": 2}')
        lock.rmdir()

    assert list(json.loads(file.read_text())) == ["numStartups", "mcpServers"]
    assert not lock.exists()


def test_doctor_finds_a_missing_or_moved_server_and_installing_again_repairs_it(installed):
    file = installed.root / ".claude.json"
    file.write_text('{"numStartups": 2}')  # as the release before the server left it
    assert "has no hookmem server" in installed.run("doctor", status=1).stdout
    assert "add the MCP server" in installed.run("install", "--yes").stdout
    values = json.loads(file.read_text())
    values["mcpServers"]["hookmem"]["env"]["MINE"] = "1"
    good = json.dumps(values)
    file.write_text(good.replace("/bin/hookmem", "/gone/hookmem"))
    assert "/gone/hookmem does not start" in installed.run("doctor", status=1).stdout

    installed.run("install", "--yes")

    assert file.read_text() == good
    installed.run("uninstall", "--yes")
    assert file.read_text() == '{"numStartups": 2}'


@pytest.mark.parametrize(("kind", "status"), [("ext4", "ok"), ("nfs4", "warning")])
def test_doctor_warns_of_a_home_on_a_network_drive(plain, monkeypatch, kind, status):
    point = str(plain.root).replace(" ", r"\040")
    (table := plain.root / "mounts").write_text(f"a / nfs rw 0 0\nb {point} {kind} rw 0 0\n")
    monkeypatch.setattr(mounts, "MOUNTS", table)

    assert doctor._check("Databases", lambda: doctor._databases(plain.home)).status == status
