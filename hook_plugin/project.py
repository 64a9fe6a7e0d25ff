"""What git knows about a folder."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.git import REMOTES, Git, GitFailed, GitUnavailable
from hook_plugin.records import DETACHED, content_id

_GIT_SECONDS = 10
# The branch that HEAD's file names when the refs are kept elsewhere.
_IN_A_REFTABLE = ".invalid"


@dataclass(frozen=True, slots=True)
class Identity:
    """What stays the same when a repository is moved or cloned."""

    remote: str = ""
    root_commit: str = ""
    head: str = ""


@dataclass(frozen=True, slots=True)
class Checkout:
    """A working tree. All worktrees of a repository share its `git_folder`."""

    root: Path
    git_folder: Path

    @classmethod
    def holding(cls, path: Path) -> "Checkout | None":
        """Found from the files alone, because a hook has no time to ask git."""
        for folder in (path, *path.parents):
            try:
                own = _git_folder_of(folder)
                if (own / "HEAD").is_file():
                    link = own / "commondir"
                    return cls(folder, (own / _line_of(link) if link.is_file() else own).resolve())
            except OSError:
                continue
        return None

    @property
    def main_root(self) -> Path:
        return self.git_folder.parent if self.git_folder.name == ".git" else self.root

    @property
    def stamp(self) -> str:
        """Changes when the identity may have: a new repository, remote or first commit."""
        config = self.git_folder / "config"
        status = (config if config.exists() else self.git_folder).stat()
        # A reftable holds the logs too, so another file must tell of the first commit.
        trace = "COMMIT_EDITMSG" if (self.git_folder / "reftable").is_dir() else "logs"
        return f"{status.st_ino}:{status.st_mtime_ns}:{(self.git_folder / trace).exists()}"

    @property
    def refs_stamp(self) -> str:
        """Changes with HEAD or any branch. git replaces a ref's file, which touches its folder."""
        own = self._own_folder
        kinds = ["heads", *(f"remotes/{each}" for each in REMOTES)]
        folders = (os.walk(self.git_folder / "refs" / each) for each in kinds)
        paths = [Path(folder) for walk in folders for folder, _, _ in walk]
        paths += [self.git_folder / "packed-refs", self.git_folder / "reftable", own / "reftable"]
        parts = [self.rebased_branch]
        for path in [*paths, own / "logs" / "HEAD"]:
            with suppress(OSError):
                parts.append(f"{(status := path.stat()).st_mtime_ns}:{status.st_size}")
        with suppress(OSError):
            parts.append(head := _line_of(own / "HEAD"))
            parts.append(_line_of(self.git_folder / head.removeprefix("ref: ")))
        return content_id(*parts)

    @property
    def rebased_branch(self) -> str:
        """The one that is being rebased here, if any."""
        for folder in ("rebase-merge", "rebase-apply"):
            with suppress(OSError):
                ref = _line_of(self._own_folder / folder / "head-name").partition("refs/heads/")[2]
                return ref.encode(errors="replace").decode()
        return ""

    def position(self) -> tuple[str, str | None]:
        """The branch, or DETACHED and the commit. From the files, where they can tell."""
        head = ""
        with suppress(OSError):
            head = _line_of(self._own_folder / "HEAD").encode(errors="replace").decode()
        name = head.partition("refs/heads/")[2]
        if name == _IN_A_REFTABLE:
            name = self.branch() or ""
            head = "" if name else self.head()
        name = name or self.rebased_branch
        return (name, None) if name else (DETACHED, head)

    def branch(self) -> str | None:
        with suppress(GitFailed, GitUnavailable):
            return self.rebased_branch or self._git.current_branch() or None
        return None

    def uncommitted(self) -> list[str]:
        with suppress(GitFailed, GitUnavailable):
            return list(filter(str.isprintable, self._git.uncommitted()))
        return []

    def identity(self) -> Identity:
        urls = self.git("config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
        remotes = dict(line.partition(" ")[::2] for line in urls.splitlines())
        url = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
        roots = self.git("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or ""
        return Identity(normal_remote(url, self.root), roots.strip(), self.head())

    def head(self) -> str:
        return (self.git("rev-parse", "--verify", "--quiet", "HEAD") or "").strip()

    def has_commit(self, commit: str) -> bool:
        return bool(self.git("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"))

    def recent_commits(self, branch: str | None) -> list[tuple[int, str]]:
        """The time and id of the branch's latest commits, newest first."""
        tip = f"refs/heads/{branch}" if branch and branch != "HEAD" else "HEAD"
        with suppress(GitFailed, GitUnavailable):
            return self._git.timeline(tip)
        return []

    def committed_at(self, paths: Sequence[Path]) -> dict[Path, int]:
        """When each was last committed, for those that have not changed since."""
        names = {str(path.relative_to(self.root)) for path in paths}
        times: dict[Path, int] = {}
        with suppress(GitFailed, GitUnavailable):
            names.difference_update(self._git.uncommitted("--ignored", "--", *names))
            log = self._git.files_changed("%at", "-n1000", "--", *names) if names else []
            for seconds, files in log:
                for name in names.intersection(files):
                    times.setdefault(self.root / name, int(seconds))
        return times

    def tracks(self, path: Path) -> bool:
        """True also if git cannot tell."""
        return self.git("--literal-pathspecs", "ls-files", "--", str(path)) != ""

    def ignored(self, *paths: Path) -> set[Path] | None:
        """Those that git ignores and does not track, or None if git cannot tell."""
        names = "\0".join(str(path.relative_to(self.root)) for path in paths)
        listing = self.git("check-ignore", "-z", "--stdin", given=names, fine=(0, 1))
        if listing is None:
            return None
        return {self.root / name for name in listing.split("\0") if name}

    def git(self, *arguments: str, given: str = "", fine: tuple[int, ...] = (0,)) -> str | None:
        """git's output, or None if it fails or is missing."""
        try:
            return self._git.run(*arguments, given=given, fine=fine)
        except (GitFailed, GitUnavailable):
            return None

    @property
    def _git(self) -> Git:
        return Git(self.root, time.monotonic() + _GIT_SECONDS)

    @property
    def _own_folder(self) -> Path:
        return _git_folder_of(self.root)


def normal_remote(url: str, root: Path) -> str:
    """One spelling for the SSH and HTTPS forms of a remote, without credentials."""
    if url.startswith(("/", ".", "file://")):
        return os.path.realpath(root / url.removeprefix("file://")).removesuffix(".git")
    address = re.sub(r"^(?:\w[\w+]*://)?(?:[^/]*@)?", "", url)
    address = re.sub(r":(?:\d+/)?", "/", address, count=1)
    return address.rstrip("/").removesuffix(".git").lower()


def _git_folder_of(root: Path) -> Path:
    """The working tree's own, which has its HEAD."""
    marker = root / ".git"
    return root / _line_of(marker).removeprefix("gitdir:").strip() if marker.is_file() else marker


def _line_of(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
