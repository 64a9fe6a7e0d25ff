"""How far the plugin is set up. Every hook asks, so this uses only built-in modules.

`hook_plugin.install.claude_plugin` describes the two records.
"""

import posix
import sys


class State:
    def __init__(self, home: str) -> None:
        self.home = home
        self.root = __file__.rsplit("/", 2)[0]
        self.records = f"{home}/install/plugin"
        self.venv = f"{home}/venv"
        python = f"python{sys.version_info[0]}.{sys.version_info[1]}"
        self.package = f"{self.venv}/lib/{python}/site-packages/hook_plugin"
        self.account = f"{_variable('HOME')}/.claude"
        self.servers_file = f"{self.account}.json"
        if named := _variable("CLAUDE_CONFIG_DIR"):
            self.account = named
            self.servers_file = f"{named}/.claude.json"
        if self.account[0] != "/" or any(odd in f"{self.account}/" for odd in ("//", "./")):
            from os import path

            self.account = path.abspath(path.expanduser(self.account))

    def is_disabled(self) -> bool:
        return _variable("HOOKMEM_DISABLE") not in ("", "0")

    def installer_handles(self, event: str) -> bool:
        """Claude Code runs the hooks of both, so ours stand back."""
        settings = read(f"{self.account}/settings.json").replace("\0", "")  # it may be UTF-16
        return any(f"hookmem_courier.py{quote} {event} " in settings for quote in ("", "'"))

    def is_ready(self) -> bool:
        """There is an environment, and it is on record which transcripts may be read."""
        is_admitted = self.account in read(f"{self.records}/accounts").split("\n")
        return is_admitted and self.has("hooks/hookmem_courier.py")

    def is_current(self) -> bool:
        """Earlier copies stay on record, so that a session still on one does not bring it back."""
        return self.copy() in read(f"{self.records}/copies").split("\n")

    def copy(self) -> str:
        """An update has a new root. A checkout that is used in place gets a new version file."""
        return f"{posix.stat(f'{self.root}/hook_plugin/__init__.py').st_mtime_ns} {self.root}"

    def has(self, part: str) -> bool:
        wanted = (f"{self.package}/{part}", f"{self.venv}/bin/python")
        return all(posix.access(path, posix.F_OK) for path in wanted)


def read(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            return stream.read().decode(errors="surrogateescape")
    except OSError:
        return ""


def _variable(name: str) -> str:
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")
