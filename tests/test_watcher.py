"""Hints alone must keep a copy of the notes the same as a fresh scan."""

import errno
import os
import queue
import shutil
import struct
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from hook_plugin import mounts
from hook_plugin.daemon import watcher as watcher_module
from hook_plugin.daemon.watcher import Watcher
from hook_plugin.daemon.watching import polling
from hook_plugin.daemon.watching.fsevents import MAX_STREAMS, FSEvents
from hook_plugin.sources.notes.files import NoteFiles
from tests.conftest import eventually, git, make_repository

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="about inotify")


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Mirror:
    """Looks only where it is told to."""

    def __init__(self):
        self.roots, self.copy, self.hints = [], {}, set()
        self.watcher = Watcher(self.update, debounce=0.03)

    def watch(self, *roots):
        self.roots = roots
        self.watcher.watch(roots)
        self.copy = self.scan()

    def scan(self, under=None):
        found = (each for root in self.roots for each in NoteFiles(root).walk(under))
        return {path: (status.st_size, status.st_mtime_ns) for path, status in found}

    def update(self, hints):
        copy = {p: v for p, v in self.copy.items() if hints.isdisjoint([p, *p.parents])}
        for hint in hints:
            copy |= self.scan(hint)
        self.hints = self.hints | hints
        self.copy = copy

    def settle(self):
        """The hints since the last time."""
        eventually(lambda: self.copy == self.scan() and not self.watcher.pending)
        hints, self.hints = self.hints, set()
        return hints


@pytest.fixture
def mirror():
    mirror = Mirror()
    yield mirror
    mirror.watcher.close()


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path.resolve() / "repo" / "notes" / "a.md").parent


@pytest.fixture
def no_events(monkeypatch):
    def refuse(listener):
        raise OSError(errno.EMFILE, "inotify instance limit reached")

    monkeypatch.setattr(watcher_module, "_native_events", refuse)


@pytest.fixture(params=["events", "polling"])
def either_way(request):
    if request.param == "polling":
        request.getfixturevalue("no_events")


def inotify_watches():
    """How many each of this process's instances has."""
    descriptors = [fd for fd in Path("/proc/self/fd").iterdir() if os.path.lexists(fd)]
    instances = [fd.name for fd in descriptors if "inotify" in os.readlink(fd)]
    return [Path("/proc/self/fdinfo", fd).read_text().count("inotify wd") for fd in instances]


def test_a_saved_note_is_hinted_alone(either_way, mirror, notes):
    mirror.watch(notes)
    write(notes / "a.md", "edited")
    assert mirror.settle() == {notes / "a.md"}

    write(notes / "a.md.tmp", "replaced on save").replace(notes / "a.md")
    assert mirror.settle() == {notes / "a.md"}

    (notes / "a.md").rename(notes / "b.md")
    assert mirror.settle() == {notes / "a.md", notes / "b.md"}


def test_what_cannot_concern_a_note_is_not_hinted(either_way, mirror, notes):
    write(notes / ".git" / "x.md")
    mirror.watch(notes)
    (notes / "a.md").read_text()
    for name in ("a.txt", ".git/y.md", "node_modules/x/a.md", "../beside.md", "../src/a.md"):
        write(notes / name)
    os.utime(notes)
    write(notes / "last.md")
    assert mirror.settle() == {notes / "last.md"}


def test_folders_are_followed_in_out_and_around(either_way, mirror, notes, tmp_path):
    write(tmp_path / "tree" / "x" / "y" / "b.md")
    mirror.watch(notes)
    steps = [
        lambda: shutil.copytree(tmp_path / "tree", notes / "copied"),
        lambda: (tmp_path / "tree").rename(notes / "in"),
        lambda: write(notes / "in/x/y/b.md", "after moving in"),
        lambda: (notes / "in").rename(notes / "renamed"),
        lambda: write(notes / "renamed/x/y/b.md", "after a rename"),
        lambda: (notes / "renamed").rename(tmp_path / "out"),
        lambda: (shutil.rmtree(notes / "copied"), write(notes / "copied/x/c.md")),
        lambda: write(notes / "copied/x/c.md", "after being made again"),
        lambda: shutil.rmtree(notes / "copied"),
    ]
    for step in steps:
        step()
        assert mirror.settle()
    assert list(mirror.copy) == [notes / "a.md"]


@pytest.mark.parametrize("watched", ["repo/.hookmem/notes", "repo/.hookmem/notes/a.md"])
def test_a_path_and_its_parents_may_come_and_go(either_way, mirror, tmp_path, watched):
    repo = tmp_path / "repo"
    note = repo / ".hookmem" / "notes" / "a.md"
    mirror.watch(tmp_path / watched)
    steps = [
        lambda: write(note),
        lambda: write(note.with_suffix(".tmp"), "replaced").replace(note),
        lambda: write(note, "edited in place"),
        lambda: repo.rename(tmp_path / "away"),
        lambda: (tmp_path / "away").rename(repo),
        lambda: shutil.rmtree(repo),
        lambda: write(note),
        lambda: write(note, "edited again"),
    ]
    for step in steps:
        step()
        assert mirror.settle()


def test_a_checkout_of_a_thousand_files_is_followed(mirror, tmp_path):
    repo = make_repository(tmp_path / "shop")
    git(repo, "checkout", "-qb", "docs")
    for number in range(1000):
        write(repo / "docs" / str(number % 40) / f"{number}.md")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Add docs")
    mirror.watch(repo)
    for branch, count in (("main", 1), ("docs", 1001)):
        git(repo, "checkout", "-q", branch)
        mirror.settle()
        assert len(mirror.copy) == count


def test_nested_paths_are_watched_and_dropped_independently(either_way, mirror, notes):
    inner = write(notes / "inner" / "b.md").parent
    mirror.watch(notes, inner)
    mirror.watch(inner)
    write(notes / "a.md", "no longer watched")
    write(inner / "b.md", "edited")
    assert mirror.settle() == {inner / "b.md"}

    mirror.watch(notes, inner)
    mirror.watch(notes)
    write(inner / "b.md", "edited again")
    assert mirror.settle() == {inner / "b.md"}


def test_a_rename_in_case_alone_hints_the_folder(notes):
    assert watcher_module._fewest({notes / "a.md", notes / "A.md"}, {notes}) == {notes}


def test_hints_are_held_back_until_events_pause(notes):
    told = []
    watcher = Watcher(told.append, debounce=600)
    watcher.watch([notes])
    assert not watcher.pending
    write(notes / "b.md")
    eventually(lambda: watcher.pending)
    watcher.close()
    assert (told, watcher.pending) == ([], set())


def test_events_that_never_pause_are_told_and_a_failing_listener_ends_nothing(notes):
    told = []
    watcher = Watcher(lambda hints: told.append(hints) or 1 / 0, debounce=0.1)
    watcher.watch([notes])
    eventually(lambda: write(notes / "a.md") and len(told) > 1)
    watcher.close()
    assert told[:2] == [{notes / "a.md"}] * 2


@on_linux
def test_hundreds_of_paths_share_one_instance_and_skip_their_repositories(mirror, tmp_path):
    repos = [tmp_path / str(number) for number in range(200)]
    for repo in repos:
        (repo / "src" / "deep").mkdir(parents=True)
    threads, instances = threading.active_count(), inotify_watches()
    mirror.watch(*(repo / name for repo in repos for name in (".hookmem/notes", "docs", "a.md")))

    assert threading.active_count() <= threads + 2
    assert len(inotify_watches()) == len(instances) + 1
    assert sum(inotify_watches()) - sum(instances) == 200 + len(repos[0].parents)
    write(repos[7] / ".hookmem" / "notes" / "a.md")
    assert mirror.settle()
    mirror.watcher.close()
    assert inotify_watches() == instances


@on_linux
@pytest.mark.parametrize("fault", ["overflow", "death"])
def test_after_lost_events_everything_is_hinted_and_watched_again(mirror, notes, fault):
    mirror.watch(notes)
    instances = len(inotify_watches())
    overflow = struct.pack("iIII", -1, 0x4000, 0, 0)
    mirror.watcher._events._reader._raw_queue.put(overflow if fault == "overflow" else object())
    eventually(lambda: mirror.hints)
    assert mirror.settle() == {notes}

    write(notes / "a.md", "edited")
    assert mirror.settle() == {notes / "a.md"}
    assert (mirror.watcher.polled, len(inotify_watches())) == ([], instances)


@on_linux
@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_tree_past_the_watch_limit_is_polled(mirror, notes, monkeypatch, from_the_start):
    from watchdog.observers.inotify_c import InotifyFD

    def add_callback(self, path, *rest, add=InotifyFD.add_callback):
        if path.endswith(b"one too many"):
            raise OSError(errno.ENOSPC, "inotify watch limit reached")
        return add(self, path, *rest)

    monkeypatch.setattr(InotifyFD, "add_callback", add_callback)
    small = write(notes / "small" / "a.md").parent
    if from_the_start:
        write(notes / "one too many" / "b.md")
    mirror.watch(notes, small)
    for text in ("first", "and second"):
        write(notes / "one too many" / "b.md", text)
        mirror.settle()
    assert mirror.watcher.polled == [notes]
    write(small / "a.md", "edited")
    assert mirror.settle() == {small / "a.md"}


@on_linux
def test_a_network_drive_is_polled(mirror, notes, tmp_path, monkeypatch):
    remote = write(tmp_path / "c drive" / "notes" / "a.md").parent
    point = str(remote.parent).replace(" ", r"\040")
    table = f"/dev/sda / ext4 rw 0 0\nC: {point} 9p rw 0 0\n"
    monkeypatch.setattr(mounts, "MOUNTS", write(tmp_path / "mounts", table))
    mirror.watch(notes, remote)

    assert mirror.watcher.polled == [remote]
    write(remote / "a.md", "edited")
    assert mirror.settle() == {remote / "a.md"}


@pytest.mark.parametrize(("cost", "due"), [(0.001, 102), (1, 152)])
def test_a_costly_tree_is_polled_less_often(notes, monkeypatch, cost, due):
    clock = iter([100, 100 + cost])
    monkeypatch.setattr(polling, "time", SimpleNamespace(monotonic=clock.__next__))
    assert polling.Poll(notes, shortest_interval=2).due == due


@pytest.fixture
def streams(monkeypatch):
    """Stands in for the macOS system: a queue of (path, flags) for each watched folder."""
    streams = {}

    class Stream:
        def __init__(self, paths, latency):
            self.events = streams[Path(paths[0])] = queue.SimpleQueue()

        def run(self, callback, on_start):
            on_start()
            for path, flags in iter(self.events.get, None):
                callback([str(path)], [1], [flags], [1])

        def stop(self):
            self.events.put(None)

    monkeypatch.setitem(sys.modules, "_watchdog_fsevents", SimpleNamespace(Stream=Stream))
    monkeypatch.setattr(watcher_module, "_native_events", FSEvents)
    return streams


def test_fsevents_become_hints(streams, mirror, notes):
    edited, folder_touched, folder_renamed = 0x11000, 0x20400, 0x20800
    mirror.watch(notes)
    for events, hint in [
        ([(notes, folder_touched), (notes / "a.txt", edited), (notes / "a.md", edited)], "a.md"),
        ([(notes / ".git" / "a.md", edited), (notes / "x", folder_renamed)], "x"),
        ([(notes.with_name("NOTES") / "b.md", edited)], "b.md"),
        ([(notes / "x", 0x1)], ""),  # events were dropped
        ([(notes, 0x20)], ""),  # the root moved
        ([None], ""),  # the stream ended
    ]:
        for event in events:
            streams[notes].put(event)
        eventually(lambda: mirror.hints)
        assert mirror.settle() == {notes / hint}


def test_on_a_mac_a_new_folder_gets_a_stream_while_there_are_any(streams, mirror, tmp_path):
    folders = [tmp_path / str(number) for number in range(MAX_STREAMS + 1)]
    mirror.watch(*folders)
    assert (streams, mirror.watcher.polled) == ({}, [])

    for folder in folders:
        write(folder / "a.md")
    mirror.settle()
    eventually(lambda: len(mirror.watcher.polled) == 1)
    assert len(streams) == MAX_STREAMS
