"""config.yaml: its keys, their checks, and edits that keep the user's comments."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

import yaml

from hook_plugin.errors import ConfigError
from hook_plugin.home import make_private_folder, real_path
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.textfile import TextFile, write_atomically


@dataclass(frozen=True, slots=True)
class Setting:
    default: Any
    expected: str
    accepts: Callable[[Any], bool]


def _provider(service: str, *names: str) -> Setting:
    """The built-in names are listed here so that a hook need not load plugins to check them."""

    def accepts(value: Any) -> bool:
        if value in names or not isinstance(value, str):
            return value in names
        from hook_plugin.plugins import providers

        return value in providers(service)

    return Setting(names[0], f"{', '.join(names)} or an installed plugin's provider", accepts)


def _matching(pattern: str, expected: str) -> Setting:
    return Setting(
        None, expected, lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value))
    )


def _number(default: int, least: int, most: int = 10**12) -> Setting:
    expected = f"from {least} to {most}" if most < 10**12 else f"of {least} or more"
    return Setting(
        default,
        f"a whole number {expected}",
        lambda value: type(value) is int and least <= value <= most,
    )


def _is_memory_file(value: Any) -> bool:
    if not isinstance(value, str) or not value.isprintable() or value.startswith(("/", "~")):
        return False
    parts = PurePath(value).parts
    return bool(parts) and not {"..", ".git"} & set(parts)


def _is_path_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(path, str) and path.isprintable() and path and ".." not in PurePath(path).parts
        for path in value
    )


def _is_folder_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(folder, str) and folder.startswith(("/", "~")) for folder in value
    )


_TEXT = Setting(None, "text or null", lambda value: isinstance(value, str))
_PATH = _matching(r"[/~].*", "an absolute path")
_SWITCH = Setting(True, "true or false", lambda value: isinstance(value, bool))

SETTINGS = {
    "llm.provider": _provider(
        "llm", "none", "claude-cli", "anthropic", "openai", "gemini", "ollama"
    ),
    "llm.model": _TEXT,
    "llm.base_url": _TEXT,
    "llm.api_key_env": _TEXT,
    "llm.daily_tokens": _number(200_000, 0),
    "llm.quiet_seconds": _number(300, 0, 3600),
    "llm.claude_command": _PATH,
    "llm.claude_config_dir": _PATH,
    "embedder.provider": _provider("embedder", "local", "none", "openai", "gemini", "ollama"),
    "embedder.model": _TEXT,
    "embedder.base_url": _TEXT,
    "embedder.api_key_env": _TEXT,
    "embedder.daily_tokens": _number(2_000_000, 0),
    "embedder.chunk_tokens": _number(200, 16),
    "embedder.chunk_overlap": _number(30, 0),
    "memory_file": Setting("auto", "auto, none or a file inside the project", _is_memory_file),
    "brief.max_items": _number(15, 0),
    # Claude Code turns hook context of over 10,000 characters into a file path.
    "brief.max_chars": _number(4000, 0, 9000),
    "recall.prompts": _SWITCH,
    "recall.files": _SWITCH,
    "recall.max_chars": _number(2000, 0, 9000),
    "exclude": Setting([], "a list of absolute folders, such as [~/clients]", _is_folder_list),
    "notes.paths": Setting(
        [], "a list of folders or globs without `..`, such as [docs, ~/vault]", _is_path_list
    ),
    "git.trunk": _matching(r"\S+", "a branch's name"),
    "sync.auto": Setting(False, _SWITCH.expected, _SWITCH.accepts),
    "sync.interval_seconds": _number(300, 1, 86_400),
    "daemon.idle_seconds": _number(600, 1),
}
_GROUPS = {key.partition(".")[0] for key in SETTINGS if "." in key}


@dataclass(frozen=True, slots=True)
class Config:
    values: Mapping[str, Any]

    @classmethod
    def load(cls, *files: Path) -> "Config":
        """Later files override earlier ones. A missing file, or a null, leaves the default."""
        values: dict[str, Any] = {}
        for file in files:
            values |= _parse(TextFile.read(file).text, file)
        return cls(values)

    def __getitem__(self, key: str) -> Any:
        if key in _GROUPS:
            names = (name for name in SETTINGS if name.startswith(f"{key}."))
            return {name.partition(".")[2]: self[name] for name in names}
        return self.values.get(key, _setting(key).default)

    def calls_a_provider(self, service: str) -> bool:
        return self[f"{service}.provider"] not in ("none", "local")

    def excludes(self, folder: str) -> bool:
        if not self["exclude"]:
            return False
        path = real_path(folder)
        roots = (os.path.realpath(os.path.expanduser(root)) for root in self["exclude"])
        return any(path.is_relative_to(root) for root in roots)

    def excludes_project(self, project: Project) -> bool:
        return project != EVERYWHERE and self.excludes(project.root)


def parse_value(key: str, typed: str) -> Any:
    """The value of `key` that someone means by typing this on a command line."""
    setting = _setting(key)
    try:
        value = yaml.safe_load(typed)
    except (yaml.YAMLError, ValueError, RecursionError):
        value = typed
    if isinstance(setting.default, list) and isinstance(value, str):
        value = [typed]
    if value is not None and not setting.accepts(value):
        if not setting.accepts(typed):
            raise ConfigError(f"{key} must be {setting.expected}, not {typed!r}.")
        return typed
    return value


def set_value(file: Path, key: str, value: Any) -> None:
    """Change one key in place. Other keys may be wrong: this is how they get put right."""
    document = TextFile.read(file)
    before = document.text
    entries = list(_entries(before, file))
    wanted = {name: found for name, _, found in entries} | {key: value}
    if any(name == key and found == value for name, _, found in entries):
        return
    after = _edited(before, key, json.dumps(value, ensure_ascii=False), document.newline)
    try:
        edit_worked = {name: found for name, _, found in _entries(after, file)} == wanted
    except ConfigError:
        edit_worked = False
    if not edit_worked:
        raise ConfigError(f"{key} cannot be set in {file} as it is laid out. Edit it by hand.")
    make_private_folder(file.parent)
    write_atomically(file, document.encode(after))


def _setting(key: str) -> Setting:
    if key not in SETTINGS:
        from difflib import get_close_matches

        near = get_close_matches(key, SETTINGS, n=1)
        hint = f"Did you mean {near[0]}?" if near else "`hookmem config get` lists them all."
        raise ConfigError(f"{key} is not a setting. {hint}")
    return SETTINGS[key]


@lru_cache(maxsize=16)
def _parse(text: str, file: Path) -> dict[str, Any]:
    values = {}
    seen = set()
    for key, line, value in _entries(text, file):
        try:
            if key in _GROUPS:
                raise ConfigError(f"{key} must hold keys, one per indented line.")
            if key in seen:
                raise ConfigError(f"{key} is set twice. Keep one.")
            setting = _setting(key)
            if value is not None and not setting.accepts(value):
                raise ConfigError(f"{key} must be {setting.expected}, not {value!r}.")
        except ConfigError as error:
            raise ConfigError(f"{file}, line {line}: {error}") from None
        seen.add(key)
        if value is not None:
            values[key] = value
    return values


def _as_yaml(text: str) -> str:
    """Without the tabs, hard spaces and fences of a paste. Every character keeps its place."""
    text = re.sub(r"(?m)^[ \t\xa0]+|(?<=[:-])\xa0+", lambda gap: " " * len(gap[0]), text)
    return re.sub(r"(?m)^`(?=``)", "#", text)


def _entries(text: str, file: Path) -> Iterator[tuple[str, int, Any]]:
    """Each dotted key with its line and value."""
    try:
        loader = yaml.SafeLoader(_as_yaml(text))
        root = loader.get_single_node()
        if root is None or root.tag.endswith(":null"):
            return
        if not isinstance(root, yaml.MappingNode):
            line = root.start_mark.line + 1
            raise ConfigError(f"{file}, line {line}: expected settings, written `key: value`.")
        for key, name_node, node in _leaves(root):
            line = name_node.start_mark.line + 1
            try:
                value = loader.construct_object(node, deep=True)
            except ValueError as error:  # it looks like a date or a number, and is none
                raise ConfigError(
                    f"{file}, line {line}: {key}: {error}. Put it in quotes."
                ) from None
            if value is not None or key not in _GROUPS:
                yield key, line, value
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = mark.line + 1 if mark else 1
        shown = "".join(text.splitlines()[line - 1 : line]).strip()[:60]
        shown = shown and f" ({shown})"
        raise ConfigError(
            f"{file}, line {line}{shown}: {error.problem}. "
            "Check its quotes, brackets and indentation."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"{file} is not valid YAML: {error}. Correct or delete it.") from None
    except RecursionError:
        raise ConfigError(f"{file} is nested too deeply. Correct or delete it.") from None


def _leaves(root: yaml.MappingNode) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
    for name, node in root.value:
        if str(name.value) in _GROUPS and isinstance(node, yaml.MappingNode):
            yield from ((f"{name.value}.{inner.value}", inner, leaf) for inner, leaf in node.value)
        else:
            yield str(name.value), name, node


def _edited(text: str, key: str, value: str, newline: str) -> str:
    group, _, leaf = key.partition(".")
    root = yaml.compose(_as_yaml(text), yaml.SafeLoader)
    if isinstance(root, yaml.MappingNode):
        for found, name, node in _leaves(root):
            if found in (key, group):
                new = value if found == key else f"{{{leaf}: {value}}}"
                while isinstance(node, yaml.SequenceNode) and not node.flow_style:
                    node = node.value[-1]
                return f"{text[: name.end_mark.index]}: {new}{text[node.end_mark.index :]}"
        for name, node in root.value:
            if name.value == group and node.flow_style:
                at = node.start_mark.index + 1
                return f"{text[:at]}{leaf}: {value}{', ' if node.value else ''}{text[at:]}"
            if name.value == group:
                at, indent = node.start_mark.index, " " * node.start_mark.column
                return f"{text[:at]}{leaf}: {value}{newline}{indent}{text[at:]}"
    entry = f"{group}:{newline}  {leaf}: {value}" if leaf else f"{key}: {value}"
    return text + (newline if text and not text.endswith(("\n", "\r")) else "") + entry + newline
