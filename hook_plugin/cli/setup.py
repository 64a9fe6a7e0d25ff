"""`hookmem install` and `hookmem uninstall`."""

import math
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from hook_plugin.cli.asking import ask_for_setting, ask_which, confirm
from hook_plugin.cli.common import YesOption
from hook_plugin.cli.git_hooks import offer as offer_git_hooks
from hook_plugin.cli.git_hooks import remove_everywhere as remove_git_hooks
from hook_plugin.cli.learn import indexing, offer_older_history, print_report
from hook_plugin.cli.providers import ask_for_details, ask_for_llm, explain_choice, print_cleared
from hook_plugin.config import Config, parse_value, set_value
from hook_plugin.display import counted, tilde
from hook_plugin.errors import ConfigError, HookmemError
from hook_plugin.home import Home, claude_folder
from hook_plugin.install import claude_plugin, doctor, git_hooks, wiring
from hook_plugin.install.servers import Servers, servers_path, wanted_server
from hook_plugin.install.settings import Settings, require_writable, wanted_hooks
from hook_plugin.memory.configuring import choose, left_behind
from hook_plugin.memory.workspace import Workspace
from hook_plugin.providers.embedder import Model
from hook_plugin.store.places import top_folder
from hook_plugin.store.registry import Registry

_SECTION_CHOICES = """
Where should each project's memory section go?
  auto       a file that git does not see, usually CLAUDE.local.md (recommended)
  CLAUDE.md  the tracked file, where git shows the changes; for a repository of your own
  none       no file; the brief is sent when a conversation starts"""
_TO_LEAVE = "To leave, run `/plugin uninstall hookmem` in Claude Code, then this again."


def install(
    yes: YesOption = False,
    llm: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="claude-cli (recommended), anthropic, openai, gemini, ollama or none.",
        ),
    ] = None,
    embedder: Annotated[
        str | None, typer.Option(metavar="NAME", help="local, openai, gemini, ollama or none.")
    ] = None,
    memory_file: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto, none, or a file such as CLAUDE.md.")
    ] = None,
    no_history: Annotated[
        bool, typer.Option("--no-history", help="Learn only from conversations to come.")
    ] = False,
    confirmed: Annotated[bool, typer.Option(hidden=True, help="install.sh has asked.")] = False,
) -> None:
    """Add hookmem's hooks and tools to Claude Code, and offer to learn from your history."""
    home = Home.locate()
    typed = {"llm.provider": llm, "embedder.provider": embedder, "memory_file": memory_file}
    try:
        choices = {key: parse_value(key, value) for key, value in typed.items() if value}
    except ConfigError as error:
        raise typer.BadParameter(str(error)) from None
    config = Config.load(home.config)
    choices = {key: value for key, value in choices.items() if config[key] != value}
    allowed_before = _history_consent(home)
    settles_history = allowed_before is None or (no_history and allowed_before)

    changes = _changes(home, config, choices)
    if changes and not confirmed:
        _announce(changes)
    if changes or settles_history:
        confirm("Go ahead?", yes or confirmed, default=True)

    if allowed_before is None and not yes and not memory_file:
        choices |= _ask_for_memory_file(config)
    if allowed_before is None and not yes and not llm and not config.calls_a_provider("llm"):
        choices |= ask_for_llm(config)
    stale = [each for key, value in choices.items() for each in left_behind(config, key, value)]
    chosen = Config({**config.values, **dict.fromkeys(stale), **choices})
    services = [each for each in ("llm", "embedder") if f"{each}.provider" in choices]
    if not yes and sys.stdin.isatty():
        for service in filter(chosen.calls_a_provider, services):
            choices |= ask_for_details(service, chosen)
    if settles_history:
        _settle_history(home, config, no_history, yes)
    for key, value in choices.items():
        print_cleared(choose(home, key, value))
    wiring.wire(home)
    print(f"\n{'Installed' if changes else 'Already installed'} in {tilde(claude_folder())}.")
    try:
        wiring.register_server(home)
    except (HookmemError, OSError) as error:  # the hooks work without it
        print(f"Warning: the memory tools were not registered. {error}")
    if changes and claude_folder() in claude_plugin.accounts(home):
        print("The plugin's hooks and tools now stand back, and install.sh does the updating.")
        if allowed_before is False and not no_history:
            print(f"`hookmem index {tilde(claude_folder())}/projects` adds your earlier history.")

    for service in services:
        explain_choice(home, service)
    with indexing(home) as work:
        work.learn(None)
        if work.report.passages or work.report.skipped:
            print_report(work.report)
        # Not at an upgrade, or its --yes would overrule an earlier no.
        if "llm" in services and not no_history and offer_older_history(work, yes):
            print("The LLM reads them in the background, from your next conversation on.")
    offer_git_hooks(home, may_ask=not yes and sys.stdin.isatty())
    if not show_best_brief(home, "The next conversation in {} starts with this:"):
        print("Nothing is known yet. Finish a conversation, and the next one starts with a brief.")
    if shutil.which("hookmem") is None:
        print(f"\nTo run `hookmem` by name, add {tilde(wiring.link_path().parent)} to your PATH.")
    try:
        doctor.require_hooks_to_run()
    except HookmemError as error:
        print(f"\nWarning: {error}")


def uninstall(
    yes: YesOption = False,
    purge: Annotated[bool, typer.Option("--purge", help="Delete the memories too.")] = False,
) -> None:
    """Remove the hooks, tools, sections and program. Memories and notes stay unless --purge."""
    home = Home.locate()
    changes = [f"remove its hooks from {tilde(each.path)}" for each in wiring.wired_settings(home)]
    changes += [f"remove its MCP server from {tilde(path)}" for path in wiring.wired_servers(home)]
    if not changes and not home.path.exists():
        print("hookmem is not installed.")
        return
    with_plugin = wiring.accounts_with_plugin(home)
    if with_plugin and not purge:
        if not changes:
            raise HookmemError(f"Nothing was changed: the plugin is enabled. {_TO_LEAVE}")
        _announce([*changes, "keep everything else for the plugin, which is enabled"])
        confirm("Go ahead?", yes, default=False)
        wiring.leave_to_plugin(home, with_plugin)
        print(f"Removed. The plugin takes over. {_TO_LEAVE}")
        return
    doomed = "everything, memories and notes too," if purge else "all but the memories and notes"
    hooked = git_hooks.hooked_folders(home)
    changes += [f"remove its git hooks from {tilde(folder.path)}" for folder in hooked]
    changes += ["stop the daemon, and take its memory sections out of your projects"]
    _announce([*changes, f"delete {doomed} in {tilde(home.path)}"])
    confirm("Go ahead?", yes, default=False)

    remove_git_hooks(home, hooked)
    for path in wiring.lost_sections(home):
        print(f"{tilde(path)} is gone. If you moved that project, delete its section by hand.")
    if left := wiring.unwire(home):
        raise HookmemError("\n".join([*left, "The hooks are gone. Then run this again to finish."]))
    wiring.delete_files(home, purge)
    has_kept = home.registry.exists() or home.notes.exists()
    print("Uninstalled." + f" Your memories and notes are still in {tilde(home.path)}." * has_kept)
    if with_plugin:
        print("The plugin will start afresh unless you run `/plugin uninstall hookmem`.")


def show_best_brief(home: Home, introduction: str) -> Path | None:
    """Print the working folder's brief, or else the fullest one. Gives its project."""
    with Registry(home) as registry:
        roots = [project.root for project in registry.projects() if os.path.isabs(project.root)]
    here = str(top_folder(os.getcwd()))
    briefs = {}
    for root in roots:
        with Workspace.at(home, root) as workspace:
            if (brief := workspace.brief()).text and not workspace.is_excluded:
                briefs[root] = brief
    if not briefs:
        return None
    root = here if here in briefs else max(briefs, key=lambda root: len(briefs[root].cells))
    print("", introduction.format(tilde(root)), "", briefs[root].text, sep="\n")
    return Path(root)


def _announce(changes: list[str]) -> None:
    print("hookmem will:", *(f"  - {change}" for change in changes), sep="\n")


def _history_consent(home: Home) -> bool | None:
    """None if the question has not been put for this Claude Code folder."""
    if not home.registry.exists():
        return None
    with Registry(home) as registry:
        return registry.accounts().get(claude_folder())


def _changes(home: Home, config: Config, choices: dict[str, Any]) -> list[str]:
    settings, hooks = Settings.read(wiring.settings_path()), wanted_hooks(home)
    changes = []
    if not settings.has(hooks):
        require_writable(settings.path)
        changes.append(f"add hooks for {', '.join(hooks)} to {tilde(settings.path)}")
        changes.append(f"keep what it learns in {tilde(home.path)}")
        changes.append("keep a memory section in each project where it has something to say")
    with suppress(HookmemError):  # reported when it is tried
        if Servers.read(servers_path()).needs(wanted_server(home)):
            changes.append(f"add the MCP server hookmem to {tilde(servers_path())}")
    if wiring.link_target(home):
        changes.append(f"link the command as {tilde(wiring.link_path())}")
    model = Model.configured(home, Config({**config.values, **choices}))
    if model and not model.present:
        changes.append(f"fetch the embedding model {model.name}")
    return changes + [f"set {key} to {value}" for key, value in choices.items()]


def _ask_for_memory_file(config: Config) -> dict[str, Any]:
    print(_SECTION_CHOICES)
    value = ask_for_setting("memory_file", config["memory_file"])
    return {} if value == config["memory_file"] else {"memory_file": value}


def _settle_history(home: Home, config: Config, no_history: bool, yes: bool) -> None:
    """Record what may be read. This comes before the hooks, which sweep as soon as they exist."""
    from hook_plugin.memory import consent, history

    transcripts = history.history_of(claude_folder())
    projects = {} if no_history else history.by_project(transcripts)
    roots = [root for root in projects if not config.excludes(str(root))]
    allowed = not no_history
    if roots:
        print(f"\nYour history has {counted(len(roots), 'project')}, newest first:")
        for number, root in enumerate(roots, start=1):
            print(f"{number:>4}  {tilde(root)}  ({counted(len(projects[root]), 'conversation')})")
        allowed, excluded = (True, []) if yes else _ask_about(roots)
        if excluded:
            set_value(home.config, "exclude", [*config["exclude"], *map(str, excluded)])
    with Registry(home) as registry:
        registry.add_account(claude_folder(), allowed, [] if allowed else transcripts)
        # An LLM may have been chosen already, for another account.
        registry.consent.hold_back(consent.sizes_at([claude_folder()], math.inf))


def _ask_about(roots: list[Path]) -> tuple[bool, list[Path]]:
    """Whether history may be learned, and the projects to exclude."""
    question = "Learn from them? yes, no, or the numbers of projects never to capture"
    while True:
        answer = ask_which(question, "yes", roots)
        if isinstance(answer, bool):
            return answer, []
        below = [root for root in roots if any(root.is_relative_to(top) for top in answer)]
        also = ", ".join(tilde(root) for root in below if root not in answer)
        if not also or typer.confirm(f"That also excludes what lies below: {also}. Go on?"):
            return True, answer
