"""One person's machines, with clocks of their own, and random changes for them to make."""

import os
import random
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from hook_plugin import Memory, records
from hook_plugin.config import set_value
from hook_plugin.home import Home
from hook_plugin.memory.code import follow_here
from hook_plugin.memory.forgetting import choosing
from hook_plugin.memory.forgetting.erasing import carry_out
from hook_plugin.memory.indexing import Indexing
from hook_plugin.memory.syncing import running
from hook_plugin.memory.workspace import Workspace
from hook_plugin.store.database import Database
from hook_plugin.store.registry import Registry
from hook_plugin.sync import address
from tests.conftest import git, make_repository
from tests.conversations import OTHER_RULE, RULE, Conversation
from tests.repositories import commit

ORIGIN = "https://example.com/me/shop.git"
_MOST_ROUNDS = 3
SUBJECTS = ("invoices", "uploads", "sessions", "reports")


class Computer:
    def __init__(self, fleet, name, skew=timedelta(), clone=True):
        self.fleet, self.name, self.skew = fleet, name, skew
        self.root = fleet.folder / name
        self.home = Home(self.root / ".hookmem")
        self.repo = self.root / f"code of {name}" / "shop"
        set_value(self.home.config, "embedder.provider", "none")
        if clone:
            self.clone()

    def use_model(self, folder):
        set_value(self.home.config, "embedder.provider", "local")
        self.home.models.mkdir()
        (self.home.models / folder.name).symlink_to(folder)

    def clone(self, origin=ORIGIN):
        git(self.root, "clone", "-q", self.fleet.project, self.repo)
        git(self.repo, "remote", *(("set-url", "origin", origin) if origin else ("rm", "origin")))

    @contextmanager
    def in_use(self):
        skew = self.skew

        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + skew

        variables = {"HOME": str(self.root), "HOOKMEM_HOME": str(self.home.path)}
        with mock.patch.dict(os.environ, variables), mock.patch.object(records, "datetime", Clock):
            yield

    def do(self, method, *arguments, **options):
        """Call a method of `Memory`."""
        with self.in_use(), Memory.open(self.repo) as memory:
            return getattr(memory, method)(*arguments, **options)

    def sync(self, **options):
        with self.in_use():
            new = None if address.load(self.home) else str(self.fleet.remote)
            return running.sync(self.home, new, **options)

    def forget(self, *typed, by=choosing.for_items):
        with self.in_use(), Workspace.at(self.home, self.repo) as workspace:
            carry_out(
                workspace, by(workspace, *([list(typed)] if by is choosing.for_items else typed))
            )

    def conversation(self, name, **options):
        return Conversation(self.root / "transcripts" / f"{name}.jsonl", self.repo, **options)

    def index(self, conversation):
        with self.in_use(), Registry(self.home) as registry:
            Indexing(self.home, registry).learn([conversation.save()])

    def cells(self):
        return self.do("cells", history=True)

    def texts(self):
        return sorted(cell.text for cell in self.do("cells"))

    def notes(self):
        folders = [self.home.notes, *self.home.projects.glob("*/notes")]
        return {path.name: path for folder in folders for path in folder.glob("*.md")}

    def view(self, *queries):
        """All that must be the same on every machine."""
        return {
            "cells": sorted(
                (c.id, c.text, c.type, c.status, c.successor or "", c.pinned, c.said_at, c.topic)
                for c in self.cells()
            ),
            "notes": {name: path.read_text().rstrip() for name, path in self.notes().items()},
            **{
                query: [(hit.id, hit.text) for hit in self.do("search", query, history=True)]
                for query in queries
            },
        }

    def stored_bytes(self):
        files = (path for path in self.home.path.rglob("*") if "models" not in path.parts)
        return b"".join(path.read_bytes() for path in files if path.is_file())


class Fleet:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.project = make_repository(self.folder / "project")
        self.remote = self.folder / "the remote.git"
        git(self.folder, "init", "-q", "--bare", self.remote)

    def add(self, name, **options):
        return Computer(self, name, **options)

    def paths(self):
        return git(self.remote, "ls-tree", "-r", "--name-only", "hookmem").split()

    def current_text(self):
        return git(self.remote, "grep", "-h", "", "hookmem")

    def all_objects(self):
        command = ["git", "-C", self.remote, "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, check=True, capture_output=True).stdout

    @contextmanager
    def tampering(self):
        """Gives a working tree of the remote's branch, and pushes what was done to it."""
        tree = self.folder / f"tree-{os.urandom(4).hex()}"
        git(self.folder, "clone", "-q", "-b", "hookmem", self.remote, tree)
        yield tree
        git(tree, "add", "-A")
        git(tree, "commit", "-qm", "Tamper")
        git(tree, "push", "-q")


def settle(*computers):
    """Each but the last syncs twice: once to send, and once to hear from those after it."""
    for computer in (*computers, *computers[:-1]):
        computer.sync()


def hand_on(sender, receiver):
    sender.sync()
    receiver.sync()


class Story:
    """Each statement has a word of its own, by which it is looked for at the end."""

    def __init__(self, fleet, seed):
        self.random = random.Random(seed)
        self.fleet = fleet
        skews = self.random.sample([timedelta(days=days) for days in (-400, 0, 3)], 3)
        self.computers = [
            fleet.add(name, skew=skew) for name, skew in zip("abc", skews, strict=True)
        ]
        self.log = []
        # Each word with the id of the cell that it was given to, or None if that is not known.
        self.said = {}
        self.forgotten, self.given_up, self.forgotten_cells = set(), set(), set()
        self.conversations = {}
        # What was added to an exchange, with the word of its prompt. A sealed one takes no more.
        self.grown = {}
        # An edit goes with its cell, which may since have merged with one that says the same.
        self.rests_on, self.forgotten_wordings = {}, ""

    def play(self, steps):
        moves = [self.remember] * 3 + [self.sync] * 6 + [self.talk, self.append] * 2
        moves += [self.edit, self.edit, self.replace, self.pin, self.retire, self.restore]
        moves += [self.forget, self.forget, self.rewind, self.grow, self.delete_line]
        moves += [self.interrupt, self.interrupt, self.repeat, self.commit]
        for _ in range(steps):
            move, computer = self.random.choice(moves), self.random.choice(self.computers)
            self.log.append((computer.name, move.__name__, move(computer)))

    def check(self):
        computers = self.random.sample(self.computers, 3)
        settle(*computers)
        first, *others = (each.view(*SUBJECTS) for each in computers)
        for view in others:
            for key in first:
                assert view[key] == first[key], (key, view[key], first[key])
        # The last to hear of a forgetting may have had more to erase, from the others' files too.
        for _ in range(_MOST_ROUNDS):
            if not any(report.sent or report.received for report in [c.sync() for c in computers]):
                break
        else:
            raise AssertionError("they never come to rest")
        stored, remote = [each.stored_bytes() for each in computers], self.fleet.current_text()
        for word in self.forgotten:
            assert word not in remote, word
            assert not any(word.encode() in each for each in stored), word
        self.given_up.update(word for word, first in self.grown.items() if first in self.forgotten)
        for word, texts in self.rests_on.items():
            if any(text in self.forgotten_wordings for text in texts):
                self.given_up.add(word)
        for word, cell_id in self.said.items():
            if word not in self.forgotten | self.given_up and cell_id not in self.forgotten_cells:
                assert word in remote and all(word.encode() in each for each in stored), word

    def sync(self, computer):
        return computer.sync(clear_history=self.random.random() < 0.08).sent

    def interrupt(self, computer):
        """A sync that ends at some statement of SQL, as if it were killed."""
        run, left = Database.run, iter(range(self.random.randrange(600)))

        def run_or_die(database, sql, *values):
            if next(left, None) is None and sql != "ROLLBACK":
                raise KeyboardInterrupt
            return run(database, sql, *values)

        with mock.patch.object(Database, "run", run_or_die), suppress(KeyboardInterrupt):
            return self.sync(computer)
        return "killed"

    def repeat(self, computer):
        """Several machines come to say the same, each on its own."""
        text = self.random.choice([RULE, OTHER_RULE])
        return computer.do("remember", text).id

    def commit(self, computer):
        word = self._word()
        self.said[word] = None
        commit(
            computer.repo, f"Drop {word}\n\nNever use {word} again, because it leaks.", {"f": word}
        )
        with computer.in_use(), Workspace.at(computer.home, computer.repo) as workspace:
            follow_here(workspace, begin=True)
        return word

    def remember(self, computer):
        word, text = self._statement()
        self.said[word] = computer.do("remember", text, everywhere=self.random.random() < 0.2).id
        return text

    def edit(self, computer):
        if cell := self._cell(computer, retired=False):
            word, text = self._statement()
            self.said[word] = computer.do("edit", cell.id, text).id
            # A correction goes with the sentence that it corrects.
            evidence = computer.do("show", cell.id).evidence
            self.rests_on[word] = {each.text for each in evidence}
            if evidence[0].source.kind == "file":
                self.given_up.add(word)
            return cell.id, text
        return None

    def replace(self, computer):
        if cell := self._cell(computer, retired=False):
            word, text = self._statement()
            self.said[word] = computer.do("remember", text, replaces=cell.id).id
            return cell.id, text
        return None

    def pin(self, computer):
        cell = self._cell(computer)
        return cell and computer.do("pin", cell.id, not cell.pinned).id

    def retire(self, computer):
        cell = self._cell(computer, retired=False)
        return cell and computer.do("retire", cell.id).id

    def restore(self, computer):
        cell = self._cell(computer, retired=True)
        return cell and computer.do("restore", cell.id).id

    def forget(self, computer):
        if cell := self._cell(computer):
            wordings = " ".join(each.text for each in computer.do("show", cell.id).evidence)
            self.forgotten |= {word for word in self.said if word in wordings}
            self.forgotten_cells.add(cell.id)
            self.forgotten_wordings += wordings
            computer.forget(cell.id)
            return cell.id, wordings
        return None

    def talk(self, computer, follows=None):
        if computer not in self.conversations:
            self.conversations[computer] = computer.conversation(computer.name), []
        conversation, exchanges = self.conversations[computer]
        conversation.tip = follows or conversation.tip
        word, text = self._statement()
        exchanges.append((conversation.tip, [word]))
        self.said[word] = None
        computer.index(conversation.user(f"From now on, {text}").assistant("Noted."))
        return text

    def grow(self, computer):
        if computer in self.conversations:
            conversation, exchanges = self.conversations[computer]
            word = self._word()
            self.said[word] = None
            exchanges[-1][1].append(word)
            self.grown[word] = exchanges[-1][1][0]
            computer.index(conversation.assistant(f"I also looked at {word}."))
            return word
        return None

    def rewind(self, computer):
        _, exchanges = self.conversations.get(computer, (None, []))
        if len(exchanges) > 1:
            follows, words = exchanges.pop()
            self.given_up.update(words)
            return self.talk(computer, follows)
        return None

    def append(self, computer):
        word, text = self._statement()
        self.said[word] = None
        name = self.random.choice(["ops.md", "ideas.md"])
        computer.do("write_note", text, name, everywhere=name == "ideas.md")
        return name, text

    def delete_line(self, computer):
        if notes := sorted(computer.notes().values()):
            path = self.random.choice(notes)
            lines = path.read_text().split("\n")
            gone = lines.pop(self.random.randrange(len(lines)))
            self.given_up.update(word for word in self.said if word in gone)
            path.write_text("\n".join(lines)) if "".join(lines).strip() else path.unlink()
            return path.name, gone
        return None

    def _word(self):
        return "zq" + "".join(self.random.choices("bcdfghjklmnprtvw", k=8))

    def _statement(self):
        word, subject = self._word(), self.random.choice(SUBJECTS)
        forms = (
            f"We always keep {subject} in the {word} bucket.",
            f"The limit for {subject} is {self.random.randrange(10, 99)} MB, says {word}.",
            f"Never send {subject} through {word}, because it drops them.",
        )
        return word, self.random.choice(forms)

    def _cell(self, computer, retired=None):
        cells = [each for each in computer.cells() if retired in (None, each.is_retired)]
        return self.random.choice(sorted(cells, key=lambda each: each.text)) if cells else None


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "HOOKMEM_", "XDG_")) or name == "CLAUDE_CONFIG_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    # In memory if it can be, since most of a small sync's time is spent waiting for the disk.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path
    with tempfile.TemporaryDirectory(dir=memory) as folder:
        yield Fleet(Path(folder).resolve())


@pytest.fixture
def a(fleet):
    return fleet.add("a")


@pytest.fixture
def b(fleet):
    return fleet.add("b")
