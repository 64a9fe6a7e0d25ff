"""The Claude Code plugin, alone and beside the installer's hooks."""

import json
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from hook_plugin.install.handshake import tools_of
from hook_plugin.memory import daemon_control
from hook_plugin.memory.jobs import waiting_jobs
from tests.conftest import CHECKOUT, eventually
from tests.conversations import OTHER_RULE, RULE
from tests.services.claude_plugin import Plugin

CAPTURES = ["Stop", "PreCompact", "SessionEnd"]
HISTORY = "We decided to export invoices as Parquet, because CSV loses the column types."


def lend_packages(machine):
    """Make the environment see the locked packages, so that pip has only hookmem to install."""
    venv = machine.home.venv
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def pretend_built(plugin):
    """Put this copy's package in the environment, and leave `install.sh` nothing to do."""
    package = lend_packages(plugin.machine) / "hook_plugin"
    shutil.copytree(CHECKOUT / "hook_plugin", package)
    shutil.copytree(CHECKOUT / "hooks", package / "hooks")
    venv = plugin.machine.home.venv
    script = "from hook_plugin.cli import main; main()"
    (venv / "bin" / "hookmem").write_text(f'#!/bin/sh\nexec "{venv}/bin/python" -c "{script}" "$@"')
    (venv / "bin" / "hookmem").chmod(0o700)
    (plugin.root / "install.sh").write_text("echo built")


def captures_of(machine, *hooks):
    daemon_control.start(machine.home)  # waits for one that a hook has launched
    daemon_control.stop(machine.home)
    with daemon_control.daemon_lock(machine.home):
        before = set(waiting_jobs(machine.home))
        for hook in hooks:
            assert hook("Stop") == {}
        return len(set(waiting_jobs(machine.home)) - before)


@pytest.fixture
def plugin(plain):
    plain.ran_a_hook = True
    return Plugin(plain)


@pytest.fixture
def ready(plugin):
    pretend_built(plugin)
    plugin.hook("SessionStart")
    assert plugin.wait_for_set_up() == "built\n"
    return plugin


def test_the_repository_is_a_marketplace_with_one_plugin_and_four_commands():
    market = json.loads((CHECKOUT / ".claude-plugin" / "marketplace.json").read_text())
    [listed] = market["plugins"]
    manifest = json.loads((CHECKOUT / listed["source"] / ".claude-plugin/plugin.json").read_text())
    commands = {
        file.stem: yaml.safe_load(file.read_text().split("---\n")[1])
        for file in (CHECKOUT / "commands").iterdir()
    }

    assert market["name"] == listed["name"] == manifest["name"] == "hookmem"
    assert "version" not in manifest  # it would hold back updates
    assert commands.keys() == {"search", "remember", "forget", "status"}
    assert commands["forget"]["allowed-tools"].endswith("forget --dry-run *)")


def test_from_the_first_conversation_to_leaving(plugin):
    machine = plugin.machine
    lend_packages(machine)
    resumed = machine.conversation("old").user(HISTORY).assistant("Noted.")
    resumed.save()
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(plugin.hook, ["SessionStart"] * 3))
    for answer in answers:
        assert answer["systemMessage"].startswith("hookmem is setting itself up in ~/.hookmem")
    resumed.user(OTHER_RULE).assistant("Noted.").save()
    machine.conversation("new").user(RULE).assistant("Noted.").save()
    assert plugin.hook("Stop", resumed) == {}

    assert plugin.wait_for_set_up().count("Setting up Python packages") == 1
    eventually(lambda: len(machine.texts()) == 2)
    assert set(machine.texts()) == {RULE, OTHER_RULE}
    answer = plugin.hook("SessionStart")
    assert RULE in answer["hookSpecificOutput"]["additionalContext"]
    assert "setting itself up" not in answer["systemMessage"]

    machine.command = [machine.root / ".local" / "bin" / "hookmem"]
    checks = {check["name"]: check for check in machine.json("doctor")["checks"]}
    assert {check["status"] for check in checks.values()} == {"ok"}
    assert checks["MCP server"]["detail"] == "answers with 6 tools"
    machine.run("index", machine.root / ".claude" / "projects")
    assert HISTORY in machine.texts()

    assert "/plugin uninstall hookmem" in machine.run("uninstall", "--yes", status=1).stderr
    plugin.enable(False)
    shutil.rmtree(plugin.root)
    machine.run("uninstall", "--yes", "--purge")
    machine.ran_a_hook = False
    assert sorted(path.name for path in machine.root.iterdir()) == [".claude", "code"]
    assert not (machine.repo / "CLAUDE.local.md").exists()


def test_the_slash_commands(ready):
    assert RULE in ready.command("remember", RULE).stdout
    assert RULE in ready.command("search", RULE).stdout
    assert "1 cell" in ready.command("status").stdout
    assert RULE in ready.command("forget", RULE).stdout
    assert ready.machine.texts() == [RULE]

    assert ready.command("forget", RULE, step=1).returncode == 0
    assert ready.machine.texts() == []


def test_a_failed_set_up_is_reported_and_tried_again_only_on_request(plugin):
    runs = plugin.machine.root / "runs"
    script = f'echo run >>"{runs}"; echo "hookmem: No network. Run this again." >&2; exit 1'
    (plugin.root / "install.sh").write_text(script)
    plugin.hook("SessionStart")
    plugin.wait_for_set_up()

    assert plugin.hook("SessionStart") == {
        "systemMessage": "hookmem could not set itself up: No network. "
        "See ~/.hookmem/logs/plugin-setup.log. /hookmem:status tries again."
    }
    assert tools_of(plugin.server()) == []
    assert [plugin.hook(event) for event in CAPTURES] == [{}] * 3
    assert runs.read_text() == "run\n"
    assert not plugin.machine.home.queue.exists()

    assert "The last set-up failed: No network." in plugin.command("status").stderr
    plugin.wait_for_set_up()
    assert runs.read_text() == "run\nrun\n"


def test_an_update_is_built_once_while_the_old_environment_answers(ready):
    ready.machine.say(RULE)
    newer = Plugin(ready.machine, "2")
    (newer.root / "install.sh").write_text("echo updated")
    answer = newer.hook("SessionStart")

    assert RULE in answer["hookSpecificOutput"]["additionalContext"]
    assert answer["systemMessage"].endswith("hookmem is updating in the background.")
    assert newer.wait_for_set_up() == "updated\n"
    assert (newer.hook("SessionStart"), ready.hook("SessionStart")) == ({}, {})

    older = Plugin(ready.machine, "0")
    (older.root / "install.sh").write_text("echo downgraded")
    (older.root / "hook_plugin" / "__init__.py").write_text('__version__ = "0.0.1"')
    older.hook("SessionStart")
    assert older.wait_for_set_up() == ""


def test_a_second_account_keeps_its_history_to_itself(ready):
    account = ready.machine.root / "work account"
    chat = ready.machine.conversation()
    chat.path = account / "projects" / "shop" / "old.jsonl"
    chat.user(HISTORY).assistant("Noted.").save()
    ready.variables["CLAUDE_CONFIG_DIR"] = f"{account}/"
    ready.hook("Stop", chat)
    ready.hook("SessionStart", chat)
    ready.wait_for_set_up()
    chat.user(RULE).assistant("Noted.").save()
    ready.hook("Stop", chat)

    assert eventually(ready.machine.texts) == [RULE]


def test_after_the_installer_the_plugin_does_nothing_until_that_is_uninstalled(plugin):
    machine = plugin.machine
    machine.run("install", "--yes")
    machine.say(RULE)

    assert plugin.hook("SessionStart") == {}
    assert tools_of(plugin.server()) == []
    assert not (machine.home.install / "plugin").exists()

    pretend_built(plugin)
    assert "The plugin takes over" in machine.run("uninstall", "--yes").stdout
    assert "hooks" not in json.loads(machine.settings.read_text())
    assert not (machine.root / ".claude.json").exists()
    assert captures_of(machine, plugin.hook) == 1
    assert RULE in plugin.hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
    plugin.wait_for_set_up()


def test_the_installer_after_the_plugin_fires_nothing_twice(ready):
    machine = ready.machine
    assert "now stand back" in machine.run("install", "--yes").stdout

    assert captures_of(machine, ready.hook, machine.hook) == 1
    assert tools_of(ready.server()) == []


def test_hooks_are_silent_when_disabled_or_when_the_plugins_files_are_gone(plugin):
    plugin.machine.ran_a_hook = False
    assert plugin.hook("SessionStart", HOOKMEM_DISABLE="1") == {}
    assert plugin.hook("SessionStart", CLAUDE_PLUGIN_ROOT="/nonexistent") == {}
    assert not plugin.machine.home.install.exists()
