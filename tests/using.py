"""Steps that a person or Claude Code takes on a machine."""

import os
import pty
import subprocess

from hook_plugin.memory import daemon_control
from tests.conversations import RULE

EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "SessionEnd"]


def finished(machine, text=RULE, name="one", **options):
    chat = machine.conversation(name, **options).user(text).assistant("Noted.")
    chat.save()
    return chat


def daemon_pid(machine):
    return daemon_control.daemon_status(machine.home)["pid"]


def install_at_a_terminal(machine, *answers):
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
    done = subprocess.run(
        [*machine.command, "install"], stdin=theirs, capture_output=True, text=True, timeout=60
    )
    os.close(ours)
    os.close(theirs)
    return done
