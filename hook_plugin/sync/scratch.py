"""A bare repository that lasts for one sync, and git as it is run there."""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, Timeout

from hook_plugin.errors import SyncError
from hook_plugin.git import git_environment, git_program, overriding
from hook_plugin.home import Home, make_private_folder

# How the user reaches a remote.
_KEPT = ("GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL", "GIT_PROXY", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT")
_OURS = {
    **{f"GIT_{role}_NAME": "hookmem" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "hookmem@localhost" for role in ("AUTHOR", "COMMITTER")},
    "HOOKMEM_DISABLE": "1",
    "LC_ALL": "C",
}
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# The user's own settings apply too, for their credential helpers. These override them.
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.splitIndex=false", "core.looseCompression=1"),
    *("gc.auto=0", "maintenance.auto=false", "protocol.ext.allow=never"),
    *("fetch.fsckObjects=false", "fetch.writeCommitGraph=false", "fetch.unpackLimit=1"),
    *("push.gpgSign=false", "push.negotiate=false", "push.pushOption="),
    "i18n.commitEncoding=UTF-8",
)
# In a file, since the address may hold a password and anyone can see a command's words.
_CONFIG = """
[core]
    bare = true
[remote "hookmem-sync"]
    url = "{address}"
"""
_SHA256 = """
[core]
    repositoryFormatVersion = 1
[extensions]
    objectFormat = sha256
"""
REMOTE = "hookmem-sync"


class GitRefused(Exception):
    """Its message is git's, and may hold credentials."""


def sync_lock(home: Home) -> BaseFileLock:
    return home.lock("sync")


def remove_leftovers(home: Home) -> None:
    """Those of a sync that was killed. One that is running removes its own."""
    if home.sync_scratch.exists():
        with suppress(Timeout), sync_lock(home).acquire(timeout=0):
            shutil.rmtree(home.sync_scratch, ignore_errors=True)


class Scratch:
    def __init__(self, home: Home, address: str, may_prompt: bool, is_sha256: bool) -> None:
        # A name of its own, since the git of a killed sync may still be writing to the last.
        self.folder = Path(tempfile.mkdtemp(dir=make_private_folder(home.sync_scratch)))
        self._may_prompt = may_prompt
        for name in ("objects", "refs"):
            (self.folder / name).mkdir()
        (self.folder / "HEAD").write_text("ref: refs/heads/none\n")
        quoted = address.replace("\\", "\\\\").replace('"', '\\"')
        config = _CONFIG.format(address=quoted) + (_SHA256 if is_sha256 else "")
        (self.folder / "config").write_bytes(os.fsencode(config))

    def git(self, *arguments: str, given: bytes = b"", seconds: float = 900) -> bytes:
        if not (program := git_program()):
            raise SyncError("git was not found. Install it, then run `hookmem sync` again.")
        environment = git_environment(*_KEPT) | _OURS | ({} if self._may_prompt else _NO_PROMPTS)
        with subprocess.Popen(
            [program, f"--git-dir={self.folder}", *overriding(*_SETTINGS), *arguments],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Without a terminal, ssh has nowhere to ask.
            start_new_session=not self._may_prompt,
        ) as process:
            # The daemon may exit while this thread waits.
            atexit.register(end := partial(self._end, process))
            try:
                output, errors = process.communicate(given, None if self._may_prompt else seconds)
            except subprocess.TimeoutExpired:
                raise GitRefused(f"no answer in {seconds:.0f} seconds") from None
            finally:
                atexit.unregister(end)
                end()
        if process.returncode:
            raise GitRefused((errors + output).decode(errors="replace"))
        return output

    def _end(self, process: "subprocess.Popen[bytes]") -> None:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                # Not SIGKILL, which would leave a lock in a remote on this machine's disks.
                (os.kill if self._may_prompt else os.killpg)(process.pid, signal.SIGTERM)
