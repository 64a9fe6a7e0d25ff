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
_USERS_SETTINGS = tuple(
    f"GIT_CONFIG_{each}" for each in ("GLOBAL", "SYSTEM", "NOSYSTEM", "COUNT", "KEY_", "VALUE_")
)
# Not `false`, which git before 2.36 takes for a program.
_NO_MONITOR = "core.fsmonitor="
_SETTINGS = (
    "log.showSignature=false",
    "log.follow=false",
    "color.ui=false",
    "color.diff=false",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks. Only since 2.45 does git know the first of these.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}


class GitFailed(Exception):
    """git answered with an error."""


class GitUnavailable(Exception):
    """git is missing or ran out of time, so nothing can be concluded."""


def git_program() -> str | None:
    return shutil.which("git") or shutil.which("git", path=_USUAL_FOLDERS)


def git_environment(*kept: str) -> dict[str, str]:
    """Without GIT_DIR and its kin, which point at the caller's repository. Takes prefixes."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_SETTINGS + kept)
    }


def overriding(*settings: str) -> list[str]:
    """The options that put these above the user's own."""
    return [word for setting in (_NO_MONITOR, *settings) for word in ("-c", setting)]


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

    def files_changed(self, label: str, *choice: str) -> list[tuple[str, list[str]]]:
        """For each commit that `git log` chooses, its label in that format, and its files."""
        # To find renames it would read files, which a partial clone may not have.
        options = ("-z", f"--format=/{label}", "--name-only", "--no-renames", "--root")
        listing = self.run("--literal-pathspecs", "log", *options, *choice)
        commits: list[tuple[str, list[str]]] = []
        for entry in filter(None, (each.removeprefix("\n") for each in listing.split("\0"))):
            if entry.startswith("/"):  # as no path in a repository does
                commits.append((entry[1:], []))
            else:
                commits[-1][1].append(entry)
        return commits

    def uncommitted(self, *choice: str) -> list[str]:
        """The files that `git status` lists, untracked ones too."""
        options = ("--porcelain", "-z", "--no-renames", "-uall")
        listing = self.run("--literal-pathspecs", "status", *options, *choice)
        return [entry[3:] for entry in listing.split("\0") if entry]

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == "true"

    def start(self, *arguments: str, stdin: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        program = git_program()
        if program is None or self.seconds_left <= 0:
            raise GitUnavailable
        try:
            return subprocess.Popen(
                [program, "-C", self.folder, *overriding(*_SETTINGS), *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=git_environment() | _VARIABLES,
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
