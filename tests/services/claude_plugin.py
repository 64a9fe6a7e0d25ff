"""Runs the plugin's files as Claude Code does."""

import fcntl
import json
import os
import re
import shlex
import shutil
import subprocess

from tests.conftest import CHECKOUT


class Plugin:
    """One copy in Claude Code's cache. An update is another copy."""

    def __init__(self, machine, version="1"):
        self.machine = machine
        self.root = machine.root / ".claude" / "plugins" / "cache" / "hookmem" / version
        self.variables = {"CLAUDE_PLUGIN_ROOT": str(self.root)}
        unneeded = shutil.ignore_patterns(".*", "__pycache__", "dist", "tests", "training")
        shutil.copytree(CHECKOUT, self.root, ignore=unneeded)
        shutil.copytree(CHECKOUT / ".claude-plugin", self.root / ".claude-plugin")
        self.enable(True)

    def enable(self, enabled):
        file = self.machine.settings
        values = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps(values | {"enabledPlugins": {"hookmem@hookmem": enabled}}))

    def hook(self, event, conversation=None, **variables):
        conversation = conversation or self.machine.conversation("next")
        [group] = json.loads((self.root / "hooks" / "hooks.json").read_text())["hooks"][event]
        payload = {"transcript_path": str(conversation.path), "cwd": conversation.cwd}
        done = self._run(group["hooks"][0]["command"], json.dumps(payload), variables)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if done.stdout else {}

    def command(self, name, words="", step=0):
        """One of the shell commands that a slash command tells Claude to run."""
        text = (self.root / "commands" / f"{name}.md").read_text()
        line = re.findall(r"```sh\n(.*)\n```", text)[step]
        return self._run(line.replace("WORDS", shlex.quote(words)), "", {})

    def server(self):
        manifest = json.loads((self.root / ".claude-plugin" / "plugin.json").read_text())
        entry = manifest["mcpServers"]["hookmem"]
        arguments = [
            each.replace("${CLAUDE_PLUGIN_ROOT}", str(self.root)) for each in entry["args"]
        ]
        return {"command": entry["command"], "args": arguments, "env": self.variables}

    def wait_for_set_up(self):
        """Gives its log."""
        with (self.machine.home.install / "plugin" / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        return (self.machine.home.logs / "plugin-setup.log").read_text()

    def _run(self, command, given, variables):
        return subprocess.run(
            ["/bin/sh", "-c", command],
            input=given,
            capture_output=True,
            text=True,
            cwd=self.machine.repo,
            env=os.environ | self.variables | variables,
            timeout=60,
        )
