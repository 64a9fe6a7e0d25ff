"""Hooks that are not ours to edit, and the lines that their owner can add instead."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.install.git_script import PORTABLE_PATH
from hook_plugin.install.hook_blocks import HOOKS
from hook_plugin.install.hook_folder import PRE_COMMIT_MARK, HookFolder, content_of

_LEFTHOOK_MARK = b"call_lefthook"
_NAMES = f"{', '.join(HOOKS[:-1])} and {HOOKS[-1]}"


@dataclass(frozen=True, slots=True)
class Advice:
    reason: str
    steps: str
    files: tuple[Path, ...]  # where the lines belong
    hooks: tuple[Path, ...]  # what git must find for those files to count

    @property
    def files_with_lines(self) -> list[Path]:
        return [file for file in self.files if PORTABLE_PATH.encode() in content_of(file)]

    @property
    def is_followed(self) -> bool:
        return self.files_with_lines == list(self.files) and all(map(Path.exists, self.hooks))


def advice_for(root: Path, folder: Path, is_private: bool) -> Advice | None:
    """None if the hooks folder is ours to edit. A private one lies in the git folder."""
    hooks = tuple(folder / name for name in HOOKS)
    if folder.name == "_" and (folder.parent.name == ".husky" or (folder / "husky.sh").exists()):
        return _husky(folder.parent, hooks)
    scripts = [content_of(file) for file in folder.glob("*") if not file.suffix]
    if any(_LEFTHOOK_MARK in script for script in scripts):
        return _lefthook(root, hooks)
    if not is_private:
        return _by_hand(f"{folder} is tracked or shared", folder, hooks)
    if any(PRE_COMMIT_MARK in script for script in scripts):
        return _pre_commit(root, hooks)
    if link := HookFolder(folder).link_that_would_break():
        return _by_hand(f"{link} is a link to a hook that would have to move", folder, hooks)
    return None


def _line(arguments: str) -> str:
    return f'sh "{PORTABLE_PATH}" {arguments}2>/dev/null || true'


def _shown(lines: str) -> str:
    return f"\n\n{textwrap.indent(lines, '    ')}\n\n"


def _husky(folder: Path, hooks: tuple[Path, ...]) -> Advice:
    steps = (
        f"Put this line first in {_NAMES}\nin {folder.name}/, making the files that are missing:"
        + _shown(_line('"$@" '))
    )
    return Advice("husky manages the hooks", steps, tuple(folder / name for name in HOOKS), hooks)


def _lefthook(root: Path, hooks: tuple[Path, ...]) -> Advice:
    dot = "." if any(root.glob(".lefthook*.y*ml")) else ""
    file = root / f"{dot}lefthook-local.yml"
    lines = [f"{HOOKS[0]}: &hookmem", "  commands:", "    hookmem:", f"      run: {_line('{0} ')}"]
    lines += [f"{name}: *hookmem" for name in HOOKS[1:]]
    steps = (
        f"Add these lines to {file.name}, which is meant to stay out of git:"
        + _shown("\n".join(lines))
        + "Then run `lefthook install`.\n"
    )
    return Advice("lefthook manages the hooks", steps, (file,), hooks)


def _pre_commit(root: Path, hooks: tuple[Path, ...]) -> Advice:
    file = root / ".pre-commit-config.yaml"
    lines = f"""\
- repo: local
  hooks:
    - id: hookmem
      name: hookmem
      entry: sh -c '{_line("")}'
      language: system
      stages: [{", ".join(HOOKS)}]
      always_run: true
      pass_filenames: false"""
    steps = (
        f"Add these lines under `repos:` in {file.name}:{_shown(lines)}"
        "Set `default_stages: [pre-commit]` there, unless its other hooks should run then too.\n"
        f"Then run `pre-commit install {' '.join(f'-t {name}' for name in HOOKS)}`.\n"
    )
    return Advice("pre-commit manages the hooks", steps, (file,), hooks)


def _by_hand(reason: str, folder: Path, hooks: tuple[Path, ...]) -> Advice:
    steps = (
        f"Make this the first command of {_NAMES}\nin {folder}:"
        + _shown(_line('"$@" '))
        + "A new file must start with `#!/bin/sh` and be executable. A hook in another language\n"
        "can run the line through `sh -c`. It applies to every repository that uses this folder.\n"
    )
    return Advice(reason, steps, hooks, hooks)
