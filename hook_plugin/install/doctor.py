"""Checks of an installation, each with the fix for when it fails."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, claude_folder
from hook_plugin.install import claude_plugin, git_script
from hook_plugin.install.git_hooks import Repository
from hook_plugin.install.handshake import tools_of
from hook_plugin.install.hook_blocks import HOOKS
from hook_plugin.install.servers import Servers, servers_path, wanted_server
from hook_plugin.install.settings import Settings, wanted_hooks
from hook_plugin.install.wiring import settings_path
from hook_plugin.memory import daemon_control
from hook_plugin.memory.meaning import configured_model
from hook_plugin.memory.repair.files import damage_to_registry, damaged_stores
from hook_plugin.memory.services import service_status
from hook_plugin.memory.stalls import last_error
from hook_plugin.memory.status import set_aside_work
from hook_plugin.memory.workspace import Workspace
from hook_plugin.mounts import Mounts
from hook_plugin.providers.embedder import Model
from hook_plugin.store.registry import Registry

_HOOK_SECONDS = 10
_MANAGED_SETTINGS = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)
_SHARED_FOLDERS = ("/mnt/c/", "/Dropbox/", "/OneDrive", "/Google Drive/", "/CloudStorage/")


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: str  # ok, warning or failed
    detail: str


class _Degraded(HookmemError):
    """hookmem works, but not as well as it could."""


def examine(home: Home, project: str | None) -> Iterator[Check]:
    yield _check("Config", lambda: _config(home))
    plugin = _plugin_in_charge(home)
    probe = partial(_plugin, home, plugin, project) if plugin else partial(_settings, home)
    yield (installed := _check("Settings", probe))
    if installed.status == "failed":
        return
    if plugin:
        hooks = claude_plugin.hook_commands(plugin)
        variables = claude_plugin.variables(home, plugin)
    else:
        hooks, variables = Settings.read(settings_path()).our_commands(), {}
    for event, commands in hooks.items():
        yield _check(f"{event} hook", partial(_hook, event, commands[0], home, variables))
    yield _check("MCP server", lambda: _server(home, plugin))
    yield _check("Daemon", lambda: f"running as process {daemon_control.start(home)['pid']}")
    yield _check("Databases", lambda: _databases(home))
    yield _check("Model", lambda: _model(home))
    yield _check("LLM", lambda: _llm(home))
    yield _check("Learning", lambda: _learning(home))
    yield _check("This project", lambda: _project(home, project))
    yield _check("Git hooks", lambda: _git_hooks(home, project))


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", probe())
    except HookmemError as error:
        return Check(name, "warning" if isinstance(error, _Degraded) else "failed", str(error))


def _config(home: Home) -> str:
    Config.load(home.config)
    return str(home.config) if home.config.exists() else "all defaults"


def _settings(home: Home) -> str:
    settings = Settings.read(settings_path())
    commands = settings.our_commands()
    if missing := [event for event in wanted_hooks(home) if event not in commands]:
        if not commands and claude_plugin.is_enabled(settings):
            raise HookmemError("The plugin has not set itself up yet. Start a conversation.")
        raise HookmemError(
            f"{settings.path} has no hookmem hook for {', '.join(missing)}. Run `hookmem install`."
        )
    require_hooks_to_run()
    return str(settings.path)


def _plugin_in_charge(home: Home) -> Path | None:
    """The plugin's root, if it is set up here and does not stand back for the installer's hooks."""
    with suppress(HookmemError):  # `_settings` reports it
        is_wired = Settings.read(settings_path()).our_commands()
        if not is_wired and claude_folder() in claude_plugin.accounts(home):
            return claude_plugin.newest_root(home)
    return None


def _plugin(home: Home, root: Path, project: str | None) -> str:
    require_hooks_to_run()
    with Workspace.named(home, project) as workspace:
        files = [settings_path(), *(workspace.place.root / ".claude").glob("settings*.json")]
    if not any(claude_plugin.is_enabled(Settings.read(file)) for file in files):
        raise _Degraded(
            "The plugin was set up, but no settings file enables it here. Enable it with /plugin, "
            "or run `hookmem install` to do without it, or `hookmem uninstall` to leave."
        )
    return f"the plugin in {root}"


def _server(home: Home, plugin: Path | None) -> str:
    try:
        servers = Servers.read(servers_path())
        server = servers.ours or (plugin and claude_plugin.server(home, plugin))
        if not server:
            servers.needs(wanted_server(home))
    except HookmemError as error:
        raise _Degraded(f"Claude has no memory tools. {error}") from error
    if not server:
        raise HookmemError(f"{servers.path} has no hookmem server. Run `hookmem install`.")
    if not (tools := tools_of(server)):
        raise _Degraded("It has no tools yet. /hookmem:status says how far the set-up is.")
    return f"answers with {len(tools)} tools"


def require_hooks_to_run() -> None:
    _require_hooks_allowed(settings_path(), *_MANAGED_SETTINGS)


def _require_hooks_allowed(*files: Path) -> None:
    for file in files:
        values = Settings.read(file).values
        switches = ["disableAllHooks"] + ["allowManagedHooksOnly"] * (file in _MANAGED_SETTINGS)
        for switch in filter(values.get, switches):
            raise HookmemError(f'{file} sets "{switch}", so no hook of ours runs. Remove it.')
        variables = values.get("env")
        if isinstance(variables, dict) and variables.get("HOOKMEM_DISABLE") not in (None, "", "0"):
            raise HookmemError(f"{file} sets HOOKMEM_DISABLE, so our hooks do nothing. Remove it.")


def _hook(
    event: str, command: str, home: Home, variables: dict[str, str], cwd: Path | None = None
) -> str:
    """Run the installed command as Claude Code does, for a conversation that has no transcript."""
    with tempfile.TemporaryDirectory() as scratch:
        receipt = Path(scratch, "receipt")
        payload = {
            "hook_event_name": event,
            "session_id": "hookmem-doctor",
            "transcript_path": f"{scratch}/none.jsonl",
            "cwd": str(home.path),
        }
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", command],
                input=json.dumps(payload).encode(),
                capture_output=True,
                cwd=cwd,
                env=os.environ | variables | {"HOOKMEM_RECEIPT": str(receipt)},
                timeout=_HOOK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise HookmemError("It hangs. Run `hookmem daemon stop`, then try again.") from None
        outcome = receipt.read_text(encoding="utf-8") if receipt.exists() else ""
    if os.environ.get("HOOKMEM_DISABLE", "0") not in ("", "0"):
        raise HookmemError("HOOKMEM_DISABLE is set, which turns every hook off. Unset it.")
    if done.returncode or not outcome:
        raise HookmemError(
            f"It did not run; its Python or script may have moved: {command}\n"
            "Run install.sh (or `hookmem install`) again."
        )
    if not outcome.startswith("ok: "):
        raise HookmemError(f"It {outcome}. Check that {home.path} is writable, and reinstall.")
    return outcome.removeprefix("ok: ")


def _databases(home: Home) -> str:
    if problem := damage_to_registry(home):
        raise HookmemError(problem)
    with Registry(home) as registry:
        if damaged := damaged_stores(home, registry):
            raise HookmemError("\n".join(damaged.values()))
        projects = registry.projects_with_a_store()
    real = home.path.resolve()
    if Mounts().is_remote(real) or any(part in f"{real}/" for part in _SHARED_FOLDERS):
        raise _Degraded(
            f"{home.path} looks like a network, synced or Windows folder, where SQLite can be "
            "damaged. Move it to a local disk and set HOOKMEM_HOME."
        )
    return f"{len(projects)} checked"


def _model(home: Home) -> str:
    config = Config.load(home.config)
    with Registry(home) as registry:
        model = configured_model(home, registry, config)
        if model is None:
            return "none, by choice: search uses keywords"
        try:
            if isinstance(model, Model):
                model.load()
            else:
                model.service.embed_query("A check by hookmem doctor.")
        except HookmemError as error:
            raise _Degraded(f"Search uses keywords alone. {error}") from error
    return f"{model.name} embeds a sentence"


def _llm(home: Home) -> str:
    """From the record of past calls, since a check should spend nothing."""
    with Workspace.at(home, home.path) as workspace:
        llm = service_status(workspace, "llm")
    if llm["provider"] == "none":
        return "none, by choice"
    if problem := llm["problem"] or (llm["stalled_since"] and llm["last_error"]):
        raise _Degraded(f"Learning goes on without it. {problem}")
    return f"{llm['provider']}, last success: {llm['last_success_at'] or 'none yet'}"


def _learning(home: Home) -> str:
    if error := last_error(home):
        raise HookmemError(f"{error} Then run `hookmem index`.")
    with Registry(home) as registry:
        if problems := set_aside_work(home, registry):
            raise _Degraded(
                f"{len(problems)} set aside. `hookmem status` gives the reasons, and "
                "`hookmem index` tries transcripts again."
            )
    return "nothing is stuck"


def _project(home: Home, project: str | None) -> str:
    with Workspace.named(home, project) as workspace:
        root = workspace.place.root
        _require_hooks_allowed(*(root / ".claude").glob("settings*.json"))
        if workspace.is_excluded:
            raise _Degraded(f"{root} is excluded. `hookmem config get exclude` shows the list.")
        file = workspace.memory_file()
        file.loaded()
        target = file.target()
    return f"the section goes to {target}" if target else "the brief goes as hook context alone"


def _git_hooks(home: Home, project: str | None) -> str:
    with Workspace.named(home, project) as workspace:
        root, checkout = workspace.place.root, workspace.place.checkout
    try:
        repository = Repository.holding(root)
    except HookmemError as error:
        if checkout:
            raise _Degraded(
                f"Commits and branches are not followed, and no section is written: {error}"
            ) from None
        return "none, outside a git working tree"
    script, advice = git_script.path_in(home), repository.advice()
    lacking = repository.hooks.lacking(script)
    if not (advice.is_followed and script.exists() if advice else not lacking):
        if not repository.touched_folders(home):
            return "none, so commits are read when a conversation starts (`hookmem git install`)"
        why = f", since {advice.reason}" if advice else ""
        raise _Degraded(
            f"{', '.join(lacking)}: git does not reach hookmem{why}. Run `hookmem git install`."
        )
    if not script.exists():
        raise _Degraded(f"{script} is missing, so they do nothing. Run `hookmem git install`.")
    # Not the hooks themselves, which would run the user's commands too.
    _hook("git", shlex.join(["sh", str(script), "rebase"]), home, {}, repository.root)
    return f"{', '.join(HOOKS)} reach hookmem"
