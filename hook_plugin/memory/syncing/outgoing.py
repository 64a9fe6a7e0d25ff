"""One store's part of a commit: new files, and which of its own files they take the place of."""

from collections.abc import Callable, Collection, Mapping
from functools import cache

from hook_plugin.memory.syncing.files import Header, encode, file_of
from hook_plugin.memory.syncing.side import Side, version_of
from hook_plugin.store.journal import Journal, Version
from hook_plugin.store.store import Store
from hook_plugin.sync.remote import Remote

# A forgetting rewrites whole files, which every machine then reads again.
_FILE_BYTES = 1 << 18
# Each sync adds a file. Past so many small ones, they are rewritten together.
_SMALL_FILES = 32
_SMALL_BYTES = _FILE_BYTES // 8


class Outgoing:
    """Nothing counts as sent until `conclude`."""

    def __init__(self, remote: Remote, folder: str, header: Callable[[], Header]) -> None:
        self.added: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.changes = 0
        self._remote = remote
        self._folder = folder
        self._header = cache(header)
        self._versions: dict[str, dict[str, Version]] = {}
        self._marks: list[int] = []

    def gather(self, side: Side, even_if_empty: bool) -> None:
        lines: list[bytes] = []
        versions: dict[str, Version] = {}
        size = 0
        for each in side.unsent():
            lines.append(encode(each.line))
            versions[each.line.key] = version_of(each.line, "")
            self._marks.append(each.mark)
            # One that only moves from a file to another is no news to the remote.
            self.changes += each.is_changed or not side.journal.version(each.line.key).file
            if (size := size + len(lines[-1])) > _FILE_BYTES:
                self._add(lines, versions)
                lines, versions, size = [], {}, 0
        if lines or (even_if_empty and not self.added):
            self._add(lines, versions)

    def conclude(self, store: Store) -> None:
        journal = Journal(store)
        with store.transaction():
            for path, versions in self._versions.items():
                note_as_sent(journal, path, self.added[path], versions)
            journal.unmark(self._marks)
            journal.drop_arrivals(journal.arrivals())
            journal.set_must_clean(False)

    def _add(self, lines: list[bytes], versions: dict[str, Version]) -> None:
        name, content = file_of(self._header(), lines)
        self.added[path := f"{self._folder}/{name}"] = self._remote.store(content)
        self.sizes[path], self._versions[path] = len(content), versions


def note_as_sent(journal: Journal, path: str, blob: str, versions: Mapping[str, Version]) -> None:
    for key, version in versions.items():
        label = journal.version(key).label or version.label
        journal.record(key, version._replace(file=path, label=label))
    journal.add_file(path, blob, max((each.clock for each in versions.values()), default=0))


def small_files(own: Collection[str], sizes: Mapping[str, int]) -> set[str]:
    """None, until they are enough to be worth rewriting."""
    small = {path for path in own if sizes[path] < _SMALL_BYTES}
    return small if len(small) > _SMALL_FILES else set()


def files_with_forgotten_text(side: Side) -> set[str]:
    """After a forgetting, any file with a version that has been replaced may be one."""
    journal = side.journal
    if not (journal.must_clean or side.unsent_tombstones()):
        return set()
    changed = [journal.version(each.line.key).file for each in side.unsent()]
    return {*filter(None, changed), *journal.outdated_files()}
