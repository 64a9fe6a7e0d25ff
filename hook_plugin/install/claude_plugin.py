"""What the installed package knows of the Claude Code plugin, whose own scripts are in hooks/.

The two share the files in `install/plugin/`, one entry a line: `accounts` has Claude Code's
folders in which the plugin's hooks may run, and `copies` the copies of the plugin that were
set up, as `MTIME ROOT`, newest last.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hook_plugin.home import Home, make_private_folder
from hook_plugin.install.settings import Settings, commands_in
from hook_plugin.textfile import write_atomically

_ROOT_VARIABLE = "CLAUDE_PLUGIN_ROOT"


def is_enabled(settings: Settings) -> bool:
    plugins = settings.values.get("enabledPlugins")
    return isinstance(plugins, dict) and any(
        name.startswith("hookmem@") and enabled for name, enabled in plugins.items()
    )


def accounts(home: Home) -> list[Path]:
    return [Path(line) for line in _lines(home, "accounts")]


def set_accounts(home: Home, folders: Iterable[Path]) -> None:
    lines = "".join(f"{folder}\n" for folder in sorted(set(folders)))
    file = make_private_folder(home.install / "plugin") / "accounts"
    write_atomically(file, os.fsencode(lines))


def newest_root(home: Home) -> Path | None:
    """Claude Code deletes old copies after a while."""
    roots = (Path(line.partition(" ")[2]) for line in reversed(_lines(home, "copies")))
    return next((root for root in roots if (root / ".claude-plugin").is_dir()), None)


def variables(home: Home, root: Path) -> dict[str, str]:
    return {_ROOT_VARIABLE: str(root), "HOOKMEM_HOME": str(home.path)}


def hook_commands(root: Path) -> dict[str, list[str]]:
    return commands_in(json.loads((root / "hooks" / "hooks.json").read_bytes())["hooks"])


def server(home: Home, root: Path) -> dict[str, Any]:
    manifest = json.loads((root / ".claude-plugin" / "plugin.json").read_bytes())
    entry = manifest["mcpServers"]["hookmem"]
    arguments = [each.replace(f"${{{_ROOT_VARIABLE}}}", str(root)) for each in entry["args"]]
    return {"command": entry["command"], "args": arguments, "env": variables(home, root)}


def _lines(home: Home, name: str) -> list[str]:
    try:
        return os.fsdecode((home.install / "plugin" / name).read_bytes()).split("\n")[:-1]
    except FileNotFoundError:
        return []
