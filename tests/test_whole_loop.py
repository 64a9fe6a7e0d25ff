"""From `install.sh` to the next conversation, with a real environment and the real model."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.conftest import CHECKOUT, commit_file, eventually, git, snapshot

DECISION = "We decided to export invoices as Parquet, because CSV loses the column types."
LATER = "All timestamps are stored in UTC and converted only for display."


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout, so that a test can change or delete it."""
    copy = tmp_path / "the source"
    leave_out = shutil.ignore_patterns(".*", "__pycache__", "dist", "tests", "training")
    return shutil.copytree(CHECKOUT, copy, ignore=leave_out)


def install_sh(source, *arguments, status=0):
    command = [source / "install.sh", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def converse(machine, name, text, day):
    chat = machine.conversation(name, day=day)
    machine.hook("SessionStart", chat, source="startup")
    chat.user(f"Add a download button to the invoice page. {text}").edit("invoice.py")
    chat.assistant("The button is in.").save()
    machine.hook("Stop", chat, stop_hook_active=False, last_assistant_message="The button is in.")
    machine.hook("SessionEnd", chat, reason="prompt_input_exit")
    eventually(lambda: text in [cell["text"] for cell in machine.json("list")["results"]])


def test_a_decision_from_one_conversation_opens_the_next(bare_machine, source, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")
    machine = bare_machine
    hand_written = b"# Shop\r\n\r\nRun `make test`.  \r\nCaf\xc3\xa9"
    commit_file(machine.repo, "CLAUDE.md", hand_written)
    untouched = snapshot(machine.root)
    install_sh(source, status=1)
    assert snapshot(machine.root) == untouched

    install_sh(source, "--yes")
    machine.command = [machine.root / ".local" / "bin" / "hookmem"]
    installed = snapshot(machine.root)
    assert "Already installed" in install_sh(source, "--yes")
    assert snapshot(machine.root) == installed

    converse(machine, "first", DECISION, "2026-03-02")
    answer = machine.hook("SessionStart", source="startup")
    assert DECISION in answer["hookSpecificOutput"]["additionalContext"]
    assert DECISION in (machine.repo / "CLAUDE.local.md").read_text()
    assert git(machine.repo, "status", "--porcelain") == ""
    assert {check["status"] for check in machine.json("doctor")["checks"]} == {"ok"}

    # A newer install.sh upgrades, and the checkout is not needed afterwards.
    package = source / "hook_plugin" / "__init__.py"
    package.write_text(package.read_text().replace('__version__ = "', '__version__ = "9'))
    install_sh(source, "--yes", "--memory-file", "CLAUDE.md")
    shutil.rmtree(source)
    assert machine.run("--version").stdout.startswith("hookmem 9")

    converse(machine, "second", LATER, "2026-03-03")
    machine.hook("SessionStart", source="startup")
    rewritten = (machine.repo / "CLAUDE.md").read_bytes()
    assert rewritten.startswith(hand_written + b"\r\n\r\n<!-- hookmem:start -->\r\n")
    assert rewritten.endswith(b"<!-- hookmem:end -->")
    assert rewritten.count(b"hookmem:start") == 1
    assert DECISION.encode() in rewritten
    assert LATER.encode() in rewritten
    assert git(machine.repo, "status", "--porcelain", "--ignored") == "M CLAUDE.md"

    machine.run("uninstall", "--yes", "--purge")
    assert (machine.repo / "CLAUDE.md").read_bytes() == hand_written
    assert git(machine.repo, "status", "--porcelain", "--ignored") == ""
    assert sorted(path.name for path in machine.root.iterdir()) == [".claude", "code"]
    assert not machine.settings.exists()


def test_try_shows_a_section_and_a_search_and_wires_nothing(bare_machine, source):
    before = snapshot(bare_machine.root)
    output = install_sh(source, "--try")

    assert "the user said: All prices are stored as integer cents" in output
    assert "Claude found: Alpine images use musl" in output
    assert "the user agreed to: Postgres full-text search" in output
    assert "$ hookmem search" in output
    assert snapshot(bare_machine.root) == before


def test_try_prefers_the_users_own_history(plain):
    plain.conversation().user(DECISION).save()
    before = snapshot(plain.root)

    assert f"the user said: {DECISION}" in plain.run("try").stdout
    assert snapshot(plain.root) == before


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installs_from_a_package_outside_the_checkout(plain, source, tmp_path, origin):
    if origin == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
        subprocess.run(build, cwd=source, check=True, capture_output=True)
        [requirement] = (tmp_path / "dist").iterdir()
    else:
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
            git(source, *step)
        requirement = f"git+{source.as_uri()}"
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install"]
    if origin == "git":  # the wheel has shown that the dependencies are declared
        [packages] = venv.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        pip.append("--no-deps")
    subprocess.run([*pip, "--no-compile", requirement], check=True, capture_output=True)
    shutil.rmtree(source)
    plain.command = [venv / "bin" / "hookmem"]

    plain.run("install", "--yes")
    converse(plain, "first", DECISION, "2026-03-02")
    plain.run("daemon", "stop")
    plain.hook("SessionStart")

    assert str(venv) in plain.hook_command("Stop")
    assert DECISION in (plain.repo / "CLAUDE.local.md").read_text()
