"""`hookmem install`, `uninstall` and `doctor`."""

import json
import os
import pty
import subprocess

import pytest

from tests.conftest import eventually, make_repository, snapshot
from tests.conversations import OTHER_RULE, RULE

THEIRS = {
    "model": "opüs",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []},
}


def write_settings(machine, data):
    machine.settings.parent.mkdir(exist_ok=True)
    machine.settings.write_bytes(data)


def install_at_a_terminal(machine, *answers):
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
    done = subprocess.run(
        [*machine.command, "install"], stdin=theirs, capture_output=True, text=True, timeout=60
    )
    os.close(ours)
    os.close(theirs)
    return done


def test_without_a_terminal_or_yes_nothing_changes(bare_machine):
    before = snapshot(bare_machine.root)
    done = bare_machine.run("install", status=1)

    assert "add hooks for SessionStart" in done.stdout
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
    done = install_at_a_terminal(plain, "y", "../x", "CLAUDE.md", "", "7", "1")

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
    assert merged["model"] == "opüs"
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
    assert not plain.settings.exists()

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

    machine.run("uninstall", "--yes")
    assert not machine.json("daemon", "status")["running"]
    assert machine.texts() == [RULE]

    machine.run("uninstall", "--yes", "--purge")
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
