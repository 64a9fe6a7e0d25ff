"""An executable in place of Claude Code."""

import json
import shlex
import sys
from pathlib import Path


class StandIn:
    """It asks the Service("anthropic") at `llm.base_url`, unless `behave` has said otherwise."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.path = self.folder / "claude"
        program = Path(__file__).with_name("claude_program.py")
        command = shlex.join([sys.executable, "-I", "-S", str(program), str(self.folder)])
        self.path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        self.path.chmod(0o755)

    def behave(self, output="", errors="", status=0, hang=False, fork=False):
        output = output if isinstance(output, str) else json.dumps(output)
        script = {"output": output, "errors": errors, "status": status, "hang": hang, "fork": fork}
        (self.folder / "script.json").write_text(json.dumps(script))

    @property
    def runs(self):
        log = self.folder / "runs.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]
