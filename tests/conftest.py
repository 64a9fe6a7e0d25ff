"""Every test gets a scratch HOME, whose path has a space in it."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

from hook_plugin import HookmemError, Memory, events
from hook_plugin.config import set_value
from hook_plugin.home import Home
from hook_plugin.learn import metered
from hook_plugin.memory import daemon_control
from hook_plugin.memory.configuring import choose
from hook_plugin.memory.indexing import Indexing
from hook_plugin.memory.session import greet
from hook_plugin.memory.workspace import Workspace
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model
from hook_plugin.store.pool import Pool
from hook_plugin.store.registry import Registry
from tests import launcher, replies
from tests.conversations import Conversation
from tests.services import Service

CHECKOUT = Path(__file__).parent.parent

# Those run only on request, by their own script.
collect_ignore = [] if os.environ.get("HOOKMEM_REAL_CLIENT") else ["real_client"]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest come first, or one core would finish them alone."""
    items.sort(key=lambda item: item.path.name != "test_whole_loop.py")


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    (folder / "README.md").write_text(f"{folder}\n")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")
    return folder


def commit_file(repository, name, content):
    (repository / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    git(repository, "add", "-f", name)
    git(repository, "commit", "-qm", f"Add {name}")


def eventually(probe):
    """Wait for a background process. The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + 60
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in files}


class Machine:
    """A developer's machine: a HOME, Claude Code's folder, and one repository."""

    def __init__(self, root, model_folder):
        self.root = root
        self.home = Home(root / ".hookmem")
        self.settings = root / ".claude" / "settings.json"
        self.repo = make_repository(root / "code" / "shop")
        self.command = launcher.COMMAND
        self.model_folder = model_folder
        self.ran_a_hook = False

    def configure(self, key, value):
        set_value(self.home.config, key, value)

    def use(self, group, service):
        choose(self.home, f"{group}.base_url", service.url)
        choose(self.home, f"{group}.provider", "openai")

    def add_model(self):
        """As if it had been fetched."""
        self.home.models.mkdir(parents=True, exist_ok=True)
        (self.home.models / self.model_folder.name).symlink_to(self.model_folder)

    def conversation(self, name="one", cwd=None, **options):
        path = self.root / ".claude" / "projects" / "-code-shop" / f"{name}.jsonl"
        return Conversation(path, cwd or self.repo, **options)

    def index(self, *conversations):
        """As `hookmem index --yes` does."""
        paths = [each.save() if isinstance(each, Conversation) else each for each in conversations]
        with Registry(self.home) as registry:
            work = Indexing(self.home, registry)
            work.learn(paths or None)
            if work.older_history():
                work.allow_older_history()
            work.ask_llm()
        return work.report

    def say(self, text, name="one", **options):
        return self.index(self.conversation(name, **options).user(text).assistant("Noted."))

    def cells(self, project=None, **options):
        with self.memory(project) as memory:
            return memory.cells(**options)

    def texts(self, project=None):
        return [cell.text for cell in self.cells(project)]

    def search(self, query, project=None, **options):
        with self.memory(project) as memory:
            return memory.search(query, **options)

    def memory(self, project=None):
        return Memory.open(project or self.repo)

    def remember(self, text, project=None, **options):
        with self.memory(project) as memory:
            return memory.remember(text, **options)

    def note(self, name, text, folder=None):
        """By default one of the repository's."""
        path = (folder or self.repo / ".hookmem" / "notes") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, project=None):
        """What SessionStart does, in this process."""
        with Workspace.at(self.home, project or self.repo) as workspace:
            return greet(workspace)

    def event(self, name, session="now", project=None, **fields):
        """What a hook adds to a conversation, answered in this process as the daemon would."""
        fields |= {"session_id": session, "cwd": str(project or self.repo)}
        reply = events.answer(name, str(self.home.path), json.dumps(fields).encode(), Pool())
        return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text, **options):
        return self.event("UserPromptSubmit", prompt=text, **options)

    def read(self, file, **options):
        given = {"file_path": str(options.get("project", self.repo) / file)}
        return self.event("PostToolUse", tool_name="Read", tool_input=given, **options)

    def topics(self):
        with self.memory() as memory:
            return memory.topics()

    def statuses(self):
        return {cell.text: cell.status for cell in self.cells(history=True)}

    def stored_bytes(self):
        files = (path for path in self.home.path.rglob("*") if "models" not in path.parts)
        return b"".join(path.read_bytes() for path in files if path.is_file())

    def run(self, *arguments, status=0, cwd=None, given=""):
        done = launcher.run(self.command, list(map(str, arguments)), cwd or self.repo, given)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def hook_command(self, event):
        groups = json.loads(self.settings.read_text())["hooks"][event]
        commands = [handler["command"] for group in groups for handler in group["hooks"]]
        return next(command for command in commands if "hookmem" in command)

    def hook(self, event, conversation=None, payload=None, variables=None, wrapper=(), **fields):
        """Run the command in settings.json as Claude Code does, with a bare PATH."""
        self.ran_a_hook = True
        conversation = conversation or self.conversation("next")
        fields = {
            "session_id": conversation.session,
            "transcript_path": str(conversation.path),
            "cwd": conversation.cwd,
            "hook_event_name": event,
            **fields,
        }
        done = subprocess.run(
            [*wrapper, "/bin/sh", "-c", self.hook_command(event)],
            input=json.dumps(fields).encode() if payload is None else payload,
            capture_output=True,
            env={"HOME": str(self.root), "PATH": "/nonexistent", **(variables or {})},
            timeout=30,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout) if done.stdout else {}


def fetched_model():
    """The real model, fetched once and kept beside the test environment."""
    model = Model(DEFAULT_MODEL, Path(sys.prefix, "test-models", DEFAULT_MODEL.replace("/", "--")))
    model.fetch()
    return model.folder


@pytest.fixture(scope="session")
def model_folder():
    return fetched_model()


@pytest.fixture
def bare_machine(tmp_path, monkeypatch, model_folder):
    """One that has never seen hookmem."""
    root = tmp_path.resolve() / "a home"
    root.mkdir()
    for name in list(os.environ):
        if name.startswith(("GIT_", "HOOKMEM_", "XDG_")) or name == "CLAUDE_CONFIG_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root))
    machine = Machine(root, model_folder)
    monkeypatch.chdir(machine.repo)
    yield machine
    if machine.home.run.exists():
        if machine.ran_a_hook:
            with suppress(HookmemError):
                daemon_control.start(machine.home)  # waits for one that the hook has launched
        while daemon_control.stop(machine.home) and machine.ran_a_hook:
            time.sleep(0.2)  # a second one may have been waiting for the lock


@pytest.fixture
def machine(bare_machine):
    """With the model."""
    bare_machine.add_model()
    return bare_machine


@pytest.fixture
def plain(bare_machine):
    """With keywords alone."""
    bare_machine.configure("embedder.provider", "none")
    return bare_machine


@pytest.fixture
def llm(plain, monkeypatch):
    """The loopback service that `plain` has chosen. It finds nothing until told otherwise."""
    monkeypatch.setattr(metered, "_BACKOFF_SECONDS", 0)
    with Service("openai") as service:
        service.answer = replies.nothing
        plain.use("llm", service)
        yield service


@pytest.fixture
def installed(plain):
    plain.run("install", "--yes")
    return plain
