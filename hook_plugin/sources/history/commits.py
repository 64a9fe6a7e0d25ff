"""Commits with their messages, files and patch ids."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from hook_plugin.git import Git, GitFailed
from hook_plugin.records import iso_time

_MAX_MESSAGE_CHARS = 20_000
# Without context, so that a patch keeps its id when the lines around it change.
_PATCH = (
    *("-p", "-U0", "--inter-hunk-context=0", "--diff-algorithm=myers", "--full-index"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--no-renames", "--no-ext-diff", "--no-textconv"),
)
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
    these = ("--no-walk=unsorted", "--no-notes", *ids, "--")
    records = git.run("log", "-z", "--format=%H%n%at%n%an <%ae>%n%B", *these)
    files: dict[str, list[str]] = {}
    patches: dict[str, str] = {}
    # A partial clone may not have the trees or the blobs.
    with suppress(GitFailed):
        files = dict(git.files_changed("%H", *these))
        diffs = ("-c", "log.showRoot=false", "log", "--format=commit %H", *_PATCH, *these)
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


def patch_between(git: Git, *span: str) -> str:
    """The patch id of a `git diff` with these arguments. Empty if there is none to be had."""
    try:
        return git.pipe(("diff", *_PATCH, *span, "--"), _PATCH_ID).partition(" ")[0]
    except GitFailed:
        return ""


def own_files(git: Git, tip: str, other: str) -> list[str]:
    """Those that the tip has changed since it parted from the other."""
    listing = git.run(
        "diff", "--name-only", "-z", "--no-renames", f"{other}...{tip}", "--", fine=(0, 128)
    )
    return [name for name in listing.split("\0") if name and name.isprintable()]


def share_taken_in(git: Git, tip: str, other: str, files: Sequence[str]) -> float:
    """How many of the lines that the tip has changed in these files the other has changed alike."""

    def changed(span: str) -> set[str]:
        diff = git.run("--literal-pathspecs", "diff", *_PATCH, span, "--", *files, fine=(0, 128))
        sections = (each.partition("\n") for each in f"\n{diff}".split("\ndiff --git "))
        return {
            f"{file} {line[0]}{line[1:].strip()}"
            for file, _, body in sections
            for line in body.partition("\n@@")[2].split("\n")
            if line[:1] in "+-" and any(map(str.isalnum, line))
        }

    ours = changed(f"{other}...{tip}")
    return len(ours & changed(f"{tip}...{other}")) / len(ours) if ours else 0


def _time(seconds: str) -> str:
    """A date in the future would outrank all that is said until then."""
    now = datetime.now(UTC).timestamp()
    moment = min(int(seconds), now) if seconds.isdigit() else now
    return iso_time(moment)
