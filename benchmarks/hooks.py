"""The installed hook commands beside `python -c pass`, both started by `sh -c`, in alternation."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.scratch import hookmem, report_ratio, scratch_home, seconds
from hook_plugin.home import Home
from hook_plugin.memory import daemon_control
from tests.conversations import Conversation

# Lets the daemon finish what the last hook gave it, so that it slows neither side.
PAUSE_SECONDS = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="its transcripts fill the project's memory")
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()

    with scratch_home() as root:
        home, project = Home.locate(), root / "project"
        subprocess.run(["git", "init", "-q", project], check=True)
        (project / "CLAUDE.md").write_text("".join(f"- House rule {n}.\n" for n in range(150)))
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in (["add", "-A"], ["commit", "-qm", "Add the house rules"]):
            subprocess.run(["git", "-C", project, *identity, *command], check=True)
        hookmem("install", "--yes")
        hookmem("index", options.data / "transcripts", "--project", project)
        hooks = json.loads((root / ".claude" / "settings.json").read_text())["hooks"]
        chat = Conversation(root / ".claude" / "projects" / "p" / "now.jsonl", project)
        payload = {"session_id": "now", "transcript_path": str(chat.path), "cwd": str(project)}

        def run(command: str) -> float:
            time.sleep(PAUSE_SECONDS)
            shell, given = ["/bin/sh", "-c", command], json.dumps(payload).encode()
            return seconds(lambda: subprocess.run(shell, input=given, capture_output=True))

        def compare(label: str, event: str, prepare: Callable[[], object]) -> None:
            ours, floor = [], []
            for _ in range(options.runs):
                prepare()
                floor.append(run(f"{shlex.quote(sys.executable)} -c pass"))
                ours.append(run(hooks[event][0]["hooks"][0]["command"]))
            report_ratio(label, ours, floor)

        def no_daemon() -> None:
            daemon_control.start(home)  # waits for the one that the last hook started
            daemon_control.stop(home)

        daemon_control.start(home)
        compare("Capture, daemon up", "Stop", lambda: chat.user("Run the tests again.").save())
        compare("SessionStart, daemon up", "SessionStart", lambda: None)
        compare("Capture, no daemon", "Stop", no_daemon)
        compare("SessionStart, no daemon", "SessionStart", no_daemon)
        no_daemon()
        assert "hookmem:start" in (project / "CLAUDE.local.md").read_text()


if __name__ == "__main__":
    main()
