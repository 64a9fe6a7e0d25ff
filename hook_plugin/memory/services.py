"""How the LLM and a hosted embedder are doing."""

from typing import Any

from hook_plugin import client
from hook_plugin.calls import ProviderError
from hook_plugin.config import Config
from hook_plugin.learn.metered import MeteredEmbedder, MeteredLLM
from hook_plugin.memory.workspace import Workspace
from hook_plugin.records import iso_time
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store


def metered(
    service: str, registry: Registry, config: Config
) -> MeteredLLM | MeteredEmbedder | None:
    if not config.calls_a_provider(service):
        return None
    return (MeteredLLM if service == "llm" else MeteredEmbedder)(registry, config)


def problem_here(service: str, registry: Registry, config: Config) -> str:
    """Why this process could not make a call, or nothing."""
    try:
        if calls := metered(service, registry, config):
            calls.settings()
    except ProviderError as error:
        return str(error)
    return ""


def service_status(workspace: Workspace, service: str) -> dict[str, Any]:
    registry, config = workspace.registry, workspace.config
    calls, ledger = metered(service, registry, config), Ledger(registry, service)
    health = ledger.health()
    return {
        "provider": config[f"{service}.provider"],
        "model": calls and calls.model,
        "tokens_used": ledger.used(),
        "daily_tokens": config[f"{service}.daily_tokens"],
        "last_success_at": _stamp(health.last_success_at),
        "last_error": health.last_error,
        "last_error_at": _stamp(health.last_error_at),
        "stalled_since": _stamp(health.stalled_since if calls else None),
        "problem": _problem(workspace, service) if calls else None,
    }


def llm_backlog(workspace: Workspace) -> dict[str, Any]:
    """The backlog is that of all projects, as the cap is. The rest is this project's."""
    consent, config = workspace.registry.consent, workspace.config
    report: dict[str, Any] = {"backlog": 0, "needs_consent": 0, "set_aside": {}}
    if config.calls_a_provider("llm"):
        # A choice that nothing has acted on yet has cleared nothing.
        choice = consent.choice()
        number = choice.number if choice.provider == config["llm.provider"] else -1
        for project in consent.projects_with_work():
            if not config.excludes_project(project):
                with Store(workspace.home, project) as each:
                    report["backlog"] += each.outbox.count_waiting(number)
        if store := workspace.store(workspace.place.project):
            report["needs_consent"] = len(store.outbox.held(number))
            report["set_aside"] = store.outbox.problems()
    return report


def _problem(workspace: Workspace, service: str) -> str | None:
    """The daemon makes the calls, and it may have been started without the key."""
    theirs = client.request(str(workspace.home.path), "problem", service.encode())
    if theirs is None:
        return problem_here(service, workspace.registry, workspace.config) or None
    return f"The daemon cannot call it. {theirs.decode()}" if theirs else None


def _stamp(seconds: float | None) -> str | None:
    return iso_time(seconds) if seconds else None
