"""A repository's git hooks: where git looks for them, and opting in and out."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.errors import HookmemError
from hook_plugin.git import Git, GitFailed, GitUnavailable
from hook_plugin.home import Home
from hook_plugin.install import git_script
from hook_plugin.install.hook_blocks import HOOKS
from hook_plugin.install.hook_folder import HookFolder
from hook_plugin.install.hook_managers import Advice, advice_for
from hook_plugin.store.registry import Registry


@dataclass(frozen=True, slots=True)
class Repository:
    root: Path
    git_folder: Path  # that of all its worktrees
    hooks: HookFolder

    @classmethod
    def holding(cls, folder: Path) -> "Repository":
        def ask(where: Path, *question: str) -> str:
            return Git(where).run("rev-parse", *question).removesuffix("\n")

        try:
            if ask(folder, "--is-inside-work-tree") != "true":
                raise HookmemError(
                    f"{folder} is a bare repository or a git folder, where nobody commits. "
                    "Run this in a working tree, or name one with --project."
                )
            root = Path(ask(folder, "--show-toplevel"))
            git_folder, hooks = (
                Path(os.path.realpath(root / ask(root, *question)))
                for question in (["--git-common-dir"], ["--git-path", "hooks"])
            )
        except GitFailed:
            raise HookmemError(
                f"git finds no repository that it can use at {folder}; `git status` there says "
                "why. Run this in a repository, or name one with --project."
            ) from None
        except GitUnavailable:
            raise HookmemError("git is missing or does not answer. Put it on your PATH.") from None
        return cls(root, git_folder, HookFolder(hooks))

    @property
    def has_private_hooks(self) -> bool:
        return self.git_folder in self.hooks.path.parents

    @property
    def has_hooks_off(self) -> bool:
        """As `core.hooksPath=/dev/null` does it."""
        return self.hooks.path.exists() and not self.hooks.path.is_dir()

    def advice(self) -> Advice | None:
        """None if we may edit the hooks, or ours run already under a manager that came later."""
        if self.has_private_hooks and all(map(self.hooks.running_file, HOOKS)):
            return None
        return advice_for(self.root, self.hooks.path, self.has_private_hooks)

    def private_folders(self, home: Home) -> list[Path]:
        """git may have looked elsewhere when we were installed."""
        folders = {self.git_folder / "hooks", self.hooks.path, *git_script.users(home)}
        return sorted(each for each in folders if self.git_folder in each.parents)

    def touched_folders(self, home: Home) -> list[HookFolder]:
        folders = (HookFolder(each) for each in self.private_folders(home) if not each.is_symlink())
        return list(filter(HookFolder.is_touched, folders))


def install(home: Home, repository: Repository) -> list[str]:
    """Gives what the user should know."""
    git_script.add_user(home, repository.hooks.path)
    return repository.hooks.add(git_script.path_in(home))


def prepare_for_lines(home: Home, repository: Repository) -> None:
    """The lines that a user adds by hand need the script too."""
    git_script.add_user(home, repository.git_folder / "hooks")


def uninstall(home: Home, repository: Repository) -> list[str]:
    """Gives what the user should know."""
    notes = [note for folder in repository.touched_folders(home) for note in folder.remove()]
    git_script.drop_users(home, repository.private_folders(home))
    return notes


def known_repositories(home: Home) -> list[Repository]:
    """Those of the projects that have memory."""
    roots = []
    if home.registry.exists():
        with suppress(HookmemError), Registry(home) as registry:
            roots = [Path(each.root) for each in registry.projects() if os.path.isabs(each.root)]
    return _repositories_at(roots)


def worth_offering(home: Home) -> list[Repository]:
    config, script = Config.load(home.config), git_script.path_in(home)
    return [
        each
        for each in known_repositories(home)
        if not (config.excludes(str(each.root)) or each.has_hooks_off or each.advice())
        and each.hooks.lacking(script)
    ]


def hooked_folders(home: Home) -> list[HookFolder]:
    """All that run this home's script. A repository may have moved since it was recorded."""
    if not (recorded := git_script.users(home)):
        return []
    repositories = [*known_repositories(home), *_repositories_at([Path(os.curdir)])]
    paths = recorded.union(*(each.private_folders(home) for each in repositories))
    folders = (HookFolder(path) for path in sorted(paths) if not path.is_symlink())
    return [folder for folder in folders if folder.mentions(git_script.path_in(home))]


def _repositories_at(folders: list[Path]) -> list[Repository]:
    found = {}
    for folder in folders:
        with suppress(HookmemError):
            repository = Repository.holding(folder)
            found[repository.git_folder] = repository
    return list(found.values())
