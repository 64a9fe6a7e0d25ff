"""What the installer and `config set` ask and say about providers."""

from typing import Any

import typer

from hook_plugin.cli.asking import ask_for_setting
from hook_plugin.config import Config
from hook_plugin.display import tilde
from hook_plugin.home import Home
from hook_plugin.learn.metered import is_a_variable
from hook_plugin.memory.services import problem_here
from hook_plugin.plugins import providers
from hook_plugin.sources.scrub import scrub
from hook_plugin.store.registry import Registry

_LLM_CHOICES = """
Should an LLM write the memories? It finds more, and words them better. It is sent the talk of
each finished conversation, without secrets or tool output, under a cap of {:,} tokens a day.
  claude-cli  your own Claude Code login, with no key; counts towards your plan (recommended)
  anthropic, openai, gemini   with a key of yours; openai also takes any compatible server
  ollama      a model on this machine
  none        no LLM; nothing is sent anywhere"""


def ask_for_llm(config: Config) -> dict[str, Any]:
    """Spending needs a yes, so the default is not the recommended one."""
    print(_LLM_CHOICES.format(config["llm.daily_tokens"]))
    name = ask_for_setting("llm.provider", "none") or "none"
    return {} if name == "none" else {"llm.provider": name}


def ask_for_details(service: str, config: Config) -> dict[str, Any]:
    """What the provider cannot do without, and has not been set."""
    provider = providers(service)[config[f"{service}.provider"]]
    given, details = config[service], {}
    if provider.name == "openai" and not given["base_url"]:
        question = "The address of a compatible server (Enter for OpenAI itself)"
        details["base_url"] = typer.prompt(question, "", show_default=False)
    if not given["model"] and (details.get("base_url") or not provider.default_model):
        details["model"] = typer.prompt("The model's name")
    if provider.needs_key and not given["api_key_env"]:
        question = "The name of the variable that holds the key (Enter for none)"
        while (name := typer.prompt(question, "", show_default=False)) and not is_a_variable(name):
            print("That is not a variable's name. Never type the key itself here.")
        details["api_key_env"] = name
    return {f"{service}.{key}": value.strip() for key, value in details.items() if value}


def print_cleared(cleared: dict[str, str]) -> None:
    for key, value in cleared.items():
        print(f"{key} was cleared, since it was set for the last provider ({scrub(value)}).")


def explain_choice(home: Home, service: str) -> None:
    """What will now leave the machine, and what still stands in the way."""
    config = Config.load(home.config)
    if not config.calls_a_provider(service):
        return
    given = config[service]
    limit = f"up to {given['daily_tokens']:,} tokens a day"
    if service == "embedder":
        print(f"All stored text and each search will go to {given['provider']}, {limit}.")
    else:
        print(f"Conversations from now on will go to {given['provider']}, {limit}.")
    if given["provider"] == "claude-cli":
        print(f"The account in {tilde(given['claude_config_dir'] or '~/.claude')} pays.")
    if kept := [f"{service}.{key}" for key in ("model", "base_url", "api_key_env") if given[key]]:
        print(f"It will use what is set in {', '.join(kept)}.")
    with Registry(home) as registry:
        if problem := problem_here(service, registry, config):
            print(f"Still to do: {problem}")
