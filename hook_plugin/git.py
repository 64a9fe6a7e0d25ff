"""Run git: on our terms whatever the user's settings, off the network, and within a deadline."""

import math
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

# Those whose trunk and branches count as ours.
REMOTES = ("origin", "upstream")

_MOST_SECONDS = 30
# Hooks may run with a bare PATH.
_USUAL_FOLDERS = "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin"
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_SETTINGS = (
    "core.fsmonitor=false",
    "log.showSignature=false",
    "log.follow=false",
    "color.ui=false",
)


class GitFailed(Exception):
    """git answered with an error."""


class GitUnavailable(Exception):
    """git is missing or ran out of time, so nothing can be concluded."""


def git_program() -> str | None:
    return shutil.which("git") or shutil.which("git", path=_USUAL_FOLDERS)


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    deadline: float = math.inf  # by `time.monotonic`

    def run(self, *arguments: str, given: str = "", fine: tuple[int, ...] = (0,)) -> str:
        with self.start(*arguments) as process:
            return self._output(process, os.fsencode(given), fine)

    def pipe(self, first: tuple[str, ...], second: tuple[str, ...]) -> str:
        """For when what the first prints may be too large to hold."""
        with self.start(*first, stdin=subprocess.DEVNULL) as source:
            try:
                assert source.stdout
                with self.start(*second, stdin=source.stdout.fileno()) as process:
                    output = self._output(process, None, (0,))
                self._output(source, None, (0,))
            finally:
                source.kill()
        return output

    def current_branch(self) -> str:
        """Empty if HEAD is detached."""
        ref = self.run("symbolic-ref", "-q", "HEAD", fine=(0, 1)).strip()
        return ref.removeprefix("refs/heads/").encode(errors="replace").decode()

    def timeline(self, tip: str) -> list[tuple[int, str]]:
        """The time and id of the latest commits on its first-parent line, newest first."""
        listing = self.run("rev-list", "--first-parent", "--timestamp", "-n2000", tip, "--")
        return [(int(seconds), commit) for seconds, commit in map(str.split, listing.splitlines())]

    def start(self, *arguments: str, stdin: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        program = git_program()
        if program is None or self.seconds_left <= 0:
            raise GitUnavailable
        # GIT_DIR and its kin would point git at the caller's repository.
        environment = {
            name: value
            for name, value in os.environ.items()
            if name[:4] != "GIT_" or name in _USERS_OWN
        }
        environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            return subprocess.Popen(
                [program, "-C", self.folder, *settings, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
        except (OSError, ValueError) as error:
            raise GitUnavailable from error

    @property
    def seconds_left(self) -> float:
        return min(self.deadline - time.monotonic(), _MOST_SECONDS)

    def _output(
        self, process: "subprocess.Popen[bytes]", given: bytes | None, fine: tuple[int, ...]
    ) -> str:
        try:
            output = process.communicate(given, timeout=self.seconds_left)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            raise GitUnavailable from None
        if process.returncode not in fine:
            raise GitFailed(process.args)
        return os.fsdecode(output)
