"""Change a setting, with what must happen at that very moment if it concerns a provider."""

import os
from contextlib import suppress
from typing import Any

from hook_plugin import client
from hook_plugin.config import Config, set_value
from hook_plugin.errors import ConfigError
from hook_plugin.home import Home, claude_folder
from hook_plugin.learn.metered import is_a_variable
from hook_plugin.memory import daemon_control
from hook_plugin.memory.consent import note_choice
from hook_plugin.providers.claude_command import find_claude
from hook_plugin.store.registry import Registry


def left_behind(config: Config, key: str, value: Any) -> list[str]:
    """The settings that were meant for the provider that this one would replace."""
    service, _, name = key.partition(".")
    changes = name == "provider" and value not in (None, "none", "local", config[key])
    if not changes or not config.calls_a_provider(service):
        return []
    keys = (f"{service}.{each}" for each in ("model", "base_url", "api_key_env"))
    return [each for each in keys if config[each]]


def choose(home: Home, key: str, value: Any) -> dict[str, str]:
    """Gives the settings that were cleared, so that one service's key never goes to another."""
    names_a_key = key.endswith(".api_key_env")
    if names_a_key and value is not None and not is_a_variable(value):
        raise ConfigError(
            f"{key} takes the name of a variable, such as HOOKMEM_KEY, and never the key itself. "
            "Nothing was stored."
        )
    cleared = {}
    with suppress(ConfigError):
        before = Config.load(home.config)
        cleared = {each: before[each] for each in left_behind(before, key, value)}
    for each in cleared:
        set_value(home.config, each, None)
    if (key, value) == ("llm.provider", "claude-cli"):
        _record_account(home)
    set_value(home.config, key, value)
    if key == "llm.provider":
        # With another mistake in the file, the first process to read it whole does this.
        with suppress(ConfigError), Registry(home) as registry:
            note_choice(home, registry, Config.load(home.config), just_now=True)
    if names_a_key:
        daemon_control.stop(home)  # it was started without that variable
    elif key.startswith("llm.") or key == "embedder.daily_tokens":
        client.wake_if_running(str(home.path))
    return cleared


def _record_account(home: Home) -> None:
    """The account in use now is the one that pays, whichever one's hook starts the daemon."""
    with suppress(ConfigError):
        config = Config.load(home.config)
        if os.environ.get("CLAUDE_CONFIG_DIR"):
            set_value(home.config, "llm.claude_config_dir", str(claude_folder()))
        if not config["llm.claude_command"] and (command := find_claude()):
            set_value(home.config, "llm.claude_command", command)
