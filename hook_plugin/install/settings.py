"""Our entries in Claude Code's settings.json. Everything else in it belongs to someone else."""

import copy
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hook_plugin
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home
from hook_plugin.textfile import TextFile

Hooks = dict[str, list[dict[str, Any]]]

# Every version's commands name this file, which is how we know our own.
_COURIER = "hookmem_courier.py"


def shipped_hooks() -> Path:
    """The folder lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(hook_plugin.__file__).parent
    return next(at / "hooks" for at in (package, package.parent) if (at / "hooks").is_dir())


def courier_command() -> list[str]:
    return [sys.executable, "-I", "-S", str(shipped_hooks() / _COURIER)]


def wanted_hooks(home: Home) -> Hooks:
    """The plugin's hooks, each with a command that goes straight to this copy's courier."""
    hooks: Hooks = json.loads((shipped_hooks() / "hooks.json").read_bytes())["hooks"]
    for event, groups in hooks.items():
        words = [*courier_command(), event, str(home.path)]
        for handler in (each for group in groups for each in group["hooks"]):
            handler["command"] = f"{shlex.join(words)} 2>/dev/null || true"
    return hooks


def commands_in(hooks: Hooks) -> dict[str, list[str]]:
    return {
        event: [handler["command"] for group in groups for handler in group["hooks"]]
        for event, groups in hooks.items()
    }


def refusal(path: Path, reason: str) -> HookmemError:
    return HookmemError(f"{path} {reason}. It was left as it is. Correct it and try again.")


def read_object(path: Path) -> tuple[TextFile, dict[str, Any]]:
    """A missing or blank file holds an empty one."""
    try:
        document = TextFile.read(path)
        values = json.loads(document.text) if document.text.strip() else {}
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise refusal(path, f"is not valid JSON ({where}: {error.msg})") from None
    except RecursionError:
        raise refusal(path, "is nested too deeply") from None
    except OSError as error:
        raise refusal(path, f"cannot be read ({error.strerror})") from None
    if not isinstance(values, dict):
        raise refusal(path, "does not hold a JSON object")
    return document, values


def require_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    nearest = next(each for each in (real, *real.parents) if each.exists())
    if not os.access(nearest, os.W_OK):
        raise HookmemError(f"{nearest} is read-only. Make it writable and try again.")


@dataclass(frozen=True, slots=True)
class Settings:
    path: Path
    document: TextFile
    values: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Settings":
        document, values = read_object(path)
        hooks = values.get("hooks") or {}
        if not isinstance(hooks, dict) or not all(
            isinstance(each, list) for each in hooks.values()
        ):
            raise refusal(path, 'has a "hooks" entry that is not an object of lists')
        return cls(path, document, values)

    def our_commands(self) -> dict[str, list[str]]:
        """The commands of ours that each event runs."""
        commands = {
            event: [each["command"] for group in groups for each in _handlers(group) if _ours(each)]
            for event, groups in (self.values.get("hooks") or {}).items()
        }
        return {event: found for event, found in commands.items() if found}

    def has(self, hooks: Hooks) -> bool:
        return self.our_commands() == commands_in(hooks)

    def with_ours(self, hooks: Hooks) -> dict[str, Any]:
        values = self.without_ours()
        values["hooks"] = values.get("hooks") or {}
        for event, groups in hooks.items():
            values["hooks"].setdefault(event, []).extend(groups)
        return values

    def without_ours(self) -> dict[str, Any]:
        """Groups and events go too, where ours was their only entry."""
        values = copy.deepcopy(self.values)
        for event in self.our_commands():
            kept = []
            for group in values["hooks"][event]:
                others = [each for each in _handlers(group) if not _ours(each)]
                if len(others) == len(_handlers(group)):
                    kept.append(group)
                elif others:
                    kept.append(group | {"hooks": others})
            values["hooks"][event] = kept
            if not kept:
                del values["hooks"][event]
            if not values["hooks"]:
                del values["hooks"]
        return values

    def encode(self, values: dict[str, Any]) -> bytes:
        """In the file's own indentation, line ends and encoding."""
        indented = re.search(r'[\r\n]([ \t]+)"', self.document.text)
        indent = indented[1] if indented else 2
        text = json.dumps(values, indent=indent, ensure_ascii=False) + "\n"
        try:
            text.encode(self.document.encoding)
        except UnicodeEncodeError:
            text = json.dumps(values, indent=indent) + "\n"
        return self.document.encode(text.replace("\n", self.document.newline))


def _handlers(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _ours(handler: object) -> bool:
    return isinstance(handler, dict) and _COURIER in str(handler.get("command"))
