"""`hookmem git`, and the installer's offer of it."""

import os
from pathlib import Path

import typer

from hook_plugin.cli.asking import ask_which, confirm
from hook_plugin.cli.common import ProjectOption, YesOption
from hook_plugin.config import Config
from hook_plugin.display import tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.install import git_hooks, git_script
from hook_plugin.install.git_hooks import Repository
from hook_plugin.install.hook_folder import HookFolder
from hook_plugin.install.hook_managers import Advice
from hook_plugin.install.settings import require_writable
from hook_plugin.memory.workspace import Workspace

app = typer.Typer(help="Add or remove the git hooks of a repository.", no_args_is_help=True)

_WITHOUT_HOOKS = "hookmem catches up on commits when a conversation starts."
_LEFT_BEHIND = "hookmem's lines may remain in its hooks, and do no harm."


@app.command()
def install(project: ProjectOption = None, yes: YesOption = False) -> None:
    """Have commits, merges, rebases and checkouts reach memory at once. Your hooks keep running."""
    home = Home.locate()
    repository = _repository(home, project)
    if Config.load(home.config).excludes(str(repository.root)):
        raise HookmemError(
            f"{tilde(repository.root)} is excluded, so nothing would be learned from it. "
            "Take it off the list that `hookmem config get exclude` shows."
        )
    if repository.has_hooks_off:
        raise HookmemError(
            f"git runs no hooks here, since {repository.hooks.path} is not a folder. "
            f"Change core.hooksPath, or do without: {_WITHOUT_HOOKS}"
        )
    if advice := repository.advice():
        git_hooks.prepare_for_lines(home, repository)
        _print_advice(advice)
        return
    folder = repository.hooks
    if lacking := folder.lacking(git_script.path_in(home)):
        require_writable(folder.path)
        print(f"In {tilde(folder.path)}, hookmem will:")
        print(*(f"  - {_change(folder, name)}" for name in lacking), sep="\n")
        confirm("Go ahead?", yes, default=True)
    for note in git_hooks.install(home, repository):
        print(note)
    state = "installed" if lacking else "already installed"
    print(f"The git hooks are {state} in {tilde(repository.root)}.")


@app.command()
def uninstall(project: ProjectOption = None, yes: YesOption = False) -> None:
    """Take hookmem out of the git hooks, and leave them as they were."""
    home = Home.locate()
    repository = _repository(home, project)
    if folders := repository.touched_folders(home):
        for folder in folders:
            require_writable(folder.path)
            print(f"hookmem will take its part out of the hooks in {tilde(folder.path)}.")
        confirm("Go ahead?", yes, default=True)
    for note in git_hooks.uninstall(home, repository):
        print(note)
    if (advice := repository.advice()) and advice.files_with_lines:
        print("hookmem does not edit these files. Take its lines out by hand:")
        print(*(f"  {tilde(file)}" for file in advice.files_with_lines), sep="\n")
    elif folders:
        print(f"The git hooks are removed. Without them, {_WITHOUT_HOOKS}")
    else:
        print(f"hookmem has no git hooks in {tilde(repository.root)}.")


def offer(home: Home, may_ask: bool) -> None:
    """Ask which of the known repositories should get hooks."""
    if not (may_ask and (repositories := git_hooks.worth_offering(home))):
        if not git_script.users(home):
            print("\nFor memory to follow each commit, run `hookmem git install` in a repository.")
        return
    print("\nGit hooks let memory follow each commit at once. Existing hooks keep running.")
    for number, repository in enumerate(repositories, start=1):
        print(f"{number:>4}  {tilde(repository.root)}")
    for repository in _chosen_among(repositories):
        try:
            notes = git_hooks.install(home, repository)
        except OSError as error:
            print(f"Warning: {tilde(repository.hooks.path)} cannot be changed ({error.strerror}).")
        else:
            print(*notes, f"The git hooks are installed in {tilde(repository.root)}.", sep="\n")
    print("`hookmem git install` adds them to any other repository.")


def remove_everywhere(home: Home, folders: list[HookFolder]) -> None:
    """What cannot be removed does nothing once the script is gone, so it stops no uninstall."""
    for folder in folders:
        try:
            for note in folder.remove():
                print(note)
        except OSError as error:
            print(f"{tilde(folder.path)} cannot be changed ({error.strerror}). {_LEFT_BEHIND}")
    for path in sorted(git_script.users(home)):
        if not path.parent.exists():
            print(f"{tilde(path)} is gone. If you moved that repository: {_LEFT_BEHIND}")


def _chosen_among(repositories: list[Repository]) -> list[Repository]:
    answer = ask_which("Add them? yes, no, or the numbers of some", "no", repositories)
    return repositories if answer is True else answer or []


def _repository(home: Home, project: str | None) -> Repository:
    folder = Path(os.path.abspath(os.path.expanduser(project or os.curdir)))
    if not folder.is_dir():
        with Workspace.named(home, project) as workspace:
            folder = workspace.place.root
    return Repository.holding(folder)


def _change(folder: HookFolder, name: str) -> str:
    if folder.running_file(name):
        return f"point its lines in {name} at this installation"
    if folder.must_move(name):
        return f"move your {name} to ../{folder.twin.name}, and put a hook that calls it in place"
    return f"add a few lines to your {name}" if (folder.path / name).exists() else f"create {name}"


def _print_advice(advice: Advice) -> None:
    if advice.is_followed:
        print("The lines for hookmem are in place, and now take effect for you.")
        return
    print(f"The repository was not changed: {advice.reason}.")
    print(advice.steps.rstrip("\n"), end="\n\n")
    print("This does nothing for people who have no hookmem, and it is optional:")
    print(f"without it, {_WITHOUT_HOOKS}")
