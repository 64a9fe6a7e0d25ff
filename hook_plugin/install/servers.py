"""Our MCP server's entry in `.claude.json`, which also holds the user's account.

Claude Code rewrites that file all the time. So it is edited in place and under Claude Code's
lock, and no copy of it is kept.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, claude_folder, make_private_folder
from hook_plugin.install.json_text import with_member, without_member
from hook_plugin.install.settings import read_object, refusal, require_writable
from hook_plugin.textfile import TextFile, write_atomically

NAME = "hookmem"

_LIST = "mcpServers"
# Claude Code holds its lock for a moment. One that lasts this long was left by a crash.
_LOCK_SECONDS = 10
_ATTEMPTS = 5


def servers_path() -> Path:
    folder = claude_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return folder / ".claude.json"


def wanted_server(home: Home) -> dict[str, Any]:
    script = Path(sys.executable).with_name("hookmem")
    # `pip install --user` puts the script elsewhere.
    by_import = [sys.executable, "-P", "-c", "from hook_plugin.cli import main; main()"]
    command, *arguments = [str(script)] if script.is_file() else by_import
    variables = {"HOOKMEM_HOME": str(home.path)}
    return {"type": "stdio", "command": command, "args": [*arguments, "mcp"], "env": variables}


@dataclass(frozen=True, slots=True)
class Servers:
    path: Path
    document: TextFile
    listed: dict[str, Any] | None

    @classmethod
    def read(cls, path: Path) -> "Servers":
        document, values = read_object(path)
        if not isinstance(values.get(_LIST, {}), dict):
            raise refusal(path, f'has an "{_LIST}" entry that is not an object')
        return cls(path, document, values.get(_LIST))

    @property
    def ours(self) -> dict[str, Any] | None:
        entry: dict[str, Any] | None = (self.listed or {}).get(NAME)
        match entry:
            case {"command": str(), "args": [*_, "mcp"], "env": {"HOOKMEM_HOME": str()}}:
                return entry
        return None

    def needs(self, server: dict[str, Any]) -> bool:
        """Whether there is anything to write. Raises if there is, and it cannot be written."""
        if NAME in (self.listed or {}) and not self.ours:
            raise HookmemError(
                f"{self.path} has a server named {NAME} that hookmem did not add. It was left as "
                f"it is. Run `claude mcp remove {NAME} --scope user`, then `hookmem install`."
            )
        if self.ours == self._updated(server):
            return False
        require_writable(self.path)
        return True

    def with_ours(self, server: dict[str, Any]) -> str:
        text = self.document.text
        if not self.needs(server):
            return text
        if self.listed is None:
            text = with_member(text if text.strip() else "{}\n", [_LIST], {})
        return with_member(text, [_LIST, NAME], self._updated(server))

    def without_ours(self, keep_list: bool) -> str:
        text = self.document.text
        if not self.ours:
            return text
        is_alone = len(self.listed or {}) == 1
        return without_member(text, [_LIST] if is_alone and not keep_list else [_LIST, NAME])

    def _updated(self, server: dict[str, Any]) -> dict[str, Any]:
        """What the user added to our entry, such as a variable, stays."""
        present = self.ours or {}
        return present | server | {"env": present.get("env", {}) | server["env"]}


def register(path: Path, server: dict[str, Any]) -> None:
    make_private_folder(path.parent)
    _edit(path, lambda servers: servers.with_ours(server))


def unregister(path: Path, keep_list: bool, keep_file: bool) -> None:
    """The list and the file stay in any case if they hold anything else."""
    require_writable(path)
    _edit(path, lambda servers: servers.without_ours(keep_list), keep_file)


def _edit(path: Path, change: Callable[[Servers], str], keep_file: bool = True) -> None:
    with _claude_codes_lock(path):
        for _ in range(_ATTEMPTS):
            servers = Servers.read(path)
            text = change(servers)
            if TextFile.read(path) != servers.document:
                continue  # not every writer takes the lock
            if not keep_file and not path.is_symlink() and not json.loads(text or "{}"):
                path.unlink(missing_ok=True)
            elif text != servers.document.text:
                write_atomically(path, servers.document.encode(text))
            return
    raise HookmemError(f"{path} keeps changing. Close Claude Code and try again.")


@contextmanager
def _claude_codes_lock(path: Path) -> Iterator[None]:
    """A folder beside the file. One that was abandoned is passed over, not removed."""
    lock = path.with_name(f"{path.name}.lock")
    deadline = time.monotonic() + _LOCK_SECONDS
    is_ours = False
    while not is_ours and time.monotonic() < deadline:
        try:
            lock.mkdir()
            is_ours = True
        except FileExistsError:
            with suppress(FileNotFoundError):
                if time.time() - lock.stat().st_mtime > _LOCK_SECONDS:
                    break
            time.sleep(0.05)
    try:
        yield
    finally:
        if is_ours:
            with suppress(OSError):
                lock.rmdir()
