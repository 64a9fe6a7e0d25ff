"""The one script in our home that all git hooks run, so that an upgrade touches no repository."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hook_plugin.home import Home, make_private_folder
from hook_plugin.install.settings import courier_command, shipped_hooks
from hook_plugin.textfile import write_atomically

# How a file that other people use too may name it.
PORTABLE_PATH = "${HOOKMEM_HOME:-$HOME/.hookmem}/install/git-hook"


def path_in(home: Home) -> Path:
    return home.install / "git-hook"


def users(home: Home) -> set[Path]:
    """The hooks folders of the repositories that opted in."""
    try:
        return set(map(Path, json.loads(_record(home).read_bytes())))
    except (FileNotFoundError, ValueError):
        return set()


def add_user(home: Home, folder: Path) -> None:
    make_private_folder(home.install)
    _write(path_in(home), _script(home))
    _write_users(home, {*users(home), folder})


def drop_users(home: Home, folders: Iterable[Path]) -> None:
    before = users(home)
    if remaining := before - set(folders):
        _write_users(home, remaining)
    elif before:
        path_in(home).unlink(missing_ok=True)
        _record(home).unlink()
        with suppress(OSError):
            home.install.rmdir()
            home.path.rmdir()


def refresh(home: Home) -> None:
    """Point it at the running copy of hookmem."""
    if users(home):
        _write(path_in(home), _script(home))


def _script(home: Home) -> bytes:
    words = {"@HOME@": shlex.quote(str(home.path)), "@COURIER@": shlex.join(courier_command())}
    template = (shipped_hooks() / "git_hook.sh").read_text(encoding="utf-8")
    return os.fsencode(re.sub("|".join(words), lambda found: words[found[0]], template))


def _record(home: Home) -> Path:
    return home.install / "git-hooks.json"


def _write_users(home: Home, folders: set[Path]) -> None:
    _write(_record(home), json.dumps(sorted(map(str, folders)), indent=2).encode())


def _write(path: Path, data: bytes) -> None:
    if not path.exists() or path.read_bytes() != data:
        write_atomically(path, data)
