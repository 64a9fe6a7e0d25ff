"""Commits with their messages, files and patch ids."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from hook_plugin.git import Git, GitFailed

_MAX_MESSAGE_CHARS = 20_000
# Without context, so that a patch keeps its id when the lines around it change.
_PATCH = ("-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
_PATCH_ID = ("patch-id", "--stable")


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    author: str
    authored_at: str
    message: str
    files: tuple[str, ...]
    patch: str  # empty for a merge, a first commit or one that changes nothing


def read_commits(git: Git, ids: Sequence[str]) -> list[Commit]:
    if not ids:
        return []
    log = ("log", "--no-walk=unsorted", "--no-notes", "--encoding=UTF-8")
    records = git.run(*log, "-z", "--format=%H%n%at%n%an <%ae>%n%B", *ids, "--")
    files: dict[str, list[str]] = {}
    patches: dict[str, str] = {}
    # A partial clone may not have the trees or the blobs.
    with suppress(GitFailed):
        listing = git.run(
            *log, "-z", "--format=/%H", "--name-only", "--no-renames", "--root", *ids, "--"
        )
        own: list[str] = []
        for entry in filter(None, (each.removeprefix("\n") for each in listing.split("\0"))):
            if entry.startswith("/"):  # as no path in a repository does
                own = files[entry[1:]] = []
            else:
                own.append(entry)
        diffs = ("-c", "log.showRoot=false", *log, "--format=commit %H", *_PATCH, *ids, "--")
        pairs = (line.split() for line in git.pipe(diffs, _PATCH_ID).splitlines())
        patches = {commit: patch for patch, commit in pairs}
    commits = []
    for record in filter(None, records.split("\0")):
        commit, seconds, author, message = record.split("\n", 3)
        commits.append(
            Commit(
                *(commit, author, _time(seconds), message[:_MAX_MESSAGE_CHARS]),
                *(tuple(files.get(commit, ())), patches.get(commit, "")),
            )
        )
    return commits


def squashed_patch(git: Git, base: str, tip: str) -> str:
    """The patch id that all of the tip's own commits would have as one."""
    try:
        return git.pipe(("diff", *_PATCH, f"{base}...{tip}", "--"), _PATCH_ID).partition(" ")[0]
    except GitFailed:  # they share no history
        return ""


def _time(seconds: str) -> str:
    """A date in the future would outrank all that is said until then."""
    now = datetime.now(UTC).timestamp()
    moment = min(int(seconds), now) if seconds.isdigit() else now
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
