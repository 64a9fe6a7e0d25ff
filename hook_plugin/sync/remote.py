"""The remote's `hookmem` branch: list its files, read some, and push a commit on top.

No clone is kept, since it would hold text after `forget`. Between syncs only an outline remains:
the last commit and its trees. That is enough for git to transfer just the files that are new.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from hook_plugin.errors import SyncError
from hook_plugin.home import Home
from hook_plugin.sync import address as addresses
from hook_plugin.sync.scratch import REMOTE, GitRefused, Scratch
from hook_plugin.textfile import write_atomically

BRANCH = "refs/heads/hookmem"
_SHA256_DIGITS = 64
_ANSWER_SECONDS = 60
_NOISE = re.compile(r"To |Done|hint:|error: failed to push|Please make sure|and the repository")


class Entry(NamedTuple):
    mode: str
    blob: str


class PushLost(SyncError):
    """Look and fetch again: another machine may have pushed first."""


class Remote:
    """Use it under the sync lock."""

    def __init__(self, home: Home, address: str, may_prompt: bool) -> None:
        self.tip = ""
        self.files: dict[str, Entry] = {}
        self.name = addresses.shown(address)
        self._home = home
        self._address = address
        self._may_prompt = may_prompt
        self._outline = home.sync / "outline"
        self._outlined = ""
        self._is_sha256 = False

    def __enter__(self) -> Self:
        outline = b""
        with suppress(FileNotFoundError):
            outline = self._outline.read_bytes()
        tip, signature, pack = outline.partition(b"PACK")
        self._start_afresh(len(tip) == _SHA256_DIGITS)
        if pack:
            with suppress(GitRefused):
                self._scratch.git("unpack-objects", "-q", given=signature + pack)
                self._stand_at(tip.decode(errors="replace"), is_shallow=True)
                self._outlined = self.tip
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._home.sync_scratch, ignore_errors=True)
        with suppress(OSError):
            self._home.sync.rmdir()

    def look(self) -> str:
        """The branch's commit, or nothing if there is no such branch yet."""
        try:
            listing = self._scratch.git("ls-remote", REMOTE, BRANCH, seconds=_ANSWER_SECONDS)
        except GitRefused as error:
            raise self._unreachable(error) from None
        refs = (line.split("\t") for line in listing.decode(errors="replace").splitlines())
        if tip := next((ref[0] for ref in refs if ref[-1] == BRANCH), ""):
            self._is_sha256 = len(tip) == _SHA256_DIGITS
        return tip

    def fetch(self, tip: str) -> None:
        """`tip` is what `look` gave."""
        if not tip:
            self._start_afresh(self._is_sha256)
            self.tip, self.files = "", {}
        elif tip != self.tip:
            if self.tip:
                # It fails if the server leans on a file that only the outline's commit has.
                with suppress(GitRefused):
                    self._fetch()
                    return
            self.fetch_whole()

    def fetch_whole(self) -> None:
        self._start_afresh(self._is_sha256)
        try:
            self._fetch("--depth=1")
        except GitRefused as error:
            raise self._unreachable(error) from None

    def read(self, paths: Collection[str]) -> dict[str, bytes] | None:
        """None if any of them is older than the outline, and needs `fetch_whole`."""
        wanted = "".join(f"{self.files[path].blob}\n" for path in paths)
        output = self._local("cat-file", "--batch", given=wanted.encode()) if paths else b""
        found, at = {}, 0
        for path in paths:
            start = output.index(b"\n", at) + 1
            if not (size := output[at:start].split()[-1]).isdigit():
                return None
            found[path], at = output[start : start + int(size)], start + int(size) + 1
        return found

    def store(self, content: bytes) -> str:
        """Gives the blob's id, for `push`."""
        return self._local("hash-object", "-w", "--stdin", given=content).decode().strip()

    def push(
        self, added: Mapping[str, str], removed: Iterable[str], message: str, keep_history: bool
    ) -> None:
        """It succeeds only if the branch still stands where it was fetched."""
        gone = set(removed)
        files = {path: entry for path, entry in self.files.items() if path not in gone}
        files |= {path: Entry("100644", blob) for path, blob in added.items()}
        index = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in files.items())
        (self._scratch.folder / "index").unlink(missing_ok=True)
        self._local("update-index", "--add", "-z", "--index-info", given=os.fsencode(index))
        tree = self._local("write-tree", "--missing-ok").decode().strip()
        parent = ("-p", self.tip) if self.tip and keep_history else ()
        commit = self._local("commit-tree", "--no-gpg-sign", *parent, "-m", message, tree)
        tip = commit.decode().strip()
        try:
            self._scratch.git(
                *("push", "--porcelain", "--no-thin", "--no-verify", "--recurse-submodules=no"),
                *(f"--force-with-lease={BRANCH}:{self.tip}", REMOTE, f"{tip}:{BRANCH}"),
            )
        except GitRefused as error:
            # Only so does an empty repository tell which kind of id it has.
            has_other_ids = "hash algorithm" in str(error) and not self._is_sha256
            self._is_sha256 |= has_other_ids
            is_a_race = re.search(r"cannot lock ref|failed to update ref", str(error))
            may_work_now = has_other_ids or is_a_race or self.look() != self.tip
            raise (PushLost if may_work_now else SyncError)(
                f"{self.name} refused the push ({self._reason(error)}). Your memory is whole, and "
                "its changes wait. Check that you may write to the branch `hookmem` there, then "
                "run `hookmem sync` again."
            ) from None
        self.tip, self.files = tip, files

    def keep_outline(self) -> None:
        """Call once all its files have been read."""
        if self.tip and self.tip != self._outlined:
            trees = self._local("ls-tree", "-r", "-d", "-z", self.tip).split(b"\0")[:-1]
            root = self._local("rev-parse", f"{self.tip}^{{tree}}").strip()
            ids = [self.tip.encode(), root, *(entry.split()[2] for entry in trees), b""]
            pack = self._local("pack-objects", "-q", "--stdout", given=b"\n".join(ids))
            write_atomically(self._outline, self.tip.encode() + pack)

    def _fetch(self, *options: str) -> None:
        git = self._scratch.git
        options += ("-q", "--no-tags", "--no-recurse-submodules")
        git("fetch", *options, REMOTE, f"+{BRANCH}:refs/fetched")
        self._stand_at(git("rev-parse", "refs/fetched").decode().strip())

    def _stand_at(self, tip: str, is_shallow: bool = False) -> None:
        listing = os.fsdecode(self._scratch.git("ls-tree", "-r", "-z", "--end-of-options", tip))
        entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
        self.files = {path: Entry(*about.split()[::2]) for about, _, path in entries}
        self.tip = tip
        if is_shallow:
            for name in ("shallow", "refs/outline"):
                (self._scratch.folder / name).write_text(f"{tip}\n")

    def _start_afresh(self, is_sha256: bool) -> None:
        shutil.rmtree(self._home.sync_scratch, ignore_errors=True)
        self._scratch = Scratch(self._home, self._address, self._may_prompt, is_sha256)

    def _local(self, *arguments: str, given: bytes = b"") -> bytes:
        try:
            return self._scratch.git(*arguments, given=given)
        except GitRefused as error:
            raise SyncError(
                f"git failed in {self._home.sync} ({self._reason(error)}). Your memory is whole. "
                "Check that the disk has room, then run `hookmem sync` again."
            ) from None

    def _unreachable(self, error: GitRefused) -> SyncError:
        return SyncError(
            f"{self.name} cannot be reached ({self._reason(error)}). Your memory is whole. Check "
            "the network, and that the repository exists and git can log in to it, or name "
            "another with `hookmem sync --remote URL`."
        )

    def _reason(self, error: GitRefused) -> str:
        lines = addresses.without_credentials(str(error), self._address).splitlines()
        telling = (line for line in lines if line.strip() and not _NOISE.match(line))
        plain = (re.sub(r"^(?:fatal|error): |^!\t\S+\t", "", line) for line in telling)
        reason = "; ".join(" ".join(line.split()).rstrip(".") for line in plain)
        return "".join(filter(str.isprintable, reason))[:400]
